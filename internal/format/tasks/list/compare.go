package list

import (
	"maps"
	"slices"
)

// A Diff is one list before and after a change.
type Diff struct {
	Old, New *List // one of them is nil if the list is new or gone

	// Pairs has each old task in order, and then the tasks that were added.
	// It is empty if the new file cannot be read. A task that came from another list is in that list's diff.
	Pairs []Pair
}

// A Pair is one task before and after a change. One of the two is nil if the task is new or gone.
type Pair struct {
	Old, New *Task
	In       *List // the list that has New
}

// Compare pairs the lists of two snapshots, and their tasks. Lists that are the same on both sides may be left out.
//
// A list is followed when it is renamed or archived, and a task when it moves to another of the lists.
func Compare(before, after []*List) []*Diff {
	diffs := pairLists(before, after)
	var gone, added []*Task
	listOf := map[*Task]*List{}
	newOf := map[*Task]*Task{}
	for _, d := range diffs {
		if d.New != nil && d.New.Fault != nil {
			continue
		}
		m := newMatcher(d.Old.tasks(), d.New.tasks())
		m.run()
		maps.Copy(newOf, m.newOf)
		for _, t := range d.New.tasks() {
			listOf[t] = d.New
		}
		if d.Old != nil && !d.Old.Archived {
			gone = append(gone, m.old...)
		}
		added = append(added, m.new...)
	}

	// Only a title can show that a task has moved, since each list has its own ids.
	moves := newMatcher(slices.DeleteFunc(gone, func(t *Task) bool { return t.State == Done }), added)
	moves.pairByTitle()
	moves.pairExtended()
	maps.Copy(newOf, moves.newOf)
	isAdded := map[*Task]bool{}
	for _, t := range moves.new {
		isAdded[t] = true
	}

	for _, d := range diffs {
		if d.New != nil && d.New.Fault != nil {
			continue
		}
		for _, t := range d.Old.tasks() {
			d.Pairs = append(d.Pairs, Pair{Old: t, New: newOf[t], In: listOf[newOf[t]]})
		}
		for _, t := range d.New.tasks() {
			if isAdded[t] {
				d.Pairs = append(d.Pairs, Pair{New: t, In: d.New})
			}
		}
	}
	return diffs
}

// tasks returns the tasks of a list that may be nil.
func (l *List) tasks() []*Task {
	if l == nil {
		return nil
	}
	return l.Tasks
}

// pairLists pairs lists by their path, then by their identity, and then by the titles that they share.
func pairLists(before, after []*List) []*Diff {
	diffs := make([]*Diff, len(before))
	for i, l := range before {
		diffs[i] = &Diff{Old: l}
	}
	taken := map[*List]bool{}
	for _, nameOf := range []func(*List) string{func(l *List) string { return l.Path }, (*List).Identity} {
		byName := map[string]*List{}
		for _, l := range after {
			if !taken[l] {
				byName[nameOf(l)] = l
			}
		}
		for _, d := range diffs {
			if l := byName[nameOf(d.Old)]; d.New == nil && l != nil && !taken[l] {
				d.New, taken[l] = l, true
			}
		}
	}

	withTitle := map[string][]*List{}
	for _, l := range after {
		for _, t := range l.Tasks {
			if lists := withTitle[t.titleKey]; !taken[l] && len(lists) < candidatesPerWord && !slices.Contains(lists, l) {
				withTitle[t.titleKey] = append(lists, l)
			}
		}
	}
	for _, d := range diffs {
		shared := map[*List]int{}
		for _, t := range d.Old.Tasks {
			for _, l := range withTitle[t.titleKey] {
				shared[l]++
				if d.New == nil && !taken[l] && 2*shared[l] > len(d.Old.Tasks) {
					d.New, taken[l] = l, true
				}
			}
		}
	}
	for _, l := range after {
		if !taken[l] {
			diffs = append(diffs, &Diff{New: l})
		}
	}
	return diffs
}

// Latest returns the list as it is after the change, or as it was if it is gone.
func (d *Diff) Latest() *List {
	if d.New != nil {
		return d.New
	}
	return d.Old
}

// A Fate is what has become of a list as a whole.
type Fate string

// The fates.
const (
	Kept     Fate = "kept" // also if it is renamed
	Created  Fate = "created"
	Deleted  Fate = "deleted"
	Replaced Fate = "replaced" // half of its tasks are gone, and four in five are gone or have another title
	Archived Fate = "archived"
)

// Fate returns what has become of the list.
func (d *Diff) Fate() Fate {
	switch {
	case d.Old == nil:
		return Created
	case d.New == nil:
		return Deleted
	case d.New.Archived && !d.Old.Archived:
		return Archived
	}
	gone, added, retitled := 0, 0, 0
	for _, p := range d.Pairs {
		switch {
		case p.In != d.New:
			gone++
		case p.Old == nil:
			added++
		case !extends(p.New.titleKey, p.Old.titleKey):
			retitled++ // a list that is generated again has some tasks that resemble the old ones
		}
	}
	had := len(d.Old.Tasks)
	if (added > 0 || len(d.New.Tasks) == 0) && gone > 1 && 2*gone >= had && 5*(gone+retitled) >= 4*had {
		return Replaced
	}
	return Kept
}
