package queue

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

type worker struct {
	river.WorkerDefaults[Task]
	*Queue
}

// NextRetry waits half a second after the first failure, and then twice as long each time, up to five minutes.
func (*worker) NextRetry(job *river.Job[Task]) time.Time {
	wait := min(time.Second/4<<min(job.Attempt, 20), 5*time.Minute)
	return time.Now().Add(wait + rand.N(wait/4))
}

func (w *worker) Work(ctx context.Context, job *river.Job[Task]) error {
	err := w.Exclusively(job.Args.Tenant, job.Args.Group, func() error { return w.handleGroup(ctx, job) })
	if errors.Is(err, ErrBusy) {
		// The lock's holder will most likely take this task along.
		return river.JobSnooze(min(time.Second/2+time.Since(job.CreatedAt)/2, 10*time.Second) + rand.N(time.Second/2))
	}
	if p, ok := errors.AsType[Postponement](err); ok {
		return river.JobSnooze(max(0, time.Until(p.Until())) + rand.N(time.Second))
	}
	return err
}

// handleGroup handles a job with all that waits in its group, and then what has arrived meanwhile.
func (w *worker) handleGroup(ctx context.Context, job *river.Job[Task]) error {
	waiting, err := w.waiting(ctx, job.Args.Group, 0)
	if err != nil {
		return err
	}
	own := slices.IndexFunc(waiting, func(row *rivertype.JobRow) bool { return row.ID == job.ID })
	if own < 0 { // there is more than a batch ahead of it
		own, waiting = len(waiting), append(waiting, job.JobRow)
	}
	batch := Batch{Own: own, Attempt: job.Attempt}
	if len(job.Errors) > 0 {
		batch.Failing = time.Since(job.Errors[0].At)
	}
	if err := w.handleBatch(ctx, batch, waiting); err != nil {
		return err
	}

	// The job is done, and whatever is left has a turn of its own coming.
	for range maxBatches - 1 {
		if waiting, err = w.waiting(ctx, job.Args.Group, waiting[len(waiting)-1].ID); err != nil || len(waiting) == 0 {
			break
		}
		_ = w.handleBatch(ctx, Batch{Own: -1}, waiting)
	}
	return nil
}

// waiting returns the oldest unfinished jobs of a group that came after a job.
func (w *worker) waiting(ctx context.Context, group string, after int64) ([]*rivertype.JobRow, error) {
	found, err := w.client.JobList(ctx, river.NewJobListParams().
		States(rivertype.JobStateAvailable, rivertype.JobStateRunning, rivertype.JobStateRetryable, rivertype.JobStateScheduled).
		Where("args ->> 'group' = @wanted AND id > @after", river.NamedArgs{"wanted": group, "after": after}).
		First(maxBatch))
	if err != nil {
		return nil, err
	}
	return found.Jobs, nil
}

// handleBatch handles jobs as a batch, deletes those that were taken along and are done, and returns the error of its own.
func (w *worker) handleBatch(ctx context.Context, batch Batch, jobs []*rivertype.JobRow) (own error) {
	batch.Tasks = make([]Task, len(jobs))
	for i, job := range jobs {
		if err := json.Unmarshal(job.EncodedArgs, &batch.Tasks[i]); err != nil {
			return err
		}
	}
	for i, err := range w.handle(ctx, batch) {
		switch {
		case i == batch.Own:
			own = err
		case err == nil:
			_, _ = w.client.JobDelete(ctx, jobs[i].ID) // if it stays, it is only handled again
		}
	}
	return own
}
