package andon

import (
	"context"

	"github.com/stateward/stateward/internal/contract"
)

// Holdings implements [contract.Format].
func (Format) Holdings(context.Context, *Stored, contract.Paths) (contract.Holdings, error) {
	return contract.Holdings{}, nil
}

// Guarded implements [contract.Format].
func (Format) Guarded(_ context.Context, stored *Stored, paths contract.Paths) (contract.Paths, error) {
	return paths.Under(stored.logOnly.Dir), nil
}
