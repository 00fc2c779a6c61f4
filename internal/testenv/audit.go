package testenv

import (
	"fmt"
	"strings"
)

// AuditOf returns a final report with n confirmed findings, each citing src/N.go.
func AuditOf(label, commit string, n int) string {
	findings := make([]string, n)
	for i := range findings {
		findings[i] = fmt.Sprintf(`{"id": "F-%03[1]d", "key": "DOC-01:%[1]d", "check": "DOC-01", "severity": "COSMETIC",
			"statement": "An agent cannot understand part %[1]d because nobody has written down what it is for.",
			"evidence": [{"kind": "file", "path": "src/%[1]d.go"}], "remediation": {"summary": "Write it down."},
			"disposition": "confirmed", "confirmed_via": "batch"}`, i+1)
	}
	return fmt.Sprintf(`{"schema_version": "0.2", "status": "final",
		"provenance": {"framework": {"release": "0.3.4", "revision": null, "install": "copy"}, "catalogue_version": "0.7.0", "finalised_at": "2026-11-02T10:00:00Z",
			"target": {"label": %q, "git_sha": %q, "branch": "main", "dirty": false}},
		"run_context": {"eval_mode": false, "confirmation_policy": "interactive"}, "stack": {}, "components": [],
		"checks": [{"id": "DOC-01", "title": "Parts are explained", "severity": "COSMETIC", "verdict": "FAIL"}],
		"findings": [%s], "summary": {"phase1_score": 0, "blockers_remaining": {"total": 0}}, "unattested": [], "coverage": {}}`,
		label, commit, strings.Join(findings, ",\n"))
}

// Audit starts a state of n items in the clone, audited at its HEAD.
func (e *Env) Audit(label string, n int) {
	report := "docs/agentic-readiness-report/" + label + "-audit.json"
	e.Write(report, AuditOf(label, e.Git("rev-parse", "HEAD"), n))
	e.Stateward("init", "--report", report)
}

// Enlarge replaces main's state with one of n queued items.
func (e *Env) Enlarge(n int) {
	e.Git("rm", "--quiet", StatePath)
	e.Audit("tidepool", n)
	e.Push("Audit again")
}
