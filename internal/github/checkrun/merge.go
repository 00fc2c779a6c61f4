package checkrun

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/github/api"
)

const (
	// MergeWait is how long a check waits for GitHub's test merge, unless it is set otherwise.
	MergeWait = time.Minute

	// The pause between two requests for a test merge doubles from firstPause up to longestPause.
	firstPause   = 250 * time.Millisecond
	longestPause = 8 * time.Second

	// minRequests is how often to ask even with no time to wait, since the first request only starts GitHub's work.
	minRequests = 4

	// maxListedCommits is the most that [api.Client.CommitsBetween] lists.
	maxListedCommits = 100
)

// A mergeOutcome says whether the effect of merging a pull request is known.
type mergeOutcome int

const (
	judgeable   mergeOutcome = iota // The change shows what a merge would do to the guarded files.
	conflicting                     // GitHub cannot merge the branches.
	pending                         // GitHub has no test merge that serves, but may still make one.
	abandoned                       // GitHub will make none, as the pull request is closed or has a newer head.
)

// A mergeChange is the change to judge for a pull request. Unless the
// outcome is judgeable, it only leads from the merge base to the head.
type mergeChange struct {
	change  contract.Change
	outcome mergeOutcome
}

// awaitMerge repeats findMerge until the outcome is no longer pending, or the time is up.
func (c Checker) awaitMerge(ctx context.Context, state api.PullState, head contract.Snapshot) (mergeChange, error) {
	pause := firstPause
	for requests := 1; ; requests++ {
		found, err := c.findMerge(ctx, state, head)
		state = api.PullState{Pull: state.Pull} // Each later look asks for the tip and the test merge again.
		timeIsUp := requests >= minRequests && !time.Now().Before(c.WaitUntil)
		if err != nil || found.outcome != pending || timeIsUp {
			return found, err
		}
		if err := api.Sleep(ctx, pause); err != nil {
			return mergeChange{}, err
		}
		pause = min(2*pause, longestPause, max(time.Until(c.WaitUntil), time.Second))
	}
}

// findMerge looks once for the change that merging a head would make to the base
// branch. It uses that branch's own tip, since the pull request's BaseSHA can be hours old.
func (c Checker) findMerge(ctx context.Context, state api.PullState, head contract.Snapshot) (_ mergeChange, err error) {
	pull, tip := state.Pull, state.BaseTip
	if tip == nil {
		tip, err = c.Repo.Branch(ctx, pull.Base)
	}
	if errors.Is(err, contract.ErrNoCommit) {
		tip = c.Repo.At(pull.BaseSHA)
	} else if err != nil {
		return mergeChange{}, err
	}
	fork, err := c.forkPoint(ctx, tip, head)
	if err != nil {
		return mergeChange{}, err
	}
	own := contract.Change{Repo: c.Repo, Base: fork, Head: head, BaseTip: tip, Proposed: true}
	if fork.Commit() == tip.Commit() || !pull.MergedAt.IsZero() {
		return mergeChange{own, judgeable}, nil
	}

	needed, err := c.needsMerge(ctx, own)
	if err != nil {
		return mergeChange{}, err
	}
	mayBeNeeded := needed
	if !needed {
		mayBeNeeded, err = c.replayMayDiffer(ctx, own)
	}
	if err != nil || !mayBeNeeded {
		return mergeChange{own, judgeable}, err
	}

	found, err := c.readTestMerge(ctx, state, own)
	if err != nil || needed || found.outcome == judgeable {
		return found, err
	}
	// Reading each commit takes many requests, so it is done only when no test merge is at hand.
	needed, err = c.commitsReachGuarded(ctx, own)
	if !needed {
		found.outcome = judgeable
	}
	return found, err
}

// needsMerge reports whether a head that is behind holds a merge commit, or as a whole could alter a guarded file.
// After a merge commit there may be several merge bases, and then a comparison with one of them says nothing.
func (c Checker) needsMerge(ctx context.Context, own contract.Change) (bool, error) {
	hasMerge, err := c.Repo.HasMerge(ctx, own.BaseTip, own.Head)
	if err != nil {
		return false, err
	}
	if hasMerge {
		return true, nil
	}
	touched, err := own.Paths(ctx)
	if err != nil {
		return false, err
	}
	return check.ReachesGuarded(ctx, c.Repo.Formats, own, touched)
}

// replayMayDiffer reports whether a rebase, which replays the commits one by one, could alter a guarded file
// that the head as a whole leaves alone. That takes several commits, and a base branch that has changed such a file.
func (c Checker) replayMayDiffer(ctx context.Context, own contract.Change) (bool, error) {
	commits, err := c.Repo.CommitsBetween(ctx, own.BaseTip, own.Head)
	if err != nil || len(commits) < 2 {
		return false, err
	}
	changed, err := check.GuardedChanges(ctx, c.Repo.Formats, c.Repo, own.Base, own.BaseTip)
	return len(changed) > 0, err
}

// commitsReachGuarded reports whether any one commit of the head could alter a guarded file.
func (c Checker) commitsReachGuarded(ctx context.Context, own contract.Change) (bool, error) {
	commits, err := c.Repo.CommitsBetween(ctx, own.BaseTip, own.Head)
	if err != nil {
		return false, err
	}
	var touched []string
	for _, sha := range commits {
		files, err := c.Repo.Diff(ctx, own.Base, c.Repo.At(sha))
		if err != nil {
			return false, err
		}
		touched = append(touched, files...)
	}
	slices.Sort(touched)
	return check.ReachesGuarded(ctx, c.Repo.Formats, own, slices.Compact(touched))
}

// readTestMerge asks GitHub once for the test merge, unless the state has that of this
// very tip and head. Own is the change from the merge base to the head.
func (c Checker) readTestMerge(ctx context.Context, state api.PullState, own contract.Change) (mergeChange, error) {
	pull, merge := state.Pull, state.Merge
	if !pull.Open {
		return mergeChange{own, abandoned}, nil
	}
	if merge.Base != own.BaseTip.Commit() || merge.Head != own.Head.Commit() {
		var err error
		if merge, err = c.Repo.TestMerge(ctx, pull.Number); err != nil {
			return mergeChange{}, err
		}
	}
	if merge.Conflicts {
		return mergeChange{own, conflicting}, nil
	}
	if merge.Commit != nil && merge.Head == own.Head.Commit() {
		parent := c.Repo.At(merge.Base)
		serves, err := c.standsForTip(ctx, parent, own)
		if err != nil || serves {
			return mergeChange{contract.Change{Base: parent, Head: merge.Commit, Proposed: true}, judgeable}, err
		}
	}
	// The head that GitHub reports may also lag behind ours, so only a descendant counts as newer.
	if pull.HeadSHA != own.Head.Commit() {
		superseded, err := c.isAncestor(ctx, own.Head, c.Repo.At(pull.HeadSHA))
		if err != nil || superseded {
			return mergeChange{own, abandoned}, err
		}
	}
	return mergeChange{own, pending}, nil
}

// standsForTip reports whether merging the head into a test merge's base parent
// does to the guarded files what merging it into the tip would.
//
// Equal files are not enough, because a merge also depends on the history. The parent
// must be an earlier commit of the base branch, which has taken none of the head's commits since.
func (c Checker) standsForTip(ctx context.Context, parent contract.Snapshot, own contract.Change) (bool, error) {
	if parent.Commit() == own.BaseTip.Commit() {
		return true, nil
	}
	changed, err := check.GuardedChanges(ctx, c.Repo.Formats, c.Repo, parent, own.BaseTip)
	if err != nil || len(changed) > 0 {
		return false, err
	}
	earlier, err := c.isAncestor(ctx, parent, own.BaseTip)
	if err != nil || !earlier {
		return false, err
	}
	then, err := c.Repo.CommitsBetween(ctx, parent, own.Head)
	if err != nil {
		return false, err
	}
	now, err := c.Repo.CommitsBetween(ctx, own.BaseTip, own.Head)
	return len(then) <= maxListedCommits && len(then) == len(now), err
}
