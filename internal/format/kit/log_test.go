package kit_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/format/kit"
)

// entries returns a log in which each letter is an entry.
func entries(letters string) []string { return strings.Split(letters, "") }

func TestCompareLogs(t *testing.T) {
	for _, tt := range []struct {
		old, now, lost string
		added          []bool
		firstMoved     int
	}{
		{"ab", "aba", "", []bool{false, false, true}, -1},
		{"ab", "acb", "", []bool{false, true, false}, 1},
		{"ab", "ba", "", []bool{false, false}, 0},
		{"aa", "a", "a", []bool{false}, 1},
	} {
		got := kit.CompareLogs(entries(tt.old), entries(tt.now))
		if !slices.Equal(got.Added, tt.added) || strings.Join(got.Lost, "") != tt.lost || got.FirstMoved != tt.firstMoved {
			t.Errorf("from %s to %s: %+v", tt.old, tt.now, got)
		}
	}
}

func TestJoinLogs(t *testing.T) {
	for _, tt := range []struct {
		name, base, trunk, work string
		appended                []int
		ok                      bool
	}{
		{"both grew", "a", "ab", "acd", []int{1, 2}, true},
		{"the trunk has a part of the work", "a", "acb", "acd", []int{2}, true},
		{"a rebase has put the base's entry after the trunk's", "ac", "abc", "acd", []int{2}, true},
		{"the work lost an entry", "ab", "abc", "ad", nil, false},
		{"the trunk lost an entry", "ab", "ac", "abd", nil, false},
	} {
		appended, ok := kit.JoinLogs(entries(tt.base), entries(tt.trunk), entries(tt.work))
		if ok != tt.ok || !slices.Equal(appended, tt.appended) {
			t.Errorf("%s: %v, %v", tt.name, appended, ok)
		}
	}
}
