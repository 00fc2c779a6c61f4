package state

import (
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"
)

// The format's limits for what a merge can make grow.
const (
	maxNotes   = 2000
	maxCommits = 50
)

// A itemLog is what one side alone has logged about an item.
type itemLog struct {
	entries []LogEntry
	moves   []Event
	notes   []string
}

func newItemLog(entries []LogEntry) itemLog {
	r := itemLog{entries: entries}
	for _, entry := range entries {
		if e := ParseEvent(entry.Event); e.To != "" {
			r.moves = append(r.moves, e)
		} else {
			r.notes = append(r.notes, strings.TrimSuffix(e.Text, "..."))
		}
	}
	return r
}

func (r itemLog) hasMoveBy(actor Actor) bool {
	return slices.ContainsFunc(r.moves, func(e Event) bool { return e.By == actor })
}

// makesNoProgress reports whether the run gets no work done: it has only notes, and decisions that were taken back.
func (r itemLog) makesNoProgress() bool {
	return len(r.moves) == 0 || !r.hasMoveBy(Agent) && r.moves[0].From == string(Queued) && r.moves[len(r.moves)-1].To == string(Queued)
}

// hasWork reports whether the run has a move that can come with debt or a verification.
func (r itemLog) hasWork() bool {
	return slices.ContainsFunc(r.moves, func(e Event) bool { return e.By == Agent || allIn([]Status{Done, Partial, Failed}, e.To) })
}

// canPrecede reports whether another run can be told as having come after r.
// That one must end with an agent, for the owner did not see what r holds.
func (r itemLog) canPrecede(next itemLog) bool {
	switch {
	case len(r.entries) == 0 || len(next.entries) == 0:
		return len(r.entries) == 0
	case ParseEvent(next.entries[len(next.entries)-1].Event).By == Owner:
		return false
	}
	return len(r.moves) == 0 || len(next.moves) == 0 || r.makesNoProgress() && !next.hasMoveBy(Owner)
}

func (m subjectMerge) joinItem() (version, bool) {
	runs := map[Side]itemLog{Ours: newItemLog(m.own(Ours)), Theirs: newItemLog(m.own(Theirs))}
	first, either := Ours, len(runs[Ours].entries) > 0 && runs[Ours].canPrecede(runs[Theirs]) && runs[Theirs].canPrecede(runs[Ours])
	if !runs[Ours].canPrecede(runs[Theirs]) || either && compareEntries(runs[Theirs].entries[0], runs[Ours].entries[0]) < 0 {
		first = Theirs
	}
	last := first.other()
	woven, ok := mergeEntries(m.ours.entries, m.theirs.entries, func(_, _ LogEntry) bool { return first == Ours })
	if !ok || !runs[first].canPrecede(runs[last]) || !movesConnect(woven) {
		return version{}, false
	}

	b, mover, worker := &itemMerge{subjectMerge: m, ok: true}, Neither, Neither
	for _, s := range []Side{Ours, Theirs} {
		if !runs[s].makesNoProgress() {
			mover = s
		}
		if runs[s].hasWork() {
			worker = s
		}
	}
	it := *m.ours.item
	b.take(&it, Neither, func(to, from *Item) {
		to.Check, to.Severity, to.Theme, to.Statement = from.Check, from.Severity, from.Theme, from.Statement
	})
	b.take(&it, mover, func(to, from *Item) { to.Status, to.Reason = from.Status, from.Reason })
	b.take(&it, worker, func(to, from *Item) { to.Verification = from.Verification })
	b.take(&it, worker, func(to, from *Item) { to.Debt = from.Debt })
	if n := len(woven); n > 0 && woven[n-1].side != Neither {
		it.By, it.Date = m.side(woven[n-1].side).item.By, m.side(woven[n-1].side).item.Date
	} else {
		b.take(&it, Neither, func(to, from *Item) { to.By, to.Date = from.By, from.Date })
	}
	it.Commits = append([]string{}, unite(b.old().Commits, m.side(first).item.Commits, m.side(last).item.Commits)...)
	it.Notes = b.notes(first, runs)

	merged := version{entries: entriesOf(woven), item: &it}
	return merged, b.ok && m.isAcceptable(merged)
}

// movesConnect reports whether, from where the sides part, each move starts where the one before it ended.
func movesConnect(woven []mergedEntry) bool {
	status, parted := Status(""), false
	for _, s := range woven {
		if parted = parted || s.side != Neither; !parted {
			continue
		}
		e := ParseEvent(s.Event)
		if status.Held() && e.By != Owner || status != "" && e.To != "" && Status(e.From) != status {
			return false
		}
		if e.To != "" {
			status = Status(e.To)
		}
	}
	return true
}

// isAcceptable reports whether a merged item is valid, and says nothing in the owner's name that the owner has not seen.
func (m subjectMerge) isAcceptable(merged version) bool {
	it := merged.item
	lastOf := func(v version) []LogEntry { return v.entries[max(0, len(v.entries)-1):] }
	for _, v := range []version{m.ours, m.theirs} {
		if it.By == Owner && slices.Equal(lastOf(v), lastOf(merged)) && !reflect.DeepEqual(v.item, it) ||
			it.Status == Done && it.Verification == nil && v.item.Verification != nil ||
			it.Status == Partial && len(it.Debt) == 0 && len(v.item.Debt) > 0 {
			return false
		}
	}
	return (it.By == Owner || !it.Status.Held()) && (it.Status != Done || len(it.Debt) == 0) &&
		utf8.RuneCountInString(it.Notes) <= maxNotes && len(it.Commits) <= maxCommits
}

// A itemMerge merges the fields of an item, which the log says little about.
type itemMerge struct {
	subjectMerge
	ok bool
}

func (b *itemMerge) old() *Item {
	if b.base.item == nil {
		return &Item{}
	}
	return b.base.item
}

// take sets some fields of an item, which assign copies, from the side that
// changed them. If the base is too old to tell, they come from lead.
func (b *itemMerge) take(it *Item, lead Side, assign func(to, from *Item)) {
	same := func(x, y *Item) bool {
		var p, q Item
		assign(&p, x)
		assign(&q, y)
		return reflect.DeepEqual(p, q)
	}
	switch recent := b.baseIsExact(); {
	case same(b.ours.item, b.theirs.item), recent && same(b.theirs.item, b.old()):
		assign(it, b.ours.item)
	case recent && same(b.ours.item, b.old()):
		assign(it, b.theirs.item)
	case !recent && lead != Neither:
		assign(it, b.side(lead).item)
	default:
		b.ok = false
	}
}

// notes returns the notes of the first side, followed by what the other added.
func (b *itemMerge) notes(first Side, runs map[Side]itemLog) string {
	old, early, late := b.old().Notes, b.side(first).item.Notes, b.side(first.other()).item.Notes
	follow := func(text, more string) string { return strings.TrimSpace(text + " " + strings.TrimSpace(more)) }
	switch recent := b.baseIsExact(); {
	case early == late, recent && early == old:
		return late
	case recent && strings.HasPrefix(late, old):
		return follow(early, late[len(old):])
	case recent && strings.HasPrefix(early, old):
		return follow(late, early[len(old):])
	case !recent && len(runs[first].entries) == 0 && len(runs[first.other()].entries) > 0:
		b.ok = b.ok && len(without(strings.Fields(early), strings.Fields(late))) == 0
		return late
	case recent || len(runs[first].entries) == 0 || !strings.HasPrefix(early, old) || !strings.HasPrefix(late, old):
		b.ok = false
		return ""
	}

	// The sides parted at some point in the words that they share, and before any note that the late one logged.
	a, z, shared := strings.Split(early, " "), strings.Split(late, " "), 0
	for shared < min(len(a), len(z)) && a[shared] == z[shared] {
		shared++
	}
	cut := func(note string) bool {
		return !strings.Contains(strings.Join(strings.FieldsFunc(strings.Join(z[shared:], " "), isSpace), " "), note)
	}
	for shared > 0 && slices.ContainsFunc(runs[first.other()].notes, cut) {
		shared--
	}
	return follow(early, strings.Join(z[shared:], " "))
}
