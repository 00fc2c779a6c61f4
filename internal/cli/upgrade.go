package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/state"
)

func (v *invocation) upgrade() *cobra.Command {
	return v.withLabelFlag(&cobra.Command{
		Use: "upgrade", Short: "Convert a state of version 0.1 or 0.2 to " + state.Version, Args: exactArgs(),
		Long: "Convert a state of version 0.1 or 0.2 to " + state.Version + ", and write its view. Its report must be in place.\n" +
			"The folder's README and the line in AGENTS.md are added where they are missing, also for a current state.",
		RunE: v.upgradeState,
	})
}

func (v *invocation) upgradeState(cmd *cobra.Command, _ []string) error {
	co, err := v.checkout()
	if err != nil {
		return err
	}
	if _, err := v.restoreLineEnds(cmd.Context(), co, readiness.ReportFolder); err != nil {
		return err
	}
	var doc *readiness.Document
	upgrade := func(ctx context.Context, snap contract.Snapshot) (edits []contract.Edit, err error) {
		doc, edits, err = readiness.Upgrade(ctx, snap, v.label)
		return edits, err
	}
	written, err := writeChanged(cmd.Context(), co, upgrade)
	if err != nil {
		return err
	}
	from := doc.StoredVersion()
	summary := fmt.Sprintf("Upgraded %s from version %s to %s.", doc.Label, from, state.Version)
	if from == state.Version {
		summary = fmt.Sprintf("%s already has version %s.", doc.Label, from)
	}
	return v.succeed(cmd, answer{lines: append([]string{summary}, written...), data: struct {
		State    string `json:"state"`
		Markdown string `json:"markdown"`
		Label    string `json:"label"`
		From     string `json:"from"`
		To       string `json:"to"`
	}{co.Abs(doc.Path), co.Abs(doc.ViewPath), doc.Label, from, state.Version}})
}

func (v *invocation) render() *cobra.Command {
	return v.withLabelFlag(&cobra.Command{
		Use: "render", Short: "Write the state's Markdown view", Args: exactArgs(),
		RunE: v.renderView,
	})
}

func (v *invocation) renderView(cmd *cobra.Command, _ []string) error {
	co, err := v.checkout()
	if err != nil {
		return err
	}
	var doc *readiness.Document
	var view contract.Edit
	err = co.Update(cmd.Context(), func(ctx context.Context, snap contract.Snapshot) (_ []contract.Edit, err error) {
		if doc, err = readiness.Open(ctx, snap, v.label); err != nil {
			return nil, err
		}
		view, err = doc.ViewEdit(ctx)
		return []contract.Edit{view}, err
	})
	if err != nil {
		return err
	}
	return v.succeed(cmd, answer{lines: []string{"Wrote " + view.Path}, data: struct {
		Markdown string `json:"markdown"`
		Bytes    int    `json:"bytes"`
		Label    string `json:"label"`
	}{co.Abs(view.Path), len(view.Data), doc.Label}})
}
