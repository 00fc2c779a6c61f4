package cli

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/internal/format/readiness/audit"
)

func (v *invocation) importWorkspace() *cobra.Command {
	var when stampFlags
	cmd := &cobra.Command{
		Use: "import DIR", Short: "Bring in a report and its state from a folder outside the repository", Args: exactArgs("DIR"),
		Long: "Bring in the workspace in which the readiness framework, from its release 0.4, keeps a report and its state.\n" +
			"If the workspace has no state, one is started from its report. If the repository has a state of the same\n" +
			"audit, the two are merged. The workspace itself is only read.",
	}
	when.add(cmd, "init")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		stamp, err := when.stamp(v.Now())
		if err != nil {
			return err
		}
		return v.importFrom(cmd, args[0], audit.Origin{Date: stamp.Date, Phase: stamp.Phase})
	}
	return v.withAllowNewerFlag(v.withLabelFlag(cmd))
}

func (v *invocation) importFrom(cmd *cobra.Command, dir string, origin audit.Origin) error {
	co, err := v.checkout()
	if err != nil {
		return err
	}
	workspace, err := readiness.ReadWorkspace(os.DirFS(dir), filepath.ToSlash(dir), v.label)
	if err != nil {
		return err
	}
	if !v.allowNewer {
		if err := readiness.CheckRelease(path.Join(workspace.Name, workspace.ReportFile), workspace.Report); err != nil {
			return err
		}
	}
	var doc *readiness.Document
	bringIn := func(ctx context.Context, snap contract.Snapshot) (edits []contract.Edit, err error) {
		doc, edits, err = workspace.Import(ctx, snap, origin)
		return edits, err
	}
	written, err := writeChanged(cmd.Context(), co, bringIn)
	if err != nil {
		return err
	}

	lines := []string{fmt.Sprintf("The repository already has everything that %s has.", workspace.Name)}
	if written != nil {
		lines = []string{fmt.Sprintf("Imported %s from %s: %d of %d items are open.",
			doc.Label, workspace.Name, countOpen(doc.State.Items), len(doc.State.Items))}
		lines = append(append(lines, written...),
			"Commit these in a pull request, where the owner confirms the decisions in them.",
			"From now on, record the work here with `stateward`, and not in the workspace.")
	}
	return v.succeed(cmd, answer{data: v.initDataOf(co, doc, workspace.Report), lines: lines})
}
