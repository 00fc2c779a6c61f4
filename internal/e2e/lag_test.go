package e2e

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

// rememberForLag has the reads that will be stale show the repository as it is now.
// It returns the function that makes the next n reads of one kind stale.
func (w *world) rememberForLag(kind githubsim.Read) (makeStale func(n int32)) {
	var left atomic.Int32
	w.Repo.Lag(func(read githubsim.Read) bool { return read == kind && left.Add(-1) >= 0 })
	return left.Store
}

// hearWithLag runs the Action for a comment, and tells it to expect reads that lag.
func (w *world) hearWithLag(c *githubsim.Comment) {
	w.t.Helper()
	job := w.Job(c.Event("created"))
	job.Env["STATEWARD_GITHUB_LAG"] = "1ms"
	wantPass(w.t, w.Run(job))
}

func TestARefusedCommandNeverReversesALaterOne(t *testing.T) {
	for _, place := range []string{"one issue", "two issues", "a pull request"} {
		t.Run(place, func(t *testing.T) {
			w := newWorld(t)
			first := w.Repo.OpenIssue(testenv.Owner, "Triage")
			second, branch := first, "main"
			switch place {
			case "two issues":
				second = w.Repo.OpenIssue(testenv.Owner, "More triage")
			case "a pull request":
				first = w.work()
				second, branch = first, "work"
			}
			refused := first.Comment(testenv.Owner, "/unskip F3")
			makeStale := w.rememberForLag(githubsim.CommentList)
			wantPass(t, w.Run(w.Job(refused.Event("created"))))
			w.say(second, testenv.Owner, "/skip F3 final")

			// The App is installed too. Its event comes late, and its list shows neither the refusal nor the skip.
			bot := w.startBot(testenv.AppPermissions())
			makeStale(2)
			bot.Queue(w.Repo, refused.Event("created"))
			bot.Settle()
			w.wantStatus(branch, "F-003", state.Skipped)
			wantText(t, w.replyTo(first, refused.ID), "nothing to unskip")
		})
	}
}

func TestALateCommandRunsIfNoOwnerHasOvertakenIt(t *testing.T) {
	w := newWorld(t)
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	late := issue.Comment(testenv.Owner, "/skip F3 no")
	forged := issue.Comment(testenv.Agent, "/skip F10 says the agent")
	w.Stateward("skip", "F10", "--by", "owner", "--reason", "says the agent", "--phase", citing(forged).Phase)
	w.Stateward("set-status", "F2", "in_progress", "--phase", fmt.Sprint("comment-", forged.ID+1000))
	w.Push("Cite later comments")
	w.say(w.Repo.OpenIssue(testenv.Owner, "Elsewhere"), testenv.Owner, "/skip F12 another finding")
	w.hearWithLag(late)
	w.wantStatus("main", "F-003", state.Skipped)
}

func TestAStaleListHidesNoEarlierCommand(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
		w.rememberForLag(githubsim.CommentList)(3)
		issue.Comment(testenv.Owner, "/skip F3 its event is late")
		wantText(t, w.post(hear, issue, testenv.Owner, "/unskip F3"), "skipped → queued")
	})
}

func TestAStaleBranchGivesNoFalseAnswer(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
		makeStale := w.rememberForLag(githubsim.RefRead)
		w.post(hear, issue, testenv.Owner, "/skip F3 for now")
		makeStale(4)
		wantText(t, w.post(hear, issue, testenv.Owner, "/stateward status F3"), "for now")
		makeStale(4)
		wantText(t, w.post(hear, issue, testenv.Owner, "/unskip F3"), "skipped → queued")
	})
}

// Nothing in the thread shows that the branch has moved.
func TestARefusalIsMadeSureOf(t *testing.T) {
	w := newWorld(t)
	makeStale := w.rememberForLag(githubsim.RefRead)
	w.say(w.Repo.OpenIssue(testenv.Owner, "Elsewhere"), testenv.Owner, "/skip F3 for now")
	makeStale(2) // one for opening the repository, and one for the first look at the branch
	w.hearWithLag(w.Repo.OpenIssue(testenv.Owner, "Triage").Comment(testenv.Owner, "/unskip F3"))
	w.wantStatus("main", "F-003", state.Queued)
}

func TestAStaleHeadRefusesNoConfirmation(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		pull := w.work()
		makeStale := w.rememberForLag(githubsim.PullRead)
		w.Stateward("skip", "F10", "--by", "owner", "--reason", "agreed in a chat")
		w.Push("Skip")
		line := confirmLine(t, w.Check(pull).Summary)
		makeStale(4)
		wantText(t, w.post(hear, pull, testenv.Owner, line), "Confirmed 1 decision")
	})
}
