package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

// versions says which release made a report, which release this tool is, and how the two compare.
type versions struct {
	Report   state.Tool     `json:"report"`
	Tools    state.Tool     `json:"tools"`
	Relation audit.Relation `json:"relation"`
}

func (v *invocation) versionsOf(r *audit.Report, tools state.Tool) versions {
	if r.Relation() == audit.Older {
		v.warn("the report was made by release %s, and this tool is %s; it is read as it is", r.MadeBy().Release, tools.Release)
	}
	return versions{r.MadeBy(), tools, r.Relation()}
}

func (v *invocation) initialize() *cobra.Command {
	var (
		origin audit.Origin
		when   stampFlags
	)
	cmd := &cobra.Command{
		Use: "init --report FILE", Short: "Start a state from an audit's final report", Args: exactArgs(),
		Long: "Start a state from an audit's final report, and write its view.\n" +
			"The folder's README and the line in AGENTS.md are added where they are missing.",
	}
	name := cmd.Flags().String("report", "", "the report's JSON `FILE`, inside the repository")
	cmd.Flags().StringVar(&origin.DefaultBranch, "default-branch", "",
		"the `BRANCH` that work goes to (default: the audited branch, else main)")
	cmd.Flags().StringVar(&origin.Revision, "framework-rev", "", "the `SHA` of the framework's checkout, if one is in use")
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
		return v.initState(cmd, *name, origin)
	}
	return cmd
}

func (v *invocation) initState(cmd *cobra.Command, name string, origin audit.Origin) error {
	co, err := v.checkout()
	if err != nil {
		return err
	}
	file, data, err := readReport(co, name)
	if err != nil {
		return err
	}
	var inside bool
	origin.ReportPath, inside = co.Rel(file)
	if !inside {
		return refuse("%s: the report is outside the repository %s; copy it into %s first", name, co.Root, readiness.ReportFolder)
	}
	changed, err := v.restoreLineEnds(cmd.Context(), co, ":(literal)"+origin.ReportPath)
	if err != nil {
		return err
	}
	if changed {
		if _, data, err = readReport(co, name); err != nil {
			return err
		}
	}
	report, err := readiness.ParseReport(origin.ReportPath, data)
	if err != nil {
		return err
	}
	var doc *readiness.Document
	create := func(ctx context.Context, snap contract.Snapshot) (edits []contract.Edit, err error) {
		doc, edits, err = readiness.Init(ctx, snap, report, origin)
		return edits, err
	}
	written, err := writeChanged(cmd.Context(), co, create)
	if err != nil {
		return err
	}
	s := doc.State
	result := initData{
		Versions:  v.versionsOf(report, s.LastFramework),
		State:     co.Abs(doc.Path),
		Markdown:  co.Abs(doc.ViewPath),
		Label:     doc.Label,
		Items:     len(s.Items),
		Statuses:  countStatuses(s),
		NotQueued: len(s.NotQueued),
	}
	return v.succeed(cmd, answer{data: result, lines: append([]string{s.Log[0].Event}, written...)})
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
