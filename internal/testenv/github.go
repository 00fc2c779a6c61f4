package testenv

import (
	"github.com/stateward/stateward/internal/github/dispatch"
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
	CheckPermissions    = githubsim.Permissions{"contents": "read", "issues": "read", "pull_requests": "read"}
	CommandsPermissions = githubsim.Permissions{"contents": "write", "issues": "write", "pull_requests": "write", "checks": "write", "actions": "write"}
	WatchPermissions    = githubsim.Permissions{"contents": "read", "issues": "write", "pull_requests": "read"}
	MergesPermissions   = githubsim.Permissions{"contents": "write", "issues": "write", "pull_requests": "write", "checks": "write"}
)

// Job returns the job that those workflows would run for an event.
func (s *Env) Job(event githubsim.Event) runner.Job {
	workflow, permissions := CheckWorkflow, CheckPermissions
	if event.Name == "issue_comment" {
		workflow, permissions = CommandsWorkflow, CommandsPermissions
	}
	if event.Name == "schedule" || event.Name == "workflow_dispatch" {
		workflow, permissions = WatchWorkflow, WatchPermissions
	}
	if _, closed := dispatch.ParseClosing(event.Name, event.Payload); closed {
		workflow, permissions = MergesWorkflow, MergesPermissions
	}
	return runner.Job{
		Binary: s.Path("action"), Server: s.GitHub, Repo: s.Repo, Event: event, WorkflowPath: workflow,
		Inputs: map[string]string{"token": s.Repo.WorkflowToken(permissions)},
	}
}

// Run runs a job.
func (s *Env) Run(job runner.Job) *runner.Result {
	result, err := runner.Run(s.ctx, job)
	must(err)
	return result
}

// Check runs the Action on a pull request's present head.
func (s *Env) Check(pull *githubsim.Thread) *runner.Result {
	return s.Run(s.Job(pull.PullRequestEvent("pull_request", "synchronize")))
}
