package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/internal/testenv/githubsim/runner"
	"github.com/stateward/stateward/state"
)

const decisions = "stateward/decisions"

// protect has a branch change only by pull request, and lets the Action open one.
func (w *world) protect(branch string, kind githubsim.Protection) {
	w.Repo.Protect(branch, kind)
	w.Repo.AllowWorkflowPulls()
}

func (w *world) newest() *githubsim.Thread {
	threads := w.Repo.Threads()
	return threads[len(threads)-1]
}

func TestDecisionsCollectInOnePullRequest(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		w.protect("main", githubsim.ClassicProtection)
		work, issue, before := w.work(), w.Repo.OpenIssue(testenv.Owner, "Triage"), w.Repo.Head("main")
		reply := w.post(hear, issue, testenv.Owner, "/skip F12 not for us")
		standing := w.newest()
		wantText(t, reply, "on `stateward/decisions`", fmt.Sprintf("takes effect when [#%d]", standing.Number), "# Readiness of tidepool")
		wantText(t, w.post(hear, issue, testenv.Owner, "/unskip F12\n/defer F12 after all"), "F-012: skipped → deferred")
		wantText(t, w.post(hear, issue, testenv.Agent, "/stateward status F12"), "F-012 is queued")
		w.post(hear, standing, testenv.Owner, "/pref format.tool black known")
		w.wantUnmoved("main", before)
		wantPass(t, w.Check(standing))

		// The next command sees what has been merged since.
		work.Merge(githubsim.Squash)
		wantText(t, w.post(hear, issue, testenv.Owner, "/block F2 wait"), "F-002: in_progress → blocked")
		wantPass(t, w.Check(standing))
		if w.newest() != standing {
			t.Fatal("there is a second pull request")
		}

		wantPass(t, w.Run(w.Job(standing.Enqueue())))
		standing.Merge(githubsim.Squash)
		w.wantStatus("main", "F-012", state.Deferred)
		w.post(hear, issue, testenv.Owner, "/skip F3 nor this")
		if _, head := w.newest().Branches(); head != fmt.Sprint(decisions, "-", standing.Number) || w.Repo.Git("branch", "--list", decisions) != "" {
			t.Errorf("the next pull request is from %s, among:\n%s", head, w.Repo.Git("branch"))
		}
		wantPass(t, w.Check(w.newest()))
	})
}

func TestStandingDecisionsCannotBeDroppedOrReused(t *testing.T) {
	w := newWorld(t)
	w.protect("main", githubsim.Ruleset)
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	skip, _ := w.say(issue, testenv.Owner, "/skip F12 not for us")
	standing := w.newest()
	w.say(issue, testenv.Owner, "/unskip F12")
	w.wantVerdicts(decisions, "stateward: success")

	w.Repo.ForcePush(decisions, decisions+"^")
	wantFail(t, w.Check(standing), "decision-lost", "decision-unproven") // the unskip that is gone still overrules the skip

	standing.Close()
	w.Switch("work", "main")
	w.forge(skip, "skip", "F12", "--reason", "not for us")
	r := w.Check(w.Propose("main", "Replay"))
	wantFail(t, r, "decision-unproven")
	wantText(t, r.Summary, "counts only there")

	// What the owner turned down is not proposed again.
	w.say(issue, testenv.Owner, "/skip F3 no")
	_, head := w.newest().Branches()
	w.wantStatus(head, "F-012", state.Queued)
}

func TestActionThatMayNotOpenPullRequests(t *testing.T) {
	w := newWorld(t)
	w.Repo.Protect("main", githubsim.Ruleset)
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	_, reply := w.say(issue, testenv.Owner, "/skip F12 not for us")
	wantText(t, reply, "not permitted to create", "/compare/main...stateward/decisions)")
	w.say(issue, testenv.Owner, "/skip F3 nor this")
	pull := w.Repo.OpenPull(testenv.Owner, "main", decisions)
	wantPass(t, w.Check(pull))
	_, reply = w.say(issue, testenv.Owner, "/unskip F12")
	wantText(t, reply, fmt.Sprintf("[#%d]", pull.Number))
	w.wantStatus(decisions, "F-003", state.Skipped)
}

func TestStandingPullRequestUnderRacesAndFailures(t *testing.T) {
	w := newWorld(t)
	w.protect("main", githubsim.Ruleset)
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	c := issue.Comment(testenv.Owner, "/note F2 first")
	w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		return r.Method == http.MethodPost && failing("/pulls")(rw, r)
	})
	if w.Run(w.Job(c.Event("created"))).ExitCode == 0 {
		t.Fatal("the run passed with no pull request")
	}
	w.GitHub.Intercept(nil)
	w.Run(w.Job(c.Event("created")))
	wantText(t, w.replyTo(issue, c.ID), "takes effect when")
	w.newest().Merge(githubsim.MergeCommit)

	var jobs []runner.Job
	for _, finding := range []string{"F3", "F5", "F8"} {
		jobs = append(jobs, w.Job(w.Repo.OpenIssue(testenv.Owner, finding).Comment(testenv.Owner, "/note "+finding+" at once").Event("created")))
	}
	threads := len(w.Repo.Threads())
	var runs sync.WaitGroup
	for _, job := range jobs {
		runs.Go(func() { w.Run(job) })
	}
	runs.Wait()
	_, head := w.newest().Branches()
	data, _ := w.Repo.File(head, testenv.StatePath)
	if got := [3]int{len(w.Repo.Threads()) - threads, strings.Count(data, "by owner: first"), strings.Count(data, "by owner: at once")}; got != [3]int{1, 1, 3} {
		t.Errorf("the new pull requests and the two kinds of note number %v", got)
	}
	wantPass(t, w.Check(w.newest()))
}

func TestMergesRecordThemselves(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(testenv.AppPermissions())
	w.Switch("readiness/commands", "main")
	w.finish("F2")
	pull := w.Propose("main", "Commands")
	sha := pull.Merge(githubsim.Squash)
	merged := pull.PullRequestEvent("pull_request", "closed")
	wantText(t, w.Run(w.Job(merged)).Summary, "record-merges: true")
	w.wantUnmoved("main", sha)

	// Someone records it by hand as well.
	w.Switch("next", "main")
	w.Stateward("theme", "T1", "--status", "merged", "--pr", fmt.Sprint(pull.Number), "--merged-sha", sha[:7])
	next := w.Propose("main", "Next")
	w.configure("record-merges: true")
	w.tell(bot, merged)
	if theme := w.stateOn("main").Theme("T1"); theme.Status != state.Merged || *theme.PR != pull.Number || string(theme.MergedSHA) != sha[:12] {
		t.Fatalf("the theme is %+v", theme)
	}
	head := w.Repo.Head("main")
	wantPass(t, w.Run(w.Job(merged)))
	w.wantUnmoved("main", head)

	w.say(next, testenv.Agent, "/stateward sync")
	wantPass(t, w.Check(next))
}
