package promise

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/action"
	"github.com/stateward/stateward/internal/cli"
	formatlist "github.com/stateward/stateward/internal/format"
	"github.com/stateward/stateward/internal/githubactions"
	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// The programs run within the test's process, because starting one costs more than all that it then does.

// A verdict is what a run of the Action left behind.
type verdict struct {
	exitCode     int
	log, summary string
	errors       []annotation
}

type annotation struct{ rule, message string }

var errorLine = regexp.MustCompile(`(?m)^::error [^:]*title=([^,:]*)[^:]*::(.*)$`)

// action runs the Action for an event, with the permissions that its workflow has.
func (g *hub) action(event githubsim.Event) *verdict {
	job := (&testenv.Env{GitHub: g.server, Repo: g.repo}).Job(event)
	env := map[string]string{
		"GITHUB_API_URL":      g.server.URL,
		"GITHUB_GRAPHQL_URL":  g.server.GraphQLURL,
		"GITHUB_REPOSITORY":   g.repo.FullName,
		"GITHUB_EVENT_NAME":   event.Name,
		"GITHUB_SHA":          event.SHA,
		"GITHUB_WORKFLOW_REF": g.repo.FullName + "/" + job.WorkflowPath + "@" + event.Ref,
		"INPUT_TOKEN":         job.Inputs["token"],
	}
	maps.Copy(env, job.Env)
	files := map[string][]byte{"GITHUB_EVENT_PATH": event.Payload, "GITHUB_OUTPUT": nil, "GITHUB_STEP_SUMMARY": nil}
	for name, content := range files {
		env[name] = filepath.Join(g.dir, name)
		must(os.WriteFile(env[name], content, 0o600))
	}

	var log strings.Builder
	step := githubactions.Step{Log: &log, Getenv: func(name string) string { return env[name] }}
	code := action.Action{Step: step, Formats: formatlist.For, Now: g.server.Now}.Run(g.t.Context())
	summary, err := os.ReadFile(env["GITHUB_STEP_SUMMARY"])
	must(err)

	result := &verdict{exitCode: code, log: log.String(), summary: string(summary)}
	for _, match := range errorLine.FindAllStringSubmatch(result.log, -1) {
		result.errors = append(result.errors, annotation{rule: match[1], message: match[2]})
	}
	return result
}

// checkoutDir, as an argument of the CLI, stands for the folder that holds the files.
const checkoutDir = "CHECKOUT"

// cli runs the CLI on a tree. If the CLI refuses, the tree stays as it is.
func (g *hub) cli(files tree, args ...string) {
	dir := filepath.Join(g.dir, "checkout")
	defer os.RemoveAll(dir)
	for path, content := range files {
		must(os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o755))
		must(os.WriteFile(filepath.Join(dir, path), []byte(content), 0o644))
	}
	args = slices.Concat(args, []string{"--target", dir})
	if i := slices.Index(args, checkoutDir); i >= 0 {
		args[i] = dir
	}
	program := cli.CLI{Stdout: io.Discard, Stderr: io.Discard, Getenv: func(string) string { return "" }, Now: g.server.Now}
	if program.Run(g.t.Context(), args) == 0 {
		clear(files)
		maps.Copy(files, readDir(dir))
	}
}
