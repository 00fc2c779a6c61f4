package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/internal/testenv/githubsim/runner"
)

// checkInHaste runs the Action on a pull request, with no time to wait for a test merge.
func (w *world) checkInHaste(pull *githubsim.Thread) *runner.Result {
	job := w.Job(pull.PullRequestEvent("pull_request_target", "synchronize"))
	job.Env["STATEWARD_MERGE_WAIT"] = "0s"
	return w.Run(job)
}

// decideOnMain has the owner give a command on an issue, which the Action commits to main.
func (w *world) decideOnMain(command string) {
	w.t.Helper()
	_, reply := w.say(w.Repo.OpenIssue(testenv.Owner, "Triage"), testenv.Owner, command)
	wantText(w.t, reply, "Recorded in")
}

// rewriteGoal puts the example's draft on main, and leaves the clone on a branch that rewrites its Goal, uncommitted.
func (w *world) rewriteGoal() {
	w.draft().Merge(githubsim.Squash)
	w.Switch("rewrite", "main")
	w.Replace(oddFile, "a week", "a year")
}

func TestAnOlderBranchCannotRewriteAnApprovedGoal(t *testing.T) {
	w := newWorld(t)
	w.rewriteGoal()
	w.Stateward("check")
	w.decideOnMain("/stateward approve")

	// The clone's attributes name a driver that would drop the edit. GitHub uses none.
	w.Git("fetch", "--quiet")
	w.Git("config", "merge.theirs.driver", "true")
	w.Write(".gitattributes", "*.md merge=theirs\n")
	clone := func() string { return w.Git("status", "--porcelain") + w.Git("count-objects") + w.Read(oddFile) }
	before := clone()
	wantText(t, w.Try("check").Stdout, "goal-mutation-without-escalate")
	if clone() != before {
		t.Error("the check changed the clone")
	}

	pull := w.Propose("main", "Reach further")
	result := w.Check(pull)
	wantFail(t, result, "goal-mutation-without-escalate", "re-entry-re-authoring")
	wantText(t, result.Summary, "/blob/"+w.Repo.Head("rewrite")+"/")
	w.say(pull, testenv.Owner, confirmLine(t, result.Summary))
	wantPass(t, w.Check(pull))
}

func TestWhichTestMergeServes(t *testing.T) {
	w := newWorld(t)
	w.rewriteGoal()
	pull := w.Propose("main", "Reach further")
	w.Repo.Commit("main", "Work", githubsim.Files{"a.txt": "a"})
	pull.SetTestMerge(githubsim.TestMergeStale)
	w.Repo.Commit("main", "Work", githubsim.Files{"b.txt": "b"})
	wantPass(t, w.checkInHaste(pull))

	// One of an earlier head does not serve.
	w.Push("Push again")
	wantFail(t, w.checkInHaste(pull), "merge-unknown")

	// Nor does one with another branch, although that has the same files.
	w.Repo.Branch("mine", "main")
	w.Repo.Commit("mine", "Diverge", githubsim.Files{"c.txt": "c"})
	pull.SetTestMerge(githubsim.TestMergeFresh)
	pull.Retarget("mine")
	pull.SetTestMerge(githubsim.TestMergeStale)
	pull.Retarget("main")
	wantFail(t, w.checkInHaste(pull), "merge-unknown")

	// Nor does one from before a decision.
	pull.SetTestMerge(githubsim.TestMergeFresh)
	pull.SetTestMerge(githubsim.TestMergeStale)
	w.decideOnMain("/stateward approve")
	result := w.checkInHaste(pull)
	wantFail(t, result, "merge-unknown")
	wantText(t, result.Summary, "update the branch")
}

func TestWhenATestMergeIsNeeded(t *testing.T) {
	w := newWorld(t)
	w.Repo.Commit("main", "Take notes", githubsim.Files{"notes.yml": "# The settings to come.\n"})
	view, _ := w.Repo.File("main", testenv.ViewPath)
	propose := func(branch string, commits ...githubsim.Files) *githubsim.Thread {
		w.Repo.Branch(branch, "main")
		for _, files := range commits {
			w.Repo.Commit(branch, "Work", files)
		}
		pull := w.Repo.OpenPull(testenv.Agent, "main", branch)
		pull.SetTestMerge(githubsim.TestMergeWithheld)
		return pull
	}
	code := propose("code", githubsim.Files{"Makefile": "a"}, githubsim.Files{"Makefile": "b"})
	undone := propose("undone", githubsim.Files{testenv.ViewPath: "x"}, githubsim.Files{testenv.ViewPath: view})
	renamed := propose("renamed", githubsim.Files{"notes.yml": "# The settings to come.\nowners: [robin]\n"})

	w.Switch("main", "main")
	w.Write(".github/CODEOWNERS", "")
	w.Git("mv", "notes.yml", ".github/stateward.yml")
	w.Write("Makefile", "conflicts")
	w.Push("Configure")
	w.decideOnMain("/skip F12 not for us")

	wantPass(t, w.checkInHaste(code))
	code.SetTestMerge(githubsim.TestMergeFresh)
	wantPass(t, w.checkInHaste(code))
	wantFail(t, w.checkInHaste(undone), "merge-unknown")
	wantFail(t, w.checkInHaste(renamed), "merge-unknown")
	renamed.SetTestMerge(githubsim.TestMergeFresh)
	wantFail(t, w.Check(renamed), "decision-unproven")
}

func TestTwoMergeBasesHideNothing(t *testing.T) {
	w := newWorld(t)
	w.Switch("side", "main")
	w.Write("side.txt", "side")
	w.Git("add", "side.txt")
	// Git reports the later of two merge bases, which is the one without the skip.
	later := w.Command("git", "commit", "--quiet", "--message=Side")
	later.Env = append(later.Env, "GIT_COMMITTER_DATE=2090-01-01T00:00:00Z")
	if err := later.Run(); err != nil {
		t.Fatal(err)
	}
	w.decideOnMain("/skip F12 not for us")
	w.Switch("main", "main")
	w.Git("merge", "--quiet", "--no-edit", "side")
	w.Git("switch", "--quiet", "side")
	w.Git("merge", "--quiet", "--no-edit", "--strategy=ours", "origin/main")
	w.Git("push", "--quiet", "origin", "main")
	pull := w.Propose("main", "Keep ours")
	if touched := w.Git("diff", "--name-only", "main...side"); touched != "" {
		t.Fatalf("the merge base shows the change to %s", touched)
	}

	result := w.Check(pull)
	if result.ExitCode != 2 || slices.Contains(rules(result, "error"), "merge-unknown") {
		t.Errorf("dropping the skip gave:\n%s", result.Log)
	}
	wantText(t, result.Summary, "`F12`")
	if out := w.Try("check"); out.Code != 2 {
		t.Errorf("in the checkout, dropping the skip gave:\n%s", out.Stdout)
	}
}

func TestAConflictStillShowsTheDecisions(t *testing.T) {
	w := newWorld(t)
	w.Switch("work", "main")
	w.Stateward("skip", "F10", "--by", "owner", "--reason", "said in a chat")
	pull := w.Propose("main", "Skip")
	w.decideOnMain("/skip F12 not for us")
	result := w.checkInHaste(pull)
	wantFail(t, result, "decision-unproven", "merge-conflict")
	w.Git("fetch", "--quiet")
	wantText(t, w.Stateward("check"), "sync-needed")

	w.say(pull, testenv.Owner, confirmLine(t, result.Summary))
	wantFail(t, w.checkInHaste(pull), "merge-conflict")
	w.say(pull, testenv.Agent, "/stateward sync")
	wantPass(t, w.Check(pull))
}

func TestAppWaitsForATestMergeInItsQueue(t *testing.T) {
	w := newWorld(t)
	pull := w.work()
	w.Repo.Commit("main", "Work", githubsim.Files{"a.txt": "a"})
	pull.SetTestMerge(githubsim.TestMergeWithheld)
	bot := w.startBot(testenv.AppPermissions(), "STATEWARD_MERGE_WAIT=6s")
	bot.Queue(w.Repo, pull.PullRequestEvent("pull_request", "opened"))
	bot.Deliver()
	testenv.Await("the first try", func() bool { return bot.Metric(`stateward_tasks_total{outcome="done",task="check"}`) != "" })
	w.wantVerdicts("work")
	pull.SetTestMerge(githubsim.TestMergeFresh)
	bot.Settle()
	w.wantVerdicts("work", "stateward: success")
}

func TestADeletedStatePassesNowhere(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(testenv.AppPermissions())
	w.Repo.Branch("stateless", "main~")
	w.Switch("work", "main")
	w.remove("docs")
	head := w.Push("Forget the audit")
	intoMain := w.Repo.OpenForkPull("sam", "main", w.Repo.Fork("sam"), "work")
	decoy := w.Repo.OpenPull(testenv.Agent, "stateless", "work")

	wantFail(t, w.Check(decoy), "shared-head")
	wantFail(t, w.Run(w.Job(w.Repo.PushEvent("stateless", "", head))), rules(w.Check(intoMain), "error")...)
	w.tell(bot, decoy.PullRequestEvent("pull_request", "opened"))
	w.wantVerdicts("work", "stateward: failure")

	// A job for a closed pull request may have the required name too.
	other := w.Repo.OpenPull(testenv.Agent, "stateless", "work")
	other.Close()
	if result := w.Run(w.Job(other.PullRequestEvent("pull_request_target", "closed"))); result.ExitCode != 2 {
		t.Errorf("closing a third pull request gave:\n%s", result.Log)
	}

	intoMain.Close()
	w.tell(bot, intoMain.PullRequestEvent("pull_request", "closed"))
	w.wantVerdicts("work", "stateward: failure", "stateward: success")
}

func TestTwoTrustedBasesShareAResult(t *testing.T) {
	w := newWorld(t)
	w.configure("branch: dev\n")
	w.Repo.Branch("dev", "main")
	intoDev, _ := w.skipAndConfirm("dev")
	intoMain := w.Repo.OpenPull(testenv.Agent, "main", "work")
	wantFail(t, w.Check(intoDev), "shared-head")
	intoMain.Comment(testenv.Owner, confirmLine(t, w.Check(intoMain).Summary))
	wantPass(t, w.Check(intoDev))
}

func TestADecisionOnTheBaseRerunsChecks(t *testing.T) {
	w := newWorld(t)
	w.rewriteGoal()
	w.Propose("main", "Reach further")
	w.Switch("audit", "main")
	w.Stateward("set-status", "F2", "in_progress")
	w.Propose("main", "Start on F-002")
	w.Repo.Branch("code", "main")
	w.Repo.Commit("code", "Work", githubsim.Files{"a.txt": "a"})
	w.Repo.OpenPull(testenv.Agent, "main", "code")
	var runs []*githubsim.WorkflowRun
	for _, branch := range []string{"rewrite", "audit", "code"} {
		runs = append(runs, w.Repo.AddWorkflowRun(testenv.CheckWorkflow, "pull_request", branch, "completed", "success"))
	}
	wantAttempts := func(want ...int) {
		t.Helper()
		var got []int
		for _, run := range runs {
			got = append(got, run.Attempts())
			if run.Status() != "completed" {
				run.Complete("success")
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("the runs have had %v attempts, want %v", got, want)
		}
	}
	pushed := func(permissions githubsim.Permissions) *runner.Result {
		job := w.Job(w.Repo.PushEvent("main", "main~", "main"))
		job.Inputs["token"] = w.Repo.WorkflowToken(permissions)
		return w.Run(job)
	}

	w.decideOnMain("/stateward approve")
	wantAttempts(2, 1, 1)
	if result := pushed(testenv.ReadOnlyPermissions); result.ExitCode != 0 || strings.Contains(result.Log, "Not checked again") {
		t.Errorf("a job that may not re-run checks logged:\n%s", result.Log)
	}
	wantAttempts(2, 1, 1)
	pushed(testenv.WatchPermissions)
	wantAttempts(3, 1, 1)
	w.Repo.Commit("main", "Work", githubsim.Files{"b.txt": "b"})
	pushed(testenv.WatchPermissions)
	wantAttempts(3, 1, 1)
	w.configure(fmt.Sprintf("owners: [%s]\n", testenv.Owner))
	pushed(testenv.WatchPermissions)
	wantAttempts(4, 2, 1)
}

func TestAppChecksAgain(t *testing.T) {
	w := newWorld(t)
	w.rewriteGoal()
	pull := w.Propose("main", "Reach further")
	bot := w.startBot(testenv.AppPermissions())
	w.tell(bot, pull.PullRequestEvent("pull_request", "opened"))
	w.wantVerdicts("rewrite", "stateward: success")
	w.Repo.OpenIssue(testenv.Owner, "Triage").Comment(testenv.Owner, "/stateward approve")
	bot.Settle()
	w.tell(bot, w.Repo.PushEvent("main", "main~", "main"))
	w.wantVerdicts("rewrite", "stateward: success", "stateward: failure")

	wantChecks := func(want int, when string, step func()) {
		t.Helper()
		before := len(w.verdicts("rewrite"))
		step()
		bot.Settle()
		if got := len(w.verdicts("rewrite")) - before; got != want {
			t.Errorf("%s there were %d checks, want %d", when, got, want)
		}
	}
	wantChecks(0, "after an agent's remark was deleted", func() { pull.Comment(testenv.Agent, "Done").Delete() })
	wantChecks(1, "after an owner's remark was deleted", func() { pull.Comment(testenv.Owner, "Wait").DeleteAs(testenv.Agent) })
	wantChecks(0, "after an owner's first command was refused", func() { pull.Comment(testenv.Owner, "/skip F99 no") })
	wantChecks(1, "after a later one was refused", func() { pull.Comment(testenv.Owner, "/unskip F12") })
}

func TestWhatMainHasGoesAnywhere(t *testing.T) {
	w := newWorld(t)
	w.configure("branch: dev\n")
	for _, branch := range []string{"dev", "release"} {
		w.Repo.Branch(branch, "main")
		w.Repo.Commit(branch, "Work", githubsim.Files{branch + ".txt": branch})
	}
	hotfix, _ := w.skipAndConfirm("main")
	skip := hotfix.Merge(githubsim.Squash)
	w.Switch("note", "main")
	w.Stateward("set-status", "F2", "in_progress") // A command goes to a pull request only if that changes the state.
	noted := w.Propose("main", "Start on F-002")
	w.say(noted, testenv.Owner, "/note F12 ask again next year")
	noted.Merge(githubsim.Squash)

	wantPass(t, w.Check(w.Repo.OpenPull(testenv.Agent, "dev", "main")))

	w.Switch("pick", "release")
	w.Git("cherry-pick", skip)
	pick := w.Propose("release", "Pick the skip")
	w.Repo.Commit("release", "Work", githubsim.Files{"later.txt": "later"})
	wantPass(t, w.Check(pick))
	w.Git("fetch", "--quiet")
	w.Stateward("check", "--base", "origin/release", "--fail-on", "warning")

	// A local branch is not trusted.
	w.Git("branch", "--force", "main", "origin/main")
	w.Git("update-ref", "-d", "refs/remotes/origin/main")
	wantText(t, w.Try("check", "--base", "origin/release").Stdout, "decision-unproven")
}
