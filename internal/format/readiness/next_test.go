package readiness

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stateward/stateward/state"
)

func TestPlan(t *testing.T) {
	for name, tt := range map[string]struct {
		items, started string // each item is ID:theme:status:severity[:needs]
		want           string // the steps, and then what waits
	}{
		"themes, then severity":          {"1:T2:queued:BLOCKER 2:T1:queued:COSMETIC 3:T1:queued:BLOCKER", "", "3 2 1 |"},
		"work in progress":               {"1:T1:queued:BLOCKER 2:T8:in_progress:COSMETIC", "", "2 1 |"},
		"an open branch":                 {"1:T1:queued:BLOCKER 2:T3:queued:COSMETIC", "T3", "2 1 |"},
		"but after what it builds on":    {"1:T2:queued:COSMETIC 2:T3:queued:BLOCKER 3:T4:queued:BLOCKER", "T4", "1 3 2 |"},
		"a finding's own dependency":     {"1:T1:queued:BLOCKER:2 2:T5:queued:COSMETIC 3:T6:queued:BLOCKER", "", "2 1 3 |"},
		"one that is blocked or put off": {"1:T1:queued:BLOCKER:2 2:T1:blocked:COSMETIC 3:T1:queued:BLOCKER:4 4:T1:deferred:BLOCKER", "", "| 2 1 3"},
		"one that is skipped":            {"1:T1:queued:BLOCKER:2 2:T1:skipped:BLOCKER", "", "1 |"},
		"retries and debt come last":     {"1:T1:partial:BLOCKER 2:T2:failed:BLOCKER 3:T8:queued:COSMETIC", "", "3 1 2 |"},
		"a branch to propose":            {"1:T1:done:BLOCKER 2:T2:queued:BLOCKER", "T1", "T1 2 |"},
		"nothing left":                   {"1:T1:done:BLOCKER 2:T1:skipped:BLOCKER 3:T1:deferred:BLOCKER", "", "| finished"},
	} {
		s, needs := &state.State{}, map[string][]string{}
		for i := range 8 {
			if s.Themes = append(s.Themes, state.Theme{ID: fmt.Sprint("T", i+1)}); s.Themes[i].ID == tt.started {
				s.Themes[i].Status = state.BranchOpen
			}
		}
		for item := range strings.FieldsSeq(tt.items) {
			f := strings.Split(item, ":")
			s.Items, needs[f[0]] = append(s.Items, state.Item{Finding: f[0], Theme: f[1], Status: state.Status(f[2]), Severity: state.Severity(f[3])}), f[4:]
		}
		p := plan(s, needs)
		var got []string
		for _, step := range append(append(p.Steps, Step{ID: "|"}), p.Waiting...) {
			got = append(got, step.ID)
		}
		if p.Finished {
			got = append(got, "finished")
		}
		if strings.Join(got, " ") != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}
