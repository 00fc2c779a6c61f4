package state

import (
	"fmt"
	"reflect"
	"slices"
)

// Merge joins two valid states that descend from base, which is nil if they
// have no known ancestor. It changes none of them.
//
// After a squash the base is older than what the sides have in common, so
// comparing their values with the base's would mislead. The log decides instead.
// For each item, theme and preference, the side whose entries extend the other's
// wins, and entries that both hold appear once. Where both sides have entries of
// their own, all are kept if that overrules nobody:
//
//   - a note fits with an agent's work,
//   - so does a decision that the owner has taken back, and
//   - two records of a theme fit if they agree on its branch, pull request and commit.
//
// The result then follows legally from either side. Anything else is a
// [Conflict]. If keep is not nil, it is called with each conflict. The side that
// it returns is taken whole for that subject, and the log says so; [Neither]
// leaves the conflict open. If any is left open, the error is a [Conflicts].
func Merge(base, ours, theirs *State, keep func(Conflict) Side) (*State, error) {
	merged := mergeHeader(base, ours, theirs)
	entries := make(map[Subject][]LogEntry)
	var conflicts Conflicts
	var settlements []string
	for _, m := range subjectMerges(base, ours, theirs) {
		v, ok := m.join()
		if !ok {
			conflict, side := m.conflict(), Neither
			if keep != nil {
				side = keep(conflict)
			}
			if side == Neither {
				conflicts = append(conflicts, conflict)
				continue
			}
			v = m.side(side)
			settlements = append(settlements, fmt.Sprintf("A merge kept %s as %s, and set aside a version that was %s.",
				m.subject, v.summary(), m.side(side.other()).summary()))
		}
		merged.addVersion(v)
		entries[m.subject] = v.entries
	}
	if conflicts != nil {
		return nil, conflicts
	}

	merged.Log = interleave(ours.Log, theirs.Log, entries)
	date := latestDate(slices.Concat(ours.Log, theirs.Log)) // This package reads no clock.
	for _, event := range settlements {
		merged.Log = append(merged.Log, LogEntry{Date: date, Phase: "merge", Event: brief(event)})
	}
	if _, err := merged.Encode(); err != nil {
		return nil, err
	}
	return merged, nil
}

// mergeHeader returns a state with only the fields that belong to no subject, and with the layout of our file.
func mergeHeader(base, ours, theirs *State) *State {
	merged := &State{
		SchemaVersion: Version, Framework: ours.Framework, LastFramework: theirs.LastFramework,
		Preferences: []Preference{}, Items: []Item{}, NotQueued: []Rejection{},
		source: ours.source, doc: ours.doc,
	}
	if base != nil && ours.Framework == base.Framework {
		merged.Framework = theirs.Framework
	}
	if base != nil && theirs.LastFramework == base.LastFramework {
		merged.LastFramework = ours.LastFramework
	}
	return merged
}

// subjectMerges returns a merge for each subject that either side has: ours in order, and then those that only theirs has.
func subjectMerges(base, ours, theirs *State) []subjectMerge {
	ourSubjects, ourVersions := ours.versions()
	theirSubjects, theirVersions := theirs.versions()
	var baseVersions map[Subject]version
	if base != nil {
		_, baseVersions = base.versions()
	}
	var merges []subjectMerge
	for _, subject := range slices.Concat(ourSubjects, without(theirSubjects, ourSubjects)) {
		merges = append(merges, subjectMerge{
			subject: subject, hasBase: base != nil,
			base: baseVersions[subject], ours: ourVersions[subject], theirs: theirVersions[subject],
		})
	}
	return merges
}

func latestDate(log []LogEntry) string {
	date := "1970-01-01"
	for _, entry := range log {
		date = max(date, entry.Date)
	}
	return date
}

// A version is all that one state holds about one subject. At most one of its pointers is set.
type version struct {
	entries []LogEntry

	repo       *Repo
	report     *SourceReport
	preference *Preference
	theme      *Theme
	item       *Item
	rejection  *Rejection
}

// versions returns the state's subjects in the order of the file, and a copy of what it holds about each.
func (s *State) versions() ([]Subject, map[Subject]version) {
	var subjects []Subject
	versions := make(map[Subject]version)
	put := func(subject Subject, v version) {
		if _, known := versions[subject]; !known {
			subjects = append(subjects, subject)
		}
		versions[subject] = v
	}
	put(Subject{Kind: AboutRepo}, version{repo: new(s.Repo)})
	for _, r := range s.SourceReports {
		put(Subject{AboutReport, r.Path}, version{report: &r})
	}
	for _, p := range s.Preferences {
		put(Subject{AboutPreference, p.Key}, version{preference: &p})
	}
	for _, t := range s.Themes {
		put(Subject{AboutTheme, t.ID}, version{theme: &t})
	}
	for _, it := range s.Items {
		it.Commits, it.Debt = append([]string{}, it.Commits...), append([]Debt{}, it.Debt...)
		put(Subject{AboutFinding, it.Finding}, version{item: &it})
	}
	for _, r := range s.NotQueued {
		put(Subject{AboutFinding, r.Finding}, version{rejection: &r})
	}
	for _, entry := range s.Log {
		subject := ParseEvent(entry.Event).Subject
		v := versions[subject]
		v.entries = append(v.entries, entry)
		put(subject, v)
	}
	return subjects, versions
}

// addVersion adds a version's values to the state.
func (s *State) addVersion(v version) {
	switch {
	case v.repo != nil:
		s.Repo = *v.repo
	case v.report != nil:
		s.SourceReports = append(s.SourceReports, *v.report)
	case v.preference != nil:
		s.Preferences = append(s.Preferences, *v.preference)
	case v.theme != nil:
		s.Themes = append(s.Themes, *v.theme)
	case v.item != nil:
		s.Items = append(s.Items, *v.item)
	case v.rejection != nil:
		s.NotQueued = append(s.NotQueued, *v.rejection)
	}
}

// A subjectMerge is one subject as the three states of a merge have it.
type subjectMerge struct {
	subject            Subject
	base, ours, theirs version
	hasBase            bool // false if the sides have no known ancestor
}

func (m subjectMerge) side(s Side) version {
	if s == Theirs {
		return m.theirs
	}
	return m.ours
}

// join returns the merged version, or false if the sides conflict.
func (m subjectMerge) join() (version, bool) {
	switch {
	case reflect.DeepEqual(m.ours, m.theirs), m.hasBase && reflect.DeepEqual(m.theirs, m.base):
		return m.ours, true
	case m.hasBase && reflect.DeepEqual(m.ours, m.base):
		return m.theirs, true
	case m.subject == Subject{}:
		return version{entries: unite(m.base.entries, m.ours.entries, m.theirs.entries)}, true
	case !slices.Equal(m.lost(Ours), m.lost(Theirs)):
		return version{}, false // One side built on entries that the other removed.
	case m.ours.item != nil && m.theirs.item != nil:
		return m.joinItem()
	case m.ours.theme != nil && m.theirs.theme != nil:
		return m.joinTheme()
	case m.subject.Kind == AboutPreference:
		return m.joinPreference()
	}
	return version{}, false
}

// own returns the entries that a side has and the other lacks.
func (m subjectMerge) own(s Side) []LogEntry {
	return without(m.side(s).entries, m.side(s.other()).entries)
}

// lost returns the base's entries that a side lacks.
func (m subjectMerge) lost(s Side) []LogEntry { return without(m.base.entries, m.side(s).entries) }

// baseIsExact reports whether the base is the very version at which the sides parted.
// It is not if both have an entry that it lacks, as they do after a squash.
func (m subjectMerge) baseIsExact() bool {
	shared := len(m.ours.entries) - len(m.own(Ours))
	return m.hasBase && len(m.lost(Ours)) == 0 && shared == len(m.base.entries)
}

// joinPreference merges a preference that differs from the base on both sides. That works only if the
// base is old and one side's entries extend the other's. If the base is exact, the side with fewer
// entries was edited by hand.
func (m subjectMerge) joinPreference() (version, bool) {
	for _, s := range []Side{Ours, Theirs} {
		long, short := m.side(s), m.side(s.other())
		extends := len(long.entries) > len(short.entries) && slices.Equal(long.entries[:len(short.entries)], short.entries)
		if extends && !m.baseIsExact() {
			return long, true
		}
	}
	return version{}, false
}
