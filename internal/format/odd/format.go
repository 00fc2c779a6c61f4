package odd

import (
	"context"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
)

// Format is the ODD format.
type Format struct {
	kit.NoMerging[*Stored]
	kit.NoTracking[*Stored]
}

var _ contract.Format[*Stored] = Format{}

// Name is the format's name, and the key of its section in the configuration.
const Name = "odd"

// Describe implements [contract.Format].
func (Format) Describe() contract.Description {
	return contract.Description{Name: Name, Rules: rules, SettingsSchema: configSchema}
}

// Config is the format's section of the configuration.
type Config struct {
	Files []string `json:"files"` // globs, for state files whose names do not give them away
}

const configSchema = `{
  "description": "ODD state files.",
  "type": "object",
  "additionalProperties": false,
  "properties": {
    "files": {"type": "array", "maxItems": 100, "items": {"$ref": "#/$defs/path"}}
  }
}`

// Load implements [contract.Format].
func (Format) Load(_ context.Context, snap contract.Snapshot, settings contract.Settings) (*Stored, error) {
	s := &Stored{snap: snap, settings: settings, opened: map[string]opened{}}
	return s, settings.Decode(&s.config)
}

// Setup implements [contract.Format]. A state file needs nothing, since formatters do not change what it means.
func (Format) Setup(context.Context, *Stored) (contract.Setup, error) { return contract.Setup{}, nil }
