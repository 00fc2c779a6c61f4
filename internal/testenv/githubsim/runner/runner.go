// Package runner runs the binary of a container Action the way the GitHub Actions
// runner would, against the simulator and by default without a container.
//
// What goes wrong with an Action is mostly the protocol around it: an input whose
// name has a dash, a program that a scratch image lacks, untrusted text in the log
// that is taken for a command, an output that forges another. So [Run] gives the
// binary only the environment that a job has, with no PATH, and reads its log and
// its files by the runner's own rules, including the lenient ones and the caps.
package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// maxSummaryBytes is the size of the largest step summary that is kept.
const maxSummaryBytes = 1 << 20

// A Job is one step that uses an Action. The first four fields are required.
type Job struct {
	Binary string
	Server *githubsim.Server
	Repo   *githubsim.Repo
	Event  githubsim.Event

	Inputs       map[string]string // by their names in action.yml, whose defaults are not applied
	Workspace    string            // the working directory; by default an empty one
	WorkflowPath string            // by default .github/workflows/ci.yml
	RunID        int64             // by default 1
	Env          map[string]string // added last, so it can override anything

	// Contain, if set, returns a command that runs the step in a container, which
	// must have the step's environment and see a directory at the same path.
	Contain func(step *exec.Cmd, dir string) *exec.Cmd
}

// A Result is what a step left behind.
type Result struct {
	ExitCode    int
	Log         string // the lines of both streams as they were written, unmasked
	Annotations []Annotation
	Dropped     int       // annotations beyond the runner's caps
	Commands    []Command // all the others that the runner obeyed
	Outputs     map[string]string
	Summary     string
}

// Run runs the job. A step that fails is a [Result] with a non-zero ExitCode. An
// error means that it could not run, or wrote outputs that the runner refuses.
func Run(ctx context.Context, job Job) (_ *Result, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("run %s: %w", job.Binary, err)
		}
	}()
	dir, err := os.MkdirTemp("", "runner")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	m := mounts(dir)
	cmd, err := job.command(ctx, m)
	if err != nil {
		return nil, err
	}
	if job.Contain != nil {
		cmd = job.Contain(cmd, dir)
	}
	log := newLog()
	stdout, stderr := &stream{log: log}, &stream{log: log}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	err = cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && (!exited || ctx.Err() != nil) {
		return nil, cmp.Or(ctx.Err(), err)
	}
	stdout.flush()
	stderr.flush()

	result := log.finish()
	result.ExitCode = cmd.ProcessState.ExitCode()
	if err := m.collect(result); err != nil {
		return nil, err
	}
	return result, nil
}

// mounts is the directory that stands for /github in the container.
type mounts string

func (m mounts) path(name string) string { return filepath.Join(string(m), name) }

func (m mounts) create(payload []byte) error {
	var errs []error
	for _, dir := range []string{"workspace", "home", "temp"} {
		errs = append(errs, os.Mkdir(m.path(dir), 0o700))
	}
	for _, file := range []string{"output", "summary", "env", "path", "state"} {
		errs = append(errs, os.WriteFile(m.path(file), nil, 0o600))
	}
	return errors.Join(append(errs, os.WriteFile(m.path("event.json"), payload, 0o600))...)
}

// collect adds to result what the step wrote to its files.
func (m mounts) collect(result *Result) error {
	summary, err := os.ReadFile(m.path("summary"))
	if err != nil {
		return err
	}
	if len(summary) <= maxSummaryBytes {
		result.Summary = string(summary)
	} else {
		message := fmt.Sprintf("$GITHUB_STEP_SUMMARY upload aborted, supports content up to a size of 1024k, got %dk", len(summary)>>10)
		result.Annotations = append(result.Annotations, Annotation{Level: "error", Message: message})
	}

	outputs, err := os.ReadFile(m.path("output"))
	if err != nil {
		return err
	}
	return parseOutputs(string(outputs), result.Outputs)
}

// command prepares the mounts and the process.
func (job Job) command(ctx context.Context, m mounts) (*exec.Cmd, error) {
	binary, err := filepath.Abs(job.Binary)
	if err != nil {
		return nil, err
	}
	if job.Workspace, err = filepath.Abs(cmp.Or(job.Workspace, m.path("workspace"))); err != nil {
		return nil, err
	}
	if err := m.create(job.Event.Payload); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, binary) //nolint:gosec // Running the caller's binary is the point.
	cmd.Dir = job.Workspace
	for name, value := range job.environment(m) {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd, nil
}

func (job Job) environment(m mounts) map[string]string {
	type branch struct{ Ref string }
	var payload struct {
		Sender      struct{ Login string }
		PullRequest struct{ Base, Head branch } `json:"pull_request"`
	}
	_ = json.Unmarshal(job.Event.Payload, &payload) // A test may hand the Action a broken payload.

	ref, refType := job.Event.Ref, "branch"
	if strings.HasPrefix(ref, "refs/tags/") {
		refType = "tag"
	}
	_, refName, _ := strings.Cut(strings.TrimPrefix(ref, "refs/"), "/")
	workflow := cmp.Or(job.WorkflowPath, ".github/workflows/ci.yml")

	env := map[string]string{
		"CI":                      "true",
		"HOME":                    m.path("home"),
		"GITHUB_ACTIONS":          "true",
		"GITHUB_ACTOR":            cmp.Or(payload.Sender.Login, job.Repo.Owner),
		"GITHUB_API_URL":          job.Server.URL,
		"GITHUB_BASE_REF":         "",
		"GITHUB_ENV":              m.path("env"),
		"GITHUB_EVENT_NAME":       job.Event.Name,
		"GITHUB_EVENT_PATH":       m.path("event.json"),
		"GITHUB_GRAPHQL_URL":      job.Server.GraphQLURL,
		"GITHUB_HEAD_REF":         "",
		"GITHUB_JOB":              "job",
		"GITHUB_OUTPUT":           m.path("output"),
		"GITHUB_PATH":             m.path("path"),
		"GITHUB_REF":              ref,
		"GITHUB_REF_NAME":         refName,
		"GITHUB_REF_TYPE":         refType,
		"GITHUB_REPOSITORY":       job.Repo.FullName,
		"GITHUB_REPOSITORY_ID":    strconv.FormatInt(job.Repo.ID, 10),
		"GITHUB_REPOSITORY_OWNER": job.Repo.Owner,
		"GITHUB_RUN_ATTEMPT":      "1",
		"GITHUB_RUN_ID":           strconv.FormatInt(cmp.Or(job.RunID, 1), 10),
		"GITHUB_RUN_NUMBER":       "1",
		"GITHUB_SERVER_URL":       githubsim.WebURL,
		"GITHUB_SHA":              job.Event.SHA,
		"GITHUB_STATE":            m.path("state"),
		"GITHUB_STEP_SUMMARY":     m.path("summary"),
		"GITHUB_WORKFLOW":         workflow,
		"GITHUB_WORKFLOW_REF":     job.Repo.FullName + "/" + workflow + "@" + ref,
		"GITHUB_WORKFLOW_SHA":     job.Event.SHA,
		"GITHUB_WORKSPACE":        job.Workspace,
		"RUNNER_OS":               "Linux",
		"RUNNER_TEMP":             m.path("temp"),
	}
	if name := job.Event.Name; name == "pull_request" || name == "pull_request_target" {
		env["GITHUB_BASE_REF"], env["GITHUB_HEAD_REF"] = payload.PullRequest.Base.Ref, payload.PullRequest.Head.Ref
	}
	for name, value := range job.Inputs {
		env["INPUT_"+strings.ToUpper(strings.ReplaceAll(name, " ", "_"))] = value
	}
	maps.Copy(env, job.Env)
	return env
}
