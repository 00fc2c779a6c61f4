package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

// versions relates the release that made a report to this tool's.
type versions struct {
	Report   state.Tool     `json:"report"`
	Tools    state.Tool     `json:"tools"`
	Relation audit.Relation `json:"relation"`
}

func (v *invocation) versionsOf(r *audit.Report, tools state.Tool) versions {
	if r.Relation() == audit.Older {
		v.warnings = append(v.warnings, fmt.Sprintf("the report was made by release %s, and this tool is %s; it is read as it is", r.MadeBy().Release, tools.Release))
	}
	return versions{r.MadeBy(), tools, r.Relation()}
}

// readReport reads a report that is named on the command line. A relative
// name that is not found from the working directory is tried from the target.
func readReport(co *checkout.Checkout, name string) (file string, data []byte, err error) {
	file = name
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) && !filepath.IsAbs(name) {
		file = co.Abs(name)
		info, err = os.Stat(file)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil, refuse("%s: there is no such report; give the path of an audit's JSON report", name)
	case err == nil && !info.Mode().IsRegular():
		return "", nil, refuse("%s: this is not a regular file; give the path of an audit's JSON report", name)
	case err == nil && info.Size() > audit.MaxSize:
		return "", nil, refuse("%s:1: the report has %d bytes, which is over the limit of %d MiB; audit with less evidence", name, info.Size(), audit.MaxSize>>20)
	case err == nil:
		data, err = os.ReadFile(file)
	}
	return file, data, err
}

// writeChanged applies those edits that change something, and describes them.
func writeChanged(ctx context.Context, co *checkout.Checkout, edit func(context.Context, contract.Snapshot) ([]contract.Edit, error)) (lines []string, err error) {
	err = co.Update(ctx, func(ctx context.Context, snap contract.Snapshot) ([]contract.Edit, error) {
		edits, err := edit(ctx, snap)
		edits = slices.DeleteFunc(edits, func(e contract.Edit) bool {
			old, err := os.ReadFile(co.Abs(e.Path))
			return err == nil && bytes.Equal(old, e.Data)
		})
		for _, e := range edits {
			lines = append(lines, "  wrote "+e.Path)
		}
		return edits, err
	})
	return lines, err
}

// restoreLineEnds undoes git's conversion of line ends in files that are pinned, or about to be. A digest must hold in every clone.
func (v *invocation) restoreLineEnds(ctx context.Context, co *checkout.Checkout, pathspecs ...string) (changed bool, _ error) {
	files, err := co.RestoreLF(ctx, pathspecs...)
	if err != nil {
		return false, err
	}
	for _, file := range files {
		v.warnings = append(v.warnings, fmt.Sprintf("git had checked out %s with CRLF; it now has the LF that git holds, since its bytes are pinned", file))
	}
	return files != nil, nil
}

func (v *invocation) initialize() *cobra.Command {
	var (
		origin audit.Origin
		when   stampFlags
	)
	cmd := &cobra.Command{
		Use: "init --report FILE", Short: "Start a state from an audit's final report", Args: exactArgs(),
		Long: "Start a state from an audit's final report, and write its view.\nThe folder's README and the line in AGENTS.md are added where they are missing.",
	}
	name := cmd.Flags().String("report", "", "the report's JSON `FILE`, inside the repository")
	cmd.Flags().StringVar(&origin.DefaultBranch, "default-branch", "", "the `BRANCH` that work goes to (default: the audited branch, else main)")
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
			return refuse("--framework-rev %q is not a commit id of 12 to 40 lower-case hex digits", origin.Revision)
		}
		origin.Date, origin.Phase = stamp.Date, stamp.Phase
		return v.runInit(cmd, *name, origin)
	}
	return cmd
}

func (v *invocation) runInit(cmd *cobra.Command, name string, origin audit.Origin) error {
	co, err := v.checkout()
	if err != nil {
		return err
	}
	file, data, err := readReport(co, name)
	if err != nil {
		return err
	}
	var inside bool
	if origin.ReportPath, inside = co.Rel(file); !inside {
		return refuse("%s: the report is outside the repository %s; copy it into %s first", name, co.Root, readiness.ReportFolder)
	}
	changed, err := v.restoreLineEnds(cmd.Context(), co, ":(literal)"+origin.ReportPath)
	if changed {
		_, data, err = readReport(co, name)
	}
	if err != nil {
		return err
	}
	report, err := readiness.ParseReport(origin.ReportPath, data)
	if err != nil {
		return err
	}
	var doc *readiness.Document
	written, err := writeChanged(cmd.Context(), co, func(ctx context.Context, snap contract.Snapshot) (edits []contract.Edit, err error) {
		doc, edits, err = readiness.Init(ctx, snap, report, origin)
		return edits, err
	})
	if err != nil {
		return err
	}
	s := doc.State
	return v.succeed(cmd, answer{lines: append([]string{s.Log[0].Event}, written...), data: struct {
		Versions  versions     `json:"versions"`
		State     string       `json:"state"`
		Markdown  string       `json:"markdown"`
		Label     string       `json:"label"`
		Items     int          `json:"items"`
		Statuses  statusCounts `json:"statuses"`
		NotQueued int          `json:"not_queued"`
	}{v.versionsOf(report, s.LastFramework), co.Abs(doc.Path), co.Abs(doc.ViewPath), doc.Label, len(s.Items), countStatuses(s), len(s.NotQueued)}})
}

func (v *invocation) upgrade() *cobra.Command {
	return v.withLabelFlag(&cobra.Command{
		Use: "upgrade", Short: "Convert a state of version 0.1 or 0.2 to " + state.Version, Args: exactArgs(),
		Long: "Convert a state of version 0.1 or 0.2 to " + state.Version + ", and write its view. Its report must be in place.\n" +
			"The folder's README and the line in AGENTS.md are added where they are missing, also for a current state.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			co, err := v.checkout()
			if err != nil {
				return err
			}
			if _, err := v.restoreLineEnds(cmd.Context(), co, readiness.ReportFolder); err != nil {
				return err
			}
			var doc *readiness.Document
			written, err := writeChanged(cmd.Context(), co, func(ctx context.Context, snap contract.Snapshot) (edits []contract.Edit, err error) {
				doc, edits, err = readiness.Upgrade(ctx, snap, v.label)
				return edits, err
			})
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
		},
	})
}

func (v *invocation) render() *cobra.Command {
	return v.withLabelFlag(&cobra.Command{
		Use: "render", Short: "Write the state's Markdown view", Args: exactArgs(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			co, err := v.checkout()
			if err != nil {
				return err
			}
			var doc *readiness.Document
			var view contract.Edit
			err = co.Update(cmd.Context(), func(ctx context.Context, snap contract.Snapshot) (_ []contract.Edit, err error) {
				if doc, err = readiness.Open(ctx, snap, v.label); err == nil {
					view, err = doc.ViewEdit(ctx)
				}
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
		},
	})
}
