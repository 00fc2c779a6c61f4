package andon

import (
	"cmp"
	"context"
	"path"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
)

// Format is the andon format.
type Format struct{ kit.NoTracking[*Stored] }

var _ contract.Format[*Stored] = Format{}

// Describe implements [contract.Format].
func (Format) Describe() contract.Description {
	return contract.Description{Name: Name, Rules: rules, SettingsSchema: configSchema}
}

// Name is the format's name, and the key of its section in the configuration.
const Name = "andon"

// Config is the format's section of stateward's configuration. The plugin has [Settings] of its own.
type Config struct {
	Ledger string   `json:"ledger"`
	Level  string   `json:"authorization-level"`
	Stages []string `json:"stages"`
}

const configSchema = `{
  "description": "The andon ledger.",
  "type": "object",
  "additionalProperties": false,
  "properties": {
    "ledger": {"$ref": "#/$defs/path"},
    "authorization-level": {"enum": ["local+reversible", "hard-to-reverse", "shared-state-visible"]},
    "stages": {"type": "array", "maxItems": 200, "items": {"$ref": "#/$defs/line"}}
  }
}`

// level returns the greatest blast radius that needs no owner. It never comes from the plugin's settings, which the agent keeps.
func (c Config) level() string { return cmp.Or(c.Level, Radii[0]) }

// Dir returns the folder of a snapshot's ledger: the configured one, or else that of the plugin's settings.
func (c Config) Dir(ctx context.Context, snap contract.Snapshot) (string, error) {
	if c.Ledger != "" {
		return c.Ledger, nil
	}
	settings, err := LoadSettings(ctx, snap)
	if isRefusal(err) {
		return defaultLedger, nil
	}
	return settings.Text("ledger_dir"), err
}

// Stored is the ledger of one snapshot, which need not exist.
// Its records are many, so they are read only when they are needed.
type Stored struct {
	snap    contract.Snapshot
	config  Config
	dir     string  // as it is named, before any symbolic link is followed
	logOnly *Ledger // without its records
	whole   *Ledger // nil until the records are read
}

// Load implements [contract.Format].
func (Format) Load(ctx context.Context, snap contract.Snapshot, settings contract.Settings) (*Stored, error) {
	s := &Stored{snap: snap}
	if err := settings.Decode(&s.config); err != nil {
		return nil, err
	}
	contract.Expect(snap, path.Join(cmp.Or(s.config.Ledger, defaultLedger), "log.md"))
	dir, err := s.config.Dir(ctx, snap)
	if err != nil {
		return nil, err
	}
	s.dir = path.Clean(dir)
	if s.config.Ledger == "" && settings.Excludes(path.Join(dir, "log.md")) {
		s.logOnly = &Ledger{Dir: s.dir}
		s.whole = s.logOnly
		return s, nil
	}
	s.logOnly, err = loadLog(ctx, snap, dir)
	return s, err
}

// ledger returns the ledger with its records. It is shared, and must not be changed.
func (s *Stored) ledger(ctx context.Context) (*Ledger, error) {
	if s.whole == nil {
		whole := *s.logOnly
		if err := whole.loadRecords(ctx, s.snap); err != nil {
			return nil, err
		}
		s.whole = &whole
	}
	return s.whole, nil
}

// Setup implements [contract.Format]. A ledger needs nothing, since formatters do not change what it means.
func (Format) Setup(context.Context, *Stored) (contract.Setup, error) { return contract.Setup{}, nil }
