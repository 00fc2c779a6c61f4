package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

// TestScripts runs the sessions in testdata. Each starts in a repository that
// holds the example, committed on main, with its files in $STATE, $VIEW and $REPORT.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Cd = filepath.Join(env.WorkDir, "repo")
			env.Vars = append(env.Vars, testenv.GitEnv()...)
			env.Vars = append(env.Vars, "STATE="+testenv.StatePath, "VIEW="+testenv.ViewPath, "REPORT="+testenv.ReportPath, "GIT_CEILING_DIRECTORIES="+env.WorkDir)
			env.Setenv("EXAMPLES", filepath.Dir(programs.Example()))
			env.Setenv("PATH", programs.Dir+string(os.PathListSeparator)+env.Getenv("PATH"))
			err := os.CopyFS(env.Cd, os.DirFS(programs.Example()))
			for _, args := range [][]string{{"init", "-b", "main"}, {"add", ".", ":!docs"}, {"commit", "-m", "Start tidepool"}, {"add", "."}, {"commit", "-m", "Audit"}} {
				git := exec.Command("git", args...)
				git.Dir, git.Env = env.Cd, env.Vars
				err = errors.Join(err, git.Run())
			}
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARG... runs stateward and wants that exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("stateward", args[1:]...)); ok {
					code = exit.ExitCode()
				}
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit code %d", code)
				}
			},
			// replace FILE OLD NEW edits a file. The texts may hold Go's escapes.
			"replace": func(ts *testscript.TestScript, _ bool, args []string) {
				unquote := func(s string) string {
					s, err := strconv.Unquote(`"` + strings.ReplaceAll(s, `"`, `\"`) + `"`)
					ts.Check(err)
					return s
				}
				content := ts.ReadFile(args[0])
				if !strings.Contains(content, unquote(args[1])) {
					ts.Fatalf("%s does not hold %s", args[0], args[1])
				}
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(content, unquote(args[1]), unquote(args[2]))), 0o644))
			},
			// clean wants nothing to have been written since the last commit.
			"clean": func(ts *testscript.TestScript, _ bool, _ []string) {
				if ts.Check(ts.Exec("git", "status", "--porcelain", "--ignored")); ts.ReadFile("stdout") != "" {
					ts.Fatalf("something was written")
				}
			},
		},
	})
}

func TestTwentyWritersLoseNothing(t *testing.T) {
	w := newWorld(t)
	logged := len(w.stateOn("main").Log)
	var wg sync.WaitGroup
	for i := range 20 {
		wg.Go(func() {
			if out := w.Try("pref", "set", fmt.Sprint("key.", i), "yes", "--by", "owner", "--reason", "asked"); out.Code != 0 {
				t.Errorf("writer %d: %+v", i, out)
			}
		})
	}
	wg.Wait()
	if got := w.Git("status", "--porcelain", "--ignored"); strings.Count(got, "\n") != 1 {
		t.Errorf("want only the state and its view changed:\n%s", got)
	}
	w.Push("Twenty preferences")
	if s := w.stateOn("main"); len(s.Preferences) != 21 || len(s.Log) != logged+20 {
		t.Errorf("there are %d preferences and %d new log entries", len(s.Preferences), len(s.Log)-logged)
	}
}

// Each writer is killed the moment that it is seen to have staged a file.
func TestKilledWriterLeavesAValidState(t *testing.T) {
	w := newWorld(t)
	w.Enlarge(300)
	staged := func(name string) string {
		return filepath.Join(w.Clone, filepath.Dir(name), "."+filepath.Base(name)+".stateward.tmp")
	}
	for i := range 10 {
		before := w.Read(testenv.StatePath)
		cmd := w.Command(w.Path("stateward"), "set-status", fmt.Sprint("F", i+1), "in_progress")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		for watched := staged([]string{testenv.ViewPath, testenv.StatePath}[i%2]); len(ended) == 0; time.Sleep(20 * time.Microsecond) {
			if _, err := os.Stat(watched); err == nil {
				_ = cmd.Process.Kill() // it may just have ended
			}
		}
		after := w.Read(testenv.StatePath)
		if s, err := state.Parse([]byte(after)); err != nil || after != before && s.Items[i].Status != state.InProgress {
			t.Fatalf("after kill %d the state is neither the old one nor the new one: %v", i, err)
		}
		w.Stateward("set-status", fmt.Sprint("F", i+101), "in_progress")
		if got := w.Git("ls-files", "--others"); got != "" {
			t.Fatalf("the next write left %s", got)
		}
	}
	wantText(t, w.Stateward("check"), "no problems")
}

func TestEnvelopesStayUnder64KiB(t *testing.T) {
	w := newWorld(t)
	w.Enlarge(1000)
	w.edit(func(s *state.State) {
		for i := range 4000 {
			s.Log = append(s.Log, logEntry(fmt.Sprint("entry ", i)))
		}
	})
	for i := range 1000 {
		w.Write(fmt.Sprintf("src/%d.go", i+1), "")
		w.Write(fmt.Sprintf("src/1.go.d/a-long-name-for-a-generated-file-%d", i), "")
	}
	w.Push("Change everything")
	for command, parts := range map[string][]string{
		"show":  {`"omitted": {`, `"entry 3999"`, `"F-001"`},
		"drift": {`"changed_paths_omitted"`, `"findings_omitted"`, `"changed_count": 200`},
	} {
		out := w.Stateward(command, "--json")
		if wantText(t, out, append(parts, `"truncated": true`)...); len(out) > 64<<10 || !json.Valid([]byte(out)) {
			t.Errorf("%s printed %d bytes", command, len(out))
		}
	}
}

func TestSetupsWorkflows(t *testing.T) {
	w := newWorld(t)
	w.Write(".github/stateward.yml", "record-merges: true\n")
	w.Stateward("setup")
	type job struct {
		Name, If    string
		Permissions map[string]string
	}
	read := func(file, id string) (on map[string]yaml.Node, only job) {
		var workflow struct {
			On   map[string]yaml.Node
			Jobs map[string]job
		}
		if err := yaml.Unmarshal([]byte(w.Read(file)), &workflow); err != nil || len(workflow.Jobs) != 1 {
			t.Fatalf("%s: %v, with the jobs %v", file, err, workflow.Jobs)
		}
		return workflow.On, workflow.Jobs[id]
	}
	asGranted := func(j job) githubsim.Permissions {
		granted := githubsim.Permissions{}
		for name, level := range j.Permissions {
			granted[strings.ReplaceAll(name, "-", "_")] = level
		}
		return granted
	}

	// Every other test runs the Action with just these permissions.
	on, check := read(testenv.CheckWorkflow, "stateward")
	if diff := cmp.Diff(testenv.CheckPermissions, asGranted(check)); diff != "" || check.If+check.Name != "" {
		t.Errorf("the required job is %+v:\n%s", check, diff)
	}
	pulls, _ := yaml.Marshal(on["pull_request"].Content)
	if _, onComments := on["issue_comment"]; onComments || !strings.Contains(string(pulls), "edited") {
		t.Errorf("the required job runs on %v", on)
	}
	if _, commands := read(testenv.CommandsWorkflow, "stateward-commands"); !cmp.Equal(testenv.CommandsPermissions, asGranted(commands)) {
		t.Errorf("the job for commands is %+v", commands)
	}
	if _, watch := read(testenv.WatchWorkflow, "stateward-watch"); !cmp.Equal(testenv.WatchPermissions, asGranted(watch)) {
		t.Errorf("the job for the watch is %+v", watch)
	}
	if _, merges := read(testenv.MergesWorkflow, "stateward-merges"); !cmp.Equal(testenv.MergesPermissions, asGranted(merges)) {
		t.Errorf("the job for merges is %+v", merges)
	}

	if _, err := exec.LookPath("actionlint"); err != nil {
		t.Skip("actionlint is not installed, so the workflows were not linted")
	}
	if out, err := w.Command("actionlint", testenv.CheckWorkflow, testenv.CommandsWorkflow, testenv.WatchWorkflow, testenv.MergesWorkflow).CombinedOutput(); err != nil {
		t.Errorf("actionlint: %v\n%s", err, out)
	}
}

func TestDemo(t *testing.T) {
	t.Parallel()
	demo := exec.CommandContext(t.Context(), "go", "run", "./cmd/demo")
	demo.Dir = programs.Module
	out, err := demo.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	wantText(t, string(out), "[move-unlogged]", "Check passed", "chore(readiness): skip F-012", "[decision-unproven]",
		"2 decisions wait for an owner", "Taken back in", "Confirmed 1 decision", "1 reworded as ticked", "reason: after the launch")
}
