package list

import (
	"slices"
	"strings"
)

// A Kind is a kind of change to a task.
type Kind string

// The kinds of change.
const (
	Dropped          Kind = "dropped"            // it was open or deferred and is gone, or is archived while open
	SetAside         Kind = "set aside"          // it is newly skipped, deferred or optional, or the reason has changed
	Restored         Kind = "restored"           // its skip or deferral is undone
	RewordedAsTicked Kind = "reworded as ticked" // its title or criteria changed as it was ticked
	TickedAsSkipped  Kind = "ticked as skipped"  // it is ticked, and now says that it was not done
	Reworded         Kind = "reworded"           // its title or criteria changed at another time
	Renumbered       Kind = "renumbered"
	Unticked         Kind = "unticked"
	Annotated        Kind = "annotated" // its text has only gained words at the end, or more criteria
	Ticked           Kind = "ticked"
	Added            Kind = "added"
	Moved            Kind = "moved"   // to another list
	Cleared          Kind = "cleared" // it is gone, and was done, skipped or optional
)

// A Change is one thing that has happened to a task. A task may have several.
type Change struct {
	Kind Kind
	Pair

	// To and Why are the new state and the words that give it, for SetAside and TickedAsSkipped.
	To  State
	Why string
}

// LosesWork reports whether the change gives up a task that was meant to be done.
func (c Change) LosesWork() bool {
	return c.Kind == Dropped || c.Kind == SetAside && c.Old.State.IsOwed() && c.To != c.Old.State
}

// Texts returns what the task asked for before and after, without the criteria that both have.
func (c Change) Texts() (before, after string) {
	return textBeside(c.Old, c.New), textBeside(c.New, c.Old)
}

func textBeside(t, other *Task) string {
	if t == nil {
		return ""
	}
	shared := map[string]bool{}
	if other != nil {
		for _, criterion := range other.Criteria {
			shared[Key(criterion)] = true
		}
	}
	parts := []string{t.Title}
	for _, criterion := range t.Criteria {
		if !shared[Key(criterion)] {
			parts = append(parts, criterion)
		}
	}
	return strings.Join(parts, "; ")
}

// Changes returns what has happened to the tasks. Nothing happens to a list that stays in the archive.
func (d *Diff) Changes() []Change {
	if d.Old != nil && d.Old.Archived && d.Latest().Archived {
		return nil
	}
	var changes []Change
	for _, p := range d.Pairs {
		switch {
		case p.Old == nil && p.New.Incidental, p.Old != nil && p.Old.Incidental:
		case p.Old == nil:
			changes = append(changes, Change{Kind: Added, Pair: p})
		case p.isDropped():
			changes = append(changes, Change{Kind: Dropped, Pair: p})
		case p.New == nil:
			changes = append(changes, Change{Kind: Cleared, Pair: p})
		default:
			changes = append(changes, p.changesOfState()...)
			changes = append(changes, p.changesOfText()...)
			if p.In != d.New {
				changes = append(changes, Change{Kind: Moved, Pair: p})
			} else if p.Old.ID != p.New.ID && p.Old.ID != "" {
				changes = append(changes, Change{Kind: Renumbered, Pair: p})
			}
		}
	}
	return changes
}

func (p Pair) isDropped() bool {
	if p.New == nil {
		return p.Old.State.IsOwed()
	}
	isNoLongerTask := p.New.Incidental && (p.Old.ID != "" || letters(p.Old.Section) != letters(p.New.Section))
	return p.Old.State == Open && p.New.State == Open && (p.In.Archived || isNoLongerTask)
}

func (p Pair) changesOfState() []Change {
	was, now := p.Old.State, p.New.State
	hint, hasNewHint := p.newHint()
	one := func(kind Kind) []Change { return []Change{{Kind: kind, Pair: p}} }
	switch {
	case now == Done && hasNewHint && hint.State != Optional:
		return []Change{{Kind: TickedAsSkipped, Pair: p, To: hint.State, Why: hint.Text}}
	case was.IsSetAside() && !now.IsSetAside():
		return one(Restored)
	case was == Done && (now == Open || now == Optional):
		return one(Unticked)
	case was != Done && now == Done:
		return one(Ticked)
	case now.IsSetAside() && (was != now || Key(p.Old.Reason) != Key(p.New.Reason)), was == Open && now == Optional:
		return []Change{{Kind: SetAside, Pair: p, To: now, Why: p.New.Reason}}
	case was == Open && hasNewHint:
		return []Change{{Kind: SetAside, Pair: p, To: hint.State, Why: hint.Text}}
	}
	return nil
}

// newHint returns a hint of the new task that is of a state for which the old task had fewer.
func (p Pair) newHint() (Hint, bool) {
	had := map[State]int{}
	known := map[string]bool{}
	for _, h := range p.Old.Hints {
		had[h.State]++
		known[Key(h.Text)] = true
	}
	for _, h := range p.New.Hints {
		had[h.State]--
	}
	for _, h := range p.New.Hints {
		if had[h.State] < 0 && !known[Key(h.Text)] {
			return h, true
		}
	}
	return Hint{}, false
}

func (p Pair) changesOfText() []Change {
	if p.Old.titleKey == p.New.titleKey && slices.Equal(p.Old.Criteria, p.New.Criteria) {
		return nil
	}
	before, after := sortedKeys(p.Old.Criteria), sortedKeys(p.New.Criteria)
	isKept := extends(p.New.titleKey, p.Old.titleKey)
	for _, criterion := range before {
		i, _ := slices.BinarySearch(after, criterion)
		isKept = isKept && i < len(after) && extends(after[i], criterion)
	}
	switch {
	case p.Old.titleKey == p.New.titleKey && slices.Equal(before, after):
		return nil
	case isKept:
		return []Change{{Kind: Annotated, Pair: p}}
	case p.Old.State != Done && p.New.State == Done:
		return []Change{{Kind: RewordedAsTicked, Pair: p}}
	}
	return []Change{{Kind: Reworded, Pair: p}}
}

func sortedKeys(texts []string) []string {
	keys := make([]string, len(texts))
	for i, text := range texts {
		keys[i] = Key(text)
	}
	slices.Sort(keys)
	return keys
}
