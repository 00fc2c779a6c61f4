package check

import (
	"context"
	"errors"
	"slices"

	"github.com/stateward/stateward/internal/contract"
)

// droppedByMerge returns the decisions that hide in a merge of one trusted branch into another.
//
// `git merge -s ours main` changes no file of dev, but makes git believe that dev
// has all of main. Promoting dev would then undo main's decisions, and would pass,
// since dev is trusted. So what such a merge leaves out is judged here, when dev
// gets it: every decision that a promotion would hold afterwards and did not before.
func (job Job) droppedByMerge(ctx context.Context, ours []Decision) ([]Decision, error) {
	if job.Change.Base == nil || !slices.Contains(job.Trusted, job.BaseBranch) {
		return nil, nil
	}
	var dropped []Decision
	for _, branch := range slices.Compact(slices.Clone(job.Trusted)) {
		if branch == job.BaseBranch {
			continue
		}
		added, err := job.addedToPromotion(ctx, branch)
		if err != nil && !errors.Is(err, contract.ErrNoCommit) {
			return nil, err
		}
		for _, d := range without(added, slices.Concat(ours, dropped)) {
			d.Summary += " (this merges " + branch + ", but leaves out what that has; merge it again and keep both sides)"
			d.Action, d.Reason = "", "" // Only the summary says so.
			dropped = append(dropped, d)
		}
	}
	return dropped, nil
}

// addedToPromotion returns the decisions that the change adds to a later merge of its base branch into another branch.
func (job Job) addedToPromotion(ctx context.Context, branch string) ([]Decision, error) {
	repo, base, head := job.Change.Repo, job.Change.Base, job.Change.Head
	tip, err := repo.Branch(ctx, branch)
	if err != nil {
		return nil, err
	}
	partedBefore, err := repo.MergeBase(ctx, base, tip)
	if err != nil || partedBefore.Commit() == tip.Commit() {
		return nil, err
	}
	partedAfter, err := repo.MergeBase(ctx, head, tip)
	if err != nil || partedAfter.Commit() == partedBefore.Commit() {
		return nil, err // the change merges nothing of that branch
	}
	promotion := contract.Change{Repo: repo, Base: partedAfter, Head: head, Proposed: true, Now: job.Change.Now}
	after, err := job.decisionsIn(ctx, promotion)
	if err != nil || len(after) == 0 {
		return nil, err
	}
	promotion.Base, promotion.Head = partedBefore, base
	before, err := job.decisionsIn(ctx, promotion)
	return without(after, before), err
}
