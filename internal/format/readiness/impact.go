package readiness

import (
	"context"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

// checkDebt reports the counts that moved.
func (r *review) checkDebt(base, head *Document) {
	if base == nil || base.State == nil || base.State == head.State {
		return
	}
	for i, it := range head.State.Items {
		was := base.State.Item(it.Finding)
		if was == nil {
			continue
		}
		for j, now := range it.Debt {
			k := slices.IndexFunc(was.Debt, func(d state.Debt) bool { return d.What == now.What })
			if k < 0 {
				continue
			}
			switch old, pointer := was.Debt[k].Count, fmt.Sprintf("/items/%d/debt/%d/count", i, j); {
			case now.Count > old:
				r.Add(head.problem(debtGrew, pointer,
					"the debt of %s, %q, grew from %d to %d; unless the count is a floor, bring it back down",
					it.Finding, now.What, old, now.Count))
			case now.Count < old:
				r.Add(head.problem(debtFell, pointer,
					"the debt of %s, %q, fell from %d to %d; if the count is a floor, that is a loss",
					it.Finding, now.What, old, now.Count))
			}
		}
	}
}

// eachItem calls f for every item that stems from a finding of the report.
func (d *Document) eachItem(report *audit.Report, f func(pointer string, it state.Item, finding audit.Finding)) {
	findings := make(map[string]audit.Finding, len(report.Findings))
	for _, finding := range report.Findings {
		findings[finding.ID] = finding
	}
	for i, it := range d.State.Items {
		if finding, ok := findings[it.Finding]; ok && finding.Check == it.Check {
			f(fmt.Sprintf("/items/%d/finding", i), it, finding)
		}
	}
}

// checkTouched reports the findings whose paths the change touches.
func (r *review) checkTouched(head *Document) {
	for _, s := range head.sources {
		if s.report == nil {
			continue
		}
		head.eachItem(s.report, func(pointer string, it state.Item, finding audit.Finding) {
			if paths := audit.Under(finding.Cited(), r.Touched); len(paths) > 0 && it.Status.Open() {
				r.Add(head.problem(findingTouched, pointer,
					"this change touches %s, which %s (%s) cites; update the item if that affects it",
					contract.Enumerate(paths), it.Finding, it.Status))
			}
			if paths := audit.Under(finding.Remediation.Touches, r.Touched); len(paths) > 0 && it.Status == state.Skipped {
				r.Add(head.problem(skipTouched, pointer,
					"this change touches %s, which the skipped %s wanted changed; make sure that it does not do what the owner declined",
					contract.Enumerate(paths), it.Finding))
			}
		})
	}
}

// checkDrift measures the drift from each usable report, and reports what is actionable.
func (r *review) checkDrift(ctx context.Context, head *Document) ([]contract.Drift, error) {
	sources, err := head.readSources(ctx)
	if err != nil || r.Repo == nil {
		return nil, err
	}
	var drifts []contract.Drift
	for i, s := range sources {
		if s.report == nil {
			continue
		}
		measured, err := s.report.Drift(ctx, r.Repo, r.Head)
		if err != nil {
			return nil, err
		}
		drift := contract.Drift{Status: measured.Status, Audited: s.report.Provenance.Target.GitSHA, Changed: len(measured.Changed)}
		drift.Noun, drift.Waiting = "finding", "queued or blocked"
		if drift.Status == contract.SHAMissing {
			r.Add(head.problem(driftUnknown, fmt.Sprintf("/source_reports/%d/git_sha", i),
				"drift cannot be measured, because the audited commit %.12s is not here; fetch or push it", drift.Audited))
		}
		head.eachItem(s.report, func(pointer string, it state.Item, finding audit.Finding) {
			if paths := audit.Under(finding.Cited(), measured.Changed); len(paths) > 0 && awaitsWork(it) {
				drift.Actionable = append(drift.Actionable, it.Finding)
				r.Add(head.problem(driftFound, pointer,
					"%s is %s, and what it cites has changed since the audit: %s; check that the finding still holds",
					it.Finding, it.Status, contract.Enumerate(paths)))
			}
		})
		drifts = append(drifts, drift)
	}
	return drifts, nil
}
