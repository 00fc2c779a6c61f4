package queue

import (
	"context"
	"sync"
	"time"

	"github.com/riverqueue/river"
)

const (
	maxInsert     = 500 // tasks in one transaction
	insertTimeout = 5 * time.Second
	batchTime     = 5 * time.Second // less than a whole batch takes on GitHub
)

// An intake stores tasks in batches, since a transaction costs far more than a
// task in it. It waits for nothing: a batch is what arrived while the last was stored.
type intake struct {
	mu      sync.Mutex
	waiting []*insertion // that wait; the last may still grow
	storing bool
}

type insertion struct {
	tasks []river.InsertManyParams
	done  chan struct{}
	err   error
}

// Put stores a task, to be done after a delay. Once it has returned nil, no
// crash can lose the task. After an error, it may still be stored.
func (q *Queue) Put(ctx context.Context, t Task, delay time.Duration) error {
	options := &river.InsertOpts{}
	if delay = max(delay, q.backlogDelay(t.Group)); delay > 0 {
		options.ScheduledAt = time.Now().Add(delay)
	}
	in := &q.intake
	in.mu.Lock()
	if n := len(in.waiting); n == 0 || len(in.waiting[n-1].tasks) == maxInsert {
		in.waiting = append(in.waiting, &insertion{done: make(chan struct{})})
	}
	batch := in.waiting[len(in.waiting)-1]
	batch.tasks = append(batch.tasks, river.InsertManyParams{Args: t, InsertOpts: options})
	if !in.storing {
		in.storing = true
		go q.storeAll()
	}
	in.mu.Unlock()

	select {
	case <-batch.done:
		return batch.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// backlogDelay notes a new task, and returns the time of each whole batch that has come since its group's worker began.
// That worker takes it along regardless. Until then, its own turn would only keep the store busy.
func (q *Queue) backlogDelay(group string) time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	ahead, held := q.groups[group]
	if held {
		q.groups[group]++
	}
	return time.Duration(ahead/maxBatch) * batchTime
}

// storeAll stores batches until none waits. No one caller can cancel what it shares with others.
func (q *Queue) storeAll() {
	for batch := q.intake.next(); batch != nil; batch = q.intake.next() {
		ctx, cancel := context.WithTimeout(context.Background(), insertTimeout)
		_, batch.err = q.client.InsertManyFast(ctx, batch.tasks)
		cancel()
		close(batch.done)
	}
}

func (in *intake) next() (batch *insertion) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.storing = len(in.waiting) > 0; in.storing {
		batch, in.waiting = in.waiting[0], in.waiting[1:]
	}
	return batch
}
