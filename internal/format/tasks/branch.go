package tasks

import (
	"context"
	"errors"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/tasks/list"
)

// The limits on reading the history of the lists that a change creates.
const (
	maxVersions  = 30 // of one list
	maxHistories = 20 // in one change
)

// checkBranch warns of the open work that each new list has lost on the branch. The base has nothing to compare it with.
func (r *review) checkBranch(ctx context.Context, c *comparison) error {
	if !r.Proposed {
		return nil
	}
	read := 0
	for _, d := range c.diffs {
		if !isNew(d) || d.New.Fault != nil || c.isArchivedCopy(d.New) {
			continue
		}
		read++
		if read > maxHistories {
			r.Add(lostOnBranch.At(d.New.Path, 1, "the change creates over %d lists, so I did not read the earlier versions "+
				"of this and the later ones; split the change to have them read", maxHistories))
			return nil
		}
		versions, err := r.versionsOf(ctx, d.New)
		if err != nil {
			return err
		}
		if d.Old != nil {
			versions = sinceReplacing(d.Old, versions)
		}
		r.addSome(c.lossesOnBranch(d, versions))
	}
	return nil
}

// isNew reports whether the base has no earlier version of a list. It may have another list at the same path.
func isNew(d *list.Diff) bool { return d.Fate() == list.Created || d.Fate() == list.Replaced }

// isArchivedCopy reports whether a list is archived and has tasks from one of the base's lists, whose diff tells of them.
func (c *comparison) isArchivedCopy(l *list.List) bool {
	return l.Archived && slices.ContainsFunc(c.diffs, func(d *list.Diff) bool {
		return slices.ContainsFunc(d.Pairs, func(p list.Pair) bool { return p.In == l && p.Old != nil })
	})
}

// versionsOf returns a list's last versions on the branch, oldest first. Those of an archived list are from before that.
func (r *review) versionsOf(ctx context.Context, l *list.List) ([]*list.List, error) {
	history, ok := r.Repo.(contract.FileHistory)
	if !ok {
		return nil, nil
	}
	texts, err := history.FileVersions(ctx, r.Head, l.Identity(), maxVersions)
	if err != nil && !errors.Is(err, contract.ErrNoCommit) {
		return nil, err
	}
	if l.Archived && len(texts) > 0 && texts[0] == nil {
		texts = texts[1:] // the commit that moved it to the archive
	}
	if removed := slices.IndexFunc(texts, func(text []byte) bool { return text == nil }); removed >= 0 {
		texts = texts[:removed] // the older ones are of another list that once had this path
	}
	var versions []*list.List
	for _, text := range slices.Backward(texts) {
		if version := list.Read(l.Description, l.Identity(), text); version.Fault == nil {
			versions = append(versions, version)
		}
	}
	return versions, nil
}

// sinceReplacing returns the last versions, as far back as they have taken the place of the base's list.
func sinceReplacing(old *list.List, versions []*list.List) []*list.List {
	for i, version := range slices.Backward(versions) {
		if list.Compare([]*list.List{old}, []*list.List{version})[0].Fate() != list.Replaced {
			return versions[i+1:]
		}
	}
	return versions
}

// lossesOnBranch follows a new list from the version before its first tick to the head.
func (c *comparison) lossesOnBranch(d *list.Diff, versions []*list.List) []contract.Problem {
	if len(versions) == 0 && d.New.Archived { // it was archived in the commit that created it
		unarchived := *d.New
		unarchived.Path, unarchived.Archived = d.New.Identity(), false
		versions = []*list.List{unarchived.WithTasks(d.New.Tasks)}
	}
	firstTick := slices.IndexFunc(append(slices.Clone(versions), d.New), func(l *list.List) bool { return len(l.InState(list.Done)) > 0 })
	if firstTick < 0 || len(versions) == 0 {
		return nil
	}
	expected := versions[max(0, firstTick-1)]
	for _, next := range versions[max(1, firstTick):] {
		expected = carryOn(expected, next)
	}

	// The other lists of the head take part, so that a task which moved to one of them is found.
	heads := []*list.List{d.New}
	for _, other := range c.diffs {
		if other != d && other.New != nil && other.New.Fault == nil {
			heads = append(heads, other.New)
		}
	}
	var problems []contract.Problem
	for _, change := range list.Compare([]*list.List{expected}, heads)[0].Changes() {
		if c.hasStepAbout(d, change.Pair) {
			continue
		}
		switch {
		case change.LosesWork():
			problems = append(problems, lossProblem(d.New, change))
		case change.Kind == list.RewordedAsTicked, change.Kind == list.TickedAsSkipped:
			p, _ := problemOf(change)
			problems = append(problems, p)
		}
	}
	return problems
}

// carryOn returns the tasks of the next version, but keeps as it was each task that deserves a warning.
// A loss that a later version mends is then never reported.
func carryOn(expected, next *list.List) *list.List {
	d := list.Compare([]*list.List{expected}, []*list.List{next})[0]
	keeps := map[*list.Task]bool{}
	for _, change := range d.Changes() {
		if change.LosesWork() || change.Kind == list.RewordedAsTicked || change.Kind == list.TickedAsSkipped {
			keeps[change.Old] = true
		}
	}
	var tasks []*list.Task
	for _, p := range d.Pairs {
		if keeps[p.Old] {
			tasks = append(tasks, p.Old)
		} else if p.New != nil {
			tasks = append(tasks, p.New)
		}
	}
	return next.WithTasks(tasks)
}

// hasStepAbout reports whether a record of the change decides a task.
func (c *comparison) hasStepAbout(d *list.Diff, p list.Pair) bool {
	return p.Old != nil && slices.ContainsFunc(c.steps, func(s step) bool {
		return s.diff == d && s.was != nil && (s.now != nil && s.now == p.New || list.Key(s.Title) == list.Key(p.Old.Title))
	})
}

func lossProblem(l *list.List, c list.Change) contract.Problem {
	what, line := "is gone", 1
	if c.New != nil {
		what = "is archived"
		if c.In == l {
			line = c.New.Line
		}
	}
	if c.Kind == list.SetAside {
		what = "is now " + string(c.To)
	}
	return lostOnBranch.At(l.Path, line, "%s was open after work on this new list began, and %s; restore it, or tell the owner "+
		"(this is read from the branch's commits, so a squash hides it)", quoted(c.Old), what)
}
