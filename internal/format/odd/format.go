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

// Stored is the ODD state files of one snapshot. Each is read when it is first needed.
type Stored struct {
	snap   contract.Snapshot
	config Config
	opened map[string]*File // by path; nil for a file that is no state file
}

// Load implements [contract.Format].
func (Format) Load(_ context.Context, snap contract.Snapshot, settings contract.Settings) (*Stored, error) {
	s := &Stored{snap: snap, opened: map[string]*File{}}
	return s, settings.Decode(&s.config)
}

// open is [Open], except that the file is shared and must not be changed.
func (s *Stored) open(ctx context.Context, path string) (*File, error) {
	if f, ok := s.opened[path]; ok {
		return f, nil
	}
	f, err := Open(ctx, s.snap, path)
	if err == nil {
		s.opened[path] = f
	}
	return f, err
}

// Setup implements [contract.Format]. A state file needs nothing, since formatters do not change what it means.
func (Format) Setup(context.Context, *Stored) (contract.Setup, error) { return contract.Setup{}, nil }
