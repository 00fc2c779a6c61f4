package output

import (
	"bytes"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
)

// Marshal encodes a value as JSON for printing. Bytes that are not UTF-8, which
// a file's name may have, become U+FFFD. The Actions runner takes "##[" for a
// command even inside a JSON string, so its bracket is written as an escape.
func Marshal(v any) ([]byte, error) {
	data, err := json.Marshal(v, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	return append(bytes.ReplaceAll(data, []byte("##["), []byte(`##\u005b`)), '\n'), nil
}

// JSON returns the result for programs.
func JSON(r *check.Result) ([]byte, error) {
	type drift struct {
		Status     contract.DriftStatus `json:"status"`
		Audited    string               `json:"audited_sha"`
		Changed    int                  `json:"changed_count"`
		Actionable []string             `json:"actionable"`
	}
	type document struct {
		File  string  `json:"file"`
		Drift []drift `json:"drift"`
	}
	type decision struct {
		Code    string   `json:"code"`
		Title   string   `json:"title,omitempty"`
		Summary string   `json:"summary"`
		Details []string `json:"details,omitempty"`
		File    string   `json:"file"`
		Line    int      `json:"line"`
		Proven  bool     `json:"proven"`
		Comment int64    `json:"comment,omitzero"` // the comment that it cites
		Awaits  bool     `json:"awaits_owner"`
	}
	out := struct {
		OK        bool               `json:"ok"`
		Problems  []contract.Problem `json:"problems"`
		Decisions []decision         `json:"decisions"`
		Documents []document         `json:"documents"`
	}{OK: r.OK(), Problems: r.Problems}
	for _, d := range r.Decisions {
		out.Decisions = append(out.Decisions, decision{
			Code: d.Code(), Title: d.Title, Summary: d.Summary, Details: d.Details,
			File: d.File, Line: d.Line, Proven: d.Proof != "", Comment: d.Comment, Awaits: d.Proof == "" && !d.Cited,
		})
	}
	for _, d := range r.Documents {
		doc := document{File: d.Path}
		for _, measured := range d.Drift {
			doc.Drift = append(doc.Drift, drift{measured.Status, measured.Audited, measured.Changed, measured.Actionable})
		}
		out.Documents = append(out.Documents, doc)
	}
	return Marshal(out)
}

// The parts of SARIF that we write.
type (
	sarifText struct {
		Text string `json:"text"`
	}
	sarifRule struct {
		ID          string    `json:"id"`
		Description sarifText `json:"shortDescription"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
)

// SARIF returns the result in SARIF 2.1.0. Of the given rules, it describes those that reported a problem.
func SARIF(r *check.Result, rules []contract.Rule) ([]byte, error) {
	levels := map[contract.Severity]string{contract.Error: "error", contract.Warning: "warning", contract.Notice: "note"}
	var run sarifRun
	run.Tool.Driver.Name = "stateward"
	for _, rule := range rules {
		if slices.ContainsFunc(r.Problems, func(p contract.Problem) bool { return p.Rule == rule.ID }) {
			description := sarifText{strings.TrimSpace(rule.Meaning + " " + rule.Remedy)}
			run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{ID: rule.ID, Description: description})
		}
	}
	for _, p := range r.Problems {
		result := sarifResult{RuleID: p.Rule, Level: levels[p.Severity], Message: sarifText{p.Message}}
		if p.File != "" {
			var at sarifLocation
			at.Physical.Artifact.URI = (&url.URL{Path: p.File}).String()
			at.Physical.Region.StartLine = p.Line
			result.Locations = []sarifLocation{at}
		}
		run.Results = append(run.Results, result)
	}
	return Marshal(struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}
