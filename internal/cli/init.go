package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/internal/format/readiness/audit"
)

func (v *invocation) initialize() *cobra.Command {
	var (
		origin audit.Origin
		when   stampFlags
	)
	cmd := &cobra.Command{
		Use: "init --report FILE", Short: "Start a state from an audit's final report", Args: exactArgs(),
		Long: "Start a state from an audit's final report, and write its view.\n" +
			"The folder's README and the line in AGENTS.md are added where they are missing.\n" +
			"After a later audit, --continue replaces the state. It keeps the preferences, and the skips and\n" +
			"deferrals of findings with the same key. The owner confirms that once, on the pull request.",
	}
	name := cmd.Flags().String("report", "", "the report's JSON `FILE`, inside the repository")
	cmd.Flags().StringVar(&origin.DefaultBranch, "default-branch", "",
		"the `BRANCH` that work goes to (default: the audited branch, else main)")
	cmd.Flags().StringVar(&origin.Revision, "framework-rev", "", "the `SHA` of the framework's checkout, if one is in use")
	continues := cmd.Flags().Bool("continue", false, "replace the state of an earlier audit, and keep the owner's decisions")
	when.add(cmd, "init")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		stamp, err := when.stamp(v.Now())
		switch {
		case err != nil:
			return err
		case *name == "":
			return refuse("init needs --report, with the path of an audit's JSON report")
		case origin.Revision != "" && (len(origin.Revision) < 12 || checkCommits("", origin.Revision) != nil):
			return refuse("--framework-rev %q is not a commit id of 12 to 64 lower-case hex digits", origin.Revision)
		}
		origin.Date, origin.Phase = stamp.Date, stamp.Phase
		co, err := v.checkout()
		if err != nil {
			return err
		}
		var report *audit.Report
		if origin.ReportPath, report, err = v.reportInCheckout(cmd.Context(), co, *name); err != nil {
			return err
		}
		if *continues {
			return v.continueState(cmd, co, report, origin)
		}
		return v.initState(cmd, co, report, origin)
	}
	return v.withAllowNewerFlag(cmd)
}

// reportInCheckout reads a report that is named on the command line, and returns its path in the checkout.
func (v *invocation) reportInCheckout(ctx context.Context, co *checkout.Checkout, name string) (string, *audit.Report, error) {
	file, data, err := readReport(co, name)
	if err != nil {
		return "", nil, err
	}
	path, inside := co.Rel(file)
	if !inside {
		return "", nil, refuse("%s: the report is outside the repository %s; copy it into %s first, or give its folder to `stateward import`",
			name, co.Root, readiness.ReportFolder)
	}
	changed, err := v.restoreLineEnds(ctx, co, ":(literal)"+path)
	if err != nil {
		return "", nil, err
	}
	if changed {
		if _, data, err = readReport(co, name); err != nil {
			return "", nil, err
		}
	}
	report, err := v.parseReport(path, data)
	return path, report, err
}

func (v *invocation) initState(cmd *cobra.Command, co *checkout.Checkout, report *audit.Report, origin audit.Origin) error {
	var doc *readiness.Document
	create := func(ctx context.Context, snap contract.Snapshot) (edits []contract.Edit, err error) {
		doc, edits, err = readiness.Init(ctx, snap, report, origin)
		return edits, err
	}
	written, err := writeChanged(cmd.Context(), co, create)
	if err != nil {
		return err
	}
	return v.succeed(cmd, answer{data: v.initDataOf(co, doc, report), lines: append([]string{doc.State.Log[0].Event}, written...)})
}

func (v *invocation) initDataOf(co *checkout.Checkout, doc *readiness.Document, report *audit.Report) initData {
	s := doc.State
	return initData{
		Versions:  v.versionsOf(report, s.LastFramework),
		State:     co.Abs(doc.Path),
		Markdown:  co.Abs(doc.ViewPath),
		Label:     doc.Label,
		Items:     len(s.Items),
		Statuses:  countStatuses(s),
		NotQueued: len(s.NotQueued),
	}
}

type initData struct {
	Versions  versions     `json:"versions"`
	State     string       `json:"state"`
	Markdown  string       `json:"markdown"`
	Label     string       `json:"label"`
	Items     int          `json:"items"`
	Statuses  statusCounts `json:"statuses"`
	NotQueued int          `json:"not_queued"`
}
