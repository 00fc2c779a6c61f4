package bench

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// BenchmarkDrain fills the queue while GitHub does not answer, and then lets it empty.
// It counts CPU time from the first delivery to the end of the last task.
func BenchmarkDrain(b *testing.B) {
	withEachStore(b, func(b *testing.B, newStore func() store) {
		perTask := func(tasks int) float64 {
			q := newBacklog(b, newStore())
			defer q.bot.Kill()
			before := q.cpu()
			q.fill(tasks, tasks)
			q.drain(tasks)
			return (q.cpu() - before).Seconds() * 1000 / float64(tasks)
		}
		few, many := perTask(500), perTask(5000)
		b.ReportMetric(few, "cpu-ms-each-of-500")
		b.ReportMetric(many, "cpu-ms-each-of-5000")
		b.ReportMetric(many/few, "times")
	})
}

// BenchmarkWaiting leaves 2,000 tasks behind workers that GitHub does not answer.
// The tasks are for as many commits, or all for one.
func BenchmarkWaiting(b *testing.B) {
	const tasks, settling, period = 2000, 15 * time.Second, 10 * time.Second
	withEachStore(b, func(b *testing.B, newStore func() store) {
		for unit, commits := range map[string]int{"%-of-a-core": tasks, "%-for-one-commit": 1} {
			q := newBacklog(b, newStore())
			q.fill(tasks, commits)
			time.Sleep(settling)
			before := q.cpu()
			time.Sleep(period)
			b.ReportMetric(100*(q.cpu()-before).Seconds()/period.Seconds(), unit)
			q.bot.Kill()
		}
	})
}

// A store is an empty database for the bot.
type store struct {
	address string
	server  int // the process of the PostgreSQL server, or 0
}

func withEachStore(b *testing.B, run func(b *testing.B, newStore func() store)) {
	b.Run("SQLite", func(b *testing.B) {
		run(b, func() store { return store{address: b.TempDir() + "/stateward.db"} })
	})
	b.Run("PostgreSQL", func(b *testing.B) {
		run(b, func() store { return newPostgres(b) })
	})
}

// newPostgres makes a database on the throwaway server of .ci/postgres.
func newPostgres(b *testing.B) store {
	server := os.Getenv("STATEWARD_TEST_POSTGRES")
	if server == "" {
		b.Skip("STATEWARD_TEST_POSTGRES is not set; use bench/run")
	}
	conn, err := pgx.Connect(b.Context(), server)
	if err != nil {
		b.Fatal(err)
	}
	defer conn.Close(b.Context())
	name := "bench_" + strings.ToLower(rand.Text())
	if _, err := conn.Exec(b.Context(), "CREATE DATABASE "+name); err != nil {
		b.Fatal(err)
	}
	address, err := url.Parse(server)
	if err != nil {
		b.Fatal(err)
	}
	address.Path = name
	return store{address: address.String(), server: processes(b)[int(conn.PgConn().PID())].parent}
}

// A backlog is a bot whose one installation gets no answer from GitHub until [backlog.drain].
//
// The App may not publish checks, so a pull request's task ends after one request. Most of its cost is then the queue's.
type backlog struct {
	b        *testing.B
	store    store
	bot      *testenv.Bot
	repo     *githubsim.Repo
	open     chan struct{} // closed when GitHub starts to answer
	answered atomic.Int64
}

func newBacklog(b *testing.B, st store) *backlog {
	s := newStage(b)
	permissions := testenv.AppPermissions()
	delete(permissions, "checks")
	q := &backlog{b: b, store: st, repo: s.Repo, open: make(chan struct{})}
	s.GitHub.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if !strings.HasPrefix(r.URL.Path, "/app/installations/") {
			return false
		}
		select {
		case <-q.open:
			q.answered.Add(1)
			return false
		case <-r.Context().Done():
			return true
		}
	})
	q.bot = s.StartBot(s.Install(permissions), "STATEWARD_DATABASE="+st.address)
	b.Cleanup(func() { q.bot.Kill() })
	return q
}

// fill delivers pushes to a pull request, which name a number of different commits.
func (q *backlog) fill(tasks, commits int) {
	head := q.repo.Commit("work", "Work", githubsim.Files{"new.txt": "new\n"})
	pushed := q.repo.OpenPull(testenv.Agent, "main", "work").PullRequestEvent("pull_request", "synchronize")
	q.bot.Take()
	for i := range tasks {
		commit := fmt.Appendf(nil, "%040x", 1+i%commits)
		q.bot.Queue(q.repo, githubsim.Event{Name: pushed.Name, Payload: bytes.ReplaceAll(pushed.Payload, []byte(head), commit)})
	}
	q.bot.Deliver()
	if stored := q.bot.Metric("stateward_tasks_pending"); stored != strconv.Itoa(tasks) {
		q.b.Fatalf("%s of %d tasks are stored", stored, tasks)
	}
}

// drain lets GitHub answer, and waits for the tasks. It asks the bot only at the end, since counting costs the bot time.
func (q *backlog) drain(tasks int) {
	close(q.open)
	for done := 1; done <= 10; done++ {
		testenv.Await("another tenth of the tasks", func() bool { return q.answered.Load() >= int64(tasks*done/10) })
	}
	testenv.Await("the queue to empty", q.bot.Idle)
}

// cpu returns the CPU time that the bot and its database's server have used so far.
func (q *backlog) cpu() (total time.Duration) {
	for pid, p := range processes(q.b) {
		isServer := q.store.server != 0 && (pid == q.store.server || p.parent == q.store.server)
		if pid == q.bot.PID() || isServer {
			total += p.cpu
		}
	}
	return total
}

// A process is what Linux says of one in /proc/PID/stat.
type process struct {
	parent int
	cpu    time.Duration // its own, and that of its children that have ended
}

func processes(b *testing.B) map[int]process {
	const tick = 10 * time.Millisecond
	entries, err := os.ReadDir("/proc")
	if err != nil {
		b.Fatal(err)
	}
	all := map[int]process{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if err != nil {
			continue // It has ended.
		}
		afterName := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		field := func(number int) int { // as proc(5) numbers them
			value, _ := strconv.Atoi(afterName[number-3])
			return value
		}
		all[pid] = process{parent: field(4), cpu: time.Duration(field(14)+field(15)+field(16)+field(17)) * tick}
	}
	return all
}
