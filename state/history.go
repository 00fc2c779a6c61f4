package state

import (
	"fmt"
	"slices"
)

// A History is what became of one subject between two versions of a state.
type History struct {
	Subject  Subject
	Pointer  string   // the JSON Pointer of the subject in the head, or of the list that lost it
	Added    []int    // the indexes in the head's log of the new entries about the subject
	Kept     []int    // the indexes in the head's log of the base's entries, unless the log was rewritten
	Removed  []int    // the indexes in the base's log of the entries that the head lacks
	Breaches []Breach // why the change is not legal, if it is not
}

// A Breach is a way in which a later version of a state does not follow from an earlier one.
type Breach struct {
	Kind    BreachKind
	Pointer string // the JSON Pointer of the place in the head
	Message string // the cause and the remedy
}

// A BreachKind classifies a [Breach].
type BreachKind int

// The kinds of breach.
const (
	LogRewritten    BreachKind = iota + 1 // an entry was removed, edited or reordered
	IllegalMove                           // a new entry is not a legal move from where its subject stood
	UnloggedMove                          // the new entries do not end at the subject's status
	IdentityChanged                       // a finding or report vanished, appeared or became another
	Unverified                            // an item is done without a verification
	NoDebt                                // an item is partial without debt
)

// Compare returns the history of every subject that either of two valid
// states has or logs, unchanged ones included.
//
// Only the order of the entries about one subject matters, because merging
// branches interleaves their logs.
func Compare(base, head *State) []History {
	before, after := base.index(), head.index()
	subjects := slices.Clone(after.subjects)
	for _, subject := range before.subjects {
		if after.parts[subject] == nil {
			subjects = append(subjects, subject)
		}
	}
	histories := make([]History, len(subjects))
	for i, subject := range subjects {
		c := comparison{base: base, head: head, was: before.part(subject), now: after.part(subject)}
		c.Subject, c.Pointer = subject, c.now.pointer
		c.compareLog()
		c.compareIdentity()
		if len(c.Breaches) == 0 {
			c.replay()
		}
		c.compareEvidence()
		histories[i] = c.History
	}
	return histories
}

// A comparison builds the History of one subject.
type comparison struct {
	History
	base, head *State
	was, now   *part // the subject in the base and in the head
}

func (c *comparison) breach(kind BreachKind, pointer, format string, args ...any) {
	c.Breaches = append(c.Breaches, Breach{Kind: kind, Pointer: pointer, Message: fmt.Sprintf(format, args...)})
}

// compareLog sorts the entries about the subject into kept, added and removed.
// A log can rightly hold the same entry twice, so entries are counted.
func (c *comparison) compareLog() {
	unmatched := make(map[LogEntry]int)
	for _, i := range c.was.entries {
		unmatched[c.base.Log[i]]++
	}
	for _, i := range c.now.entries {
		if entry := c.head.Log[i]; unmatched[entry] > 0 {
			unmatched[entry]--
		} else {
			c.Added = append(c.Added, i)
		}
	}
	for _, i := range slices.Backward(c.was.entries) {
		if entry := c.base.Log[i]; unmatched[entry] > 0 {
			unmatched[entry]--
			c.Removed = append(c.Removed, i)
		}
	}
	slices.Reverse(c.Removed)
	for _, i := range c.Removed {
		entry := c.base.Log[i]
		c.breach(LogRewritten, at("log", i, "event"),
			"the log entry of %s, %q, was removed or edited; the log only grows, so restore it", entry.Date, brief(entry.Event))
	}
	if len(c.Removed) == 0 && c.Subject != (Subject{}) {
		c.compareOrder()
	}
}

// compareOrder requires the head to have the base's entries in the base's order, perhaps with new ones between them.
func (c *comparison) compareOrder() {
	var added, kept []int
	missing := c.was.entries
	for _, i := range c.now.entries {
		if len(missing) > 0 && c.head.Log[i] == c.base.Log[missing[0]] {
			missing = missing[1:]
			kept = append(kept, i)
		} else {
			added = append(added, i)
		}
	}
	if len(missing) > 0 {
		c.breach(LogRewritten, at("log", added[0], "event"),
			"the log entries about %s changed their order; put them back as they were", c.Subject)
		return
	}
	c.Added, c.Kept = added, kept
}

// compareIdentity requires that what the audit decided about a finding or a report has not changed.
func (c *comparison) compareIdentity() {
	was, now := c.was.identity, c.now.identity
	switch {
	case was == nil && now == nil:
	case now == nil:
		c.breach(IdentityChanged, c.was.list, "%s was removed; a state keeps all that it was created with, so restore it",
			c.Subject)
	case was == nil:
		c.breach(IdentityChanged, c.Pointer, "%s was added; only an audit adds to a state, so remove it", c.Subject)
	case c.was.list != c.now.list:
		c.breach(IdentityChanged, c.Pointer, "%s moved from %s to %s; the audit decided where it belongs, so move it back",
			c.Subject, c.was.list[1:], c.now.list[1:])
	default:
		for i, field := range was {
			if field != now[i] {
				c.breach(IdentityChanged, c.Pointer+"/"+field.name, "the %s of %s changed; it comes from the audit, so restore %q",
					field.name, c.Subject, field.value)
			}
		}
	}
}

// replay applies the new moves to the base's status, and requires the result to be the head's status.
//
// A merge can also put new moves of an item before one of the base's.
// Those must end at the status from which that old move starts.
func (c *comparison) replay() {
	added := c.Added
	for _, kept := range c.Kept {
		before, _ := slices.BinarySearch(added, kept) // how many of the new entries come before this old one
		if before == 0 || c.Subject.Kind != AboutFinding {
			continue
		}
		old := ParseEvent(c.head.Log[kept].Event)
		if old.To == "" {
			continue
		}
		status, legal := c.applyMoves(old.From, added[:before])
		if !legal {
			return
		}
		if status != old.From {
			c.breach(IllegalMove, at("log", kept, "event"),
				"new entries before this one leave %s %s, but it moves on from %s; put them at the end of the log",
				c.Subject, status, old.From)
			return
		}
		added = added[before:]
	}
	if status, legal := c.applyMoves(c.was.status, added); legal && status != c.now.status {
		c.breach(UnloggedMove, c.Pointer+"/status",
			"%s is %s, but the log leaves it %s; "+
				"restore the status and make the move with the stateward command, which logs it",
			c.Subject, c.now.status, status)
	}
}

// applyMoves returns the status that some of the head's entries lead to. If one is not legal, it records
// a breach and returns false. Two branches may each have logged a theme's moves, so a theme keeps the
// furthest status that any entry gives it.
func (c *comparison) applyMoves(status string, entries []int) (_ string, legal bool) {
	for _, i := range entries {
		e := ParseEvent(c.head.Log[i].Event)
		if e.To == "" {
			continue
		}
		if why := whyIllegal(e, status); why != "" {
			c.breach(IllegalMove, at("log", i, "event"), "the log moves %s from %s to %s, but %s", c.Subject, e.From, e.To, why)
			return status, false
		}
		if e.Subject.Kind != AboutTheme || ThemeStatus(status).before(ThemeStatus(e.To)) {
			status = e.To
		}
	}
	return status, true
}

// whyIllegal says why a subject with some status cannot make a move, or returns "".
func whyIllegal(e Event, status string) string {
	if status == "" {
		return "the state has no such item; remove the entry"
	}
	wrongStart := "it was " + status + " at that point; log every move, in order"
	if e.Subject.Kind == AboutTheme {
		// A theme's move may start at a status that the theme has passed already; see applyMoves.
		from, to := ThemeStatus(e.From), ThemeStatus(e.To)
		switch {
		case ThemeStatus(status).before(from):
			return wrongStart
		case !from.before(to):
			return "a theme only moves forward; remove the entry"
		}
		return ""
	}
	from, to := Status(e.From), Status(e.To)
	switch {
	case e.From != status:
		return wrongStart
	case !slices.Contains(moves[from], to):
		return describeRoute(from, to)
	case (from.Held() || to.Held()) && e.By != Owner:
		return "that move is the owner's to make; undo it and ask the owner"
	}
	return ""
}

// compareEvidence requires a done item to have a verification and a partial one to have
// debt, as [State.SetStatus] does. It lets an item pass that had the same lack in the base.
func (c *comparison) compareEvidence() {
	unverified := func(it *Item) bool { return it != nil && it.Status == Done && it.Verification == nil }
	if unverified(c.now.item) && !unverified(c.was.item) {
		c.breach(Unverified, c.Pointer+"/verification",
			"%s is done without a verification; record the command that was run and its result", c.Subject)
	}
	debtless := func(it *Item) bool { return it != nil && it.Status == Partial && len(it.Debt) == 0 }
	if debtless(c.now.item) && !debtless(c.was.item) {
		c.breach(NoDebt, c.Pointer+"/debt", "%s is partial without debt; record what is left, and how much", c.Subject)
	}
}
