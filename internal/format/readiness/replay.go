package readiness

import (
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

// A replay is the result of taking a timeline's steps.
type replay struct {
	state *state.State // holds the subject alone
	made  []bool       // for each step, whether the cited comment makes it

	// trustsAgentStep says that an agent's step was taken on trust,
	// so that the item's notes hold only what came after it.
	trustsAgentStep bool
}

// replay takes the steps from the base: by the commands said in the comment that
// a step cites, if they give its entries, and else by what its entries say.
//
// The log does not record an agent's commits, debt, verification or notes, and
// the owner's command found them in place. So when comments are
// given, an agent's step is trusted to have left those as the head has them.
func (t *timeline) replay(said map[int64][]contract.Call) replay {
	p := replay{state: t.isolate(t.from), made: make([]bool, len(t.steps))}
	for i, s := range t.steps {
		before := t.isolate(p.state).Item(t.subject.ID)
		if before != nil && s.statusThen != "" {
			p.state.Items[0].Status = s.statusThen
		}
		t.take(&p, i, said)
		if it := p.state.Item(t.subject.ID); it != nil && s.interleaved { // the base's entries have the last word
			it.By, it.Date = before.By, before.Date
			if s.statusThen != "" {
				it.Status, it.Reason = before.Status, before.Reason
			}
		}
	}
	return p
}

// take replays the step at an index.
func (t *timeline) take(p *replay, i int, said map[int64][]contract.Call) {
	s := t.steps[i]
	if calls, ok := said[s.comment]; ok {
		if next := t.isolate(p.state); t.applyCalls(next, s, calls) {
			p.made[i] = t.keepsNote(p.state, next)
			p.state = next
			return
		}
	}
	for _, entry := range s.entries {
		applyEntry(p.state, entry)
	}
	it, now := p.state.Item(t.subject.ID), t.head.State.Item(t.subject.ID)
	if it != nil && said != nil && !s.needsOwner {
		it.Commits, it.Verification, it.Debt, it.Notes = now.Commits, now.Verification, now.Debt, ""
		p.trustsAgentStep = true
	}
}

// isolate returns a state with a copy of the subject and nothing else.
func (t *timeline) isolate(s *state.State) *state.State {
	alone := &state.State{LastFramework: state.Tool{Release: state.Release}}
	if it := s.Item(t.subject.ID); it != nil {
		alone.Items = []state.Item{*it}
	}
	if r := s.Rejection(t.subject.ID); r != nil {
		alone.NotQueued = []state.Rejection{*r}
	}
	if p := s.Preference(t.subject.ID); p != nil && t.subject.Kind == state.AboutPreference {
		alone.Preferences = []state.Preference{*p}
	}
	return alone
}

// applyCalls applies to s what calls do to the subject, and reports whether that logs the step.
func (t *timeline) applyCalls(s *state.State, step step, calls []contract.Call) bool {
	actions, err := resolve(t.all, calls)
	if err != nil && !t.citedElsewhere(step.comment) {
		// The other states may have come after the command, which then needed no label.
		// Our reply says which state it changed; see [timeline.needsReply].
		actions, err = resolve([]*Document{t.head}, calls)
	}
	if err != nil {
		return false
	}
	stamp := state.Stamp{By: state.Owner, Date: step.entries[0].Date, Phase: contract.Citation(step.comment)}
	for _, a := range actions {
		if a.doc == t.head && !a.isQuery() && slices.Contains(a.subjects(s), t.subject) && a.run(s, stamp, t.subject.ID) != nil {
			return false
		}
	}
	return slices.Equal(s.Log, step.entries)
}

// citedElsewhere reports whether the log of another state cites a comment.
func (t *timeline) citedElsewhere(comment int64) bool {
	cites := func(entry state.LogEntry) bool { return contract.Cited(entry.Phase) == comment }
	return slices.ContainsFunc(t.all, func(d *Document) bool {
		return d != t.head && d.State != nil && slices.ContainsFunc(d.State.Log, cites)
	})
}

// applyEntry applies a log entry to an isolated subject, as far as its text tells how.
func applyEntry(s *state.State, entry state.LogEntry) {
	e := state.ParseEvent(entry.Event)
	if it := s.Item(e.Subject.ID); it != nil {
		it.By, it.Date = e.By, entry.Date
		switch to := state.Status(e.To); {
		case to == "":
			it.Notes = strings.TrimSpace(it.Notes + " " + e.Text)
		case to.Held(), to == state.Blocked, to == state.Failed:
			it.Status, it.Reason = to, state.Optional(e.Text)
		default:
			it.Status, it.Reason = to, ""
		}
	}
	if e.Subject.Kind == state.AboutPreference {
		lead := "set to "
		if old := s.Preference(e.Subject.ID); old != nil {
			lead = "changed from " + old.Value + " to "
		}
		s.Preferences = nil
		if text, ok := strings.CutPrefix(e.Text, lead); ok || !strings.HasPrefix(e.Text, "unset: ") {
			value, reason, _ := strings.Cut(text, ": ")
			s.Preferences = []state.Preference{{Key: e.Subject.ID, Value: value, Reason: reason, Date: entry.Date, Phase: entry.Phase}}
		}
	}
}

// unlogged says how the head differs from a replay in some of the subject's
// fields, as far as that is in the owner's name.
func (t *timeline) unlogged(p replay, in func(field) bool) []string {
	if t.subject.Kind == state.AboutTheme || t.subject.Kind == state.AboutReport {
		return nil
	}
	if it, now := p.state.Item(t.subject.ID), t.head.State.Item(t.subject.ID); it != nil {
		if it.By != state.Owner && now.By != state.Owner {
			// After an agent's note, only the reason of the owner's block is still in the owner's name.
			if it.Reason == now.Reason || !in(field{name: "reason"}) || !isBlockedByOwner(now, t.head.eventsAbout(t.subject)) {
				return nil
			}
		}
		if p.trustsAgentStep && strings.HasSuffix(now.Notes, it.Notes) {
			it.Notes = now.Notes
		}
		if len(t.steps) == 0 && t.from.Log == nil {
			it.Date = now.Date // the date on which a new state was created is only a guess
		}
	}
	replayed, actual := fieldsOf(p.state, t.subject), fieldsOf(t.head.State, t.subject)
	if replayed == nil || actual == nil {
		if !in(field{name: "value"}) {
			return nil // a preference that came or went is told of once, with its value
		}
		return actual.changesFrom(replayed)
	}
	return slices.DeleteFunc(actual, func(f field) bool { return !in(f) }).changesFrom(replayed)
}
