package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

type comparedReport struct {
	Report string         `json:"report"`
	GitSHA state.Optional `json:"git_sha"`
	Score  string         `json:"score"`
}

type comparisonData struct {
	Summary struct {
		Label       string         `json:"label"`
		Before      comparedReport `json:"before"`
		After       comparedReport `json:"after"`
		StateUsed   bool           `json:"state_used"`
		Checks      map[string]int `json:"checks"`
		Findings    map[string]int `json:"findings"`
		Rejected    int            `json:"rejected_ignored"`
		Unexplained int            `json:"unexplained"`
	} `json:"summary"`
	Markdown string               `json:"markdown,omitzero"`
	Checks   *[]audit.CheckMove   `json:"checks,omitzero"`
	Findings *[]audit.FindingMove `json:"findings,omitzero"`
	Accepted []audit.Remainder    `json:"owner_accepted,omitzero"`
	Deferred []audit.Remainder    `json:"deferred,omitzero"`
	Debt     []audit.Remainder    `json:"debt,omitzero"`
}

func (v *invocation) compare() *cobra.Command {
	cmd := &cobra.Command{
		Use: "compare BEFORE AFTER", Short: "Compare two audits, to close a run out", Args: exactArgs("BEFORE", "AFTER"),
		Long: "Compare two audits' reports. With the state of the first, say which changes its work explains,\n" +
			"and list the skips as accepted by the owner, then the deferrals and the debt.",
		Annotations: map[string]string{toolAnnotation: "compare_reports"},
	}
	stateFile := cmd.Flags().String("state", "", "the `FILE` of the state that was made from BEFORE")
	cmd.Flags().BoolVar(&v.json, "json", false, "print every check and finding, in the JSON envelope")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return v.compareReports(cmd, args[0], args[1], *stateFile)
	}
	return cmd
}

func (v *invocation) compareReports(cmd *cobra.Command, beforeFile, afterFile, stateFile string) error {
	co, err := v.checkout()
	if err != nil {
		return err
	}
	before, err := readAnyReport(co, beforeFile)
	if err != nil {
		return err
	}
	after, err := readAnyReport(co, afterFile)
	if err != nil {
		return err
	}
	s, err := readState(co, stateFile)
	if err != nil {
		return err
	}
	label := before.Provenance.Target.Label
	if other := after.Provenance.Target.Label; other != label {
		v.warn("the reports have different labels, %s and %s", label, other)
	}
	if s != nil && s.SourceReports[0].SHA256 != before.SHA256 {
		v.warn("the state was not made from BEFORE; an item counts only if its finding and check agree with that report")
	}

	c := audit.Compare(before, after, s)
	var d comparisonData
	d.Summary.Label = label
	d.Summary.Before = newComparedReport(beforeFile, before)
	d.Summary.After = newComparedReport(afterFile, after)
	d.Summary.StateUsed = s != nil
	d.Summary.Rejected = c.Rejected
	d.Summary.Checks, d.Summary.Findings, d.Summary.Unexplained = c.Tally()
	var truncated bool
	if v.json {
		truncated = d.addRows(c)
	} else {
		d.Markdown, truncated = output.Cut(c.Markdown(), 40<<10)
	}
	lines := strings.Split(strings.TrimSpace(c.Markdown()), "\n")
	return v.succeed(cmd, answer{data: d, lines: lines, truncated: truncated})
}

func readAnyReport(co *checkout.Checkout, name string) (*audit.Report, error) {
	_, data, err := readReport(co, name)
	if err != nil {
		return nil, err
	}
	return readiness.ParseReport(filepath.ToSlash(name), data)
}

func newComparedReport(file string, r *audit.Report) comparedReport {
	return comparedReport{Report: file, GitSHA: state.Optional(r.Provenance.Target.GitSHA), Score: r.Score()}
}

// addRows adds as many of the comparison's rows as fit in the envelope, and reports whether any were left out.
func (d *comparisonData) addRows(c *audit.Comparison) (truncated bool) {
	checks, checksOmitted := fit(c.Checks, 20<<10)
	findings, findingsOmitted := fit(c.Findings, 26<<10)
	accepted, acceptedOmitted := fit(c.Accepted, 6<<10)
	deferred, deferredOmitted := fit(c.Deferred, 4<<10)
	debt, debtOmitted := fit(c.Indebted, 4<<10)
	d.Checks, d.Findings = &checks, &findings
	d.Accepted, d.Deferred, d.Debt = accepted, deferred, debt
	return checksOmitted+findingsOmitted+acceptedOmitted+deferredOmitted+debtOmitted > 0
}
