package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

// finish takes a finding from queued to done in the clone.
func (w *world) finish(finding string) {
	w.Stateward("set-status", finding, "in_progress")
	w.Stateward("set-status", finding, "done", "--verification-command", "make check", "--verification-result", "passes")
}

func (w *world) wantBranches(want string) {
	w.t.Helper()
	if got := w.Repo.Git("for-each-ref", "--format=%(refname:short)", "refs/heads"); got != want {
		w.t.Errorf("the branches are %q, want %q", got, want)
	}
}

func TestSync(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		pull := w.work()
		w.post(hear, pull, testenv.Owner, "/defer F3 on the branch")
		w.Repo.Commit("other", "Unrelated", githubsim.Files{"x": "x"})
		w.Repo.OpenPull(testenv.Agent, "main", "other")
		issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
		wantText(t, w.post(hear, issue, testenv.Owner, "/skip F12 not for us"), fmt.Sprintf("now conflict: #%d. Comment", pull.Number))
		w.Repo.Commit("main", "Work", githubsim.Files{"new.txt": "new"})
		if !pull.Conflicts() {
			t.Fatal("GitHub sees no conflict")
		}
		wantText(t, w.Run(w.Job(pull.PullRequestEvent("pull_request_target", "synchronize"))).Summary, "/stateward sync", "sync-needed")

		parents := w.Repo.Head("work") + " " + w.Repo.Head("main")
		wantText(t, w.post(hear, pull, "sam", "/stateward sync"), "no write access")
		wantText(t, w.post(hear, pull, testenv.Agent, "/stateward sync"), "Merged `main` into this branch")
		if got := w.Repo.Git("log", "-1", "--format=%P", "work"); got != parents {
			t.Errorf("the merge has the parents %s, want %s", got, parents)
		}
		if content, _ := w.Repo.File("work", "new.txt"); content != "new" {
			t.Error("the merge lacks the base's other files")
		}
		w.wantBranches("main\nother\nwork")
		w.wantStatus("work", "F-002", state.InProgress)
		w.wantStatus("work", "F-012", state.Skipped)
		if r := w.Check(pull); r.Outputs["warnings"] != "0" {
			t.Error(r.Log)
		} else {
			wantPass(t, r)
		}

		head := w.Repo.Head("work")
		wantText(t, w.post(hear, pull, testenv.Agent, "/stateward sync"), "has all of `main`")
		w.wantUnmoved("work", head)
	})
}

func TestSyncOfATrueConflict(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		onIssue, onPull string
		want            state.Status
	}{
		"the decision stands":     {"", "/stateward sync --settle", state.Skipped},
		"the owner takes it back": {"/unskip F2", "/stateward sync", state.Done},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Switch("work", "main")
			w.finish("F2")
			pull, issue, head := w.Propose("main", "Finish"), w.Repo.OpenIssue(testenv.Owner, "Triage"), w.Repo.Head("work")
			w.say(issue, testenv.Owner, "/skip F2 no need")
			_, reply := w.say(pull, testenv.Agent, "/stateward sync")
			wantText(t, reply, "Nothing was changed", `F-002: on main the owner skipped it ("no need"), while on this branch an agent finished it`, "--settle")
			w.wantUnmoved("work", head)

			if tt.onIssue != "" {
				w.say(issue, testenv.Owner, tt.onIssue)
			}
			w.say(pull, testenv.Agent, tt.onPull)
			w.wantStatus("work", "F-002", tt.want)
			w.wantVerdicts("work", "stateward: success")
		})
	}
}

func TestSyncThatCannotBeDone(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		prepare func(*world, *githubsim.Thread) *githubsim.Thread
		says    string
	}{
		"another file conflicts": {func(w *world, p *githubsim.Thread) *githubsim.Thread {
			w.Repo.Commit("main", "Edit", githubsim.Files{"Makefile": "a"})
			w.Repo.Commit("work", "Edit", githubsim.Files{"Makefile": "b"})
			return p
		}, "files that I cannot merge; merge in a checkout, and edit those files by hand"},
		"a workflow would change": {func(w *world, p *githubsim.Thread) *githubsim.Thread {
			w.Repo.Commit("main", "Edit", githubsim.Files{".github/workflows/ci.yml": "a"})
			return p
		}, "workflows: write"},
		"an invalid state": {func(w *world, p *githubsim.Thread) *githubsim.Thread {
			w.Repo.Commit("work", "Break", githubsim.Files{testenv.StatePath: "{"})
			return p
		}, "not valid"},
		"rules that bind the writer": {func(w *world, p *githubsim.Thread) *githubsim.Thread {
			w.Repo.Protect("work", githubsim.Bypassed)
			return p
		}, "only an owner"},
		"into the integration branch": {func(w *world, _ *githubsim.Thread) *githubsim.Thread {
			return w.Repo.OpenPull(testenv.Agent, "work", "main")
		}, "counts as decided"},
		"a fork": {func(w *world, _ *githubsim.Thread) *githubsim.Thread {
			return w.Repo.OpenForkPull("sam", "main", w.Repo.Fork("sam"), "work")
		}, "cannot write to a fork"},
		"a closed pull request": {func(_ *world, p *githubsim.Thread) *githubsim.Thread { p.Close(); return p }, "is closed"},
		"an issue":              {func(w *world, _ *githubsim.Thread) *githubsim.Thread { return w.Repo.OpenIssue(testenv.Agent, "Hm") }, "this is an issue"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			pull := w.work()
			w.Switch("main", "main")
			w.finish("F3")
			w.Push("Finish")
			thread := tt.prepare(w, pull)
			work, main := w.Repo.Head("work"), w.Repo.Head("main")
			_, reply := w.say(thread, testenv.Agent, "/stateward sync")
			wantText(t, reply, "Nothing was changed", tt.says)
			w.wantUnmoved("work", work)
			w.wantUnmoved("main", main)
			w.wantBranches("main\nwork")
		})
	}
}

func TestSyncLosesNobodysCommit(t *testing.T) {
	w := newWorld(t)
	pull := w.work()
	w.say(w.Repo.OpenIssue(testenv.Owner, "Triage"), testenv.Owner, "/skip F12 not for us")
	c := pull.Comment(testenv.Agent, "/stateward sync")
	w.Repo.Branch(fmt.Sprint("stateward/scratch-", c.ID), "main") // as a run that was killed leaves it

	arrived, release := w.stall(http.MethodPost, "/merges")
	go func() {
		<-arrived
		w.Repo.Commit("work", "Meanwhile", githubsim.Files{"late.txt": "late"})
		release()
	}()
	w.Run(w.Job(c.Event("created")))
	if _, kept := w.Repo.File("work", "late.txt"); !kept || pull.Conflicts() {
		t.Errorf("the reply is:\n%s", w.replyTo(pull, c.ID))
	}
	w.wantBranches("main\nwork")
}
