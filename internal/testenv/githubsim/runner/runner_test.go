package runner_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/internal/testenv/githubsim/runner"
)

// A script tells the test binary what to do when it is run as an Action.
type script struct {
	Stdout, Stderr, Outputs string
	SummaryBytes, ExitCode  int
	Describe                bool // print the environment, the event and the workspace
}

func TestMain(m *testing.M) {
	input, isAction := os.LookupEnv("INPUT_TEST-SCRIPT")
	if !isAction {
		os.Exit(m.Run())
	}
	var s script
	if err := json.Unmarshal([]byte(input), &s); err != nil {
		panic(err)
	}
	if err := s.perform(); err != nil {
		panic(err)
	}
	os.Exit(s.ExitCode)
}

func (s script) perform() error {
	fmt.Print(s.Stdout)
	fmt.Fprint(os.Stderr, s.Stderr)
	event, eventErr := os.ReadFile(os.Getenv("GITHUB_EVENT_PATH"))
	entries, dirErr := os.ReadDir(".")
	if s.Describe {
		fmt.Printf("\n%s\nevent=%s\nfiles=%d\n", strings.Join(os.Environ(), "\n"), event, len(entries))
	}
	return errors.Join(eventErr, dirErr,
		os.WriteFile(os.Getenv("GITHUB_OUTPUT"), []byte(s.Outputs), 0o600),
		os.WriteFile(os.Getenv("GITHUB_STEP_SUMMARY"), []byte(strings.Repeat("x", s.SummaryBytes)), 0o600))
}

func newJob(t *testing.T, s script) runner.Job {
	t.Helper()
	server := githubsim.New(t.TempDir(), githubsim.Options{})
	t.Cleanup(server.Close)
	binary, binaryErr := os.Executable()
	input, inputErr := json.Marshal(s)
	if err := errors.Join(binaryErr, inputErr); err != nil {
		t.Fatal(err)
	}
	return runner.Job{
		Binary: binary,
		Server: server,
		Repo:   server.AddRepo("acme/shop", githubsim.RepoOptions{}),
		Inputs: map[string]string{"test-script": string(input), "two words": "yes"},
		// Keep an instrumented binary from pausing or complaining as it exits.
		Env: map[string]string{"GORACE": "atexit_sleep_ms=0", "GOCOVERDIR": t.TempDir()},
	}
}

func TestEnvironment(t *testing.T) {
	job := newJob(t, script{Describe: true})
	job.Repo.Commit("main", "Start", githubsim.Files{"a": "a"})
	job.Repo.Commit("topic", "Work", githubsim.Files{"b": "b"})
	job.Event = job.Repo.OpenPull("ada", "main", "topic").PullRequestEvent("pull_request", "opened")
	job.WorkflowPath = ".github/workflows/ward.yml"

	result, err := runner.Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{
		"INPUT_TWO_WORDS=yes",
		"GITHUB_ACTOR=ada",
		"GITHUB_API_URL=" + job.Server.URL,
		"GITHUB_EVENT_NAME=pull_request",
		"GITHUB_HEAD_REF=topic",
		"GITHUB_REF_NAME=1/merge",
		"GITHUB_SHA=" + job.Event.SHA,
		"GITHUB_WORKFLOW_REF=acme/shop/.github/workflows/ward.yml@refs/pull/1/merge",
		"event=" + string(job.Event.Payload),
		"files=0",
	} {
		if !strings.Contains(result.Log, "\n"+line+"\n") {
			t.Errorf("the Action did not see %.100s", line)
		}
	}
	if strings.Contains(result.Log, "\nPATH=") {
		t.Error("the Action has a PATH")
	}
}

func TestResult(t *testing.T) {
	type annotations = []runner.Annotation
	flood := runner.Result{Dropped: 2}
	for range 10 {
		flood.Annotations = append(flood.Annotations, runner.Annotation{Level: "error", Message: "e"})
	}
	flood.Annotations = append(flood.Annotations, runner.Annotation{Level: "notice", Message: strings.Repeat("é", 4096)})

	for _, tc := range []struct {
		name   string
		script script
		want   runner.Result
	}{
		{"failure", script{ExitCode: 2}, runner.Result{ExitCode: 2}},
		{"plain text", script{Stdout: "see ::error::this\n::unknown::that\n"}, runner.Result{}},
		{
			"escapes",
			script{Stdout: " \t::Error file=a%2Cb,line=3,title=T%3A::one%0Atwo %250A::\r\n"},
			runner.Result{Annotations: annotations{{Level: "error", File: "a,b", Line: 3, Title: "T:", Message: "one\ntwo %0A::"}}},
		},
		{
			"old form within a line of standard error",
			script{Stderr: "quoted ##[warning file=a;line=1]x%3By"},
			runner.Result{Annotations: annotations{{Level: "warning", File: "a", Line: 1, Message: "x;y"}}},
		},
		{
			"lone carriage return",
			script{Stdout: "text\r::add-mask::secret\n"},
			runner.Result{Commands: []runner.Command{{Name: "add-mask", Value: "secret"}}},
		},
		{
			"stopped commands",
			script{Stdout: "::stop-commands::X1\n::error::hidden\n::X1::\n::notice::shown\n"},
			runner.Result{Annotations: annotations{{Level: "notice", Message: "shown"}}, Commands: []runner.Command{{Name: "stop-commands", Value: "X1"}}},
		},
		{"caps", script{Stdout: strings.Repeat("::error::e\n", 12) + "::notice::" + strings.Repeat("é", 5000)}, flood},
		{
			"outputs",
			script{Outputs: "a=old\n\na=1<<2\nb<<E=\nx=y\n\nE=\nc=\n"},
			runner.Result{Outputs: map[string]string{"a": "1<<2", "b": "x=y\n", "c": ""}},
		},
		{"largest summary", script{SummaryBytes: 1 << 20}, runner.Result{Summary: strings.Repeat("x", 1<<20)}},
		{
			"summary too large",
			script{SummaryBytes: 1<<20 + 1},
			runner.Result{Annotations: annotations{{Level: "error", Message: "$GITHUB_STEP_SUMMARY upload aborted, supports content up to a size of 1024k, got 1024k"}}},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, err := runner.Run(t.Context(), newJob(t, tc.script))
			if err != nil {
				t.Fatal(err)
			}
			tc.want.Log = tc.script.Stdout + tc.script.Stderr
			if diff := cmp.Diff(tc.want, *got, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("result (-want +got):\n%s", diff)
			}
		})
	}
}

func TestErrors(t *testing.T) {
	for outputs, want := range map[string]string{"a=1\nstray\n": "invalid line", "a<<END\ntext\n": "closing delimiter"} {
		if _, err := runner.Run(t.Context(), newJob(t, script{Outputs: outputs})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("outputs %q: got error %v, want %q", outputs, err, want)
		}
	}

	job := newJob(t, script{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := runner.Run(ctx, job); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled job: got error %v", err)
	}
	job.Binary += ".missing"
	if _, err := runner.Run(t.Context(), job); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("missing binary: got error %v", err)
	}
}
