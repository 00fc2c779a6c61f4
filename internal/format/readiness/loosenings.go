package readiness

import (
	"context"

	"github.com/stateward/stateward/internal/contract"
)

// Loosenings implements [contract.Format]. There are none, since the format has no settings of its own.
func (Format) Loosenings(context.Context, contract.SettingsChange) ([]contract.Loosening, error) {
	return nil, nil
}
