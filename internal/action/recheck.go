package action

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/checkrun"
	"github.com/stateward/stateward/internal/github/repo"
	"github.com/stateward/stateward/internal/githubactions"
)

const (
	// maxRechecks is how many pull requests one push has checked again. All runs share 1,000 requests an hour.
	maxRechecks = 30

	// maxRecheckWait is how long to wait, for all of them together, for checks that are still running.
	maxRecheckWait = 3 * time.Minute
)

// recheckAfterCommits does for this job's own commits what their push events would, since GITHUB_TOKEN causes none.
func (j *job) recheckAfterCommits(ctx context.Context, r *repo.Repo) {
	for _, move := range r.Moves() {
		j.outlastLag(ctx)
		push := checkrun.Target{Kind: checkrun.Push, Ref: "refs/heads/" + move.Branch, Base: move.Before, SHA: move.After}
		j.recheckOutdated(ctx, r, push)
	}
}

// recheckOutdated has the pull requests checked again whose results a push may have made wrong.
// A failure is only a warning, and a job that lacks a permission for this says nothing.
func (j *job) recheckOutdated(ctx context.Context, r *repo.Repo, push checkrun.Target) {
	warn := func(message string) {
		j.Annotate(githubactions.Annotation{Level: string(contract.Warning), Title: "Not checked again", Message: message})
	}
	pulls, err := patiently(ctx, j, func() ([]api.Pull, error) { return j.checker(r).Outdated(ctx, push) })
	if err != nil && !errors.Is(err, api.ErrForbidden) {
		warn(err.Error() + "; re-run the checks of the open pull requests that touch a state")
	}
	deadline := time.Now().Add(maxRecheckWait)
	for i, pull := range pulls {
		if i == maxRechecks {
			warn(fmt.Sprintf("%s may have an outdated result, from #%d on; re-run the check before you merge one",
				contract.Count(len(pulls)-i, "more pull request"), pull.Number))
			return
		}
		_, err := patiently(ctx, j, func() (struct{}, error) { return struct{}{}, j.recheck(ctx, r, pull, time.Until(deadline)) })
		if errors.Is(err, api.ErrForbidden) {
			return
		}
		if err != nil {
			warn(fmt.Sprintf("%v; re-run the check of #%d before you merge it", err, pull.Number))
		}
	}
}

// recheck starts a pull request's check again. A commit of ours has no run to
// start, only a result that the Action published, so that result is replaced.
func (j *job) recheck(ctx context.Context, r *repo.Repo, pull api.Pull, patience time.Duration) error {
	started, err := j.checker(r).Rerun(ctx, pull, j.workflowPath(), patience)
	if started || err != nil {
		return err
	}
	target := checkrun.PullTarget(pull)
	published, err := r.HasCheckRun(ctx, target.SHA, target.CheckName(), target.ID())
	if !published {
		return err
	}
	return j.publish(ctx, r, target)
}
