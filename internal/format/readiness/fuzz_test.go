package readiness_test

import (
	"testing"

	"github.com/stateward/stateward/internal/contract"
	ct "github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/format/kit/kittest"
	"github.com/stateward/stateward/internal/format/readiness"
)

// Whatever the state and its view hold, there is a verdict, and a change that alters nothing holds no decision.
func FuzzCheck(f *testing.F) {
	example := ct.Example(f, "tidepool")
	f.Add(example[statePath], example[viewPath])
	f.Add(example[statePath], "# Agentic readiness state: x\n## Summary\n| queued | 1 |\n## Items by theme\n| F-001 | a \\| b | c | done |")
	f.Add(`{"schema_version": "0.2"}`, "")
	f.Fuzz(func(t *testing.T, text, view string) {
		other := example.With(contract.Edit{Path: statePath, Data: []byte(text)}, contract.Edit{Path: viewPath, Data: []byte(view)})
		for _, change := range []contract.Change{ct.Change(example, other), ct.Change(other, example)} {
			if _, err := kittest.Bind(t, readiness.Format{}, "").Check(t.Context(), change); err != nil {
				t.Fatal(err)
			}
		}
		if report, err := kittest.Bind(t, readiness.Format{}, "").Check(t.Context(), ct.Change(other, other)); err != nil || report.Decisions != nil {
			t.Errorf("%v, with the decisions %v", err, report.Decisions)
		}
	})
}
