package readiness

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/render"
	"github.com/stateward/stateward/state"
)

// A review is the work on one change.
type review struct {
	contract.Change
	report contract.Report

	bases, heads []*Document
	paths        []string // that the change touches, if there is any document
}

// Check implements [contract.Checker].
func (Contract) Check(ctx context.Context, change contract.Change) (contract.Report, error) {
	r, err := startReview(ctx, change)
	if err != nil {
		return contract.Report{}, err
	}
	for _, head := range r.heads {
		if err := r.check(ctx, withLabel(r.bases, head.Label), head); err != nil {
			return contract.Report{}, err
		}
	}
	r.checkRemovals()
	return r.report, nil
}

// Decisions implements [contract.Decider].
func (Contract) Decisions(ctx context.Context, change contract.Change) ([]contract.Decision, error) {
	r, err := startReview(ctx, change)
	if err != nil {
		return nil, err
	}
	for _, head := range r.heads {
		if _, err := r.checkHistory(ctx, withLabel(r.bases, head.Label), head); err != nil {
			return nil, err
		}
	}
	r.checkRemovals()
	return r.report.Decisions, nil
}

// startReview loads the documents on both sides of a change.
func startReview(ctx context.Context, change contract.Change) (r *review, err error) {
	r = &review{Change: change}
	r.heads, err = loadAll(ctx, change.Head)
	if faults, ok := errors.AsType[contract.Problems](err); ok {
		r.add(faults...)
	} else if err != nil {
		return nil, err
	}
	if change.Base == nil {
		return r, nil
	}
	r.bases, err = find(ctx, change.Base)
	if _, faulty := errors.AsType[contract.Problems](err); err != nil && !faulty {
		return nil, err
	}
	for _, base := range r.bases {
		if err := base.load(ctx, r.baseParser(ctx, base)); err != nil {
			return nil, err
		}
	}
	if len(r.bases)+len(r.heads) == 0 {
		return r, nil
	}
	r.paths, err = change.Repo.Diff(ctx, change.Base, change.Head)
	return r, err
}

// baseParser upgrades an older base in memory, and spares an unchanged one a second parse.
func (r *review) baseParser(ctx context.Context, base *Document) func([]byte) (*state.State, error) {
	return func(data []byte) (*state.State, error) {
		if head := withLabel(r.heads, base.Label); head != nil && head.State != nil && bytes.Equal(data, head.data) {
			return head.State, nil
		}
		return base.upgrader(ctx, r.Base, r.Head)(data)
	}
}

func (r *review) add(problems ...contract.Problem) {
	r.report.Problems = append(r.report.Problems, problems...)
}

func (r *review) touches(path string) bool {
	_, found := slices.BinarySearch(r.paths, path)
	return found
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
	r.add(slices.DeleteFunc(faults, func(p contract.Problem) bool { return p.Rule == viewUnverified.ID && !r.touches(head.ViewPath) })...)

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
		doc.Questions = head.asks(len(r.heads) > 1)
		r.checkDebt(base, head)
		r.checkTouched(head)
		if doc.Drift, err = r.checkDrift(ctx, head); err != nil {
			return err
		}
	}
	r.report.Documents = append(r.report.Documents, doc)
	return nil
}

// excuseInherited turns errors that the base already has into warnings, in a
// proposal that touches none of the state's files. One broken state must not
// hold up everyone's unrelated work.
func (r *review) excuseInherited(ctx context.Context, base, head *Document, faults contract.Problems) (contract.Problems, error) {
	isError := func(p contract.Problem) bool { return p.Severity == contract.Error }
	if !r.Proposed || base == nil || len(r.paths) == 0 || !slices.ContainsFunc(faults, isError) {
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
	if slices.ContainsFunc(files, r.touches) {
		return faults, nil
	}

	asStored := newDocument(base.snap, "", base.Label)
	asStored.Path, asStored.ViewPath = base.Path, base.ViewPath
	if err := asStored.load(ctx, state.Parse); err != nil {
		return nil, err
	}
	inherited, err := asStored.validate(ctx)
	faults = slices.Clone(faults)
	for i, p := range faults {
		if isError(p) && slices.Contains(inherited, p) {
			faults[i].Severity, faults[i].Inherited = contract.Warning, true
			faults[i].Message += " (the base has this fault too)"
		}
	}
	return faults, err
}
