package andon

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/internal/lazyregexp"
	"github.com/stateward/stateward/schema"
)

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
	phaseHeading = lazyregexp.New(`(?i)^#{1,6} +\**phase ([0-9]+)\b`)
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
	case len(dirs) == 0:
		dirs = []string{"root"}
	}
	return newTopology("manifests", "single-package", dirs)
}

func newTopology(source, confidence string, titles []string) (Topology, error) {
	t := Topology{Source: source}
	for i, title := range titles {
		title = strings.TrimSpace(title)
		if title == "" || arrow.MatchString(title) || slices.Contains(titles[:i], title) {
			return Topology{}, refuse("TOPOLOGY_BAD_STAGE", "%.80q cannot be a stage; name each once, without an arrow", title)
		}
		t.Stages = append(t.Stages, Stage{title, i + 1, confidence})
		if i > 0 {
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
