package state_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/stateward/stateward/state"
)

// drawMove returns a move on s, which is legal more often than not.
func drawMove(t *rapid.T, s *state.State) func() error {
	stamp := rapid.SampledFrom([]state.Stamp{owner, owner, agent}).Draw(t, "stamp")
	text := rapid.StringN(0, 20, -1).Draw(t, "text")
	key := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "key")
	switch rapid.SampledFrom([]string{"item", "item", "item", "item", "set", "unset", "theme"}).Draw(t, "kind") {
	case "set":
		return func() error { return s.SetPreference(stamp, key, text, "why") }
	case "unset":
		return func() error { return s.UnsetPreference(stamp, key, text) }
	case "theme":
		id := rapid.SampledFrom(s.Themes).Draw(t, "theme").ID
		to := rapid.SampledFrom([]state.ThemeStatus{state.BranchOpen, state.PROpen}).Draw(t, "to")
		return func() error { return s.MoveTheme(stamp, id, to, state.ThemeUpdate{Branch: text, PR: 1}) }
	}
	it := rapid.SampledFrom(s.Items).Draw(t, "item")
	to := rapid.SampledFrom(state.Statuses()).Draw(t, "to")
	if route := it.Status.Route(to); route != nil {
		to = route[0]
	}
	u := state.Update{Reason: text, Note: text, Verification: verified, ClearDebt: to == state.Done}
	if rapid.Bool().Draw(t, "debt") {
		u.Debt = someDebt
	}
	return func() error {
		switch {
		case to == it.Status:
		case to == state.Skipped:
			return s.Skip(stamp, it.Finding, text)
		case to == state.Deferred:
			return s.Defer(stamp, it.Finding, text)
		case it.Status == state.Skipped:
			return s.Unskip(stamp, it.Finding, text)
		case it.Status == state.Deferred:
			return s.Undefer(stamp, it.Finding, text)
		}
		return s.SetStatus(stamp, it.Finding, to, u)
	}
}

// clone returns a copy of s that later moves do not reach.
func clone(s *state.State) *state.State {
	c := *s
	c.Preferences, c.Themes, c.Items, c.Log = slices.Clone(s.Preferences), slices.Clone(s.Themes), slices.Clone(s.Items), slices.Clone(s.Log)
	return &c
}

// drawLife returns the versions of a state through a series of moves, and
// checks that a refused one changes nothing.
func drawLife(t *rapid.T) []*state.State {
	s := small(state.Queued)
	versions := []*state.State{clone(s)}
	for range 25 {
		move, before := drawMove(t, s), dump(t, s)
		if err := move(); err == nil {
			versions = append(versions, clone(s))
		} else if dump(t, s) != before {
			t.Fatalf("the state changed despite %q", err)
		}
	}
	return versions
}

func TestLegalMovesMakeALegalHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		versions := drawLife(t)
		last := versions[len(versions)-1]
		if dump(t, parse(t, encode(t, last))) != dump(t, last) {
			t.Fatal("the state does not parse back")
		}
		for i, base := range versions {
			if got := breaches(base, last); got != nil {
				t.Fatalf("since version %d: %+v", i, got)
			}
		}
	})
}

func TestTouchingAnOldEntryIsABreach(t *testing.T) {
	edits := []func(s *state.State, i int){
		func(s *state.State, i int) { s.Log = slices.Delete(s.Log, i, i+1) },
		func(s *state.State, i int) { s.Log[i].Event += "." },
		func(s *state.State, i int) { s.Log[i].Date = "1999-01-01" },
		func(s *state.State, i int) { s.Log[i].Phase = "other" },
	}
	rapid.Check(t, func(t *rapid.T) {
		versions := drawLife(t)
		base := versions[len(versions)-1]
		for i := range base.Log {
			head := clone(base)
			rapid.SampledFrom(edits).Draw(t, "edit")(head, i)
			if got := breaches(base, head); len(got) != 1 || got[0].Kind != state.LogRewritten {
				t.Fatalf("entry %d: %+v", i, got)
			}
		}
	})
}
