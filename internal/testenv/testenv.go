// Package testenv builds the environment of the demo and the end-to-end tests: the
// real programs, the example repository on a simulated GitHub, and a clone of it in
// which an agent works with real git.
//
// Its methods panic when a step of the set-up fails, as the simulator's do. What
// the programs under test do, failures included, is returned to the caller.
package testenv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// The accounts that have access to the repository.
const (
	Owner = "olga"  // has admin permission
	Agent = "robin" // a coding agent with an account of its own and write access
)

// The example's files.
const (
	StatePath  = "docs/agentic-readiness/tidepool-agentic-readiness-state.json"
	ViewPath   = "docs/agentic-readiness/tidepool-agentic-readiness-STATE.md"
	ReportPath = "docs/agentic-readiness-report/tidepool-first-audit-20261102T100000Z.json"
)

// Programs are the built programs, and the module that they were built from.
type Programs struct{ Dir, Module string }

// Build compiles the CLI, the Action and the bot into dir.
func Build(ctx context.Context, dir string) (Programs, error) {
	list := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/stateward/stateward")
	module, err := list.Output()
	if err != nil {
		return Programs{}, fmt.Errorf("find stateward's source; run this inside a clone of it: %w", err)
	}
	p := Programs{Dir: dir, Module: strings.TrimSpace(string(module))}
	return p, p.Build(ctx, "./cmd/stateward", "./cmd/action", "./cmd/bot")
}

// Build runs go build with arguments, replacing the programs that it names.
func (p Programs) Build(ctx context.Context, args ...string) error {
	build := []string{"build", "-ldflags=-s -w", "-o", p.Dir + string(filepath.Separator)} // linking is faster without debug information
	cmd := exec.CommandContext(ctx, "go", append(build, args...)...)
	cmd.Dir = p.Module
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return nil
}

// Path returns the file of a program: stateward, action or bot.
func (p Programs) Path(name string) string { return filepath.Join(p.Dir, name) }

// Example returns the directory of the example.
func (p Programs) Example() string { return filepath.Join(p.Module, "examples", "tidepool") }

// An Env is a simulated GitHub with one private repository, acme/tidepool, and a clone of it.
type Env struct {
	Programs
	GitHub *githubsim.Server
	Repo   *githubsim.Repo
	Clone  string // the directory in which the agent works

	ctx context.Context
}

// New builds an environment in dir, with the example on the branch main. The first
// commit is the one that the example's report audited. The caller must close [Env.GitHub].
func New(ctx context.Context, p Programs, dir string, options githubsim.Options) *Env {
	e := &Env{
		Programs: p,
		GitHub:   githubsim.New(filepath.Join(dir, "github"), options),
		Clone:    filepath.Join(dir, "tidepool"),
		ctx:      ctx,
	}
	e.Repo = e.GitHub.AddRepo("acme/tidepool", githubsim.RepoOptions{Private: true})
	e.Repo.Grant(Owner, "admin")
	e.Repo.Grant(Agent, "write")

	must(os.CopyFS(e.Clone, os.DirFS(p.Example())))
	e.Git("init", "--quiet", "--initial-branch=main")
	e.Git("remote", "add", "origin", e.Repo.Dir)
	e.Git("add", ".", ":!docs")
	e.Git("commit", "--quiet", "--message=Start tidepool")
	e.Push("Audit tidepool, and begin the work")
	return e
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// GitEnv returns the variables that make git ignore the user's configuration and give the same commit ids every time.
func GitEnv() []string {
	env := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	for _, who := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		env = append(env, who+"_NAME=ada", who+"_EMAIL=ada@example.com", who+"_DATE=2026-11-02T09:00:00Z")
	}
	return env
}

// Command returns a command that runs in the clone.
func (e *Env) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(e.ctx, program, args...)
	cmd.Dir = e.Clone
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") || strings.HasPrefix(v, "STATEWARD_")
	})
	cmd.Env = slices.Concat(inherited, GitEnv())
	return cmd
}

// An Output is a program's exit code and what it printed.
type Output struct {
	Code           int
	Stdout, Stderr string
}

func (e *Env) run(program string, args ...string) Output {
	var stdout, stderr bytes.Buffer
	cmd := e.Command(program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(err)
	}
	return Output{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (e *Env) succeed(program string, args ...string) string {
	out := e.run(program, args...)
	if out.Code != 0 {
		panic(fmt.Sprintf("%s %q: exit %d\n%s%s", filepath.Base(program), args, out.Code, out.Stdout, out.Stderr))
	}
	return strings.TrimSpace(out.Stdout)
}

// Git runs git in the clone.
func (e *Env) Git(args ...string) string { return e.succeed("git", args...) }

// Stateward runs the CLI in the clone, as a step that must succeed.
func (e *Env) Stateward(args ...string) string { return e.succeed(e.Path("stateward"), args...) }

// Try runs the CLI in the clone, and returns its output even if it fails.
func (e *Env) Try(args ...string) Output { return e.run(e.Path("stateward"), args...) }

// Read returns a file of the clone.
func (e *Env) Read(name string) string {
	data, err := os.ReadFile(filepath.Join(e.Clone, name))
	must(err)
	return string(data)
}

// Write writes a file of the clone.
func (e *Env) Write(name, content string) {
	file := filepath.Join(e.Clone, name)
	must(os.MkdirAll(filepath.Dir(file), 0o755))
	must(os.WriteFile(file, []byte(content), 0o644))
}

// Replace replaces every occurrence of old in a file of the clone. It panics if there is none.
func (e *Env) Replace(name, old, replacement string) {
	content := e.Read(name)
	if !strings.Contains(content, old) {
		panic(fmt.Sprintf("%s does not hold %q", name, old))
	}
	e.Write(name, strings.ReplaceAll(content, old, replacement))
}

// Switch checks out a branch that starts at GitHub's branch from. A local branch of that name is reset.
func (e *Env) Switch(branch, from string) {
	e.Git("fetch", "--quiet", "origin")
	e.Git("switch", "--quiet", "--no-track", "--force-create", branch, "origin/"+from)
}

// Push commits everything and pushes the branch, by force if need be. It returns the commit.
func (e *Env) Push(message string) string {
	e.Git("add", "--all")
	e.Git("commit", "--quiet", "--allow-empty", "--message="+message)
	e.Git("push", "--quiet", "--force", "origin", "HEAD")
	return e.Git("rev-parse", "HEAD")
}

// Propose pushes everything on the branch, and opens a pull request from it.
func (e *Env) Propose(base, message string) *githubsim.Thread {
	e.Push(message)
	return e.Repo.OpenPull(Agent, base, e.Git("branch", "--show-current"))
}
