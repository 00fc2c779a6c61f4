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
	// Work is tried this often and this long even if its failure looks lasting,
	// since GitHub's reads can lag behind its events.
	minAttempts = 3
	minPatience = time.Minute

	// landing is how long a write that timed out can still take effect.
	landing = 10 * time.Second

	// apologyLimit bounds saying why a task failed, which may be because its time ran out.
	apologyLimit = 20 * time.Second

	// runPatience is how long to wait for the Action's check to end, in order to run it again.
	runPatience = 20 * time.Second
)

// A shift is the work on one batch, whose tasks all concern one repository.
type shift struct {
	*Bot
	tasks   []*task
	origins []string // the deliveries that they came from

	installation installation
	site         *repo.Repo
}

// work is the queue's handler.
func (b *Bot) work(ctx context.Context, batch queue.Batch) []error {
	s := &shift{Bot: b}
	for _, stored := range batch.Tasks {
		t := new(task)
		if err := json.Unmarshal(stored.Payload, t); err != nil {
			return slices.Repeat([]error{err}, len(batch.Tasks))
		}
		s.tasks, s.origins = append(s.tasks, t), append(s.origins, stored.Origin)
	}
	started := time.Now()
	errs := s.run(ctx)
	b.metrics.duration.WithLabelValues(s.tasks[0].kind()).Observe(time.Since(started).Seconds())

	for i, err := range errs {
		t, outcome := s.tasks[i], "failed"
		log := b.Log.With("delivery", s.origins[i], "repository", t.Repo, "task", t.kind())
		if errors.Is(err, api.ErrBadToken) || lasting(err) {
			b.app.forgetToken(t.Installation)
		}
		_, postponed := errors.AsType[queue.Postponement](err)
		switch {
		case err == nil:
			outcome = "done"
			log.Info("finished a task")
		case i != batch.Own:
			continue // it has its own turn coming
		case postponed:
			outcome = "postponed"
			log.Info("postponed a task", "error", err)
		case b.hopeless(batch, err) && s.giveUp(ctx, t, err):
			outcome, errs[i] = "abandoned", nil
			log.Error("gave up on a task", "error", err)
		default:
			log.Warn("will try a task again", "error", err, "attempt", batch.Attempt)
		}
		b.metrics.tasks.WithLabelValues(t.kind(), outcome).Inc()
	}
	return errs
}

// hopeless reports whether a batch's own task has been tried enough.
func (b *Bot) hopeless(batch queue.Batch, err error) bool {
	return batch.Attempt >= minAttempts && !errors.Is(err, context.Canceled) &&
		(batch.Failing > b.GiveUpAfter || batch.Failing > minPatience && lasting(err))
}

// giveUp says on GitHub why a task failed. It reports whether that is the end
// of it, which it is not while there is hope of being heard later.
func (s *shift) giveUp(ctx context.Context, t *task, cause error) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), apologyLimit)
	defer cancel()
	repo, err := api.Attach(s.app.host(t.Installation), t.Repo)
	switch {
	case err != nil:
	case s.installation.login == "":
		err = cause // without the installation, nothing can be said
	case t.Post != nil:
		obstacle := dispatch.Obstacle(*t.Post, cause)
		err = dispatch.Apologize(ctx, repo, s.installation.login, obstacle, cause, true)
		if err == nil && obstacle.Comment.ID != t.Post.Comment.ID {
			return false // its own way is now clear
		}
	case t.Check != nil:
		err = checkrun.PublishFailure(ctx, repo, *t.Check, cause)
	}
	return err == nil || lasting(err)
}

func (s *shift) run(ctx context.Context) (errs []error) {
	first := s.tasks[0]
	all := func(err error) []error { return slices.Repeat([]error{err}, len(s.tasks)) }
	defer func() {
		if p := recover(); p != nil { // so that even this ends in an answer
			errs = all(fmt.Errorf("internal error: %v", p))
		}
	}()

	host, err := s.begin(ctx)
	if err != nil {
		return all(err)
	}
	if first.kind() == "check" && !s.installation.checks && (first.Check == nil || first.Check.Kind != checkrun.Push) {
		return all(nil) // the App is only here for commands
	}
	if s.site, err = repo.Open(ctx, host, first.Repo, s.Formats, true); err != nil {
		return all(err)
	}
	s.site.ReadsTeams = s.installation.readsTeams
	switch {
	case first.Post != nil:
		return s.answer(ctx)
	case first.Check != nil:
		return s.check(ctx)
	case first.Watch != "":
		return all(s.watch(ctx))
	case first.Merged != 0:
		_, err := s.desk().Record(ctx, first.Merged)
		return all(err)
	}
	return all(s.rerun(ctx, first.Rerun))
}

func (s *shift) answer(ctx context.Context) []error {
	events := make([]dispatch.Event, len(s.tasks))
	for i, t := range s.tasks {
		events[i] = *t.Post
	}
	return s.desk().Handle(ctx, events...)
}

func (s *shift) desk() *dispatch.Dispatcher {
	return &dispatch.Dispatcher{
		Repo: s.site, Now: s.Now, Self: s.installation.login, Reach: redeliverable, Recheck: s.recheck, Unsure: s.revisit, Changed: s.refresh,
		Installed: func(context.Context) (time.Time, error) { return s.installation.changed, nil },
	}
}

// revisit has a thread looked at again in a while. Only a duplicate reply depends on that, so it need not survive a crash.
func (s *shift) revisit(e dispatch.Event) {
	time.AfterFunc(landing, func() {
		_ = s.put(context.Background(), s.origins[0], &task{Installation: s.tasks[0].Installation, Repo: s.tasks[0].Repo, Post: &e})
	})
}

// recheck has our own check run again, and the Action's if the repository also uses that.
func (s *shift) recheck(ctx context.Context, pull api.Pull) (bool, error) {
	if s.installation.checks {
		if err := s.request(ctx, checkrun.Target{Kind: checkrun.PullRequest, Pull: pull.Number, SHA: pull.HeadSHA}); err != nil {
			return false, fmt.Errorf("ask for the check: %w", err)
		}
	}
	again, err := checkrun.Checker{Repo: s.site}.Rerun(ctx, pull, "", runPatience)
	if s.installation.checks && (err == nil || errors.Is(err, api.ErrForbidden)) {
		return true, nil
	}
	return again, err
}

// request queues a check, which will take the lock of its own change.
func (s *shift) request(ctx context.Context, subject checkrun.Target) error {
	return s.put(ctx, s.origins[0], &task{Installation: s.tasks[0].Installation, Repo: s.tasks[0].Repo, Check: &subject})
}

// check publishes each distinct subject once, the newest last. A result is
// published on the commit that was checked, so it can stand for no other.
func (s *shift) check(ctx context.Context) []error {
	errs, last := make([]error, len(s.tasks)), make(map[checkrun.Target]int)
	for i, t := range s.tasks {
		last[*t.Check] = i
	}
	for i, t := range s.tasks {
		if last[*t.Check] == i {
			errs[i] = s.publish(ctx, *t.Check)
		}
	}
	for i, t := range s.tasks {
		errs[i] = errs[last[*t.Check]]
	}
	return errs
}

func (s *shift) publish(ctx context.Context, subject checkrun.Target) error {
	if subject.Kind == checkrun.Push && subject.Ref == "refs/heads/"+s.site.Integration {
		if err := s.refresh(ctx); err != nil {
			return err
		}
	}
	if !s.installation.checks {
		return nil
	}
	if subject.SHA != "" {
		return checkrun.Checker{Repo: s.site}.Publish(ctx, subject)
	}
	pull, err := s.site.Pull(ctx, subject.Pull) // whose head has the lock that matters
	if err != nil {
		return err
	}
	subject.SHA = pull.HeadSHA
	return s.request(ctx, subject)
}

// rerun asks again for each check that we have published on a commit.
func (s *shift) rerun(ctx context.Context, sha string) error {
	ids, err := s.site.CheckRunIDs(ctx, s.AppID, sha)
	for _, id := range ids {
		if subject, ok := checkrun.TargetOf(id, sha); ok {
			err = errors.Join(err, s.request(ctx, subject))
		}
	}
	return err
}
