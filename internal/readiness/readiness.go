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
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/contract"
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

// maxMarkdown bounds the Markdown files that are read. Escaping can make a
// view several times as large as its state.
const maxMarkdown = 64 << 20

// Contract implements [contract.Contract].
type Contract struct{}

var _ contract.Contract = Contract{}

// citation returns the phase by which a log entry cites a comment.
func citation(comment int64) string { return "comment-" + strconv.FormatInt(comment, 10) }

// cited returns the comment that a phase cites, or 0.
func cited(phase string) int64 {
	id, err := strconv.ParseInt(strings.TrimPrefix(phase, "comment-"), 10, 64)
	if err != nil || id < 0 || phase != citation(id) {
		return 0
	}
	return id
}
