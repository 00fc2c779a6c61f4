package e2e

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/internal/testenv/githubsim/conformance"
	"github.com/stateward/stateward/internal/testenv/githubsim/runner"
	"github.com/stateward/stateward/render"
	"github.com/stateward/stateward/state"
)

var programs testenv.Programs

var racePrograms = flag.Bool("race-programs", false, "build the bot and the CLI, which are concurrent, with the race detector")

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	// Many tests wait for a process or a timer, so by default more run at once than there are cores.
	_ = flag.Set("test.parallel", fmt.Sprint(runtime.GOMAXPROCS(0)+4)) // the testing package defines the flag
	dir, err := os.MkdirTemp("", "stateward-e2e-")
	if err == nil {
		defer os.RemoveAll(dir)
		programs, err = testenv.Build(context.Background(), dir)
	}
	if flag.Parse(); err == nil && *racePrograms {
		err = programs.Build(context.Background(), "-race", "./cmd/bot", "./cmd/stateward")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

// watchSources has go test void its cached result when a program's source
// changes. It knows only of the files that a running test has looked at.
var watchSources = sync.OnceValue(func() error {
	for _, dir := range []string{"cmd", "internal", "render", "schema", "state"} {
		err := filepath.WalkDir(filepath.Join(programs.Module, dir), func(path string, _ fs.DirEntry, err error) error {
			if err == nil {
				_, err = os.Stat(path)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
})

// corpus returns the path of one of other people's files, or skips the test.
func corpus(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("STATEWARD_CORPUS")
	if dir == "" {
		t.Skip("STATEWARD_CORPUS is not set")
	}
	return filepath.Join(dir, name)
}

// A world is a stage for one test.
type world struct {
	*testenv.Env
	t *testing.T
}

// newWorld starts a parallel test.
func newWorld(t *testing.T) *world { return newWorldWith(t, githubsim.Options{}) }

func newWorldWith(t *testing.T, options githubsim.Options) *world {
	t.Helper()
	t.Parallel()
	if err := watchSources(); err != nil {
		t.Fatal(err)
	}
	if os.Getenv("STATEWARD_CORPUS") != "" {
		var err error
		options.Wrap, err = conformance.Middleware(corpus(t, "openapi/github-rest.json"), func(err error) { t.Errorf("not as GitHub describes it: %v", err) })
		if err != nil {
			t.Fatal(err)
		}
	}
	// The test's own context ends before its clean-ups, which stop the bot in good order.
	w := &world{testenv.New(context.WithoutCancel(t.Context()), programs, t.TempDir(), options), t}
	t.Cleanup(w.GitHub.Close)
	w.Repo.SetProperty("teams", "red", "blue") // go-github cannot decode a repository with such a property.
	return w
}

// startBot installs the App and starts a process for it.
func (w *world) startBot(permissions githubsim.Permissions, env ...string) *testenv.Bot {
	return w.serve(w.Install(permissions), env...)
}

// serve starts a process for an App. Unless the test kills it, it must stop in good order.
func (w *world) serve(app *githubsim.App, env ...string) *testenv.Bot {
	bot := w.StartBot(app, env...)
	w.t.Cleanup(func() {
		const killed = -1
		out := bot.Stop()
		if out.Code != 0 && out.Code != killed || strings.Contains(out.Stderr, "DATA RACE") || secrets.MatchString(out.Stderr) || strings.Contains(out.Stderr, app.WebhookSecret) {
			w.t.Errorf("the bot exited with %d and logged:\n%s", out.Code, out.Stderr)
		} else if w.t.Failed() {
			w.t.Logf("the bot's log ends:\n%s", out.Stderr[max(0, len(out.Stderr)-3000):])
		}
	})
	return bot
}

var secrets = regexp.MustCompile(`ghs_|PRIVATE KEY|eyJ[\w-]+\.eyJ`)

// configure puts a configuration on the default branch.
func (w *world) configure(yaml string) {
	w.Repo.Commit("main", "Configure", githubsim.Files{".github/stateward.yml": yaml})
}

// edit changes the clone's state by hand, as a careful forger would: the view is rendered again.
func (w *world) edit(change func(s *state.State)) {
	w.t.Helper()
	s, err := state.Parse([]byte(w.Read(testenv.StatePath)))
	if err != nil {
		w.t.Fatal(err)
	}
	change(s)
	data, err := s.Encode()
	if err != nil {
		w.t.Fatal(err)
	}
	w.Write(testenv.StatePath, string(data))
	w.Stateward("render")
}

func (w *world) stateOn(branch string) *state.State {
	w.t.Helper()
	return w.validState(w.Repo, branch)
}

// validState returns a commit's state, which must be valid and have a fresh view.
func (w *world) validState(repo *githubsim.Repo, rev string) *state.State {
	w.t.Helper()
	data, _ := repo.File(rev, testenv.StatePath)
	view, _ := repo.File(rev, testenv.ViewPath)
	s, err := state.Parse([]byte(data))
	if err == nil {
		err = render.Verify(s, []byte(view))
	}
	if err != nil {
		w.t.Fatalf("the state of %s at %s: %v", repo.FullName, rev, err)
	}
	return s
}

func (w *world) wantStatus(branch, finding string, want state.Status) {
	w.t.Helper()
	if got := w.stateOn(branch).Item(finding).Status; got != want {
		w.t.Errorf("%s is %s on %s, want %s", finding, got, branch, want)
	}
}

// work opens a pull request into main that already changes the state, from the branch "work".
func (w *world) work() *githubsim.Thread {
	w.Switch("work", "main")
	w.Stateward("set-status", "F2", "in_progress")
	return w.Propose("main", "Start on F-002")
}

// say posts a comment, runs the Action for it, and returns the comment and its reply.
func (w *world) say(thread *githubsim.Thread, login, body string, options ...githubsim.CommentOption) (*githubsim.Comment, string) {
	w.t.Helper()
	c := thread.Comment(login, body, options...)
	if result := w.Run(w.Job(c.Event("created"))); result.ExitCode != 0 {
		w.t.Fatalf("the Action exited with %d for %q:\n%s", result.ExitCode, body, result.Log)
	}
	return c, w.replyTo(thread, c.ID)
}

// replyTo returns the one reply to a comment, or "".
func (w *world) replyTo(thread *githubsim.Thread, id int64) string {
	w.t.Helper()
	var replies []string
	for _, c := range thread.Comments() {
		if strings.HasSuffix(c.Author, "[bot]") && strings.HasPrefix(c.Body, fmt.Sprintf("<!-- stateward:reply comment=%d ", id)) {
			replies = append(replies, c.Body)
		}
	}
	if len(replies) > 1 {
		w.t.Errorf("comment %d has %d replies", id, len(replies))
	}
	return strings.Join(replies, "\n")
}

// rules returns the distinct rules of a result's annotations at a level, sorted.
func rules(r *runner.Result, level string) []string {
	var ids []string
	for _, a := range r.Annotations {
		if a.Level == level {
			ids = append(ids, a.Title)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func wantPass(t *testing.T, r *runner.Result) {
	t.Helper()
	if r.ExitCode != 0 || r.Outputs["ok"] != "true" {
		t.Fatalf("the check exited with %d and ok=%q, want a pass:\n%s", r.ExitCode, r.Outputs["ok"], r.Log)
	}
}

// wantFail wants the check to fail with errors of exactly these rules.
func wantFail(t *testing.T, r *runner.Result, want ...string) {
	t.Helper()
	if got := rules(r, "error"); r.ExitCode != 2 || r.Outputs["ok"] != "false" || !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Fatalf("the check exited with %d, ok=%q and the errors %v, want a failure with %v:\n%s", r.ExitCode, r.Outputs["ok"], got, want, r.Log)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.3000s", part, text)
		}
	}
}

// confirmLine returns the line to paste from a summary or a reply.
func confirmLine(t *testing.T, markdown string) string {
	t.Helper()
	line := regexp.MustCompile(`(?m)^/(stateward )?confirm .*$`).FindString(markdown)
	if line == "" {
		t.Fatalf("there is no line to confirm with in:\n%s", markdown)
	}
	return line
}
