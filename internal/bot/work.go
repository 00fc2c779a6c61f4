package bot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stateward/stateward/internal/bot/queue"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/checkrun"
	"github.com/stateward/stateward/internal/github/dispatch"
	"github.com/stateward/stateward/internal/github/repo"
)

const (
	// A task is tried this often and for this long even if its failure looks
	// permanent, because GitHub's reads can lag behind its events.
	minAttempts  = 3
	minRetryTime = time.Minute

	// reportTimeout limits the time for saying why a task failed. The task's own time may have run out.
	reportTimeout = 20 * time.Second
)

// A batch is tasks that are done together. They are of one kind, and concern one repository.
type batch struct {
	*Bot
	tasks      []*task
	deliveries []string // the delivery that each task came from

	installation installation
	repo         *repo.Repo
}

// work is the queue's handler. It returns an error for each task that must be tried again.
func (b *Bot) work(ctx context.Context, queued queue.Batch) []error {
	current := &batch{Bot: b}
	for _, stored := range queued.Tasks {
		t := new(task)
		if err := json.Unmarshal(stored.Payload, t); err != nil {
			return slices.Repeat([]error{err}, len(queued.Tasks))
		}
		current.tasks = append(current.tasks, t)
		current.deliveries = append(current.deliveries, stored.Origin)
	}
	started := time.Now()
	errs := current.run(ctx)
	b.metrics.duration.WithLabelValues(current.tasks[0].kind()).Observe(time.Since(started).Seconds())
	for i, err := range errs {
		errs[i] = current.finish(ctx, queued, i, err)
	}
	return errs
}

// run does the tasks, and returns an error or nil for each.
func (b *batch) run(ctx context.Context) (errs []error) {
	defer func() {
		if p := recover(); p != nil { // as an error, it is reported on GitHub like any other
			errs = b.forAll(fmt.Errorf("internal error: %v", p))
		}
	}()

	if err := b.outlastLag(ctx); err != nil {
		return b.forAll(err)
	}
	host, err := b.connect(ctx)
	if err != nil {
		return b.forAll(err)
	}
	first := b.tasks[0]
	isPush := first.Check != nil && first.Check.Kind == checkrun.Push // a push may also refresh the dashboard
	if first.kind() == "check" && !isPush && !b.installation.writesChecks {
		return b.forAll(nil) // the App is only installed for commands
	}
	var commits []string
	if first.Check != nil {
		commits = first.Check.Commits()
	}
	if b.repo, err = repo.Open(ctx, host, first.Repo, b.Formats, true, commits...); err != nil {
		return b.forAll(err)
	}
	b.repo.ReadsTeams = b.installation.readsTeams
	b.repo.Login = b.installation.login
	switch {
	case first.Comment != nil:
		return b.answer(ctx)
	case first.Check != nil:
		return b.check(ctx)
	case first.Watch != "":
		return b.forAll(b.watch(ctx))
	case first.Merged != 0:
		_, err := b.dispatcher().Record(ctx, first.Merged)
		return b.forAll(errors.Join(err, b.checkTwins(ctx, first.Closed)))
	case first.Closed != "":
		// Unlike a merge, this brings no push, which would take the pull request off the dashboard.
		return b.forAll(errors.Join(b.checkTwins(ctx, first.Closed), b.queueRefresh(ctx)))
	default:
		return b.forAll(b.rerun(ctx, first.Rerun))
	}
}

// outlastLag waits until GitHub's reads show what the tasks were queued for. A check or a dashboard that
// rested on an older read would stand until the next event. The queue's own delay would not do,
// because a worker takes along the tasks that are put off.
func (b *batch) outlastLag(ctx context.Context) error {
	last := slices.MaxFunc(b.tasks, func(x, y *task) int { return x.Queued.Compare(y.Queued) })
	return api.Sleep(ctx, min(b.Lag, time.Until(last.Queued.Add(b.Lag)))) // another replica's clock may be ahead
}

// forAll returns the same result for every task.
func (b *batch) forAll(err error) []error { return slices.Repeat([]error{err}, len(b.tasks)) }

// followUp queues another task for the batch's repository.
func (b *batch) followUp(ctx context.Context, t task) error { return b.followUpAfter(ctx, t, 0) }

func (b *batch) followUpAfter(ctx context.Context, t task, delay time.Duration) error {
	t.Installation = b.tasks[0].Installation
	t.Repo = b.tasks[0].Repo
	return b.putAfter(ctx, b.deliveries[0], &t, delay)
}

// finish logs and counts how the task at index i ended. It returns the task's error, or nil if we give up on it.
func (b *batch) finish(ctx context.Context, queued queue.Batch, i int, err error) error {
	t := b.tasks[i]
	log := b.Log.With("delivery", b.deliveries[i], "repository", t.Repo, "task", t.kind())
	count := func(outcome string) { b.metrics.tasks.WithLabelValues(t.kind(), outcome).Inc() }
	if errors.Is(err, api.ErrBadToken) || permanent(err) {
		b.app.forgetToken(t.Installation)
	}
	_, postponed := errors.AsType[queue.Postponement](err)
	switch {
	case err == nil:
		log.Info("finished a task")
		count("done")
	case i != queued.Own:
		// The task was only taken along, and still has all its own attempts.
	case postponed:
		log.Info("postponed a task", "error", err)
		count("postponed")
	case b.triedEnough(queued, err) && b.giveUp(ctx, t, err):
		log.Error("gave up on a task", "error", err)
		count("abandoned")
		return nil
	default:
		log.Warn("will try a task again", "error", err, "attempt", queued.Attempt)
		count("failed")
	}
	return err
}

// triedEnough reports whether it is time to give up on the task whose turn it is.
func (b *Bot) triedEnough(queued queue.Batch, err error) bool {
	if queued.Attempt < minAttempts || errors.Is(err, context.Canceled) {
		return false
	}
	return queued.Failing > b.GiveUpAfter || queued.Failing > minRetryTime && permanent(err)
}

// giveUp says on GitHub why a task failed, and reports whether the task can be
// dropped. It cannot if saying so has failed and may succeed later.
func (b *batch) giveUp(ctx context.Context, t *task, cause error) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportTimeout)
	defer cancel()
	client, err := api.Attach(b.app.host(t.Installation), t.Repo)
	if err != nil {
		return permanent(err)
	}
	if b.installation.login == "" { // the installation could not be read, so we cannot say anything
		return permanent(cause)
	}
	switch {
	case t.Comment != nil:
		failed := dispatch.FailedComment(*t.Comment, cause)
		err = dispatch.ReportFailure(ctx, client, b.installation.login, failed, cause, true)
		if err == nil && failed.ID != t.Comment.ID {
			return false // we gave up on an earlier comment, so this one can now run
		}
	case t.Check != nil:
		err = checkrun.PublishFailure(ctx, client, *t.Check, cause)
	}
	return err == nil || permanent(err)
}
