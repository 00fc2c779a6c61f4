// Package queue keeps work until it is done, in SQLite or in PostgreSQL.
//
// It is River with three things added, because River alone orders nothing and
// takes an hour to notice that a worker has died:
//
//   - Every [Task] belongs to a group, and only one worker among all replicas
//     holds a group's lock at a time. That worker takes along all else that
//     waits in the group, so a burst is handled as one batch. A worker that
//     finds the lock taken leaves its task in a [line], and is free for other work.
//   - No tenant gets more than a share of the workers. Its other tasks wait in a line too.
//   - The tasks of a dead process are released within seconds; see [store].
//
// Tasks are not made unique: River would drop a task that arrives while an equal
// one runs, although that one may have read GitHub before the new event. A task may
// therefore be handled more than once, and handlers must make that harmless.
package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

const (
	workers       = 48  // in one process
	tenantWorkers = 8   // the most of them that one tenant may occupy
	maxBatch      = 100 // the most tasks in a batch
	maxBatches    = 4   // the most batches in one turn of a worker

	workTimeout = 5 * time.Minute  // how long one turn of a worker may take
	stopTimeout = 25 * time.Second // how long running work may go on after the queue is told to stop
	rescueEvery = 2 * time.Second  // how often to look for the tasks of dead replicas, and to wake a job of each line
)

// Persistence is how long a task that keeps failing is sure to be tried. A handler must give up before then.
const Persistence = 12 * time.Hour

// A Task is one piece of work.
type Task struct {
	Group   string `json:"group"`   // tasks of one group never run at the same time
	Tenant  int64  `json:"tenant"`  // whose share of the workers the task uses
	Origin  string `json:"origin"`  // where the task came from, for the log
	Payload []byte `json:"payload"` // stored as base64, so it may hold what a database's JSON would refuse
}

// Kind names the task for River.
func (Task) Kind() string { return "task" }

// A Batch is tasks of one group, oldest first.
type Batch struct {
	Tasks []Task

	// Own is the index of the task whose turn it is, or -1. The others are only taken
	// along: if one of them fails, it still has all its own attempts.
	Own     int
	Attempt int           // which attempt at that task this is, counted from 1
	Failing time.Duration // the time since that task first failed, or 0
}

// A Handler does a batch, and returns an error or nil for each of its tasks.
// A task that fails is tried again later.
type Handler func(context.Context, Batch) []error

// A Postponement is an error that is no failure: the task must only wait.
type Postponement interface {
	error
	Until() time.Time
}

// client is what this package uses of a River client, whatever its driver.
type client interface {
	InsertManyFast(context.Context, []river.InsertManyParams) (int, error)
	JobList(context.Context, *river.JobListParams) (*river.JobListResult, error)
	JobDelete(context.Context, int64) (*rivertype.JobRow, error)
	Start(context.Context) error
	Stopped() <-chan struct{}
}

// A store is a database, and what only it can do for the queue.
type store interface {
	// lock and unlock keep other replicas from working on a group. Within one replica, [Queue.reserve] does that.
	lock(group string) (bool, error)
	unlock(group string)

	// rescue releases the tasks that dead processes were running.
	rescue(context.Context) error

	// pending counts the tasks that are not finished.
	pending(context.Context) (int, error)

	// exec runs a statement that both databases understand.
	exec(ctx context.Context, statement string, args ...any) error

	close()
}

const countPending = `SELECT count(*) FROM river_job WHERE state IN ('available', 'running', 'retryable', 'scheduled')`

// addIndexes keeps the cost of a task from growing with the queue. The first index finds the jobs of a group, and the
// second those of a line. It runs after River's migrations, which may make the table anew.
const addIndexes = `
	CREATE INDEX IF NOT EXISTS stateward_job_group ON river_job ((args ->> 'group'), id);
	CREATE INDEX IF NOT EXISTS stateward_job_line ON river_job (queue, id) WHERE queue <> 'default'`

// A Queue is one process's side of the queue.
type Queue struct {
	client client
	store  store
	handle Handler
	log    *slog.Logger
	intake intake
	waking sync.Mutex

	mu      sync.Mutex
	groups  map[string]int // the groups that this process holds, each with the number of tasks put there since
	tenants map[int64]int  // how many of those groups belong to each tenant
}

// connectionString matches text that looks like the address of a database server. Such
// text may hold a password, so it must not be quoted in an error or used as a file's name.
var connectionString = regexp.MustCompile(`(?i)://|postgres(ql)?:|\b(host|user|password|dbname)\s*=|:.*@`)

// Open opens a postgres:// URL or a SQLite file, and brings its tables up to date.
func Open(ctx context.Context, database string, handle Handler, log *slog.Logger) (*Queue, error) {
	q := &Queue{handle: handle, log: log, groups: map[string]int{}, tenants: map[int64]int{}}
	config := &river.Config{
		ID:                          rand.Text(),
		Logger:                      slog.New(warningsOnly{log.Handler()}),
		Queues:                      map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}},
		Workers:                     river.NewWorkers(),
		FetchCooldown:               20 * time.Millisecond,
		FetchPollInterval:           200 * time.Millisecond,
		JobTimeout:                  workTimeout,
		RescueStuckJobsAfter:        2 * workTimeout,
		SoftStopTimeout:             stopTimeout,
		MaxAttempts:                 300, // about a day
		CompletedJobRetentionPeriod: time.Minute,
		DiscardedJobRetentionPeriod: 7 * 24 * time.Hour,
	}
	river.AddWorker(config.Workers, &worker{Queue: q})

	var err error
	switch {
	case strings.HasPrefix(database, "postgres://") || strings.HasPrefix(database, "postgresql://"):
		q.client, q.store, err = openPostgres(ctx, database, config)
	case connectionString.MatchString(database):
		err = errors.New("that is no known database; give a postgres:// URL or the path of a SQLite file")
	default:
		q.client, q.store, err = openSQLite(ctx, database, config)
	}
	return q, err
}

// Close releases the database. Call it after [Queue.Run] has returned.
func (q *Queue) Close() { q.store.close() }

// Pending returns how many tasks are not finished, in all replicas.
func (q *Queue) Pending(ctx context.Context) (int, error) { return q.store.pending(ctx) }

// Probe returns an error if a task could not be stored now. A store that is full, locked or read-only still
// answers queries, so Probe commits a job. The job is finished already, and is pruned with the others.
func (q *Queue) Probe(ctx context.Context) error {
	return q.store.exec(ctx, `INSERT INTO river_job (kind, args, max_attempts, state, finalized_at)
		VALUES ('probe', '{}', 1, 'completed', CURRENT_TIMESTAMP)`)
}

// Run does tasks until ctx is done, and then lets those in hand finish.
// Whatever is not finished stays in the store.
func (q *Queue) Run(ctx context.Context) error {
	if err := q.client.Start(ctx); err != nil {
		if ctx.Err() != nil {
			return nil // It was told to stop before it had started.
		}
		return fmt.Errorf("start the queue: %w", err)
	}
	// A rescue also renews the session that shows other replicas that this one lives.
	// So rescues go on after ctx is done, until the running work has finished.
	ctx = context.WithoutCancel(ctx)
	tick := time.Tick(rescueEvery)
	for {
		select {
		case <-q.client.Stopped():
			return nil
		case <-tick:
		}
		rescueCtx, cancel := context.WithTimeout(ctx, stopTimeout)
		if err := errors.Join(q.store.rescue(rescueCtx), q.store.exec(rescueCtx, wakeOldestOfEach)); err != nil {
			q.log.Warn("could not look for interrupted work", "error", err)
		}
		cancel()
	}
}

// ErrBusy says that another worker holds a group, or that its tenant has its share of workers.
var ErrBusy = errors.New("busy")

// Exclusively runs f under a group's lock, or returns [ErrBusy] at once.
func (q *Queue) Exclusively(tenant int64, group string, f func() error) error {
	if err := q.reserve(tenant, group); err != nil {
		return err
	}
	defer q.release(tenant, group)

	locked, err := q.store.lock(group)
	if err != nil {
		return fmt.Errorf("lock %s: %w", group, err)
	}
	if !locked {
		return busyError{line: groupLine(group), elsewhere: true}
	}
	defer q.store.unlock(group)
	return f()
}

// reserve takes a group within this process. It fails if the group is taken, or the tenant has its share of workers.
func (q *Queue) reserve(tenant int64, group string) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if _, taken := q.groups[group]; taken {
		return busyError{line: groupLine(group)}
	}
	if q.tenants[tenant] >= tenantWorkers {
		return busyError{line: tenantLine(tenant)}
	}
	q.groups[group] = 0
	q.tenants[tenant]++
	return nil
}

// release undoes [Queue.reserve].
func (q *Queue) release(tenant int64, group string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.groups, group)
	q.tenants[tenant]--
	if q.tenants[tenant] == 0 {
		delete(q.tenants, tenant)
	}
}

// warningsOnly passes on only warnings and errors, to keep River's routine messages out of the log.
type warningsOnly struct{ slog.Handler }

func (w warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
