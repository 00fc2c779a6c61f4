package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/status"
	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

func wantNotOnDashboard(w *world, texts ...string) {
	w.t.Helper()
	body := w.dashboard().Read().Body
	for _, text := range texts {
		if strings.Contains(body, text) {
			w.t.Errorf("%q is on the dashboard:\n%s", text, body)
		}
	}
}

func TestDashboardForTriage(t *testing.T) {
	w := newWorld(t)
	open := func(branch string) *githubsim.Thread {
		w.Repo.Commit(branch, "Work", githubsim.Files{branch: "x"})
		return w.Repo.OpenPull(testenv.Agent, "main", branch)
	}
	marker := status.Waiting{
		Subjects: 2, Handles: []string{"F-004", "lint.tool"},
		Questions: []contract.Question{{Text: "F-003 is blocked: ask @all\n# <b>now"}},
	}.Marker()
	waits, forged, long := open("waits"), open("forged"), open("long")
	comment := waits.Comment("github-actions[bot]", marker)
	waits.Comment("other[bot]", status.Waiting{}.Marker())
	forged.Comment(testenv.Agent, marker)
	w.Repo.Commit("bot", "Work", githubsim.Files{"bot": "x"})
	w.Repo.OpenPull("coder[bot]", "main", "bot").Comment("coder[bot]", marker)
	for range 31 {
		long.Comment(testenv.Agent, "More")
	}
	w.watch(false)
	board := w.dashboard()
	wantText(t, board.Read().Body,
		"-->\n## Waiting for the owner\n", fmt.Sprintf("/pull/1#issuecomment-%d): F-004, lint.tool", comment.ID),
		"ask `@all` # &lt;b&gt;now [Answer](", "Not every comment was read on [#3]",
		"### Blocker (", "- **F-002** An agent cannot tell", "<summary>Remedy</summary>\n\n  Add a check",
		"No check named `stateward` is required on `main`", "neither a merge queue")
	wantNotOnDashboard(w, "[#2]", "[#4]", "**F-001**")

	// The lines that it offers work.
	offered := regexp.MustCompile("To triage, post a line such as `(/skip F\\d+-F\\d+) REASON` or `(.+)`").FindStringSubmatch(board.Read().Body)
	if offered == nil {
		t.Fatalf("no triage is offered:\n%s", board.Read().Body)
	}
	w.say(board, testenv.Owner, offered[2])
	wantText(t, board.Read().Body, "**F-012** (deferred)", "The guard is not on")
	w.say(board, testenv.Owner, offered[1]+" not for us")
	wantNotOnDashboard(w, "**F-010**", "**F-012**")

	w.Repo.Protect("main", githubsim.Ruleset)
	w.Repo.Require("main", githubsim.Requirements{Checks: []string{"stateward"}, MergeQueue: true})
	w.Repo.Commit("main", "Lose the report", githubsim.Files{testenv.ReportPath: githubsim.Delete})
	w.watch(true)
	wantText(t, board.Read().Body, "- **F-002** An agent cannot tell")
	wantNotOnDashboard(w, "The guard", "Remedy")
}

func TestCheckPutsItsPullRequestOnTheDashboard(t *testing.T) {
	w := newWorld(t)
	w.watch(false)
	w.Switch("work", "main")
	w.Stateward("skip", "F12", "--by", "owner", "--reason", "said in the chat")
	job := w.Job(w.Propose("main", "Skip").PullRequestEvent("pull_request", "opened"))
	job.Inputs["token"] = w.Repo.WorkflowToken(githubsim.Permissions{"contents": "read", "issues": "write", "pull_requests": "write"})
	w.Run(job)
	wantText(t, w.dashboard().Read().Body, "1 decision to confirm or reject")
}

func TestDashboardSurvivesAListThatOmitsIt(t *testing.T) {
	w := newWorld(t)
	w.Repo.Commit("main", "Drift", githubsim.Files{"Makefile": "check:\n"})
	w.watch(true)
	w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		listsIssues := r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/issues")
		if listsIssues {
			fmt.Fprint(rw, "[]")
		}
		return listsIssues
	})
	w.watch(false)
	w.GitHub.Intercept(nil)
	w.wantNotices(1)

	// A second dashboard is closed, and what was told only there is not told again.
	first := w.dashboard()
	second := w.Repo.OpenIssue("github-actions[bot]", "stateward dashboard")
	second.Edit(first.Read().Body)
	first.Edit("<!-- stateward:dashboard {} -->\n")
	first.Comments()[0].Delete()
	if w.watch(false); second.Read().Open {
		t.Error("two dashboards are open")
	}
	w.wantNotices(0)
}

func TestLockedDashboard(t *testing.T) {
	w := newWorld(t)
	w.watch(false)
	board := w.dashboard()
	board.Close()
	board.SetLocked(true)
	w.Repo.Commit("main", "Drift", githubsim.Files{"Makefile": "check:\n"})
	r := w.watch(false)
	wantPass(t, r)
	wantText(t, r.Summary, "Unlock the conversation", "Makefile changed")
	wantText(t, board.Read().Body, "The dashboard is locked", "Makefile changed")
	if !board.Read().Open {
		t.Error("it stayed closed although there is news")
	}
	board.SetLocked(false)
	w.watch(true)
	wantText(t, w.wantNotices(1), "Makefile changed")
	wantNotOnDashboard(w, "is locked")
}

func TestWatchWithoutADashboard(t *testing.T) {
	w := newWorld(t)
	w.Repo.Commit("main", "Drift", githubsim.Files{"Makefile": "check:\n"})
	job := w.Job(w.Repo.DispatchEvent(testenv.Owner))
	job.Inputs["token"] = w.Repo.PersonalToken(testenv.Owner, testenv.WatchPermissions)
	r := w.Run(job)
	wantPass(t, r)
	wantText(t, r.Summary, "Use GITHUB_TOKEN", "Makefile changed")
	if w.writes() > 0 {
		t.Error("it wrote with a person's token")
	}

	w.Repo.DisableIssues()
	r = w.watch(false)
	wantPass(t, r)
	wantText(t, r.Summary, "`drift`", "issues turned off", "watch.enabled", "Makefile changed", "The guard is not on")
}
