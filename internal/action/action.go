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
	"github.com/stateward/stateward/internal/github/dispatch"
	"github.com/stateward/stateward/internal/github/event"
	"github.com/stateward/stateward/internal/github/repo"
	"github.com/stateward/stateward/internal/githubactions"
)

const (
	// maxRateLimitWait is how long to wait for a rate limit, within a job's ten minutes.
	maxRateLimitWait = 3 * time.Minute

	// defaultRetryTime is how long after its start a job still tries again when GitHub fails.
	defaultRetryTime = time.Minute
	firstRetryPause  = 500 * time.Millisecond
)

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

	retryUntil time.Time     // when the job stops repeating work that GitHub's failures have cut short
	lag        time.Duration // see [dispatch.Options.Lag]
	caughtUp   bool          // the lag has passed since the job's commits and replies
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
	mergeWait, mergeErr := a.duration("STATEWARD_MERGE_WAIT", checkrun.MergeWait)
	retryTime, retryErr := a.duration("STATEWARD_RETRY_FOR", defaultRetryTime)
	lag, lagErr := a.duration("STATEWARD_GITHUB_LAG", dispatch.DefaultLag)
	if err := errors.Join(mergeErr, retryErr, lagErr); err != nil {
		return 0, err
	}
	j := &job{
		Action: a, token: a.Input("token"), failOn: failOn,
		waitUntil: time.Now().Add(mergeWait), retryUntil: time.Now().Add(retryTime), lag: lag,
	}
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
		return patiently(ctx, j, func() (int, error) { return j.closed(ctx, j.event.Pull) })
	default:
		return patiently(ctx, j, func() (int, error) { return j.checkEvent(ctx) })
	}
}

// duration reads a time from the environment.
func (a Action) duration(variable string, otherwise time.Duration) (time.Duration, error) {
	d, err := time.ParseDuration(cmp.Or(a.Getenv(variable), otherwise.String()))
	if err != nil {
		return 0, misuse("set %s to a time such as 1m, or leave it out", variable)
	}
	return d, nil
}

// patiently does some work, and does it again after longer and longer pauses for as long as GitHub is failing.
// The work must be safe to repeat.
func patiently[T any](ctx context.Context, j *job, work func() (T, error)) (T, error) {
	for pause := firstRetryPause; ; pause *= 2 {
		result, err := work()
		left := time.Until(j.retryUntil)
		if !api.Transient(err) || left <= 0 {
			return result, err
		}
		j.Print("Trying again after a failure: " + err.Error())
		j.caughtUp = false
		if api.Sleep(ctx, min(pause, left)) != nil {
			return result, err
		}
	}
}

// outlastLag waits until GitHub's reads show the job's own commits and replies.
// A check or a dashboard that rested on an older read would stand until the next event.
func (j *job) outlastLag(ctx context.Context) {
	if !j.caughtUp {
		j.caughtUp = api.Sleep(ctx, j.lag) == nil
	}
}

// misuse returns the error for a workflow that uses the Action wrongly.
func misuse(format string, args ...any) error {
	return contract.Refuse(format, args...)
}

func (j *job) host() api.Host {
	return api.Host{
		API:       cmp.Or(j.Getenv("GITHUB_API_URL"), api.DefaultAPI),
		GraphQL:   j.Getenv("GITHUB_GRAPHQL_URL"),
		Token:     j.token,
		Transport: &api.Transport{Next: http.DefaultTransport, Patience: maxRateLimitWait},
	}
}

func (j *job) openRepo(ctx context.Context) (*repo.Repo, error) {
	return repo.Open(ctx, j.host(), j.Getenv("GITHUB_REPOSITORY"), j.Formats, false)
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
