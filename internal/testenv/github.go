package testenv

import (
	githubevent "github.com/stateward/stateward/internal/github/event"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/internal/testenv/githubsim/runner"
)

// The workflows that `stateward setup` writes.
const (
	CheckWorkflow    = ".github/workflows/stateward.yml"
	CommandsWorkflow = ".github/workflows/stateward-commands.yml"
	WatchWorkflow    = ".github/workflows/stateward-watch.yml"
	MergesWorkflow   = ".github/workflows/stateward-merges.yml"
)

// The permissions of those workflows' jobs.
var (
	CheckPermissions    = githubsim.Permissions{"contents": "read", "issues": "read", "pull_requests": "write"}
	CommandsPermissions = githubsim.Permissions{
		"contents": "write", "issues": "write", "pull_requests": "write", "checks": "write", "actions": "write",
	}
	WatchPermissions = githubsim.Permissions{
		"contents": "read", "issues": "write", "pull_requests": "read", "checks": "write", "actions": "write",
	}
	MergesPermissions = githubsim.Permissions{
		"contents": "write", "issues": "write", "pull_requests": "write", "checks": "write",
	}
)

// ReadOnlyPermissions are those of a check for a fork or for Dependabot, and in the workflows that earlier versions wrote.
var ReadOnlyPermissions = githubsim.Permissions{"contents": "read", "issues": "read", "pull_requests": "read"}

// Job returns the job that those workflows would run for an event.
func (e *Env) Job(event githubsim.Event) runner.Job {
	workflow, permissions := CheckWorkflow, CheckPermissions
	if event.Name == "issue_comment" {
		workflow, permissions = CommandsWorkflow, CommandsPermissions
	}
	if event.Name == "schedule" || event.Name == "workflow_dispatch" {
		workflow, permissions = WatchWorkflow, WatchPermissions
	}
	if e, err := githubevent.Decode(event.Name, event.Payload); err == nil && e.Pull != nil && e.Pull.Closed {
		workflow, permissions = MergesWorkflow, MergesPermissions
	}
	return runner.Job{
		Binary: e.Path("action"), Server: e.GitHub, Repo: e.Repo, Event: event, WorkflowPath: workflow,
		Inputs: map[string]string{"token": e.Repo.WorkflowToken(permissions)},
		// The simulator lags and fails only when a test says so, so there is nothing to wait for.
		Env: map[string]string{"STATEWARD_GITHUB_LAG": "0s", "STATEWARD_RETRY_FOR": "0s"},
	}
}

// Run runs a job.
func (e *Env) Run(job runner.Job) *runner.Result {
	result, err := runner.Run(e.ctx, job)
	must(err)
	return result
}

// Check runs the Action on a pull request's present head.
func (e *Env) Check(pull *githubsim.Thread) *runner.Result {
	return e.Run(e.Job(pull.PullRequestEvent("pull_request", "synchronize")))
}
