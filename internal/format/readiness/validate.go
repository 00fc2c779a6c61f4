package readiness

import (
	"context"
	"errors"
	"fmt"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/render"
)

// validate applies the rules that need only the document's own snapshot.
func (d *Document) validate(ctx context.Context) (contract.Problems, error) {
	if d.State == nil {
		return d.faults, nil
	}
	var all contract.Problems
	for _, check := range []func(context.Context) (contract.Problems, error){d.checkSources, d.checkView, d.checkInstructions, d.checkBaselines} {
		found, err := check(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func (d *Document) checkSources(ctx context.Context) (contract.Problems, error) {
	sources, err := d.readSources(ctx)
	var found contract.Problems
	for _, s := range sources {
		found = append(found, s.problems...)
	}
	return found, err
}

func (d *Document) checkView(ctx context.Context) (contract.Problems, error) {
	_, view, err := contract.ReadFile(ctx, d.snap, d.ViewPath, maxView)
	switch {
	case errors.Is(err, contract.ErrMissing):
		return contract.Problems{viewMissing.At(d.Path, 1, "the view %s does not exist; run `stateward render`", d.ViewPath)}, nil
	case contract.IsUnusable(err):
		return contract.Problems{stateUnreadable.At(d.ViewPath, 1, "the view %v; remove it, then run `stateward render`", err)}, nil
	case err != nil:
		return nil, err
	}
	if err = render.Verify(d.State, view); err == nil && render.InOtherFormat(view) {
		return contract.Problems{viewUnverified.At(d.ViewPath, 1,
			"the view has the state's digest, but its text is in another format and could not be checked; read it, or run `stateward render` with this release")}, nil
	}
	return viewStale.ProblemsIn(d.ViewPath, err)
}

func (d *Document) checkBaselines(ctx context.Context) (contract.Problems, error) {
	var found contract.Problems
	for i, it := range d.State.Items {
		for j, debt := range it.Debt {
			if debt.BaselineFile == "" {
				continue
			}
			if _, err := contract.Follow(ctx, d.snap, string(debt.BaselineFile)); contract.IsUnusable(err) {
				found = append(found, d.problem(baselineMissing, fmt.Sprintf("/items/%d/debt/%d/baseline_file", i, j),
					"the baseline file of %s, %s, %v; commit it, or correct its name", it.Finding, debt.BaselineFile, err))
			} else if err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}
