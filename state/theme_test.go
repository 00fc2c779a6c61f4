package state_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/state"
)

func TestThemesMoveStrictlyForward(t *testing.T) {
	order := []state.ThemeStatus{state.NotStarted, state.BranchOpen, state.PROpen, state.Merged}
	for i, from := range order {
		for j, to := range order {
			s := small(state.Queued)
			s.Themes[0] = state.Theme{ID: "T1", Status: from, Branch: "b", PR: new(1), MergedSHA: "abcdef1"}
			if err := s.MoveTheme(agent, "T1", to, state.ThemeUpdate{}); (err == nil) != (i < j) {
				t.Errorf("%s to %s: %v", from, to, err)
			}
		}
	}
}

func TestThemeFieldsAndEvents(t *testing.T) {
	s := small(state.Queued)
	for _, step := range []struct {
		to     state.ThemeStatus
		update state.ThemeUpdate
		event  string
	}{
		{state.BranchOpen, state.ThemeUpdate{Branch: "a"}, "theme T2 not_started to branch_open: branch a"},
		{state.PROpen, state.ThemeUpdate{PR: 7}, "theme T2 branch_open to pr_open: branch a, PR #7"},
		{state.Merged, state.ThemeUpdate{Branch: "b", MergedSHA: "0123456789abcdef"}, "theme T2 pr_open to merged: branch b, PR #7, merged as 0123456789ab"},
	} {
		must(t, s.MoveTheme(agent, "T2", step.to, step.update))
		if got := lastEvent(s); got != step.event {
			t.Errorf("logged %q, want %q", got, step.event)
		}
	}
	want := state.Theme{ID: "T2", Title: "A theme", Status: state.Merged, Phase: "t1", Branch: "b", PR: new(7), MergedSHA: "0123456789ab"}
	if diff := cmp.Diff(want, parse(t, encode(t, s)).Themes[1]); diff != "" {
		t.Error(diff)
	}
}

func TestThemeRefusals(t *testing.T) {
	for _, tt := range []struct {
		id     string
		to     state.ThemeStatus
		update state.ThemeUpdate
		says   string
	}{
		{"T9", state.BranchOpen, state.ThemeUpdate{Branch: "b"}, "no theme T9"},
		{"T1", "closed", state.ThemeUpdate{Branch: "b"}, "use one of branch_open, pr_open, merged"},
		{"T1", state.BranchOpen, state.ThemeUpdate{}, string(state.NeedBranch)},
		{"T1", state.PROpen, state.ThemeUpdate{Branch: "b"}, string(state.NeedPR)},
		{"T1", state.Merged, state.ThemeUpdate{Branch: "b", MergedSHA: "abcdef1"}, string(state.NeedPR)},
		{"T1", state.Merged, state.ThemeUpdate{Branch: "b", PR: 1}, string(state.NeedMergedSHA)},
		{"T1", state.PROpen, state.ThemeUpdate{Branch: "b", PR: 1, MergedSHA: "abcdef1"}, "only have a merge commit"},
	} {
		s := small(state.Queued)
		if r := refused(t, s, func() error { return s.MoveTheme(agent, tt.id, tt.to, tt.update) }); !strings.Contains(r.Message, tt.says) {
			t.Errorf("%q does not say %q", r.Message, tt.says)
		}
	}
}
