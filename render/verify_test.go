package render_test

import (
	"strings"
	"testing"

	"github.com/stateward/stateward/render"
	"github.com/stateward/stateward/state"
)

func checkVerify(t *testing.T, name string, s *state.State, view, want string) {
	t.Helper()
	err := render.Verify(s, []byte(view))
	if (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
		t.Errorf("%s: got %v, want %q", name, err, want)
	}
}

func TestVerifyOurView(t *testing.T) {
	s, view := example(t)
	edited := strings.Replace(view, "binds you", "is a hint", 1)
	top, _, _ := strings.Cut(view, "\n\n")
	otherFormat := strings.Replace(edited, "format=1", "format=2", 1)
	for name, tt := range map[string][2]string{
		"fresh":          {view, ""},
		"BOM and CRLF":   {"\ufeff" + strings.ReplaceAll(view, "\n", "\r\n"), ""},
		"another format": {otherFormat, ""},
		"edited":         {edited, "line 6: the view was edited"},
		"cut short":      {top, "line 2: the view was edited"},
		"no marker":      {render.Body(s), "line 1: the file does not start"},
		"empty":          {"", "line 1: the file does not start"},
	} {
		checkVerify(t, name, s, tt[0], tt[1])
	}
	s.Items[0].Notes = "changed"
	checkVerify(t, "stale", s, view, "line 1: the view was rendered from another version")
	checkVerify(t, "stale in another format", s, otherFormat, "line 1: the view was rendered from another version")
}

func TestVerifyTheFrameworksView(t *testing.T) {
	s := &state.State{Items: []state.Item{{Finding: "F-001", Status: state.Done}, {Finding: "F-002", Status: state.Queued}}}
	const second = "| F-002 | `CI-01` a \\| b \\\\ | BLOCKER | queued | agent |\n"
	const view = "# Agentic readiness state: small\n## Summary\n| Status | Items |\n|---|---|\n" +
		"| queued | 1 |\n| in_progress | 0 |\n| done | 1 |\n| partial | 0 |\n| failed | 0 |\n| blocked | 0 |\n" +
		"| deferred | 0 |\n| skipped | 0 |\n| total | 2 |\n| not queued (rejected in the audit) | 0 |\n" +
		"## Items by theme\n### T1 A theme\n| F-001 | CMD-01 | BLOCKER | done | agent |\n" + second +
		"## Debt\n| F-002 | CI-01 | lines | 3 | - |\n"
	for name, tt := range map[string][3]string{
		"fresh":          {"", "", ""},
		"CRLF":           {"\n", "\r\n", ""},
		"formatted":      {"| in_progress |", `| in\_progress    |`, ""},
		"wrong count":    {"| total | 2", "| total | 3", "line 13: the view shows total as 3, but the state has 2"},
		"wrong status":   {"BLOCKER | done", "BLOCKER | failed", "line 17: the view shows F-001 as failed"},
		"another's item": {"F-001", "F-009", "line 17: the view lists F-009"},
		"missing item":   {second, "", "line 1: the view has no row for F-002"},
	} {
		checkVerify(t, name, s, strings.ReplaceAll(view, tt[0], tt[1]), tt[2])
	}
}
