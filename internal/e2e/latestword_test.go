package e2e

// These tests cover what makes a proof stop counting. Package proof has the many variants.

import (
	"strings"
	"testing"
	"time"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// confirmAll has the owner post the line that a failing check offers, after which it must pass.
func (w *world) confirmAll(pull *githubsim.Thread, says string, rules ...string) {
	w.t.Helper()
	result := w.Check(pull)
	wantFail(w.t, result, rules...)
	wantText(w.t, result.Summary, says)
	w.say(pull, testenv.Owner, confirmLine(w.t, result.Summary))
	wantPass(w.t, w.Check(pull))
}

func TestEditedReplyProvesNoApproval(t *testing.T) {
	w := newWorld(t)
	w.adopt("odd")
	draft := w.Read(oddFile)
	propose := func(goal string) {
		w.Write(oddFile, strings.Replace(draft, "a week", goal, 1)+"- T1: Planned.\n")
	}
	w.Switch("work", "main")
	propose("a day")
	pull := w.Propose("main", "Plan")
	approval, _ := w.say(pull, testenv.Owner, "/stateward approve")
	reply := pull.Comments()[1]

	// The agent has the comment answered again, for another Goal, and makes the first reply say the same.
	propose("a year")
	w.Push("Reach further")
	reply.Edit(testenv.Agent, "Gone.")
	w.Run(w.Job(approval.Event("created")))
	second := pull.Comments()[2]
	wantFail(t, w.Check(pull), "decision-unproven")
	reply.Edit(testenv.Agent, second.Body)
	second.Delete()
	w.confirmAll(pull, "the reply to it has been edited", "decision-unproven")
}

func TestAppCommandsWithTheActionsCheck(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(testenv.AppPermissions())
	pull := w.draft()
	c := pull.Comment(testenv.Owner, "/stateward approve")
	bot.Settle()
	w.wantNoEffect(func() { w.Run(w.Job(c.Event("created"))) })
	result := w.Check(pull)
	wantPass(t, result)
	wantText(t, result.Summary, "bot-unlisted")

	w.configure("bots: ['" + pull.Comments()[1].Author + "']\n")
	if result := w.Check(pull); result.ExitCode != 0 || strings.Contains(result.Summary, "bot-unlisted") {
		t.Errorf("with the bot listed:\n%s", result.Summary)
	}
	w.configure("bots: []\n")
	wantFail(t, w.Check(pull), "decision-unproven")
}

func TestRevertedCommandStaysSpent(t *testing.T) {
	w := newWorld(t)
	first := w.work()
	skip, _ := w.say(first, testenv.Owner, "/skip F12 not for us")
	first.Merge(githubsim.Squash)
	first.Comments()[1].DeleteAs(testenv.Agent)
	w.Switch("revert", "main")
	w.Git("revert", "--no-edit", "HEAD")
	revert := w.Propose("main", "Revert")
	revert.Comment(testenv.Owner, confirmLine(t, w.Check(revert).Summary))
	revert.Merge(githubsim.Squash)

	w.Switch("again", "main")
	w.forge(skip, "skip", "F12", "--reason", "not for us")
	w.confirmAll(w.Propose("main", "Again"), "already had its effect on main", "decision-unproven")
}

func TestTheLatestWordWins(t *testing.T) {
	w := newWorld(t)
	pull, _ := w.skipAndConfirm("main")
	redo := func(move string) {
		w.Switch("work", "main")
		w.Stateward(move, "F12", "--by", "owner", "--reason", "not for us")
		w.Push("Decide")
	}
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	w.say(issue, testenv.Owner, "/skip F12 for now")
	w.say(issue, testenv.Owner, "/unskip F12")
	redo("skip")
	w.confirmAll(pull, "on main has decided the same thing since", "decision-unproven")

	redo("defer")
	w.confirmAll(pull, "`F12` **Defer", "decision-unproven")
	redo("skip")
	w.confirmAll(pull, "agreed to another outcome for the same thing", "decision-unproven")

	contrary := pull.Comment(testenv.Owner, "/unskip F12")
	wantText(t, w.Check(pull).Summary, "decided otherwise")
	contrary.DeleteAs(testenv.Agent)
	w.confirmAll(pull, "robin, who is no owner, has since deleted", "decision-unproven")
}

func TestLossOutlivesItsPullRequest(t *testing.T) {
	w := newWorld(t)
	first := w.work()
	w.say(first, testenv.Owner, "/skip F12 not for us")
	w.Repo.ForcePush("work", "work^")
	first.Close()
	w.confirmAll(w.Repo.OpenPull(testenv.Agent, "main", "work"), "is gone or altered", "decision-lost")
}

func TestProofsComeDownAStack(t *testing.T) {
	w := newWorld(t)
	w.Repo.Commit("lower", "Start", githubsim.Files{"x": "x"})
	lower := w.Repo.OpenPull(testenv.Agent, "main", "lower")
	upper, _ := w.skipAndConfirm("lower")
	w.say(upper, testenv.Owner, "/defer F3 later")
	upper.Merge(githubsim.Squash)
	wantPass(t, w.Check(lower))
}

// Promoting an old skip is no later word than the unskip that waits for the integration branch.
func TestPromotionOverrulesNothing(t *testing.T) {
	w := newWorld(t)
	w.configure("branch: dev\n")
	w.Repo.Branch("dev", "main")
	skip, _ := w.skipAndConfirm("dev")
	skip.Merge(githubsim.Squash)
	w.Switch("undo", "dev")
	w.Stateward("unskip", "F12", "--by", "owner")
	undo := w.Propose("dev", "Unskip")
	w.confirmAll(undo, "`F12` **Unskip", "decision-unproven")
	w.GitHub.Advance(time.Minute)
	w.Repo.OpenPull(testenv.Agent, "main", "dev").Merge(githubsim.MergeCommit)
	wantPass(t, w.Check(undo))
}
