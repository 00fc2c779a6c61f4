package stage

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"

	"github.com/stateward/stateward/internal/githubsim"
	"github.com/stateward/stateward/internal/githubsim/runner"
)

// The workflows that `stateward setup` writes.
const (
	CheckWorkflow    = ".github/workflows/stateward.yml"
	CommandsWorkflow = ".github/workflows/stateward-commands.yml"
)

// The permissions of those workflows' jobs, and those that the App asks for.
var (
	CheckPermissions    = githubsim.Permissions{"contents": "read", "issues": "read", "pull_requests": "read"}
	CommandsPermissions = githubsim.Permissions{"contents": "write", "issues": "write", "pull_requests": "write", "checks": "write", "actions": "write"}
	AppPermissions      = githubsim.Permissions{"contents": "write", "issues": "write", "pull_requests": "write", "actions": "write", "members": "read"}
)

// Job returns the job that those workflows would run for an event.
func (s *Stage) Job(event githubsim.Event) runner.Job {
	workflow, permissions := CheckWorkflow, CheckPermissions
	if event.Name == "issue_comment" {
		workflow, permissions = CommandsWorkflow, CommandsPermissions
	}
	return runner.Job{
		Binary: s.Path("action"), Server: s.Hub, Repo: s.Repo, Event: event, WorkflowPath: workflow,
		Inputs: map[string]string{"token": s.Repo.WorkflowToken(permissions)},
	}
}

// Run runs a job.
func (s *Stage) Run(job runner.Job) *runner.Result {
	result, err := runner.Run(s.ctx, job)
	must(err)
	return result
}

// Check runs the Action on a pull request's present head.
func (s *Stage) Check(pull *githubsim.Thread) *runner.Result {
	return s.Run(s.Job(pull.PullRequestEvent("pull_request", "synchronize")))
}

// A Bot is the running App.
type Bot struct {
	*githubsim.App
	URL string

	cmd *exec.Cmd
	log chan string
}

// StartBot installs an App on the repository and starts the bot for it, on loopback.
func (s *Stage) StartBot(permissions githubsim.Permissions) *Bot {
	b := &Bot{App: s.Hub.AddApp("stateward", permissions), cmd: s.Command(s.Path("bot")), log: make(chan string, 1)}
	b.Install(s.Repo)
	b.cmd.Env = append(b.cmd.Env,
		"STATEWARD_APP_ID="+strconv.FormatInt(b.ID, 10),
		"STATEWARD_PRIVATE_KEY="+string(b.PrivateKeyPEM),
		"STATEWARD_WEBHOOK_SECRET="+b.WebhookSecret,
		"STATEWARD_GITHUB_API_URL="+s.Hub.URL,
		"STATEWARD_LISTEN=127.0.0.1:0",
	)
	b.cmd.Cancel = func() error { return b.cmd.Process.Signal(os.Interrupt) }
	stderr, err := b.cmd.StderrPipe()
	must(err)
	must(b.cmd.Start())

	lines := bufio.NewReader(stderr)
	first, _ := lines.ReadBytes('\n') // whatever went wrong, the line shows it
	var listening struct {
		Address string `json:"address"`
	}
	if json.Unmarshal(first, &listening) != nil || listening.Address == "" {
		panic(fmt.Sprintf("the bot did not start: %s", first))
	}
	go func() {
		rest, _ := io.ReadAll(lines)
		b.log <- string(rest)
	}()
	b.URL = "http://" + listening.Address
	b.SetWebhookURL(b.URL + "/webhook")
	return b
}

// Stop ends the bot as an operator would, and returns its log and exit code.
func (b *Bot) Stop() Output {
	if b.cmd.Cancel() != nil {
		_ = b.cmd.Process.Kill() // it has ended already, or the system has no such signal
	}
	log := <-b.log
	_ = b.cmd.Wait() // the exit code says it all
	return Output{Code: b.cmd.ProcessState.ExitCode(), Stderr: log}
}
