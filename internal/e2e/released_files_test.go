package e2e

// These tests cover the documents, ledgers and workflows that the release wrote. See released_test.go for how they are recorded.

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/internal/testenv/githubsim/runner"
	"github.com/stateward/stateward/state"
)

func recordDashboard(w *world) {
	w.Repo.Commit("main", "Drift", githubsim.Files{"Makefile": "check:\n"})
	w.watch(true)
	w.saveScene("dashboard")
}

func TestReleasedDashboardRemembersItsNews(t *testing.T) {
	w := newReleaseWorld(t)
	board := w.restoreScene("dashboard")["stateward dashboard"]
	board.Comments()[0].Delete() // Now only the ledger knows that the news was told.
	w.watch(false)
	w.wantNotices(0)

	w.Repo.Commit("main", "More drift", githubsim.Files{"tests/test_tides.py": "pass\n"})
	w.watch(true)
	notice := w.wantNotices(1)
	if wantText(t, notice, "number=2 ", "tests/test_tides.py"); strings.Contains(notice, "Makefile") {
		t.Errorf("the old news is told again:\n%s", notice)
	}
}

const watchLedger = ".git/stateward-watch.json"

// recordCheckout records what the CLI writes: a state with its view, runs, an ODD file, andon entries and both ledgers.
func recordCheckout(w *world) {
	w.adopt("runs")
	w.adopt("andon")
	w.Audit("rockpool", 3)
	w.Stateward("skip", "F1", "--label", "rockpool", "--by", "owner", "--reason", "not for us")
	w.Stateward("pref", "set", "lint.tool", "ruff", "--label", "rockpool", "--by", "owner", "--reason", "we know it")
	w.Stateward("set-status", "F2", "in_progress", "--label", "rockpool")
	w.Stateward("run", "publish", w.prepare())
	w.Stateward("run", "start", "--system", "Atlas", "--date", "2026-12-02")
	w.Stateward("odd", "new", "--title", "Export", "--goal", "Export a week of tides.")
	w.andon("append-log", "pass", `{"stage": "parse", "wire": "parse->store", "gap": "parse-rounds-heights", "strategy": "b",
		"verdict": "red", "next_cursor": "parse", "cycle": 1, "pass_number": 3}`)
	w.appendTo(".github/stateward.yml", "conformance:\n  snapshot: pages/latest.json\n  ledger: pages/ledger.json\n")
	w.Write("pages/latest.json", `{"generated_at": "2026-12-01T00:00:00", "frameworks": {
		"alpha": {"fetch_status": "ok", "keys_diff": {"missing_upstream": ["a", "b"]}}}}`)
	w.Push("Watch some pages")
	wantText(w.t, w.Stateward("conformance", "--now", "2026-12-01T05:00:00Z"), "\nROUTE=true")
	w.Write("Makefile", "check:\n")
	w.Push("Work")
	wantText(w.t, w.Stateward("watch", "--now", "2026-12-01T05:00:00Z"), "\nROUTE=true")
	w.saveScene("checkout")
	writeFile(w.t, fixture("checkout/watch-ledger.json"), w.Read(watchLedger))
}

func TestReleasedCheckoutMeansTheSame(t *testing.T) {
	w := newReleaseWorld(t)
	w.restoreScene("checkout")
	w.Write(watchLedger, w.readFile(fixture("checkout/watch-ledger.json")))

	// No document has a fault, and no view counts as stale.
	if out := w.Try("check", "--fail-on", "error"); out.Code != 0 || strings.Contains(out.Stdout, "[view-") {
		t.Errorf("the check exits with %d:\n%s%s", out.Code, out.Stdout, out.Stderr)
	}
	w.wantStatus("main", "F-009", state.Skipped)
	wantText(t, w.Stateward("next", "--label", "rockpool"), "F-002", "ruff", "not for us")
	wantText(t, w.Stateward("odd", "status"), "odd-state.md", "DRAFT")
	wantText(t, w.Stateward("andon", "status"), "3 passes")
	wantText(t, w.Try("run", "fail", "RUN-2026-12-01-almanac-01", "--reason", "late").Stderr, "complete", "never resumed")
	w.Replace(published, "Good", "Bad")
	wantText(t, w.Try("check").Stdout, "[run-pin]")
	w.Replace(published, "Bad", "Good")
	w.Stateward("run", "fail", "RUN-2026-12-02-atlas-01", "--reason", "it was left running")

	for _, command := range []string{"watch", "conformance"} {
		wantText(t, w.Stateward(command, "--now", "2026-12-01T06:00:00Z"), "STATUS=fresh-skip")
		wantText(t, w.Stateward(command, "--now", "2026-12-01T07:00:00Z", "--force"), "STATUS=drift", "\nROUTE=false")
	}
	// That a part of the old news is mended is no news, which only the ledger's second file can tell.
	w.Git("checkout", "--", "pages")
	w.Replace("pages/latest.json", `"a", `, "")
	wantText(t, w.Stateward("conformance", "--now", "2026-12-01T08:00:00Z", "--force"), "STATUS=drift", "\nROUTE=false")
	w.Replace("pages/latest.json", `"b"`, `"c"`)
	wantText(t, w.Stateward("conformance", "--now", "2026-12-01T09:00:00Z", "--force"), "\nROUTE=true")
}

func recordWorkflows(w *world) {
	w.Stateward("setup", "--action", "acme/stateward@v1")
	w.appendTo(".github/stateward.yml", "record-merges: true\n")
	w.Stateward("setup", "--action", "acme/stateward@v1")
	w.must(os.RemoveAll(fixture("workflows")))
	w.must(os.CopyFS(fixture("workflows"), os.DirFS(filepath.Join(w.Clone, ".github"))))
}

// runWorkflow runs the Action with the permissions and inputs that a workflow of the clone gives it, and wants it to succeed.
func (w *world) runWorkflow(path string, event githubsim.Event) *runner.Result {
	w.t.Helper()
	var workflow struct {
		Jobs map[string]struct {
			Permissions map[string]string
			Steps       []struct{ With map[string]string }
		}
	}
	w.must(yaml.Unmarshal([]byte(w.Read(path)), &workflow))
	declared := workflow.Jobs[strings.TrimSuffix(filepath.Base(path), ".yml")]
	permissions := githubsim.Permissions{}
	for name, access := range declared.Permissions {
		permissions[strings.ReplaceAll(name, "-", "_")] = access
	}
	job := w.Job(event)
	job.WorkflowPath = path
	job.Inputs["token"] = w.Repo.WorkflowToken(permissions)
	maps.Copy(job.Inputs, declared.Steps[0].With)
	result := w.Run(job)
	if result.ExitCode != 0 {
		w.t.Fatalf("%s exited with %d:\n%s", path, result.ExitCode, result.Log)
	}
	return result
}

func TestReleasedWorkflowsStillWork(t *testing.T) {
	w := newReleaseWorld(t)
	w.must(os.CopyFS(filepath.Join(w.Clone, ".github"), os.DirFS(fixture("workflows"))))
	w.Push("Set stateward up")
	w.runWorkflow(testenv.WatchWorkflow, w.Repo.ScheduleEvent("23 5 * * *"))
	board := w.dashboard()

	w.Switch("work", "main")
	w.Stateward("theme", "T1", "--status", "pr_open", "--branch", "work", "--pr", "2")
	pull := w.Propose("main", "Work on a theme")
	w.runWorkflow(testenv.CommandsWorkflow, pull.Comment(testenv.Owner, "/skip F12 not for us").Event("created"))
	w.wantStatus("work", "F-012", state.Skipped)
	wantPass(t, w.runWorkflow(testenv.CheckWorkflow, pull.PullRequestEvent("pull_request", "synchronize")))
	wantPass(t, w.runWorkflow(testenv.CheckWorkflow, pull.Enqueue()))

	before := w.Repo.Head("main")
	push := w.Repo.PushEvent("main", before, pull.Merge(githubsim.MergeCommit))
	wantPass(t, w.runWorkflow(testenv.CheckWorkflow, push))
	w.runWorkflow(testenv.WatchWorkflow, push)
	wantText(t, board.Read().Body, "not for us")
	w.runWorkflow(testenv.MergesWorkflow, pull.PullRequestEvent("pull_request", "closed"))
	if got := w.stateOn("main").Theme("T1").Status; got != state.Merged {
		t.Errorf("the theme is %s after its merge", got)
	}
}
