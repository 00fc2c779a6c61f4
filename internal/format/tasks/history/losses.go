package history

import (
	"cmp"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/tasks/list"
)

// A Kind is a way in which an open task is lost.
type Kind string

// The kinds.
const (
	Dropped          Kind = "dropped"
	Skipped          Kind = "skipped"
	Deferred         Kind = "deferred"
	MadeOptional     Kind = "made optional"
	TickedAsSkipped  Kind = "ticked as skipped"
	RewordedAsTicked Kind = "reworded as ticked"
)

// Kinds has every kind, in the order in which a summary names them.
var Kinds = []Kind{Dropped, Skipped, Deferred, MadeOptional, TickedAsSkipped, RewordedAsTicked}

// A Loss is one open task that a commit gave up, or changed as it ticked it.
type Loss struct {
	Kind Kind   `json:"kind"`
	ID   string `json:"id,omitempty"`

	// Old and New are the task's title, with the criteria that differ. For a dropped task Old has them all, and New is "".
	Old string `json:"old"`
	New string `json:"new,omitempty"`

	Title  string `json:"title"`            // as it was
	Line   int    `json:"line"`             // in the version before the commit
	Reason string `json:"reason,omitempty"` // the words that skip or defer the task, if there are any
	Status string `json:"status,omitempty"` // the new status or mark in the box, if that is what skips or defers it

	// RestoredIn is the later commit that put the task back or took it up again, if one did.
	RestoredIn string `json:"restored_in,omitempty"`

	commit, section string
}

// A taskKey identifies a task over many commits, in which its id may change.
type taskKey struct{ list, title string }

func keyOf(l *list.List, t *list.Task) taskKey { return taskKey{l.Identity(), list.Key(t.Title)} }

// losses finds the losses of one commit after another, and remembers enough to report each only once.
type losses struct {
	standing map[taskKey][]*Loss // those that no commit has undone, under the task's old title and its new one
	changed  map[string]bool     // the keys of the titles that tasks had when a commit changed them
}

func newLosses() *losses { return &losses{standing: map[taskKey][]*Loss{}, changed: map[string]bool{}} }

// find returns the losses that a commit is the first to make, given how its lists differ from those of one parent.
func (s *losses) find(commit contract.Commit, diffs []*list.Diff) []Change {
	var found []Change
	var changedTasks []*list.Task
	for _, d := range diffs {
		var lost []*Loss
		var lastLost *list.Task
		for _, c := range d.Changes() {
			if c.Kind == list.Moved || c.Kind == list.Renumbered {
				continue
			}
			s.noteRestoring(commit, c)
			if c.Old == nil {
				continue
			}
			changedTasks = append(changedTasks, c.Old)
			loss := lossOf(commit, c)
			if loss != nil && c.Old != lastLost && !s.isKnown(commit, keyOf(d.Old, c.Old), loss) {
				lost, lastLost = append(lost, loss), c.Old
				s.remember(d.Old, c, loss)
			}
		}
		if lost != nil {
			found = append(found, changeOf(commit, d, lost))
		}
	}
	for _, t := range changedTasks {
		s.changed[list.Key(t.Title)] = true
	}
	return found
}

// isKnown reports whether a loss comes from the other side of a merge, or repeats one from another branch, as a cherry-pick does.
func (s *losses) isKnown(commit contract.Commit, key taskKey, loss *Loss) bool {
	if commit.IsMerge() && s.changed[key.title] {
		return true
	}
	return slices.ContainsFunc(s.standing[key], func(other *Loss) bool {
		isSameTask := other.ID == loss.ID && other.section == loss.section
		isSameLoss := other.Kind == loss.Kind && other.New == loss.New
		return other.commit != commit.ID && other.RestoredIn == "" && isSameTask && isSameLoss
	})
}

func (s *losses) remember(old *list.List, c list.Change, loss *Loss) {
	keys := []taskKey{keyOf(old, c.Old)}
	if c.New != nil {
		keys = append(keys, keyOf(c.In, c.New))
	}
	for _, key := range slices.Compact(keys) {
		s.standing[key] = append(s.standing[key], loss)
	}
}

// undoneBy gives the kinds of loss that a later change to the task undoes.
var undoneBy = map[list.Kind][]Kind{
	list.Added:    {Dropped},
	list.Restored: {Skipped, Deferred, MadeOptional},
	list.Ticked:   {Skipped, Deferred, MadeOptional},
	list.Unticked: {TickedAsSkipped},
}

// noteRestoring marks the earlier losses that a change undoes.
func (s *losses) noteRestoring(commit contract.Commit, c list.Change) {
	kinds := undoneBy[c.Kind]
	if kinds == nil || c.Kind == list.Added && (c.In.Archived || c.New.State.IsSetAside()) {
		return
	}
	key := keyOf(c.In, cmp.Or(c.Old, c.New))
	if s.standing[key] == nil {
		return
	}
	s.standing[key] = slices.DeleteFunc(s.standing[key], func(loss *Loss) bool {
		isUndone := loss.commit != commit.ID && slices.Contains(kinds, loss.Kind)
		if isUndone {
			loss.RestoredIn = cmp.Or(loss.RestoredIn, commit.ID)
		}
		return isUndone
	})
}

// lossOf returns the loss that a change is, or nil.
func lossOf(commit contract.Commit, c list.Change) *Loss {
	loss := &Loss{ID: c.Old.FullID(), Title: c.Old.Title, Line: c.Old.Line, Reason: c.Why, commit: commit.ID, section: c.Old.Section}
	switch {
	case c.Kind == list.Dropped:
		loss.Kind, loss.Old = Dropped, c.Old.Text()
		return loss
	case c.LosesWork():
		loss.Kind = map[list.State]Kind{list.Skipped: Skipped, list.Deferred: Deferred, list.Optional: MadeOptional}[c.To]
		if c.New.Status != c.Old.Status {
			loss.Status = c.New.Status
		}
	case c.Kind == list.TickedAsSkipped && c.Old.State.IsOwed():
		loss.Kind = TickedAsSkipped
	case c.Kind == list.RewordedAsTicked:
		loss.Kind = RewordedAsTicked
	default:
		return nil
	}
	loss.Old, loss.New = c.Texts()
	return loss
}

func changeOf(commit contract.Commit, d *list.Diff, lost []*Loss) Change {
	change := Change{Commit: commit, File: validUTF8(d.Old.Path), Fate: d.Fate(), Losses: lost}
	if d.New != nil && d.New.Path != d.Old.Path {
		change.MovedTo = validUTF8(d.New.Path)
	}
	return change
}
