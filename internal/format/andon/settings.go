package andon

import (
	"cmp"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/schema"
)

const (
	settingsPath  = ".claude/andon.local.md"
	defaultLedger = "analysis/andon/ledger"
)

var defaults = []string{
	"enabled: true", "output_dir: analysis/andon", "ledger_dir: " + defaultLedger, "authorization_level: " + Radii[0],
	"skip_verification: false", "gap_source: self-scan", "befund_output_dir: analysis/befund", "house_rules_path: .claude/house-rules.md",
}

// LoadSettings returns the plugin's own settings, with their defaults. If the file cannot be read, the error is an [*Error].
func LoadSettings(ctx context.Context, snap contract.Snapshot) (Fields, error) {
	settings := parseFields(defaults)
	e, err := contract.Follow(ctx, snap, settingsPath)
	if settings.set("_settings_file_present", err == nil); contract.IsUnusable(err) {
		return settings, nil
	} else if err != nil {
		return nil, err
	}
	text, err := textfile.ReadEntry(ctx, snap, e, maxRecordSize)
	if errors.As(err, new(schema.Faults)) {
		return nil, refuse("UNREADABLE", "%s, %v", settingsPath, err)
	}
	if err != nil {
		return nil, err
	}
	front, _, ok := text.FrontMatter()
	if !ok && slices.ContainsFunc(text.Lines, func(line string) bool { return strings.HasPrefix(line, "enabled:") }) {
		return nil, refuse("UNREADABLE", "%s, line 1: the settings are not front matter; put them at the very start, between two lines of ---", settingsPath)
	}
	given := parseFields(front)
	for _, f := range given {
		if f.Key == "self_assess_output_dir" && !given.has("befund_output_dir") { // its older name
			f.Key = "befund_output_dir"
		}
		if (settings.has(f.Key) || f.Key == "enforcement") && f.Value.Kind() != 'n' && f.Key[0] != '_' {
			settings.put(f)
		}
	}
	return settings, nil
}

// Enabled returns an [*Error] if the settings halt the loop.
func Enabled(settings Fields) error {
	if !settings.isTrue("enabled") {
		return refuse("DISABLED", "%s has enabled: %s, which halts the loop", settingsPath, settings.Text("enabled"))
	}
	return nil
}

// Ingest says whether gaps come from a brief, and where that is.
type Ingest struct {
	Mode    bool   `json:"ingest_mode"`
	OK      bool   `json:"ok"`
	Brief   string `json:"brief_path,omitzero"`
	Summary string `json:"summary_path,omitzero"`
}

// CheckIngest looks for the brief in a folder, if a source of gaps needs one. A refusal is an [*Error].
func CheckIngest(ctx context.Context, snap contract.Snapshot, source, dir string) (Ingest, error) {
	if source != "befund-brief" && source != "self-assess-brief" {
		return Ingest{OK: true}, nil
	}
	in := Ingest{true, true, path.Join(dir, "MODERNIZATION_BRIEF.md"), path.Join(dir, "transform_brief_summary.json")}
	for _, file := range []string{in.Brief, in.Summary} {
		if e, err := contract.Follow(ctx, snap, file); contract.IsUnusable(err) || err == nil && e.Kind != contract.File {
			return Ingest{}, refuse("INGEST_PREREQS_MISSING", "gap_source is %s, and there is no file %s; write the brief first, or scan for gaps", source, file)
		} else if err != nil {
			return Ingest{}, err
		}
	}
	return in, nil
}

// A Topology is a proposal for the stream.
type Topology struct {
	Source string   `json:"source"` // declared, brief or manifests
	Stages []Stage  `json:"stages"`
	Wires  []string `json:"wires"`
}

// A Stage has the fields of a stage's record.
type Stage struct {
	Title      string `json:"title"`
	Order      int    `json:"order"`
	Confidence string `json:"confidence"`
}

var (
	phaseHeading = regexp.MustCompile(`(?i)^#{1,6} +\**phase ([0-9]+)\b`)
	manifests    = []string{"package.json", "pyproject.toml", "Cargo.toml", "go.mod", "Gemfile"}
	notScanned   = []string{".git", "node_modules", ".venv", "venv"}
)

// Survey returns the declared stages, or else the phases of the brief in ingest
// mode, or else one stage for each folder with a manifest. A refusal is an [*Error].
func Survey(ctx context.Context, snap contract.Snapshot, declared []string) (Topology, error) {
	if len(declared) > 0 {
		return newTopology("declared", "heuristic", declared)
	}
	settings, err := LoadSettings(ctx, snap)
	if err != nil {
		return Topology{}, err
	}
	in, err := CheckIngest(ctx, snap, settings.Text("gap_source"), settings.Text("befund_output_dir"))
	if err != nil {
		return Topology{}, err
	}
	if in.Mode {
		phases, err := readPhases(ctx, snap, in.Brief)
		if err != nil {
			return Topology{}, err
		}
		return newTopology("brief", confidences[0], phases)
	}
	dirs, err := packages(ctx, snap, contract.Entry{})
	switch {
	case err != nil:
		return Topology{}, err
	case len(dirs) > 1:
		return newTopology("manifests", "heuristic", dirs)
	}
	return newTopology("manifests", "single-package", append(dirs, "root")[:1])
}

func newTopology(source, confidence string, titles []string) (Topology, error) {
	t := Topology{Source: source}
	for i, title := range titles {
		if title = strings.TrimSpace(title); title == "" || arrow.MatchString(title) || slices.Contains(titles[:i], title) {
			return Topology{}, refuse("TOPOLOGY_BAD_STAGE", "%.80q cannot be a stage; name each once, without an arrow", title)
		}
		if t.Stages = append(t.Stages, Stage{title, i + 1, confidence}); i > 0 {
			t.Wires = append(t.Wires, t.Stages[i-1].Title+"->"+title)
		}
	}
	return t, nil
}

func readPhases(ctx context.Context, snap contract.Snapshot, brief string) (phases []string, _ error) {
	_, text, err := textfile.Read(ctx, snap, brief, maxLogSize)
	if errors.As(err, new(schema.Faults)) {
		return nil, refuse("UNREADABLE", "%s, %v", brief, err)
	}
	if err != nil {
		return nil, err
	}
	for _, line := range text.Prose() {
		if m := phaseHeading.FindStringSubmatch(line); m != nil && !slices.Contains(phases, "phase-"+m[1]) {
			phases = append(phases, "phase-"+m[1])
		}
	}
	if phases == nil {
		return nil, refuse("INGEST_PREREQS_MISSING", `%s has no heading such as "## Phase 1"; add them, or declare the stages`, brief)
	}
	return phases, nil
}

// packages returns the folders at or below one that have a manifest.
func packages(ctx context.Context, snap contract.Snapshot, dir contract.Entry) (dirs []string, _ error) {
	entries, err := snap.List(ctx, dir)
	if slices.ContainsFunc(entries, func(e contract.Entry) bool {
		return e.Kind == contract.File && slices.Contains(manifests, path.Base(e.Path))
	}) {
		dirs = []string{cmp.Or(dir.Path, "root")}
	}
	for _, e := range entries {
		if e.Kind == contract.Dir && !slices.Contains(notScanned, path.Base(e.Path)) {
			below, err := packages(ctx, snap, e)
			if err != nil {
				return nil, err
			}
			dirs = append(dirs, below...)
		}
	}
	return dirs, err
}
