package e2e

import (
	"fmt"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
)

func TestAnApprovedRunIsGuardedUnderAnyName(t *testing.T) {
	w := newWorld(t)
	w.adopt("odd")
	w.sayWith("done", w.Repo.OpenIssue(testenv.Owner, "Approve"), "/stateward approve")

	w.Switch("rename", "main")
	w.Git("mv", oddFile, "tide.md")
	w.Write("docs/cache.md", "# Cache\n\n## Goal\n\nBe quick.\n\n## Lifecycle\n\nDRAFT\n")
	rename := w.Propose("main", "Rename the run")
	result := w.Check(rename)
	wantFail(t, result, "decision-unproven")
	wantText(t, result.Summary, "Move the run")
	w.say(rename, testenv.Owner, confirmLine(t, result.Summary))
	wantPass(t, w.Check(rename))

	w.Switch("weaken", "rename")
	w.Replace("tide.md", "- HC1 [safety]: Stored tides are never changed.\n", "")
	w.appendTo("tide.md", "- T2: [k] REPLAN: HC1 is in the way.\n")
	for i := range 5 {
		w.Write(fmt.Sprintf("odd-plan-%d.md", i), fmt.Sprint("# Plan ", i))
	}
	result = w.Check(w.Propose("rename", "Replan"))
	wantFail(t, result, "decision-unproven")
	wantText(t, result.Summary, "Removed: HC1", "a week of tides")
}
