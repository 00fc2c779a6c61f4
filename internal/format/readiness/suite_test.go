package readiness_test

import (
	"testing"

	ct "github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/format/kit/kittest"
	"github.com/stateward/stateward/internal/format/readiness"
)

const (
	statePath  = "docs/agentic-readiness/tidepool-agentic-readiness-state.json"
	viewPath   = "docs/agentic-readiness/tidepool-agentic-readiness-STATE.md"
	reportPath = "docs/agentic-readiness-report/tidepool-first-audit-20261102T100000Z.json"
)

func TestSuite(t *testing.T) {
	kittest.RunSuite(t, readiness.Format{}, ct.Suite{
		Example: ct.Example(t, "tidepool"),
		Break:   ct.Replace(statePath, `"queued"`, `"waiting"`),
		Remove:  ct.Move(statePath, ""),
		Comments: []string{
			"/skip F5 because we accept it", "/unskip F5", "/defer F3,F12 because of the release", "/pref format.tool black because we know it",
			"/block F5 because of the runners", "/note F2 because it matters", "/pref unset format.tool because either will do",
		},
		Refused: "/skip F999 because",
		Exact:   []string{statePath, viewPath, reportPath},
	})
}
