package kit

import "slices"

// A LogChange is how a log that may only grow differs from an earlier version.
// Entries are compared as strings, so a format gives each in a form that a
// formatter cannot alter and that tells apart whatever its reader tells apart.
type LogChange struct {
	// Added says of each entry of the new version whether the old one lacks it.
	Added []bool

	// Lost is the entries of the old version that the new one lacks.
	Lost []string

	// FirstMoved is the index of the first old entry that is no longer in its place, or -1.
	FirstMoved int
}

// CompareLogs compares two versions of a log.
func CompareLogs(old, now []string) LogChange {
	change := LogChange{Added: missingFrom(old, now), FirstMoved: -1}
	for i, lost := range missingFrom(now, old) {
		if lost {
			change.Lost = append(change.Lost, old[i])
		}
		if change.FirstMoved < 0 && (i >= len(now) || now[i] != old[i]) {
			change.FirstMoved = i
		}
	}
	return change
}

// Rewritten reports whether an old entry was removed, edited or moved.
func (c LogChange) Rewritten() bool { return c.FirstMoved >= 0 }

// missingFrom says of each entry whether a log lacks it. An entry that is repeated must be there as often.
func missingFrom(log, entries []string) []bool {
	left := make(map[string]int, len(log))
	for _, entry := range log {
		left[entry]++
	}
	missing := make([]bool, len(entries))
	for i, entry := range entries {
		left[entry]--
		missing[i] = left[entry] < 0
	}
	return missing
}

// JoinLogs returns the indexes of the work branch's entries that a merge must
// append to the trunk's log. It returns false if a side has lost an entry of their base.
func JoinLogs(base, trunk, work []string) (appended []int, ok bool) {
	// In a rebase the base's entries need not come first in the trunk, so only their presence counts there.
	if CompareLogs(base, work).Rewritten() || slices.Contains(missingFrom(trunk, base), true) {
		return nil, false
	}
	for i, own := range missingFrom(trunk, work) {
		if own {
			appended = append(appended, i)
		}
	}
	return appended, true
}
