package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/state"
)

// themeTitles holds the titles of the themes T1 to T8.
var themeTitles = []string{
	"Command surface and quality tools",
	"Execution determinism",
	"Secrets and env",
	"CI parity, hooks, commits",
	"Tests and baselines",
	"Docs and navigation",
	"AGENTS.md and governance",
	"Hygiene and index",
}

// ThemeTitle returns the title that a new state gives to the theme at an index of its list.
func ThemeTitle(index int) string { return themeTitles[index] }

// themes gives the theme of a check by its whole id or, failing that, by its prefix.
// Going by prefix also gives a theme to checks that later catalogues add.
var themes = map[string]string{
	"CMD": "T1", "TOOL-01": "T1", "TOOL-02": "T1", "TOOL-03": "T1", "TOOL-04": "T1",
	"EXEC": "T2",
	"SEC":  "T3", "EXEC-04": "T3",
	"CI": "T4", "TOOL": "T4",
	"TST": "T5", "BASE": "T5",
	"DOC": "T6", "NAV": "T6",
	"AGT": "T7", "CON": "T7",
	"HYG": "T8", "IDX": "T8",
}

func themeOf(check string) string {
	prefix, _, _ := strings.Cut(check, "-")
	return cmp.Or(themes[check], themes[prefix])
}

// An Origin is what a first state records beyond its report.
type Origin struct {
	ReportPath    string // from the repository's root
	DefaultBranch string // if empty, the audited branch, or else main
	Revision      string // the commit of the readiness framework, if it runs from a checkout
	Date, Phase   string
}

// Import returns the first state for a final report.
// If the report does not allow one, the error is a [schema.Faults].
func (r *Report) Import(o Origin) (*state.State, error) {
	f := &faults{doc: r.doc}
	f.checkFinal(r)
	for i, finding := range r.Findings {
		if finding.Disposition != "rejected" && themeOf(finding.Check) == "" {
			f.add(fmt.Sprintf("/findings/%d/check", i),
				"%s belongs to the check %s, which no theme covers; use a stateward that knows its catalogue",
				finding.ID, finding.Check)
		}
	}
	if err := f.Err(); err != nil {
		return nil, err
	}

	target := r.Provenance.Target
	tool := state.Tool{Release: state.Release, Revision: abbreviate(o.Revision)}
	s := &state.State{
		SchemaVersion: state.Version,
		Repo:          state.Repo{Label: target.Label, DefaultBranch: cmp.Or(o.DefaultBranch, target.Branch, "main")},
		Framework:     state.Framework{Tool: tool, Install: "copy"},
		LastFramework: tool,
		SourceReports: []state.SourceReport{{
			Path:             o.ReportPath,
			GitSHA:           abbreviate(target.GitSHA),
			CatalogueVersion: r.Provenance.CatalogueVersion,
			Tool:             r.MadeBy(),
			SHA256:           r.SHA256,
		}},
	}
	if o.Revision != "" {
		s.Framework.Install = "checkout"
	}
	for i, title := range themeTitles {
		s.Themes = append(s.Themes, state.Theme{ID: fmt.Sprintf("T%d", i+1), Title: title, Status: state.NotStarted})
	}
	byNumber := func(a, b Finding) int { return state.CompareFindings(a.ID, b.ID) }
	for _, finding := range slices.SortedStableFunc(slices.Values(r.Findings), byNumber) {
		if finding.Disposition == "rejected" {
			s.NotQueued = append(s.NotQueued, finding.rejection())
		} else {
			s.Items = append(s.Items, finding.item(o.Date))
		}
	}
	counts := state.Count(s.Items)
	event := fmt.Sprintf("State created from %s: %d queued, %d deferred, %d not queued.",
		o.ReportPath, counts[state.Queued], counts[state.Deferred], len(s.NotQueued))
	s.Log = []state.LogEntry{{Date: o.Date, Phase: o.Phase, Event: event}}
	return s, nil
}

// rejection returns the state's record of a finding that the owner rejected.
func (f Finding) rejection() state.Rejection {
	return state.Rejection{Finding: f.ID, Check: f.Check, Severity: f.Severity, Note: f.Note}
}

// item returns the item with which work on a finding starts.
func (f Finding) item(date string) state.Item {
	it := state.Item{
		Finding: f.ID, Check: f.Check, Severity: f.Severity, Theme: themeOf(f.Check), Statement: f.Statement,
		Status: state.Queued, By: state.Agent, Date: date,
	}
	switch {
	case f.Disposition == "deferred":
		it.Status, it.By = state.Deferred, state.Owner
		it.Reason = state.Optional(cmp.Or(f.Note, "Deferred by the owner during the audit."))
	case f.Disposition == "edited" && f.Note != "":
		it.Notes = "Edited during the audit: " + f.Note
	}
	return it
}
