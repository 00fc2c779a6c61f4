package state

import (
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"
)

// The format's limits on the two fields that a merge can make longer.
const (
	maxNotes   = 2000
	maxCommits = 50
)

// An itemLog is the entries about an item that one side has and the other lacks.
type itemLog struct {
	entries []LogEntry
	moves   []Event  // the entries that change the status
	notes   []string // the texts of the other entries, without the dots that mark a cut
}

func newItemLog(entries []LogEntry) itemLog {
	l := itemLog{entries: entries}
	for _, entry := range entries {
		if e := ParseEvent(entry.Event); e.To != "" {
			l.moves = append(l.moves, e)
		} else {
			l.notes = append(l.notes, strings.TrimSuffix(e.Text, "..."))
		}
	}
	return l
}

func (l itemLog) hasMoveBy(actor Actor) bool {
	return slices.ContainsFunc(l.moves, func(e Event) bool { return e.By == actor })
}

// makesNoProgress reports whether the log has only notes, and decisions that the owner took back.
func (l itemLog) makesNoProgress() bool {
	if len(l.moves) == 0 {
		return true
	}
	from, to := Status(l.moves[0].From), Status(l.moves[len(l.moves)-1].To)
	return !l.hasMoveBy(Agent) && from == Queued && to == Queued
}

// hasWork reports whether the log has a move that can come with debt or a verification.
func (l itemLog) hasWork() bool {
	return slices.ContainsFunc(l.moves, func(e Event) bool {
		return e.By == Agent || allIn([]Status{Done, Partial, Failed}, e.To)
	})
}

// canPrecede reports whether a merged history may have all of l, and then all of next.
func (l itemLog) canPrecede(next itemLog) bool {
	if len(l.entries) == 0 {
		return true
	}
	if len(next.entries) == 0 {
		return false // An empty log always goes first.
	}
	if last := next.entries[len(next.entries)-1]; ParseEvent(last.Event).By == Owner {
		return false // The history would end in the owner's name, although the owner never saw what l holds.
	}
	if len(l.moves) == 0 || len(next.moves) == 0 {
		return true
	}
	return l.makesNoProgress() && !next.hasMoveBy(Owner)
}

// firstSide returns the side whose entries should come first in the merged history.
// If either order would do, the side with the earlier first entry does.
func firstSide(ours, theirs itemLog) Side {
	if !ours.canPrecede(theirs) {
		return Theirs
	}
	eitherOrder := len(ours.entries) > 0 && theirs.canPrecede(ours)
	if eitherOrder && compareEntries(theirs.entries[0], ours.entries[0]) < 0 {
		return Theirs
	}
	return Ours
}

// joinItem merges an item that both sides changed: first its history, and then its fields.
func (m subjectMerge) joinItem() (version, bool) {
	logs := map[Side]itemLog{Ours: newItemLog(m.own(Ours)), Theirs: newItemLog(m.own(Theirs))}
	first := firstSide(logs[Ours], logs[Theirs])
	if !logs[first].canPrecede(logs[first.other()]) {
		return version{}, false
	}
	entries, ok := mergeEntries(m.ours.entries, m.theirs.entries, func(_, _ LogEntry) bool { return first == Ours })
	if !ok || !movesConnect(entries) {
		return version{}, false
	}
	fields := &itemMerge{subjectMerge: m, logs: logs, first: first}
	merged := version{entries: entriesOf(entries), item: fields.merge(entries)}
	return merged, !fields.conflicted && m.isAcceptable(merged)
}

// movesConnect reports whether a merged history is legal from the point where the sides part. Each move
// must start at the status where the one before it ended, and only the owner may touch a held item.
func movesConnect(entries []mergedEntry) bool {
	parted := slices.IndexFunc(entries, func(entry mergedEntry) bool { return entry.side != Neither })
	if parted < 0 {
		return true
	}
	var status Status // unknown until the first move
	for _, entry := range entries[parted:] {
		e := ParseEvent(entry.Event)
		if status.Held() && e.By != Owner {
			return false
		}
		if e.To == "" {
			continue
		}
		if status != "" && Status(e.From) != status {
			return false
		}
		status = Status(e.To)
	}
	return true
}

// isAcceptable reports whether a merged item is valid, keeps the evidence that its
// status needs, and says nothing in the owner's name that the owner has not seen.
func (m subjectMerge) isAcceptable(merged version) bool {
	it := merged.item
	lastEntry := func(v version) []LogEntry { return v.entries[max(0, len(v.entries)-1):] }
	for _, side := range []version{m.ours, m.theirs} {
		ownerWroteLast := it.By == Owner && slices.Equal(lastEntry(side), lastEntry(merged))
		switch {
		case ownerWroteLast && !reflect.DeepEqual(side.item, it):
			return false
		case it.Status == Done && it.Verification == nil && side.item.Verification != nil:
			return false
		case it.Status == Partial && len(it.Debt) == 0 && len(side.item.Debt) > 0:
			return false
		}
	}
	heldByAgent := it.Status.Held() && it.By != Owner
	doneWithDebt := it.Status == Done && len(it.Debt) > 0
	tooLong := utf8.RuneCountInString(it.Notes) > maxNotes || len(it.Commits) > maxCommits
	return !heldByAgent && !doneWithDebt && !tooLong
}

// An itemMerge merges the fields of an item, which the log says little about.
type itemMerge struct {
	subjectMerge
	logs       map[Side]itemLog
	first      Side // the side whose entries come first in the merged history
	conflicted bool // set when a field cannot be merged
}

// merge returns the item that goes with a merged history.
func (m *itemMerge) merge(entries []mergedEntry) *Item {
	moved, worked := Neither, Neither
	for _, s := range []Side{Ours, Theirs} {
		if !m.logs[s].makesNoProgress() {
			moved = s
		}
		if m.logs[s].hasWork() {
			worked = s
		}
	}
	it := *m.ours.item
	m.take(&it, Neither, func(to, from *Item) {
		to.Check, to.Severity, to.Theme, to.Statement = from.Check, from.Severity, from.Theme, from.Statement
	})
	m.take(&it, moved, func(to, from *Item) { to.Status, to.Reason = from.Status, from.Reason })
	m.take(&it, worked, func(to, from *Item) { to.Verification = from.Verification })
	m.take(&it, worked, func(to, from *Item) { to.Debt = from.Debt })

	copyStamp := func(to, from *Item) { to.By, to.Date = from.By, from.Date }
	if n := len(entries); n > 0 && entries[n-1].side != Neither {
		copyStamp(&it, m.side(entries[n-1].side).item)
	} else {
		m.take(&it, Neither, copyStamp)
	}

	commits := unite(m.baseItem().Commits, m.side(m.first).item.Commits, m.side(m.first.other()).item.Commits)
	it.Commits = append([]string{}, commits...) // An empty list must not be nil, since items are compared deeply.
	notes, ok := m.notes()
	if !ok {
		m.conflicted = true
	}
	it.Notes = notes
	return &it
}

// baseItem returns the base's item, or an empty one if there is none.
func (m *itemMerge) baseItem() *Item {
	if m.base.item == nil {
		return &Item{}
	}
	return m.base.item
}

// take merges one group of fields into it. The group is whatever copyFields copies.
//
// The fields come from the side that changed them. If the base is too old to tell which side
// that is, they come from fallback. If both sides changed them, or there is no fallback, that is a conflict.
func (m *itemMerge) take(it *Item, fallback Side, copyFields func(to, from *Item)) {
	same := func(a, b *Item) bool {
		var fieldsOfA, fieldsOfB Item
		copyFields(&fieldsOfA, a)
		copyFields(&fieldsOfB, b)
		return reflect.DeepEqual(fieldsOfA, fieldsOfB)
	}
	exact := m.baseIsExact()
	switch {
	case same(m.ours.item, m.theirs.item), exact && same(m.theirs.item, m.baseItem()):
		copyFields(it, m.ours.item)
	case exact && same(m.ours.item, m.baseItem()):
		copyFields(it, m.theirs.item)
	case !exact && fallback != Neither:
		copyFields(it, m.side(fallback).item)
	default:
		m.conflicted = true
	}
}

// notes returns the notes of the first side, followed by what the second added. It returns false if they conflict.
func (m *itemMerge) notes() (string, bool) {
	base, first, second := m.baseItem().Notes, m.side(m.first).item.Notes, m.side(m.first.other()).item.Notes
	if first == second {
		return second, true
	}
	if m.baseIsExact() {
		switch {
		case first == base:
			return second, true
		case strings.HasPrefix(second, base):
			return appendNote(first, second[len(base):]), true
		case strings.HasPrefix(first, base):
			return appendNote(second, first[len(base):]), true
		}
		return "", false
	}

	firstLog, secondLog := m.logs[m.first], m.logs[m.first.other()]
	if len(firstLog.entries) == 0 {
		// The second side is a later version of the first, if it logged anything and kept every word.
		lostWords := without(strings.Fields(first), strings.Fields(second))
		return second, len(secondLog.entries) > 0 && len(lostWords) == 0
	}
	if !strings.HasPrefix(first, base) || !strings.HasPrefix(second, base) {
		return "", false
	}
	return appendNote(first, addedSinceParting(first, second, secondLog.notes)), true
}

// addedSinceParting returns the end of the second side's notes that it added after the sides parted, for
// when the base is too old to show that. The sides parted somewhere in the words that both notes start with,
// and before any of the notes that the second side alone has logged.
func addedSinceParting(first, second string, logged []string) string {
	firstWords, secondWords := strings.Split(first, " "), strings.Split(second, " ")
	shared := 0
	for shared < min(len(firstWords), len(secondWords)) && firstWords[shared] == secondWords[shared] {
		shared++
	}
	for ; shared > 0; shared-- {
		added := strings.Join(secondWords[shared:], " ")
		lacksNote := func(note string) bool { return !strings.Contains(collapseSpace(added), note) }
		if !slices.ContainsFunc(logged, lacksNote) {
			return added
		}
	}
	return second
}

func appendNote(notes, more string) string {
	return strings.TrimSpace(notes + " " + strings.TrimSpace(more))
}
