package bot

import (
	"context"
	"errors"

	"github.com/stateward/stateward/internal/github/checkrun"
)

// check does a batch of checks. A target that several tasks name is checked
// once, at the place of the last of them, so that the newest result is published last.
func (b *batch) check(ctx context.Context) []error {
	last := make(map[checkrun.Target]int)
	for i, t := range b.tasks {
		last[*t.Check] = i
	}
	errs := make([]error, len(b.tasks))
	for i, t := range b.tasks {
		if last[*t.Check] == i {
			errs[i] = b.checkTarget(ctx, *t.Check)
		}
	}
	for i, t := range b.tasks {
		errs[i] = errs[last[*t.Check]]
	}
	return errs
}

func (b *batch) checkTarget(ctx context.Context, target checkrun.Target) error {
	if target.Kind == checkrun.Push && target.Ref == "refs/heads/"+b.repo.Integration {
		if err := b.queueRefresh(ctx); err != nil {
			return err
		}
	}
	if !b.installation.writesChecks {
		return nil
	}
	if target.SHA != "" {
		return checkrun.Checker{Repo: b.repo}.Publish(ctx, target)
	}
	// The event named only the pull request. A check must hold the lock of its commit, so it is queued again with that.
	pull, err := b.repo.Pull(ctx, target.Pull)
	if err != nil {
		return err
	}
	target.SHA = pull.HeadSHA
	return b.queueCheck(ctx, target)
}

// rerun queues again each check that we have published on a commit.
func (b *batch) rerun(ctx context.Context, sha string) error {
	ids, err := b.repo.CheckRunIDs(ctx, b.AppID, sha)
	for _, id := range ids {
		if target, ok := checkrun.TargetOf(id, sha); ok {
			err = errors.Join(err, b.queueCheck(ctx, target))
		}
	}
	return err
}

func (b *batch) queueCheck(ctx context.Context, target checkrun.Target) error {
	return b.followUp(ctx, task{Check: &target})
}
