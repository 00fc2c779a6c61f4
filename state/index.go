package state

import "fmt"

// An index lists what a state holds about each subject.
type index struct {
	subjects []Subject // in the order of the file
	parts    map[Subject]*part
}

// A part is all that one state holds about one subject.
type part struct {
	list     string  // the JSON Pointer of the list that holds the subject
	pointer  string  // the JSON Pointer of the subject, or of its list if the state lacks it
	identity []field // the fields that may never change; nil if there are none, or the state lacks the subject
	status   string  // empty unless the subject is an item or a theme
	item     *Item
	entries  []int // the indexes in the log of the entries about the subject
}

type field struct{ name, value string }

// listPointers gives the JSON Pointer of the list that holds each kind of subject.
var listPointers = map[SubjectKind]string{
	"":              "/log",
	AboutFinding:    "/items",
	AboutTheme:      "/themes",
	AboutPreference: "/preferences",
	AboutReport:     "/source_reports",
}

// part returns what the index has about a subject, which may be nothing.
func (x *index) part(subject Subject) *part {
	if p := x.parts[subject]; p != nil {
		return p
	}
	return &part{list: listPointers[subject.Kind], pointer: listPointers[subject.Kind]}
}

func (x *index) put(subject Subject, p *part) {
	if x.parts[subject] == nil {
		x.subjects = append(x.subjects, subject)
	}
	x.parts[subject] = p
}

func (s *State) index() *index {
	x := &index{parts: make(map[Subject]*part)}
	add := func(subject Subject, list string, i int, p part) {
		p.list, p.pointer = list, fmt.Sprintf("%s/%d", list, i)
		x.put(subject, &p)
	}
	for i, r := range s.SourceReports {
		add(Subject{AboutReport, r.Path}, "/source_reports", i, part{identity: []field{
			{"git_sha", string(r.GitSHA)},
			{"catalogue_version", r.CatalogueVersion},
			{"release", r.Release},
			{"revision", string(r.Revision)},
			{"sha256", r.SHA256},
		}})
	}
	for i, p := range s.Preferences {
		add(Subject{AboutPreference, p.Key}, "/preferences", i, part{})
	}
	for i, t := range s.Themes {
		add(Subject{AboutTheme, t.ID}, "/themes", i, part{status: string(t.Status)})
	}
	for i, it := range s.Items {
		add(Subject{AboutFinding, it.Finding}, "/items", i, part{status: string(it.Status), item: &s.Items[i], identity: []field{
			{"check", it.Check},
			{"severity", string(it.Severity)},
			{"theme", it.Theme},
			{"statement", it.Statement},
		}})
	}
	for i, r := range s.NotQueued {
		add(Subject{AboutFinding, r.Finding}, "/not_queued", i, part{identity: []field{
			{"check", r.Check},
			{"severity", string(r.Severity)},
		}})
	}
	for i, entry := range s.Log {
		subject := ParseEvent(entry.Event).Subject
		p := x.part(subject)
		p.entries = append(p.entries, i)
		x.put(subject, p)
	}
	return x
}
