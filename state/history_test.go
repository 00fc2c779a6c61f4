package state_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/state"
)

func breaches(base, head *state.State) []state.Breach {
	var all []state.Breach
	for _, h := range state.Compare(base, head) {
		all = append(all, h.Breaches...)
	}
	return all
}

func logged(s *state.State, events ...string) {
	for _, event := range events {
		s.Log = append(s.Log, state.LogEntry{Date: agent.Date, Phase: agent.Phase, Event: event})
	}
}

func TestCompare(t *testing.T) {
	const (
		start = "F-001 queued to in_progress by agent"
		fail  = "F-001 in_progress to failed by agent: no luck"
		retry = "F-001 failed to in_progress by agent"
	)
	base := func() *state.State {
		s := small(state.InProgress)
		logged(s, start, fail, retry, "F-002 note added by agent: hm", fail, retry)
		s.Themes[0].Status = state.PROpen
		return s
	}
	for name, tt := range map[string]struct {
		change  func(*state.State)
		kind    state.BreachKind // 0 if the change is legal
		pointer string
	}{
		"nothing":                 {change: func(*state.State) {}},
		"interleaved by a merge":  {change: func(s *state.State) { s.Log[1], s.Log[2], s.Log[3], s.Log[4] = s.Log[4], s.Log[1], s.Log[2], s.Log[3] }},
		"identical entries again": {change: func(s *state.State) { logged(s, fail, retry) }},
		"unknown text":            {change: func(s *state.State) { logged(s, "F-002 was finished, honestly") }},
		"items in another order":  {change: func(s *state.State) { slices.Reverse(s.Items) }},
		"queued to done": {change: func(s *state.State) {
			must(t, s.SetStatus(agent, "F-002", state.InProgress, state.Update{}), s.SetStatus(agent, "F-002", state.Done, state.Update{Verification: verified}))
		}},

		"one of two identical entries removed": {func(s *state.State) { s.Log = s.Log[:6] }, state.LogRewritten, "/log/6/event"},
		"unknown text edited":                  {func(s *state.State) { s.Log[0].Event = "It ended." }, state.LogRewritten, "/log/0/event"},
		"one item's entries reordered":         {func(s *state.State) { s.Log[1], s.Log[2] = s.Log[2], s.Log[1] }, state.LogRewritten, "/log/1/event"},

		"no such move":         {func(s *state.State) { logged(s, "F-002 queued to done by agent") }, state.IllegalMove, "/log/7/event"},
		"from another status":  {func(s *state.State) { logged(s, start) }, state.IllegalMove, "/log/7/event"},
		"an agent's skip":      {func(s *state.State) { logged(s, "F-002 queued to skipped by agent: r") }, state.IllegalMove, "/log/7/event"},
		"a rejected finding":   {func(s *state.State) { logged(s, "F-003 queued to in_progress by agent") }, state.IllegalMove, "/log/7/event"},
		"a theme moves back":   {func(s *state.State) { logged(s, "theme T1 pr_open to branch_open: branch b") }, state.IllegalMove, "/log/7/event"},
		"a status with no log": {func(s *state.State) { s.Items[1].Status = state.InProgress }, state.UnloggedMove, "/items/1/status"},
		"a log with no status": {func(s *state.State) { logged(s, fail) }, state.UnloggedMove, "/items/0/status"},
		"a theme with no log":  {func(s *state.State) { s.Themes[0].Status = state.Merged }, state.UnloggedMove, "/themes/0/status"},
		"unknown text proves nothing": {func(s *state.State) {
			logged(s, "F-002 started")
			s.Items[1].Status = state.InProgress
		}, state.UnloggedMove, "/items/1/status"},

		"item removed":      {func(s *state.State) { s.Items = s.Items[:1] }, state.IdentityChanged, "/items"},
		"rejection removed": {func(s *state.State) { s.NotQueued = nil }, state.IdentityChanged, "/not_queued"},
		"item added":        {func(s *state.State) { s.Items = append(s.Items, state.Item{Finding: "F-009"}) }, state.IdentityChanged, "/items/2"},
		"item rejected": {func(s *state.State) {
			s.Items, s.NotQueued = s.Items[:1], append(s.NotQueued, state.Rejection{Finding: "F-002"})
		}, state.IdentityChanged, "/not_queued/1"},
		"check":     {func(s *state.State) { s.Items[0].Check = "CI-01" }, state.IdentityChanged, "/items/0/check"},
		"severity":  {func(s *state.State) { s.Items[0].Severity = state.Cosmetic }, state.IdentityChanged, "/items/0/severity"},
		"theme":     {func(s *state.State) { s.Items[0].Theme = "T2" }, state.IdentityChanged, "/items/0/theme"},
		"statement": {func(s *state.State) { s.Items[0].Statement = "All is well." }, state.IdentityChanged, "/items/0/statement"},
		"digest":    {func(s *state.State) { s.SourceReports[0].SHA256 = computed }, state.IdentityChanged, "/source_reports/0/sha256"},

		"done unverified": {func(s *state.State) {
			logged(s, "F-001 in_progress to done by agent")
			s.Items[0].Status = state.Done
		}, state.Unverified, "/items/0/verification"},
		"partial without debt": {func(s *state.State) {
			logged(s, "F-001 in_progress to partial by agent")
			s.Items[0].Status = state.Partial
		}, state.NoDebt, "/items/0/debt"},
	} {
		head := base()
		tt.change(head)
		got := breaches(base(), head)
		if tt.kind == 0 && len(got) > 0 || tt.kind != 0 && (len(got) != 1 || got[0].Kind != tt.kind || got[0].Pointer != tt.pointer) {
			t.Errorf("%s: got %+v, want kind %d at %q", name, got, tt.kind, tt.pointer)
		}
	}
}

func TestInheritedLackOfEvidenceIsNoBreach(t *testing.T) {
	for _, status := range []state.Status{state.Done, state.Partial} {
		if got := breaches(small(status), small(status)); got != nil {
			t.Errorf("%s: %+v", status, got)
		}
	}
}

func TestHistoryNamesTheNewEntries(t *testing.T) {
	const note = "F-001 note added by agent: again"
	base, head := small(state.Queued), small(state.Queued)
	logged(base, note)
	logged(head, "A merge put this first.", note, note)
	got := map[string][]int{}
	for _, h := range state.Compare(base, head) {
		if h.Added != nil {
			got[h.Subject.String()] = h.Added
		}
	}
	if diff := cmp.Diff(map[string][]int{"the log": {1}, "F-001": {3}}, got); diff != "" {
		t.Error(diff)
	}
}
