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

func (j *job) isWatch() bool { return j.event == "schedule" || j.event == "workflow_dispatch" }

// watch checks the integration branch and keeps the dashboard. A run that someone started is forced, unless an input says otherwise.
func (j *job) watch(ctx context.Context) (int, error) {
	force := j.event == "workflow_dispatch"
	if input := j.Input("force"); input != "" {
		var err error
		if force, err = strconv.ParseBool(strings.ToLower(input)); err != nil {
			return 0, misuse("the input force is %q; use true or false", input)
		}
	}
	s, err := j.openSite(ctx)
	if err != nil {
		return 0, err
	}
	keeper := dashboard.Dashboard{Repo: s, Self: s.Self(ctx)}
	if co, err := checkout.Open(j.Getenv("GITHUB_WORKSPACE")); err == nil {
		keeper.Workspace = co.WorkTree(nil)
	}
	run, err := keeper.Watch(ctx, j.Now(), force)
	if j.routed = run.Routed; err != nil && !run.Routed {
		return 0, err
	} else if err != nil { // the news is out, so whatever it starts must start
		j.warnBehind(err)
	}

	lead := "There is nothing to watch, or the watch is turned off."
	if run.Issue != nil {
		lead = fmt.Sprintf("The watch ended with `%s`; see [the dashboard](%s).", run.Status, run.Issue.URL)
		j.Print("STATUS=" + string(run.Status))
	}
	j.Print(fmt.Sprint("ROUTE=", run.Routed))
	result := run.Sight.Result
	result.FailOn = j.failOn
	return j.report(result, lead+"\n\n"+output.Summary(result, output.Page{Limit: githubactions.MaxSummary / 2}))
}

// refresh brings the dashboard up to date, if the token may. Its failure fails nothing, as the next watch makes up for it.
func (j *job) refresh(ctx context.Context, s *repo.Repo, self string) {
	if err := (dashboard.Dashboard{Repo: s, Self: self}).Refresh(ctx); err != nil && !errors.Is(err, api.ErrForbidden) {
		j.warnBehind(err)
	}
}

func (j *job) warnBehind(err error) {
	j.Annotate(githubactions.Annotation{Level: string(contract.Warning), Title: "The dashboard is behind", Message: err.Error()})
}
