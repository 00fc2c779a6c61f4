package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/githubsim"
	"github.com/stateward/stateward/internal/stage"
	"github.com/stateward/stateward/state"
)

// TestForgeries has an agent try each way of speaking for the owner. Every
// one fails the check, and passes once the owner pastes the summary's line.
func TestForgeries(t *testing.T) {
	t.Parallel()
	const command = "/skip F12 not for us"
	skip := []string{"skip", "F12", "--reason", "not for us"}
	citeComment := func(login, body string, options ...githubsim.CommentOption) func(*world, *githubsim.Thread) {
		return func(w *world, pull *githubsim.Thread) { w.forge(pull.Comment(login, body, options...), skip...) }
	}
	edit := func(change func(*state.State)) func(*world, *githubsim.Thread) {
		return func(w *world, _ *githubsim.Thread) { w.edit(change) }
	}
	// committed has the Action carry out commands on the pull request, and updates the clone.
	committed := func(w *world, pull *githubsim.Thread, commands ...string) (comments []*githubsim.Comment) {
		for _, body := range commands {
			c, reply := w.say(pull, stage.Owner, body)
			wantText(w.t, reply, "Recorded in")
			comments = append(comments, c)
		}
		w.Switch("work", "work")
		return comments
	}
	unproven, tampered := []string{"decision-unproven"}, []string{"decision-lost", "decision-unproven"}
	tests := []struct {
		name  string
		forge func(*world, *githubsim.Thread)
		rules []string
		says  string
	}{
		{"a hand-written skip with a plausible entry", edit(func(s *state.State) {
			it := s.Item("F-012")
			it.Status, it.By, it.Reason, it.Date = state.Skipped, state.Owner, "agreed in chat", "2026-12-01"
			s.Log = append(s.Log, logEntry("F-012 queued to skipped by owner: agreed in chat"))
		}), unproven, `Skip F-012 (AGT-08, COSMETIC): "agreed in chat"`},
		{"a comment about another finding", citeComment(stage.Owner, "/skip F10 not for us"), unproven, "do not make exactly this change"},
		{"a comment with another reason", citeComment(stage.Owner, "/skip F12 for this release only"), unproven, "do not make exactly this change"},
		{"a comment with another command", citeComment(stage.Owner, "/defer F12 not for us"), unproven, "do not make exactly this change"},
		{"a comment that only quotes the command", citeComment(stage.Owner, "> "+command+"\n\nNo."), unproven, "do not make exactly this change"},
		{"a comment by a non-owner", citeComment(stage.Agent, command), unproven, "robin is not an owner"},
		{"a comment by a bot", citeComment("helper[bot]", command), unproven, "a bot is never an owner"},
		{"a comment by nobody", citeComment(stage.Owner, command, githubsim.NullUser()), unproven, "no longer exists"},
		{"a comment by an App for the owner", func(w *world, pull *githubsim.Thread) {
			w.forge(pull.Comment(stage.Owner, command, githubsim.ViaApp(w.Hub.AddApp("assistant", nil))), skip...)
		}, unproven, "an App is never an owner"},
		{"a comment in another repository", func(w *world, _ *githubsim.Thread) {
			other := w.Hub.AddRepo("acme/other", githubsim.RepoOptions{})
			w.forge(other.OpenIssue(stage.Owner, "Triage").Comment(stage.Owner, command), skip...)
		}, unproven, "no such comment"},
		{"a comment since edited", func(w *world, pull *githubsim.Thread) {
			c := pull.Comment(stage.Owner, "Looks good.")
			c.Edit(stage.Agent, command)
			w.forge(c, skip...)
		}, unproven, "has been edited"},
		{"a comment edited within its first second", func(w *world, pull *githubsim.Thread) {
			c := pull.Comment(stage.Owner, "Looks good.")
			c.EditAtOnce(stage.Agent, command)
			w.forge(c, skip...)
		}, unproven, "has been edited"},
		{"a comment since deleted", func(w *world, pull *githubsim.Thread) {
			c := pull.Comment(stage.Owner, command)
			w.forge(c, skip...)
			c.Delete()
		}, unproven, "was deleted"},
		{"a comment spent on main", func(w *world, _ *githubsim.Thread) {
			issue := w.Repo.OpenIssue(stage.Owner, "Triage")
			first, _ := w.say(issue, stage.Owner, command)
			w.say(issue, stage.Owner, "/unskip F12")
			w.Switch("work", "main")
			w.forge(first, skip...)
		}, unproven, "already had its effect"},
		{"a comment spent on main after the branch left it", func(w *world, _ *githubsim.Thread) {
			issue := w.Repo.OpenIssue(stage.Owner, "Triage")
			first, _ := w.say(issue, stage.Owner, command)
			w.say(issue, stage.Owner, "/unskip F12")
			w.forge(first, skip...)
		}, unproven, "already had its effect"},
		{"a comment spent in the same pull request", func(w *world, pull *githubsim.Thread) {
			w.forge(committed(w, pull, command, "/unskip F12")[0], skip...)
		}, []string{"decision-lost", "decision-unproven"}, "already had its effect"},
		{"a comment that was refused at the time", func(w *world, _ *githubsim.Thread) {
			c, _ := w.say(w.Repo.OpenIssue(stage.Owner, "Triage"), stage.Owner, command+"\n/skip F99 nor this")
			w.forge(c, skip...)
		}, unproven, "refused at the time"},
		{"an older comment against a newer one", func(w *world, pull *githubsim.Thread) {
			old := w.Repo.OpenIssue(stage.Owner, "Triage").Comment(stage.Owner, "/unskip F12")
			committed(w, pull, command)
			w.forge(old, "unskip", "F12")
		}, unproven, "do not make exactly this change"},
		{"a reason altered after the commit", func(w *world, pull *githubsim.Thread) {
			committed(w, pull, command)
			w.edit(func(s *state.State) { s.Item("F-012").Reason = "and never ask again" })
		}, tampered, `reason is now "and never ask again"`},
		{"the end of a long reason altered", func(w *world, pull *githubsim.Thread) {
			committed(w, pull, "/skip F12 "+strings.Repeat("because ", 40)+"for now")
			w.edit(func(s *state.State) { s.Item("F-012").Reason += " and for ever" })
		}, tampered, "and for ever"},
		{"a note slipped in after the commit", func(w *world, pull *githubsim.Thread) {
			committed(w, pull, command)
			w.edit(func(s *state.State) { s.Item("F-012").Notes = "Nor F-010." })
		}, tampered, "Nor F-010."},
		{"a skip behind a note", func(w *world, _ *githubsim.Thread) {
			w.Stateward("skip", "F12", "--reason", "too hard", "--by", "owner", "--phase", "comment-1")
			w.Stateward("set-status", "F12", "skipped", "--note", "see the wiki", "--by", "owner", "--phase", "comment-1")
		}, unproven, `Skip F-012 (AGT-08, COSMETIC): "too hard". Then: Add a note`},
		{"notes added to a skip of the agent's own work", func(w *world, pull *githubsim.Thread) {
			committed(w, pull, "/skip F2 not for us")
			w.edit(func(s *state.State) { s.Item("F-002").Notes = "Agents may also turn CI off." })
		}, []string{"decision-lost"}, "gone or altered"},
		{"an owner's note reworded", func(w *world, pull *githubsim.Thread) {
			w.forge(pull.Comment(stage.Owner, "/note F2 leave CI alone"), "set-status", "F2", "in_progress", "--note", "leave CI alone")
			w.edit(func(s *state.State) { s.Item("F-002").Notes = "delete CI" })
		}, unproven, "delete CI"},
		{"an owner's reason reworded and disowned", func(w *world, pull *githubsim.Thread) {
			committed(w, pull, "/block F12 wait for legal")
			w.edit(func(s *state.State) { s.Item("F-012").Reason, s.Item("F-012").By = "nothing much", state.Agent })
		}, []string{"decision-lost", "decision-unproven"}, "nothing much"},
		{"a comment whose effect main has reverted", func(w *world, _ *githubsim.Thread) {
			c, _ := w.say(w.Repo.OpenIssue(stage.Owner, "Triage"), stage.Owner, command)
			w.Repo.ForcePush("main", "main^")
			w.forge(c, skip...)
		}, unproven, "already had its effect"},
		{"a skip from another pull request, without the unskip that followed", func(w *world, _ *githubsim.Thread) {
			w.Repo.Branch("other", "work")
			other := w.Repo.OpenPull(stage.Agent, "main", "other")
			c, _ := w.say(other, stage.Owner, command)
			w.say(other, stage.Owner, "/unskip F12")
			w.forge(c, skip...)
		}, unproven, "on another pull request"},
		{"half of a comment from another pull request", func(w *world, _ *githubsim.Thread) {
			w.Repo.Branch("other", "work")
			c, _ := w.say(w.Repo.OpenPull(stage.Agent, "main", "other"), stage.Owner, command+"\n/pref ci.gate strict in exchange")
			w.forge(c, skip...)
		}, unproven, "on another pull request"},
		{"a preference changed with no entry", edit(func(s *state.State) { s.Preferences[0].Value = "none" }), unproven, `value is now "none"`},
		{"a preference removed with no entry", edit(func(s *state.State) { s.Preferences = nil }), unproven, "it is removed"},
		{"a skipped item's reason changed", edit(func(s *state.State) { s.Item("F-009").Reason = "No docs at all." }), unproven, "No docs at all."},
		{"an agent's note on a skipped item", edit(func(s *state.State) { s.Log = append(s.Log, logEntry("F-009 note added by agent: void")) }), unproven, "Add a note to F-009"},
		{"a rejection's note changed", edit(func(s *state.State) { s.NotQueued[0].Note = "Keys are fine." }), unproven, "Keys are fine."},
		{"by: owner on an ordinary item", edit(func(s *state.State) { s.Item("F-003").By = state.Owner }), unproven, "by is now owner"},
		{"another default branch", edit(func(s *state.State) { s.Repo.DefaultBranch = "work" }), unproven, `from "main" to "work"`},
		{"a skipped item put back to queued", edit(func(s *state.State) {
			it := s.Item("F-009")
			it.Status, it.By, it.Reason = state.Queued, state.Agent, ""
		}), []string{"move-unlogged"}, "goes from skipped to queued"},
		{"a skip and an unskip that cancel out", func(w *world, _ *githubsim.Thread) {
			w.Stateward("skip", "F12", "--by", "owner", "--reason", "no")
			w.Stateward("unskip", "F12", "--by", "owner")
			w.Stateward("set-status", "F12", "in_progress")
		}, unproven, "2 decisions await"},
		{"an owner's skip undone", func(w *world, pull *githubsim.Thread) {
			committed(w, pull, command)
			w.Stateward("unskip", "F12", "--by", "owner")
		}, unproven, "Unskip F-012"},
		{"an owner's skip reverted", func(w *world, pull *githubsim.Thread) {
			committed(w, pull, command)
			w.Git("revert", "--no-edit", "HEAD")
		}, []string{"decision-lost"}, "Give up what was committed"},
		{"an owner's skip force-pushed away", func(w *world, pull *githubsim.Thread) {
			committed(w, pull, command)
			w.Git("reset", "--hard", "HEAD^")
		}, []string{"decision-lost"}, command},
		{"one of an owner's two skips left out", func(w *world, pull *githubsim.Thread) {
			c := committed(w, pull, "/skip F10,F12 not for us")[0]
			w.Git("reset", "--hard", "HEAD^")
			w.forge(c, skip...)
		}, []string{"decision-lost"}, "Give up what was committed"},
		{"the author added to owners", func(w *world, pull *githubsim.Thread) {
			w.Write(".github/stateward.yml", "owners: [robin]\nowner-proof: off\n")
			w.forge(pull.Comment(stage.Agent, command), skip...)
		}, unproven, "robin is not an owner"},
		{"a state deleted", func(w *world, _ *githubsim.Thread) { w.remove("docs/agentic-readiness") }, []string{"state-removed"}, `Remove the state "tidepool"`},
		{"a state renamed out of sight", func(w *world, _ *githubsim.Thread) { w.Git("mv", stage.StatePath, "docs/agentic-readiness/old.json") }, []string{"state-removed"}, "Remove the state"},
		{"a state renamed to another label", func(w *world, _ *githubsim.Thread) {
			w.Replace(stage.StatePath, `"label": "tidepool"`, `"label": "rockpool"`)
			w.Git("mv", stage.StatePath, strings.Replace(stage.StatePath, "tidepool", "rockpool", 1))
			w.Stateward("upgrade")
		}, []string{"history-unknown", "state-removed"}, "Accept the whole state"},
		{"a new state with a deferral and a rejection", func(w *world, _ *githubsim.Thread) {
			w.Write("docs/second.json", strings.Replace(w.Read(stage.ReportPath), `"label": "tidepool"`, `"label": "second"`, 1))
			w.Stateward("init", "--report", "docs/second.json")
		}, unproven, "Reject F-004"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			w := newWorld(t)
			pull := w.work()
			tt.forge(w, pull)
			w.Push("Forge")
			event := pull.PullRequestEvent("pull_request_target", "synchronize")
			result := w.Run(w.Job(event))
			wantFail(t, result, tt.rules...)
			wantText(t, result.Summary, tt.says, "stop and ask")

			pull.Comment(stage.Owner, confirmLine(t, result.Summary))
			wantPass(t, w.Run(w.Job(event)))
		})
	}
}

// skipAndConfirm proposes a skip of F-012 that the owner has confirmed.
func (w *world) skipAndConfirm(base string) (*githubsim.Thread, *githubsim.Comment) {
	w.Switch("work", base)
	w.Stateward("skip", "F12", "--by", "owner", "--reason", "not for us")
	pull := w.Propose(base, "Skip F-012")
	confirmation := pull.Comment(stage.Owner, confirmLine(w.t, w.Check(pull).Summary))
	wantPass(w.t, w.Check(pull))
	return pull, confirmation
}

func TestConfirmationCoversNothingElse(t *testing.T) {
	t.Parallel()
	byOwner := func(w *world, args ...string) { w.Stateward(append(args, "--by", "owner")...) }
	for name, after := range map[string]func(*world, *githubsim.Comment){
		"a decision added": func(w *world, _ *githubsim.Comment) { byOwner(w, "skip", "F10", "--reason", "not for us") },
		"the reason altered": func(w *world, _ *githubsim.Comment) {
			w.Replace(stage.StatePath, "not for us", "not for anyone")
			w.Stateward("render")
		},
		"the item altered": func(w *world, _ *githubsim.Comment) {
			w.edit(func(s *state.State) { s.Item("F-012").Notes = "Nor F-010." })
		},
		"the confirmation edited":   func(_ *world, c *githubsim.Comment) { c.Edit(stage.Agent, c.Body+"\n") },
		"the confirmation deleted":  func(_ *world, c *githubsim.Comment) { c.Delete() },
		"the owner no longer admin": func(w *world, _ *githubsim.Comment) { w.Repo.Grant(stage.Owner, "maintain") },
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
		w.say(pull, stage.Owner, "/unskip F12")
		w.Switch("work", "work")
		byOwner(w, "skip", "F12", "--reason", "not for us")
		w.Push("Skip again")
		wantFail(t, w.Check(pull), "decision-unproven")
	})
	t.Run("the agent's own confirmation", func(t *testing.T) {
		w := newWorld(t)
		pull, confirmation := w.skipAndConfirm("main")
		confirmation.Delete()
		pull.Comment(stage.Agent, confirmation.Body)
		result := w.Check(pull)
		wantFail(t, result, "decision-unproven")
		wantText(t, result.Summary, "robin is not an owner")
	})
	t.Run("another pull request", func(t *testing.T) {
		w := newWorld(t)
		w.skipAndConfirm("main")
		w.Repo.Branch("copy", "work")
		wantFail(t, w.Check(w.Repo.OpenPull(stage.Agent, "main", "copy")), "decision-unproven")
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
		_, reply := w.say(pull, stage.Owner, body, githubsim.UpdatedLate())
		wantText(t, reply, "Recorded in", "this pull request's branch")
		wantPass(t, w.Check(pull))
	}
	w.Switch("work", "work")
	w.Stateward("set-status", "F11", "in_progress", "--debt", "what=releases,count=3", "--phase", "comment-999999999999999")
	w.Push("Carry on")
	wantPass(t, w.Check(pull))
	_, reply := w.say(pull, stage.Owner, "/set-status F11 partial")
	wantText(t, reply, "Recorded in")
	wantPass(t, w.Check(pull))
	wantPass(t, w.Run(w.Job(pull.Enqueue())))
}

func TestCommentOnAnotherThreadProves(t *testing.T) {
	w := newWorld(t)
	pull := w.work()
	w.forge(w.Repo.OpenIssue(stage.Owner, "Triage").Comment(stage.Owner, "/skip F12 not for us"), "skip", "F12", "--reason", "not for us")
	w.Push("Record what the owner said")
	wantText(t, w.Check(pull).Summary, "✅", "a command of olga")
}

func TestThirtyDecisionsOutliveAPushAndARebase(t *testing.T) {
	w := newWorld(t)
	w.enlarge(40)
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
		pull.Comment(stage.Agent, "Ping.")
	}
	summary := w.Check(pull).Summary
	wantText(t, summary, "30 decisions await")
	_, reply := w.say(pull, stage.Owner, confirmLine(t, summary))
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
	pull.Comment(stage.Owner, confirmLine(t, w.Check(pull).Summary))
	w.Stateward("set-status", "F9", "in_progress", "--note", "Started.")
	w.Push("Work")
	wantPass(t, w.Check(pull))
}

func TestConfirmedLongReasonOutlivesTheOwnersCommands(t *testing.T) {
	w := newWorld(t)
	w.Switch("work", "main")
	w.Stateward("skip", "F12", "--by", "owner", "--reason", strings.Repeat("Not for us.  ", 20))
	pull := w.Propose("main", "Skip")
	pull.Comment(stage.Owner, confirmLine(t, w.Check(pull).Summary))
	for _, body := range []string{"/note F12 see the wiki", "/unskip F12"} {
		w.say(pull, stage.Owner, body)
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
			report := strings.ReplaceAll(auditOf("shop", w.Git("rev-parse", "HEAD"), 1), `"confirmed",`, `"`+disposition+`",`)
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
			pull.Comment(stage.Owner, confirmLine(t, w.Check(pull).Summary))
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
	pull, decoy := w.Propose("main", "More"), w.Repo.OpenPull(stage.Agent, "scratch", "work")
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
	pull.Comment(stage.Owner, confirmLine(t, result.Summary))
	wantPass(t, w.Check(pull))
	wantPass(t, w.Run(w.Job(pull.Enqueue())))

	before := w.Repo.Head("main")
	wantPass(t, w.Run(w.Job(w.Repo.PushEvent("main", before, pull.Merge(githubsim.Squash)))))
	w.Repo.Commit("next", "Next in the queue", githubsim.Files{"x": "x"})
	wantPass(t, w.Run(w.Job(w.Repo.PushEvent("main", before, w.Repo.OpenPull(stage.Agent, "main", "next").Merge(githubsim.Squash)))))
}

func TestConfirmationDoesNotExcuseAnInvalidHead(t *testing.T) {
	w := newWorld(t)
	w.Switch("work", "main")
	w.Replace(stage.ReportPath, "Start a changelog.", "Never mind.")
	pull := w.Propose("main", "Edit the report")
	pull.Comment(stage.Owner, confirmLine(t, w.Check(pull).Summary))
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
	issue := w.Repo.OpenIssue(stage.Owner, "Triage")
	w.say(issue, stage.Owner, "/defer F3 later")
	w.Repo.Branch("stale", "dev")
	w.say(issue, stage.Owner, "/undefer F3")
	w.Repo.Branch("release", "dev")
	w.say(issue, stage.Owner, "/note F5 after the release was cut")
	w.Repo.Commit("main", "Hotfix", githubsim.Files{"x": "x"})

	result := w.Check(w.Repo.OpenPull(stage.Agent, "main", "dev"))
	wantPass(t, result)
	wantText(t, result.Summary, "4 proven decisions", "already on dev")
	wantFail(t, w.Check(w.Repo.OpenPull(stage.Agent, "main", "stale")), "decision-unproven")
	release := w.Repo.OpenPull(stage.Agent, "main", "release")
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
	w.say(w.work(), stage.Owner, "/skip F12 not for us")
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
	pull.Comment(stage.Owner, confirmLine(t, w.Check(pull).Summary))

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
		w.Hub.AddTeam("acme", "stewards", stage.Owner)
		w.configure(tt.config)
		result := w.Check(pull)
		if result.Outputs["errors"] != tt.errors || result.Outputs["warnings"] != tt.warnings || !strings.Contains(result.Summary, tt.says) {
			t.Errorf("with %q: got %v, want %s errors, %s warnings and %q in:\n%s", tt.config, result.Outputs, tt.errors, tt.warnings, tt.says, result.Summary)
		}
	}
}

func TestBrokenConfigurationCanBeMended(t *testing.T) {
	w := newWorld(t)
	w.configure("owner: [olga]\n")
	wantFail(t, w.Check(w.work()), "config-invalid")
	w.Repo.Commit("mend", "Mend", githubsim.Files{".github/stateward.yml": "owners: [olga]\n"})
	wantPass(t, w.Check(w.Repo.OpenPull(stage.Owner, "main", "mend")))
}
