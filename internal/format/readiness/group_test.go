package readiness_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stateward/stateward/internal/contract"
	ct "github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/engine/command"
)

func applyComment(t *testing.T, files ct.Files, body string) ([]contract.Call, contract.Outcome) {
	t.Helper()
	calls := command.NewLanguage(bound(), false).Parse(body).FormatCalls()
	request := contract.Request{Calls: calls, Comment: 7, Now: time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)}
	outcome, err := bound().Apply(t.Context(), files, request)
	if err != nil {
		t.Fatal(err)
	}
	return calls, outcome
}

// In the example, F-001 is done, F-004 rejected, F-009 skipped and F-011 deferred.
func TestRangesNumbersAndSeverities(t *testing.T) {
	base := ct.Example(t, "tidepool")
	for body, want := range map[string]string{
		"/skip F3-F5 no":                    "F-003 F-005",
		"/skip 1–3 no":                      "F-002 F-003",
		"/skip F-003..F-005,10 no":          "F-003 F-005 F-010",
		"/skip F12-99 no":                   "F-012",
		"/skip 3,5 no":                      "F-003 F-005",
		"/skip F5 2 weeks is too long":      "F-005",
		"/skip F5, cosmetic only":           "F-005",
		"/unskip 1-12":                      "F-009",
		"/defer cosmetic after the release": "F-012",
		"/defer tidepool:Blockers later":    "F-002",
	} {
		calls, outcome := applyComment(t, base, body)
		var moved []string
		for _, change := range outcome.Changes {
			moved = append(moved, regexp.MustCompile(`F-[0-9]+`).FindString(change))
		}
		if got := strings.Join(moved, " "); got != want {
			t.Errorf("%q moved %q, want %q; refusal: %v", body, got, want, outcome.Refusal)
		}
		head := base.With(outcome.Edits...)
		if _, again := applyComment(t, head, body); !again.Recorded {
			t.Errorf("%q is not recognised as recorded", body)
		}
		decisions, err := bound().Decisions(t.Context(), ct.Change(base, head))
		if err != nil || len(decisions) != len(moved) {
			t.Errorf("%q makes %d decisions: %v", body, len(decisions), err)
		}
		other, _ := applyComment(t, base, "/skip F6-F8 no")
		for _, d := range decisions {
			if !d.MadeBy(map[int64][]contract.Call{7: calls}) || d.MadeBy(map[int64][]contract.Call{7: other}) {
				t.Errorf("%q, and no other range, must prove: %s", body, d.Summary)
			}
		}
	}
	if _, outcome := applyComment(t, base, "/skip F20-F30 no"); outcome.Refusal == nil {
		t.Error("an empty range is not refused")
	}
}

func TestStatusShowsTheRemedy(t *testing.T) {
	files := ct.Example(t, "tidepool")
	for _, hasReport := range []bool{true, false} {
		_, outcome := applyComment(t, files, "/stateward status 2")
		answer := strings.Join(outcome.Answers, "")
		if !strings.Contains(answer, "F-002 is queued") || strings.Contains(answer, "Add a check target.") != hasReport {
			t.Errorf("with the report there: %t, the answer is:\n%s", hasReport, answer)
		}
		delete(files, reportPath)
	}
}
