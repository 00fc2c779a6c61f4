package action

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/dashboard"
	"github.com/stateward/stateward/internal/github/repo"
	"github.com/stateward/stateward/internal/githubactions"
)

// watch checks the integration branch and keeps the dashboard up to date.
func (j *job) watch(ctx context.Context) (int, error) {
	force, err := j.forced()
	if err != nil {
		return 0, err
	}
	r, err := j.openRepo(ctx)
	if err != nil {
		return 0, err
	}
	board := dashboard.Dashboard{Repo: r, Self: r.Self(ctx)}
	if co, err := checkout.Open(j.Getenv("GITHUB_WORKSPACE")); err == nil {
		board.Workspace = co.WorkTree(nil)
	}
	run, err := board.Watch(ctx, j.Now(), force)
	j.routed = run.Routed
	if err != nil && !run.Routed {
		return 0, err
	}
	if err != nil {
		// The news has been posted and will not be posted again, so the steps that act on it must still run.
		j.warnBehind(err)
	}

	lead := "There is nothing to watch, or the watch is turned off."
	switch {
	case run.Obstacle != "":
		j.Annotate(githubactions.Annotation{Level: string(contract.Warning), Title: "The watch cannot post news", Message: run.Obstacle})
		lead = fmt.Sprintf("The watch ended with `%s`. %s\n\n%s", run.Status, run.Obstacle, run.Findings)
	case run.Issue != nil:
		lead = fmt.Sprintf("The watch ended with `%s`; see [the dashboard](%s).", run.Status, run.Issue.URL)
	}
	if run.Status != "" {
		j.Print("STATUS=" + string(run.Status))
	}
	j.Print(fmt.Sprint("ROUTE=", run.Routed))
	result := run.Inspection.Result
	result.FailOn = j.failOn
	return j.report(result, lead+"\n\n"+output.Summary(result, output.Page{Limit: githubactions.MaxSummary / 2}))
}

// forced reports whether the watch runs even if it has run recently.
// By default it does so if a person started the workflow.
func (j *job) forced() (bool, error) {
	input := j.Input("force")
	if input == "" {
		return j.event.Name == "workflow_dispatch", nil
	}
	force, err := strconv.ParseBool(strings.ToLower(input))
	if err != nil {
		return false, misuse("the input force is %q; use true or false", input)
	}
	return force, nil
}

// refreshDashboard brings the dashboard up to date, if the token may do that.
// A failure is only a warning, because the next watch makes up for it.
func (j *job) refreshDashboard(ctx context.Context, r *repo.Repo, self string) {
	err := dashboard.Dashboard{Repo: r, Self: self}.Refresh(ctx)
	if err != nil && !errors.Is(err, api.ErrForbidden) {
		j.warnBehind(err)
	}
}

func (j *job) warnBehind(err error) {
	j.Annotate(githubactions.Annotation{Level: string(contract.Warning), Title: "The dashboard is behind", Message: err.Error()})
}
