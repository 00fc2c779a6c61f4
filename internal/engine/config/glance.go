package config

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/stateward/stateward/internal/contract"
)

// Glance returns a snapshot's configuration without validating it, or the defaults if it cannot be decoded.
//
// It saves the milliseconds that compiling the schema takes, for a caller that runs very often and
// mostly finds that it has nothing to do. Whoever is to be trusted must be taken from [Load].
func Glance(ctx context.Context, snap contract.Snapshot) Config {
	var c Config
	_, data, err := contract.ReadFile(ctx, snap, Path, maxSize)
	if err == nil {
		data, err = yamlToJSON(data)
	}
	if err != nil || json.Unmarshal(data, &c) != nil {
		return Config{}
	}
	return c
}
