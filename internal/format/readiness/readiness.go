// Package readiness is the contract for readiness states.
//
// A state lives in [Folder] as LABEL-agentic-readiness-state.json, with its
// view beside it, and pins the audit report that it was made from. The rules
// of the file itself are in package state. This package adds those that need
// the rest of the repository: the report, the view, the pointers that lead an
// agent to it, and the version that a change started from.
//
// It also says which parts of a change are an owner's decisions, and what an
// owner's commands do. The two meet in a trail, which proves a decision by
// running the cited command again.
package readiness

import (
	"context"
	"errors"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/schema"
)

// Where the files are.
const (
	Folder       = "docs/agentic-readiness"
	ReportFolder = "docs/agentic-readiness-report" // by convention

	stateSuffix = "-agentic-readiness-state.json"
	viewSuffix  = "-agentic-readiness-STATE.md"
	readmePath  = Folder + "/README.md"
	agentsPath  = "AGENTS.md"
)

// The sizes of the Markdown files that are read. Escaping can make a view several times as large as its state.
const (
	maxAgents = 1 << 20
	maxView   = 64 << 20
)

// Contract is what the engines use.
type Contract struct{}

// Name names the contract among others.
func (Contract) Name() string { return "readiness" }

// Present reports whether a snapshot has a state.
func (Contract) Present(ctx context.Context, snap contract.Snapshot) (bool, error) {
	docs, err := find(ctx, snap)
	if _, faulty := errors.AsType[contract.Problems](err); faulty {
		return true, nil
	}
	return len(docs) > 0, err
}

// Has reports whether a state has one of the findings or themes that a call names.
func (Contract) Has(ctx context.Context, snap contract.Snapshot, call contract.Call) (bool, error) {
	docs, err := loadAll(ctx, snap)
	if _, faulty := errors.AsType[contract.Problems](err); faulty {
		return false, nil
	}
	_, typed := targetsOf(call)
	return slices.ContainsFunc(typed, func(word string) bool {
		_, id := splitTarget(word)
		return slices.ContainsFunc(docs, func(d *Document) bool {
			return d.State == nil || d.State.Item(id) != nil || d.State.Rejection(id) != nil || d.State.Theme(id) != nil
		})
	}), err
}

// WarmUp compiles the schemas of the state and the report, which a caller can have done while it waits for git.
func WarmUp() {
	empty, _ := schema.Parse([]byte("{}"))
	_, _ = empty.Validate(schema.State), empty.Validate(schema.Report)
}
