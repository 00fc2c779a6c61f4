package checkrun

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/github/api"
)

// CheckName is the name of the check that a branch's rules require: that of
// the workflow's job, and of a result that is published without it.
const CheckName = "stateward"

// Publish checks a subject and publishes the result on its commit.
// A repository with no state hears nothing, unless someone asked.
func (r Checker) Publish(ctx context.Context, s Target) error {
	review, err := r.Check(ctx, s)
	if err != nil {
		return err
	}
	if len(review.Documents)+len(review.Decisions) == 0 && !s.Asked {
		// A branch may be older than the state, and must still get its required check.
		if found, err := r.hasState(ctx); !found {
			return err
		}
	}
	return r.Repo.Publish(ctx, api.CheckRun{
		Name: s.CheckName(), SHA: review.head, ID: s.ID(), OK: review.OK(),
		Title: "Check " + output.Headline(review.Result), Summary: review.Summary(api.MaxCheckSummary), Problems: review.Problems,
	})
}

// hasState reports whether the integration branch has a state.
func (r Checker) hasState(ctx context.Context) (bool, error) {
	tip, err := r.Repo.Branch(ctx, r.Repo.Integration)
	if errors.Is(err, contract.ErrNoCommit) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	report, err := r.Repo.Formats.Check(ctx, contract.Change{Head: tip})
	return len(report.Documents) > 0, err
}

// PublishFailure says on a subject's commit that it could not be checked, which is a failure.
func PublishFailure(ctx context.Context, repo *api.Client, s Target, cause error) error {
	if s.SHA == "" {
		return nil
	}
	return repo.Publish(ctx, api.CheckRun{Name: s.CheckName(), SHA: s.SHA, ID: s.ID(), Title: "The check could not finish", Summary: output.Excerpt(cause.Error())})
}

// Rerun starts again the latest run that checked a pull request's head, and
// reports whether there was one to start. It looks among the runs of the named
// workflow and of those with stateward in their file's name. A run cannot be
// started again until it ends, so Rerun waits for that, up to patience.
func (r Checker) Rerun(ctx context.Context, pull api.Pull, workflow string, patience time.Duration) (bool, error) {
	const pause = time.Second
	ours := func(run api.WorkflowRun) bool {
		return (run.Event == "pull_request" || run.Event == "pull_request_target") &&
			(run.Workflow == workflow || strings.Contains(path.Base(run.Workflow), CheckName))
	}
	for ; ; patience -= pause {
		runs, err := r.Repo.WorkflowRuns(ctx, pull.HeadSHA)
		i := slices.IndexFunc(runs, ours)
		switch {
		case i < 0 || runs[i].Waiting:
			return false, err
		case runs[i].Finished:
			return true, r.Repo.Rerun(ctx, runs[i])
		case patience <= 0:
			return false, nil
		}
		if err := api.Sleep(ctx, pause); err != nil {
			return false, err
		}
	}
}
