package tasks

import (
	"context"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/tasks/list"
)

// maxSteps is how many entries the records of one change may have.
const maxSteps = 2000

// A comparison is the head's lists beside what the base and the change's records say that they should hold.
type comparison struct {
	base, head *Stored

	// refusal is the error for a change that is too large. Nothing is compared then.
	refusal *contract.Problem

	diffs   []*list.Diff
	records []*record // that the change adds
	steps   []step    // one for each of their entries

	approved map[string]bool // the identities of the lists that the records approve
}

// A step is an entry of a new record, with the task that it turns out to be about.
type step struct {
	entry
	record *record
	index  int // among the record's entries

	diff *list.Diff
	was  *list.Task // before the change's records; nil for an approval
	now  *list.Task // in the head, or nil
}

// compare compares the lists that a change touches, or that its records name.
func compare(ctx context.Context, base, head *Stored, touched contract.Paths) (*comparison, error) {
	c := &comparison{base: base, head: head, approved: map[string]bool{}}
	if err := c.findRecords(ctx, touched); err != nil {
		return nil, err
	}
	files := touched.Where(head.lists.Matches)
	if len(files) > list.MaxLists {
		c.refusal = new(invalid.At(files[0], 1, "the change touches %d task lists, and only %d can be compared; split it",
			len(files), list.MaxLists))
		return c, nil
	}
	for _, side := range []*Stored{base, head} {
		readable, err := side.lists.WithinLimits(ctx, files)
		if err != nil {
			return nil, err
		}
		if len(readable) < len(files) {
			c.refusal = new(invalid.At(files[len(readable)], 1,
				"the task lists that the change touches have over %d MiB together; split it", list.MaxTotalSize>>20))
			return c, nil
		}
	}
	entries := 0
	for _, r := range c.records {
		entries += len(r.Entries)
		if entries > maxSteps {
			c.refusal = new(invalid.At(r.path, 1, "the change records over %d decisions about tasks; split it", maxSteps))
			return c, nil
		}
		for _, e := range r.Entries {
			files = append(files, e.List)
		}
	}
	slices.Sort(files)
	files = slices.Compact(files)
	before, err := base.lists.Read(ctx, files...)
	if err != nil {
		return nil, err
	}
	after, err := head.lists.Read(ctx, files...)
	if err != nil {
		return nil, err
	}
	c.diffs = list.Compare(c.withApprovals(before), after)
	if err := c.recallSkips(ctx); err != nil {
		return nil, err
	}
	for _, r := range c.records {
		for i, e := range r.Entries {
			c.steps = append(c.steps, c.take(step{entry: e, record: r, index: i}))
		}
	}
	return c, nil
}

func (c *comparison) findRecords(ctx context.Context, touched contract.Paths) error {
	old, err := c.base.readRecords(ctx, touched...)
	if err != nil {
		return err
	}
	c.records, err = c.head.readRecords(ctx, touched...)
	c.records = slices.DeleteFunc(c.records, func(r *record) bool {
		return slices.ContainsFunc(old, func(o *record) bool { return o.comment == r.comment })
	})
	return err
}

// approvedList returns the list as an approval has it.
func (c *comparison) approvedList(e entry) *list.List {
	return list.Read(c.head.emptyList(e.List).Description, e.List, []byte(e.Approved))
}

// withApprovals adds to the base's lists the tasks of each list's latest approval.
// An approval removes none, because the owner who gives it is not shown what the change has dropped.
func (c *comparison) withApprovals(before []*list.List) []*list.List {
	for _, r := range slices.Backward(c.records) {
		for _, e := range slices.Backward(r.Entries) {
			identity := c.head.identityOf(e.List)
			if e.Command != approveCommand || c.approved[identity] || !c.head.lists.Matches(e.List) {
				continue
			}
			c.approved[identity] = true
			approved := c.approvedList(e)
			i := slices.IndexFunc(before, func(l *list.List) bool { return l.Path == e.List })
			if i < 0 {
				before = append(before, approved)
			} else {
				before[i] = before[i].WithTasksOf(approved)
			}
		}
	}
	return before
}

// recallSkips finds the tasks that come back as new and open, though a record of the base says that they are set aside.
func (c *comparison) recallSkips(ctx context.Context) error {
	var latest map[taskKey]entry
	for _, d := range c.diffs {
		for i, p := range d.Pairs {
			if p.Old != nil || p.In.Archived || p.New.State.IsSetAside() {
				continue
			}
			if latest == nil {
				records, err := c.base.allRecords(ctx)
				if err != nil {
					return err
				}
				latest = c.base.latestEntries(records)
			}
			e, found := latest[taskKey{documentOf(d), list.Key(p.New.Title)}]
			isTwin := found && slices.ContainsFunc(p.In.Tasks, func(t *list.Task) bool { return t.Title == p.New.Title && t.State.IsSetAside() })
			if found && stateAfter[e.Command].IsSetAside() && !isTwin {
				d.Pairs[i].Old = decided(p.New, e)
			}
		}
	}
	return nil
}

// decided returns a copy of a task in the state in which an entry leaves it.
func decided(t *list.Task, e entry) *list.Task {
	next, after := *t, e.task()
	next.State, next.Reason = after.State, after.Reason
	return &next
}

// documentOf returns the name of a list in subjects and codes.
func documentOf(d *list.Diff) string {
	if d.Old != nil {
		return d.Old.Identity()
	}
	return d.New.Identity()
}

// diffOf returns the diff of the list that was, or is, at a path.
func (c *comparison) diffOf(file string) *list.Diff {
	for _, isIt := range []func(*list.List) bool{
		func(l *list.List) bool { return l.Path == file },
		func(l *list.List) bool { return l.Identity() == c.head.identityOf(file) },
	} {
		for _, d := range c.diffs {
			if d.New != nil && isIt(d.New) || d.Old != nil && isIt(d.Old) {
				return d
			}
		}
	}
	return &list.Diff{Old: c.head.emptyList(file)}
}

// take applies an entry to the old side of its task's pair, so that the head differs only if it departs from the entry.
func (c *comparison) take(s step) step {
	s.diff = c.diffOf(s.List)
	if s.Command == approveCommand {
		return s
	}
	named := s.diff.Latest().WithTasks([]*list.Task{s.task()}).Tasks[0]
	i := pairOf(s.diff, named)
	if i < 0 {
		i = len(s.diff.Pairs)
		s.diff.Pairs = append(s.diff.Pairs, list.Pair{Old: named})
	}
	p := &s.diff.Pairs[i]
	s.was, s.now = p.Old, p.New
	if s.was == nil {
		s.was = p.New
	}
	p.Old = decided(s.was, s.entry)
	return s
}

// pairOf returns the index of the pair that an entry's task is in, or -1.
// The title must be the same on one side, or the skip of one task could be passed off as that of a similar one.
func pairOf(d *list.Diff, named *list.Task) int {
	best, highest := -1, 0
	for i, p := range d.Pairs {
		for _, t := range []*list.Task{p.New, p.Old} {
			if t == nil || !t.HasTitleOf(named) {
				continue
			}
			score := 1
			for _, fits := range []bool{ // each outweighs all that follow it
				t.FullID() == named.FullID(),
				t.Section == named.Section,
				p.New != nil && p.New.State == named.State,
				p.Old == nil || p.Old.State != named.State,
			} {
				score *= 2
				if fits {
					score++
				}
			}
			if score > highest {
				best, highest = i, score
			}
		}
	}
	return best
}
