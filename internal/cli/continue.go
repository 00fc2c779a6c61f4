package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/checkout/localcheck"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/internal/format/readiness/audit"
)

// continueData is the envelope's data for `init --continue`.
type continueData struct {
	initData `json:",inline"`

	Preferences int             `json:"preferences"`
	Carried     []audit.Earlier `json:"carried"`
	Unmatched   []audit.Earlier `json:"unmatched"`
	LeftBehind  []string        `json:"left_behind"`
}

// continueState replaces a state with the first one of a later audit.
func (v *invocation) continueState(cmd *cobra.Command, co *checkout.Checkout, report *audit.Report, origin audit.Origin) error {
	var c *readiness.Continued
	replace := func(ctx context.Context, snap contract.Snapshot) (edits []contract.Edit, err error) {
		if c, edits, err = readiness.Continue(ctx, snap, report, origin); err != nil {
			return nil, err
		}
		if co.Uncommitted(ctx, c.Document.Path) {
			return nil, refuse("%s has changes that are not committed; commit them first, since only git keeps the old state", c.Document.Path)
		}
		return edits, checkAgainstTrunk(ctx, co, c)
	}
	written, err := writeChanged(cmd.Context(), co, replace)
	if err != nil {
		return err
	}

	s := c.Document.State
	summary := fmt.Sprintf("Continued from %s, with %s and %s carried over.", origin.ReportPath,
		contract.Count(len(s.Preferences), "preference"), contract.Count(len(c.Carried), "other decision"))
	lines := withSections(summary, c.Sections())
	lines = append(append(lines, ""), written...)
	lines = append(lines, "", "Commit this with the new report, and keep the old one. The owner confirms it once, on the pull request.")
	return v.succeed(cmd, answer{lines: lines, data: continueData{
		initData: v.initDataOf(co, c.Document, report), Preferences: len(s.Preferences),
		Carried: c.Carried, Unmatched: c.Unmatched, LeftBehind: c.LeftBehind,
	}})
}

// checkAgainstTrunk refuses a continuation that could not be merged into the integration branch.
func checkAgainstTrunk(ctx context.Context, co *checkout.Checkout, c *readiness.Continued) error {
	branch, err := localcheck.FindTrunk(ctx, co)
	if branch == nil {
		return err
	}
	trunk, err := c.Document.ReadTrunk(ctx, branch.Branch, branch.Tip)
	if err != nil {
		return err
	}
	return trunk.CheckContinue(c.Old)
}
