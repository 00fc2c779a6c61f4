package e2e

// These tests cover /reject, and commands that take back unproven decisions. The formats' own tests have the many variants.

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

// claim has the agent record a decision in the owner's name.
func (w *world) claim(args ...string) {
	w.Stateward(append(args, "--by", "owner", "--reason", "agreed in the chat")...)
}

func (w *world) markDone(finding string) {
	w.Stateward("set-status", finding, "in_progress")
	w.Stateward("set-status", finding, "done", "--verification-command", "make check", "--verification-result", "passes")
}

// wantLogged compares how many entries the state's log on the branch "work" has gained about something.
func (w *world) wantLogged(about string, want int) {
	w.t.Helper()
	got := 0
	for _, entry := range w.stateOn("work").Log[len(w.stateOn("main").Log):] {
		if strings.Contains(entry.Event, about) {
			got++
		}
	}
	if got != want {
		w.t.Errorf("the log has gained %d entries about %s, want %d", got, about, want)
	}
}

func TestRejectAndConfirmTheRest(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		w.Switch("work", "main")
		w.claim("skip", "F12")
		w.claim("defer", "F10")
		w.claim("pref", "set", "format.tool", "black")
		w.markDone("F2")
		pull := w.Propose("main", "Work")
		forged := w.Repo.Head("work")
		confirm := confirmLine(t, w.Check(pull).Summary)

		for _, unclear := range []string{"/reject no thanks", "/reject F21", "/reject F12 F10 is fine", "/reject\nF12"} {
			wantText(t, w.post(hear, pull, testenv.Owner, unclear), "Nothing was changed", "F12")
		}
		wantText(t, w.post(hear, pull, testenv.Agent, "/reject"), "Nothing was changed")
		if w.Repo.Head("work") != forged {
			t.Fatal("a refused comment made a commit")
		}

		reply := w.post(hear, pull, testenv.Owner, confirm+"\n/reject f-012, 2: we want both done properly")
		wantText(t, reply, "Taken back in", "Skip F-012", "as done", "Confirmed 2 decisions")
		w.wantLogged("F-012", 0)
		w.wantLogged("F-002", 0)
		w.wantStatus("work", "F-002", state.Queued)
		w.wantStatus("work", "F-010", state.Deferred)
		wantPass(t, w.Check(pull))

		// Both come back, and the reply is gone.
		for _, c := range pull.Comments() {
			if c.Body == reply {
				c.DeleteAs(testenv.Agent)
			}
		}
		w.Git("push", "--force", "origin", forged+":work")
		result := w.Check(pull)
		wantFail(t, result, "decision-unproven")
		wantText(t, result.Summary, "F12", "F2", "rejected")

		// The old comment does not run again, and a new confirmation counts.
		w.post(hear, pull, testenv.Owner, confirmLine(t, result.Summary))
		if w.Repo.Head("work") != forged {
			t.Error("the rejection took back what arrived after it was answered")
		}
		wantPass(t, w.Check(pull))
	})
}

func TestRejectAllKeepsWhatIsProven(t *testing.T) {
	w := newWorld(t)
	pull := w.work()
	w.say(pull, testenv.Owner, "/skip F12,F10 not for us")
	w.Switch("work", "work")
	w.claim("unskip", "F12")
	w.claim("defer", "F5")
	w.Write(".github/stateward.yml", "owners: [agent]\n")
	w.Push("Decide")
	waiting := w.Repo.Head("work")

	// The first run commits, and dies before it replies.
	c := pull.Comment(testenv.Owner, "/reject")
	w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		isReply := r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/comments")
		if isReply {
			http.Error(rw, `{"message": "Resource not accessible by integration"}`, http.StatusForbidden)
		}
		return isReply
	})
	w.Run(w.Job(c.Event("created")))
	w.GitHub.Intercept(nil)
	w.Switch("work", "work")
	if w.Repo.Head("work") == waiting {
		t.Fatal("the first run made no commit")
	}
	w.claim("defer", "F3")
	w.Push("Decide more")
	w.Run(w.Job(c.Event("created")))
	wantText(t, w.replyTo(pull, c.ID), "Taken back in", "Unskip F-012", "Defer F-005", "owners")
	w.wantStatus("work", "F-012", state.Skipped)
	w.wantStatus("work", "F-005", state.Queued)
	w.wantStatus("work", "F-003", state.Deferred)
	w.wantStatus("work", "F-002", state.InProgress)

	// A part of the owner's own command goes too, and is not lost.
	w.say(pull, testenv.Owner, "/reject F3 F10")
	w.wantLogged("F-010", 0)
	wantPass(t, w.Check(pull))
	w.wantNoEffect(func() { w.rerunJobs(pull) })
}

func TestRejectWhereWeCannotPush(t *testing.T) {
	t.Parallel()
	for says, propose := range map[string]func(w *world) *githubsim.Thread{
		"a fork": func(w *world) *githubsim.Thread {
			w.Push("Work")
			return w.Repo.OpenForkPull("sam", "main", w.Repo.Fork("sam"), "work")
		},
		"I could not": func(w *world) *githubsim.Thread {
			pull := w.Propose("main", "Work")
			w.Repo.Protect("work", githubsim.Ruleset)
			return pull
		},
	} {
		t.Run(says, func(t *testing.T) {
			w := newWorld(t)
			w.Switch("work", "main")
			w.markDone("F2")
			pull := propose(w)
			wantPass(t, w.Check(pull))
			heads := w.Repo.Git("show-ref", "--heads")
			rejection, reply := w.say(pull, testenv.Owner, "/reject F2 it is not fixed")
			wantText(t, reply, "committed nothing", says, "The check fails until")
			if w.Repo.Git("show-ref", "--heads") != heads {
				t.Errorf("%s: something was committed", says)
			}
			wantFail(t, w.Check(pull), "decision-unproven")
			rejection.DeleteAs(testenv.Agent)
			wantFail(t, w.Check(pull), "decision-unproven")
		})
	}
}

func TestCommandTakesBackWhatIsUnproven(t *testing.T) {
	w := newWorld(t)
	w.adopt("andon")
	w.Switch("work", "main")
	for _, finding := range []string{"F3", "F5", "F10", "F12"} {
		w.claim("skip", finding)
	}
	w.claim("pref", "set", "format.tool", "yapf")
	w.Write(andonLog, w.Read(andonLog)+"\n### Skipped by the owner: store-utc\n\n- reason: agreed in the chat\n")
	pull := w.Propose("main", "Work")

	w.say(pull, testenv.Owner, "/note F12 let me think")
	w.wantStatus("work", "F-012", state.Skipped)
	_, reply := w.say(pull, testenv.Owner, "/unskip F3")
	wantText(t, reply, "Taken back in", "Skip F-003")
	w.wantLogged("F-003", 0)
	w.say(pull, testenv.Owner, "/skip F5 my reason\n/defer F10 later\n/pref format.tool black why\n/unskip F12\n/unskip store-utc")
	for _, about := range []string{"F-005", "F-010", "format.tool", "F-012"} {
		w.wantLogged(about, 1)
	}
	w.wantStatus("work", "F-010", state.Deferred)
	w.wantStatus("work", "F-012", state.Queued)
	wantPass(t, w.Check(pull))

	// What is proven stays, so this is a move of its own.
	w.say(pull, testenv.Owner, "/unskip F5")
	w.wantLogged("F-005", 2)
	wantPass(t, w.Check(pull))
}

func TestRejectInANewState(t *testing.T) {
	w := newWorld(t)
	report := w.stateOn("main").SourceReports[0].Path
	w.Git("rm", "-rq", "docs/agentic-readiness")
	w.Push("Start without a state")
	w.Switch("work", "main")
	w.Stateward("init", "--report", report)
	w.claim("skip", "F12")
	pull := w.Propose("main", "Start")
	wantText(t, w.Check(pull).Summary, "as the audit report says")

	w.say(pull, testenv.Owner, "/reject")
	if s := w.stateOn("work"); len(s.NotQueued) > 0 || state.Count(s.Items)[state.Queued] != len(s.Items) {
		t.Errorf("not every finding is queued: %v and %v", state.Count(s.Items), s.NotQueued)
	}
	wantPass(t, w.Check(pull))
}

func TestRacingRejections(t *testing.T) {
	w := newWorld(t)
	w.Switch("work", "main")
	w.claim("skip", "F12")
	w.claim("defer", "F10")
	pull := w.Propose("main", "Work")
	forged := w.Repo.Head("work")
	c := pull.Comment(testenv.Owner, confirmLine(t, w.Check(pull).Summary)+"\n/reject F12")

	// One run has its commit ready when another does all the work.
	arrived, release := w.stall(http.MethodPost, commitEndpoint)
	var slow sync.WaitGroup
	job := w.Job(c.Event("created"))
	slow.Go(func() { w.Run(job) })
	<-arrived
	w.Run(w.Job(c.Event("created")))
	release()
	slow.Wait()

	wantText(t, w.replyTo(pull, c.ID), "Taken back in", "Confirmed 1 decision")
	if commits := w.Repo.Git("rev-list", "--count", forged+"..work"); commits != "1" {
		t.Errorf("the two runs made %s commits", commits)
	}
	wantPass(t, w.Check(pull))
}
