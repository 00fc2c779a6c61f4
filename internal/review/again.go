package review

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/hub"
	"github.com/stateward/stateward/internal/output"
)

// CheckName is the name of the check that a branch's rules require: that of
// the workflow's job, and of a result that is published without it.
const CheckName = "stateward"

// Publish checks a pull request and publishes the result on its head.
func (r Reviewer) Publish(ctx context.Context, pull hub.Pull) error {
	review, err := r.Pull(ctx, pull)
	if err != nil {
		return err
	}
	return r.Site.Publish(ctx, hub.Verdict{
		Name: CheckName, SHA: pull.HeadSHA, OK: review.OK(),
		Title: "Check " + output.Headline(review.Result), Summary: review.Summary(hub.MaxCheckSummary), Problems: review.Problems,
	})
}

// Rerun starts again the latest run that checked a pull request's head, and
// reports whether there was one to start. It looks among the runs of the named
// workflow and of those with stateward in their file's name. A run cannot be
// started again until it ends, so Rerun waits for that, up to patience.
func (r Reviewer) Rerun(ctx context.Context, pull hub.Pull, workflow string, patience time.Duration) (bool, error) {
	const pause = time.Second
	ours := func(run hub.Run) bool {
		return (run.Event == "pull_request" || run.Event == "pull_request_target") &&
			(run.Workflow == workflow || strings.Contains(path.Base(run.Workflow), CheckName))
	}
	for ; ; patience -= pause {
		runs, err := r.Site.Runs(ctx, pull.HeadSHA)
		i := slices.IndexFunc(runs, ours)
		switch {
		case i < 0 || runs[i].Waiting:
			return false, err
		case runs[i].Finished:
			return true, r.Site.Rerun(ctx, runs[i])
		case patience <= 0:
			return false, nil
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(pause):
		}
	}
}
