package e2e

import (
	"fmt"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

// A run of eight themes as people really do it. Nothing is edited by hand.
func TestAWholeRun(t *testing.T) {
	w := newWorld(t)
	w.configure("branch: dev\nrecord-merges: true\n")
	w.Repo.Branch("dev", "main")
	w.protect("dev", githubsim.Ruleset)
	w.Repo.Protect("main", githubsim.ClassicProtection)
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	decide := func(thread *githubsim.Thread, body string) {
		_, reply := w.say(thread, testenv.Owner, body)
		wantText(t, reply, "Recorded in")
	}
	land := func(pull *githubsim.Thread, method githubsim.MergeMethod) {
		t.Helper()
		if pull.Conflicts() {
			_, reply := w.say(pull, testenv.Agent, "/stateward sync")
			wantText(t, reply, "Merged ")
		}
		wantPass(t, w.Check(pull))
		base, _ := pull.Branches()
		before := w.Repo.Head(base)
		wantPass(t, w.Run(w.Job(w.Repo.PushEvent(base, before, pull.Merge(method)))))
		wantPass(t, w.Run(w.Job(pull.PullRequestEvent("pull_request", "closed"))))
	}
	theme := func(id, from string, findings ...string) *githubsim.Thread {
		branch := "readiness/" + id
		w.Switch(branch, from)
		for _, finding := range findings {
			w.finish(finding)
		}
		w.Write(id+".txt", id)
		pull := w.Propose(from, id)
		w.Stateward("theme", id, "--status", "pr_open", "--branch", branch, "--pr", fmt.Sprint(pull.Number))
		w.Push("Propose")
		wantPass(t, w.Check(pull))
		return pull
	}

	t1, t2, t3 := theme("T1", "dev", "F2"), theme("T2", "dev", "F3"), theme("T3", "dev", "F5")
	decide(issue, "/unblock F6\n/note F3 mind the lock file")
	standing := w.newest()
	decide(t1, "/skip F7 the rest is noise")
	land(t1, githubsim.Squash)
	land(standing, githubsim.Squash)
	land(t2, githubsim.Squash)
	standing = w.newest()

	t4 := theme("T4", "dev", "F6")
	t5 := theme("T5", "readiness/T4", "F8")
	decide(t5, "/pref test.runner pytest it is there")
	land(t3, githubsim.MergeCommit)
	land(t4, githubsim.Squash)
	t5.Retarget("dev")
	w.Repo.DeleteBranch("readiness/T4")
	land(t5, githubsim.Squash)

	// The hotfix takes a finding with it, and an owner's decision.
	w.Switch("hotfix", "main")
	w.finish("F10")
	hotfix := w.Propose("main", "Hotfix")
	decide(hotfix, "/undefer F11")
	land(hotfix, githubsim.Squash)
	w.Repo.Branch("back", "main")
	land(w.Repo.OpenPull(testenv.Agent, "dev", "back"), githubsim.MergeCommit)

	t6, t7 := theme("T6", "dev"), theme("T7", "dev")
	t8 := theme("T8", "readiness/T7", "F11")
	decide(issue, "/skip F12 not for us")
	land(t7, githubsim.Squash)
	land(t6, githubsim.Squash)
	t8.Retarget("dev")
	w.Switch("readiness/T8", "readiness/T8") // this agent merges in its clone
	if w.Command("git", "merge", "origin/dev").Run() == nil {
		t.Fatal("git saw no conflict")
	}
	w.Stateward("resolve")
	w.Push("Merge dev")
	land(t8, githubsim.Squash)
	land(standing, githubsim.Squash)
	land(w.Repo.OpenPull(testenv.Owner, "main", "dev"), githubsim.MergeCommit)

	final := w.stateOn("main")
	for _, theme := range final.Themes {
		if theme.Status != state.Merged || w.Repo.Git("merge-base", string(theme.MergedSHA), "main")[:12] != string(theme.MergedSHA) {
			t.Errorf("the run ended with %+v", theme)
		}
	}
	if got := state.Count(final.Items); got[state.Done] != 8 || got[state.Skipped] != 3 || final.Preference("test.runner") == nil {
		t.Errorf("the run ended with %v and %v", got, final.Preferences)
	}
	seen := make(map[state.LogEntry]bool)
	for _, entry := range final.Log {
		if seen[entry] {
			t.Errorf("the log repeats %v", entry)
		}
		seen[entry] = true
	}
}
