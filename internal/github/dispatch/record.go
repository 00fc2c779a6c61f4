package dispatch

import (
	"context"
	"errors"
	"fmt"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
)

// Record writes the merge of a pull request into the documents that keep track
// of it, if the repository wants that. It reports whether any does. Doing it again is safe.
func (d *Dispatcher) Record(ctx context.Context, number int) (bool, error) {
	if !d.Repo.Config.RecordMerges {
		return false, nil
	}
	pull, err := d.Repo.Pull(ctx, number)
	if err != nil || pull.MergedAt.IsZero() || pull.Base != d.Repo.Integration {
		return false, err
	}
	landing := contract.MergedPull{Pull: number, Commit: pull.MergeCommit, At: pull.MergedAt}
	if !pull.Fork {
		landing.Branch = pull.Head
	}
	defer d.tellChange(ctx)
	refusing := make(map[string]error)
	for races := 0; ; races++ {
		to, err := newBranches(d, refusing).record(ctx, landing)
		switch {
		case errors.Is(err, api.ErrRefused) && to.standing == nil && refusing[to.branch] == nil:
			refusing[to.branch] = err
		case errors.Is(err, api.ErrMoved) && races < maxRaces:
			if err := backOff(ctx, races); err != nil {
				return false, err
			}
		default:
			return to.branch != "", err
		}
	}
}

// record makes one try, and returns where. That is nowhere if the integration branch has nothing to record.
func (b *branches) record(ctx context.Context, landing contract.MergedPull) (target, error) {
	targets, err := b.shared(ctx)
	if err != nil || len(targets) == 0 {
		return target{}, err
	}
	outcome, err := b.Repo.Formats.Record(ctx, targets[len(targets)-1].tip, landing)
	if err != nil || len(outcome.Edits) == 0 {
		return target{}, err
	}
	to := targets[0]
	if err := b.catchUp(ctx, to); err != nil {
		return to, err
	}
	head := to.tip.Snapshot
	switch outcome, err = b.Repo.Formats.Record(ctx, head, landing); {
	case err != nil:
	case len(outcome.Edits) > 0:
		head, err = b.push(ctx, to, fmt.Sprintf("%s: %s\n\nIt is pull request %d.\n", b.prefix(outcome.CommitScope), outcome.CommitSubject, landing.Pull), outcome.Edits)
	case to.conflicted:
		err = fmt.Errorf("record the merge of #%d: %s conflicts with %s; sync its pull request, then run this again", landing.Pull, to.branch, b.Repo.Integration)
	}
	if err != nil || to.standing == nil {
		return to, err
	}
	p, err := b.propose(ctx, to, head)
	if err != nil || p.pull == nil || b.Committed == nil {
		return to, errors.Join(err, p.failure)
	}
	return to, b.Committed(ctx, *p.pull)
}
