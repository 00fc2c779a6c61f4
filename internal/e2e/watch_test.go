package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stateward/stateward/internal/github/status"
	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/internal/testenv/githubsim/runner"
)

// watch runs a forced watch, and wants it to route or not.
func (w *world) watch(route bool) *runner.Result {
	w.t.Helper()
	r := w.Run(w.Job(w.Repo.DispatchEvent(testenv.Owner)))
	if r.Outputs["route"] != fmt.Sprint(route) {
		w.t.Fatalf("route is %q, want %v:\n%s", r.Outputs["route"], route, r.Log)
	}
	return r
}

func (w *world) dashboards() []*githubsim.Thread {
	return slices.DeleteFunc(w.Repo.Threads(), func(t *githubsim.Thread) bool {
		return !strings.HasSuffix(t.Read().Author, "[bot]") || t.Read().Title != "stateward dashboard"
	})
}

func (w *world) dashboard() *githubsim.Thread {
	w.t.Helper()
	if n := len(w.dashboards()); n != 1 {
		w.t.Fatalf("there are %d dashboards", n)
	}
	return w.dashboards()[0]
}

// wantNotices wants the dashboard to have so many notices, and returns the last.
func (w *world) wantNotices(n int) string {
	w.t.Helper()
	notices := slices.DeleteFunc(w.dashboard().Comments(), func(c *githubsim.Comment) bool { return !strings.HasPrefix(c.Body, "<!-- stateward:notice ") })
	if len(notices) != n {
		w.t.Fatalf("there are %d notices, want %d", len(notices), n)
	}
	return append([]*githubsim.Comment{{}}, notices...)[n].Body
}

func (w *world) writes() int {
	return len(slices.DeleteFunc(w.GitHub.Requests(), func(r githubsim.Request) bool { return !r.Writes }))
}

func TestDashboard(t *testing.T) {
	w := newWorld(t)
	w.configure("watch:\n  mention: [olga, acme/stewards]\n")
	scheduled := func() string { return w.Run(w.Job(w.Repo.ScheduleEvent("23 5 * * *"))).Log }
	wantText(t, scheduled(), "STATUS=no-drift")
	board := w.dashboard()
	wantText(t, board.Read().Body, "None that needs anyone", "F-006 is blocked", "`/unblock F-006 ANSWER`", "# Readiness of tidepool")

	w.Repo.Commit("main", "Unrelated", githubsim.Files{"x": "x"})
	before := w.writes()
	if w.watch(false); w.writes() != before {
		t.Error("it wrote although nothing had changed")
	}

	audited := w.Git("rev-parse", "HEAD^")
	w.Repo.Commit("main", "Drift", githubsim.Files{"Makefile": "check:\n"})
	wantText(t, scheduled(), "STATUS=fresh-skip", "ROUTE=false")
	w.watch(true)
	wantText(t, w.wantNotices(1), "@olga @acme/stewards ", "F-002 (queued", "Makefile changed", "/compare/"+audited+"...main)", "`/skip F-002 REASON`")
	head := w.Repo.Commit("main", "More of the same", githubsim.Files{"Makefile": "all:\n"})
	w.watch(false)
	w.wantUnmoved("main", head)

	// It is where owners triage.
	w.say(board, testenv.Owner, "/defer F2 after the release")
	wantText(t, board.Read().Body, "None that needs anyone", "F-002 is deferred: after the release")
	board.Close()
	if w.watch(false); board.Read().Open {
		t.Error("it was reopened with no news")
	}
	w.say(board, testenv.Owner, "/undefer F2")
	if w.watch(true); !board.Read().Open {
		t.Error("it stayed closed although the drift is back")
	}
	w.wantNotices(2)

	// A push brings it up to date, if the token may.
	w.Switch("main", "main")
	w.finish("F2")
	job := w.Job(w.Repo.PushEvent("main", w.Repo.Head("main"), w.Push("Finish")))
	if r := w.Run(job); r.ExitCode != 0 || strings.Contains(r.Log, "dashboard") {
		t.Error(r.Log)
	}
	job.Inputs["token"] = w.Repo.WorkflowToken(testenv.WatchPermissions)
	w.Run(job)
	wantText(t, board.Read().Body, "F-002 done")
}

func TestWhatElseIsNews(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		prepare func(*world)
		says    string
	}{
		"an edited report": {func(w *world) { w.Replace(testenv.ReportPath, "Add a check", "Add no check") }, "report-digest"},
		"an invalid state": {func(w *world) { w.Replace(testenv.StatePath, `"count": 14,`, `"count": 14,,`) }, "state-invalid"},
		"a missing commit": {func(w *world) {
			w.Write("audit.json", testenv.AuditOf("rockpool", strings.Repeat("a", 40), 1))
			w.Stateward("init", "--report", "audit.json")
		}, "aaaaaaaaaaaa of rockpool is not in the repository"},
		"cited lines": {func(w *world) {
			w.Write("src/1.go", "a\nb\nc\n")
			w.Write("src/2.go", "d\ne\nf\n")
			w.Write("audit.json", strings.ReplaceAll(testenv.AuditOf("rockpool", w.Push("Start"), 2), `.go"`, `.go", "lines": "2-3"`))
			w.Stateward("init", "--report", "audit.json")
			w.Write("src/1.go", "a\nb\n")
			w.Write("lib/2.go", "x\nd\ne\nf\n")
			w.remove("src/2.go")
		}, "src/1.go changed; the cited lines 2-3 changed too\n  - Post `/skip rockpool:F-001 REASON`"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			tt.prepare(w)
			w.Push("Change")
			w.watch(true)
			w.watch(false)
			wantText(t, w.wantNotices(1), tt.says)
			if name == "cited lines" {
				wantText(t, w.wantNotices(1), "moved to lib/2.go, and changed; the cited lines 2-3 are unchanged, and now start at line 3")
			}
		})
	}
}

func TestNothingToWatch(t *testing.T) {
	w := newWorld(t)
	w.configure("watch: {enabled: false}")
	wantPass(t, w.watch(false))
	w.remove("docs")
	w.Push("Forget")
	wantPass(t, w.watch(false))
	if w.writes() > 0 {
		t.Error("it wrote")
	}
}

func TestNewsIsToldOnce(t *testing.T) {
	w := newWorld(t)
	w.Repo.Commit("main", "Drift", githubsim.Files{"Makefile": "check:\n"})

	// Two runs both find no dashboard, and then both find no notice.
	var mu sync.Mutex
	waiting := map[string]chan struct{}{}
	w.GitHub.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPost || !strings.Contains(r.URL.Path, "/issues") {
			return false
		}
		mu.Lock()
		other, second := waiting[r.URL.Path]
		if !second {
			other = make(chan struct{})
			waiting[r.URL.Path] = other
		}
		if mu.Unlock(); second {
			close(other)
		}
		<-other
		return false
	})
	routes := make([]string, 2)
	var runs sync.WaitGroup
	for i := range routes {
		runs.Go(func() { routes[i] = w.Run(w.Job(w.Repo.ScheduleEvent("23 5 * * *"))).Outputs["route"] })
	}
	runs.Wait()
	if slices.Sort(routes); !slices.Equal(routes, []string{"false", "true"}) || w.newest().Read().Open {
		t.Errorf("the runs routed %v, and the last issue is %+v", routes, w.newest().Read())
	}
	w.wantNotices(1)

	// A notice that was not delivered is not remembered; one that was is not repeated if the ledger was not kept.
	w.Repo.Commit("main", "Drift", githubsim.Files{"tests/new.py": ""})
	w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		return r.Method == http.MethodPost && failing("/comments")(rw, r)
	})
	if r := w.watch(false); r.ExitCode != 3 {
		t.Errorf("it exited with %d", r.ExitCode)
	}
	w.GitHub.Intercept(failing(fmt.Sprint("/issues/", w.dashboard().Number)))
	w.watch(true)
	w.GitHub.Intercept(nil)
	w.watch(false)
	if notice := w.wantNotices(2); strings.Contains(notice, "F-002") {
		t.Errorf("old news is told again:\n%s", notice)
	}
}

func TestOnlyOurOwnIssueIsBelieved(t *testing.T) {
	w := newWorld(t)
	forged := w.Repo.OpenIssue(testenv.Agent, "stateward dashboard")
	forged.Edit(`<!-- stateward:dashboard {"state":{"checked":"` + time.Now().UTC().Format(time.RFC3339) + `"}} -->` + "\n")
	w.Repo.Commit("main", "Drift", githubsim.Files{"Makefile": "check:\n"})
	wantText(t, w.Run(w.Job(w.Repo.ScheduleEvent("23 5 * * *"))).Log, "ROUTE=true")
	w.dashboard().Edit("Oops")
	w.watch(false)
	wantText(t, w.dashboard().Read().Body, "F-002 (queued")
	w.wantNotices(1)
}

func TestWatchedDocuments(t *testing.T) {
	w := newWorld(t)
	w.configure("conformance: {snapshot: pages.json, route-target: '@docs'}")
	wantText(t, w.watch(false).Log, "STATUS=stale-snapshot")
	longAgo := regexp.MustCompile(`"silent_since":"\d+`).ReplaceAllString(w.dashboard().Read().Body, `"silent_since":"2020`)
	w.dashboard().Edit(longAgo)
	w.watch(true)
	w.watch(false)
	wantText(t, w.wantNotices(1), "inconclusive since 2020", "pages.json")

	// An earlier step of the workflow fetches it.
	w.Write("pages.json", fmt.Sprintf(`{"generated_at": %q, "frameworks": {"@all -->": {"keys_diff": {"missing_upstream": ["page-text"]}}}}`, time.Now().Format(time.RFC3339)))
	job := w.Job(w.Repo.DispatchEvent(testenv.Owner))
	job.Workspace = w.Clone
	w.Run(job)
	w.say(w.dashboard(), testenv.Owner, "/skip F12 no")
	for _, text := range []string{w.wantNotices(2), w.dashboard().Read().Body} {
		if wantText(t, text, "`@all` --&gt; lacks watched words", "`@docs"); strings.Contains(text, "page-text") {
			t.Errorf("text of a page is in:\n%s", text)
		}
	}
}

func TestDashboardOfALargeState(t *testing.T) {
	w := newWorld(t)
	w.Enlarge(1000)
	files := githubsim.Files{}
	for i := range 1000 {
		files[fmt.Sprintf("src/%d.go", i+1)] = "package src"
	}
	w.Repo.Commit("main", "Write it all", files)
	w.watch(true)
	w.watch(false)
	wantText(t, w.dashboard().Read().Body, " more\n", "too long for an issue", "</details>", "**F-001**", "do not fit in an issue")
}

func TestAppWatchesEveryRepository(t *testing.T) {
	w := newWorld(t)
	w.Repo.Commit("main", "Drift", githubsim.Files{"Makefile": "check:\n"})
	app, bare := w.Install(testenv.AppPermissions()), w.GitHub.AddRepo("acme/empty", githubsim.RepoOptions{})
	app.Install(bare)
	bot := w.serve(app, "STATEWARD_WATCH_EVERY=24h")
	testenv.Await("both watches", func() bool { return bot.Metric(`stateward_tasks_total{outcome="done",task="watch"}`) == "2" })
	if w.wantNotices(1); len(bare.Threads()) > 0 {
		t.Error("an empty repository got a dashboard")
	}

	w.dashboard().Comment(testenv.Owner, "/skip F2 no need")
	bot.Settle()
	wantText(t, w.dashboard().Read().Body, "F-002 skipped")
	w.Switch("main", "main")
	w.finish("F3")
	w.tell(bot, w.Repo.PushEvent("main", w.Repo.Head("main"), w.Push("Finish")))
	wantText(t, w.dashboard().Read().Body, "F-003 done")

	// It follows the status comments of open pull requests.
	w.Repo.Commit("work", "Work", githubsim.Files{"x": "x"})
	pull := w.Repo.OpenPull(testenv.Agent, "main", "work")
	pull.Comment("github-actions[bot]", status.Waiting{Subjects: 3}.Marker())
	bot.Settle()
	wantText(t, w.dashboard().Read().Body, "3 decisions to confirm")
	pull.Close()
	w.tell(bot, pull.PullRequestEvent("pull_request", "closed"))
	wantNotOnDashboard(w, "to confirm")
}

func TestCloseOutInTheSummary(t *testing.T) {
	w := newWorld(t)
	w.Switch("work", "main")
	w.Write("docs/agentic-readiness-report/older.json", strings.ReplaceAll(w.Read(testenv.ReportPath), `"finalised_at": "2026`, `"finalised_at": "2025`))
	pull := w.Propose("main", "An older audit")
	if summary := w.Check(pull).Summary; strings.Contains(summary, "Compared with") {
		t.Errorf("an older audit was compared:\n%s", summary)
	}
	w.Write("docs/agentic-readiness-report/second.json", testenv.AuditOf("tidepool", w.Git("rev-parse", "HEAD"), 1))
	w.Push("Audit again")
	wantText(t, w.Check(pull).Summary, "Compared with the new audit `second.json`", "New gaps (1)", "Accepted by the owner (1)", "(explained: done)")
	_, reply := w.say(pull, testenv.Agent, "/stateward next")
	wantText(t, reply, "Next: F-002", "lint.tool = ruff", "F-009 in T6")
}
