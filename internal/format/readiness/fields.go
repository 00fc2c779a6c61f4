package readiness

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/state"
)

// fields are the values of one subject, as they are shown to a person.
// They are nil if the state lacks the subject.
type fields []field

type field struct{ name, value string }

func fieldsOf(s *state.State, subject state.Subject) fields {
	text := func(name string, value any) field { return field{name, fmt.Sprintf("%q", value)} }
	switch subject.Kind {
	case state.AboutFinding:
		if r := s.Rejection(subject.ID); r != nil {
			return fields{{"status", "rejected"}, {"check", r.Check}, {"severity", string(r.Severity)}, text("note", r.Note)}
		}
		if it := s.Item(subject.ID); it != nil {
			return fields{
				{"status", string(it.Status)}, text("reason", it.Reason), {"by", string(it.By)}, {"date", it.Date},
				{"check", it.Check}, {"severity", string(it.Severity)}, {"theme", it.Theme}, text("statement", it.Statement),
				text("notes", it.Notes), text("commits", it.Commits), {"verification", verification(it.Verification)}, {"debt", debt(it.Debt)},
			}
		}
	case state.AboutTheme:
		if t := s.Theme(subject.ID); t != nil {
			pr := "none"
			if t.PR != nil {
				pr = strconv.Itoa(*t.PR)
			}
			return fields{{"status", string(t.Status)}, text("branch", t.Branch), {"pull request", pr}, text("merge commit", t.MergedSHA)}
		}
	case state.AboutPreference:
		if p := s.Preference(subject.ID); p != nil {
			return fields{text("value", p.Value), text("reason", p.Reason), {"date", p.Date}, text("phase", p.Phase)}
		}
	case state.AboutReport:
		for _, r := range s.SourceReports {
			if r.Path == subject.ID {
				return fields{{"digest", r.SHA256}, text("audited commit", r.GitSHA), {"catalogue", r.CatalogueVersion}, {"maker", r.String()}}
			}
		}
	}
	return nil
}

func verification(v *state.Verification) string {
	if v == nil {
		return "none"
	}
	return fmt.Sprintf("%q giving %q", v.Command, v.Result)
}

func debt(entries []state.Debt) string {
	texts := make([]string, len(entries))
	for i, d := range entries {
		texts[i] = fmt.Sprintf("%d of %q in %q", d.Count, d.What, d.BaselineFile)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// String lists every field.
func (fs fields) String() string {
	texts := make([]string, len(fs))
	for i, f := range fs {
		texts[i] = f.name + " " + f.value
	}
	return strings.Join(texts, ", ")
}

// without returns the fields that have none of the names.
func (fs fields) without(names ...string) fields {
	return slices.DeleteFunc(slices.Clone(fs), func(f field) bool { return slices.Contains(names, f.name) })
}

// changesFrom says in words how fs differ from earlier ones.
func (fs fields) changesFrom(earlier fields) []string {
	switch {
	case fs == nil && earlier == nil:
		return nil
	case fs == nil:
		return []string{"it is removed"}
	case earlier == nil:
		return []string{"it is added, with " + fs.String()}
	}
	var changes []string
	for _, f := range fs {
		switch {
		case slices.Contains(earlier, f):
		case f.name == "status":
			changes = append(changes, fmt.Sprintf("it goes from %s to %s", earlier[0].value, f.value))
		default:
			changes = append(changes, fmt.Sprintf("%s is now %s", f.name, f.value))
		}
	}
	return changes
}

// describe says in one short line what became of a subject, or returns "".
func describe(from, to *state.State, subject state.Subject) string {
	was, now := fieldsOf(from, subject), fieldsOf(to, subject)
	switch {
	case slices.Equal(was, now):
		return ""
	case now == nil:
		return subject.String() + ": removed"
	case subject.Kind == state.AboutPreference:
		return fmt.Sprintf("%s: %s (%s)", subject, to.Preference(subject.ID).Value, to.Preference(subject.ID).Reason)
	case was == nil:
		return subject.String() + ": added"
	case was[0] != now[0] && now[0].name == "status":
		line := fmt.Sprintf("%s: %s → %s", subject, was[0].value, now[0].value)
		if it := to.Item(subject.ID); it != nil && it.Reason != "" {
			line += " (" + string(it.Reason) + ")"
		}
		return line
	}
	var names []string
	for _, f := range now.without("by", "date") {
		if !slices.Contains(was, f) {
			names = append(names, f.name)
		}
	}
	if len(names) == 0 {
		return subject.String() + ": touched, with the same result"
	}
	return fmt.Sprintf("%s: new %s", subject, strings.Join(names, ", "))
}

// identity returns what makes a finding the one that it is. A decision about
// it must not carry over to another finding that is given the same id.
func identity(s *state.State, subject state.Subject) string {
	if it := s.Item(subject.ID); it != nil {
		return fmt.Sprintf("%s %s %q", it.Check, it.Severity, it.Statement)
	}
	return ""
}

// identify names an item so that an owner knows what is at stake.
func identify(it *state.Item) string {
	return fmt.Sprintf("%s (%s, %s)", it.Finding, it.Check, it.Severity)
}
