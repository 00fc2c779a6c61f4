package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

func psql(t *testing.T, database, statement string) {
	t.Helper()
	if out, err := exec.Command("psql", "--no-psqlrc", "--command", statement, database).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", statement, err, out)
	}
}

// postgres returns the URL of a new database, or skips the test.
func postgres(t *testing.T) string {
	t.Helper()
	server := os.Getenv("STATEWARD_TEST_POSTGRES")
	if server == "" {
		t.Skip("STATEWARD_TEST_POSTGRES is not set to the URL of a PostgreSQL server; .ci/postgres starts one")
	}
	u, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	name := "test_" + strings.ToLower(rand.Text())
	psql(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { psql(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	u.Path = name
	return u.String()
}

// withEachStore runs a test on SQLite and on PostgreSQL, and gives it the variable that chooses the store.
func withEachStore(t *testing.T, test func(t *testing.T, w *world, database string)) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) {
		w := newWorld(t)
		test(t, w, "STATEWARD_DATABASE="+w.Database())
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		w := newWorld(t)
		test(t, w, "STATEWARD_DATABASE="+postgres(t))
	})
}

// The bot is killed at each request that matters, which then still lands.
func TestKilledBetweenReceiptAndReply(t *testing.T) {
	withEachStore(t, func(t *testing.T, w *world, database string) {
		app, issue := w.Install(testenv.AppPermissions()), w.Repo.OpenIssue(testenv.Owner, "Triage")
		bot := w.serve(app, database)
		for _, point := range [][2]string{{http.MethodGet, "/permission"}, {http.MethodPost, commitEndpoint}, {http.MethodPost, "/comments"}} {
			before := w.Repo.Head("main")
			arrived, release := w.stall(point[0], point[1])
			c := issue.Comment(testenv.Owner, "/note F3 once\x00")
			bot.Deliver()
			<-arrived
			bot.Kill()
			release()
			bot = w.serve(app, database)
			bot.Settle()
			if wantText(t, w.replyTo(issue, c.ID), "ecorded", "# Readiness of tidepool"); w.commitsSince(before) != "1" {
				t.Errorf("killed at %v: %s commits", point, w.commitsSince(before))
			}
		}
	})
}

func TestAReplicaTakesOverFromADeadOne(t *testing.T) {
	w := newWorld(t)
	database, app := "STATEWARD_DATABASE="+postgres(t), w.Install(testenv.AppPermissions())
	first := w.serve(app, database)
	arrived, _ := w.stall(http.MethodPost, commitEndpoint)
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	issue.Comment(testenv.Owner, "/skip F12 not for us")
	first.Deliver()
	<-arrived

	// While the first lives, the second leaves its repository alone.
	second := w.serve(app, database)
	issue.Comment(testenv.Owner, "/unskip F12")
	other := w.another("acme/other")
	app.Install(other)
	elsewhere := other.OpenIssue(testenv.Owner, "Triage")
	c := elsewhere.Comment(testenv.Owner, "/skip F12 not for us")
	second.Deliver()
	testenv.Await("the other repository's reply", func() bool { return w.replyTo(elsewhere, c.ID) != "" })
	if n := len(issue.Comments()); n != 2 {
		t.Errorf("the locked repository's issue has %d comments", n)
	}

	first.Kill()
	second.Settle()
	if log := w.stateOn("main").Log; !strings.HasPrefix(log[len(log)-1].Event, "F-012 skipped to queued") || len(issue.Comments()) != 4 {
		t.Errorf("the log ends with %v, and the issue has %d comments", log[len(log)-1], len(issue.Comments()))
	}
}

func TestSIGTERMDrains(t *testing.T) {
	w := newWorld(t)
	bot, issue := w.startBot(testenv.AppPermissions()), w.Repo.OpenIssue(testenv.Owner, "Triage")
	arrived, release := w.stall(http.MethodPost, commitEndpoint)
	c := issue.Comment(testenv.Owner, "/skip F12 not for us")
	bot.Deliver()
	<-arrived
	stopped := make(chan testenv.Output)
	go func() { stopped <- bot.Stop() }()
	testenv.Await("the bot to stop listening", func() bool {
		resp, err := http.Get(bot.URL + "/healthz")
		return err != nil || resp.Body.Close() != nil
	})
	release()
	if out := <-stopped; out.Code != 0 {
		t.Errorf("exit %d", out.Code)
	}
	wantText(t, w.replyTo(issue, c.ID), "Recorded in")
}

func TestDeliveriesThatFailedWhileDownAreRecovered(t *testing.T) {
	w := newWorld(t)
	app, issue := w.Install(testenv.AppPermissions()), w.Repo.OpenIssue(testenv.Owner, "Triage")
	w.serve(app).Stop()
	c := issue.Comment(testenv.Owner, "/skip F12 not for us")
	if d := app.Deliver()[0]; d.Err == nil {
		t.Fatalf("the delivery got %d", d.Status)
	}
	for range 120 { // so that it is on the log's second page, behind some that need no work
		app.Queue(w.Repo, githubsim.Event{Name: "star", Payload: []byte(`{"action": "created"}`)})
		app.Drop(app.Take()[0])
	}

	// A rate limit interrupts the reading.
	var pages atomic.Int32
	w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		limited := r.URL.Path == "/app/hook/deliveries" && pages.Add(1) == 2
		if limited {
			rw.Header().Set("Retry-After", "3")
			http.Error(rw, `{"message": "secondary rate limit"}`, http.StatusTooManyRequests)
		} else if pages.Load() == 3 && r.URL.Path == "/app/hook/deliveries" && !r.URL.Query().Has("cursor") {
			t.Error("it started again from the first page")
		}
		return limited
	})
	bot := w.serve(app, "STATEWARD_RECOVER_EVERY=1s")
	testenv.Await("the reply", func() bool { bot.Settle(); return w.replyTo(issue, c.ID) != "" })
	if got := bot.Metric("stateward_redeliveries_total"); got != "1" {
		t.Errorf("it asked for %s deliveries again", got)
	}
	w.wantStatus("main", "F-012", state.Skipped)
}

func TestWhenTheStoreFails(t *testing.T) {
	w := newWorld(t)
	database := postgres(t)
	bot, issue := w.startBot(testenv.AppPermissions(), "STATEWARD_DATABASE="+database, "STATEWARD_RECOVER_EVERY=200ms"), w.Repo.OpenIssue(testenv.Owner, "Triage")
	ready := func() int { return send(t, http.MethodGet, bot.URL+"/readyz", "", "", nil) }

	psql(t, database, "ALTER TABLE river_job RENAME TO out_of_order")
	issue.Comment(testenv.Owner, "Hello.")
	c := issue.Comment(testenv.Owner, "/skip F12 not for us")
	if d := bot.Deliver(); d[0].Status != http.StatusOK || d[1].Status != http.StatusServiceUnavailable || ready() != http.StatusServiceUnavailable {
		t.Errorf("chat got %d, a command %d, and readiness %d", d[0].Status, d[1].Status, ready())
	}

	// It comes back as after a restart of the server, with every connection gone.
	psql(t, database, "ALTER TABLE out_of_order RENAME TO river_job")
	psql(t, database, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()")
	testenv.Await("the reply", func() bool { bot.Deliver(); return w.replyTo(issue, c.ID) != "" && ready() == http.StatusOK })
}

func TestStoreMisuseIsNamed(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(testenv.AppPermissions())
	for database, want := range map[string]string{
		w.Database():                         "replicas need PostgreSQL",
		"mysql://127.0.0.1/db":               "no known database",
		"postgres://me:hunter2@127.0.0.1:x/": "the URL is not valid",
		"postgres:/me:hunter2@127.0.0.1/db":  "no known database",
		"host=127.0.0.1 password=hunter2":    "no known database",
		"no/such/directory/db":               "no such file",
		"Makefile":                           "not a database",
	} {
		out, err := w.BotCommand(bot.App, "STATEWARD_DATABASE="+database).CombinedOutput()
		if wantText(t, string(out), "STATEWARD_DATABASE", want); err == nil || strings.Contains(string(out), "hunter2") {
			t.Errorf("with %s: %v, %s", database, err, out)
		}
	}
}

func TestOneCommentUnderTwoGUIDsAndOutOfOrder(t *testing.T) {
	w := newWorld(t)
	bot, issue := w.startBot(testenv.AppPermissions()), w.Repo.OpenIssue(testenv.Owner, "Triage")
	first := issue.Comment(testenv.Owner, "/skip F12 first")
	w.GitHub.Advance(5 * time.Hour)
	second := issue.Comment(testenv.Owner, "/unskip F12")
	bot.Queue(w.Repo, first.Event("created"))
	deliveries := bot.Take()
	for _, i := range []int{1, 0, 2, 1} {
		bot.Redeliver(deliveries[i])
		bot.Settle()
	}
	wantText(t, w.replyTo(issue, first.ID), "queued → skipped")
	wantText(t, w.replyTo(issue, second.ID), "skipped → queued")
}

func TestABurstSharesCommits(t *testing.T) {
	w := newWorld(t)
	bot, before := w.startBot(testenv.AppPermissions()), w.Repo.Head("main")
	arrived, release := w.stall(http.MethodGet, "/permission")
	var issues []*githubsim.Thread
	for range 10 {
		issues = append(issues, w.Repo.OpenIssue(testenv.Owner, "Triage"))
	}
	replies := map[*githubsim.Comment]*githubsim.Thread{}
	for i := range 40 {
		body := fmt.Sprintf("/pref key.%d yes asked", i)
		if i == 25 {
			body = "/pref key.5 yes again" // refused only because of what is not committed yet
		}
		replies[issues[i%10].Comment(testenv.Owner, body)] = issues[i%10]
	}
	bot.Deliver()
	<-arrived
	release()
	bot.Settle()

	for c, issue := range replies {
		wantText(t, w.replyTo(issue, c.ID), map[bool]string{true: "is already", false: "Recorded in"}[strings.HasSuffix(c.Body, "again")])
	}
	commits := strings.Split(w.Repo.Git("log", "--format=%s", before+"..main"), "\n")
	if n := len(w.stateOn("main").Preferences); n != 40 || len(commits) > 4 {
		t.Errorf("%d preferences in the commits %q", n, commits)
	}
}

func TestABrokenRepositoryGetsAReplyAndHoldsUpNoOther(t *testing.T) {
	w := newWorld(t)
	bot, other := w.startBot(testenv.AppPermissions(), "STATEWARD_GIVE_UP_AFTER=1ms"), w.another("acme/other")
	bot.Install(other)
	w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		return bytes.Contains(peek(r), []byte(`"name":"tidepool"`)) && failing("/graphql/Open")(rw, r)
	})
	broken, sound := w.Repo.OpenIssue(testenv.Owner, "Triage"), other.OpenIssue(testenv.Owner, "Triage")
	lost, done := broken.Comment(testenv.Owner, "/skip F12 not for us"), sound.Comment(testenv.Owner, "/skip F12 not for us")
	bot.Settle()
	wantText(t, w.replyTo(broken, lost.ID), "could not finish", "GitHub answered 502", "given up")
	wantText(t, w.replyTo(sound, done.ID), "Recorded in")
	if broken.Comments()[1].ID < sound.Comments()[1].ID {
		t.Error("the sound repository was answered only after the broken one")
	}

	// What was given up stays so.
	w.GitHub.Intercept(nil)
	broken.Comment(testenv.Owner, "/skip F10 nor this")
	bot.Settle()
	w.wantStatus("main", "F-010", state.Skipped)
	w.wantStatus("main", "F-012", state.Queued)
}

func TestRateLimits(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]func(*githubsim.Installation){
		"primary 403":   func(in *githubsim.Installation) { in.LimitPrimary(0, 4*time.Second, 403) },
		"primary 429":   func(in *githubsim.Installation) { in.LimitPrimary(0, time.Second, 429) },
		"running out":   func(in *githubsim.Installation) { in.LimitPrimary(5, 4*time.Second, 403) },
		"secondary 403": func(in *githubsim.Installation) { in.LimitSecondary(time.Second, 403, true) },
		"secondary 429": func(in *githubsim.Installation) { in.LimitSecondary(4*time.Second, 429, true) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			bot, issue := w.startBot(testenv.AppPermissions()), w.Repo.OpenIssue(testenv.Owner, "Triage")
			installation := bot.Install(w.Repo)
			c := issue.Comment(testenv.Owner, "/skip F12 not for us")
			limit(installation)
			bot.Settle()
			w.wantStatus("main", "F-012", state.Skipped)
			// The limit may fall between the commit and the reply, which then says that it is recorded already.
			if wantText(t, strings.ToLower(w.replyTo(issue, c.ID)), "recorded "); installation.Throttled() > 1 {
				t.Errorf("it ran into the limit %d times", installation.Throttled())
			}
		})
	}
	t.Run("the Action", func(t *testing.T) {
		w := newWorld(t)
		installation, job := w.Install(testenv.ReadOnlyPermissions).Install(w.Repo), w.Job(w.work().PullRequestEvent("pull_request", "opened"))
		job.Inputs["token"] = installation.Token()
		installation.LimitSecondary(2*time.Second, 403, true)
		wantPass(t, w.Run(job))
	})
}

func TestAThrottledInstallationHoldsUpNoOther(t *testing.T) {
	w := newWorld(t)
	bot, other := w.startBot(testenv.AppPermissions()), w.another("globex/other")
	throttled := bot.Install(w.Repo)
	throttled.LimitSecondary(time.Hour, 403, false)
	bot.Install(other)
	waiting := w.Repo.OpenIssue(testenv.Owner, "Triage")
	waiting.Comment(testenv.Owner, "/skip F12 not for us")
	bot.Deliver()
	testenv.Await("the limit", func() bool { return bot.Metric(`stateward_tasks_total{outcome="postponed",task="command"}`) != "" })

	for range 60 { // more than there are workers
		waiting.Comment(testenv.Owner, "/stateward status")
	}
	free := other.OpenIssue(testenv.Owner, "Triage")
	c := free.Comment(testenv.Owner, "/skip F12 not for us")
	bot.Deliver()
	testenv.Await("the other installation's reply", func() bool { return w.replyTo(free, c.ID) != "" })
	if throttled.Throttled() != 1 || len(waiting.Comments()) != 61 {
		t.Errorf("it ran into the limit %d times, and the issue has %d comments", throttled.Throttled(), len(waiting.Comments()))
	}
}

func TestTokensAndObjectsAreKept(t *testing.T) {
	w := newWorld(t)
	bot, issue := w.startBot(testenv.AppPermissions()), w.Repo.OpenIssue(testenv.Owner, "Triage")
	for range 3 {
		issue.Comment(testenv.Owner, "/stateward status")
		bot.Settle()
	}
	seen := map[githubsim.Request]bool{}
	for _, r := range w.GitHub.Requests() {
		if seen[r] && (r.Operation == "Files" || strings.HasSuffix(r.Path, "/access_tokens") || strings.Contains(r.Path, "/git/") && !strings.Contains(r.Path, "/git/ref/")) {
			t.Errorf("it asked twice for %s", r.Path)
		}
		seen[r] = true
	}
	if n := len(issue.Comments()); n != 6 {
		t.Errorf("the issue has %d comments", n)
	}
}

func TestEnterpriseServer(t *testing.T) {
	w := newWorldWith(t, githubsim.Options{Enterprise: true})
	bot, pull := w.startBot(testenv.AppPermissions()), w.work()
	c := pull.Comment(testenv.Owner, "/skip F12 not for us", githubsim.UpdatedLate()) // which takes GraphQL
	bot.Settle()
	wantText(t, w.replyTo(pull, c.ID), "Recorded in")
	wantPass(t, w.Check(pull))
}
