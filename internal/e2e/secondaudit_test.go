package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

// auditAgain writes the report of the nth later audit, and returns its path. It has the example's findings
// with n added to their numbers, and the given pairs of texts replaced.
func (w *world) auditAgain(n int, replacements ...string) string {
	report := regexp.MustCompile(`F-\d{3}`).ReplaceAllStringFunc(w.Read(testenv.ReportPath), func(id string) string {
		number, _ := strconv.Atoi(id[2:])
		return fmt.Sprintf("F-%03d", number+n)
	})
	replacements = append(replacements, `"finalised_at": "2026`, fmt.Sprintf(`"finalised_at": "%d`, 2026+n))
	file := fmt.Sprintf("docs/agentic-readiness-report/tidepool-audit-%d.json", n)
	w.Write(file, strings.NewReplacer(replacements...).Replace(report))
	return file
}

// proposeSecondAudit opens a pull request that continues the state from a second audit.
func (w *world) proposeSecondAudit() *githubsim.Thread {
	w.Switch("audit", "main")
	w.Stateward("init", "--report", w.auditAgain(1), "--continue")
	return w.Propose("main", "Audit again")
}

func TestSecondAuditNeedsOneConfirmation(t *testing.T) {
	w := newWorld(t)
	pull := w.proposeSecondAudit()
	w.wantStatus("audit", "F-010", state.Skipped)
	w.wantStatus("audit", "F-009", state.Queued)
	w.wantStatus("audit", "F-012", state.Deferred)

	wantFail(t, w.Check(pull), "decision-unproven")
	shown := w.statusOf(pull, 1).Body
	wantText(t, shown, "again from the later audit", "stays skipped", "The formula is its own explanation", "is rejected, as the new report says")
	w.say(pull, testenv.Owner, confirmLine(t, shown))
	wantPass(t, w.Check(pull))

	// Neither an agent's work nor an owner's command asks for the confirmation again.
	w.Stateward("set-status", "F3", "in_progress")
	w.Push("Start")
	w.say(pull, testenv.Owner, "/skip F13 one editor is enough")
	w.wantStatus("audit", "F-013", state.Skipped)
	wantPass(t, w.Check(pull))

	// A further skip cannot hide behind it, and can be rejected alone.
	w.Switch("audit", "audit")
	w.claimSkips("F9")
	wantFail(t, w.Check(pull), "decision-unproven")
	w.say(pull, testenv.Owner, "/reject F9")
	w.wantStatus("audit", "F-009", state.Queued)
	w.wantStatus("audit", "F-010", state.Skipped)
	wantPass(t, w.Check(pull))
}

func TestSecondAuditCannotChangeWhatItCarries(t *testing.T) {
	for name, edit := range map[string]func(*state.State){
		"a reason":     func(s *state.State) { s.Item("F-010").Reason = "Never write docs." },
		"a preference": func(s *state.State) { s.Preferences[0].Value = "none" },
		"a skip":       func(s *state.State) { s.Item("F-010").Status, s.Item("F-010").Reason = state.Queued, "" },
		"a skip for later audits": func(s *state.State) {
			s.Log = append(s.Log, logEntry("The skip of SEC-01 has no finding in this audit: too much work"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			pull := w.proposeSecondAudit()
			w.say(pull, testenv.Owner, confirmLine(t, w.Check(pull).Summary))
			w.edit(edit)
			w.Push("Edit")
			if result := w.Check(pull); result.ExitCode != 2 {
				t.Fatalf("the check passed:\n%s", result.Log)
			}
			w.statusOf(pull, 1)
		})
	}
}

func TestSecondAuditCanBeRejected(t *testing.T) {
	w := newWorld(t)
	pull := w.proposeSecondAudit()
	w.say(pull, testenv.Owner, "/reject")
	w.wantStatus("audit", "F-009", state.Skipped)
	wantPass(t, w.Check(pull))
}

// The number in an old comment means another finding after a second audit, and the new log no longer shows that it is spent.
func TestOldCommandProvesNothingInASecondAudit(t *testing.T) {
	w := newWorld(t)
	first := w.work()
	old, _ := w.say(first, testenv.Owner, "/skip F3 no")
	first.Merge(githubsim.MergeCommit)
	second := w.proposeSecondAudit()
	w.say(second, testenv.Owner, confirmLine(t, w.Check(second).Summary))
	second.Merge(githubsim.Squash)
	w.wantStatus("main", "F-004", state.Skipped)

	w.Switch("forge", "main")
	w.forge(old, "skip", "F3", "--reason", "no")
	wantFail(t, w.Check(w.Propose("main", "Skip the new F3")), "decision-unproven")
}

func TestSkipOutlivesAnAuditThatLacksItsFinding(t *testing.T) {
	w := newWorld(t)
	out := w.Stateward("init", "--report", w.auditAgain(1, `"key": "DOC-02"`, `"key": "DOC-02:model"`), "--continue")
	wantText(t, out, "Not matched:", "the old F-009 (DOC-02), which was skipped", "Its check has F-010 in the queue",
		"The owner's note on the old F-003")
	w.Push("Second audit")
	w.wantStatus("main", "F-010", state.Queued)

	// The third audit has the finding again, and defers it. The skip wins.
	third := w.auditAgain(2)
	report := w.Read(third)
	at := strings.Index(report, `"key": "DOC-02"`)
	w.Write(third, report[:at]+strings.Replace(report[at:], `"disposition": "confirmed"`, `"disposition": "deferred"`, 1))
	wantText(t, w.Stateward("init", "--report", third, "--continue", "--format", "json"), `"now": "F-011"`)
	w.Push("Third audit")
	w.wantStatus("main", "F-011", state.Skipped)
	if next := w.Stateward("next"); strings.Contains(next, "F-011 in T6. Start") || !strings.Contains(next, "lint.tool = ruff") {
		t.Errorf("next offers the skipped finding, or lacks the preference:\n%s", next)
	}
}

func TestSecondAuditContinuesAnOlderState(t *testing.T) {
	w := newWorld(t)
	w.downgrade()
	w.Push("Store an older version")
	pull := w.proposeSecondAudit()
	w.wantStatus("audit", "F-010", state.Skipped)
	wantFail(t, w.Check(pull), "decision-unproven")
	w.say(pull, testenv.Owner, confirmLine(t, w.statusOf(pull, 1).Body))
	wantPass(t, w.Check(pull))
}

// A number means another finding in each audit, so no merge may carry a decision across by it.
func TestStatesOfTwoAuditsAreNotMerged(t *testing.T) {
	w := newWorld(t)
	work := w.work()
	w.protect("main", githubsim.ClassicProtection)
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	w.say(issue, testenv.Owner, "/skip F12 one editor is enough")
	w.proposeSecondAudit().Merge(githubsim.Squash)

	_, reply := w.say(work, testenv.Owner, "/stateward sync --settle")
	wantText(t, reply, "Nothing was changed", "from different audits")
	_, reply = w.say(issue, testenv.Owner, "/pref format.tool black we know it")
	wantText(t, reply, "That pull request conflicts with `main`")
}
