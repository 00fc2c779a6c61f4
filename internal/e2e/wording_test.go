package e2e

import (
	"testing"

	"github.com/stateward/stateward/internal/testenv"
)

func TestHintsAndRanges(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		issue, before := w.Repo.OpenIssue(testenv.Agent, "Triage"), w.Repo.Head("main")
		wantText(t, w.post(hear, issue, testenv.Owner, "`/skip 3-5 no`"), "looks like a command", "/skip 3-5 no")
		wantText(t, w.post(hear, issue, testenv.Owner, "/skip F3 REASON"), "only a placeholder")
		w.wantUnmoved("main", before)
		wantText(t, w.post(hear, issue, testenv.Owner, "/skip 3-5 no\n- /defer F8 later"), "F-003", "F-005", "did not run")
	})
}
