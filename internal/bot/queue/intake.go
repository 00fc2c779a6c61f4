package queue

import (
	"context"
	"sync"
	"time"

	"github.com/riverqueue/river"
)

const (
	maxInsert     = 500 // the most tasks in one transaction
	insertTimeout = 5 * time.Second
	batchTime     = 5 * time.Second // a low estimate of how long a worker needs for a full [Batch]
)

// An intake stores many tasks in one transaction, since a transaction costs far more than a task in it.
// It adds no delay to collect them: each insertion holds what arrived while the one before was being stored.
type intake struct {
	mu      sync.Mutex
	waiting []*insertion // oldest first; the last may still grow
	storing bool         // whether a goroutine is running storeAll
}

// An insertion is the tasks of one transaction.
type insertion struct {
	tasks []river.InsertManyParams
	done  chan struct{} // closed when the transaction has ended and err is set
	err   error
}

// Put stores a task, to be done after a delay. Once it has returned nil, no
// crash can lose the task. After an error, it may still be stored.
func (q *Queue) Put(ctx context.Context, t Task, delay time.Duration) error {
	options := &river.InsertOpts{}
	delay = max(delay, q.backlogDelay(t.Group))
	if delay > 0 {
		options.ScheduledAt = time.Now().Add(delay)
	}
	pending, mustStart := q.intake.add(river.InsertManyParams{Args: t, InsertOpts: options})
	if mustStart {
		go q.storeAll()
	}
	select {
	case <-pending.done:
		return pending.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// backlogDelay counts a new task of a group, and returns how long to put off that task's own turn.
//
// While a worker of this process holds the group, it takes new tasks along, even those that are put off.
// A task that got its own turn meanwhile would only find the group locked, and keep the database busy.
// So the delay is batchTime for each full batch that has arrived since the worker began.
func (q *Queue) backlogDelay(group string) time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	ahead, held := q.groups[group]
	if held {
		q.groups[group]++
	}
	return time.Duration(ahead/maxBatch) * batchTime
}

// storeAll stores insertions until none waits. It uses no caller's context, because an insertion is shared by many callers.
func (q *Queue) storeAll() {
	for next := q.intake.next(); next != nil; next = q.intake.next() {
		ctx, cancel := context.WithTimeout(context.Background(), insertTimeout)
		_, next.err = q.client.InsertManyFast(ctx, next.tasks)
		cancel()
		close(next.done)
	}
}

// add puts a task into the newest insertion, and returns that insertion.
// If mustStart is true, nothing is storing yet, and the caller must start [Queue.storeAll].
func (in *intake) add(task river.InsertManyParams) (newest *insertion, mustStart bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if n := len(in.waiting); n == 0 || len(in.waiting[n-1].tasks) == maxInsert {
		in.waiting = append(in.waiting, &insertion{done: make(chan struct{})})
	}
	newest = in.waiting[len(in.waiting)-1]
	newest.tasks = append(newest.tasks, task)
	mustStart = !in.storing
	in.storing = true
	return newest, mustStart
}

// next removes and returns the oldest insertion. If there is none, it records that storing has ended and returns nil.
func (in *intake) next() *insertion {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.waiting) == 0 {
		in.storing = false
		return nil
	}
	oldest := in.waiting[0]
	in.waiting = in.waiting[1:]
	return oldest
}
