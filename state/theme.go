package state

import (
	"cmp"
	"slices"
)

// A ThemeUpdate is what [State.MoveTheme] records along with a status.
// A zero field keeps the stored value.
type ThemeUpdate struct {
	Branch    string // needed for every status
	PR        int    // needed for pr_open and merged
	MergedSHA string // needed for merged, and refused otherwise; cut to 12 digits
}

// MoveTheme moves a theme forward, by one status or several.
func (s *State) MoveTheme(stamp Stamp, id string, to ThemeStatus, u ThemeUpdate) error {
	t := s.Theme(id)
	switch {
	case t == nil:
		return refuse("there is no theme %s; the themes are T1 to T8", id)
	case !slices.Contains(themeStatuses[1:], to):
		return refuse("a theme cannot move to %q; use one of %s", to, join(themeStatuses[1:], ", "))
	case !t.Status.before(to):
		return refuse("theme %s is %s and cannot become %s; a theme only moves forward: %s",
			id, t.Status, to, join(themeStatuses, " -> "))
	}

	next := *t
	next.Status, next.Phase = to, Optional(stamp.Phase)
	next.Branch = cmp.Or(Optional(u.Branch), t.Branch)
	next.MergedSHA = cmp.Or(Optional(abbreviate(u.MergedSHA)), t.MergedSHA)
	if u.PR != 0 {
		next.PR = &u.PR
	}
	without := func(need Need) error {
		return lacking(need, "theme %s is %s and cannot become %s without %s", id, t.Status, to, need)
	}
	switch {
	case next.Branch == "":
		return without(NeedBranch)
	case to != BranchOpen && next.PR == nil:
		return without(NeedPR)
	case to == Merged && next.MergedSHA == "":
		return without(NeedMergedSHA)
	case to != Merged && u.MergedSHA != "":
		return refuse("theme %s can only have a merge commit when it becomes merged, not %s", id, to)
	}

	s.record(stamp, "theme %s %s to %s: %s", id, t.Status, to, next.describeBranch())
	*t = next
	return nil
}
