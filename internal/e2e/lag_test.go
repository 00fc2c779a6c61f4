package e2e

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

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

// lagFor has every read of a reference show the repository as it is now, from the call of the
// function that it returns until a time has passed. A program that waits that long never sees a stale one.
func (w *world) lagFor(lag time.Duration) (start func()) {
	var until atomic.Int64
	w.Repo.Lag(func(read githubsim.Read) bool {
		return read == githubsim.RefRead && time.Now().UnixNano() < until.Load()
	})
	return func() { until.Store(time.Now().Add(lag).UnixNano()) }
}

func TestTheAppChecksAgainOnlyOnceItCanSeeTheDecision(t *testing.T) {
	w := newWorld(t)
	w.work()
	bot := w.startBot(testenv.AppPermissions(), "STATEWARD_GITHUB_LAG=1s")
	startLag := w.lagFor(time.Second)
	w.Switch("main", "main")
	w.Stateward("skip", "F2", "--by", "owner", "--reason", "no")
	w.Push("Skip")
	bot.Take()
	bot.Queue(w.Repo, w.Repo.PushEvent("main", "main~", "main"))
	startLag()
	bot.Settle()
	if runs := w.Repo.CheckRuns(w.Repo.Head("work")); len(runs) != 1 || runs[0].Conclusion != "failure" {
		t.Errorf("the checks of the pull request are %+v", runs)
	}
}

func TestTheDashboardShowsTheActionsOwnCommit(t *testing.T) {
	w := newWorld(t)
	w.Run(w.Job(w.Repo.ScheduleEvent("17 6 * * *")))
	startLag := w.lagFor(time.Second)
	w.GitHub.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if hasEndpoint(r, commitEndpoint) {
			startLag()
		}
		return false
	})
	job := w.Job(w.dashboard().Comment(testenv.Owner, "/skip F3 no").Event("created"))
	job.Env["STATEWARD_GITHUB_LAG"] = "1s"
	wantPass(t, w.Run(job))
	wantText(t, w.dashboard().Read().Body, "3 of 11 settled")
}
