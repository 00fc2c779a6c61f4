package action

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/checkout/localcheck"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/exit"
	"github.com/stateward/stateward/internal/github/checkrun"
	"github.com/stateward/stateward/internal/github/repo"
	"github.com/stateward/stateward/internal/githubactions"
)

// checkEvent checks, through the API, the change that the event is about.
func (j *job) checkEvent(ctx context.Context) (int, error) {
	target, err := checkrun.TargetFor(j.event)
	switch {
	case err != nil:
		return 0, err
	case target.Kind == "" && j.event.Push != nil:
		return exit.OK, j.pass("The push deleted a reference, so there is nothing to check.")
	case target.Kind == "":
		target = checkrun.Target{Kind: checkrun.Push, SHA: j.Getenv("GITHUB_SHA")}
	}
	r, err := j.openRepo(ctx)
	if err != nil {
		return 0, err
	}
	if target.Kind == checkrun.Push {
		j.recheckOutdated(ctx, r, target)
	}
	result, err := j.checker(r).Check(ctx, target)
	if err == nil && j.event.Push != nil {
		// A job has the same name for every event, so its pass on a push would count for a pull request too.
		result, err = j.checker(r).WithTwins(ctx, result)
	}
	if err != nil {
		return 0, err
	}
	if target.Kind == checkrun.Push && target.Ref == "refs/heads/"+r.Integration && len(result.Documents) > 0 {
		j.refreshDashboard(ctx, r, r.Self(ctx))
	}
	j.warnOfStatus(j.checker(r).KeepStatus(ctx, result))
	return j.report(result.Result, result.Summary(githubactions.MaxSummary))
}

// publish checks a target that has no run of its own, and publishes the result on its commit.
func (j *job) publish(ctx context.Context, r *repo.Repo, target checkrun.Target) error {
	checker := j.checker(r)
	result, err := checker.Check(ctx, target)
	if err != nil {
		return err
	}
	j.warnOfStatus(checker.UpdateStatus(ctx, result))
	return checker.PublishResult(ctx, target, result)
}

// warnOfStatus reports a failure to write the status comment, which never changes the job's result.
func (j *job) warnOfStatus(err error) {
	if err != nil {
		j.Annotate(githubactions.Annotation{
			Level: string(contract.Warning), Title: "The status comment is not up to date", Message: err.Error(),
		})
	}
}

// checkWorkspace checks the files that an earlier step checked out.
func (j *job) checkWorkspace(ctx context.Context) (int, error) {
	co, err := checkout.Open(cmp.Or(j.Getenv("GITHUB_WORKSPACE"), "."))
	if err != nil {
		return 0, err
	}
	if entries, err := os.ReadDir(co.Root); err != nil || len(entries) == 0 {
		return 0, misuse("there is neither a token nor a checkout, so nothing can be checked; leave the input token at its default")
	}
	result, err := localcheck.Check(ctx, co, j.Formats, localcheck.Options{
		FailOn: j.failOn,
		Gaps: []string{"the Action has no token, so it checked the workspace and proved no decision of the owner; " +
			"give it one for the whole check"},
	})
	if err != nil {
		return 0, err
	}
	return j.report(result, output.Summary(result, output.Page{Limit: githubactions.MaxSummary}))
}

// report writes the annotations, the outputs and the summary of a check, and returns the exit code.
func (j *job) report(r *check.Result, summary string) (int, error) {
	output.Annotations(j.Step, r)
	err := errors.Join(
		j.setOutputs(r.OK(), r.Count(contract.Error), r.Count(contract.Warning), r.DriftStatus()),
		j.AddSummary(summary),
	)
	if !r.OK() {
		return exit.Invalid, err
	}
	return exit.OK, err
}
