package e2e

import (
	"database/sql"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	_ "modernc.org/sqlite" // the driver

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// An installation has eight workers. The bot is killed while more tasks than that wait for them, and for one busy group.
func TestTasksThatWaitInLineSurviveAKill(t *testing.T) {
	withEachStore(t, func(t *testing.T, w *world, database string) {
		const share, pushes = 8, 12
		var held atomic.Int32
		w.GitHub.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if !strings.HasPrefix(r.URL.Path, "/app/installations/") {
				return false
			}
			held.Add(1)
			<-r.Context().Done()
			return true
		})
		app := w.Install(testenv.AppPermissions())
		bot := w.serve(app, database)
		issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
		comments := []*githubsim.Comment{issue.Comment(testenv.Owner, "/skip F12 not for us"), issue.Comment(testenv.Owner, "/unskip F12")}
		for i := range pushes {
			branch := fmt.Sprint("work-", i)
			bot.Queue(w.Repo, w.Repo.PushEvent(branch, w.Repo.Head("main"), w.Repo.Commit(branch, "Work", githubsim.Files{branch: "x"})))
		}
		bot.Deliver()

		// A task of another installation comes last. When it has a worker, the others have all been looked at.
		other := w.another("globex/other")
		app.Install(other)
		testenv.Await("the installation's workers to be busy", func() bool { return held.Load() >= share })
		other.OpenIssue(testenv.Owner, "Triage").Comment(testenv.Owner, "/stateward help")
		bot.Deliver()
		testenv.Await("the other installation to get a worker", func() bool { return held.Load() > share })
		bot.Kill()
		if n := held.Load(); n != share+1 {
			t.Errorf("%d tasks got a worker", n)
		}

		w.GitHub.Intercept(nil)
		w.serve(app, database).Settle()
		wantText(t, w.replyTo(issue, comments[0].ID), "queued → skipped")
		wantText(t, w.replyTo(issue, comments[1].ID), "skipped → queued")
		for i := range pushes {
			w.wantLastVerdict(fmt.Sprint("work-", i), "stateward (push): success")
		}
	})
}

func TestNotReadyWhileTheStoreCanOnlyBeRead(t *testing.T) {
	withEachStore(t, func(t *testing.T, w *world, variable string) {
		bot := w.startBot(testenv.AppPermissions(), variable)
		ready := func() int { return send(t, http.MethodGet, bot.URL+"/readyz", "", "", nil) }
		if status := ready(); status != http.StatusOK || !bot.Idle() {
			t.Errorf("at first readiness is %d, with %s tasks", status, bot.Metric("stateward_tasks_pending"))
		}

		allowWrites := refuseWrites(t, strings.TrimPrefix(variable, "STATEWARD_DATABASE="))
		testenv.Await("the store to answer a query", bot.Idle)
		w.Repo.OpenIssue(testenv.Owner, "Triage").Comment(testenv.Owner, "/stateward help")
		if delivery, status := bot.Deliver()[0].Status, ready(); delivery != http.StatusServiceUnavailable || status != delivery {
			t.Errorf("a command got %d, and readiness is %d", delivery, status)
		}

		allowWrites()
		testenv.Await("the bot to be ready again", func() bool { return ready() == http.StatusOK })
	})
}

// refuseWrites makes a database fail to store tasks, while it still answers queries.
func refuseWrites(t *testing.T, database string) (undo func()) {
	if strings.HasPrefix(database, "postgres://") { // It becomes read-only, as after a failover to a standby.
		setReadOnly := func(value string) {
			psql(t, database, `BEGIN READ WRITE;
				DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET default_transaction_read_only = `+value+`', current_database()); END $$;
				COMMIT;
				SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
		}
		setReadOnly("on")
		return func() { setReadOnly("off") }
	}

	db, err := sql.Open("sqlite", "file:"+database+"?_pragma=busy_timeout(60000)")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	exec := func(statement string) {
		if _, err := db.ExecContext(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	exec(`CREATE TRIGGER disk_is_full BEFORE INSERT ON river_job BEGIN SELECT RAISE(ABORT, 'database or disk is full'); END`)
	return func() { exec(`DROP TRIGGER disk_is_full`) }
}
