package state_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/state"
)

func TestEveryMoveFromEveryStatus(t *testing.T) {
	legal := []string{
		"queued set in_progress", "queued skip skipped", "queued defer deferred",
		"in_progress set done", "in_progress set partial", "in_progress set failed", "in_progress set blocked",
		"partial set in_progress", "failed set in_progress", "blocked set queued",
		"skipped unskip queued", "deferred undefer queued",
	}
	type move struct {
		verb string
		to   state.Status
		make func(*state.State, state.Stamp, string, string) error
	}
	moves := []move{
		{"skip", state.Skipped, (*state.State).Skip}, {"unskip", state.Queued, (*state.State).Unskip},
		{"defer", state.Deferred, (*state.State).Defer}, {"undefer", state.Queued, (*state.State).Undefer},
	}
	for _, to := range state.Statuses() {
		moves = append(moves, move{"set", to, func(s *state.State, stamp state.Stamp, finding, reason string) error {
			u := state.Update{Reason: reason, Verification: verified}
			if to == state.Partial {
				u.Debt = someDebt
			}
			return s.SetStatus(stamp, finding, to, u)
		}})
	}
	for _, from := range state.Statuses() {
		for _, m := range moves {
			name := fmt.Sprintf("%s %s %s", from, m.verb, m.to)
			t.Run(name, func(t *testing.T) {
				s := small(from)
				try := func() error { return m.make(s, owner, "F-001", " so\nit is ") }
				if !slices.Contains(legal, name) {
					if r := refused(t, s, try); !strings.Contains(r.Message, "F-001") || !strings.Contains(r.Message, string(from)) {
						t.Errorf("%q does not name the item and its status", r.Message)
					}
					return
				}
				must(t, try())
				var reason state.Optional
				if m.to.Held() || m.to == state.Failed || m.to == state.Blocked {
					reason = " so\nit is "
				}
				if it := parse(t, encode(t, s)).Items[0]; it.Status != m.to || it.By != owner.By || it.Date != owner.Date || it.Reason != reason {
					t.Errorf("item = %+v", it)
				}
				want := state.LogEntry{Date: owner.Date, Phase: owner.Phase, Event: fmt.Sprintf("F-001 %s to %s by owner: so it is", from, m.to)}
				if diff := cmp.Diff([]state.LogEntry{want}, s.Log[1:]); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestSetStatusRefusals(t *testing.T) {
	for _, tt := range []struct {
		finding  string
		from, to state.Status
		update   state.Update
		lacks    state.Need
		says     string
	}{
		{"F-001", state.InProgress, state.Done, state.Update{Note: "n"}, state.NeedVerification, "without a verification"},
		{"F-001", state.InProgress, state.Done, state.Update{Verification: verified, Debt: someDebt}, state.NeedNoDebt, "clearing its debt"},
		{"F-001", state.InProgress, state.Partial, state.Update{}, state.NeedDebt, "without debt"},
		{"F-001", state.InProgress, state.Failed, state.Update{}, state.NeedReason, "without a reason"},
		{"F-001", state.InProgress, state.Blocked, state.Update{Reason: " \x1f"}, state.NeedReason, "without a reason"},
		{"F-001", state.Done, state.Done, state.Update{}, state.NeedNote, "already done"},
		{"F-001", state.Skipped, state.Skipped, state.Update{Note: "n"}, state.NeedOwner, "ask the owner"},
		{"F-001", state.Deferred, state.Deferred, state.Update{Note: "n"}, state.NeedOwner, "ask the owner"},
		{"F-001", state.InProgress, state.Skipped, state.Update{}, "", "in_progress -> blocked -> queued -> skipped (the owner's skip)"},
		{"F-001", state.Deferred, state.Done, state.Update{}, "", "deferred -> queued (the owner's undefer) -> in_progress -> done"},
		{"F-001", state.Done, state.Queued, state.Update{}, "", "done is final"},
		{"F-001", state.Queued, "finished", state.Update{}, "", `"finished" is not a status`},
		{"F-003", state.Queued, state.InProgress, state.Update{}, "", "rejected during the audit"},
		{"F-009", state.Queued, state.InProgress, state.Update{}, "", "no finding F-009"},
	} {
		s := small(tt.from)
		r := refused(t, s, func() error { return s.SetStatus(agent, tt.finding, tt.to, tt.update) })
		if r.Lacks != tt.lacks || !strings.Contains(r.Message, tt.says) {
			t.Errorf("%s to %s: got %+v, want %q and %q", tt.from, tt.to, *r, tt.lacks, tt.says)
		}
	}
}

func TestDecisionsNeedTheOwnerAndAReason(t *testing.T) {
	queued, skipped, deferred := small(state.Queued), small(state.Skipped), small(state.Deferred)
	var got []state.Need
	for _, r := range []*state.Refusal{
		refused(t, queued, func() error { return queued.Skip(agent, "F-001", "why") }),
		refused(t, queued, func() error { return queued.Defer(agent, "F-001", "why") }),
		refused(t, skipped, func() error { return skipped.Unskip(agent, "F-001", "") }),
		refused(t, deferred, func() error { return deferred.Undefer(agent, "F-001", "") }),
		refused(t, queued, func() error { return queued.Skip(owner, "F-001", "") }),
		refused(t, queued, func() error { return queued.Defer(owner, "F-001", " ") }),
	} {
		got = append(got, r.Lacks)
	}
	if diff := cmp.Diff(append(slices.Repeat([]state.Need{state.NeedOwner}, 4), state.NeedReason, state.NeedReason), got); diff != "" {
		t.Error(diff)
	}
}

func TestFieldsOfAnItem(t *testing.T) {
	const long = "0123456789abcdef0123"
	start := func() *state.State {
		s := small(state.Failed)
		it := &s.Items[0]
		it.Commits, it.Verification, it.Notes = []string{"0123456"}, verified, "Old."
		it.Debt = []state.Debt{{What: "a", Count: 1}, {What: "b", Count: 2}}
		return s
	}
	other := &state.Verification{Command: "c", Result: "r"}
	for name, tt := range map[string]struct {
		to     state.Status
		update state.Update
		want   func(*state.Item)
		event  string
	}{
		"a move keeps what is not given": {
			state.InProgress, state.Update{},
			func(it *state.Item) { it.Reason = "" },
			"F-001 failed to in_progress by agent",
		},
		"a move adds and replaces": {
			state.InProgress, state.Update{Note: "New. ", Commits: []string{long, "0123456", long}, Verification: other, Debt: []state.Debt{{What: "a", Count: 5}}},
			func(it *state.Item) {
				it.Reason, it.Notes, it.Commits, it.Verification = "", "Old. New.", []string{"0123456", long[:12]}, other
				it.Debt = []state.Debt{{What: "b", Count: 2}, {What: "a", Count: 5}}
			},
			"F-001 failed to in_progress by agent",
		},
		"debt is cleared first": {
			state.InProgress, state.Update{ClearDebt: true, Debt: someDebt},
			func(it *state.Item) { it.Reason, it.Debt = "", someDebt },
			"F-001 failed to in_progress by agent",
		},
		"the same status takes only notes and commits": {
			state.Failed, state.Update{Note: "A\tnote", Commits: []string{long}, Reason: "r", Verification: other, ClearDebt: true},
			func(it *state.Item) { it.Notes, it.Commits = "Old. A\tnote", []string{"0123456", long[:12]} },
			"F-001 note added by agent: A note",
		},
	} {
		s, want := start(), start().Items[0]
		must(t, s.SetStatus(agent, "F-001", tt.to, tt.update))
		want.Status, want.By, want.Date = tt.to, agent.By, agent.Date
		tt.want(&want)
		if diff := cmp.Diff(want, s.Items[0]); diff != "" || lastEvent(s) != tt.event {
			t.Errorf("%s: logged %q\n%s", name, lastEvent(s), diff)
		}
	}
	s := start()
	must(t, s.SetStatus(agent, "F-001", state.InProgress, state.Update{}))
	if err := s.SetStatus(agent, "F-001", state.Done, state.Update{ClearDebt: true}); err != nil {
		t.Errorf("a stored verification does not count: %v", err)
	}
}
