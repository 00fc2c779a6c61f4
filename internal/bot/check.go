package bot

import (
	"context"
	"errors"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/checkrun"
	"github.com/stateward/stateward/internal/github/repo"
)

// mergePause is how long a check that waits for GitHub's test merge stays in the queue before it looks again.
const mergePause = 10 * time.Second

// check does a batch of checks. A target that several tasks name is checked
// once, at the place of the last of them, so that the newest result is published last.
func (b *batch) check(ctx context.Context) []error {
	last := make(map[checkrun.Target]int)
	for i, t := range b.tasks {
		if b.isNeeded(ctx, t) {
			last[*t.Check] = i
		}
	}
	failures := make(map[checkrun.Target]error)
	for i, t := range b.tasks {
		if place, needed := last[*t.Check]; needed && place == i {
			failures[*t.Check] = b.checkTarget(ctx, *t.Check, t.WaitUntil)
		}
	}
	errs := make([]error, len(b.tasks))
	for i, t := range b.tasks {
		errs[i] = failures[*t.Check]
	}
	return errs
}

// isNeeded reports whether a task's check must be made. If we cannot tell who is an owner, it must.
func (b *batch) isNeeded(ctx context.Context, t *task) bool {
	if t.IfOwner == nil {
		return true
	}
	err := b.repo.Authorize(ctx, api.Comment{User: *t.IfOwner}, contract.Owners)
	_, denied := errors.AsType[repo.Denial](err)
	return !denied
}

func (b *batch) checkTarget(ctx context.Context, target checkrun.Target, waitUntil time.Time) error {
	stateless, err := checkrun.Checker{Repo: b.repo}.ConcernsNoState(ctx, target)
	if err != nil {
		return err
	}
	b.app.noteStateless(b.tasks[0].Repo, stateless)
	mayHaveDashboard := !stateless || !b.repo.Inherits
	if target.Kind == checkrun.Push && target.Ref == "refs/heads/"+b.repo.Integration && mayHaveDashboard {
		if err := b.queueRefresh(ctx); err != nil {
			return err
		}
	}
	switch {
	case stateless, !b.installation.writesChecks:
		return nil
	case target.Kind == checkrun.Push:
		if err := b.queueOutdated(ctx, target); err != nil {
			return err
		}
	case target.SHA == "":
		// The event named only the pull request. A check must hold the lock of its commit, so it is queued again with that.
		pull, err := b.repo.Pull(ctx, target.Pull)
		if err != nil {
			return err
		}
		target.SHA = pull.HeadSHA
		return b.queueCheck(ctx, target)
	}
	return b.publish(ctx, target, waitUntil)
}

// publish checks a target and publishes the result. If GitHub's test merge is not
// ready, it queues the check for later instead, so that no worker is held waiting.
// WaitUntil is zero on the first try.
func (b *batch) publish(ctx context.Context, target checkrun.Target, waitUntil time.Time) error {
	if waitUntil.IsZero() {
		waitUntil = time.Now().Add(b.MergeWait)
	}
	checker := checkrun.Checker{Repo: b.repo}
	result, err := checker.Check(ctx, target)
	if err != nil {
		return err
	}
	left := time.Until(waitUntil)
	if result.AwaitsMerge && left > 0 {
		return b.followUpAfter(ctx, task{Check: &target, WaitUntil: waitUntil}, min(left, mergePause))
	}
	if err := checker.PublishResult(ctx, target, result); err != nil {
		return err
	}
	// The next check makes up for a failure. Trying the task again could end in replacing the result with one.
	if err := checker.KeepStatus(ctx, result); err != nil {
		b.Log.Warn("could not update a status comment", "pull", target.Pull, "error", err)
	}
	return nil
}

// queueOutdated queues the checks of the pull requests whose results a push may have made wrong.
func (b *batch) queueOutdated(ctx context.Context, push checkrun.Target) error {
	pulls, err := checkrun.Checker{Repo: b.repo}.Outdated(ctx, push)
	return errors.Join(err, b.queuePulls(ctx, pulls))
}

// checkTwins queues the checks of the open pull requests that have the head of a closed one, whose failure may still stand.
func (b *batch) checkTwins(ctx context.Context, sha string) error {
	if sha == "" || !b.installation.writesChecks {
		return nil
	}
	pulls, err := checkrun.Checker{Repo: b.repo}.PullsAt(ctx, sha)
	return errors.Join(err, b.queuePulls(ctx, pulls))
}

func (b *batch) queuePulls(ctx context.Context, pulls []api.Pull) (failures error) {
	for _, pull := range pulls {
		failures = errors.Join(failures, b.queueCheck(ctx, checkrun.PullTarget(pull)))
	}
	return failures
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
