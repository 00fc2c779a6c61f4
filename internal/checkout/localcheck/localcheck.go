// Package localcheck checks a checkout, as far as that can be done without GitHub.
package localcheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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

	// IfUnconfigured, which may be nil, is given the head if the repository has no configuration.
	IfUnconfigured func(head contract.Snapshot)
}

// Check checks what merging the head would do to the base.
// If a revision is unknown, the error is a [*contract.Refusal].
func Check(ctx context.Context, co *checkout.Checkout, formats config.NewFormats, o Options) (*check.Result, error) {
	job := check.Job{FailOn: o.FailOn, Gaps: o.Gaps, Change: contract.Change{Now: time.Now()}}
	currentBranch := make(chan string, 1)
	go func() { currentBranch <- co.CurrentBranch(ctx) }()
	head, noHistory := co.Head(ctx)
	if noHistory != nil && (o.Base != "" || o.Head != "") {
		return nil, contract.Refuse("--base and --head need git's history: %v", noHistory)
	}
	var err error
	job.Change.Head = co.WorkTree(head)
	if o.Head != "" {
		if job.Change.Head, err = resolve(ctx, co, "--head", o.Head); err != nil {
			return nil, err
		}
	}
	if err := configure(ctx, co, &job); err != nil {
		return nil, err
	}
	if o.IfUnconfigured != nil && !job.Config.Found && job.ConfigFaults == nil {
		o.IfUnconfigured(job.Change.Head)
	}
	job.Formats = formats(job.Config)
	if noHistory != nil {
		job.Gaps = append(job.Gaps, fmt.Sprintf("the history and drift were not checked: %v", noHistory))
		return check.Run(ctx, job)
	}

	job.Change.Repo = co
	integration := cmp.Or(job.Config.Branch, co.DefaultBranch(ctx))
	tip, err := co.Branch(ctx, integration)
	if o.Base != "" {
		tip, err = resolve(ctx, co, "--base", o.Base)
	}
	if err == nil {
		job.Change.Base, err = co.MergeBase(ctx, tip, job.Change.Head)
	}
	switch {
	case errors.Is(err, contract.ErrNoCommit) && o.Base != "":
		job.Change.Base = tip // The histories are unrelated.
		return check.Run(ctx, job)
	case errors.Is(err, contract.ErrNoCommit):
		return checkUncommitted(ctx, job, integration)
	case err != nil:
		return nil, err
	}
	co.StartDiff(ctx, job.Change.Base, job.Change.Head)
	co.StartListing(ctx, job.Change.Base)

	// On the integration branch itself, an old fault is nobody else's to mend.
	branch := <-currentBranch
	detachedOnIntegration := branch == "" && job.Change.Base.Commit() == job.Change.Head.Commit()
	onIntegration := branch == integration || detachedOnIntegration
	job.Change.Proposed = o.Base != "" || !onIntegration
	job.Change.BaseTip = tip
	job.Trusted = trustedBranches(ctx, co, o, job.Change, integration)
	return checkMerged(ctx, co, job)
}

// checkUncommitted checks only the uncommitted edits, in a clone that has no merge base with the integration branch.
func checkUncommitted(ctx context.Context, job check.Job, integration string) (*check.Result, error) {
	var err error
	if job.Change.Base, err = job.Change.Repo.Commit(ctx, job.Change.Head.Commit()); err != nil {
		return nil, err
	}
	job.Gaps = append(job.Gaps, fmt.Sprintf("the history of commits was not checked, because this clone has no merge base "+
		"with the integration branch %s; fetch that branch in full, or give --base", cmp.Or(integration, "(it knows of none)")))
	return check.Run(ctx, job)
}

// trustedBranches returns the integration branch and the default branch, as far
// as origin has them. Nothing has judged what is only on a local branch.
func trustedBranches(ctx context.Context, co *checkout.Checkout, o Options, change contract.Change, integration string) []string {
	var trusted []string
	for _, branch := range slices.Compact([]string{integration, co.DefaultBranch(ctx)}) {
		tip, err := co.RemoteBranch(ctx, branch)
		if err != nil || tip.Commit() == change.BaseTip.Commit() {
			continue
		}
		// A base that is no branch, such as HEAD~3, asks about the commits since then, also if they have been pushed.
		if o.Base != "" && !isBranch(ctx, co, o.Base) {
			parting, err := co.MergeBase(ctx, change.BaseTip, tip)
			if err != nil || parting.Commit() == change.BaseTip.Commit() {
				continue
			}
		}
		trusted = append(trusted, branch)
	}
	return trusted
}

// isBranch reports whether a revision is the name of a local branch or of one of origin's.
func isBranch(ctx context.Context, co *checkout.Checkout, rev string) bool {
	_, err := co.Branch(ctx, strings.TrimPrefix(rev, "origin/"))
	return err == nil && rev != "HEAD" && !strings.ContainsAny(rev, "~^@")
}

// checkMerged runs a job whose change leads from the merge base to the head.
// If the head is behind and could alter a guarded file, it judges the result of the merge instead.
func checkMerged(ctx context.Context, co *checkout.Checkout, job check.Job) (*check.Result, error) {
	own := job.Change
	needed, err := needsMerge(ctx, co, job)
	if err != nil {
		return nil, err
	}
	if !needed {
		return check.Run(ctx, job)
	}

	var merged contract.Snapshot
	scratch, err := co.Scratch(ctx)
	if err == nil {
		defer scratch.Close()
		merged, err = scratch.Merge(ctx, own.BaseTip, own.Head)
	}
	if err != nil {
		job.Gaps = append(job.Gaps, mergeGap(err))
		return check.Run(ctx, job)
	}
	job.Change = contract.Change{Repo: scratch, Base: own.BaseTip, Head: merged, Proposed: own.Proposed, Now: own.Now}
	result, err := check.Run(ctx, job)
	if err != nil {
		return nil, err
	}
	return result, result.Relocate(ctx, merged, own.Head)
}

// needsMerge reports whether the head is behind, and either holds a merge or could alter a guarded file.
func needsMerge(ctx context.Context, co *checkout.Checkout, job check.Job) (bool, error) {
	own := job.Change
	if own.Base.Commit() == own.BaseTip.Commit() {
		return false, nil
	}
	hasMerge, err := co.HasMerge(ctx, own.BaseTip, own.Head)
	if err != nil || hasMerge {
		return hasMerge, err
	}
	touched, err := own.Paths(ctx)
	if err != nil {
		return false, err
	}
	return check.ReachesGuarded(ctx, job.Formats, own, touched)
}

// mergeGap says why the result of the merge was not checked, and what to do.
func mergeGap(cause error) string {
	const lead = "the result of merging into the base branch was not checked"
	if errors.Is(cause, checkout.ErrConflict) {
		return lead + ", because the two conflict; merge that branch and run `stateward resolve`"
	}
	return fmt.Sprintf("%s, which takes git 2.38 or later; merge that branch first (%v)", lead, cause)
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
