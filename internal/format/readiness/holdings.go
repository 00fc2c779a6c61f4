package readiness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

// repoSubject is the name of the subject that stands for a state's default branch.
const repoSubject = "repo"

// laterTitles are the titles that the framework gives to two themes from its release 0.4.0 on.
var laterTitles = map[string]string{"T3": "Secrets and environment variables", "T4": "CI parity, Git hooks and commit messages"}

// Holdings implements [contract.Format].
func (Format) Holdings(ctx context.Context, states *States, _ contract.Paths) (contract.Holdings, error) {
	docs, err := states.read(ctx)
	if err != nil {
		return contract.Holdings{}, err
	}
	var holdings contract.Holdings
	for _, d := range docs {
		s := d.State
		if s == nil {
			holdings.Unreadable = append(holdings.Unreadable, d.id())
			s = d.olderState() // a change that upgrades it must keep what it holds
		}
		if s != nil {
			holdings.List = append(holdings.List, d.holdings(s)...)
		}
	}
	return holdings, nil
}

// id returns the name by which decisions and holdings refer to the document.
func (d *Document) id() string { return Folder + "/" + d.Label }

// subject returns the engine's name for one part of the document.
func (d *Document) subject(part state.Subject) contract.Subject {
	return contract.Subject{Document: d.id(), Name: part.String()}
}

// olderState reads a document of an older schema version, or returns nil if it is none.
// The result says nothing true about the reports, of which no holding is made.
func (d *Document) olderState() *state.State {
	s, err := state.Upgrade(d.data, func(string) (state.Tool, string, error) {
		return state.Tool{Release: state.Release}, strings.Repeat("0", 64), nil
	})
	if err != nil || s.Repo.Label != d.Label {
		return nil
	}
	return s
}

// holdings returns all that the owner holds in a state of this document.
func (d *Document) holdings(s *state.State) []contract.Holding {
	var all []contract.Holding
	add := func(pointer string, holdings ...contract.Holding) {
		for _, h := range holdings {
			h.File, h.Line = d.Path, s.Line(pointer)
			all = append(all, h)
		}
	}
	events := eventsBySubject(s)
	addSubject := func(pointer string, kind state.SubjectKind, id string) {
		subject := state.Subject{Kind: kind, ID: id}
		add(pointer, d.holdingsOf(s, subject, events[subject])...)
	}
	for i, it := range s.Items {
		addSubject(fmt.Sprintf("/items/%d/status", i), state.AboutFinding, it.Finding)
	}
	for i, rejected := range s.NotQueued {
		addSubject(fmt.Sprintf("/not_queued/%d/finding", i), state.AboutFinding, rejected.Finding)
	}
	for i, p := range s.Preferences {
		addSubject(fmt.Sprintf("/preferences/%d/key", i), state.AboutPreference, p.Key)
	}
	for i, t := range s.Themes {
		if t.Title != audit.ThemeTitle(i) && t.Title != laterTitles[t.ID] {
			subject := d.subject(state.Subject{Kind: state.AboutTheme, ID: t.ID})
			h := newHolding(subject, "a title of its own for theme "+t.ID, fmt.Sprintf("%q", t.Title))
			h.Aspect = "title"
			add(fmt.Sprintf("/themes/%d/title", i), h)
		}
	}
	for i, entry := range s.Log {
		if skip, found := audit.RememberedSkip(entry); found {
			subject := contract.Subject{Document: d.id(), Name: skip.Key}
			add(logPointer(i), newHolding(subject, "the skip of "+skip.Key+" in later audits", fmt.Sprintf("skipped because %q", skip.Reason)))
		}
	}

	// These two come and go with the state itself.
	branch := newHolding(contract.Subject{Document: d.id(), Name: repoSubject}, "the state's default branch", s.Repo.DefaultBranch)
	branch.AgentMayAdd, branch.AgentMayRemove = true, true
	add("/repo/default_branch", branch)
	creator := newHolding(contract.Subject{Document: d.id(), Name: "framework"}, "the tool that created the state", s.Framework.String())
	creator.AgentMayAdd, creator.AgentMayRemove = true, true
	add("/framework", creator)
	return all
}

func newHolding(subject contract.Subject, name, text string) contract.Holding {
	return contract.Holding{Subject: subject, Name: name, Text: text, Value: text}
}

// holdingsOf returns what the owner holds of one finding or preference, given the log's events about it.
func (d *Document) holdingsOf(s *state.State, subject state.Subject, events []state.Event) []contract.Holding {
	var holdings []contract.Holding
	if name, text := decisionInForce(s, subject, events); text != "" {
		holdings = append(holdings, newHolding(d.subject(subject), name, text))
	}
	if it := s.Item(subject.ID); it != nil {
		for _, note := range loggedOwnerNotes(it, events) {
			h := newHolding(d.subject(subject), "the owner's note on "+it.Finding, fmt.Sprintf("%q", note))
			h.Aspect, h.IsNote = "note "+note, true
			holdings = append(holdings, h)
		}
	}
	return holdings
}

// decisionInForce names and spells out the owner's decision that is in force about a subject.
// Both results are empty if there is none.
func decisionInForce(s *state.State, subject state.Subject, events []state.Event) (name, text string) {
	if subject.Kind == state.AboutPreference {
		if p := s.Preference(subject.ID); p != nil {
			return "the preference " + p.Key, fmt.Sprintf("%q, because %q", p.Value, p.Reason)
		}
		return "", ""
	}
	if r := s.Rejection(subject.ID); r != nil {
		return "the rejection of " + r.Finding, fmt.Sprintf("rejected (%s, %s), with the note %q", r.Check, r.Severity, r.Note)
	}
	it := s.Item(subject.ID)
	switch {
	case it == nil:
		return "", ""
	case it.Status == state.Skipped:
		name = "the skip of "
	case it.Status == state.Deferred:
		name = "the deferral of "
	case isBlockedByOwner(it, events):
		name = "the owner's block of "
	default:
		return "", ""
	}
	return name + it.Finding, fmt.Sprintf("%s because %q (%s, %s: %q)", it.Status, it.Reason, it.Check, it.Severity, it.Statement)
}

// coverDecisionInForce says that a decision leaves the owner's standing decision about a subject as a state has it.
func (d *Document) coverDecisionInForce(s *state.State, subject state.Subject, events []state.Event) contract.Coverage {
	_, text := decisionInForce(s, subject, events)
	return contract.Coverage{Subject: d.subject(subject), Value: text}
}

// coverNotes says that a decision takes the owner's notes on a subject from one state to another.
func (d *Document) coverNotes(from, to *state.State, subject state.Subject) []contract.Coverage {
	var covers []contract.Coverage
	kept := make(map[string]bool)
	for _, h := range d.holdingsOf(to, subject, eventsAbout(to, subject)) {
		if h.IsNote {
			kept[h.Aspect] = true
			covers = append(covers, contract.Coverage{Subject: h.Subject, Aspect: h.Aspect, Value: h.Value})
		}
	}
	for _, h := range d.holdingsOf(from, subject, eventsAbout(from, subject)) {
		if h.IsNote && !kept[h.Aspect] {
			covers = append(covers, contract.Coverage{Subject: h.Subject, Aspect: h.Aspect})
		}
	}
	return covers
}

// coverAddedNote says that a decision adds the note that a log entry quotes.
func (d *Document) coverAddedNote(e state.Event) contract.Coverage {
	return contract.Coverage{Subject: d.subject(e.Subject), Aspect: "note " + e.Text, Value: fmt.Sprintf("%q", e.Text)}
}

func eventsBySubject(s *state.State) map[state.Subject][]state.Event {
	events := make(map[state.Subject][]state.Event)
	for _, entry := range s.Log {
		e := state.ParseEvent(entry.Event)
		events[e.Subject] = append(events[e.Subject], e)
	}
	return events
}

func eventsAbout(s *state.State, subject state.Subject) []state.Event {
	var events []state.Event
	for _, entry := range s.Log {
		if !strings.Contains(entry.Event, subject.ID) {
			continue // which is much quicker to see than parsing it
		}
		if e := state.ParseEvent(entry.Event); e.Subject == subject {
			events = append(events, e)
		}
	}
	return events
}

// isBlockedByOwner reports whether an item is blocked, and the owner blocked it.
// The log's last move says who did, since a note overwrites the item's own "by".
func isBlockedByOwner(it *state.Item, events []state.Event) bool {
	if it == nil || it.Status != state.Blocked {
		return false
	}
	for _, e := range slices.Backward(events) {
		if e.To != "" {
			return e.By == state.Owner
		}
	}
	return it.By == state.Owner
}

// CheckOwnersBlock returns a [*contract.Refusal] if an agent would lift a block that the owner set.
func CheckOwnersBlock(s *state.State, by state.Actor, finding string, to state.Status) error {
	it := s.Item(finding)
	events := eventsAbout(s, state.Subject{Kind: state.AboutFinding, ID: finding})
	if by == state.Owner || to == state.Blocked || !isBlockedByOwner(it, events) {
		return nil
	}
	return contract.Refuse("the owner blocked %s, and only the owner can lift that; stop and ask the owner to comment "+
		"`/unblock %s`, or pass --by owner if they have decided so", finding, finding)
}
