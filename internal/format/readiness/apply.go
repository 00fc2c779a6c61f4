package readiness

import (
	"cmp"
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

// Apply implements [contract.Format].
func (Format) Apply(ctx context.Context, states *States, req contract.Request) (contract.Outcome, error) {
	d := &draft{Request: req, stored: states, shown: map[*Document]bool{}}
	outcome, err := handlers().Apply(ctx, d, req.Calls)
	outcome.Subjects = d.subjects
	return outcome, err
}

// A draft is the states as one comment changes them. It implements [kit.Draft].
type draft struct {
	contract.Request
	stored *States // as they were before the comment

	docs      []*Document        // copies of all of them
	concerned []*Document        // those that the comment is about
	shown     map[*Document]bool // those whose views the reply shows
	done      []action           // one for each subject that was changed
	answers   []string
	subjects  []contract.Subject // that the comment decides
}

// labelled reports whether a finding must be named with its state's label.
func (d *draft) labelled() bool { return len(d.docs) > 1 }

func (d *draft) Open(ctx context.Context) (recorded bool, err error) {
	if d.docs, err = d.stored.copies(ctx); err != nil {
		return false, err
	}
	if len(d.docs) == 0 {
		return false, contract.Refuse("there is no state: I looked for %s/*%s", Folder, stateSuffix)
	}
	actions, err := resolve(d.docs, d.Calls)
	if err != nil {
		d.concerned = d.docs
		return false, err
	}
	for _, doc := range d.docs {
		if slices.ContainsFunc(actions, func(a action) bool { return a.doc == doc }) {
			d.concerned = append(d.concerned, doc)
		}
	}

	d.subjects = decidedSubjects(actions)

	// A citation alone is not enough, or an agent could block a command by citing it somewhere else.
	changing := slices.DeleteFunc(actions, action.isQuery)
	if len(changing) == 0 || slices.ContainsFunc(changing, func(a action) bool { return !a.recorded(d.Comment) }) {
		return false, nil
	}
	for _, a := range changing {
		d.shown[a.doc] = true
	}
	return true, nil
}

func (d *draft) Documents() []string {
	var paths []string
	for _, doc := range d.concerned {
		paths = append(paths, doc.Path)
	}
	return paths
}

// run carries out a call for each thing that it names.
func (d *draft) run(ctx context.Context, call contract.Call) error {
	actions, err := resolve(d.docs, []contract.Call{call})
	if err != nil {
		return err
	}
	for _, a := range actions {
		switch {
		case a.doc.State == nil:
			err = a.doc.faults
		case a.isQuery():
			err = a.command.answer(d, ctx, a)
		default:
			err = d.move(a)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// move makes an action's moves in the owner's name.
func (d *draft) move(a action) error {
	if d.isMetByTakingBack(a) {
		d.shown[a.doc] = true
		return nil
	}
	subjects, err := a.requireSubjects()
	if err != nil {
		return err
	}
	stamp := state.Stamp{By: state.Owner, Date: d.Now.UTC().Format(time.DateOnly), Phase: contract.Citation(d.Comment)}
	for _, subject := range subjects {
		a.target = subject
		err := a.run(a.doc.State, stamp, subject.ID)
		if cause, ok := errors.AsType[*state.Refusal](err); ok {
			err = contract.Refuse("%v", cause)
		}
		if refusal, ok := errors.AsType[*contract.Refusal](err); ok {
			refusal.Try = a.alternatives(d.labelled())
		}
		if err != nil {
			return err
		}
		d.done = append(d.done, a)
	}
	return nil
}

// requireSubjects returns what an action applies to, or a refusal if that is nothing.
func (a action) requireSubjects() ([]state.Subject, error) {
	subjects := a.subjects(a.doc.State)
	if len(subjects) == 0 {
		return nil, contract.Refuse("%s has no item that %s applies to", a.named(), a.Name)
	}
	return subjects, nil
}

func (d *draft) Finish(ctx context.Context) (contract.Outcome, error) {
	before, err := d.stored.read(ctx)
	if err != nil {
		return contract.Outcome{}, err
	}
	outcome := contract.Outcome{Answers: d.answers, Fingerprint: citations(d.docs)[d.Comment], CommitSubject: commitSubject(d.done)}
	for _, doc := range d.concerned {
		changes := d.changesTo(doc, withLabel(before, doc.Label).State)
		if len(changes) > 0 {
			edits, err := doc.Edits(ctx)
			if err != nil {
				return contract.Outcome{}, err
			}
			outcome.Edits = append(outcome.Edits, edits...)
			outcome.Changes = append(outcome.Changes, changes...)
		}
		if len(changes) > 0 || d.shown[doc] {
			view := contract.View{Path: doc.ViewPath, Markdown: render.Body(doc.State), Progress: render.Progress(doc.State)}
			outcome.Views = append(outcome.Views, view)
		}
	}
	if outcome.Fingerprint != "" {
		outcome.NeedsReply, err = d.needsReply(ctx)
	}
	return outcome, err
}

// needsReply reports whether the check will want our reply as proof; see [timeline.needsReply].
// A request does not name its pull request's base, so the state's default branch stands for that.
func (d *draft) needsReply(ctx context.Context) (bool, error) {
	if d.labelled() {
		return true, nil
	}
	doc := d.docs[0]
	if !d.Changed.Has(doc.Path) {
		return false, nil
	}
	tip, err := d.Repo.Branch(ctx, doc.State.Repo.DefaultBranch)
	if err == nil {
		_, err = contract.Stat(ctx, tip, doc.Path)
	}
	if errors.Is(err, contract.ErrNoCommit) || contract.IsUnusable(err) {
		return true, nil
	}
	return false, err
}

// changesTo describes, once each, the subjects of a document that the comment has moved.
func (d *draft) changesTo(doc *Document, before *state.State) []string {
	var changes []string
	described := map[state.Subject]bool{}
	for _, a := range d.done {
		if a.doc != doc || described[a.target] {
			continue
		}
		described[a.target] = true
		change := cmp.Or(describe(before, doc.State, a.target), a.target.String()+": back as it was")
		if d.labelled() {
			change = doc.Label + ", " + change
		}
		changes = append(changes, change)
	}
	return changes
}

// commitSubject names the commands and their findings. A preference's key is a user's text, so it stays out.
func commitSubject(done []action) string {
	const longest = 50
	var b strings.Builder
	for i, a := range done {
		id := a.target.ID
		if a.target.Kind == state.AboutPreference {
			id = "a preference"
		}
		if i > 0 && a.Name == done[i-1].Name {
			b.WriteString(", " + id)
		} else {
			fmt.Fprintf(&b, "; %s %s", cmp.Or(a.command.verb, a.Name), id)
		}
	}
	if b.Len() > longest {
		return fmt.Sprintf("record %d decisions", len(done))
	}
	return strings.TrimPrefix(b.String(), "; ")
}
