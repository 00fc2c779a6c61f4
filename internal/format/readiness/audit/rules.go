package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

// severities lists the severities from the least to the most severe.
var severities = []state.Severity{state.Cosmetic, state.Degrader, state.Blocker}

// checkConsistency applies the rules that a JSON Schema cannot express.
func (r *Report) checkConsistency() error {
	f := &faults{doc: r.doc}
	firstSeen := make(map[string]string) // the JSON Pointer at which each id or key first occurs
	once := func(what, pointer string) {
		if first, ok := firstSeen[what]; ok {
			f.add(pointer, "the %s occurs twice, first on line %d; make it unique", what, r.doc.Line(first))
			return
		}
		firstSeen[what] = pointer
	}

	if r.RunContext.Policy == "accept-all" && !r.RunContext.EvalMode {
		f.add("/run_context/confirmation_policy", "the policy accept-all is only for eval mode; audit again with another policy")
	}
	checks := make(map[string]Check)
	for i, c := range r.Checks {
		at := fmt.Sprintf("/checks/%d", i)
		once("check id "+c.ID, at+"/id")
		checks[c.ID] = c
		f.checkEvidence(at, c.Evidence)
	}
	for i, finding := range r.Findings {
		at := fmt.Sprintf("/findings/%d", i)
		once("finding id "+finding.ID, at+"/id")
		once(fmt.Sprintf("finding key %q", finding.Key), at+"/key")
		f.checkAgainstCheck(at, finding, checks)
		f.checkConfirmation(at, finding, r.RunContext.Policy)
		f.checkEvidence(at, finding.Evidence)
	}
	f.checkDependencies(r.Findings)
	return f.Err()
}

// checkAgainstCheck requires a finding to agree with the audit's check that it belongs to.
func (f *faults) checkAgainstCheck(at string, finding Finding, checks map[string]Check) {
	check, ok := checks[finding.Check]
	if !ok {
		f.add(at+"/check", "%s belongs to %s, which is not among the report's checks; add the check or correct the id",
			finding.ID, finding.Check)
		return
	}
	if prefix, _, _ := strings.Cut(finding.Key, ":"); prefix != finding.Check {
		f.add(at+"/key", "the key of %s starts with %s; start it with its check, %s", finding.ID, prefix, finding.Check)
	}
	if slices.Index(severities, finding.Severity) > slices.Index(severities, check.Severity) {
		f.add(at+"/severity", "%s is more severe than its check; lower it to %s at most", finding.ID, check.Severity)
	}
	if (check.Verdict == "PASS" || check.Verdict == "NOT_APPLICABLE") && finding.Disposition != "rejected" {
		f.add(at+"/disposition", "%s is %s although the verdict of its check is %s; reject it or change the verdict",
			finding.ID, finding.Disposition, check.Verdict)
	}
}

func (f *faults) checkConfirmation(at string, finding Finding, policy string) {
	at += "/confirmed_via"
	pending := finding.Disposition == "pending"
	switch {
	case pending && finding.ConfirmedVia != "":
		f.add(at, "%s is pending but has confirmed_via; remove it", finding.ID)
	case !pending && finding.ConfirmedVia == "":
		f.add(at, "%s is %s but lacks confirmed_via; say how that was decided", finding.ID, finding.Disposition)
	case finding.ConfirmedVia == "policy" && policy == "interactive":
		f.add(at, "%s was confirmed by policy in an interactive audit; have the owner confirm it", finding.ID)
	}
}

func (f *faults) checkEvidence(parent string, evidence []Evidence) {
	for i, e := range evidence {
		at := fmt.Sprintf("%s/evidence/%d/path", parent, i)
		switch {
		case e.Kind == "file" && e.Path == "":
			f.add(at, "this evidence is a file but has no path; add it")
		case contract.Escapes(e.Path):
			f.add(at, "the evidence path %q leads out of the repository; give it from the repository's root", e.Path)
		}
	}
}

// checkDependencies requires every depends_on to name a finding of the report, and to form no cycle.
func (f *faults) checkDependencies(findings []Finding) {
	index := make(map[string]int)
	for i, finding := range findings {
		index[finding.ID] = i
	}
	// This is a depth-first search. A dependency on a finding that is still being visited closes a cycle.
	const unseen, visiting, visited = 0, 1, 2
	marks := make([]int, len(findings))
	var visit func(i int)
	visit = func(i int) {
		if marks[i] != unseen {
			return
		}
		marks[i] = visiting
		for j, id := range findings[i].Remediation.DependsOn {
			at := fmt.Sprintf("/findings/%d/remediation/depends_on/%d", i, j)
			switch next, ok := index[id]; {
			case !ok:
				f.add(at, "%s depends on %s, which is not in the report; remove the dependency", findings[i].ID, id)
			case marks[next] == visiting:
				f.add(at, "%s depends on %s, which closes a cycle; remove one of its dependencies", findings[i].ID, id)
			default:
				visit(next)
			}
		}
		marks[i] = visited
	}
	for i := range findings {
		visit(i)
	}
}

// checkFinal requires a final report of a real audit, in which the owner has decided on every finding.
func (f *faults) checkFinal(r *Report) {
	switch {
	case r.Status != "final":
		f.add("/status", "the report is a draft; finish the audit, then start from its final report")
		return
	case r.Provenance.FinalisedAt == "":
		f.add("/provenance", "the report is final but has no finalised_at; finalise it with the audit tool")
	case r.RunContext.EvalMode:
		f.add("/run_context/eval_mode", "the report comes from an evaluation run; start from a real audit")
	}
	for i, finding := range r.Findings {
		at := fmt.Sprintf("/findings/%d", i)
		switch {
		case finding.Disposition == "pending":
			f.add(at+"/disposition", "%s is still pending; have the owner decide on it", finding.ID)
		case finding.Severity == state.Blocker && finding.ConfirmedVia != "interactive":
			f.add(at+"/confirmed_via", "%s is a blocker that was confirmed by %s; have the owner confirm it interactively",
				finding.ID, finding.ConfirmedVia)
		}
	}
}
