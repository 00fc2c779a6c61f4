// Package action is the container Action. The event chooses its job: a
// comment has its commands carried out, a merge is recorded, a schedule runs
// the watch, and anything else is checked.
//
// With a token it reads everything through the API, so a workflow needs no
// checkout. Without one it checks the workspace, as the CLI would.
package action

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/exit"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/checkrun"
	"github.com/stateward/stateward/internal/github/event"
	"github.com/stateward/stateward/internal/github/repo"
	"github.com/stateward/stateward/internal/githubactions"
)

// maxRateLimitWait is how long to wait for a rate limit, within a job's ten minutes.
const maxRateLimitWait = 3 * time.Minute

// An Action is one run of the Action.
type Action struct {
	githubactions.Step
	Formats config.NewFormats
	Now     func() time.Time

	routed bool // the watch has told someone of news
}

// A job is an Action whose inputs have been read.
type job struct {
	Action
	event  event.Event
	token  string
	failOn check.FailOn

	// waitUntil is when the job stops waiting for GitHub's test merges.
	waitUntil time.Time
}

// Run does the event's job and returns the exit code.
func (a Action) Run(ctx context.Context) int {
	code, err := a.run(ctx)
	if err == nil {
		return code
	}
	a.Annotate(githubactions.Annotation{Level: "error", Title: "stateward could not finish", Message: err.Error()})
	summary := "## ❌ stateward could not finish\n\n" + output.Excerpt(err.Error()) + "\n"
	if err := errors.Join(a.setOutputs(false, 1, 0, ""), a.AddSummary(summary)); err != nil {
		a.Print(err.Error())
	}
	if _, ok := errors.AsType[*contract.Refusal](err); ok {
		return exit.Refused
	}
	return exit.Internal
}

func (a Action) run(ctx context.Context) (int, error) {
	failOn, err := check.ParseFailOn(a.Input("fail-on"))
	if err != nil {
		return 0, misuse("the input %v", err)
	}
	mergeWait, err := time.ParseDuration(cmp.Or(a.Getenv("STATEWARD_MERGE_WAIT"), checkrun.MergeWait.String()))
	if err != nil {
		return 0, misuse("set STATEWARD_MERGE_WAIT to a time such as 1m, or leave it out")
	}
	j := &job{Action: a, token: a.Input("token"), failOn: failOn, waitUntil: time.Now().Add(mergeWait)}
	name := a.Getenv("GITHUB_EVENT_NAME")
	if j.token == "" && !event.IsAboutComments(name) {
		return j.checkWorkspace(ctx)
	}
	payload, err := os.ReadFile(a.Getenv("GITHUB_EVENT_PATH"))
	if err != nil {
		return 0, misuse("cannot read the event at GITHUB_EVENT_PATH (%v); outside a workflow, use `stateward check`", err)
	}
	if j.event, err = event.Decode(name, payload); err != nil {
		return 0, err
	}
	switch {
	case event.IsAboutComments(name):
		return exit.OK, j.answer(ctx)
	case name == "schedule" || name == "workflow_dispatch":
		return j.watch(ctx)
	case j.event.Pull != nil && j.event.Pull.Closed:
		return j.closed(ctx, j.event.Pull)
	default:
		return j.checkEvent(ctx)
	}
}

// misuse returns the error for a workflow that uses the Action wrongly.
func misuse(format string, args ...any) error {
	return contract.Refuse(format, args...)
}

func (j *job) openRepo(ctx context.Context) (*repo.Repo, error) {
	host := api.Host{
		API:       cmp.Or(j.Getenv("GITHUB_API_URL"), api.DefaultAPI),
		GraphQL:   j.Getenv("GITHUB_GRAPHQL_URL"),
		Token:     j.token,
		Transport: &api.Transport{Next: http.DefaultTransport, Patience: maxRateLimitWait},
	}
	return repo.Open(ctx, host, j.Getenv("GITHUB_REPOSITORY"), j.Formats, false)
}

func (j *job) checker(r *repo.Repo) checkrun.Checker {
	return checkrun.Checker{
		Repo: r, FailOn: j.failOn, WaitUntil: j.waitUntil,
		StatusChanged: func(ctx context.Context) { j.refreshDashboard(ctx, r, r.Self(ctx)) },
	}
}

func (a Action) setOutputs(ok bool, errs, warnings int, drift contract.DriftStatus) error {
	return errors.Join(
		a.SetOutput("ok", strconv.FormatBool(ok)),
		a.SetOutput("errors", strconv.Itoa(errs)),
		a.SetOutput("warnings", strconv.Itoa(warnings)),
		a.SetOutput("drift", string(drift)),
		a.SetOutput("route", strconv.FormatBool(a.routed)),
	)
}

// pass ends a job that has no result of a check to report.
func (a Action) pass(why string) error {
	a.Print(why)
	return errors.Join(a.setOutputs(true, 0, 0, ""), a.AddSummary(why+"\n"))
}
