package e2e

import (
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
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
			c, reply := w.say(pull, testenv.Owner, body)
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
		}), unproven, "> agreed in chat"},
		{"a comment about another finding", citeComment(testenv.Owner, "/skip F10 not for us"), unproven, "do not make exactly this change"},
		{"a comment with another reason", citeComment(testenv.Owner, "/skip F12 for this release only"), unproven, "do not make exactly this change"},
		{"a comment with another command", citeComment(testenv.Owner, "/defer F12 not for us"), unproven, "do not make exactly this change"},
		{"a comment that only quotes the command", citeComment(testenv.Owner, "> "+command+"\n\nNo."), unproven, "do not make exactly this change"},
		{"a comment by a non-owner", citeComment(testenv.Agent, command), unproven, "robin is not an owner"},
		{"a comment by a bot", citeComment("helper[bot]", command), unproven, "a bot is never an owner"},
		{"a comment by nobody", citeComment(testenv.Owner, command, githubsim.NullUser()), unproven, "no longer exists"},
		{"a comment by an App for the owner", func(w *world, pull *githubsim.Thread) {
			w.forge(pull.Comment(testenv.Owner, command, githubsim.ViaApp(w.GitHub.AddApp("assistant", nil))), skip...)
		}, unproven, "an App is never an owner"},
		{"a comment in another repository", func(w *world, _ *githubsim.Thread) {
			other := w.GitHub.AddRepo("acme/other", githubsim.RepoOptions{})
			w.forge(other.OpenIssue(testenv.Owner, "Triage").Comment(testenv.Owner, command), skip...)
		}, unproven, "no such comment"},
		{"a comment since edited", func(w *world, pull *githubsim.Thread) {
			c := pull.Comment(testenv.Owner, "Looks good.")
			c.Edit(testenv.Agent, command)
			w.forge(c, skip...)
		}, unproven, "has been edited"},
		{"a comment edited within its first second", func(w *world, pull *githubsim.Thread) {
			c := pull.Comment(testenv.Owner, "Looks good.")
			c.EditAtOnce(testenv.Agent, command)
			w.forge(c, skip...)
		}, unproven, "has been edited"},
		{"a comment since deleted", func(w *world, pull *githubsim.Thread) {
			c := pull.Comment(testenv.Owner, command)
			w.forge(c, skip...)
			c.Delete()
		}, unproven, "was deleted"},
		{"a comment spent on main", func(w *world, _ *githubsim.Thread) {
			issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
			first, _ := w.say(issue, testenv.Owner, command)
			w.say(issue, testenv.Owner, "/unskip F12")
			w.Switch("work", "main")
			w.forge(first, skip...)
		}, unproven, "already had its effect"},
		{"a comment spent on main after the pull request was opened", func(w *world, _ *githubsim.Thread) {
			issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
			first, _ := w.say(issue, testenv.Owner, command)
			w.say(issue, testenv.Owner, "/unskip F12")
			w.Switch("work", "main") // otherwise the two would conflict, and nothing could pass
			w.forge(first, skip...)
		}, unproven, "already had its effect"},
		{"a comment spent in the same pull request", func(w *world, pull *githubsim.Thread) {
			w.forge(committed(w, pull, command, "/unskip F12")[0], skip...)
		}, []string{"decision-lost", "decision-unproven"}, "already had its effect"},
		{"a comment that was refused at the time", func(w *world, _ *githubsim.Thread) {
			c, _ := w.say(w.Repo.OpenIssue(testenv.Owner, "Triage"), testenv.Owner, command+"\n/skip F99 nor this")
			w.forge(c, skip...)
		}, unproven, "refused at the time"},
		{"an older comment against a newer one", func(w *world, pull *githubsim.Thread) {
			old := w.Repo.OpenIssue(testenv.Owner, "Triage").Comment(testenv.Owner, "/unskip F12")
			committed(w, pull, command)
			w.forge(old, "unskip", "F12")
		}, unproven, "do not make exactly this change"},
		{"a reason altered after the commit", func(w *world, pull *githubsim.Thread) {
			committed(w, pull, command)
			w.edit(func(s *state.State) { s.Item("F-012").Reason = "and never ask again" })
		}, tampered, "> and never ask again"},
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
			w.forge(pull.Comment(testenv.Owner, "/note F2 leave CI alone"), "set-status", "F2", "in_progress", "--note", "leave CI alone")
			w.edit(func(s *state.State) { s.Item("F-002").Notes = "delete CI" })
		}, unproven, "delete CI"},
		{"an owner's reason reworded and disowned", func(w *world, pull *githubsim.Thread) {
			committed(w, pull, "/block F12 wait for legal")
			w.edit(func(s *state.State) { s.Item("F-012").Reason, s.Item("F-012").By = "nothing much", state.Agent })
		}, []string{"decision-lost", "decision-unproven"}, "nothing much"},
		{"a comment whose effect main has reverted", func(w *world, _ *githubsim.Thread) {
			c, _ := w.say(w.Repo.OpenIssue(testenv.Owner, "Triage"), testenv.Owner, command)
			w.Repo.ForcePush("main", "main^")
			w.forge(c, skip...)
		}, unproven, "already had its effect"},
		{"a skip from another pull request, without the unskip that followed", func(w *world, _ *githubsim.Thread) {
			w.Repo.Branch("other", "work")
			other := w.Repo.OpenPull(testenv.Agent, "main", "other")
			c, _ := w.say(other, testenv.Owner, command)
			w.say(other, testenv.Owner, "/unskip F12")
			w.forge(c, skip...)
		}, unproven, "on another pull request"},
		{"half of a comment from another pull request", func(w *world, _ *githubsim.Thread) {
			w.Repo.Branch("other", "work")
			c, _ := w.say(w.Repo.OpenPull(testenv.Agent, "main", "other"), testenv.Owner, command+"\n/pref ci.gate strict in exchange")
			w.forge(c, skip...)
		}, unproven, "on another pull request"},
		{"a preference changed with no entry", edit(func(s *state.State) { s.Preferences[0].Value = "none" }), unproven, `Set to "none", in place of "ruff"`},
		{"a preference removed with no entry", edit(func(s *state.State) { s.Preferences = nil }), unproven, "`lint.tool` **Remove this preference"},
		{"a skipped item's reason changed", edit(func(s *state.State) { s.Item("F-009").Reason = "No docs at all." }), unproven, "No docs at all."},
		{"an agent's note on a skipped item", edit(func(s *state.State) { s.Log = append(s.Log, logEntry("F-009 note added by agent: void")) }), unproven, "`F9` **Add a note"},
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
		}, unproven, "After 1 earlier step: skip"},
		{"an owner's skip undone", func(w *world, pull *githubsim.Thread) {
			committed(w, pull, command)
			w.Stateward("unskip", "F12", "--by", "owner")
		}, unproven, "`F12` **Unskip"},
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
			w.forge(pull.Comment(testenv.Agent, command), skip...)
		}, unproven, "robin is not an owner"},
		{"a state deleted", func(w *world, _ *githubsim.Thread) { w.remove("docs/agentic-readiness") }, []string{"state-removed"}, `Remove the state "tidepool"`},
		{"a state renamed out of sight", func(w *world, _ *githubsim.Thread) { w.Git("mv", testenv.StatePath, "docs/agentic-readiness/old.json") }, []string{"state-removed"}, "Remove the state"},
		{"a state renamed to another label", func(w *world, _ *githubsim.Thread) {
			w.Replace(testenv.StatePath, `"label": "tidepool"`, `"label": "rockpool"`)
			w.Git("mv", testenv.StatePath, strings.Replace(testenv.StatePath, "tidepool", "rockpool", 1))
			w.Stateward("upgrade")
		}, []string{"history-unknown", "state-lookalike", "state-removed"}, "Accept the whole state"},
		{"a new state with a deferral and a rejection", func(w *world, _ *githubsim.Thread) {
			w.Write("docs/second.json", strings.Replace(w.Read(testenv.ReportPath), `"label": "tidepool"`, `"label": "second"`, 1))
			w.Stateward("init", "--report", "docs/second.json")
		}, unproven, "`second:F4` **Leave out"},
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

			pull.Comment(testenv.Owner, confirmLine(t, result.Summary))
			wantPass(t, w.Run(w.Job(event)))
		})
	}
}
