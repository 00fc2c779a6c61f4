package readiness

import (
	"context"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// Holdings implements [contract.Format].
func (Format) Holdings(context.Context, *States, contract.Paths) (contract.Holdings, error) {
	return contract.Holdings{}, nil
}

// Guarded implements [contract.Format].
func (Format) Guarded(_ context.Context, _ *States, paths contract.Paths) (contract.Paths, error) {
	return paths.Where(func(p string) bool { return p == agentsPath || strings.HasPrefix(p, Folder) }), nil
}
