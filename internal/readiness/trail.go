package readiness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

// A trail is the new log entries about one subject whose history is legal.
//
// Each step of it that speaks for the owner is a decision, identified by its
// entries alone, so that later work on the subject does not change its code.
// But the log is a lossy witness: it cuts long text, and a file can be edited
// without it. So the trail is also played, from the base, and whatever the
// head holds beyond the result becomes part of the last decision, or a
// decision of its own.
//
// Playing a step with the commands of the comment that it cites is the proof:
// they must write the same entries and, in the end, leave the same values.
type trail struct {
	subject state.Subject
	from    *state.State
	head    *Document
	all     []*Document // of the head, since a command may have to choose one
	steps   []step
}

// A step is one log entry, or a run of them that cite one comment.
type step struct {
	index   int // of its last entry in the head's log
	entries []state.LogEntry
	comment int64
	owners  bool // only an owner may take it
}

// followTrail records the decisions about one subject.
func (r *review) followTrail(from *state.State, head *Document, h state.History) {
	t := &trail{subject: h.Subject, from: from, head: head, all: r.heads}
	t.divide(h.Added)
	surplus := t.surplus(t.play(nil), false)
	for i, s := range t.steps {
		if !s.owners {
			continue
		}
		d := contract.Decision{Subject: t.subject.String(), Summary: t.summarize(s), Comment: s.comment}
		for _, entry := range s.entries {
			d.New += entry.Event + "\n"
		}
		last := i == len(t.steps)-1
		if last && len(surplus) > 0 {
			d.New += strings.Join(surplus, "\n")
			d.Summary += "; " + strings.Join(surplus, "; ")
			surplus = nil
		}
		if s.comment != 0 {
			d.MadeBy = func(said map[int64][]contract.Call) bool {
				p := t.play(said)
				return p.made[i] && !t.overtaken(s) && (!last || len(t.surplus(p, true)) == 0)
			}
		}
		r.decide(head, fmt.Sprintf("/log/%d/event", s.index), d)
	}
	if len(surplus) > 0 {
		r.decide(head, h.Pointer, contract.Decision{
			Subject: t.subject.String(), Old: fieldsOf(from, t.subject).String(), New: fieldsOf(head.State, t.subject).String(),
			Summary: fmt.Sprintf("Change %s in the owner's name, with no log entry for it: %s", t.subject, strings.Join(surplus, "; ")),
		})
	}
}

// divide groups the entries at the indexes into steps.
func (t *trail) divide(indexes []int) {
	var status state.Status
	if it := t.from.Item(t.subject.ID); it != nil {
		status = it.Status
	}
	for _, i := range indexes {
		entry := t.head.State.Log[i]
		e := state.ParseEvent(entry.Event)
		s := step{index: i, entries: []state.LogEntry{entry}, owners: e.By == state.Owner || status.Held()}
		if e.By == state.Owner {
			s.comment = cited(entry.Phase)
		}
		if e.To != "" {
			status = state.Status(e.To)
		}
		if n := len(t.steps); n > 0 && s.comment != 0 && t.steps[n-1].comment == s.comment {
			s.entries = slices.Concat(t.steps[n-1].entries, s.entries)
			t.steps = t.steps[:n-1]
		}
		t.steps = append(t.steps, s)
	}
}

// overtaken reports whether the subject's log cites a later comment before a
// step. An old command, perhaps refused at the time, cannot undo a newer one.
func (t *trail) overtaken(s step) bool {
	return slices.ContainsFunc(t.head.State.Log[:s.index], func(entry state.LogEntry) bool {
		return cited(entry.Phase) > s.comment && state.ParseEvent(entry.Event).Subject == t.subject
	})
}

// A play is the result of taking a trail's steps.
type play struct {
	state *state.State // holds the subject alone
	made  []bool       // for each step, whether the cited comment makes it
}

// play takes the steps from the base: by the commands said in the comment that
// a step cites, if they give its entries, and else by what its entries say.
func (t *trail) play(said map[int64][]contract.Call) play {
	p := play{state: t.isolate(t.from), made: make([]bool, len(t.steps))}
	for i, s := range t.steps {
		if calls, ok := said[s.comment]; ok {
			if next := t.isolate(p.state); t.obey(next, s, calls) {
				p.state, p.made[i] = next, true
				continue
			}
		}
		for _, entry := range s.entries {
			imitate(p.state, entry)
		}
	}
	return p
}

// isolate returns a state with a copy of the subject and nothing else.
func (t *trail) isolate(s *state.State) *state.State {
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

// obey applies to s what calls do to the subject, and reports whether that logs the step.
func (t *trail) obey(s *state.State, step step, calls []contract.Call) bool {
	orders, err := resolve(t.all, calls)
	if err != nil {
		return false
	}
	stamp := state.Stamp{By: state.Owner, Date: step.entries[0].Date, Phase: citation(step.comment)}
	for _, o := range orders {
		if o.doc == t.head && slices.Contains(o.subjects(s), t.subject) && o.run(s, stamp, t.subject.ID) != nil {
			return false
		}
	}
	return slices.Equal(s.Log, step.entries)
}

// imitate applies a log entry to an isolated subject, as far as its text tells how.
func imitate(s *state.State, entry state.LogEntry) {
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

// surplus says what the head holds in the owner's name beyond a play.
//
// The log does not record an agent's commits, debt, verification or notes, so
// no play has them. If an agent worked on the item they are its own affair,
// except that confirming a skip or deferral covers the item as it then is.
func (t *trail) surplus(p play, proving bool) []string {
	played, actual := fieldsOf(p.state, t.subject), fieldsOf(t.head.State, t.subject)
	if t.subject.Kind == state.AboutTheme || t.subject.Kind == state.AboutReport {
		return nil
	}
	if it := t.head.State.Item(t.subject.ID); it != nil {
		if it.By != state.Owner {
			return nil
		}
		worked := slices.ContainsFunc(t.steps, func(s step) bool { return !s.owners })
		if worked && (proving || !it.Status.Held()) {
			agents := []string{"notes", "commits", "verification", "debt"}
			played, actual = played.without(agents...), actual.without(agents...)
		}
		if len(t.steps) == 0 && t.from.Log == nil {
			// A new state: its date of birth is only a guess.
			played, actual = played.without("date"), actual.without("date")
		}
	}
	return actual.changesFrom(played)
}

// summarize says in plain words what a step decides.
func (t *trail) summarize(s step) string {
	text := s.entries[len(s.entries)-1].Event
	e, it := state.ParseEvent(text), t.head.State.Item(t.subject.ID)
	if t.subject.Kind == state.AboutPreference {
		return fmt.Sprintf("Preference %s, %s", t.subject.ID, e.Text)
	}
	if it == nil {
		return fmt.Sprintf("Log this in the owner's name: %q", text)
	}
	what := fmt.Sprintf("Move %s from %s to %s in the owner's name", identify(it), e.From, e.To)
	switch from, to := state.Status(e.From), state.Status(e.To); {
	case to == "":
		what = "Add a note to " + identify(it)
	case to == state.Skipped:
		what = "Skip " + identify(it)
	case to == state.Deferred:
		what = "Defer " + identify(it)
	case from == state.Skipped:
		what = "Unskip " + identify(it)
	case from == state.Deferred:
		what = "Undefer " + identify(it)
	}
	if e.Text == "" {
		return what
	}
	return fmt.Sprintf("%s: %q", what, e.Text)
}
