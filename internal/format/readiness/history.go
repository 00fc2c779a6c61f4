package readiness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/schema"
	"github.com/stateward/stateward/state"
)

var breachRules = map[state.BreachKind]contract.Rule{
	state.LogRewritten:    logRewritten,
	state.IllegalMove:     moveIllegal,
	state.UnloggedMove:    moveUnlogged,
	state.IdentityChanged: identityChanged,
	state.Unverified:      doneUnverified,
	state.NoDebt:          partialNoDebt,
}

// checkHistory records the decisions, rewrites included, that lead from base
// to head, and describes what changed. Base is nil if the change adds the state.
func (r *review) checkHistory(ctx context.Context, base, head *Document) (changes []string, err error) {
	if r.Base == nil || head.State == nil {
		return nil, nil
	}
	var from *state.State
	switch {
	case base == nil:
		changes = []string{fmt.Sprintf("The state is new, with %d items", len(head.State.Items))}
		from, err = r.checkNewState(ctx, head)
	case base.State == nil:
		r.replace(head, audit.Digest(base.data), "the base's version cannot be read ("+base.faults[0].Message+")")
	default:
		from, err = r.checkStart(ctx, base, head)
		if from != nil && from != base.State {
			changes = []string{fmt.Sprintf("The state starts again from a later audit, with %d items", len(from.Items))}
		}
	}
	if err != nil || from == nil || from == head.State {
		return changes, err
	}

	if from.Repo != head.State.Repo {
		r.decide(head, "/repo/default_branch", contract.Decision{
			Key: repoSubject, Old: from.Repo.DefaultBranch, New: head.State.Repo.DefaultBranch,
			Covers: []contract.Coverage{{Subject: contract.Subject{Document: head.id(), Name: repoSubject}, Value: head.State.Repo.DefaultBranch}},
			Summary: fmt.Sprintf(
				"Change the state's default branch from %q to %q", from.Repo.DefaultBranch, head.State.Repo.DefaultBranch),
		})
	}
	r.addCompletions(from, head)
	for _, h := range state.Compare(from, head.State) {
		if len(h.Breaches) > 0 {
			r.rewrite(from, head, h)
		} else {
			r.decideTimeline(from, head, h)
		}
		if change := describe(from, head.State, h.Subject); change != "" {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// decide records a decision at a JSON Pointer of a state.
func (r *review) decide(doc *Document, pointer string, d contract.Decision) {
	line := 1
	if doc.State != nil {
		line = doc.State.Line(pointer)
	}
	d.Title = cmp.Or(d.Title, doc.titleOf(cmp.Or(d.Subject.Name, d.Key)))
	r.Decide(doc.id(), doc.Path, line, d)
}

// checkNewState returns what init would make of a new state's report, and records
// the decisions of the audit that the state brings. If there is no such state,
// it records that and returns nil.
func (r *review) checkNewState(ctx context.Context, head *Document) (*state.State, error) {
	sources, err := head.readSources(ctx)
	if err != nil {
		return nil, err
	}
	if sources[0].report == nil {
		r.replace(head, "", "it is new and its report is missing, edited or not valid")
		return nil, nil
	}
	declined := declinedIn(head.State, sources[0].report)
	first, err := head.firstState(sources[0].report, declined)
	if faults, ok := errors.AsType[schema.Faults](err); ok {
		r.replace(head, "", "it is new and its report allows no state ("+faults[0].Message+")")
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if first.Repo.Label != head.Label {
		r.replace(head, "", fmt.Sprintf("it is new and its report is about %q", first.Repo.Label))
		return nil, nil
	}

	first.Log = nil
	r.decideDeclined(head, sources[0].report, declined)
	decideFromAudit := func(pointer, finding, value string, w wording) {
		findings := sources[0].report.Findings
		f := findings[slices.IndexFunc(findings, func(f audit.Finding) bool { return f.ID == finding })]
		r.decide(head, pointer, contract.Decision{
			Key: finding, Old: fmt.Sprintf("%s %s %q", f.Check, f.Severity, f.Statement), New: value,
			Covers: []contract.Coverage{head.coverDecisionInForce(first, state.Subject{Kind: state.AboutFinding, ID: finding}, nil)},
			Title:  f.Statement, Summary: w.summary, Action: w.action, Reason: w.reason,
		})
	}
	for i, it := range first.Items {
		if it.Status == state.Deferred {
			decideFromAudit(fmt.Sprintf("/items/%d/status", i), it.Finding, fmt.Sprintf("deferred %q", it.Reason),
				findingWording("Defer %s, as the audit report says", &it, string(it.Reason)))
		}
	}
	for i, rejected := range first.NotQueued {
		decideFromAudit(fmt.Sprintf("/not_queued/%d/finding", i), rejected.Finding, fmt.Sprintf("rejected %q", rejected.Note),
			wording{
				summary: fmt.Sprintf("Reject %s (%s, %s), as the audit report says: %q",
					rejected.Finding, rejected.Check, rejected.Severity, rejected.Note),
				action: "Leave out " + thisFinding(rejected.Severity) + ", which was rejected in the audit",
				reason: rejected.Note,
			})
	}
	return first, nil
}

// replace records a state that cannot be compared with anything.
func (r *review) replace(head *Document, old, why string) {
	r.decide(head, "", contract.Decision{
		Key: "state", Old: old, New: textDigest(head.data),
		Subject: contract.Subject{Document: head.id()}, CoversDocument: true,
		Summary: fmt.Sprintf("Accept the whole state %q as it now is, with every skip, deferral and preference in it", head.Label),
		Breaches: contract.Problems{historyUnknown.At(head.Path, 1,
			"the state's history cannot be checked, because %s; only an owner can accept it as it is", why)},
	})
}

func (r *review) checkRemovals() {
	for _, base := range r.bases {
		if withLabel(r.heads, base.Label) == nil {
			r.decide(base, "", contract.Decision{
				Key: "state", Old: textDigest(base.data),
				Subject: contract.Subject{Document: base.id()}, CoversDocument: true,
				Summary: fmt.Sprintf("Remove the state %q, with every skip, deferral and preference in it", base.Label),
				Breaches: contract.Problems{stateRemoved.At(base.Path, 1,
					"the state was deleted or renamed; restore it, since only an owner can end it")},
			})
		}
	}
}

// rewrite records all that happened to a subject with a broken history as one decision.
func (r *review) rewrite(from *state.State, head *Document, h state.History) {
	entries := func(s *state.State, indexes []int) (events []string) {
		for _, i := range indexes {
			events = append(events, fmt.Sprintf("%q", s.Log[i].Event))
		}
		return events
	}
	was, now := fieldsOf(from, h.Subject), fieldsOf(head.State, h.Subject)
	removed, added := entries(from, h.Removed), entries(head.State, h.Added)

	parts := now.changesFrom(was)
	if len(removed) > 0 {
		parts = append(parts, "the log loses "+strings.Join(removed, ", "))
	} else if h.Breaches[0].Kind == state.LogRewritten {
		parts = append(parts, "its log entries change their order")
	}
	if h.Subject == (state.Subject{}) {
		// Later work adds such entries, and must not undo the confirmation.
		// Those that speak for the owner are decisions of their own.
		r.decideTimeline(from, head, h)
	} else if len(added) > 0 {
		parts = append(parts, "the log gains "+strings.Join(added, ", "))
	}

	d := contract.Decision{
		Key: h.Subject.String(), Old: was.String(), New: now.String() + strings.Join(parts, "\n"),
		Summary: fmt.Sprintf("Rewrite %s: %s", h.Subject, strings.Join(parts, "; ")),

		OnlyBreaches: !concernsOwner(from, h.Subject, h.Removed) && !concernsOwner(head.State, h.Subject, h.Added),
	}
	if h.Subject.Kind == state.AboutFinding || h.Subject.Kind == state.AboutPreference {
		// The code is a digest of every field that the head has for the subject, and of its new entries.
		d.Covers = append(head.coverNotes(from, head.State, h.Subject),
			head.coverDecisionInForce(head.State, h.Subject, head.eventsAbout(h.Subject)))
		d.OnlyBreaches = d.OnlyBreaches && !changesOwnersNotes(from, head.State, h.Subject)
	}
	for _, b := range h.Breaches {
		d.Breaches = append(d.Breaches, head.problem(breachRules[b.Kind], b.Pointer, "%s", b.Message))
	}
	r.decide(head, h.Breaches[0].Pointer, d)
}

// concernsOwner reports whether a subject, or one of the log entries at the indexes, is the owner's.
func concernsOwner(s *state.State, subject state.Subject, entries []int) bool {
	it := s.Item(subject.ID)
	return it != nil && it.By == state.Owner || s.Rejection(subject.ID) != nil || subject.Kind == state.AboutPreference ||
		slices.ContainsFunc(entries, func(i int) bool { return state.ParseEvent(s.Log[i].Event).By == state.Owner })
}
