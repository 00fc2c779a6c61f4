package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

// skipAndConfirm proposes a skip of F-012 that the owner has confirmed.
func (w *world) skipAndConfirm(base string) (*githubsim.Thread, *githubsim.Comment) {
	w.Switch("work", base)
	w.Stateward("skip", "F12", "--by", "owner", "--reason", "not for us")
	pull := w.Propose(base, "Skip F-012")
	confirmation := pull.Comment(testenv.Owner, confirmLine(w.t, w.Check(pull).Summary))
	wantPass(w.t, w.Check(pull))
	return pull, confirmation
}

func TestConfirmationCoversNothingElse(t *testing.T) {
	t.Parallel()
	byOwner := func(w *world, args ...string) { w.Stateward(append(args, "--by", "owner")...) }
	for name, after := range map[string]func(*world, *githubsim.Comment){
		"a decision added": func(w *world, _ *githubsim.Comment) { byOwner(w, "skip", "F10", "--reason", "not for us") },
		"the reason altered": func(w *world, _ *githubsim.Comment) {
			w.Replace(testenv.StatePath, "not for us", "not for anyone")
			w.Stateward("render")
		},
		"the item altered": func(w *world, _ *githubsim.Comment) {
			w.edit(func(s *state.State) { s.Item("F-012").Notes = "Nor F-010." })
		},
		"the confirmation edited":   func(_ *world, c *githubsim.Comment) { c.Edit(testenv.Agent, c.Body+"\n") },
		"the confirmation deleted":  func(_ *world, c *githubsim.Comment) { c.Delete() },
		"the owner no longer admin": func(w *world, _ *githubsim.Comment) { w.Repo.Grant(testenv.Owner, "maintain") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			pull, confirmation := w.skipAndConfirm("main")
			after(w, confirmation)
			w.Push("Go on")
			wantFail(t, w.Check(pull), "decision-unproven")
		})
	}
	t.Run("the same decision a second time", func(t *testing.T) {
		w := newWorld(t)
		pull, _ := w.skipAndConfirm("main")
		w.say(pull, testenv.Owner, "/unskip F12")
		w.Switch("work", "work")
		byOwner(w, "skip", "F12", "--reason", "not for us")
		w.Push("Skip again")
		wantFail(t, w.Check(pull), "decision-unproven")
	})
	t.Run("the agent's own confirmation", func(t *testing.T) {
		w := newWorld(t)
		pull, confirmation := w.skipAndConfirm("main")
		confirmation.Delete()
		pull.Comment(testenv.Agent, confirmation.Body)
		result := w.Check(pull)
		wantFail(t, result, "decision-unproven")
		wantText(t, result.Summary, "robin is not an owner")
	})
	t.Run("another pull request", func(t *testing.T) {
		w := newWorld(t)
		w.skipAndConfirm("main")
		w.Repo.Branch("copy", "work")
		wantFail(t, w.Check(w.Repo.OpenPull(testenv.Agent, "main", "copy")), "decision-unproven")
	})
}

func TestWhatWeCommittedPasses(t *testing.T) {
	w := newWorld(t)
	w.Switch("work", "main")
	w.Stateward("set-status", "F2", "in_progress", "--commit", "abcdef1", "--note", "Half done.")
	pull := w.Propose("main", "Start on F-002")
	long := strings.Repeat("A reason: to  be read. ", 12) + "End."
	for _, body := range []string{
		"/skip F2 " + long,
		"/note F2 " + long,
		"/skip T7 editors are a matter of taste\n/unskip F10\n/defer F10 “later”",
		"/pref lint.tool \"a: b to c\" " + long + "\n/pref set format.tool none asked",
		"/pref unset lint.tool either\n/undefer F11\n/unblock F6\n/block F3,F5 not yet",
		"/defer F7 the rest can wait\n/set-status F8 in_progress\n/set-status F8 done --verification-command \"make test\" --verification-result ok --commit abcdef2",
		"/theme T1 pr_open --pr 1",
		"/set-status F6 in_progress\n/stateward status F6",
	} {
		_, reply := w.say(pull, testenv.Owner, body, githubsim.UpdatedLate())
		wantText(t, reply, "Recorded in", "this pull request's branch")
		wantPass(t, w.Check(pull))
	}
	w.Switch("work", "work")
	w.Stateward("set-status", "F11", "in_progress", "--debt", "what=releases,count=3", "--phase", "comment-999999999999999")
	w.Push("Carry on")
	wantPass(t, w.Check(pull))
	_, reply := w.say(pull, testenv.Owner, "/set-status F11 partial")
	wantText(t, reply, "Recorded in")
	wantPass(t, w.Check(pull))
	wantPass(t, w.Run(w.Job(pull.Enqueue())))
}

func TestCommentOnAnotherThreadProves(t *testing.T) {
	w := newWorld(t)
	pull := w.work()
	w.forge(w.Repo.OpenIssue(testenv.Owner, "Triage").Comment(testenv.Owner, "/skip F12 not for us"), "skip", "F12", "--reason", "not for us")
	w.Push("Record what the owner said")
	wantText(t, w.Check(pull).Summary, "✅", "a command of olga")
}

func TestThirtyDecisionsOutliveAPushAndARebase(t *testing.T) {
	w := newWorld(t)
	w.Enlarge(40)
	w.Switch("work", "main")
	w.edit(func(s *state.State) {
		stamp := state.Stamp{By: state.Owner, Date: "2026-12-01", Phase: "triage"}
		for i := range 10 {
			for _, err := range []error{
				s.Skip(stamp, s.Items[i].Finding, "Not worth it."),
				s.Defer(stamp, s.Items[10+i].Finding, "Later."),
				s.SetPreference(stamp, fmt.Sprint("key.", i), "yes", "Asked."),
			} {
				if err != nil {
					t.Fatal(err)
				}
			}
		}
	})
	pull := w.Propose("main", "Triage")
	for range 120 { // so that the confirmation is on the second page
		pull.Comment(testenv.Agent, "Ping.")
	}
	summary := w.Check(pull).Summary
	wantText(t, summary, "30 decisions await")
	_, reply := w.say(pull, testenv.Owner, confirmLine(t, summary))
	wantText(t, reply, "Confirmed 30 decisions")
	wantPass(t, w.Check(pull))

	w.Stateward("set-status", "F30", "in_progress")
	w.Push("Start")
	wantPass(t, w.Check(pull))

	w.Repo.Commit("main", "Meanwhile", githubsim.Files{"x": "x"})
	w.Git("pull", "--quiet", "--rebase", "origin", "main")
	w.Push("Rebased")
	wantPass(t, w.Check(pull))
}

func TestConfirmedUnskipOutlivesTheWorkThatFollows(t *testing.T) {
	w := newWorld(t)
	w.Switch("work", "main")
	w.Stateward("unskip", "F9", "--by", "owner")
	pull := w.Propose("main", "Unskip")
	pull.Comment(testenv.Owner, confirmLine(t, w.Check(pull).Summary))
	w.Stateward("set-status", "F9", "in_progress", "--note", "Started.")
	w.Push("Work")
	wantPass(t, w.Check(pull))
}

func TestConfirmedLongReasonOutlivesTheOwnersCommands(t *testing.T) {
	w := newWorld(t)
	w.Switch("work", "main")
	w.Stateward("skip", "F12", "--by", "owner", "--reason", strings.Repeat("Not for us.  ", 20))
	pull := w.Propose("main", "Skip")
	pull.Comment(testenv.Owner, confirmLine(t, w.Check(pull).Summary))
	for _, body := range []string{"/note F12 see the wiki", "/unskip F12"} {
		w.say(pull, testenv.Owner, body)
		wantPass(t, w.Check(pull))
	}
}

// The pull request that creates a state also controls its report.
func TestDecisionDoesNotCarryOverToAnotherFinding(t *testing.T) {
	t.Parallel()
	for _, disposition := range []string{"confirmed", "deferred", "rejected"} {
		t.Run(disposition, func(t *testing.T) {
			w := newWorld(t)
			w.Switch("work", "main")
			report := strings.ReplaceAll(testenv.AuditOf("shop", w.Git("rev-parse", "HEAD"), 1), `"confirmed",`, `"`+disposition+`",`)
			start := func(report string) {
				w.remove("docs/agentic-readiness/shop-agentic-readiness-state.json")
				w.Write("shop.json", report)
				w.Stateward("init", "--report", "shop.json")
				if disposition == "confirmed" {
					w.Stateward("skip", "F1", "--label", "shop", "--by", "owner", "--reason", "cosmetic")
				}
			}
			start(report)
			pull := w.Propose("main", "Audit")
			pull.Comment(testenv.Owner, confirmLine(t, w.Check(pull).Summary))
			wantPass(t, w.Check(pull))
			start(strings.Replace(report, "understand part 1", "keep secrets out of git", 1))
			w.Push("Swap")
			wantFail(t, w.Check(pull), "decision-unproven")
		})
	}
}

func TestSecondPullRequestCannotPassTheSameCommit(t *testing.T) {
	w := newWorld(t)
	w.Switch("work", "main")
	w.Stateward("skip", "F12", "--by", "owner", "--reason", "forged")
	w.Repo.Branch("scratch", w.Push("Forge"))
	pull, decoy := w.Propose("main", "More"), w.Repo.OpenPull(testenv.Agent, "scratch", "work")
	wantFail(t, w.Check(decoy), "shared-head")
	pull.Close()
	wantPass(t, w.Check(decoy))
}

func TestConfirmedRevert(t *testing.T) {
	w := newWorld(t)
	merged, _ := w.skipAndConfirm("main")
	merged.Merge(githubsim.Squash)
	w.Switch("revert", "main")
	w.Git("revert", "--no-edit", "HEAD")
	pull := w.Propose("main", "Revert")
	result := w.Check(pull)
	wantFail(t, result, "log-rewritten")
	pull.Comment(testenv.Owner, confirmLine(t, result.Summary))
	wantPass(t, w.Check(pull))
	wantPass(t, w.Run(w.Job(pull.Enqueue())))

	before := w.Repo.Head("main")
	wantPass(t, w.Run(w.Job(w.Repo.PushEvent("main", before, pull.Merge(githubsim.Squash)))))
	w.Repo.Commit("next", "Next in the queue", githubsim.Files{"x": "x"})
	wantPass(t, w.Run(w.Job(w.Repo.PushEvent("main", before, w.Repo.OpenPull(testenv.Agent, "main", "next").Merge(githubsim.Squash)))))
}

func TestConfirmationDoesNotExcuseAnInvalidHead(t *testing.T) {
	w := newWorld(t)
	w.Switch("work", "main")
	w.Replace(testenv.ReportPath, "Start a changelog.", "Never mind.")
	pull := w.Propose("main", "Edit the report")
	pull.Comment(testenv.Owner, confirmLine(t, w.Check(pull).Summary))
	wantFail(t, w.Check(pull), "report-digest")
}

func TestUpgradeNeedsNoConfirmation(t *testing.T) {
	w := newWorld(t)
	w.downgrade()
	w.Push("An old state")
	w.Switch("work", "main")
	w.Stateward("upgrade")
	w.Stateward("set-status", "F3", "in_progress")
	wantPass(t, w.Check(w.Propose("main", "Upgrade")))
}

func TestMergeQueueNeedsThePullRequestsProof(t *testing.T) {
	w := newWorld(t)
	pull, confirmation := w.skipAndConfirm("main")
	entry := pull.Enqueue()
	wantPass(t, w.Run(w.Job(entry)))
	confirmation.Delete()
	wantFail(t, w.Run(w.Job(entry)), "decision-unproven")
}

func TestPromotion(t *testing.T) {
	w := newWorld(t)
	w.configure("branch: dev\n")
	w.Repo.Branch("dev", "main")
	pull, _ := w.skipAndConfirm("dev")
	pull.Merge(githubsim.Squash)
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	w.say(issue, testenv.Owner, "/defer F3 later")
	w.Repo.Branch("stale", "dev")
	w.say(issue, testenv.Owner, "/undefer F3")
	w.Repo.Branch("release", "dev")
	w.say(issue, testenv.Owner, "/note F5 after the release was cut")
	w.Repo.Commit("main", "Hotfix", githubsim.Files{"x": "x"})

	result := w.Check(w.Repo.OpenPull(testenv.Agent, "main", "dev"))
	wantPass(t, result)
	wantText(t, result.Summary, "4 proven decisions", "already on dev")
	wantFail(t, w.Check(w.Repo.OpenPull(testenv.Agent, "main", "stale")), "decision-unproven")
	release := w.Repo.OpenPull(testenv.Agent, "main", "release")
	wantPass(t, w.Check(release))

	w.Switch("release", "release")
	w.Stateward("skip", "F10", "--by", "owner", "--reason", "while nobody looks")
	w.Push("Smuggle")
	result = w.Check(release)
	wantFail(t, result, "decision-unproven")
	wantText(t, result.Summary, "1 decision awaits")
}

// What the integration branch lacks must not look like something that it has decided.
func TestRevertOnAStackedBranchIsNotSettled(t *testing.T) {
	w := newWorld(t)
	w.say(w.work(), testenv.Owner, "/skip F12 not for us")
	w.Switch("stacked", "work")
	w.Git("checkout", "origin/main", "--", "docs")
	wantFail(t, w.Check(w.Propose("work", "Back to main's state")), "log-rewritten")
}

func TestOldRunCannotPassARetargetedPullRequest(t *testing.T) {
	w := newWorld(t)
	w.Switch("mine", "main")
	w.Stateward("skip", "F12", "--by", "owner", "--reason", "forged")
	w.Push("Forge")
	w.Switch("work", "mine")
	pull := w.Propose("mine", "Nothing to see")
	job := w.Job(pull.PullRequestEvent("pull_request", "opened"))
	wantPass(t, w.Run(job))
	pull.Retarget("main")
	wantFail(t, w.Run(job), "decision-unproven")
}

func TestProofSettings(t *testing.T) {
	w := newWorld(t)
	w.Switch("work", "main")
	w.Stateward("skip", "F12", "--by", "owner", "--reason", "not for us")
	pull := w.Propose("main", "Skip")
	pull.Comment(testenv.Owner, confirmLine(t, w.Check(pull).Summary))

	for _, tt := range []struct{ config, errors, warnings, says string }{
		{"owners: ['@Olga']", "0", "0", "confirmed by olga"},
		{"owners: [sam]", "1", "0", "olga is not among the owners"},
		{"owners: [sam]\nowner-proof: warn", "0", "1", "1 decision awaits"},
		{"owners: [sam]\nowner-proof: off", "0", "0", "no problems"},
		{"owners: [acme/stewards]", "1", "0", "cannot tell who is in it"},
		{"owners: [acme/stewards, olga]", "0", "0", "confirmed by olga"},
		{"owners: olga", "2", "0", "the owners are unknown"},
		{"require-prefix: true", "1", "0", "\n/stateward confirm "},
	} {
		w.GitHub.AddTeam("acme", "stewards", testenv.Owner)
		w.configure(tt.config)
		result := w.Check(pull)
		if result.Outputs["errors"] != tt.errors || result.Outputs["warnings"] != tt.warnings || !strings.Contains(result.Summary, tt.says) {
			t.Errorf("with %q: got %v, want %s errors, %s warnings and %q in:\n%s", tt.config, result.Outputs, tt.errors, tt.warnings, tt.says, result.Summary)
		}
	}
}
