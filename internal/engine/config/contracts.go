package config

import (
	"cmp"
	"path"
)

// Andon is the settings of the andon contract.
type Andon struct {
	Ledger string   `json:"ledger"`
	Level  string   `json:"authorization-level"`
	Stages []string `json:"stages"`
}

// ODD is the settings of the ODD contract.
type ODD struct {
	Files []string `json:"files"` // globs, for state files whose names do not give them away
}

// Run is the settings of the contract for run states.
type Run struct {
	States      string `json:"states"`    // the folder of the runs' folders
	Published   string `json:"published"` // the folder of what they publish
	IDPrefix    string `json:"id-prefix"`
	StateType   string `json:"state-type"`
	ResultType  string `json:"result-type"`
	ReviewType  string `json:"review-type"`
	GeneratedBy string `json:"generated-by"`
}

// OrDefaults returns the settings, with those of the Commonplace project in their gaps.
func (r Run) OrDefaults() Run {
	return Run{
		States:      path.Clean(cmp.Or(r.States, "kb/reports/state/agentic-system-analysis")),
		Published:   path.Clean(cmp.Or(r.Published, "kb/agentic-systems")),
		IDPrefix:    cmp.Or(r.IDPrefix, "AAS"),
		StateType:   cmp.Or(r.StateType, "kb/reports/types/agentic-system-analysis-run-state.md"),
		ResultType:  cmp.Or(r.ResultType, "kb/types/agentic-system-analysis-result.md"),
		ReviewType:  cmp.Or(r.ReviewType, "kb/types/note.md"),
		GeneratedBy: cmp.Or(r.GeneratedBy, "analyse-agentic-system"),
	}
}
