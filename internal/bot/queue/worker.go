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

// A worker is what River calls for each job. A job is River's record of one [Task].
type worker struct {
	river.WorkerDefaults[Task]
	*Queue
}

// NextRetry waits half a second after the first failure, and then twice as long each time, up to five minutes.
func (*worker) NextRetry(job *river.Job[Task]) time.Time {
	wait := min(time.Second/4<<min(job.Attempt, 20), 5*time.Minute)
	return time.Now().Add(wait + rand.N(wait/4))
}

// Work handles a job's group. If the group is busy or the task must wait, it snoozes the job, which uses up no attempt.
func (w *worker) Work(ctx context.Context, job *river.Job[Task]) error {
	err := w.Exclusively(job.Args.Tenant, job.Args.Group, func() error { return w.handleGroup(ctx, job) })
	busy, isBusy := errors.AsType[busyError](err)

	// A job that joins a line wakes one too, because what it waits for may have ended before it had joined.
	defer w.wakeAfter(ctx, job.Args, busy.elsewhere)

	if isBusy {
		if err := w.store.exec(ctx, joinLine, string(busy.line), job.ID); err != nil {
			w.log.Warn("could not put a task in line", "error", err)
			return river.JobSnooze(rescueEvery)
		}
		return river.JobSnooze(0)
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
	if own < 0 { // More than a full batch is ahead of the job.
		own = len(waiting)
		waiting = append(waiting, job.JobRow)
	}
	batch := Batch{Own: own, Attempt: job.Attempt}
	if len(job.Errors) > 0 {
		batch.Failing = time.Since(job.Errors[0].At)
	}
	if err := w.handleBatch(ctx, batch, waiting); err != nil {
		return err
	}

	// The job itself is done. Failures from here on can be ignored, since every other task still has its own turn to come.
	for range maxBatches - 1 {
		lastID := waiting[len(waiting)-1].ID
		waiting, err = w.waiting(ctx, job.Args.Group, lastID)
		if err != nil || len(waiting) == 0 {
			break
		}
		_ = w.handleBatch(ctx, Batch{Own: -1}, waiting)
	}
	return nil
}

// waiting returns up to a batch of a group's unfinished jobs, oldest first, with ids greater than after.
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

// handleBatch gives jobs to the handler as one batch. It deletes the jobs that were taken
// along and succeeded, and returns the error of the job whose turn it is.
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
			_, _ = w.client.JobDelete(ctx, jobs[i].ID) // If this fails, the job is handled again, which is harmless.
		}
	}
	return own
}
