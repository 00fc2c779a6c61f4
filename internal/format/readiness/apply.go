package readiness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/render"
	"github.com/stateward/stateward/state"
)

// Apply implements [contract.Commander].
func (c Contract) Apply(ctx context.Context, snap contract.Snapshot, req contract.Request) (contract.Outcome, error) {
	a := &application{Request: req, snap: snap, before: map[*Document]*state.State{}, shown: map[*Document]bool{}}
	a.CommitScope = c.Name()
	err := a.apply(ctx)
	if faults, ok := errors.AsType[contract.Problems](err); ok {
		err = contract.Refuse("%v", faults)
	}
	if refusal, ok := errors.AsType[*contract.Refusal](err); ok {
		return contract.Outcome{Documents: a.Documents, Refusal: refusal}, nil
	}
	return a.Outcome, err
}

// An application builds the outcome of one request.
type application struct {
	contract.Request
	contract.Outcome
	snap contract.Snapshot

	before map[*Document]*state.State // the documents that were changed, as they were
	shown  map[*Document]bool         // those whose views are wanted
	done   []order                    // one for each subject that was changed
}

func (a *application) apply(ctx context.Context) error {
	docs, err := loadAll(ctx, a.snap)
	if err != nil {
		return err
	}
	if len(docs) == 0 {
		return contract.Refuse("there is no state: I looked for %s/*%s", Folder, stateSuffix)
	}
	orders, err := resolve(docs, a.Calls)
	concerned := slices.DeleteFunc(slices.Clone(docs), func(d *Document) bool {
		return err == nil && !slices.ContainsFunc(orders, func(o order) bool { return o.doc == d })
	})
	for _, d := range concerned {
		a.Documents = append(a.Documents, d.Path)
	}
	if err != nil {
		return err
	}

	changing := slices.DeleteFunc(slices.Clone(orders), order.asks)
	if len(changing) > 0 && !slices.ContainsFunc(changing, func(o order) bool { return !o.recorded(a.Comment) }) {
		for _, o := range changing {
			a.shown[o.doc] = true
		}
		a.show(concerned)
		a.Recorded, a.Fingerprint = true, citations(docs)[a.Comment]
		return nil
	}

	for _, o := range orders {
		if err := a.carryOut(ctx, o, len(docs) > 1); err != nil {
			return err
		}
	}
	for _, d := range concerned {
		if a.before[d] != nil {
			if err := a.publish(ctx, d, len(docs) > 1); err != nil {
				return err
			}
		}
	}
	a.show(concerned)
	a.Fingerprint, a.CommitSubject = citations(docs)[a.Comment], commitSubject(a.done)
	return nil
}

func (a *application) carryOut(ctx context.Context, o order, labelled bool) (err error) {
	d := o.doc
	switch {
	case d.State == nil:
		return d.faults
	case o.Name == "drift":
		return a.answerDrift(ctx, d)
	case o.Name == "next":
		return a.answerNext(ctx, d)
	case o.Name == "status" && o.target == (state.Subject{}):
		a.shown[d] = true
		return nil
	}
	subjects := o.subjects(d.State)
	if len(subjects) == 0 {
		return contract.Refuse("%s has no item that %s applies to", o.target, o.Name)
	}
	if o.Name == "status" {
		return a.answerStatus(d, subjects)
	}

	if a.before[d] == nil {
		if a.before[d], err = state.Parse(d.data); err != nil {
			return err
		}
	}
	stamp := state.Stamp{By: state.Owner, Date: a.Now.UTC().Format(time.DateOnly), Phase: contract.Citation(a.Comment)}
	for _, o.target = range subjects {
		err := o.run(d.State, stamp, o.target.ID)
		if cause, ok := errors.AsType[*state.Refusal](err); ok {
			err = contract.Refuse("%v", cause)
		}
		if refusal, ok := errors.AsType[*contract.Refusal](err); ok {
			refusal.Try = o.alternatives(labelled)
		}
		if err != nil {
			return err
		}
		a.done = append(a.done, o)
	}
	return nil
}

// publish adds a changed document to the outcome.
func (a *application) publish(ctx context.Context, d *Document, labelled bool) error {
	edits, err := d.Edits(ctx)
	if err != nil {
		return err
	}
	a.Edits = append(a.Edits, edits...)
	described := map[state.Subject]bool{}
	for _, o := range a.done {
		if o.doc != d || described[o.target] {
			continue
		}
		described[o.target] = true
		change := describe(a.before[d], d.State, o.target)
		if change == "" {
			change = o.target.String() + ": back as it was"
		}
		if labelled {
			change = d.Label + ", " + change
		}
		a.Changes = append(a.Changes, change)
	}
	a.shown[d] = true
	return nil
}

// show adds the views that are wanted, as the documents now are.
func (a *application) show(docs []*Document) {
	for _, d := range docs {
		if a.shown[d] {
			a.Views = append(a.Views, contract.View{Path: d.ViewPath, Markdown: render.Body(d.State)})
		}
	}
}

// commitSubject names the commands and their findings. A preference's key is a user's text, so it stays out.
func commitSubject(done []order) string {
	const longest = 50
	var b strings.Builder
	for i, o := range done {
		id := o.target.ID
		if o.target.Kind == state.AboutPreference {
			id = "a preference"
		}
		verb := map[string]string{"pref": "set", "pref unset": "unset", "set-status": "move", "theme": "move"}[o.Name]
		switch {
		case i > 0 && o.Name == done[i-1].Name:
			b.WriteString(", " + id)
		case verb != "":
			fmt.Fprintf(&b, "; %s %s", verb, id)
		default:
			fmt.Fprintf(&b, "; %s %s", o.Name, id)
		}
	}
	if b.Len() > longest {
		return fmt.Sprintf("record %d decisions", len(done))
	}
	return strings.TrimPrefix(b.String(), "; ")
}
