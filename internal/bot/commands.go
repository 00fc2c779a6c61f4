package bot

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/checkrun"
	"github.com/stateward/stateward/internal/github/dispatch"
	"github.com/stateward/stateward/internal/github/event"
)

const (
	// maxWriteDelay is how long after a timeout a write can still take effect.
	maxWriteDelay = 10 * time.Second

	// maxRunWait is how long to wait for the Action's check to end, in order to run it again.
	maxRunWait = 20 * time.Second
)

// answer carries out a batch of comments.
func (b *batch) answer(ctx context.Context) []error {
	comments := make([]event.Comment, len(b.tasks))
	for i, t := range b.tasks {
		comments[i] = *t.Comment
		foreign, err := b.isForAnotherBot(ctx, comments[i])
		if err != nil {
			return b.forAll(err)
		}
		if foreign {
			comments[i].Body = "" // which holds no command
		}
	}
	errs := b.dispatcher().Handle(ctx, comments...)
	for i, err := range errs {
		if errors.Is(err, api.ErrLocked) {
			b.Log.Warn("dealt with a comment, but could not reply", "repository", b.tasks[i].Repo, "error", err)
			errs[i] = nil
		}
	}
	return errs
}

// isForAnotherBot reports whether a comment does not name us, and has no state to be about.
// An App is often installed on a whole organization, where other bots have commands such as /skip too.
func (b *batch) isForAnotherBot(ctx context.Context, c event.Comment) (bool, error) {
	if strings.Contains(strings.ToLower(c.Body), command.Prefix) {
		return false, nil
	}
	checker := checkrun.Checker{Repo: b.repo}
	stateless, err := checker.HasNoState(ctx)
	if err != nil {
		return false, err
	}
	b.app.noteStateless(b.tasks[0].Repo, stateless)
	if !stateless || !c.IsPull {
		return stateless, nil
	}

	// The pull request may bring the first state.
	pull, err := b.repo.Pull(ctx, c.Thread)
	if err != nil {
		return false, err
	}
	found, err := checker.BringsState(ctx, pull.HeadSHA)
	return !found, err
}

func (b *batch) dispatcher() *dispatch.Dispatcher {
	return dispatch.New(b.repo, dispatch.Options{
		Program: program{b}, Now: b.Now, Self: b.installation.login, Lookback: deliveryRetention, Lag: b.Lag,
	})
}

// A program is the App as a [dispatch.Program].
type program struct{ *batch }

// InstalledAt returns when the installation last changed, since that may be when it gained the repository.
func (p program) InstalledAt(context.Context) (time.Time, error) {
	return p.installation.changedAt, nil
}

// CommitsStartChecks is true, because GitHub sends events for an App's commits as for anyone's.
func (program) CommitsStartChecks() bool { return true }

// Check queues a check.
func (p program) Check(ctx context.Context, pull api.Pull) error {
	return p.queueCheck(ctx, checkrun.PullTarget(pull))
}

// Recheck queues our own check, and starts the Action's again if the repository also uses that.
func (p program) Recheck(ctx context.Context, pull api.Pull) (bool, error) {
	if p.installation.writesChecks {
		if err := p.Check(ctx, pull); err != nil {
			return false, fmt.Errorf("ask for the check: %w", err)
		}
	}
	started, err := checkrun.Checker{Repo: p.repo}.Rerun(ctx, pull, "", maxRunWait)
	if p.installation.writesChecks && (err == nil || errors.Is(err, api.ErrForbidden)) {
		return true, nil
	}
	return started, err
}

// RefreshDashboard queues an update of the dashboard.
func (p program) RefreshDashboard(ctx context.Context) {
	_ = p.queueRefresh(ctx) // the next watch makes up for a failure
}

// HandleAgainLater queues the comment again after a while. A crash before then only leaves a duplicate reply.
func (p program) HandleAgainLater(c event.Comment) {
	time.AfterFunc(maxWriteDelay, func() { _ = p.followUp(context.Background(), task{Comment: &c}) })
}
