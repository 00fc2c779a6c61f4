package readiness

import (
	"reflect"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

// An undoing takes decisions about findings, preferences and other parts out of a copy of one state.
type undoing struct {
	from, to *state.State // see [startingPoints]
	head     *Document
	all      []*Document // of the head
	draft    *state.State
	extent   contract.Extent

	histories []state.History // nil until they are needed
	dropped   []int           // the indexes of the head's log entries that go
	returning []int           // the indexes of the base's log entries that come back
}

func (u *undoing) historyOf(subject state.Subject) state.History {
	if u.histories == nil {
		u.histories = state.Compare(u.from, u.head.State)
	}
	if i := slices.IndexFunc(u.histories, func(h state.History) bool { return h.Subject == subject }); i >= 0 {
		return u.histories[i]
	}
	return state.History{Subject: subject}
}

// takeBack removes some decisions about one subject.
func (u *undoing) takeBack(subject state.Subject, decisions []contract.Decision) {
	h := u.historyOf(subject)
	isBroken := len(h.Breaches) > 0
	hasSteps := subject.Kind == state.AboutFinding || subject.Kind == state.AboutPreference
	isOnlyTitle := subject.Kind == state.AboutTheme && !isBroken &&
		!slices.ContainsFunc(decisions, func(d contract.Decision) bool { return d.MadeBy != nil })
	switch {
	case subject.Kind == state.AboutRepo:
		u.draft.Repo = u.to.Repo
	case isOnlyTitle:
		u.draft.Theme(subject.ID).Title = u.to.Theme(subject.ID).Title
	case hasSteps && !isBroken && u.extent != contract.WholeSubject && !u.startsAnew(subject):
		u.dropSteps(h, decisions)
	default:
		u.dropHistory(h)
		u.copyValue(u.to, subject)
	}
}

// startsAnew reports whether a finding of a new state gets another start than its log has, so that none of its steps fits.
func (u *undoing) startsAnew(subject state.Subject) bool {
	return !reflect.DeepEqual(u.from.Item(subject.ID), u.to.Item(subject.ID))
}

// dropHistory gives a subject the log entries that it has in the base.
// Of the entries that are about no part, those of agents stay.
func (u *undoing) dropHistory(h state.History) {
	isRewritten := slices.ContainsFunc(h.Breaches, func(b state.Breach) bool { return b.Kind == state.LogRewritten })
	for _, entry := range u.head.entriesAbout(h.Subject) {
		isNew := slices.Contains(h.Added, entry.index)
		isAgentsRemark := h.Subject == (state.Subject{}) && entry.event.By != state.Owner
		if isNew && !isAgentsRemark || !isNew && isRewritten {
			u.dropped = append(u.dropped, entry.index)
		}
	}
	for i, entry := range u.to.Log {
		if isRewritten && strings.Contains(entry.Event, h.Subject.ID) && state.ParseEvent(entry.Event).Subject == h.Subject {
			u.returning = append(u.returning, i)
		}
	}
}

// copyValue gives a subject the value that it has in another state, or removes it if that lacks it.
func (u *undoing) copyValue(source *state.State, subject state.Subject) {
	s, id := u.draft, subject.ID
	switch subject.Kind {
	case state.AboutFinding:
		s.Items = copyElement(s.Items, source.Items, func(it state.Item) bool { return it.Finding == id })
		s.NotQueued = copyElement(s.NotQueued, source.NotQueued, func(r state.Rejection) bool { return r.Finding == id })
	case state.AboutPreference:
		s.Preferences = copyElement(s.Preferences, source.Preferences, func(p state.Preference) bool { return p.Key == id })
	case state.AboutTheme:
		s.Themes = copyElement(s.Themes, source.Themes, func(t state.Theme) bool { return t.ID == id })
	case state.AboutReport:
		s.SourceReports = copyElement(s.SourceReports, source.SourceReports, func(r state.SourceReport) bool { return r.Path == id })
	default: // the other subjects have no value in a list
	}
}

// copyElement makes the element of a list that matches the same as that of another list. Either may lack it.
func copyElement[T any](list, source []T, matches func(T) bool) []T {
	at, from := slices.IndexFunc(list, matches), slices.IndexFunc(source, matches)
	switch {
	case from < 0:
		return slices.DeleteFunc(list, matches)
	case at < 0:
		return slices.Insert(list, min(from, len(list)), source[from])
	}
	list[at] = source[from]
	return list
}

// dropSteps removes the steps that are among some decisions, and the agent's moves that relied on them.
// It changes nothing if a step of the owner's that should stay relies on one that would go.
func (u *undoing) dropSteps(h state.History, decisions []contract.Decision) {
	t := &timeline{subject: h.Subject, from: u.from, head: u.head, all: u.all}
	t.groupSteps(h)

	var kept, gone []step
	status := t.statusBefore()
	left := slices.Clone(decisions) // in the end, those that are about values and not about steps
	for i, s := range t.steps {
		own := t.stepDecision(i)
		at := slices.IndexFunc(left, func(d contract.Decision) bool {
			line := max(1, u.head.State.Line(logPointer(s.index)))
			return s.needsOwner && d.Key == own.Key && d.New == own.New && d.Comment == own.Comment && d.Line == line
		})
		start, end := s.span(status)
		reliesOnGone := start != status || h.Subject.Kind == state.AboutPreference
		switch {
		case at >= 0:
			gone, left = append(gone, s), slices.Delete(left, at, at+1)
		case len(gone) == 0 || !reliesOnGone:
			kept, status = append(kept, s), end
		case s.needsOwner:
			return
		default:
			gone = append(gone, s)
		}
	}

	for _, s := range gone {
		last := slices.Index(h.Added, s.index)
		u.dropped = append(u.dropped, h.Added[last+1-len(s.entries):last+1]...)
	}
	if len(kept) == 0 {
		u.copyValue(u.to, h.Subject)
		return
	}
	t.steps = kept
	result := t.replay(nil).state
	if p := result.Preference(h.Subject.ID); p != nil {
		p.By = state.Owner
	}
	if it := result.Item(h.Subject.ID); it != nil {
		addUnlogged(it, u.head.State.Item(h.Subject.ID), gone, len(left) == 0)
	}
	u.copyValue(result, h.Subject)
}

// span returns the statuses from which and to which a step moves its item. Both are the given one if it makes no move.
func (s step) span(status state.Status) (from, to state.Status) {
	from, to = status, status
	moved := false
	for _, entry := range s.entries {
		if e := state.ParseEvent(entry.Event); e.To != "" {
			if !moved {
				from = state.Status(e.From)
			}
			to, moved = state.Status(e.To), true
		}
	}
	return from, to
}

// addUnlogged gives a replayed item what the steps that are kept have left in the head, and the log does not tell.
// TextsStand is false if the head's reason or notes are themselves taken back.
func addUnlogged(it, head *state.Item, gone []step, textsStand bool) {
	it.Commits, it.Verification, it.Debt = head.Commits, head.Verification, head.Debt
	if !textsStand {
		return
	}
	if !slices.ContainsFunc(gone, func(s step) bool { return s.decides }) {
		it.Reason = head.Reason
	}
	notes := head.Notes
	for _, s := range gone {
		for _, entry := range s.entries {
			if e := state.ParseEvent(entry.Event); isNoteEvent(e) {
				at := strings.LastIndex(notes, e.Text)
				if at < 0 {
					return // The log has cut the note, so the replayed notes must do.
				}
				notes = strings.TrimSpace(strings.TrimSpace(notes[:at]) + notes[at+len(e.Text):])
			}
		}
	}
	it.Notes = notes
}

// finish writes the draft's log.
func (u *undoing) finish() {
	log := []state.LogEntry{}
	for i, entry := range u.head.State.Log {
		if !slices.Contains(u.dropped, i) {
			log = append(log, entry)
		}
	}
	slices.Sort(u.returning)
	for _, i := range u.returning {
		log = slices.Insert(log, min(i, len(log)), u.to.Log[i])
	}
	u.draft.Log = log
}
