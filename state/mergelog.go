package state

import (
	"cmp"
	"slices"
)

// without returns list minus other, counting repeats: each element of other removes the earliest equal one from list.
func without[T comparable](list, other []T) []T {
	counts := tally(other)
	var rest []T
	for _, v := range list {
		counts[v]--
		if counts[v] < 0 {
			rest = append(rest, v)
		}
	}
	return rest
}

// tally counts how often each element occurs.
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
	ourGain, theirGain := without(ours, base), without(theirs, base)
	return append(kept, without(theirGain, ourGain)...)
}

// A mergedEntry is an entry of a merged history.
type mergedEntry struct {
	LogEntry
	side Side // the side that alone had the entry; Neither if both had it
}

// mergeEntries merges two histories of one subject. It keeps the order of each, and has the entries that
// they share only once. Where both have entries of their own at one place, oursFirst says whose
// comes next. It returns false if the two order their shared entries differently.
func mergeEntries(ours, theirs []LogEntry, oursFirst func(ours, theirs LogEntry) bool) ([]mergedEntry, bool) {
	surplus := tally(ours) // how many more of each entry are left in ours than in theirs
	for _, entry := range theirs {
		surplus[entry]--
	}
	var merged []mergedEntry
	for len(ours)+len(theirs) > 0 {
		onlyOurs := len(ours) > 0 && surplus[ours[0]] > 0
		onlyTheirs := len(theirs) > 0 && surplus[theirs[0]] < 0
		switch {
		case len(ours) > 0 && len(theirs) > 0 && ours[0] == theirs[0]:
			merged = append(merged, mergedEntry{ours[0], Neither})
			ours, theirs = ours[1:], theirs[1:]
		case onlyOurs && (!onlyTheirs || oursFirst(ours[0], theirs[0])):
			surplus[ours[0]]--
			merged = append(merged, mergedEntry{ours[0], Ours})
			ours = ours[1:]
		case onlyTheirs:
			surplus[theirs[0]]++
			merged = append(merged, mergedEntry{theirs[0], Theirs})
			theirs = theirs[1:]
		default:
			return nil, false
		}
	}
	return merged, true
}

func entriesOf(merged []mergedEntry) (entries []LogEntry) {
	for _, entry := range merged {
		entries = append(entries, entry.LogEntry)
	}
	return entries
}

// compareEntries orders entries in a way that does not depend on which side is ours.
// Otherwise two merges of the same work would conflict with each other.
func compareEntries(a, b LogEntry) int {
	return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(a.Phase, b.Phase), cmp.Compare(a.Event, b.Event))
}

// interleave builds the merged log from each subject's merged entries.
//
// The two logs decide where each subject's entries stand among those of other subjects.
// BySubject decides which entries are kept, and their order within the subject.
func interleave(ours, theirs []LogEntry, bySubject map[Subject][]LogEntry) []LogEntry {
	wanted := make(map[LogEntry]int)
	for _, entries := range bySubject {
		for _, entry := range entries {
			wanted[entry]++
		}
	}
	log := []LogEntry{}
	placed := make(map[Subject]int) // how many of each subject's entries are in the log
	for _, entry := range combineLogs(ours, theirs) {
		if wanted[entry] == 0 {
			continue
		}
		wanted[entry]--
		if subject := ParseEvent(entry.Event).Subject; subject != (Subject{}) {
			entry = bySubject[subject][placed[subject]]
			placed[subject]++
		}
		log = append(log, entry)
	}
	return log
}

// combineLogs returns our log with the entries that only theirs has added. Those
// go after the last entry that the logs share, in date order among the rest of ours.
func combineLogs(ours, theirs []LogEntry) []LogEntry {
	unmatched := tally(theirs)
	afterShared := 0
	for i, entry := range ours {
		if unmatched[entry] > 0 {
			unmatched[entry]--
			afterShared = i + 1
		}
	}
	combined := slices.Clone(ours[:afterShared])
	ourRest, theirRest := ours[afterShared:], without(theirs, ours)
	for len(ourRest) > 0 && len(theirRest) > 0 {
		if ourRest[0].Date <= theirRest[0].Date {
			combined = append(combined, ourRest[0])
			ourRest = ourRest[1:]
		} else {
			combined = append(combined, theirRest[0])
			theirRest = theirRest[1:]
		}
	}
	return slices.Concat(combined, ourRest, theirRest)
}
