package odd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
)

// Loosenings implements [contract.Format]. There is one for each glob that leaves the list of files.
func (Format) Loosenings(_ context.Context, change contract.SettingsChange) ([]contract.Loosening, error) {
	var before, after Config
	if err := errors.Join(change.Before.Decode(&before), change.After.Decode(&after)); err != nil {
		return nil, err
	}
	var found []contract.Loosening
	for _, glob := range slices.Compact(slices.Sorted(slices.Values(before.Files))) {
		if !slices.Contains(after.Files, glob) {
			found = append(found, contract.Loosening{
				Setting: Name + ".files", Item: glob, Old: glob,
				Summary: fmt.Sprintf("Remove %q from odd.files, so that the files it matches may no longer be guarded", glob),
			})
		}
	}
	return found, nil
}
