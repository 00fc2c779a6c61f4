package readiness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

// addCompletions records each finding that the change marks as done, so that an owner can reject that.
func (r *review) addCompletions(from *state.State, head *Document) {
	for i, it := range head.State.Items {
		if was := from.Item(it.Finding); it.Status != state.Done || was != nil && was.Status == state.Done {
			continue
		}
		subject := state.Subject{Kind: state.AboutFinding, ID: it.Finding}
		isOwnersMove := func(e state.Event) bool { return state.Status(e.To) == state.Done && e.By == state.Owner }
		if slices.ContainsFunc(head.eventsAbout(subject), isOwnersMove) {
			continue // That is a decision already.
		}
		d := contract.Decision{
			Document: head.id(), Key: it.Finding + " done", Old: identity(head.State, subject),
			Subject: head.subject(subject), Title: it.Statement, Summary: "Accept " + identify(&it) + " as done",
			File: head.Path, Line: head.State.Line(fmt.Sprintf("/items/%d/status", i)),
		}
		if v := it.Verification; v != nil {
			d.New = fmt.Sprintf("%q %q", v.Command, v.Result)
			d.Details = []string{fmt.Sprintf("It was verified by %q, with the result %q", v.Command, v.Result)}
		}
		r.Completions = append(r.Completions, d)
	}
}

// TakeBack implements [contract.Format].
func (Format) TakeBack(ctx context.Context, req contract.TakeBack, base, head *States) ([]contract.Edit, error) {
	r, err := startReview(ctx, req.Change, base, head)
	if err != nil {
		return nil, err
	}
	var files []string       // to restore as they are
	var restored []*Document // the states among them
	var labels []string      // of the states that lose only a part
	var mentioned []string   // the files about which AGENTS.md must say what it did
	rewordsAgents := false
	for _, d := range req.Decisions {
		label, isInState := strings.CutPrefix(d.Subject.Document, Folder+"/")
		switch {
		case d.Subject.Document == agentsPath:
			rewordsAgents = true
		case !isInState && !req.Touched.Has(d.File): // an old look-alike that AGENTS.md now points at
			mentioned = append(mentioned, d.File)
		case !isInState:
			files = append(files, d.File)
		case strings.HasPrefix(d.Subject.Name, reportFilePrefix):
			files = append(files, d.Breaches[0].File)
		case isWholeState(d.Subject):
			restored = append(restored, withLabel(r.bases, label), withLabel(r.heads, label))
		case !slices.Contains(labels, label):
			labels = append(labels, label)
		}
	}
	restored = slices.DeleteFunc(restored, func(d *Document) bool { return d == nil })
	ofStates, err := r.filesOf(ctx, restored)
	if err != nil {
		return nil, err
	}
	edits, err := req.Restore(ctx, append(files, ofStates...)...)
	if err != nil {
		return nil, err
	}
	for _, label := range labels {
		if slices.ContainsFunc(restored, func(d *Document) bool { return d.Label == label }) {
			continue
		}
		ofState, err := r.takeBackParts(ctx, req, label)
		if err != nil {
			return nil, err
		}
		edits = append(edits, ofState...)
	}
	for _, d := range restored {
		mentioned = append(mentioned, d.ViewPath)
	}
	ofAgents, err := r.restoreAgents(ctx, rewordsAgents, mentioned)
	return append(edits, ofAgents...), err
}

// filesOf returns the files of some states, and for those of the base all that they need beside them.
func (r *review) filesOf(ctx context.Context, docs []*Document) ([]string, error) {
	var files []string
	for _, d := range docs {
		files = append(files, d.Path, d.ViewPath)
		if !slices.Contains(r.bases, d) {
			continue
		}
		reports, err := d.reportFiles(ctx)
		if err != nil {
			return nil, err
		}
		for _, report := range reports {
			files = append(files, report.path)
		}
		if len(r.heads) == 0 {
			files = append(files, readmePath)
		}
	}
	return files, nil
}

// takeBackParts returns the edits that take back the decisions about parts of one state, and render its view again.
func (r *review) takeBackParts(ctx context.Context, req contract.TakeBack, label string) ([]contract.Edit, error) {
	base, head := withLabel(r.bases, label), withLabel(r.heads, label)
	if head == nil || head.State == nil {
		return nil, nil
	}
	from, to, err := startingPoints(ctx, req, base, head)
	if from == nil || to == nil {
		return nil, err
	}
	draft := head.unread()
	if err := draft.load(ctx, state.Parse); err != nil {
		return nil, err
	}

	u := &undoing{from: from, to: to, head: head, all: r.heads, draft: draft.State, extent: req.Extent}
	for _, subject := range req.Subjects() {
		if subject.Document != head.id() {
			continue
		}
		if part, ok := partNamed(subject.Name); ok {
			u.takeBack(part, req.About(subject))
		} else if subject.Name == "framework" {
			draft.State.Framework = to.Framework
		}
	}
	u.finish()

	rewritesView := req.About(contract.Subject{Document: head.id(), Name: "view"})
	if base != nil && isSameState(base.State, draft.State) {
		return req.Restore(ctx, head.Path, head.ViewPath)
	}
	if isSameState(head.State, draft.State) && len(rewritesView) == 0 {
		return nil, nil
	}
	edits, err := draft.Edits(ctx)
	if errors.As(err, new(contract.Problems)) {
		return nil, nil // The state would not be valid without these decisions, so they stay.
	}
	return edits, err
}

// isSameState reports whether two states say the same, whatever tool last wrote them.
func isSameState(a, b *state.State) bool {
	other := *b
	other.LastFramework = a.LastFramework
	first, firstErr := a.Digest()
	second, secondErr := other.Digest()
	return firstErr == nil && secondErr == nil && first == second
}

// startingPoints returns the state from which the head's log starts, and the one to which subjects return.
// They differ only for a new state, if what its audit decided is taken back. Both are nil if there is none.
func startingPoints(ctx context.Context, req contract.TakeBack, base, head *Document) (from, to *state.State, _ error) {
	if base != nil {
		c, err := continuation(ctx, base, head)
		if c != nil {
			return c.State, c.State, nil
		}
		return base.State, base.State, err
	}
	sources, err := head.readSources(ctx)
	if err != nil || sources[0].report == nil {
		return nil, nil, err
	}
	report := sources[0].report
	declined := declinedIn(head.State, report)
	wanted := slices.Clone(declined)
	for _, d := range req.Decisions {
		switch {
		case d.Subject.Document != head.id():
		case d.Declines:
			wanted = slices.DeleteFunc(wanted, func(finding string) bool { return finding == d.Subject.Name })
		case d.Key == d.Subject.Name && d.MadeBy == nil && d.Breaches == nil: // It is neither a step of the log nor a rewrite.
			wanted = append(wanted, d.Subject.Name)
		}
	}
	from, fromErr := head.firstState(report, declined)
	to, toErr := head.firstState(report, wanted)
	if fromErr != nil || toErr != nil {
		return nil, nil, nil // The report allows no such state, so the decisions stay.
	}
	from.Log, to.Log = nil, nil
	return from, to, nil
}
