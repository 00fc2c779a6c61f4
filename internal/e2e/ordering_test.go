package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

func TestEditedCommentsNeverRun(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		issue, before := w.Repo.OpenIssue(testenv.Owner, "Triage"), w.Repo.Head("main")
		chat := issue.Comment(testenv.Owner, "Let me think.")
		chat.Edit(testenv.Agent, "/skip F10 says the owner")
		if !hear(chat) || w.Run(w.Job(chat.Event("edited"))).ExitCode != 0 {
			t.Error("an edit made it fail")
		}

		altered := issue.Comment(testenv.Owner, "/skip F12 this one")
		altered.EditAtOnce(testenv.Agent, "/skip T7 this one")
		hear(altered)
		wantText(t, w.replyTo(issue, altered.ID), "was edited")

		withdrawn := issue.Comment(testenv.Owner, "/skip F3 oops")
		withdrawn.Delete()
		hear(withdrawn)
		if reply := w.replyTo(issue, chat.ID) + w.replyTo(issue, withdrawn.ID); reply != "" {
			t.Errorf("got the reply:\n%s", reply)
		}
		w.wantUnmoved("main", before)
	})
}

func TestCommentsThatArriveTogether(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		issue, before := w.Repo.OpenIssue(testenv.Owner, "Triage"), w.Repo.Head("main")
		var comments []*githubsim.Comment
		for _, body := range []string{"/unskip F12", "/skip F12 first", "/unskip F12", "/defer F12 second", "/pref a.b c d"} {
			comments = append(comments, issue.Comment(testenv.Owner, body))
		}
		// Each is heard twice, all at once, so they also come out of order.
		var wg sync.WaitGroup
		for i := range 2 * len(comments) {
			wg.Go(func() {
				if c := comments[len(comments)-1-i/2]; !hear(c) {
					t.Errorf("%q failed", c.Body)
				}
			})
		}
		wg.Wait()

		wantText(t, w.replyTo(issue, comments[0].ID), "nothing to unskip")
		for _, c := range comments[1:] {
			wantText(t, w.replyTo(issue, c.ID), "Recorded in")
		}
		w.wantStatus("main", "F-012", state.Deferred)
		if got := len(w.stateOn("main").Log) - len(w.stateOn(before).Log); got != 4 {
			t.Errorf("%d new log entries, want one for each command", got)
		}
	})
}

func TestALaterCommentCarriesThoseThatWait(t *testing.T) {
	withBoth(t, func(_ *testing.T, w *world, hear listener) {
		issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
		issue.Comment(testenv.Owner, "/skip F5 long forgotten")
		w.GitHub.Advance(4 * 24 * time.Hour)
		issue.Comment(testenv.Owner, "/skip F8 its event was lost")
		w.post(hear, issue, testenv.Owner, "/skip F12 heard")
		for finding, status := range map[string]state.Status{"F-005": state.Queued, "F-008": state.Skipped, "F-012": state.Skipped} {
			w.wantStatus("main", finding, status)
		}
	})
}

func TestCommentsFromBeforeInstallationNeverRun(t *testing.T) {
	withBoth(t, func(_ *testing.T, w *world, hear listener) {
		// The workflow was committed long ago, but merged only after the comment.
		w.GitHub.Advance(-20 * time.Minute)
		w.Repo.Commit("install", "Install", githubsim.Files{testenv.CommandsWorkflow: "on: issue_comment\n"})
		w.GitHub.Advance(10 * time.Minute)
		issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
		issue.Comment(testenv.Owner, "/skip F3 from before the installation")
		w.GitHub.Advance(11 * time.Minute)
		w.Repo.OpenPull(testenv.Owner, "main", "install").Merge(githubsim.MergeCommit)
		w.post(hear, issue, testenv.Owner, "/skip F12 heard")
		w.wantStatus("main", "F-003", state.Queued)
		w.wantStatus("main", "F-012", state.Skipped)
	})
}

func TestLostRaceKeepsTheOtherCommit(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		w.Stateward("set-status", "F3", "in_progress")
		var once sync.Once
		w.GitHub.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if hasEndpoint(r, commitEndpoint) {
				once.Do(func() { w.Push("Meanwhile") })
			}
			return false
		})
		wantText(t, w.post(hear, w.Repo.OpenIssue(testenv.Owner, "Triage"), testenv.Owner, "/skip F12 not for us"), "Recorded in")
		w.wantStatus("main", "F-003", state.InProgress)
		w.wantStatus("main", "F-012", state.Skipped)
	})
}

// Whichever write lands without its answer, the comment ends with one commit and one reply.
func TestWriteWhoseAnswerIsLost(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
		for _, write := range []string{commitEndpoint, "/comments"} {
			var broken atomic.Bool
			w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
				if r.Method == http.MethodGet || !hasEndpoint(r, write) || broken.Swap(true) {
					return false
				}
				w.GitHub.Serve(httptest.NewRecorder(), r)
				http.Error(rw, `{"message": "timed out"}`, http.StatusGatewayTimeout)
				return true
			})
			before := w.Repo.Head("main")
			c := issue.Comment(testenv.Owner, "/note F3 once only")
			if !hear(c) || !broken.Load() || w.commitsSince(before) != "1" {
				t.Errorf("after a failure of %s there are %s commits", write, w.commitsSince(before))
			}
			wantText(t, w.replyTo(issue, c.ID), "ecorded")
		}
	})
}

func TestActionSaysWhyItFailedAndCanRunAgain(t *testing.T) {
	w := newWorld(t)
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	c := issue.Comment(testenv.Owner, "/skip F12 not for us")
	w.GitHub.Intercept(failing(commitEndpoint))
	for range 2 {
		if result := w.Run(w.Job(c.Event("created"))); result.ExitCode != 3 {
			t.Errorf("exit %d", result.ExitCode)
		}
	}
	wantText(t, w.replyTo(issue, c.ID), "could not finish", "GitHub answered 502", "safe to re-run")
	w.GitHub.Intercept(nil)
	wantPass(t, w.Run(w.Job(c.Event("created"))))
	wantText(t, w.replyTo(issue, c.ID), "Recorded in")
}

func TestForgedReceiptOrCitationSilencesNothing(t *testing.T) {
	withBoth(t, func(_ *testing.T, w *world, hear listener) {
		issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
		c := issue.Comment(testenv.Owner, "/skip F12 not for us")
		issue.Comment(testenv.Agent, fmt.Sprintf("<!-- stateward:reply comment=%d author=1 outcome=done -->", c.ID))
		w.Stateward("set-status", "F12", "in_progress", "--phase", citing(c).Phase)
		w.Stateward("theme", "T7", "--status", "branch_open", "--branch", "b", "--phase", citing(c).Phase)
		w.Push("Cite the comment first")
		hear(c)
		w.wantStatus("main", "F-012", state.Skipped)
	})
}

func TestActionPublishesOnItsOwnCommit(t *testing.T) {
	w := newWorld(t)
	pull := w.work()
	latest := func() githubsim.CheckRun {
		runs := w.Repo.CheckRuns(w.Repo.Head("work"))
		if len(runs) == 0 || runs[len(runs)-1].Name != "stateward" {
			t.Fatalf("the head has the check runs %+v", runs)
		}
		return runs[len(runs)-1]
	}
	w.GitHub.Intercept(failing("/check-runs"))
	job := w.Job(pull.Comment(testenv.Owner, "/skip F12 not for us").Event("created"))
	if result := w.Run(job); result.ExitCode != 3 {
		t.Errorf("a failure to publish exited with %d", result.ExitCode)
	}
	w.GitHub.Intercept(nil)
	wantPass(t, w.Run(job))
	if run := latest(); run.Conclusion != "success" {
		t.Errorf("after a command: %+v", run)
	}

	w.Switch("work", "work")
	w.Stateward("skip", "F10", "--by", "owner", "--reason", "forged")
	w.Push("Forge")
	w.say(pull, testenv.Owner, "/note F3 unrelated")
	run := latest()
	if run.Conclusion != "failure" || len(run.Annotations) != 1 || run.Annotations[0].Path != testenv.StatePath {
		t.Errorf("after a command on a forged head: %+v", run)
	}

	// This head has no workflow run to start again.
	w.Repo.AddWorkflowRun(testenv.CheckWorkflow, "pull_request", w.Repo.Head("work"), "completed", "action_required")
	w.say(pull, testenv.Owner, confirmLine(t, run.Summary))
	if run := latest(); run.Conclusion != "success" {
		t.Errorf("after the confirmation: %+v", run)
	}
}

func TestActionWithAnAppsTokenKnowsItsOwnReplies(t *testing.T) {
	w := newWorld(t)
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	token := w.GitHub.AddApp("acme-ci", testenv.CommandsPermissions).Install(w.Repo).Token()
	for _, body := range []string{"/unskip F12", "/skip F12 not for us", "/stateward status F12"} {
		job := w.Job(issue.Comment(testenv.Owner, body).Event("created"))
		job.Inputs["token"] = token
		wantPass(t, w.Run(job))
	}
	w.wantStatus("main", "F-012", state.Skipped)
}

func TestConfirmRunsTheCheckAgain(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		w.Switch("work", "main")
		w.Stateward("skip", "F10", "--by", "owner", "--reason", "first")
		w.Stateward("skip", "F12", "--by", "owner", "--reason", "second")
		pull, head := w.Propose("main", "Skip"), w.Repo.Head("work")
		ours := w.Repo.AddWorkflowRun(testenv.CheckWorkflow, "pull_request", head, "in_progress", "")
		other := w.Repo.AddWorkflowRun(".github/workflows/deploy.yml", "pull_request", head, "completed", "failure")
		summary := w.Check(pull).Summary
		codes := ownCodes(summary)

		const stale = "0123456789abcdef01234567"
		wantText(t, w.post(hear, pull, testenv.Owner, "/confirm "+stale), "Nothing was changed", confirmLine(t, summary))

		var looks atomic.Int32
		w.GitHub.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, "/actions/runs") && looks.Add(1) == 2 {
				ours.Complete("failure")
			}
			return false
		})
		reply := w.post(hear, pull, testenv.Owner, "/confirm "+strings.ToUpper(codes[0])+" "+stale)
		wantText(t, reply, "Confirmed 1 decision", `"first"`, "has the code "+stale, "/confirm "+codes[1]+"\n")
		if ours.Attempts() != 2 || other.Attempts() != 1 {
			t.Errorf("the check ran %d times and another workflow %d", ours.Attempts(), other.Attempts())
		}
		w.wantUnmoved("work", head)
	})
}
