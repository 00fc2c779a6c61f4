package runstate

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
)

// Format is the format of run states.
type Format struct {
	kit.NoCommands[Store]
	kit.NoMerging[Store]
	kit.NoTracking[Store]
}

var _ contract.Format[Store] = Format{}

// Name is the format's name, and the key of its section in the configuration.
const Name = "run"

// Describe implements [contract.Format].
func (Format) Describe() contract.Description {
	return contract.Description{Name: Name, Rules: rules, SettingsSchema: configSchema}
}

// Config is the format's section of the configuration.
type Config struct {
	States      string `json:"states"`    // the folder of the runs' folders
	Published   string `json:"published"` // the folder of what they publish
	IDPrefix    string `json:"id-prefix"`
	StateType   string `json:"state-type"`
	ResultType  string `json:"result-type"`
	ReviewType  string `json:"review-type"`
	GeneratedBy string `json:"generated-by"`
}

const configSchema = `{
  "description": "Run states.",
  "type": "object",
  "additionalProperties": false,
  "properties": {
    "states": {"$ref": "#/$defs/path"},
    "published": {"$ref": "#/$defs/path"},
    "id-prefix": {"description": "a few letters and digits, such as RUN", "type": "string", "pattern": "^[A-Za-z][A-Za-z0-9]{0,15}$"},
    "state-type": {"$ref": "#/$defs/line"},
    "result-type": {"$ref": "#/$defs/line"},
    "review-type": {"$ref": "#/$defs/line"},
    "generated-by": {"$ref": "#/$defs/line"}
  }
}`

// orDefaults fills in what is not set with the values of the Commonplace project, which the format comes from.
func (c Config) orDefaults() Config {
	return Config{
		States:      path.Clean(cmp.Or(c.States, "kb/reports/state/agentic-system-analysis")),
		Published:   path.Clean(cmp.Or(c.Published, "kb/agentic-systems")),
		IDPrefix:    cmp.Or(c.IDPrefix, "AAS"),
		StateType:   cmp.Or(c.StateType, "kb/reports/types/agentic-system-analysis-run-state.md"),
		ResultType:  cmp.Or(c.ResultType, "kb/types/agentic-system-analysis-result.md"),
		ReviewType:  cmp.Or(c.ReviewType, "kb/types/note.md"),
		GeneratedBy: cmp.Or(c.GeneratedBy, "analyse-agentic-system"),
	}
}

// Load implements [contract.Format]. There can be very many runs, so a [Store] reads only those that it is asked for.
func (Format) Load(_ context.Context, snap contract.Snapshot, settings contract.Settings) (Store, error) {
	var config Config
	err := settings.Decode(&config)
	return Store{Snapshot: snap, Settings: config.orDefaults(), configured: config != Config{}, exclude: settings.Exclude}, err
}

// Setup protects the files that runs pin, if the repository has runs or configures them.
func (Format) Setup(ctx context.Context, store Store) (contract.Setup, error) {
	settings := store.Settings
	if !store.configured {
		if hasRuns, err := hasFilesOfRuns(ctx, store); !hasRuns || err != nil {
			return contract.Setup{}, err
		}
	}
	globs := []string{settings.States + "/**", settings.Published + "/**", settings.topFolder() + "/**/retained*/**"}
	// A folder that is the repository's root holds everything else too, so it gets no glob.
	globs = slices.DeleteFunc(globs, func(glob string) bool { return strings.HasPrefix(glob, "./") })
	return contract.Setup{Pinned: globs, Unformatted: globs}, nil
}

// hasFilesOfRuns reports whether a snapshot has the folder of states, a review or a retained file.
// A repository may keep its states out of git, so that a clone has only the other two.
func hasFilesOfRuns(ctx context.Context, store Store) (bool, error) {
	if _, err := contract.Follow(ctx, store.Snapshot, store.Settings.States); !contract.IsUnusable(err) {
		return err == nil, err
	}
	if _, err := contract.Follow(ctx, store.Snapshot, store.Settings.topFolder()); contract.IsUnusable(err) {
		return false, nil
	}
	files, err := store.Find(ctx, "")
	return slices.ContainsFunc(files, store.Settings.isGuarded), err
}
