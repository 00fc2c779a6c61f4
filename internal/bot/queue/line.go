package queue

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"
)

// A line holds the tasks that wait for one busy group, or for a worker of one tenant. They cost nothing while they wait.
//
// It is a River queue that no client works on. A job joins it when its column queue is set to the line's name, and is
// woken when that is set back. A worker that ends its turn wakes the oldest job that can take its place. That misses the
// jobs that waited for a process that has died, so [Queue.Run] also wakes the oldest job of every line now and then.
type line string

func tenantLine(tenant int64) line { return line(fmt.Sprint("tenant ", tenant)) }

// groupLine uses a digest, because a group's name may be longer than River allows for a queue's.
func groupLine(group string) line { return line(fmt.Sprintf("group %x", sha256.Sum256([]byte(group)))) }

// These statements are the same for both stores. The condition on 'default' lets them use the index of lines.
const (
	joinLine   = `UPDATE river_job SET queue = $1 WHERE id = $2`
	wakeOldest = `UPDATE river_job SET queue = 'default'
		WHERE id = (SELECT min(id) FROM river_job WHERE queue <> 'default' AND queue = $1)`
	wakeOldestOfEach = `UPDATE river_job SET queue = 'default'
		WHERE id IN (SELECT min(id) FROM river_job WHERE queue <> 'default' GROUP BY queue)`
)

const wakeTimeout = 5 * time.Second

// A busyError is [ErrBusy], with the line in which a task should wait.
type busyError struct {
	line      line
	elsewhere bool // whether another replica holds the group
}

func (busyError) Error() string { return ErrBusy.Error() }
func (busyError) Unwrap() error { return ErrBusy }

// wake lets the oldest job of a line have its turn. It only logs a failure, since [Queue.Run] will wake that job later.
func (q *Queue) wake(ctx context.Context, l line) {
	q.waking.Lock() // Otherwise two workers could both wake the same job, and leave the next one waiting.
	defer q.waking.Unlock()
	if err := q.store.exec(ctx, wakeOldest, string(l)); err != nil {
		q.log.Warn("could not wake a waiting task", "error", err)
	}
}

// wakeAfter wakes the jobs that may have waited for a task's turn to end: one of its tenant, and one of its group.
// If another replica holds the group, waking one of the group is left to that replica.
func (q *Queue) wakeAfter(ctx context.Context, t Task, heldElsewhere bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), wakeTimeout) // The turn's own time may have run out.
	defer cancel()

	q.mu.Lock()
	_, heldHere := q.groups[t.Group]
	tenantIsFull := q.tenants[t.Tenant] >= tenantWorkers
	q.mu.Unlock()
	if tenantIsFull {
		return
	}
	q.wake(ctx, tenantLine(t.Tenant))
	if !heldHere && !heldElsewhere {
		q.wake(ctx, groupLine(t.Group))
	}
}
