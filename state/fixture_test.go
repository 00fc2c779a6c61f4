package state_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stateward/stateward/schema"
	"github.com/stateward/stateward/state"
)

var (
	owner = state.Stamp{By: state.Owner, Date: "2026-12-01", Phase: "triage"}
	agent = state.Stamp{By: state.Agent, Date: "2026-12-02", Phase: "t1"}

	verified = &state.Verification{Command: "make check", Result: "passes"}
	someDebt = []state.Debt{{What: "long lines", Count: 3}}
)

// failer is what [testing.T] and rapid's T share.
type failer interface {
	Helper()
	Fatal(args ...any)
}

func must(t failer, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// small returns a valid state whose item F-001 has a status, whose item F-002
// is queued, and whose F-003 was rejected.
func small(status state.Status) *state.State {
	tool := state.Tool{Release: state.Release}
	s := &state.State{
		SchemaVersion: state.Version,
		Repo:          state.Repo{Label: "small", DefaultBranch: "main"},
		Framework:     state.Framework{Tool: tool, Install: "copy"},
		LastFramework: tool,
		SourceReports: []state.SourceReport{{Path: "audit.json", CatalogueVersion: "1.0.0", Tool: tool, SHA256: strings.Repeat("a", 64)}},
		NotQueued:     []state.Rejection{{Finding: "F-003", Check: "CI-01", Severity: state.Cosmetic}},
		Log:           []state.LogEntry{{Date: "2026-11-01", Phase: "init", Event: "It began."}},
	}
	for i := range 8 {
		s.Themes = append(s.Themes, state.Theme{ID: fmt.Sprintf("T%d", i+1), Title: "A theme", Status: state.NotStarted})
	}
	for _, id := range []string{"F-001", "F-002"} {
		s.Items = append(s.Items, state.Item{
			Finding: id, Check: "CMD-01", Severity: state.Blocker, Theme: "T1", Statement: "Something is amiss.",
			Status: state.Queued, By: state.Agent, Date: "2026-11-01",
		})
	}
	s.Items[0].Status = status
	if status.Held() || status == state.Failed || status == state.Blocked {
		s.Items[0].By, s.Items[0].Reason = state.Owner, "an old reason"
	}
	return s
}

func example(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile("../examples/tidepool/docs/agentic-readiness/tidepool-agentic-readiness-state.json")
	must(t, err)
	return string(data)
}

func parse(t failer, text string) *state.State {
	t.Helper()
	s, err := state.Parse([]byte(text))
	must(t, err)
	return s
}

func encode(t failer, s *state.State) string {
	t.Helper()
	data, err := s.Encode()
	must(t, err)
	return string(data)
}

// dump is like encode, but validates nothing.
func dump(t failer, s *state.State) string {
	t.Helper()
	data, err := schema.Marshal(s, nil)
	must(t, err)
	return string(data)
}

func lastEvent(s *state.State) string { return s.Log[len(s.Log)-1].Event }

// refused makes a move that must be refused and leave the state as it was.
func refused(t failer, s *state.State, move func() error) *state.Refusal {
	t.Helper()
	before := dump(t, s)
	err := move()
	refusal, ok := errors.AsType[*state.Refusal](err)
	if !ok {
		t.Fatal("want a refusal, got ", err)
	}
	if dump(t, s) != before {
		t.Fatal("the state changed despite the refusal: ", err)
	}
	return refusal
}

// onlyFault returns the fault that err consists of.
func onlyFault(t failer, err error) schema.Fault {
	t.Helper()
	faults, _ := errors.AsType[schema.Faults](err)
	if len(faults) != 1 {
		t.Fatal("want one fault, got ", err)
	}
	return faults[0]
}
