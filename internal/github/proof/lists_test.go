package proof

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/github/receipt"
)

const (
	skipTwo  = skip + "\n/skip F3 no"
	deferTwo = putOff + "\n/defer F3 later"
)

// tellWithLists plays stories in which the owner posts one code for all that waits.
func tellWithLists(t *testing.T, stories []story) {
	for i, s := range stories {
		stories[i].play = func(f *fake) { f.confirmsLists = true; s.play(f) }
	}
	tell(t, "tidepool", stories)
}

func TestLists(t *testing.T) {
	noBot := func(play func(*fake)) func(*fake) {
		return func(f *fake) { f.hasNoBot = true; play(f) }
	}
	inTurn := func(f *fake) {
		f.confirmed(pull, skipTwo)
		f.confirmed(pull, unskip+"\n/unskip F3")
		f.confirmed(pull, deferTwo)
	}
	backToTheFirst := func(f *fake) {
		f.confirmed(pull, skipTwo)
		skipped := f.head
		f.head = f.main
		f.confirmed(pull, deferTwo)
		f.head = skipped
	}
	mergedLater := func(f *fake) {
		f.confirmed(pull, skip)
		ours := f.head
		f.head = f.main
		f.confirmed(2, deferTwo)
		f.merge(2, f.head)
		f.head = ours
	}
	tellWithLists(t, []story{
		{"its last step is dropped", func(f *fake) { f.claim(skip); f.confirmed(pull, unskip); f.head = f.head.parent }, "another outcome"},
		{"the reply is deleted", func(f *fake) { backToTheFirst(f); f.remove(f.last(), agent) }, "no reply of stateward"},
		{"several in turn", inTurn, ""},
		{"several in turn, with no bot", noBot(inTurn), ""},
		{"after a command, with no bot", noBot(func(f *fake) { f.say(pull, ourBot, "/note F3 hm"); f.confirmed(pull, skipTwo) }), ""},
		{"one member is gone", func(f *fake) { f.claim(skip); f.confirmed(pull, "/skip F3 no"); f.head = f.head.parent }, ""},
		{"a member is overruled", func(f *fake) { f.confirmed(pull, skipTwo); f.post(pull, owner, unskip) }, "decided otherwise"},
		{"back to the first", backToTheFirst, "agreed to another outcome"},
		{"back to the first, with no bot", noBot(backToTheFirst), "unproven"},
		{"a later one was merged", mergedLater, "on main has decided the same thing"},
		{"a later one was merged, with no bot", noBot(mergedLater), "on main has decided the same thing"},
		{"tampering, with no bot", noBot(func(f *fake) {
			f.confirmed(pull, skipTwo)
			f.remove(f.post(pull, owner, "Wait."), agent)
		}), "has since deleted"},
		{"a record with a member too many", func(f *fake) {
			f.hasNoBot = true
			f.confirmed(pull, skipTwo)
			c := f.last()
			f.claim("/note F3 hm")
			var all []string
			for _, d := range f.mustProve() {
				all = append(all, d.Code())
			}
			f.post(pull, ourBot, receipt.Receipt{Comment: c.ID, Status: receipt.Done}.String()+Record(f.mustProve(), nil, all).String())
		}, "hm"},
	})
}

func TestADecisionAddedLaterWaitsAlone(t *testing.T) {
	for _, noBot := range []bool{false, true} {
		f := newFake(t, "tidepool")
		f.confirmsLists, f.hasNoBot = true, noBot
		f.confirmed(pull, skipTwo)
		f.claim("/note F3 hm")
		if doubts, _ := report(f.mustProve()); strings.Count(doubts, "unproven") != 1 || !strings.Contains(doubts, "hm") {
			t.Errorf("with no bot: %v, these wait:\n%s", noBot, doubts)
		}
	}
}

func TestAListTooLongToShowIsConfirmedInParts(t *testing.T) {
	f := newFake(t, "tidepool")
	decisions := make([]check.Decision, 100)
	for i := range decisions {
		decisions[i].Decision = contract.Decision{Key: fmt.Sprint(i), Summary: strings.Repeat("long ", 200)}
	}
	waiting, parts := decisions, 0
	for ; len(waiting) > 0; parts++ {
		want := len(waiting) - len(output.Listed(waiting))
		f.post(pull, owner, "/confirm "+output.ListCode(waiting))
		change := contract.Change{Repo: f, Base: f.main, Head: f.head}
		judged, err := newSearch(f, f.settings, change, decisions).provePull(t.Context(), pull, f.branch)
		waiting = (&check.Result{Decisions: judged}).Awaiting()
		if err != nil || len(waiting) != want {
			t.Fatalf("after part %d, %d wait, want %d (%v)", parts+1, len(waiting), want, err)
		}
	}
	if parts < 3 {
		t.Errorf("the list had only %d parts", parts)
	}
}

func TestPushFindsAListWithNoRecord(t *testing.T) {
	f := newFake(t, "tidepool")
	rewrite := contract.Decision{Key: "log", Summary: "Rewrite", Breaches: []contract.Problem{{Severity: contract.Error}}}
	decisions := []check.Decision{{Decision: rewrite}, {Decision: contract.Decision{Key: "skip", Summary: "Skip"}}}
	f.post(pull, owner, "/confirm "+output.ListCode(decisions))
	before := f.main
	f.merge(pull, f.head)
	got, err := newSearch(f, f.settings, contract.Change{Repo: f, Base: before, Head: f.main}, decisions).provePush(t.Context())
	if err != nil || len(got) != 1 || got[0].Proof == "" {
		t.Errorf("got %+v and %v, want one proven decision", got, err)
	}
}
