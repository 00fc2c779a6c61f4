// Package audit reads audit reports, makes a first state from one, measures
// how far the code has drifted since, and compares two.
//
// A report is checked against its schema and for its own consistency. It is
// not checked against the catalogue of checks that produced it, its summary
// is not recomputed, and its quotations are not scanned for credentials.
package audit

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/stateward/stateward/internal/lazyregexp"
	"github.com/stateward/stateward/schema"
	"github.com/stateward/stateward/state"
)

// MaxSize is the size in bytes of the largest valid report.
const MaxSize = 32 << 20

// A Report is the part of an audit report that stateward uses.
type Report struct {
	Status     string     `json:"status"`
	Provenance Provenance `json:"provenance"`
	RunContext struct {
		EvalMode bool   `json:"eval_mode"`
		Policy   string `json:"confirmation_policy"`
	} `json:"run_context"`
	Checks   []Check   `json:"checks"`
	Findings []Finding `json:"findings"`
	Summary  struct {
		Score    jsontext.Value `json:"phase1_score"`
		Blockers struct {
			Total int `json:"total"`
		} `json:"blockers_remaining"`
	} `json:"summary"`

	SHA256 string `json:"-"` // of the file
	doc    *schema.Document
}

// Provenance says what was audited, and by what.
type Provenance struct {
	Framework state.Tool `json:"framework"` // since version 0.2
	Recipe    struct {
		Version string `json:"version"`
	} `json:"recipe"` // version 0.1
	FrameworkRevision string `json:"framework_revision"` // version 0.1
	CatalogueVersion  string `json:"catalogue_version"`
	FinalisedAt       string `json:"finalised_at"`
	Target            struct {
		Label  string `json:"label"`
		GitSHA string `json:"git_sha"`
		Branch string `json:"branch"`
	} `json:"target"`
}

// A Check is one question that the audit asked.
type Check struct {
	ID       string         `json:"id"`
	Severity state.Severity `json:"severity"`
	Verdict  string         `json:"verdict"`
	Evidence []Evidence     `json:"evidence"`
}

// A Finding is one shortcoming that the audit found.
type Finding struct {
	ID          string         `json:"id"`
	Key         string         `json:"key"`
	Check       string         `json:"check"`
	Severity    state.Severity `json:"severity"`
	Statement   string         `json:"statement"`
	Evidence    []Evidence     `json:"evidence"`
	Remediation struct {
		Summary   string   `json:"summary"`
		DependsOn []string `json:"depends_on"`
		Touches   []string `json:"touches"`
	} `json:"remediation"`
	Disposition  string `json:"disposition"`
	Note         string `json:"disposition_note"`
	ConfirmedVia string `json:"confirmed_via"`
}

// Evidence is something that a check or finding rests on.
type Evidence struct {
	Kind  string `json:"kind"`
	Path  string `json:"path"`
	Lines string `json:"lines"` // N or N-M, if it is given

	// Our schema allows any value for these three, so they are decoded only to be shown.
	Command jsontext.Value `json:"command"`
	Note    jsontext.Value `json:"note"`
	Quote   jsontext.Value `json:"quote"`
}

// String returns the evidence in one line: where it is, and what the audit saw there.
func (e Evidence) String() string {
	text := func(value jsontext.Value) string {
		unquoted, _ := jsontext.AppendUnquote(nil, value) // A value that is no string gives nothing.
		return string(unquoted)
	}
	line := cmp.Or(e.Path, text(e.Command), e.Kind)
	if e.Lines != "" {
		line += ":" + e.Lines
	}
	if quote := text(e.Quote); quote != "" {
		line += fmt.Sprintf(" says %q", quote)
	}
	if note := text(e.Note); note != "" {
		line += " (" + note + ")"
	}
	return line
}

// Parse reads a report of version 0.1 or 0.2. Its error is a [schema.Faults].
func Parse(data []byte) (*Report, error) {
	doc, err := schema.Parse(data)
	if err != nil {
		return nil, err
	}
	if err := doc.Validate(schema.Report); err != nil {
		return nil, err
	}
	r := &Report{SHA256: Digest(data), doc: doc}
	if err := doc.Decode(r); err != nil {
		return nil, err
	}
	if err := r.checkConsistency(); err != nil {
		return nil, err
	}
	return r, nil
}

// Digest returns the digest by which a state pins a report.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

var releasePattern = lazyregexp.New(`^([0-9]+)\.([0-9]+)\.([0-9]+)(?:-[0-9A-Za-z.-]+)?$`)

// MadeBy returns the tool that made the report. Version 0.1 allows any text
// as a release, and text that is not a release number is returned as 0.0.0-unknown.
func (r *Report) MadeBy() state.Tool {
	p := r.Provenance
	if p.Framework.Release != "" {
		return p.Framework
	}
	tool := state.Tool{Release: p.Recipe.Version, Revision: abbreviate(p.FrameworkRevision)}
	if !releasePattern.MatchString(tool.Release) {
		tool.Release = "0.0.0-unknown"
	}
	return tool
}

// abbreviate cuts a commit id to the 12 digits that a state keeps.
func abbreviate(commit string) state.Optional { return state.Optional(commit[:min(12, len(commit))]) }

// A Relation compares the release that made a report with [state.Release].
type Relation string

// The relations.
const (
	Same  Relation = "same"
	Older Relation = "older" // also the same numbers with another suffix
	Newer Relation = "newer"
)

// Relation says how the report's release relates to this tool's.
func (r *Report) Relation() Relation {
	release := r.MadeBy().Release
	numbers := func(release string) []string { return releasePattern.FindStringSubmatch(release)[1:] }
	// The numbers are compared as text, since they may be too long for an int.
	byValue := func(a, b string) int {
		a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	}
	switch {
	case release == state.Release:
		return Same
	case slices.CompareFunc(numbers(release), numbers(state.Release), byValue) > 0:
		return Newer
	}
	return Older
}

// CheckRelease refuses a report from a newer release, whose meaning may have changed.
func (r *Report) CheckRelease() error {
	f := faults{doc: r.doc}
	if r.Relation() == Newer {
		f.add("/provenance/framework/release",
			"the report was made by release %s, which is newer than this tool's %s; use a newer stateward, "+
				"or add --allow-newer, since the report fits a schema that this one knows",
			r.MadeBy().Release, state.Release)
	}
	return f.Err()
}

// faults collects the faults of one report.
type faults struct {
	schema.Faults
	doc *schema.Document
}

func (f *faults) add(pointer, format string, args ...any) {
	f.Faults = append(f.Faults, schema.Fault{Line: f.doc.Line(pointer), Pointer: pointer, Message: fmt.Sprintf(format, args...)})
}
