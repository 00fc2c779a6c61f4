package state_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/stateward/stateward/state"
)

// A deed is something that happens to a state on one branch.
type deed func(*state.State) error

func moveTo(to state.Status, u state.Update) deed {
	return func(s *state.State) error { return s.SetStatus(agent, "F-001", to, u) }
}

func note(stamp state.Stamp, text string) deed {
	return func(s *state.State) error {
		return s.SetStatus(stamp, "F-001", s.Items[0].Status, state.Update{Note: text})
	}
}

func prefer(value string) deed {
	return func(s *state.State) error { return s.SetPreference(owner, "lint", value, "why") }
}

func theme(stamp state.Stamp, to state.ThemeStatus, pr int, sha string) deed {
	return func(s *state.State) error {
		return s.MoveTheme(stamp, "T1", to, state.ThemeUpdate{Branch: "work", PR: pr, MergedSHA: sha})
	}
}

func byHand(edit func(*state.State)) deed { return func(s *state.State) error { edit(s); return nil } }

var (
	start  = moveTo(state.InProgress, state.Update{})
	finish = moveTo(state.Done, state.Update{Verification: verified, ClearDebt: true, Commits: []string{"abcdef0"}})
	owe    = moveTo(state.Partial, state.Update{Debt: someDebt})
	block  = moveTo(state.Blocked, state.Update{Reason: "stuck"})
	queue  = moveTo(state.Queued, state.Update{})

	skip   deed = func(s *state.State) error { return s.Skip(owner, "F-001", "not for us") }
	unskip deed = func(s *state.State) error { return s.Unskip(owner, "F-001", "") }
	unset  deed = func(s *state.State) error { return s.UnsetPreference(owner, "lint", "why") }

	repay  = byHand(func(s *state.State) { s.Items[0].Debt = []state.Debt{{What: "long lines", Count: 1}} })
	redact = byHand(func(s *state.State) { s.Log, s.Items[0].Notes = s.Log[:1], "" })
)

// A scenario is the deeds before the base, those that both sides got by a squash, and each side's own.
type scenario struct{ before, squashed, ours, theirs []deed }

func (c scenario) states(t *testing.T) (base, ours, theirs *state.State) {
	t.Helper()
	after := func(lists ...[]deed) *state.State {
		s := small(state.Queued)
		for _, do := range slices.Concat(lists...) {
			must(t, do(s))
		}
		return s
	}
	return after(c.before), after(c.before, c.squashed, c.ours), after(c.before, c.squashed, c.theirs)
}

func TestMerge(t *testing.T) {
	type deeds = []deed
	for name, tt := range map[string]struct {
		scenario
		like deeds // from the start, these leave the same values and log
	}{
		"one side extends":            {scenario{squashed: deeds{start}, ours: deeds{finish}}, deeds{start, finish}},
		"back at the base's values":   {scenario{squashed: deeds{start, block}, ours: deeds{queue}}, deeds{start, block, queue}},
		"the same entries twice":      {scenario{squashed: deeds{start, owe}, ours: deeds{start, owe}}, deeds{start, owe, start, owe}},
		"cleared debt stays cleared":  {scenario{squashed: deeds{start, owe}, ours: deeds{start, finish}}, deeds{start, owe, start, finish}},
		"an unset preference":         {scenario{squashed: deeds{prefer("a")}, ours: deeds{unset}}, deeds{prefer("a"), unset}},
		"an owner's note, and work":   {scenario{ours: deeds{note(owner, "ask")}, theirs: deeds{start, finish}}, deeds{note(owner, "ask"), start, finish}},
		"a skip taken back, and work": {scenario{ours: deeds{skip, unskip}, theirs: deeds{start, finish}}, deeds{skip, unskip, start, finish}},
		"a hand edit, and a note":     {scenario{before: deeds{start, owe}, ours: deeds{repay}, theirs: deeds{note(agent, "hm")}}, deeds{start, owe, repay, note(agent, "hm")}},
		"notes that start alike": {
			scenario{squashed: deeds{note(agent, "first")}, ours: deeds{note(agent, "see a")}, theirs: deeds{note(agent, "see b")}},
			deeds{note(agent, "first"), note(agent, "see a"), note(agent, "see b")},
		},
		"a secret stays out": {scenario{before: deeds{note(agent, "hunter2")}, ours: deeds{redact}, theirs: deeds{prefer("a")}}, deeds{note(agent, "hunter2"), redact, prefer("a")}},
	} {
		base, ours, theirs := tt.states(t)
		_, want, _ := scenario{ours: tt.like}.states(t)
		for _, sides := range [][2]*state.State{{ours, theirs}, {theirs, ours}} {
			got, err := state.Merge(base, sides[0], sides[1], nil)
			if err != nil {
				t.Errorf("%s: %v", name, err)
			} else if diff := cmp.Diff(dump(t, want), dump(t, got)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
		}
	}
}

func TestMergeOfOneThemeRecordedTwice(t *testing.T) {
	base, ours, theirs := scenario{
		before: []deed{theme(agent, state.BranchOpen, 0, "")},
		ours:   []deed{theme(owner, state.PROpen, 4, ""), theme(owner, state.Merged, 4, "abcdef012345")},
		theirs: []deed{theme(agent, state.Merged, 4, "abcdef0")},
	}.states(t)
	merged, err := state.Merge(base, ours, theirs, nil)
	must(t, err)
	if got := slices.Concat(breaches(base, merged), breaches(ours, merged), breaches(theirs, merged)); got != nil || merged.Themes[0].Status != state.Merged {
		t.Errorf("the theme is %s, with the breaches %+v", merged.Themes[0].Status, got)
	}
}

func TestConflicts(t *testing.T) {
	type deeds = []deed
	for _, tt := range []struct {
		scenario
		owners state.Side
		words  string
	}{
		{scenario{ours: deeds{skip}, theirs: deeds{start, finish}}, state.Ours, `F-001: on our side the owner skipped it ("not for us"), while on theirs an agent finished it`},
		{scenario{ours: deeds{note(agent, "hm")}, theirs: deeds{skip}}, state.Theirs, `an agent added a note ("hm")`},
		{scenario{ours: deeds{note(owner, "hm")}, theirs: deeds{skip}}, state.Theirs, "the owner added a note"},
		{scenario{squashed: deeds{start}, ours: deeds{owe}, theirs: deeds{finish}}, state.Neither, "an agent moved it to partial"},
		{scenario{squashed: deeds{start, owe}, ours: deeds{repay}}, state.Neither, "values that the log does not explain"},
		{scenario{ours: deeds{moveTo(state.InProgress, state.Update{Debt: someDebt})}, theirs: deeds{start, func(s *state.State) error {
			return s.SetStatus(owner, "F-001", state.Blocked, state.Update{Reason: "wait"})
		}}}, state.Theirs, "the owner blocked it"},
		{scenario{ours: deeds{prefer("a")}, theirs: deeds{prefer("b")}}, state.Neither, `preference lint: on our side the owner set it to "a"`},
		{scenario{before: deeds{prefer("a")}, ours: deeds{unset}, theirs: deeds{prefer("b")}}, state.Neither, "the owner unset it"},
		{scenario{ours: deeds{theme(agent, state.PROpen, 4, "")}, theirs: deeds{theme(agent, state.PROpen, 5, "")}}, state.Neither, "PR #4"},
		{scenario{ours: deeds{theme(agent, state.Merged, 4, "abcdef0")}, theirs: deeds{theme(agent, state.Merged, 4, "1234567")}}, state.Neither, "merged as 1234567"},
		{scenario{before: deeds{note(agent, "hunter2")}, ours: deeds{redact}, theirs: deeds{start}}, state.Neither, "lacks earlier entries"},
		{scenario{ours: deeds{byHand(func(s *state.State) { s.Items = s.Items[1:] })}, theirs: deeds{start}}, state.Neither, "it is absent"},
		{scenario{ours: deeds{note(agent, strings.Repeat("a", 1500))}, theirs: deeds{note(agent, strings.Repeat("b", 1500))}}, state.Neither, "added a note"},
	} {
		base, ours, theirs := tt.states(t)
		_, err := state.Merge(base, ours, theirs, nil)
		conflicts, _ := errors.AsType[state.Conflicts](err)
		if len(conflicts) != 1 || conflicts[0].Owners != tt.owners || !strings.Contains(err.Error(), tt.words) {
			t.Errorf("got %#v, want one conflict with %q", err, tt.words)
			continue
		}
		for side, kept := range map[state.Side]*state.State{state.Ours: ours, state.Theirs: theirs} {
			merged, err := state.Merge(base, ours, theirs, func(state.Conflict) state.Side { return side })
			must(t, err)
			if !strings.HasPrefix(lastEvent(merged), "A merge kept "+conflicts[0].Subject.String()) || breaches(kept, merged) != nil {
				t.Errorf("%s: settling logged %q, with the breaches %+v", tt.words, lastEvent(merged), breaches(kept, merged))
			}
		}
	}
}

// A cherry-pick has a base that is no ancestor of our side.
func TestMergeOfAPickedCommit(t *testing.T) {
	_, parent, picked := scenario{squashed: []deed{start}, theirs: []deed{prefer("a")}}.states(t)
	merged, err := state.Merge(parent, small(state.Queued), picked, nil)
	must(t, err)
	if merged.Items[0].Status != state.Queued || len(merged.Preferences) != 1 || len(merged.Log) != 2 {
		t.Errorf("more came than the commit brings:\n%s", dump(t, merged))
	}
	must(t, finish(picked))
	if _, err := state.Merge(parent, small(state.Queued), picked, nil); !errors.As(err, new(state.Conflicts)) {
		t.Errorf("a move was picked without the one before it: %v", err)
	}
}

func TestMergeOfAnyLegalHistories(t *testing.T) {
	merges, conflicts := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		grow := func(from *state.State, most int) *state.State {
			s := clone(from)
			for range rapid.IntRange(0, most).Draw(t, "moves") {
				_ = drawMove(t, s)() // a refused move changes nothing
			}
			return s
		}
		for range 20 {
			base := grow(small(state.Queued), 6)
			squashed := grow(base, 3)
			ours, theirs := grow(squashed, 5), grow(squashed, 5)
			if rapid.Bool().Draw(t, "no base") {
				base = nil
			}
			merged, err := state.Merge(base, ours, theirs, nil)
			mirrored, mirrorErr := state.Merge(base, theirs, ours, nil)
			if errors.As(err, new(state.Conflicts)) && errors.As(mirrorErr, new(state.Conflicts)) {
				conflicts++
				continue
			}
			must(t, err, mirrorErr)
			merges++
			for _, side := range []*state.State{squashed, ours, theirs, mirrored} {
				if got := breaches(side, merged); got != nil {
					t.Fatalf("%+v in:\n%s", got, dump(t, merged))
				}
				again, err := state.Merge(base, merged, side, nil)
				must(t, err)
				if diff := cmp.Diff(merged.Items, again.Items) + cmp.Diff(len(merged.Log), len(again.Log)); diff != "" {
					t.Fatalf("merging what is already there changes it:\n%s", diff)
				}
			}
		}
	})
	if merges < conflicts || conflicts == 0 {
		t.Errorf("%d merges and %d conflicts do not test both", merges, conflicts)
	}
}
