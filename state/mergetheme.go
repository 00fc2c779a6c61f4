package state

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// joinTheme keeps the entries of both sides, as each will be checked against,
// and the values of the side that got further.
func (m subjectMerge) joinTheme() (version, bool) {
	rank := func(entry LogEntry) int { return slices.Index(themeStatuses, ThemeStatus(ParseEvent(entry.Event).To)) }
	woven, ok := mergeEntries(m.ours.entries, m.theirs.entries, func(a, b LogEntry) bool {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), compareEntries(a, b)) < 0
	})
	if !ok || len(woven) == 0 {
		return version{}, false
	}
	lead := woven[len(woven)-1].side
	if lead == Neither && len(m.own(Ours))+len(m.own(Theirs)) > 0 && reflect.DeepEqual(m.ours.theme, m.theirs.theme) {
		lead = Ours
	}
	if lead == Neither {
		return version{}, false
	}

	ahead, behind, old := *m.side(lead).theme, m.side(lead.other()).theme, cmp.Or(m.base.theme, &Theme{})
	if ahead.Title == old.Title {
		ahead.Title = behind.Title
	}
	superseded := len(m.own(lead.other())) == 0 && !m.baseIsExact()
	agree := func(field func(*Theme) string) bool {
		value := field(behind)
		return superseded || value == "" || value == field(&ahead) || value == field(old)
	}
	n := min(len(ahead.MergedSHA), len(behind.MergedSHA))
	return version{entries: entriesOf(woven), theme: &ahead},
		!ahead.Status.before(behind.Status) && (behind.Title == ahead.Title || behind.Title == old.Title) && ahead.MergedSHA[:n] == behind.MergedSHA[:n] &&
			agree(func(t *Theme) string { return string(t.Branch) }) && agree((*Theme).prNumber)
}

// prNumber returns that of the theme's pull request, or "".
func (t *Theme) prNumber() string {
	if t.PR == nil {
		return ""
	}
	return strconv.Itoa(*t.PR)
}

// describeBranch describes the theme's branch, pull request and merge, as far as it has them.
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
