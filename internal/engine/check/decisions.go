package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
)

// A Prover looks for the proof of decisions.
type Prover interface {
	// Prove returns the decisions with their Proof or Doubt set. Some may have a
	// Proof already. It may add decisions about what is missing from the change,
	// and leave out those that are not its to judge.
	Prove(ctx context.Context, change contract.Change, decisions []Decision) ([]Decision, error)
}

// A Decision is a decision together with what is known of its source.
type Decision struct {
	contract.Decision
	Proof string // how it is proven; empty if it is not
	Doubt string // why what it offers as proof is none, if it offers any

	// Cited is true if the decision names a comment as its source, and GitHub could not be asked about that.
	// It is not proven, but there is nothing to ask the owner either.
	Cited bool

	// IsCompletion is true for one of [contract.Report.Completions]. A prover clears it if an owner has rejected that.
	IsCompletion bool

	// Warnings say what is weak about the proof, and how to mend that.
	Warnings []contract.Problem
}

// Fails reports whether the decision is a rewrite that is an error unless it is proven.
func (d Decision) Fails() bool {
	return slices.ContainsFunc(d.Breaches, func(p contract.Problem) bool { return p.Severity == contract.Error })
}

// Decisions returns every decision in a change, without looking for proof.
// It compares the head's configuration with the base's, as it does not know which one is in force.
func Decisions(ctx context.Context, formats contract.Formats, change contract.Change) ([]Decision, error) {
	return Job{Formats: formats}.decisionsIn(ctx, change)
}

// decisionsIn returns every decision in any change of the job's repository.
func (job Job) decisionsIn(ctx context.Context, change contract.Change) ([]Decision, error) {
	ofFormats, err := job.Formats.Decisions(ctx, change)
	if err != nil {
		return nil, err
	}
	ofConfig, err := job.configDecisions(ctx, change)
	return distinguish(slices.Concat(ofFormats, ofConfig)), err
}

// distinguish gives a decision that repeats an earlier one a code of its own,
// so that confirming the first does not confirm the second too.
func distinguish(decisions []contract.Decision) []Decision {
	var distinct []Decision
	seen := make(map[string]int)
	for _, d := range decisions {
		code := d.Code()
		seen[code]++
		if seen[code] > 1 {
			d.Old += fmt.Sprintf("\x00time %d", seen[code])
		}
		distinct = append(distinct, Decision{Decision: d})
	}
	return distinct
}

// prove adds the decisions to the result, with their proof, and a problem for each that has none.
func (job Job) prove(ctx context.Context, r *Result, decisions []Decision) (err error) {
	severity := job.Config.OwnerProof.Severity()
	if job.Prover == nil && severity == contract.Error {
		severity, r.WillWait = contract.Warning, true
	}
	wantsProof := severity != config.Off

	for _, d := range decisions {
		d.Breaches = job.configure(d.Breaches)
		d.Cited = job.Prover == nil && d.Proof == "" && d.Comment != 0 && len(d.Breaches) == 0
		if d.Fails() || wantsProof && !d.OnlyBreaches {
			r.Decisions = append(r.Decisions, d)
		} else {
			r.Problems = append(r.Problems, d.Breaches...)
		}
	}
	// The prover is asked even if there is no decision, since one may be missing.
	if job.Prover != nil && (wantsProof || len(r.Decisions) > 0) {
		if r.Decisions, err = job.Prover.Prove(ctx, job.Change, slices.Concat(r.Decisions, r.Completions)); err != nil {
			return fmt.Errorf("prove the owner's decisions: %w", err)
		}
		r.Decisions = slices.DeleteFunc(r.Decisions, func(d Decision) bool { return d.IsCompletion })
	}
	for _, d := range r.Decisions {
		if d.Cited {
			d.Warnings = append(d.Warnings, Cited.At(d.File, d.Line,
				"this cites the owner's comment %d, which the check on GitHub will verify: %s", d.Comment, d.Summary))
		}
		for _, warning := range job.configure(d.Warnings) {
			if !slices.Contains(r.Problems, warning) {
				r.Problems = append(r.Problems, warning)
			}
		}
	}
	for _, d := range r.Awaiting() {
		r.Problems = append(r.Problems, d.Breaches...)
		if !d.Fails() && !d.OnlyBreaches {
			p := Unproven.At(d.File, d.Line, "%s", d.unprovenMessage())
			p.Severity = severity
			r.Problems = append(r.Problems, p)
		}
	}
	return nil
}

func (d Decision) unprovenMessage() string {
	doubt := cmp.Or(d.Doubt, "nothing shows that an owner did")
	return fmt.Sprintf("this is the owner's to decide, and %s; stop and ask the owner: %s", doubt, d.Summary)
}
