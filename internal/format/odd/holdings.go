package odd

import (
	"context"

	"github.com/stateward/stateward/internal/contract"
)

// Holdings implements [contract.Format].
func (Format) Holdings(context.Context, *Stored, contract.Paths) (contract.Holdings, error) {
	return contract.Holdings{}, nil
}

// Guarded implements [contract.Format].
func (Format) Guarded(_ context.Context, _ *Stored, paths contract.Paths) (contract.Paths, error) {
	return paths.Ending("state.md"), nil
}
