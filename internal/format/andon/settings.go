package andon

import (
	"context"
	"errors"
	"path"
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
	"skip_verification: false", "gap_source: self-scan", "befund_output_dir: analysis/befund",
	"house_rules_path: .claude/house-rules.md",
}

// LoadSettings returns the plugin's own settings, with their defaults. If the file cannot be read, the error is an [*Error].
func LoadSettings(ctx context.Context, snap contract.Snapshot) (Fields, error) {
	settings := parseFields(defaults)
	e, err := contract.Follow(ctx, snap, settingsPath)
	settings.set("_settings_file_present", err == nil)
	if contract.IsUnusable(err) {
		return settings, nil
	}
	if err != nil {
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
		return nil, refuse("UNREADABLE",
			"%s, line 1: the settings are not front matter; put them at the very start, between two lines of ---", settingsPath)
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
			return Ingest{}, refuse("INGEST_PREREQS_MISSING",
				"gap_source is %s, and there is no file %s; write the brief first, or scan for gaps", source, file)
		} else if err != nil {
			return Ingest{}, err
		}
	}
	return in, nil
}
