package e2e

// These tests cover pull requests that hold the same commits on different branches.

import (
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/state"
)

func TestACommandThatIsTakenBackOnACopy(t *testing.T) {
	w := newWorld(t)
	original := w.work()
	w.say(original, testenv.Owner, "/skip F12 not for us")
	w.Switch("copy", "work")
	_, reply := w.say(w.Propose("main", "Again"), testenv.Owner, "/unskip F12 I have changed my mind")
	wantText(t, reply, "Taken back in", "no longer counts there")
	w.wantStatus("copy", "F-012", state.Queued)
	result := w.Check(original)
	wantFail(t, result, "decision-unproven")
	wantText(t, result.Summary, "taken it back on another pull request")

	// The owner does not give the command up either, so it must come back.
	w.Git("push", "--force", "origin", "origin/work~:refs/heads/work")
	_, reply = w.say(original, testenv.Owner, "/reject")
	wantText(t, reply, "restores what was committed")
}

func TestTheBotFailsTheOriginalOfARejectedCopy(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(testenv.AppPermissions())
	original := w.work()
	original.Comment(testenv.Owner, "/skip F12 not for us")
	bot.Settle()
	w.tell(bot, original.PullRequestEvent("pull_request", "synchronize"))
	w.wantVerdicts("work", "stateward: success")

	w.Switch("copy", "work")
	w.Write("more.py", "more = True\n")
	twin := w.Propose("main", "Again")
	w.tell(bot, twin.PullRequestEvent("pull_request", "opened"))
	w.wantVerdicts("copy", "stateward: failure")

	twin.Comment(testenv.Owner, "/reject F12")
	bot.Settle()
	w.wantVerdicts("copy", "stateward: success")
	w.wantVerdicts("work", "stateward: success", "stateward: failure")
}
