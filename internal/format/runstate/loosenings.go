package runstate

import (
	"context"
	"fmt"

	"github.com/stateward/stateward/internal/contract"
)

// Loosenings implements [contract.Format]. Every folder and name decides which
// files are read as runs, so a change to any of them can take runs out of the check.
func (f Format) Loosenings(ctx context.Context, change contract.SettingsChange) ([]contract.Loosening, error) {
	base, err := f.Load(ctx, change.Base, change.Before)
	if err != nil {
		return nil, err
	}
	head, err := f.Load(ctx, change.Head, change.After)
	if err != nil || base.Settings == head.Settings {
		return nil, err
	}
	if change.First {
		guarded, err := base.hasRuns(ctx)
		if err != nil || !guarded {
			return nil, err
		}
	}

	var found []contract.Loosening
	compare := func(key, from, to string) {
		if from != to {
			setting := Name + "." + key
			found = append(found, contract.Loosening{
				Setting: setting, Old: from, New: to,
				Summary: fmt.Sprintf("Change %s from %q to %q, so that the runs with the old value are no longer guarded", setting, from, to),
			})
		}
	}
	before, after := base.Settings, head.Settings
	compare("states", before.States, after.States)
	compare("published", before.Published, after.Published)
	compare("id-prefix", before.IDPrefix, after.IDPrefix)
	compare("state-type", before.StateType, after.StateType)
	compare("result-type", before.ResultType, after.ResultType)
	compare("review-type", before.ReviewType, after.ReviewType)
	compare("generated-by", before.GeneratedBy, after.GeneratedBy)
	return found, nil
}
