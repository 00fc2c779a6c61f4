// Package check judges a change.
//
// [Run] asks a contract for the problems and decisions in the change, has a
// [Prover] look for an owner behind each decision, applies the repository's
// settings, and returns one [Result]. Everything that people see of a check
// is a rendering of that result. The package knows no file format and nothing
// of GitHub.
package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
)

var rules = contract.Rulebook{config.Invalid}

// The rules of the engine itself.
var (
	ConfigChanged = rules.Add("config-changed", contract.Notice, "The change edits the configuration, which counts only once it is on the default branch.",
		"It adds an owner", "Review it as you would a change of permissions.")
	Unproven = rules.AddFixed("decision-unproven", "The change holds a decision that no owner is shown to have made. `owner-proof` sets its severity.",
		"An agent records a skip `--by owner`", "Ask an owner to `/confirm` it.")
	Lost = rules.AddFixed("decision-lost", "A decision that stateward committed to this pull request is gone from its head.",
		"A force push drops the commit of a `/skip`", "Restore that commit.")
	SharedHead = rules.AddFixed("shared-head", "The same commit fails the check as another pull request, and GitHub keeps one result for both.",
		"One branch is proposed to two bases", "Mend or close the other one.")
	NotChecked = rules.Add("not-checked", contract.Notice, "Part of the check could not be made.",
		"The Action has no token", "Provide what the message names.")
)

// Rules returns the rules of the engine itself, in the order of the reference.
func Rules() []contract.Rule { return rules }

// A Job is one check to make.
type Job struct {
	Formats contract.Formats
	Change  contract.Change
	Config  config.Config
	FailOn  FailOn

	// ConfigFaults says why Config is only the default, if its file is not valid.
	ConfigFaults contract.Problems

	// Prover is nil where GitHub cannot be asked. Decisions are then warnings.
	Prover Prover

	// Gaps say what the caller could not provide for.
	Gaps []string
}

// A Prover looks for the proof of decisions.
type Prover interface {
	// Prove returns the rulings with their Proof or Doubt set. It may add
	// rulings about what is missing from the change, and leave out those that
	// are not its to judge.
	Prove(ctx context.Context, change contract.Change, rulings []Decision) ([]Decision, error)
}

// A Decision is a decision and what is known of its source.
type Decision struct {
	contract.Decision
	Proof string // how it is proven; empty if it is not
	Doubt string // why what it offers as proof is none, if it offers any
}

// Fails reports whether the decision is a rewrite that is an error unless it is proven.
func (r Decision) Fails() bool {
	return slices.ContainsFunc(r.Breaches, func(p contract.Problem) bool { return p.Severity == contract.Error })
}

// Run makes a check. It fails only if something could not be read or asked.
func Run(ctx context.Context, job Job) (*Result, error) {
	report, err := job.Formats.Check(ctx, job.Change)
	if err != nil {
		return nil, err
	}
	r := &Result{FailOn: job.FailOn, Documents: report.Documents, Problems: job.configure(report.Problems), requirePrefix: job.Config.RequirePrefix}
	if err := job.checkConfig(ctx, r); err != nil {
		return nil, err
	}
	if len(report.Documents)+len(report.Decisions) > 0 {
		if err := job.rule(ctx, r, report.Decisions); err != nil {
			return nil, err
		}
		for _, gap := range job.Gaps {
			r.Problems = append(r.Problems, NotChecked.At("", 0, "%s", gap))
		}
	}
	order := []contract.Severity{contract.Error, contract.Warning, contract.Notice}
	slices.SortStableFunc(r.Problems, func(a, b contract.Problem) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity)), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return r, nil
}

// configure gives problems the severities that the repository wants.
func (job Job) configure(problems []contract.Problem) []contract.Problem {
	var kept []contract.Problem
	for _, p := range problems {
		severity := cmp.Or(job.Config.Severity[p.Rule], p.Severity)
		if severity != contract.Error || !p.Inherited {
			p.Severity = severity
		}
		if p.Severity != config.Off {
			kept = append(kept, p)
		}
	}
	return kept
}

// checkConfig reports on the configuration in force, and on the head's if the change edits it.
func (job Job) checkConfig(ctx context.Context, r *Result) error {
	proposed, faults, err := config.Load(ctx, job.Change.Head)
	if err != nil {
		return err
	}
	differs := func(other config.Config, otherFaults contract.Problems) bool {
		return strings.ReplaceAll(proposed.Text, "\r", "") != strings.ReplaceAll(other.Text, "\r", "") || !slices.Equal(faults, otherFaults)
	}
	edited := differs(job.Config, job.ConfigFaults)
	if edited && job.Change.Base != nil {
		before, faultsBefore, err := config.Load(ctx, job.Change.Base)
		if err != nil {
			return err
		}
		edited = differs(before, faultsBefore)
	}
	if !edited {
		r.Problems = append(r.Problems, job.ConfigFaults...)
		return nil
	}
	// The faults in force are not reported, or nothing could ever mend them.
	r.Problems = append(r.Problems, faults...)
	if len(faults) == 0 {
		r.Problems = append(r.Problems, ConfigChanged.At(config.Path, 1, "this check used the default branch's configuration; the edit counts once it is there"))
	}
	return nil
}

// rule has the decisions proven, and turns those that are not into problems.
func (job Job) rule(ctx context.Context, r *Result, decisions []contract.Decision) (err error) {
	severity := job.Config.OwnerProof.Severity()
	if job.Prover == nil && severity == contract.Error {
		severity = contract.Warning
	}
	for _, d := range Distinguish(decisions) {
		d.Breaches = job.configure(d.Breaches)
		if ruling := (Decision{Decision: d}); ruling.Fails() || !d.OnlyBreaches && severity != config.Off {
			r.Decisions = append(r.Decisions, ruling)
		} else {
			r.Problems = append(r.Problems, d.Breaches...)
		}
	}
	if job.Prover != nil && (severity != config.Off || len(r.Decisions) > 0) {
		if r.Decisions, err = job.Prover.Prove(ctx, job.Change, r.Decisions); err != nil {
			return fmt.Errorf("prove the owner's decisions: %w", err)
		}
	}
	for _, ruling := range r.Awaiting() {
		r.Problems = append(r.Problems, ruling.Breaches...)
		if !ruling.Fails() && !ruling.OnlyBreaches {
			p := Unproven.At(ruling.File, ruling.Line, "%s", ruling.demand(job.Prover != nil))
			p.Severity = severity
			r.Problems = append(r.Problems, p)
		}
	}
	return nil
}

func (r Decision) demand(asked bool) string {
	doubt := r.Doubt
	if !asked && r.Comment != 0 {
		doubt = "it cites a comment, which only the check on GitHub can verify"
	}
	return fmt.Sprintf("this is the owner's to decide, and %s; stop and ask the owner: %s", cmp.Or(doubt, "nothing shows that an owner did"), r.Summary)
}

// Distinguish gives a decision that repeats an earlier one a code of its own,
// so that confirming the first does not confirm it too.
func Distinguish(decisions []contract.Decision) []contract.Decision {
	distinct, seen := slices.Clone(decisions), make(map[string]int)
	for i, d := range decisions {
		if seen[d.Code()]++; seen[d.Code()] > 1 {
			distinct[i].Old += fmt.Sprintf("\x00time %d", seen[d.Code()])
		}
	}
	return distinct
}
