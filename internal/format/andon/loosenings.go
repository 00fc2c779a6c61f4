package andon

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/stateward/stateward/internal/contract"
)

// Loosenings implements [contract.Format]. They are a ledger in another folder, and a higher authorization level.
func (Format) Loosenings(ctx context.Context, change contract.SettingsChange) ([]contract.Loosening, error) {
	var before, after Config
	if err := errors.Join(change.Before.Decode(&before), change.After.Decode(&after)); err != nil {
		return nil, err
	}
	found, err := movedLedgerSetting(ctx, change, before, after)
	if slices.Index(Radii, after.level()) > slices.Index(Radii, before.level()) {
		found = append(found, contract.Loosening{
			Setting: Name + ".authorization-level", Old: before.level(), New: after.level(),
			Summary: fmt.Sprintf("Raise andon.authorization-level from %s to %s, so that such a fix needs no owner",
				before.level(), after.level()),
		})
	}
	return found, err
}

// movedLedgerSetting returns a loosening if the configuration makes another folder the ledger.
func movedLedgerSetting(ctx context.Context, change contract.SettingsChange, before, after Config) ([]contract.Loosening, error) {
	if before.Ledger == after.Ledger {
		return nil, nil
	}
	from, err := before.Dir(ctx, change.Base)
	if err != nil {
		return nil, err
	}
	to, err := after.Dir(ctx, change.Head)
	if err != nil {
		return nil, err
	}
	from, to = path.Clean(from), path.Clean(to)
	if from == to {
		return nil, nil
	}
	if change.First {
		guarded, err := contract.ListDir(ctx, change.Base, from)
		if err != nil || len(guarded) == 0 {
			return nil, err
		}
	}
	return []contract.Loosening{{
		Setting: Name + ".ledger", Old: from, New: to,
		Summary: fmt.Sprintf("Change andon.ledger from %q to %q: the first is no longer guarded, and what the second holds counts as decided",
			from, to),
	}}, nil
}
