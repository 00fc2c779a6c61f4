package state

import (
	"cmp"
	"slices"
)

// without returns what is left of list once each element of other has cancelled one equal to it, the earliest.
func without[T comparable](list, other []T) []T {
	counts := tally(other)
	var rest []T
	for _, v := range list {
		if counts[v]--; counts[v] < 0 {
			rest = append(rest, v)
		}
	}
	return rest
}

func tally[T comparable](list []T) map[T]int {
	counts := make(map[T]int, len(list))
	for _, v := range list {
		counts[v]++
	}
	return counts
}

// unite merges lists whose order means nothing. What either side removed is
// gone, and what both added is there as often as either added it.
func unite[T comparable](base, ours, theirs []T) []T {
	ourLoss, theirLoss := without(base, ours), without(base, theirs)
	kept := without(ours, without(theirLoss, ourLoss))
	return append(kept, without(without(theirs, base), without(ours, base))...)
}

// A mergedEntry is an entry of a merged history, and the side that alone had it, if one did.
type mergedEntry struct {
	LogEntry
	side Side
}

// mergeEntries returns a history that holds both of two in order, and what they share
// once. Where each has entries of its own at one place, oursFirst says whose
// comes next. It returns false if the two order their shared entries differently.
func mergeEntries(ours, theirs []LogEntry, oursFirst func(ours, theirs LogEntry) bool) ([]mergedEntry, bool) {
	surplus := tally(ours) // how many more of each entry are left in ours than in theirs
	for _, entry := range theirs {
		surplus[entry]--
	}
	var woven []mergedEntry
	for len(ours)+len(theirs) > 0 {
		onlyOurs, onlyTheirs := len(ours) > 0 && surplus[ours[0]] > 0, len(theirs) > 0 && surplus[theirs[0]] < 0
		switch {
		case len(ours) > 0 && len(theirs) > 0 && ours[0] == theirs[0]:
			woven, ours, theirs = append(woven, mergedEntry{ours[0], Neither}), ours[1:], theirs[1:]
		case onlyOurs && (!onlyTheirs || oursFirst(ours[0], theirs[0])):
			surplus[ours[0]]--
			woven, ours = append(woven, mergedEntry{ours[0], Ours}), ours[1:]
		case onlyTheirs:
			surplus[theirs[0]]++
			woven, theirs = append(woven, mergedEntry{theirs[0], Theirs}), theirs[1:]
		default:
			return nil, false
		}
	}
	return woven, true
}

func entriesOf(woven []mergedEntry) (entries []LogEntry) {
	for _, s := range woven {
		entries = append(entries, s.LogEntry)
	}
	return entries
}

// compareEntries breaks ties alike in both directions of a merge.
// Otherwise two merges of the same work would conflict with each other.
func compareEntries(a, b LogEntry) int {
	return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(a.Phase, b.Phase), cmp.Compare(a.Event, b.Event))
}

// interleave returns the log that has each subject's entries in the given order.
// Our entries keep their places, and theirs go among the last of them by date.
func interleave(ours, theirs []LogEntry, bySubject map[Subject][]LogEntry) []LogEntry {
	shared, parted := tally(theirs), 0
	for i, entry := range ours {
		if shared[entry]--; shared[entry] >= 0 {
			parted = i + 1
		}
	}
	places := slices.Clone(ours[:parted])
	for o, t := ours[parted:], without(theirs, ours); len(o)+len(t) > 0; {
		if len(t) == 0 || len(o) > 0 && o[0].Date <= t[0].Date {
			places, o = append(places, o[0]), o[1:]
		} else {
			places, t = append(places, t[0]), t[1:]
		}
	}

	wanted := make(map[LogEntry]int)
	for _, entries := range bySubject {
		for _, entry := range entries {
			wanted[entry]++
		}
	}
	log, next := []LogEntry{}, make(map[Subject]int)
	for _, entry := range places {
		if wanted[entry]--; wanted[entry] < 0 {
			continue
		}
		if subject := ParseEvent(entry.Event).Subject; subject != (Subject{}) {
			entry = bySubject[subject][next[subject]]
			next[subject]++
		}
		log = append(log, entry)
	}
	return log
}
