package readiness

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

// A Trunk is a state as the integration branch has it. The owner decides there while an agent
// works on another branch, so the agent's own copy may be out of date. The zero Trunk has decided nothing.
type Trunk struct {
	branch string
	state  *state.State
}

// ReadTrunk returns the document's state at the tip of a branch. If that has no valid one, the result is the zero Trunk.
func (d *Document) ReadTrunk(ctx context.Context, branch string, tip contract.Snapshot) (Trunk, error) {
	theirs, err := Open(ctx, tip, d.Label)
	if errors.As(err, new(contract.Problems)) || errors.As(err, new(*contract.Refusal)) {
		return Trunk{}, nil
	}
	if err != nil {
		return Trunk{}, err
	}
	return Trunk{branch: branch, state: theirs.State}, nil
}

// CheckMove returns a [*contract.Refusal] if the owner has moved a finding on the trunk, and our state lacks that.
// Any move of ours would then conflict with the owner's. It also refuses if the trunk has gone on to a later audit.
func (t Trunk) CheckMove(ours *state.State, finding string) error {
	switch {
	case t.state != nil && audit.Continues(t.state, ours):
		return contract.Refuse("on the branch %s the state is from a later audit, in which the findings have other numbers; "+
			"merge that branch, then run `stateward next`", t.branch)
	case t.state == nil || !fromSameAudit(ours, t.state):
		return nil
	}
	subject := state.Subject{Kind: state.AboutFinding, ID: finding}
	unmerged := missingEntries(entriesBySubject(t.state)[subject], entriesBySubject(ours)[subject])
	if !t.ownerMoved(finding, unmerged) {
		return nil
	}
	it := t.state.Item(finding)
	decided := fmt.Sprintf("the owner has moved %s to %s", finding, it.Status)
	if it.Reason != "" {
		decided += fmt.Sprintf(" (%s)", it.Reason)
	}
	return contract.Refuse("%s on the branch %s; merge that branch, then run `stateward next`", decided, t.branch)
}

// CheckContinue returns a [*contract.Refusal] unless a later audit may replace our state. The check
// compares the result with the trunk's state, so ours must be from the same audit, and lack nothing of it.
func (t Trunk) CheckContinue(ours *state.State) error {
	switch {
	case t.state == nil:
	case audit.Continues(ours, t.state):
		return contract.Refuse("this branch has continued from %s already, and a pull request can do that only once; merge it into %s first, "+
			"or go back with `%s`, commit, and run this again", ours.SourceReports[0].Path, t.branch, restoreCommand(t.branch, ours))
	case missingEntries(t.state.Log, ours.Log) != nil:
		return contract.Refuse("the state on the branch %s has changes that this one lacks, and they would be lost; "+
			"merge that branch, then run this again", t.branch)
	}
	return nil
}

// ownerMoved reports whether some of the trunk's entries about a finding hold a move
// of the owner's, and leave the finding elsewhere than they found it.
func (t Trunk) ownerMoved(finding string, entries []state.LogEntry) bool {
	var start state.Status
	byOwner := false
	for _, entry := range slices.Backward(entries) {
		if e := state.ParseEvent(entry.Event); e.To != "" {
			start, byOwner = state.Status(e.From), byOwner || e.By == state.Owner
		}
	}
	it := t.state.Item(finding)
	return byOwner && it != nil && it.Status != start
}

// applyTo returns a copy of our state with what the owner has said only on the trunk, and a sentence for each
// such entry. The copy is for planning, and must not be saved: only a merge joins the two logs properly.
func (t Trunk) applyTo(ours *state.State) (_ *state.State, unmerged []string) {
	switch {
	case t.state == nil:
		return ours, nil
	case !fromSameAudit(ours, t.state) && audit.Continues(ours, t.state):
		return ours, nil // It is we who are ahead.
	case !fromSameAudit(ours, t.state):
		return ours, []string{fmt.Sprintf("On %s the state is from another audit, %s, in which the findings have other numbers.",
			t.branch, t.state.SourceReports[0].Path)}
	}
	heeding := *ours
	heeding.Items, heeding.Preferences, heeding.Log = slices.Clone(ours.Items), slices.Clone(ours.Preferences), slices.Clone(ours.Log)
	lacking := make(map[state.Subject][]state.LogEntry)
	var subjects []state.Subject // those about which the owner has said something, in the log's order
	for _, entry := range missingEntries(t.state.Log, ours.Log) {
		e := state.ParseEvent(entry.Event)
		lacking[e.Subject] = append(lacking[e.Subject], entry)
		if e.By != state.Owner {
			continue
		}
		heeding.Log = append(heeding.Log, entry)
		unmerged = append(unmerged, fmt.Sprintf("On %s: %s", t.branch, entry.Event))
		if !slices.Contains(subjects, e.Subject) {
			subjects = append(subjects, e.Subject)
		}
	}
	for _, subject := range subjects {
		if subject.Kind == state.AboutPreference {
			heeding.Preferences = slices.DeleteFunc(heeding.Preferences, func(p state.Preference) bool { return p.Key == subject.ID })
			if p := t.state.Preference(subject.ID); p != nil {
				heeding.Preferences = append(heeding.Preferences, *p)
			}
		}
		if it := heeding.Item(subject.ID); it != nil && t.ownerMoved(subject.ID, lacking[subject]) {
			*it = *t.state.Item(subject.ID)
		}
	}
	return &heeding, unmerged
}

// fromSameAudit reports whether two states were made from one report, so that a finding's id means the same in both.
func fromSameAudit(a, b *state.State) bool {
	return a.SourceReports[0].SHA256 == b.SourceReports[0].SHA256
}

// missingEntries returns those of some log entries that another log lacks.
func missingEntries(entries, other []state.LogEntry) []state.LogEntry {
	have := make(map[state.LogEntry]int, len(other))
	for _, entry := range other {
		have[entry]++
	}
	var missing []state.LogEntry
	for _, entry := range entries {
		if have[entry]--; have[entry] < 0 {
			missing = append(missing, entry)
		}
	}
	return missing
}
