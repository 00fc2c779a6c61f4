package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

func dropLastEntry(s *state.State) { s.Log = s.Log[:len(s.Log)-1] }

func TestEveryEventChecksTheChange(t *testing.T) {
	t.Parallel()
	events := map[string]func(*world, *githubsim.Thread) githubsim.Event{
		"pull_request": func(_ *world, p *githubsim.Thread) githubsim.Event {
			return p.PullRequestEvent("pull_request", "opened")
		},
		"pull_request_target": func(_ *world, p *githubsim.Thread) githubsim.Event {
			return p.PullRequestEvent("pull_request_target", "opened")
		},
		"merge_group":      func(_ *world, p *githubsim.Thread) githubsim.Event { return p.Enqueue() },
		"push of a branch": func(w *world, _ *githubsim.Thread) githubsim.Event { return w.Repo.PushEvent("work", "", "work") },
		"push to main": func(w *world, p *githubsim.Thread) githubsim.Event {
			before := w.Repo.Head("main")
			return w.Repo.PushEvent("main", before, p.Merge(githubsim.Squash))
		},
	}
	for name, event := range events {
		t.Run(name+" good", func(t *testing.T) {
			w := newWorld(t)
			result := w.Run(w.Job(event(w, w.work())))
			wantPass(t, result)
			wantText(t, result.Summary, "✅", "F-002: queued → in_progress", "2 of 11 settled")
			if diff := cmp.Diff(map[string]string{"ok": "true", "errors": "0", "warnings": "0", "drift": "drifted", "route": "false"}, result.Outputs); diff != "" {
				t.Errorf("outputs (-want +got):\n%s", diff)
			}
			if n := w.writes(); n > 0 {
				t.Errorf("a check made %d writes", n)
			}
		})
		t.Run(name+" bad", func(t *testing.T) {
			w := newWorld(t)
			w.Switch("work", "main")
			w.edit(dropLastEntry)
			result := w.Run(w.Job(event(w, w.Propose("main", "Tidy"))))
			wantFail(t, result, "log-rewritten")
			wantText(t, result.Summary, "❌", "1 error", "tidepool-agentic-readiness-state.json#L")
		})
	}
}

func TestHistoryStartsAtTheMergeBase(t *testing.T) {
	w := newWorld(t)
	pull := w.work()
	w.Switch("main", "main")
	w.Stateward("set-status", "F3", "in_progress")
	w.Push("Meanwhile on main")
	// Both changed the view, so they conflict. But what main has done since is not held against the branch.
	wantFail(t, w.Run(w.Job(pull.PullRequestEvent("pull_request_target", "synchronize"))), "merge-conflict")
}

func TestForcedPushToMainThatLosesHistory(t *testing.T) {
	w := newWorld(t)
	w.Stateward("set-status", "F3", "in_progress")
	before := w.Push("Start on F-003")
	w.Repo.ForcePush("main", "main^")
	wantFail(t, w.Run(w.Job(w.Repo.PushEvent("main", before, "main"))), "log-rewritten")
}

func TestEventsWithNoBase(t *testing.T) {
	w := newWorld(t)
	w.Repo.Git("tag", "v1", "main")
	for _, event := range []githubsim.Event{w.Repo.PushEvent("main", "", "main"), w.Repo.PushEvent("refs/tags/v1", "", "main")} {
		result := w.Run(w.Job(event))
		wantPass(t, result)
		wantText(t, result.Log, "the history was not checked")
	}
	deletion := w.Run(w.Job(w.Repo.PushEvent("gone", "main", "")))
	wantPass(t, deletion)
	wantText(t, deletion.Summary, "nothing to check")
}

func TestForkPullRequest(t *testing.T) {
	w := newWorld(t)
	w.Repo.Grant("sam", "read")
	fork := w.Repo.Fork("sam")
	w.Stateward("skip", "F3", "--by", "owner", "--reason", "from afar")
	fork.Commit("main", "Skip", githubsim.Files{testenv.StatePath: w.Read(testenv.StatePath), testenv.ViewPath: w.Read(testenv.ViewPath)})
	wantFail(t, w.Check(w.Repo.OpenForkPull("sam", "main", fork, "main")), "decision-unproven")
}

func TestNoState(t *testing.T) {
	w := newWorld(t)
	w.remove("docs")
	w.Push("Forget the audit")
	w.Repo.Commit("work", "Work", githubsim.Files{"x": "x"})
	job := w.Job(w.Repo.OpenPull(testenv.Agent, "main", "work").PullRequestEvent("pull_request", "opened"))
	job.Inputs["token"] = w.Repo.WorkflowToken(githubsim.Permissions{"contents": "read"})
	result := w.Run(job)
	wantPass(t, result)
	wantText(t, result.Log, "there is no state")
	wantText(t, result.Summary, "there is no state")
}

func TestPastGitHubsCaps(t *testing.T) {
	w := newWorld(t)
	crowd := githubsim.Files{}
	for i := range 100_001 {
		crowd[fmt.Sprintf("assets/%d/%d", i%400, i)] = ""
	}
	w.Repo.Commit("main", "Add many files", crowd)

	// All of these sort before the one change that matters.
	change := githubsim.Files{"tests/test_low.py": ""}
	for i := range 301 {
		change[fmt.Sprintf("assets/7/new-%d", i)] = "x"
	}
	w.edit(dropLastEntry)
	change[testenv.StatePath], change[testenv.ViewPath] = w.Read(testenv.StatePath), w.Read(testenv.ViewPath)
	w.Repo.Commit("work", "Change many files", change)

	result := w.Check(w.Repo.OpenPull(testenv.Agent, "main", "work"))
	wantFail(t, result, "log-rewritten")
	wantText(t, result.Log, "touches tests/test_low.py, which F-008", "100307 paths changed since the audit")
}

func TestRequestsDoNotGrowWithTheState(t *testing.T) {
	w := newWorld(t)
	w.Enlarge(300)
	pull := w.work()
	w.Repo.Commit("main", "Move on", githubsim.Files{".github/stateward.yml": "branch: main\n"})
	wantPass(t, w.Check(pull))
	if requests := w.GitHub.Requests(); len(requests) > 12 {
		t.Errorf("the check made %d requests: %v", len(requests), requests)
	}
}

func TestFailOn(t *testing.T) {
	w := newWorld(t)
	w.Switch("work", "main")
	w.remove("lint-baseline.json")
	warning := w.Propose("main", "Remove the baseline")
	w.Switch("drift", "main")
	w.Write("Makefile", "check:\n")
	drift := w.Propose("main", "Change what F-002 cites")
	w.Switch("error", "main")
	w.remove(testenv.ViewPath)
	failure := w.Propose("main", "Remove the view")

	for setting, want := range map[string][3]int{"": {0, 0, 2}, "warning": {2, 0, 2}, "drift": {0, 2, 2}, "never": {0, 0, 0}, "always": {1, 1, 1}} {
		var got [3]int
		for i, pull := range []*githubsim.Thread{warning, drift, failure} {
			job := w.Job(pull.PullRequestEvent("pull_request", "opened"))
			job.Inputs["fail-on"] = setting
			got[i] = w.Run(job).ExitCode
		}
		if got != want {
			t.Errorf("with fail-on %q a warning, drift and an error exit with %v, want %v", setting, got, want)
		}
	}
	wantText(t, w.Check(drift).Summary, "affecting F-002.")
}

func TestAuditedCommitIsGone(t *testing.T) {
	w := newWorld(t)
	w.remove(testenv.StatePath)
	w.Write(testenv.ReportPath, testenv.AuditOf("tidepool", strings.Repeat("ab", 6), 3))
	w.Stateward("init", "--report", testenv.ReportPath)
	w.Push("Audit again")
	result := w.Check(w.work())
	wantPass(t, result)
	if result.Outputs["drift"] != "sha_missing" || !slices.Contains(rules(result, "notice"), "drift-unknown") {
		t.Errorf("drift=%s, with:\n%s", result.Outputs["drift"], result.Log)
	}
}

func TestWithoutAToken(t *testing.T) {
	w := newWorld(t)
	job := w.Job(w.work().PullRequestEvent("pull_request", "opened"))
	job.Inputs["token"] = ""
	if result := w.Run(job); result.ExitCode != 1 || !strings.Contains(result.Log, "neither a token nor a checkout") {
		t.Errorf("with an empty workspace: exit %d\n%s", result.ExitCode, result.Log)
	}

	job.Workspace = w.Clone
	result := w.Run(job)
	wantPass(t, result)
	wantText(t, result.Log, "has no token", "the history and drift were not checked")
	w.Replace(testenv.StatePath, `"owner"`, `"agent"`)
	wantFail(t, w.Run(job), "state-invalid")
	if requests := w.GitHub.Requests(); len(requests) > 0 {
		t.Errorf("it asked GitHub: %v", requests)
	}
}

// Whichever request fails, the check must fail and say so, whatever fail-on is.
func TestGitHubFails(t *testing.T) {
	w := newWorld(t)
	pull := w.work()
	w.say(pull, testenv.Owner, "/skip F12 not for us", githubsim.UpdatedLate())
	job := w.Job(pull.PullRequestEvent("pull_request", "synchronize"))
	job.Inputs["fail-on"] = "never"
	before := len(w.GitHub.Requests())
	wantPass(t, w.Run(job))

	for _, broken := range w.GitHub.Requests()[before:] {
		w.GitHub.Intercept(failing(broken.Endpoint()))
		result := w.Run(job)
		if broken.Operation == "Folders" { // It only reads early what REST can give too.
			wantPass(t, result)
		} else if result.ExitCode != 3 || result.Outputs["ok"] != "false" || !strings.Contains(result.Summary, "GitHub answered 502") {
			t.Errorf("with %s failing: exit %d\n%s", broken.Endpoint(), result.ExitCode, result.Log)
		}
	}
}

func TestLackingPermissionIsNamed(t *testing.T) {
	w := newWorld(t)
	job := w.Job(w.work().PullRequestEvent("pull_request", "opened"))
	job.Inputs["token"] = w.Repo.WorkflowToken(githubsim.Permissions{"contents": "read"})
	result := w.Run(job)
	if result.ExitCode != 3 {
		t.Errorf("exit %d", result.ExitCode)
	}
	wantText(t, result.Log, "lacks a permission", "pull-requests: read")
}

func TestActionDeclaresWhatItUses(t *testing.T) {
	w := newWorld(t)
	data, err := os.ReadFile(programs.Module + "/action.yml")
	if err != nil {
		t.Fatal(err)
	}
	var declared struct {
		Outputs map[string]struct{ Description string }
	}
	if err := yaml.Unmarshal(data, &declared); err != nil {
		t.Fatal(err)
	}
	outputs := w.Check(w.work()).Outputs
	for name := range declared.Outputs {
		if _, ok := outputs[name]; !ok {
			t.Errorf("the output %s is declared and not set", name)
		}
	}
	if len(outputs) != len(declared.Outputs) {
		t.Errorf("it sets %v, and declares %v", outputs, declared.Outputs)
	}
}

// The runner builds the Action in every job, so it must stay light.
func TestActionLeavesOutTheOtherProgramsDependencies(t *testing.T) {
	t.Parallel()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "github.com/stateward/stateward/cmd/action").Output()
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, string(out), "internal/action")
	for _, foreign := range []string{"internal/bot", "ghinstallation", "golang-jwt", "cobra", "githubsim", "kin-openapi", "river", "sqlite", "pgx", "prometheus"} {
		if strings.Contains(string(out), foreign) {
			t.Errorf("the Action imports %s", foreign)
		}
	}
}
