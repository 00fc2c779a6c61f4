package action

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/exit"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/checkrun"
	"github.com/stateward/stateward/internal/github/dispatch"
	"github.com/stateward/stateward/internal/github/event"
	"github.com/stateward/stateward/internal/github/repo"
	"github.com/stateward/stateward/internal/githubactions"
)

const (
	// maxRunWait is how long to wait for a check that is still running, in order to run it again.
	maxRunWait = 30 * time.Second

	// lookback is how far back a run looks for comments that their own runs have not answered.
	lookback = time.Hour
)

// answer carries out the commands of a comment, and of the earlier comments that still have no reply.
func (j *job) answer(ctx context.Context) error {
	comment := j.event.NewComment
	if !dispatch.Addressed(comment, command.NewLanguage(j.Formats(config.Config{}), false)) {
		return j.pass("There is no new command for stateward here.")
	}
	if j.token == "" {
		return misuse("commands need a token; leave the input token at its default")
	}
	r, err := patiently(ctx, j, func() (*repo.Repo, error) { return j.openRepo(ctx) })
	if err != nil {
		return errors.Join(err, j.reportUnopened(ctx, *comment, err))
	}
	d := j.dispatcher(ctx, r)
	_, err = patiently(ctx, j, func() (struct{}, error) { return struct{}{}, d.Handle(ctx, *comment)[0] })
	j.recheckAfterCommits(ctx, r)
	switch {
	case errors.Is(err, api.ErrLocked):
		return j.pass("The comment has been dealt with, but its conversation is locked or full, so it has no reply. " +
			"Look at the state to see what it did.")
	case err != nil:
		return errors.Join(err, dispatch.ReportFailure(ctx, r, d.Self, *comment, err, false))
	}
	return j.pass("The comment has been dealt with; any reply is in its thread.")
}

// reportUnopened tells a comment's author that the repository could not be opened.
func (j *job) reportUnopened(ctx context.Context, comment event.Comment, cause error) error {
	client, err := api.Attach(j.host(), j.Getenv("GITHUB_REPOSITORY"))
	if err != nil {
		return nil //nolint:nilerr // opening has failed for the same reason, and says so
	}
	return dispatch.ReportFailure(ctx, client, client.Self(ctx), comment, cause, false)
}

// closed does the job for a pull request that was closed.
func (j *job) closed(ctx context.Context, pull *event.Pull) (int, error) {
	r, err := j.openRepo(ctx)
	if err != nil {
		return 0, err
	}
	outcome, err := j.record(ctx, r, pull)
	if err != nil {
		return 0, err
	}
	// If this is the required job, its result counts for the open pull requests that have the same head.
	twins, err := j.checker(r).PullsAt(ctx, pull.HeadSHA)
	if err != nil && !errors.Is(err, api.ErrForbidden) {
		return 0, err
	}
	if len(twins) == 0 {
		return exit.OK, j.pass(outcome)
	}
	j.Print(outcome)
	result, err := j.checker(r).Check(ctx, checkrun.PullTarget(twins[0]))
	if err != nil {
		return 0, err
	}
	return j.report(result.Result, result.Summary(githubactions.MaxSummary))
}

// record writes the merge of a closed pull request into the documents that track it, and says what it did.
func (j *job) record(ctx context.Context, r *repo.Repo, pull *event.Pull) (string, error) {
	if !pull.Merged {
		return "The pull request was not merged, so there is nothing to record.", nil
	}
	recorded, err := j.dispatcher(ctx, r).Record(ctx, pull.Number)
	switch {
	case err != nil:
		return "", err
	case recorded:
		return "The merge is recorded.", nil
	case !r.Config.RecordMerges:
		return "Merges are not recorded here; that takes `record-merges: true`.", nil
	}
	return "No document waits for this merge.", nil
}

func (j *job) dispatcher(ctx context.Context, r *repo.Repo) *dispatch.Dispatcher {
	p := program{job: j, repo: r, self: r.Self(ctx), checker: j.checker(r)}
	return dispatch.New(r, dispatch.Options{Program: p, Now: j.Now, Self: p.self, Lookback: lookback, Lag: j.lag})
}

// A program is the Action as a [dispatch.Program].
type program struct {
	job     *job
	repo    *repo.Repo
	self    string
	checker checkrun.Checker
}

// InstalledAt returns when the running workflow's file was added.
func (p program) InstalledAt(ctx context.Context) (time.Time, error) {
	workflow := p.job.workflowPath()
	if workflow == "" {
		return time.Time{}, nil
	}
	return p.repo.ArrivedAt(ctx, workflow)
}

// CommitsStartChecks is false, because a commit that GITHUB_TOKEN pushes starts no workflow.
func (program) CommitsStartChecks() bool { return false }

// Check runs the check within this job.
func (p program) Check(ctx context.Context, pull api.Pull) error {
	p.job.outlastLag(ctx)
	return p.job.publish(ctx, p.repo, checkrun.PullTarget(pull))
}

// Recheck starts the check's workflow again. If it cannot, it runs the check within this job.
func (p program) Recheck(ctx context.Context, pull api.Pull) (bool, error) {
	started, err := p.checker.Rerun(ctx, pull, p.job.workflowPath(), maxRunWait)
	if started && err == nil {
		return true, nil
	}
	return true, p.Check(ctx, pull)
}

// RefreshDashboard updates the dashboard within this job.
func (p program) RefreshDashboard(ctx context.Context) {
	p.job.outlastLag(ctx)
	p.job.refreshDashboard(ctx, p.repo, p.self)
}

// HandleAgainLater does nothing, because a job cannot leave work for later.
// The next command in the thread deletes a duplicate reply.
func (program) HandleAgainLater(event.Comment) {}

// workflowPath returns the running workflow's file, from owner/repo/path@ref.
func (j *job) workflowPath() string {
	name, _, _ := strings.Cut(j.Getenv("GITHUB_WORKFLOW_REF"), "@")
	return strings.TrimPrefix(name, j.Getenv("GITHUB_REPOSITORY")+"/")
}
