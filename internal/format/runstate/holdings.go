package runstate

import (
	"context"

	"github.com/stateward/stateward/internal/contract"
)

// Holdings implements [contract.Format].
func (Format) Holdings(context.Context, Store, contract.Paths) (contract.Holdings, error) {
	return contract.Holdings{}, nil
}

// Guarded implements [contract.Format].
func (Format) Guarded(_ context.Context, store Store, paths contract.Paths) (contract.Paths, error) {
	return paths.Under(store.Settings.States), nil
}
