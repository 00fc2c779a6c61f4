package tasks

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/tasks/list"
)

// maxPutBack is how many tasks of one list are put back one by one. With more, the base's whole file comes back.
const maxPutBack = 200

// An undoing is a head from which decisions are being removed.
type undoing struct {
	contract.TakeBack // with the edits made to its head
	base, head        *Stored
	edits             []contract.Edit
}

// TakeBack implements [contract.Format]. It first removes the entries of the change's
// records, and then makes each task what the base and the other entries say that it is.
func (Format) TakeBack(ctx context.Context, req contract.TakeBack, base, head *Stored) ([]contract.Edit, error) {
	u := &undoing{TakeBack: req, base: base, head: head}
	c, err := compare(ctx, base, head, req.Touched)
	if err != nil || c.refusal != nil {
		return nil, err
	}
	u.dropEntries(c)
	for _, subject := range req.Subjects() {
		if commentOf(subject.Document) != 0 {
			err = u.restore(ctx, subject.Document)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, d := range c.diffs {
		if err := u.takeBackFrom(ctx, d, c); err != nil {
			return nil, err
		}
	}
	err = u.restoreInstructions(ctx)
	return u.edits, err
}

func (u *undoing) add(edits ...contract.Edit) {
	u.edits = append(u.edits, edits...)
	u.Change = u.With(edits)
	u.head = u.head.at(u.Head)
}

func (u *undoing) restore(ctx context.Context, files ...string) error {
	edits, err := u.Restore(ctx, files...)
	u.add(edits...)
	return err
}

// takes reports whether a step is one of those to remove.
func (u *undoing) takes(s step, c *comparison) bool {
	own := c.decisionOfStep(s)
	return slices.ContainsFunc(u.About(own.Subject), func(d contract.Decision) bool {
		return u.Extent == contract.WholeSubject || d.Code() == own.Code()
	})
}

func (u *undoing) dropEntries(c *comparison) {
	for _, r := range c.records {
		left := &record{Version: r.Version, path: r.path}
		for _, s := range c.steps {
			if s.record == r && !u.takes(s, c) {
				left.Entries = append(left.Entries, s.entry)
			}
		}
		if len(left.Entries) < len(r.Entries) {
			u.add(left.edit())
		}
	}
}

// takeBackFrom takes back the decisions about one list.
func (u *undoing) takeBackFrom(ctx context.Context, d *list.Diff, c *comparison) error {
	document := documentOf(d)
	var words []string
	for _, subject := range u.Subjects() {
		if subject.Document == document && subject.Name != approvalSubject {
			words = append(words, subject.Name)
		}
	}
	if d.Old != nil && (slices.Contains(words, "") || len(words) > maxPutBack) {
		u.restoreList(d)
		isTwin := func(file string) bool { return file != d.Old.Path && strings.EqualFold(file, d.Old.Path) }
		return u.restore(ctx, u.Touched.Where(isTwin)...)
	}
	for _, p := range d.Pairs {
		was := p.Old
		if was == nil || !slices.Contains(words, was.Word) {
			continue
		}
		hadStep := slices.ContainsFunc(c.steps, func(s step) bool { return s.was != nil && s.was.Name == was.Name && u.takes(s, c) })
		if err := u.putBack(ctx, document, was.Name, hadStep); err != nil {
			return err
		}
	}
	return nil
}

// restoreList gives a list the file that it had, and removes the file that it was renamed to.
func (u *undoing) restoreList(d *list.Diff) {
	if d.Old.Data == nil {
		return
	}
	u.add(contract.Edit{Path: d.Old.Path, Data: d.Old.Data})
	if d.New != nil && d.New.Path != d.Old.Path {
		u.add(contract.Edit{Path: d.New.Path, Remove: true})
	}
}

// putBack makes one task what it should be. If no edit can do that, it stays as it is, and so does its decision.
func (u *undoing) putBack(ctx context.Context, document, name string, hadStep bool) error {
	c, err := compare(ctx, u.base, u.head, u.Touched)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(c.diffs, func(d *list.Diff) bool { return documentOf(d) == document })
	if i < 0 || c.diffs[i].New == nil {
		return nil
	}
	d := c.diffs[i]
	j := slices.IndexFunc(d.Pairs, func(p list.Pair) bool { return p.Old != nil && p.Old.Name == name })
	if j < 0 && hadStep {
		j = slices.IndexFunc(d.Pairs, func(p list.Pair) bool { return p.Old == nil && p.New.Name == name })
	}
	if j < 0 {
		return nil
	}
	p := d.Pairs[j]
	if p.Old == nil { // the change added the task, and only the entry that is gone had set it aside
		p.Old = decided(p.New, entry{Command: "unskip"})
	}
	if p.In == nil || p.In.Archived {
		p.New, p.In = nil, d.New
	}
	next, cannot := p.In.PutBack(p)
	if cannot == nil && !bytes.Equal(next.Data, p.In.Data) {
		u.add(contract.Edit{Path: next.Path, Data: next.Data})
	}
	return nil
}

// completions returns each tick as a decision, which it only becomes if an owner rejects it.
func (c *comparison) completions() []contract.Decision {
	var ticks []contract.Decision
	for _, d := range c.diffs {
		for _, change := range d.Changes() {
			if change.Kind == list.Ticked || change.Kind == list.TickedAsSkipped && change.Old.State != list.Done {
				tick := about(d, change.Old, change.New)
				tick.Key, tick.Action = "ticked "+change.Old.Name, "Mark this task as done"
				tick.Summary = "Mark the task " + quoted(change.Old) + " in " + d.Latest().Path + " as done"
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}
