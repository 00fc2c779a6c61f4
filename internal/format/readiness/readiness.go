// Package readiness is the format of readiness states.
//
// A state lives in [Folder] as LABEL-agentic-readiness-state.json, with its
// view beside it, and pins the audit report that it was made from. The rules
// of the file itself are in package state. This package adds those that need
// the rest of the repository: the report, the view, the pointers that lead an
// agent to it, and the version that a change started from.
//
// It also says which parts of a change are an owner's decisions, and what an
// owner's commands do. The two meet in a timeline, which proves a decision by
// running the cited command again.
package readiness

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/schema"
	"github.com/stateward/stateward/state"
)

// Where the files are.
const (
	Folder       = "docs/agentic-readiness"
	ReportFolder = "docs/agentic-readiness-report" // by convention

	stateSuffix = "-agentic-readiness-state.json"
	viewSuffix  = "-agentic-readiness-STATE.md"
	readmePath  = Folder + "/README.md"
	agentsPath  = textfile.AgentsPath
)

// The sizes of the Markdown files that are read. Escaping can make a view several times as large as its state.
const (
	maxAgents = textfile.MaxAgents
	maxView   = 64 << 20
)

// Format is the readiness format.
type Format struct{}

var _ contract.Format[*States] = Format{}

// Describe implements [contract.Format].
func (Format) Describe() contract.Description {
	return contract.Description{
		Name:  "readiness",
		Rules: rules,
		Note: "`F12`, `F-012` and `12` are one finding. `F3,F5` names two. " +
			"A range `F3-F7`, a theme `T7` and a severity such as `cosmetic` name those that the command applies to. " +
			"With several states, or a gap of the same name, `label:F12` chooses the state.",
		DriverPattern: Folder + "/*" + stateSuffix,
	}
}

// States is the readiness states of one snapshot. Each is read when it is first needed.
type States struct {
	snap   contract.Snapshot
	docs   []*Document
	faults contract.Problems // why their folder cannot be read

	settings contract.Settings
	excluded []*Document // the states that the settings say are none
}

// Load implements [contract.Format].
func (Format) Load(ctx context.Context, snap contract.Snapshot, settings contract.Settings) (*States, error) {
	docs, err := find(ctx, snap)
	if faults, ok := errors.AsType[contract.Problems](err); ok {
		return &States{snap: snap, faults: faults}, nil
	}
	states := &States{snap: snap, settings: settings}
	for _, d := range docs {
		if settings.Excludes(d.Path) {
			states.excluded = append(states.excluded, d)
		} else {
			states.docs = append(states.docs, d)
		}
	}
	return states, err
}

// read returns the documents, each with its state or its faults. They are shared, and must not be changed.
func (s *States) read(ctx context.Context) ([]*Document, error) {
	if err := s.expectFiles(ctx); err != nil {
		return nil, err
	}
	for _, d := range s.docs {
		if err := d.loadOnce(ctx, state.Parse); err != nil {
			return nil, err
		}
	}
	return s.docs, nil
}

// expectFiles says which files are usually read along with the states. Only a state
// says where its reports are, so these are the latest few with its label in the usual folder.
func (s *States) expectFiles(ctx context.Context) error {
	const likelyReports = 2
	if len(s.docs) == 0 {
		return nil
	}
	entries, err := contract.ListDir(ctx, s.snap, ReportFolder)
	for _, d := range s.docs {
		var reports []string
		for _, e := range entries {
			if name := path.Base(e.Path); strings.Contains(name, d.Label) && path.Ext(name) == ".json" {
				reports = append(reports, e.Path)
			}
		}
		contract.Expect(s.snap, d.Path, d.ViewPath, agentsPath)
		contract.Expect(s.snap, reports[max(len(reports)-likelyReports, 0):]...)
	}
	return err
}

// copies returns the documents, read again so that they may be changed.
// If their folder cannot be read, the error is a [contract.Problems].
func (s *States) copies(ctx context.Context) ([]*Document, error) {
	if s.faults != nil {
		return nil, s.faults
	}
	copies := &States{snap: s.snap}
	for _, d := range s.docs {
		copies.docs = append(copies.docs, d.unread())
	}
	return copies.read(ctx)
}

// Setup implements [contract.Format].
func (Format) Setup(ctx context.Context, states *States) (contract.Setup, error) {
	setup := contract.Setup{Pinned: []string{ReportFolder + "/**"}, Unformatted: []string{Folder + "/", ReportFolder + "/"}}
	docs, err := states.read(ctx)
	switch {
	case err != nil:
		return setup, err
	case states.faults != nil:
		return setup, states.faults
	case len(docs) == 0:
		setup.Advice = []string{"If you work from a readiness audit, start its state with `stateward init --report FILE`, and run this again."}
	case docs[0].State == nil:
		return setup, docs[0].faults
	default:
		setup.Generated = []string{Folder}
		setup.Branch = docs[0].State.Repo.DefaultBranch
		setup.BranchIsGuess, err = docs[0].mayNameAuditedBranch(ctx)
	}
	return setup, err
}

// mayNameAuditedBranch reports whether the state's branch may just be the one on which an audit ran, as it is by default.
func (d *Document) mayNameAuditedBranch(ctx context.Context) (bool, error) {
	sources, err := d.readSources(ctx)
	return slices.ContainsFunc(sources, func(s source) bool {
		return s.report == nil || s.report.Provenance.Target.Branch == d.State.Repo.DefaultBranch
	}), err
}

// WarmUp compiles the schemas of the state and the report, which a caller can have done while it waits for git.
func WarmUp() {
	empty, _ := schema.Parse([]byte("{}"))
	_, _ = empty.Validate(schema.State), empty.Validate(schema.Report)
}
