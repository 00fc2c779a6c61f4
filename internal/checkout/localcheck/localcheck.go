// Package localcheck checks a checkout, as far as that can be done without GitHub.
package localcheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/config"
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
func Check(ctx context.Context, co *checkout.Checkout, contracts config.NewFormats, o Options) (*check.Result, error) {
	job := check.Job{FailOn: o.FailOn, Gaps: o.Gaps, Change: contract.Change{Now: time.Now()}}
	current := make(chan string, 1)
	go func() { current <- co.CurrentBranch(ctx) }()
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
	var err error
	if err = configure(ctx, co, &job); err != nil {
		return nil, err
	}
	job.Formats = contracts(job.Config)
	if noHistory != nil {
		job.Gaps = append(job.Gaps, fmt.Sprintf("the history and drift were not checked: %v", noHistory))
		return check.Run(ctx, job)
	}

	job.Change.Repo = co
	integration := job.Config.Branch
	if integration == "" {
		integration = co.DefaultBranch(ctx)
	}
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
		co.StartDiff(ctx, job.Change.Base, job.Change.Head)
		// On the integration branch itself, an old fault is nobody else's to mend.
		branch := <-current
		job.Change.BaseTip = tip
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

// Settings returns the default branch's settings, which the check on GitHub
// will use. Until that branch has any, those of the head serve.
func Settings(ctx context.Context, co *checkout.Checkout, head contract.Snapshot) (config.Config, contract.Problems, error) {
	job := check.Job{Change: contract.Change{Head: head}}
	err := configure(ctx, co, &job)
	return job.Config, job.ConfigFaults, err
}

// configure gives a job the [Settings] for its head.
func configure(ctx context.Context, co *checkout.Checkout, job *check.Job) error {
	job.DefaultBranch = co.DefaultBranch(ctx)
	tip, err := co.Branch(ctx, job.DefaultBranch)
	if err == nil {
		job.Config, job.ConfigFaults, err = config.Load(ctx, tip)
		if err != nil || job.Config.Found || job.ConfigFaults != nil {
			return err
		}
	}
	job.ConfigFromHead = true
	job.Config, job.ConfigFaults, err = config.Load(ctx, job.Change.Head)
	return err
}
