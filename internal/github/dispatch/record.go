package dispatch

import (
	"context"
	"errors"
	"fmt"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
)

// Record writes the merge of a pull request into the documents that track it,
// if the repository's settings ask for that. It reports whether any document
// waited for this merge. It is safe to record a merge again.
func (d *Dispatcher) Record(ctx context.Context, number int) (bool, error) {
	if !d.config.RecordMerges {
		return false, nil
	}
	pull, err := d.github.Pull(ctx, number)
	if err != nil || pull.MergedAt.IsZero() || pull.Base != d.integration {
		return false, err
	}
	merged := contract.MergedPull{Pull: number, Commit: pull.MergeCommit, At: pull.MergedAt}
	if !pull.Fork {
		merged.Branch = pull.Head
	}
	defer d.refreshDashboard(ctx)

	rejections := make(map[string]error)
	for attempt := 1; ; attempt++ {
		b := d.newBranches(rejections)
		to, err := b.recordTarget(ctx, merged)
		if err != nil || to == nil {
			return false, err
		}
		err = b.record(ctx, *to, merged)
		switch {
		case errors.Is(err, api.ErrRefused) && to.standing == nil && rejections[to.branch] == nil:
			rejections[to.branch] = err // the next attempt uses the standing branch
		case errors.Is(err, api.ErrNotFound) && attempt > maxLostMerges:
			return true, err
		case errors.Is(err, api.ErrMoved) && attempt <= maxLostRaces:
			if err := backOff(ctx, attempt); err != nil {
				return false, err
			}
		default:
			return true, err
		}
	}
}

// recordTarget returns the branch on which to record a merge, or nil if no document on the integration branch waits for it.
func (b *branches) recordTarget(ctx context.Context, merged contract.MergedPull) (*target, error) {
	targets, err := b.sharedTargets(ctx)
	if err != nil || len(targets) == 0 {
		return nil, err
	}
	outcome, err := b.formats.Record(ctx, b.tips[b.integration], merged)
	if err != nil || len(outcome.Edits) == 0 {
		return nil, err
	}
	return &targets[0], nil
}

// record makes one attempt to record a merge on a target.
func (b *branches) record(ctx context.Context, to target, merged contract.MergedPull) error {
	if err := b.catchUp(ctx, to); err != nil {
		return err
	}
	head := to.tip.Snapshot
	outcome, err := b.formats.Record(ctx, head, merged)
	if err != nil {
		return err
	}
	if len(outcome.Edits) > 0 {
		prefix := b.commitPrefix(outcome.CommitScope)
		message := fmt.Sprintf("%s: %s\n\nIt is pull request %d.\n", prefix, outcome.CommitSubject, merged.Pull)
		if head, err = b.push(ctx, to, message, outcome.Edits); err != nil {
			return err
		}
	}
	if to.standing == nil {
		return nil
	}
	if len(outcome.Edits) == 0 && to.standing.conflicted {
		return fmt.Errorf("record the merge of #%d: %s conflicts with %s; sync its pull request, then run this again",
			merged.Pull, to.branch, b.integration)
	}
	proposed, err := b.propose(ctx, to, head)
	if err != nil {
		return err
	}
	if proposed.pull == nil {
		return proposed.failure
	}
	return b.checkNewHead(ctx, *proposed.pull)
}
