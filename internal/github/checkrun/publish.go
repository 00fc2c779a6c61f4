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

// PublishResult publishes a target's result. In a repository with no state it publishes nothing, unless someone asked.
func (c Checker) PublishResult(ctx context.Context, t Target, result Result) error {
	if len(result.Documents)+len(result.Decisions) == 0 && !t.Asked {
		// A branch may be older than the state, and must still get its required check.
		if found, err := c.hasState(ctx); !found {
			return err
		}
	}
	return c.Repo.Publish(ctx, api.CheckRun{
		Name: t.CheckName(), SHA: result.head, ID: t.ID(), OK: result.OK(),
		Title: "Check " + output.Headline(result.Result), Summary: result.Summary(api.MaxCheckSummary),
		Problems: output.Problems(result.Result),
	})
}

// hasState reports whether the integration branch has a state.
func (c Checker) hasState(ctx context.Context) (bool, error) {
	tip, err := c.Repo.Branch(ctx, c.Repo.Integration)
	if errors.Is(err, contract.ErrNoCommit) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return c.holdsState(ctx, tip)
}

// PublishFailure publishes a failure on a target's commit, which says why it could not be checked.
func PublishFailure(ctx context.Context, client *api.Client, t Target, cause error) error {
	if t.SHA == "" {
		return nil
	}
	return client.Publish(ctx, api.CheckRun{
		Name: t.CheckName(), SHA: t.SHA, ID: t.ID(), Title: "The check could not finish", Summary: output.Excerpt(cause.Error()),
	})
}

// Rerun starts again the latest run that checked a pull request's head, and
// reports whether there was one to start. It looks among the runs of the named
// workflow and of those with stateward in their file's name. A run cannot be
// started again until it ends, so Rerun waits for that, up to patience.
func (c Checker) Rerun(ctx context.Context, pull api.Pull, workflow string, patience time.Duration) (bool, error) {
	const pause = time.Second
	ours := func(run api.WorkflowRun) bool {
		return (run.Event == "pull_request" || run.Event == "pull_request_target") &&
			(run.Workflow == workflow || strings.Contains(path.Base(run.Workflow), CheckName))
	}
	for ; ; patience -= pause {
		runs, err := c.Repo.WorkflowRuns(ctx, pull.HeadSHA)
		i := slices.IndexFunc(runs, ours)
		switch {
		case i < 0 || runs[i].Waiting:
			return false, err
		case runs[i].Finished:
			return true, c.Repo.Rerun(ctx, runs[i])
		case patience <= 0:
			return false, nil
		}
		if err := api.Sleep(ctx, pause); err != nil {
			return false, err
		}
	}
}
