package cli

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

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
		co, err := v.checkout()
		if err != nil {
			return err
		}
		var d comparisonData
		var reports [2]*audit.Report
		for i, side := range []*comparedReport{&d.Summary.Before, &d.Summary.After} {
			_, data, err := readReport(co, args[i])
			if err != nil {
				return err
			}
			if reports[i], err = readiness.ParseAnyReport(filepath.ToSlash(args[i]), data); err != nil {
				return err
			}
			*side = comparedReport{args[i], state.Optional(reports[i].Provenance.Target.GitSHA), reports[i].Score()}
		}
		s, err := readState(co, *stateFile)
		if err != nil {
			return err
		}
		if d.Summary.Label = reports[0].Provenance.Target.Label; reports[1].Provenance.Target.Label != d.Summary.Label {
			v.warnings = append(v.warnings, fmt.Sprintf("the reports have different labels, %s and %s", d.Summary.Label, reports[1].Provenance.Target.Label))
		}
		if s != nil && s.SourceReports[0].SHA256 != reports[0].SHA256 {
			v.warnings = append(v.warnings, "the state was not made from BEFORE; an item counts only if its finding and check agree with that report")
		}
		c := audit.Compare(reports[0], reports[1], s)
		d.Summary.StateUsed, d.Summary.Rejected = s != nil, c.Rejected
		d.Summary.Checks, d.Summary.Findings, d.Summary.Unexplained = c.Tally()
		truncated := d.fill(c, v.json)
		return v.succeed(cmd, answer{data: d, lines: strings.Split(strings.TrimSpace(c.Markdown()), "\n"), truncated: truncated})
	}
	return cmd
}

// fill adds as much of the rows or of the Markdown as fits, and reports whether any was cut.
func (d *comparisonData) fill(c *audit.Comparison, rows bool) (truncated bool) {
	if !rows {
		d.Markdown, truncated = output.Cut(c.Markdown(), 40<<10)
		return truncated
	}
	var omitted [5]int
	d.Checks, d.Findings = new([]audit.CheckMove), new([]audit.FindingMove)
	*d.Checks, omitted[0] = fit(c.Checks, 20<<10)
	*d.Findings, omitted[1] = fit(c.Findings, 26<<10)
	d.Accepted, omitted[2] = fit(c.Accepted, 6<<10)
	d.Deferred, omitted[3] = fit(c.Deferred, 4<<10)
	d.Debt, omitted[4] = fit(c.Indebted, 4<<10)
	return omitted != [5]int{}
}
