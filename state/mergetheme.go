package state

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// joinTheme merges a theme that both sides changed. It takes the values of the side that got further.
// It keeps the log entries of both, because the result will be checked against each side.
func (m subjectMerge) joinTheme() (version, bool) {
	entries, ok := mergeEntries(m.ours.entries, m.theirs.entries, themeEntryBefore)
	if !ok || len(entries) == 0 {
		return version{}, false
	}
	ahead := entries[len(entries)-1].side
	if ahead == Neither {
		// Both sides end with the same entry. They fit only if they reached the same values by different steps.
		stepsDiffer := len(m.own(Ours))+len(m.own(Theirs)) > 0
		if !stepsDiffer || !reflect.DeepEqual(m.ours.theme, m.theirs.theme) {
			return version{}, false
		}
		ahead = Ours
	}

	behind := ahead.other()
	merged := *m.side(ahead).theme
	if merged.Title == m.baseTheme().Title {
		merged.Title = m.side(behind).theme.Title
	}
	if !m.themeCovers(&merged, behind) {
		return version{}, false
	}
	return version{entries: entriesOf(entries), theme: &merged}, true
}

// themeEntryBefore orders two entries about a theme by the status that they lead to.
func themeEntryBefore(a, b LogEntry) bool {
	rank := func(entry LogEntry) int { return slices.Index(themeStatuses, ThemeStatus(ParseEvent(entry.Event).To)) }
	return cmp.Or(cmp.Compare(rank(a), rank(b)), compareEntries(a, b)) < 0
}

// baseTheme returns the base's theme, or an empty one if there is no base.
func (m subjectMerge) baseTheme() *Theme { return cmp.Or(m.base.theme, &Theme{}) }

// themeCovers reports whether a merged theme contradicts nothing that a side has recorded.
func (m subjectMerge) themeCovers(merged *Theme, s Side) bool {
	side, base := m.side(s).theme, m.baseTheme()
	if merged.Status.before(side.Status) {
		return false
	}
	if side.Title != merged.Title && side.Title != base.Title {
		return false
	}
	digits := min(len(merged.MergedSHA), len(side.MergedSHA))
	if merged.MergedSHA[:digits] != side.MergedSHA[:digits] {
		return false
	}
	if len(m.own(s)) == 0 && !m.baseIsExact() {
		return true // The side is only an earlier version of the other, which may have replaced its branch or pull request.
	}
	// The side's value fits if it is unset, the same as the merged one, or unchanged since the base.
	branchFits := side.Branch == "" || side.Branch == merged.Branch || side.Branch == base.Branch
	prFits := side.PR == nil || side.prNumber() == merged.prNumber() || side.prNumber() == base.prNumber()
	return branchFits && prFits
}

// prNumber returns the number of the theme's pull request, or "".
func (t *Theme) prNumber() string {
	if t.PR == nil {
		return ""
	}
	return strconv.Itoa(*t.PR)
}

// describeBranch names the theme's branch, and its pull request and merge commit if it has them.
func (t *Theme) describeBranch() string {
	parts := []string{"branch " + string(t.Branch)}
	if t.PR != nil {
		parts = append(parts, "PR #"+t.prNumber())
	}
	if t.MergedSHA != "" {
		parts = append(parts, "merged as "+string(t.MergedSHA))
	}
	return strings.Join(parts, ", ")
}
