package cli

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

type driftData struct {
	AuditedSHA      state.Optional       `json:"audited_sha"`
	HeadSHA         string               `json:"head_sha"`
	Drifted         bool                 `json:"drifted"`
	Versions        versions             `json:"versions"`
	Dirty           *bool                `json:"dirty"`
	ReportChanged   *bool                `json:"report_changed"`
	Status          contract.DriftStatus `json:"status"`
	ChangedCount    *int                 `json:"changed_count,omitzero"`
	ChangedPaths    []string             `json:"changed_paths"`
	Findings        []audit.Hit          `json:"findings"`
	PathsOmitted    int                  `json:"changed_paths_omitted,omitzero"`
	FindingsOmitted int                  `json:"findings_omitted,omitzero"`
}

func (v *invocation) drift() *cobra.Command {
	cmd := &cobra.Command{
		Use: "drift [REPORT [REPO]]", Short: "Show what has changed between the audited commit and HEAD", Args: cobra.MaximumNArgs(2),
		Long: "Show what has changed between the audited commit and HEAD, and which findings rest on it.\n" +
			"Without arguments, the report is the one that the state was made from.",
		RunE: v.showDrift, Annotations: map[string]string{toolAnnotation: "check_drift"},
	}
	cmd.Flags().BoolVar(&v.json, "json", false, "the same as --format json")
	return v.withAllowNewerFlag(v.withLabelFlag(cmd))
}

func (v *invocation) showDrift(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	if len(args) == 2 {
		if err := v.setTarget(args[1]); err != nil {
			return err
		}
	}
	co, err := v.checkout()
	if err != nil {
		return err
	}
	file, data, err := v.chooseReport(ctx, co, args)
	if err != nil {
		return err
	}
	name, inside := co.Rel(file)
	if !inside {
		name = filepath.ToSlash(file)
	}
	v.allowNewer = v.allowNewer || len(args) == 0 // The state's own report was accepted when the state was made.
	report, err := v.parseReport(name, data)
	if err != nil {
		return err
	}
	head, err := co.Head(ctx)
	if err != nil {
		return refuse("drift needs a git repository with a commit: %v", err)
	}
	dirty := startDirtyCheck(ctx, co)
	drift, err := report.Drift(ctx, co, head)
	if err != nil {
		return err
	}

	d := driftData{
		AuditedSHA: state.Optional(report.Provenance.Target.GitSHA), HeadSHA: head.Commit(), Status: drift.Status,
		Versions:      v.versionsOf(report, state.Tool{Release: state.Release}),
		ReportChanged: v.reportChanged(ctx, co, report, data, name, inside),
	}
	if drift.Status == contract.Drifted {
		d.Drifted = true
		d.ChangedCount = new(len(drift.Changed))
		base, err := co.MergeBase(ctx, drift.Audited, head)
		unrelated := errors.Is(err, contract.ErrNoCommit)
		diverged := err == nil && base.Commit() != drift.Audited.Commit()
		if unrelated || diverged {
			v.warn("the audited commit is not an ancestor of HEAD; the two trees were compared all the same")
		}
	}
	if drift.Status == contract.SHAMissing && co.IsShallow(ctx) {
		v.warn("this clone is shallow; `git fetch --unshallow` fetches the older commits")
	}
	truncated := d.fill(drift)
	d.Dirty = <-dirty
	return v.succeed(cmd, answer{data: d, lines: d.describe(drift), truncated: truncated})
}

// startDirtyCheck finds out in the background whether the work tree has uncommitted changes,
// since that takes longer than all the rest. The channel yields nil if git cannot tell.
func startDirtyCheck(ctx context.Context, co *checkout.Checkout) <-chan *bool {
	result := make(chan *bool, 1)
	go func() {
		defer close(result)
		if dirty, err := co.Dirty(ctx); err == nil {
			result <- &dirty
		}
	}()
	return result
}

// chooseReport reads the report that the arguments name, or else the one that the state was made from.
func (v *invocation) chooseReport(ctx context.Context, co *checkout.Checkout, args []string) (string, []byte, error) {
	if len(args) > 0 {
		return readReport(co, args[0])
	}
	doc, err := readiness.Open(ctx, co.WorkTree(nil), v.label)
	if err != nil {
		return "", nil, err
	}
	name, data, err := doc.ReadReport(ctx)
	return co.Abs(name), data, err
}

// reportChanged compares a report with the digest in the state of its label.
// It returns nil if no valid state records the report.
func (v *invocation) reportChanged(
	ctx context.Context, co *checkout.Checkout, report *audit.Report, data []byte, name string, inside bool,
) *bool {
	doc, err := readiness.Open(ctx, co.WorkTree(nil), report.Provenance.Target.Label)
	if err != nil {
		return nil
	}
	for _, recorded := range doc.State.SourceReports {
		// A report outside the checkout has no path in it, so only its file name can match.
		fileName := path.Base(name)
		matches := recorded.Path == name || recorded.Path == fileName
		matchesOutside := !inside && path.Base(recorded.Path) == fileName
		if !matches && !matchesOutside {
			continue
		}
		if recorded.SHA256 == report.SHA256 {
			return new(false)
		}
		if readiness.DiffersInLineEnds(data, recorded.SHA256) {
			v.warn("the report differs from its recorded digest only in its line ends")
			return new(false)
		}
		return new(true)
	}
	return nil
}

// fill adds as much of the lists as fits, and reports whether any was cut.
func (d *driftData) fill(drift audit.Drift) (truncated bool) {
	d.ChangedPaths, d.PathsOmitted = fit(drift.Changed, 24<<10)
	hits := make([]audit.Hit, len(drift.Hits))
	for i, hit := range drift.Hits {
		var omitted int
		hit.Changed, omitted = fit(hit.Changed, 4<<10)
		hits[i] = hit
		if omitted > 0 {
			truncated = true
		}
	}
	d.Findings, d.FindingsOmitted = fit(hits, 32<<10)
	return truncated || d.PathsOmitted+d.FindingsOmitted > 0
}

func (d *driftData) describe(drift audit.Drift) []string {
	summary := contract.Drift{Status: d.Status, Audited: string(d.AuditedSHA)}.String()
	if d.Drifted {
		summary = fmt.Sprintf("%s changed since the audit of %.12s, affecting %s.",
			contract.Count(len(drift.Changed), "path"), d.AuditedSHA, contract.Count(len(drift.Hits), "finding"))
	}
	lines := []string{fmt.Sprintf("%s: %s", d.Status, summary)}
	for _, hit := range drift.Hits {
		lines = append(lines, fmt.Sprintf("  %s (%s): %s", hit.ID, hit.Check, contract.Enumerate(hit.Changed)))
	}
	if d.ReportChanged != nil && *d.ReportChanged {
		lines = append(lines, "The report has changed since the state was made from it; restore it from git.")
	}
	if d.Dirty != nil && *d.Dirty {
		lines = append(lines, "The work tree has uncommitted changes, which are not counted.")
	}
	return lines
}
