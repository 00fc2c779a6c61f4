package contract

import "slices"

// A TakeBack asks for some decisions of a change to be removed from its head, as if they had never been made.
//
// The change's own log entries about them go, and what they set returns to the base's value.
// Nothing is logged. The rest of the change stays as it is.
type TakeBack struct {
	Change

	// Decisions are some of those that a check of the change finds, or of its [Report.Completions].
	Decisions []Decision

	Extent Extent
}

// An Extent says how much a [TakeBack] removes along with its decisions.
type Extent int

// The extents.
const (
	// WholeSubject removes all that the change does to the decisions' subjects.
	WholeSubject Extent = iota

	// OnlyDecisions leaves the subjects' other decisions, and those of an agent's moves that are still legal.
	OnlyDecisions

	// BeforeCommand is like OnlyDecisions, for an owner's command about the same subjects. It also
	// leaves the text that such a command decides on as it stands, such as a goal that is to be approved.
	BeforeCommand
)

// Subjects returns what the decisions are about, each once.
func (t TakeBack) Subjects() []Subject {
	var subjects []Subject
	for _, d := range t.Decisions {
		if !slices.Contains(subjects, d.Subject) {
			subjects = append(subjects, d.Subject)
		}
	}
	return subjects
}

// About returns the decisions about one subject.
func (t TakeBack) About(subject Subject) []Decision {
	var about []Decision
	for i := range t.Decisions {
		if t.Decisions[i].Subject == subject {
			about = append(about, t.Decisions[i])
		}
	}
	return about
}

// With returns the change with some edits made to its head. Its Touched must be filled in.
func (c Change) With(edits []Edit) Change {
	if len(edits) == 0 {
		return c
	}
	head := &Overlay{Snapshot: c.Head}
	if earlier, ok := c.Head.(*Overlay); ok {
		head.Snapshot = earlier.Snapshot
		head.Add(earlier.Edits())
	}
	head.Add(edits)
	touched := slices.Clone(c.Touched)
	for _, e := range edits {
		touched = append(touched, e.Path)
	}
	slices.Sort(touched)
	c.Head, c.Touched = head, slices.Compact(touched)
	return c
}
