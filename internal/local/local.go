// Package local checks a checkout, as far as that can be done without GitHub.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/stateward/stateward/internal/check"
	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/config"
	"github.com/stateward/stateward/internal/contract"
)

// Options say what to check.
type Options struct {
	Base   string // a revision; if empty, the integration branch
	Head   string // a revision; if empty, the work tree
	FailOn check.FailOn
	Gaps   []string // what the caller knows cannot be checked
}

// Check checks the head against its merge base with the base.
// If a revision is unknown, the error is a [*contract.Refusal].
func Check(ctx context.Context, co *checkout.Checkout, c contract.Contract, o Options) (*check.Result, error) {
	job := check.Job{Contract: c, FailOn: o.FailOn, Gaps: o.Gaps}
	head, noHistory := co.Head(ctx)
	if noHistory != nil && o.Base+o.Head != "" {
		return nil, &contract.Refusal{Cause: fmt.Sprintf("--base and --head need git's history: %v", noHistory)}
	}
	job.Change.Head = co.WorkTree(head)
	if o.Head != "" {
		var err error
		if job.Change.Head, err = resolve(ctx, co, "--head", o.Head); err != nil {
			return nil, err
		}
	}
	defaultBranch := co.DefaultBranch(ctx)
	if err := configure(ctx, co, &job, defaultBranch); err != nil {
		return nil, err
	}
	if noHistory != nil {
		job.Gaps = append(job.Gaps, fmt.Sprintf("the history and drift were not checked: %v", noHistory))
		return check.Run(ctx, job)
	}

	job.Change.Repo = co
	integration := cmp.Or(job.Config.Branch, defaultBranch)
	tip, err := co.Branch(ctx, integration)
	if o.Base != "" {
		tip, err = resolve(ctx, co, "--base", o.Base)
	}
	if err == nil {
		job.Change.Base, err = co.MergeBase(ctx, tip, job.Change.Head)
	}
	switch {
	case errors.Is(err, contract.ErrNoCommit) && o.Base != "":
		job.Change.Base = tip
	case errors.Is(err, contract.ErrNoCommit):
		if job.Change.Base, err = co.Commit(ctx, job.Change.Head.Commit()); err != nil {
			return nil, err
		}
		job.Gaps = append(job.Gaps, fmt.Sprintf("the history of commits was not checked, because this clone has no merge base with the integration branch %s; fetch that branch in full, or give --base",
			cmp.Or(integration, "(it knows of none)")))
	case err != nil:
		return nil, err
	default:
		// On the integration branch itself, an old fault is nobody else's to mend.
		branch := co.CurrentBranch(ctx)
		job.Change.Proposed = o.Base != "" || branch != integration && (branch != "" || job.Change.Base.Commit() != job.Change.Head.Commit())
	}
	return check.Run(ctx, job)
}

func resolve(ctx context.Context, co *checkout.Checkout, flag, rev string) (contract.Snapshot, error) {
	snap, err := co.Commit(ctx, rev)
	if errors.Is(err, contract.ErrNoCommit) {
		return nil, &contract.Refusal{Cause: fmt.Sprintf("%s %q names no commit in this clone; check the name, or fetch it", flag, rev)}
	}
	return snap, err
}

// configure takes the default branch's settings, as the check on GitHub will.
// Until that branch has any, those of the head serve.
func configure(ctx context.Context, co *checkout.Checkout, job *check.Job, defaultBranch string) error {
	sources := []contract.Snapshot{job.Change.Head}
	if tip, err := co.Branch(ctx, defaultBranch); err == nil {
		sources = []contract.Snapshot{tip, job.Change.Head}
	}
	for _, snap := range sources {
		var err error
		if job.Config, job.ConfigFaults, err = config.Load(ctx, snap); err != nil || job.Config.Found || job.ConfigFaults != nil {
			return err
		}
	}
	return nil
}
