package readiness

import (
	"bytes"
	"context"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/render"
	"github.com/stateward/stateward/state"
)

// A review is the work on one change.
type review struct {
	*kit.Review
	bases, heads []*Document
	states       *States // of the head
}

// Check implements [contract.Format].
func (Format) Check(ctx context.Context, change contract.Change, base, head *States) (contract.Report, error) {
	r, err := startReview(ctx, change, base, head)
	if err != nil {
		return contract.Report{}, err
	}
	r.Add(head.faults...)
	for _, doc := range r.heads {
		if err := r.check(ctx, withLabel(r.bases, doc.Label), doc); err != nil {
			return contract.Report{}, err
		}
	}
	r.checkRemovals()
	err = r.checkGuard(ctx)
	return r.Report, err
}

// Decisions implements [contract.Format].
func (Format) Decisions(ctx context.Context, change contract.Change, base, head *States) ([]contract.Decision, error) {
	r, err := startReview(ctx, change, base, head)
	if err != nil {
		return nil, err
	}
	for _, doc := range r.heads {
		if _, err := r.checkHistory(ctx, withLabel(r.bases, doc.Label), doc); err != nil {
			return nil, err
		}
	}
	r.checkRemovals()
	err = r.checkGuard(ctx)
	return r.Decisions, err
}

// startReview reads the documents on both sides of a change.
func startReview(ctx context.Context, change contract.Change, base, head *States) (*review, error) {
	heads, err := head.read(ctx)
	if err != nil {
		return nil, err
	}
	r := &review{Review: &kit.Review{Change: change}, heads: heads, states: head}
	if base != nil {
		for _, stored := range base.docs {
			doc, err := r.readBase(ctx, stored)
			if err != nil {
				return nil, err
			}
			r.bases = append(r.bases, doc)
		}
	}
	if len(r.bases)+len(r.heads) > 0 { // otherwise it is not worth asking what the change touches
		r.Review, err = kit.StartReview(ctx, change)
	}
	return r, err
}

// readBase returns a document of the base. If it has an older version, it returns an upgraded copy.
func (r *review) readBase(ctx context.Context, stored *Document) (*Document, error) {
	head := withLabel(r.heads, stored.Label)
	parse := func(data []byte) (*state.State, error) {
		if head != nil && head.State != nil && bytes.Equal(data, head.data) {
			return head.State, nil // it is unchanged, which spares a second parse
		}
		return state.Parse(data)
	}
	if err := stored.loadOnce(ctx, parse); err != nil || stored.State != nil {
		return stored, err
	}
	upgraded := stored.unread()
	return upgraded, upgraded.load(ctx, upgraded.upgrader(ctx, r.Base, r.Head))
}

// check applies every rule to one document. Base is nil if the change adds it.
func (r *review) check(ctx context.Context, base, head *Document) error {
	faults, err := head.validate(ctx)
	if err == nil {
		faults, err = r.excuseInherited(ctx, base, head, faults)
	}
	if err != nil {
		return err
	}
	// An older view is fine as it is. Only whoever writes one needs to hear that its text goes unchecked.
	for _, p := range faults {
		if p.Rule != viewUnverified.ID || r.Touched.Has(head.ViewPath) {
			r.Add(p)
		}
	}

	doc := contract.Document{Name: head.Label, Path: head.Path, ViewPath: head.ViewPath}
	if head.State != nil {
		doc.Progress = render.Progress(head.State)
		if doc.Changes, err = r.checkHistory(ctx, base, head); err != nil {
			return err
		}
		if err := r.checkSync(ctx, head); err != nil {
			return err
		}
		if doc.Details, err = r.closeOut(ctx, base, head); err != nil {
			return err
		}
		if base != nil && base.State != nil && audit.Continues(head.State, base.State) {
			base = nil // Its findings have other numbers, so the head's cannot be compared with them.
		}
		if doc.Finished, err = r.checkFinished(ctx, base, head); err != nil {
			return err
		}
		doc.Questions = head.questions(len(r.heads) > 1, func(it state.Item) bool { return r.raisesQuestion(base, head, it) })
		r.WarnNearLimits(stateNearLimit, head.Path, head.usage())
		r.checkDebt(base, head)
		r.checkTouched(head)
		if doc.Drift, err = r.checkDrift(ctx, head); err != nil {
			return err
		}
	}
	r.Documents = append(r.Documents, doc)
	return nil
}

// excuseInherited turns errors into warnings if the change inherits them. A state's
// faults can also come from other files, such as AGENTS.md, so the base must have the same fault.
func (r *review) excuseInherited(ctx context.Context, base, head *Document, faults contract.Problems) (contract.Problems, error) {
	isError := func(p contract.Problem) bool { return p.Severity == contract.Error }
	if base == nil || !slices.ContainsFunc(faults, isError) {
		return faults, nil
	}
	reports, err := base.reportFiles(ctx)
	if err != nil {
		return nil, err
	}
	files := []string{base.Path, base.ViewPath, head.Path, head.ViewPath}
	for _, f := range reports {
		files = append(files, f.path)
	}
	if !r.Inherits(files...) {
		return faults, nil
	}

	asStored := base.unread()
	if err := asStored.load(ctx, state.Parse); err != nil {
		return nil, err
	}
	inherited, err := asStored.validate(ctx)
	faults = slices.Clone(faults)
	for i, p := range faults {
		if isError(p) && slices.Contains(inherited, p) {
			faults[i] = p.Inherit()
			faults[i].Message += " (the base has this fault too)"
		}
	}
	return faults, err
}
