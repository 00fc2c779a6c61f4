package e2e

// These tests cover the decisions that the release proved: /confirm lines, and log entries with their replies.
// See released_test.go for how they are recorded.

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

const (
	activeODD    = "docs/active-odd-state.md"
	suspendedODD = "docs/suspended-odd-state.md"
	openGap      = ledger + "/gaps/store-utc.md"
	failedRun    = "runs/RUN-2026-11-02-almanac-01/run-state.md"
)

// adoptEveryFormat puts all the examples on main, with a skipped gap, and an ODD run in each of three states.
func (w *world) adoptEveryFormat() {
	w.adopt("andon")
	w.adopt("runs")
	w.adopt("odd")
	w.Write(activeODD, strings.Replace(w.Read(oddFile), "a week", "a month", 1))
	w.Write(suspendedODD, strings.Replace(w.Read(oddFile), "a week", "a year", 1))
	w.Write(ledger+"/gaps/store-index.md", strings.Replace(w.Read(openGap), "Times are stored without a zone", "Reads are slow", 1))
	w.Stateward("pref", "set", "test.runner", "pytest", "--by", "owner", "--reason", "it is installed")
	w.Push("Plan more work")
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	w.sayWith("done", issue, "/stateward approve "+activeODD+"\n/stateward approve "+suspendedODD)
	w.sayWith("done", issue, "/stateward suspend "+suspendedODD+" no budget\n/skip store-index it is fast enough")
	w.Switch("main", "main")
}

func (w *world) appendTo(name, text string) { w.Write(name, w.Read(name)+text) }

// claimedDecisions returns, by the name of a branch, changes that an agent can make but only an owner can stand behind.
func (w *world) claimedDecisions() map[string]func() {
	claim := func(args ...string) func() {
		return func() { w.Stateward(append(args, "--by", "owner")...) }
	}
	replace := func(name, old, replacement string) func() {
		return func() { w.Replace(name, old, replacement) }
	}
	logInAndon := func(entry string) func() {
		return func() { w.appendTo(andonLog, entry) }
	}
	return map[string]func(){
		"skip":              claim("skip", "F12", "--reason", "not for us"),
		"unskip":            claim("unskip", "F9", "--reason", "we need it after all"),
		"defer":             claim("defer", "F3", "--reason", "after the release"),
		"undefer":           claim("undefer", "F11", "--reason", "it is released"),
		"preference":        claim("pref", "set", "format.tool", "black", "--reason", "we know it"),
		"preference-change": claim("pref", "set", "test.runner", "unittest", "--reason", "it needs no install"),
		"preference-unset":  claim("pref", "unset", "test.runner", "--reason", "either will do"),
		"long-reason":       claim("skip", "F10", "--reason", strings.Repeat(`It is “slow” & <costly>, says @olga. `, 13)+"No."),
		"new-state": func() {
			w.Audit("rockpool", 2)
			claim("skip", "F1", "--label", "rockpool", "--reason", "not for us")()
		},
		"rewrite": func() { w.edit(func(s *state.State) { s.Log[0].Event += ", in other words" }) },
		"removal": func() { w.Git("rm", "--quiet", testenv.StatePath, testenv.ViewPath) },

		"andon-skip":      logInAndon("### Skipped by the owner: store-utc\n- reason: not for us\n"),
		"andon-defer":     logInAndon("### Deferred by the owner: store-utc\n- reason: after the release\n"),
		"andon-resume":    logInAndon("### Resumed by the owner: store-index\n- reason: it got slow\n"),
		"andon-authorize": logInAndon("### Authorized by the owner: store-utc\n- blast-radius: shared-state-visible\n- reason: we have a backup\n"),
		"andon-override":  logInAndon("### Overridden by the owner: parse->store\n- evidence: 02-parse-store (red)\n- reason: the table is wrong\n"),
		"andon-radius":    replace(openGap, "shared-state-visible", "local+reversible"),
		"andon-retire":    func() { w.andon("retire", "evidence", "02-parse-store", "--reason", "stale") },
		"andon-rewrite":   replace(andonLog, "- strategy: f", "- strategy: a"),

		"odd-approval": func() {
			w.Replace(oddFile, "**`DRAFT`** ← **current** → `READY` → `ACTIVE`", "`DRAFT` → `READY` → `ACTIVE` ← current")
			w.appendTo(oddFile, "- T1: [e] HARD GATE cleared: USER approved. Lifecycle = ACTIVE\n")
		},
		"odd-goal": func() {
			w.Replace(activeODD, "a month", "a day")
			w.appendTo(activeODD, "- T2: [l] ESCALATE: a month is too much.\n")
		},
		"odd-terms": replace(activeODD, "Stored tides are never changed", "Stored tides may be corrected"),
		"odd-suspend": func() {
			w.Replace(activeODD, "**`ACTIVE`** ← **current**", "`ACTIVE`")
			w.Replace(activeODD, "`SUSPENDED`", "**`SUSPENDED`** ← **current**")
			w.appendTo(activeODD, "- T2: The owner suspended the run. Lifecycle: ACTIVE → SUSPENDED. Reason: no budget\n")
		},
		"odd-resumption": func() {
			w.Replace(suspendedODD, "**`SUSPENDED`** ← **current**", "`SUSPENDED`")
			w.Replace(suspendedODD, "`ACTIVE`", "`ACTIVE` ← current")
			w.appendTo(suspendedODD, "- T3: Going on.\n")
		},
		"odd-rewrite": replace(activeODD, "File created", "File written"),
		"odd-removal": func() { w.remove(activeODD) },

		"run-rewrite": replace(failedRun, "a page", "a line"),
		"run-removal": func() { w.remove(failedRun) },
	}
}

func recordConfirmations(w *world) {
	w.adoptEveryFormat()
	claims := w.claimedDecisions()
	for _, branch := range slices.Sorted(maps.Keys(claims)) {
		w.t.Run(branch, func(t *testing.T) {
			w.Switch(branch, "main")
			claims[branch]()
			pull := w.Propose("main", "Claim a decision")
			w.sayWith("done", pull, confirmLine(t, w.Check(pull).Summary))
			wantPass(t, w.Check(pull))
		})
	}
	w.saveScene("confirmations")
}

// Each of these changes failed the release's check until the owner posted the line that it offered.
func TestReleasedConfirmationsStillCount(t *testing.T) {
	w := newReleaseWorld(t)
	pulls := w.restoreScene("confirmations")
	for branch := range w.claimedDecisions() {
		t.Run(branch, func(t *testing.T) {
			result := w.Check(pulls[branch])
			if branch == "new-state" {
				// The release never asked whether a second state may be added, so that one decision is still open.
				wantText(t, result.Log, "1 decision awaits the owner", "Add another state")
				pulls[branch].Comment(testenv.Owner, confirmLine(t, result.Summary))
				result = w.Check(pulls[branch])
			}
			wantPass(t, result)
			wantText(t, result.Summary, "confirmed by "+testenv.Owner)
		})
	}
}

// committedCommands holds, by the name of a branch, the owner's comments on its pull request.
var committedCommands = map[string][]string{
	"readiness": {
		"/skip F12 not for us\n/unskip F9\n/defer F3 after the release\n/undefer F11",
		"/pref format.tool black we know it\n/pref unset test.runner either will do\n/block F5 no runners\n/unblock F6\n/note F8 ask first",
	},
	"andon": {
		"/authorize store-utc we have a backup\n/override parse->store the table is wrong",
		"/skip parse-rounds-heights not for us\n/defer store-utc after the release\n/unskip store-index it got slow",
	},
	"odd": {
		"/stateward approve " + oddFile,
		"/stateward suspend " + activeODD + " no budget\n/stateward resume " + suspendedODD,
	},
	"three-formats": {"/skip F12 not for us\n/defer store-utc after the release\n/stateward approve " + oddFile},
}

// workOnEveryFormat opens a pull request that changes every document, so that commands on it are committed to its branch.
func (w *world) workOnEveryFormat(branch string) *githubsim.Thread {
	w.Switch(branch, "main")
	w.Stateward("set-status", "F2", "in_progress")
	w.Replace(openGap, "without a zone", "with no zone")
	for _, file := range []string{oddFile, activeODD, suspendedODD} {
		w.Replace(file, "What was learnt on the way.", "Tides follow the moon.")
		w.appendTo(file, "- T9: Noted what was learnt.\n")
	}
	return w.Propose("main", "Work")
}

func recordCommands(w *world) {
	w.adoptEveryFormat()
	for _, branch := range slices.Sorted(maps.Keys(committedCommands)) {
		pull := w.workOnEveryFormat(branch)
		for _, body := range committedCommands[branch] {
			w.sayWith("done effect=", pull, body)
		}
	}
	w.saveScene("commands")
}

func TestReleasedCommandsStayProvenAndDone(t *testing.T) {
	w := newReleaseWorld(t)
	threads := w.restoreScene("commands")
	for branch, comments := range committedCommands {
		t.Run(branch, func(t *testing.T) {
			w, pull := &world{w.Env, t}, threads[branch]
			result := w.Check(pull)
			wantPass(t, result)
			wantText(t, result.Summary, "a command of "+testenv.Owner)
			w.wantNoEffect(func() { w.rerunJobs(pull) })

			// The old reply still shows what the branch must not lose.
			w.Repo.ForcePush(branch, branch+strings.Repeat("^", len(comments)))
			wantFail(t, w.Check(pull), "decision-lost")
		})
	}

	// The entries on main still bind an agent, and can still be taken back.
	w.wantNoEffect(func() { w.rerunJobs(threads["Triage"]) })
	wantText(t, w.Stateward("odd", "status", suspendedODD), "SUSPENDED", "the owner resumes it")
	w.sayWith("done", threads["Triage"], "/unskip store-index\n/stateward resume "+suspendedODD)
}

// recordReplies records the Action's replies with the statuses done, refused, denied, recalled and failed.
func recordReplies(w *world) {
	issue := w.Repo.OpenIssue(testenv.Owner, "Answered")
	w.sayWith("refused", issue, "/unskip F12") // It would succeed if it ran after the next one.
	w.sayWith("done", issue, "/skip F12 not for us")
	_, denial := w.say(issue, testenv.Agent, "/skip F3 I say so")
	wantText(w.t, denial, "outcome=denied")
	recalled := w.sayWith("done", issue, "/note F3 once")
	comments := issue.Comments()
	comments[len(comments)-1].Delete()
	w.Run(w.Job(recalled.Event("created")))
	wantText(w.t, w.replyTo(issue, recalled.ID), "outcome=recalled")

	issue = w.Repo.OpenIssue(testenv.Owner, "Failed")
	failed := issue.Comment(testenv.Owner, "/defer F5 after the release")
	w.GitHub.Intercept(failing(commitEndpoint))
	w.Run(w.Job(failed.Event("created")))
	wantText(w.t, w.replyTo(issue, failed.ID), "outcome=failed")
	w.saveScene("replies")
}

func TestReleasedRepliesMeanTheSame(t *testing.T) {
	w := newReleaseWorld(t)
	threads := w.restoreScene("replies")
	w.wantNoEffect(func() { w.rerunJobs(threads["Answered"]) })
	if _, reply := w.say(threads["Answered"], testenv.Agent, "/skip F5 I insist"); reply != "" {
		t.Errorf("the agent was denied a second time:\n%s", reply)
	}

	failed := threads["Failed"]
	w.rerunJobs(failed)
	wantText(t, w.replyTo(failed, failed.Comments()[0].ID), "outcome=done")
	w.wantStatus("main", "F-005", state.Deferred)
}

// recordStanding records a decision that waits in the standing pull request, with the statuses proposed and noted.
func recordStanding(w *world) {
	w.protect("main", githubsim.Ruleset)
	c := w.sayWith("proposed", w.Repo.OpenIssue(testenv.Owner, "Triage"), "/skip F12 not for us")
	wantText(w.t, w.replyTo(w.newest(), c.ID), "outcome=noted")
	w.saveScene("standing")
}

func TestReleasedStandingPullRequestGoesOn(t *testing.T) {
	w := newReleaseWorld(t)
	threads := w.restoreScene("standing")
	w.protect("main", githubsim.Ruleset)
	issue, standing := threads["Triage"], threads[decisions]
	wantPass(t, w.Check(standing))
	w.wantNoEffect(func() { w.rerunJobs(issue) })

	recorded := w.Repo.Head(decisions)
	w.Repo.Commit("emptied", "Drop the decision", githubsim.Files{"x": "x"})
	w.Repo.ForcePush(decisions, "emptied")
	wantFail(t, w.Check(standing), "decision-lost")
	w.Repo.ForcePush(decisions, recorded)

	w.sayWith("proposed", issue, "/defer F3 after the release")
	w.wantStatus(decisions, "F-012", state.Skipped)
	w.wantStatus(decisions, "F-003", state.Deferred)
	wantPass(t, w.Check(standing))
}
