package format

import (
	"context"

	"github.com/stateward/stateward/internal/contract"
)

func (s set) Rules() []contract.Rule {
	var sum []contract.Rule
	for _, f := range s {
		sum = append(sum, f.Rules()...)
	}
	return sum
}

func (s set) Loosenings(ctx context.Context, changeFor func(format string) contract.SettingsChange) ([]contract.Loosening, error) {
	var sum []contract.Loosening
	for _, f := range s {
		found, err := f.Loosenings(ctx, changeFor)
		if err != nil {
			return nil, err
		}
		sum = append(sum, found...)
	}
	return sum, nil
}
