// Package check judges a change.
//
// [Run] asks the formats for the problems and decisions in the change, sets
// aside what a trusted branch has already, has a [Prover] look for an owner
// behind each remaining decision, applies the repository's settings, and
// returns one [Result]. Everything that people see of a check is a rendering
// of that result. The package knows no format and nothing of GitHub.
package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
)

// A Job is one check to make.
type Job struct {
	Formats contract.Formats
	Change  contract.Change
	Config  config.Config
	FailOn  FailOn

	// ConfigFaults says why Config is only the default, if its file is not valid.
	ConfigFaults contract.Problems

	// ConfigFromHead is true if Config is the head's own, because the default branch is not known to have one.
	ConfigFromHead bool

	// Fallback returns the configuration that applies if the repository has none. If it is nil, that is the default.
	Fallback func(context.Context) (config.Config, error)

	// DefaultBranch is the repository's default branch, or "" if that is not known.
	DefaultBranch string

	// BaseBranch is the branch that a pull request is for, or "" for any other change.
	BaseBranch string

	// Trusted names the branches whose content has been judged. What the change
	// only takes over from one of them needs no new proof.
	Trusted []string

	// Prover is nil where GitHub cannot be asked. Decisions are then warnings.
	Prover Prover

	// Gaps are the parts of the check that the caller knows cannot be made, each with its reason.
	Gaps []string
}

// Run makes a check. It fails only if something could not be read or asked.
func Run(ctx context.Context, job Job) (*Result, error) {
	report, err := job.Formats.Check(ctx, job.Change)
	if err != nil {
		return nil, err
	}
	ofConfig, err := job.configDecisions(ctx, job.Change)
	if err != nil {
		return nil, err
	}
	if job.ConfigFromHead && len(ofConfig) > 0 {
		job.Config.OwnerProof = "" // the head's setting must not excuse itself
	}
	decisions := distinguish(slices.Concat(report.Decisions, ofConfig))
	if err := job.acceptTrusted(ctx, &report, decisions); err != nil {
		return nil, err
	}
	dropped, err := job.droppedByMerge(ctx, decisions)
	if err != nil {
		return nil, err
	}
	decisions = append(decisions, dropped...)

	r := &Result{FailOn: job.FailOn, Documents: report.Documents, requirePrefix: job.Config.RequirePrefix}
	r.Problems = job.configure(report.Problems)
	for _, d := range report.Completions {
		r.Completions = append(r.Completions, Decision{Decision: d, IsCompletion: true})
	}
	if err := job.checkConfig(ctx, r); err != nil {
		return nil, err
	}
	if len(report.Documents)+len(decisions) > 0 {
		if err := job.prove(ctx, r, decisions); err != nil {
			return nil, err
		}
		for _, gap := range job.Gaps {
			r.Problems = append(r.Problems, job.configure(contract.Problems{NotChecked.At("", 0, "%s", gap)})...)
		}
	}
	slices.SortStableFunc(r.Problems, gravestFirst)
	return r, nil
}

// gravestFirst orders problems by their severity, and then by their place.
func gravestFirst(a, b contract.Problem) int {
	order := []contract.Severity{contract.Error, contract.Warning, contract.Notice}
	return cmp.Or(
		cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity)),
		cmp.Compare(a.File, b.File),
		cmp.Compare(a.Line, b.Line),
	)
}

// configure gives problems the severities that the repository wants, and drops those that it has turned off.
func (job Job) configure(problems []contract.Problem) []contract.Problem {
	var kept []contract.Problem
	for _, p := range problems {
		wanted := cmp.Or(job.Config.Severity[p.Rule], p.Severity)
		if wanted != contract.Error || !p.Inherited {
			p.Severity = wanted
		}
		if p.Severity != config.Off {
			kept = append(kept, p)
		}
	}
	return kept
}
