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
// their values alone mislead. The log decides instead. For each item, theme
// and preference, the side whose entries extend the other's wins, and entries
// that both hold appear once. Where both sides have entries of their own, they
// are woven together if that overrules nobody:
//
//   - a note fits with an agent's work,
//   - so does a decision that the owner has taken back, and
//   - two records of a theme fit if they agree on its branch, pull request and commit.
//
// The result then follows legally from either side. Anything else is a
// [Conflict], which is put to keep, if that is not nil. The side that it
// returns is taken whole for that subject, and the log says so. If any
// conflict is left, the error is a [Conflicts].
func Merge(base, ours, theirs *State, keep func(Conflict) Side) (*State, error) {
	subjects, o := ours.versions()
	more, t := theirs.versions()
	subjects = append(subjects, without(more, subjects)...)
	var b map[Subject]version
	if base != nil {
		_, b = base.versions()
	}

	merged := &State{
		SchemaVersion: Version, Framework: ours.Framework, LastFramework: theirs.LastFramework, source: ours.source, doc: ours.doc,
		Preferences: []Preference{}, Items: []Item{}, NotQueued: []Rejection{},
	}
	if base != nil && ours.Framework == base.Framework {
		merged.Framework = theirs.Framework
	}
	if base != nil && theirs.LastFramework == base.LastFramework {
		merged.LastFramework = ours.LastFramework
	}

	entries := make(map[Subject][]LogEntry)
	var conflicts Conflicts
	var settlements []string
	for _, subject := range subjects {
		m := subjectMerge{subject: subject, base: b[subject], ours: o[subject], theirs: t[subject], hasBase: base != nil}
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
			settlements = append(settlements, fmt.Sprintf("A merge kept %s as %s, and set aside a version that was %s.", subject, v.summary(), m.side(side.other()).summary()))
		}
		merged.addVersion(v)
		entries[subject] = v.entries
	}
	if conflicts != nil {
		return nil, conflicts
	}

	merged.Log = interleave(ours.Log, theirs.Log, entries)
	date := "1970-01-01"
	for _, entry := range slices.Concat(ours.Log, theirs.Log) {
		date = max(date, entry.Date)
	}
	for _, event := range settlements {
		merged.Log = append(merged.Log, LogEntry{Date: date, Phase: "merge", Event: brief(event)})
	}
	if _, err := merged.Encode(); err != nil {
		return nil, err
	}
	return merged, nil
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

// versions takes a state apart, into copies.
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
	hasBase            bool // there is a base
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
		return version{}, false // one side built on what the other took out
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
	return m.hasBase && len(m.lost(Ours)) == 0 && len(m.ours.entries)-len(m.own(Ours)) == len(m.base.entries)
}

func (m subjectMerge) joinPreference() (version, bool) {
	for _, s := range []Side{Ours, Theirs} {
		long, short := m.side(s), m.side(s.other())
		extends := len(long.entries) > len(short.entries) && slices.Equal(long.entries[:len(short.entries)], short.entries)
		if extends && !m.baseIsExact() { // with a recent base, the short side was edited by hand
			return long, true
		}
	}
	return version{}, false
}
