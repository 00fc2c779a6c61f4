package e2e

// These tests cover an owner's answer that is mistyped. The parser's and the proofs' own tests have the variants.

import (
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/state"
)

func TestAMistypedNoIsCorrectedAndThenTheWorkIsDone(t *testing.T) {
	w := newWorld(t)
	w.Switch("work", "main")
	w.claim("skip", "F12")
	w.claim("skip", "F10")
	pull := w.Propose("main", "Work")
	_, reply := w.say(pull, testenv.Owner, "/confirm")
	confirm := confirmLine(t, reply)

	_, reply = w.say(pull, testenv.Owner, confirm+"\n/rejet F12")
	wantText(t, reply, "Nothing was changed", confirm+"\n/reject F12\n")
	_, reply = w.say(pull, testenv.Owner, confirm+"\n/reject F 12 we want it")
	wantText(t, reply, "Nothing was changed", "/reject F12: we want it\n")
	w.say(pull, testenv.Owner, "/reject F12 F10 is fine")
	w.say(pull, testenv.Owner, confirm+"\n/reject F12 we still want this fixed")

	w.Switch("work", "work")
	w.markDone("F12")
	w.Write("fix.py", "fixed = True\n")
	w.Push("Fix it")
	wantPass(t, w.Check(pull))
}

func TestAnswersAtTheHardGate(t *testing.T) {
	w := newWorld(t)
	pull := w.draft()
	_, reply := w.say(pull, testenv.Owner, "/approve")
	wantText(t, reply, "Nothing was changed", "/stateward approve\n")
	for login, body := range map[string]string{testenv.Agent: "/approve", testenv.Owner: "/resume"} {
		if _, reply := w.say(pull, login, body); reply != "" {
			t.Errorf("%s, which may be for another bot, got the reply:\n%s", body, reply)
		}
	}

	_, reply = w.say(pull, testenv.Owner, "/reject")
	suspend := "/stateward suspend " + oddFile + " REASON"
	wantText(t, reply, "waits at the hard gate", suspend)
	_, reply = w.say(pull, testenv.Owner, strings.Replace(suspend, "REASON", "the goal is too wide", 1))
	wantText(t, reply, "Recorded in")
}

func TestARangeWithSpacesDecidesNothing(t *testing.T) {
	w := newWorld(t)
	triage := w.Repo.OpenIssue(testenv.Owner, "Triage")
	_, reply := w.say(triage, testenv.Owner, "/defer F3 to F5 later")
	wantText(t, reply, "Nothing was changed", "/defer F3-F5 later\n")
	w.wantStatus("main", "F-003", state.Queued)
}

func TestNoSuggestionRejectsMoreThanWasMeant(t *testing.T) {
	w := newWorld(t)
	w.Switch("work", "main")
	w.claimSkips("F3", "F5")
	pull := w.Propose("main", "Work")
	for _, body := range []string{"/reject all but F5", "/reject F5 REASON"} {
		if _, reply := w.say(pull, testenv.Owner, body); !strings.Contains(reply, "Nothing was changed") || strings.Contains(reply, "```") {
			t.Errorf("%s got the reply:\n%s", body, reply)
		}
	}
}
