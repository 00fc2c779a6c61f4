// Package dispatch carries out the commands in comments, for the App and the
// Action alike.
//
// An event is only a reason to look at its thread. [Dispatcher.Handle] does this:
//
//  1. It reads the thread, and collects the comments that have no reply yet, up
//     to those that it was told about (thread.go).
//  2. It screens each one: may its author say this, and is it unedited (pending.go)?
//  3. It has the formats work out the edits, and chooses the branch for them (plan.go).
//  4. It stages the edits of as many comments as it can, in the order written,
//     and commits them together by compare-and-swap. That is one round
//     (round.go). Rounds follow one another until no comment is left (work.go).
//  5. It replies to each comment (reply.go), and deletes duplicate replies (conversation.go).
//
// Two dispatchers may work on one thread at once, and either may die at any
// point. A comment still takes effect at most once, because its commit cites it.
// It ends with one reply, because a dispatcher that finds two deletes one. And it
// never takes effect out of turn, because a refusal is posted before anything
// later in its thread is committed, and because it is refused if its branch cites
// a later command (order.go). None of that needs GitHub's reads to be up to date (lag.go).
//
// A /reject takes decisions out of a pull request (reject.go), and so may an
// owner's other commands before they apply (takeback.go). A pull request that
// those decisions were copied from is told (withdraw.go).
//
// A dispatcher also merges a pull request's base into it on request (sync.go),
// and records merged pull requests in the documents that track them (record.go).
package dispatch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/checkrun"
	"github.com/stateward/stateward/internal/github/event"
	"github.com/stateward/stateward/internal/github/receipt"
	"github.com/stateward/stateward/internal/github/repo"
)

// A Dispatcher answers the comments of one repository. It is not safe for concurrent use.
type Dispatcher struct {
	Options
	github  GitHub
	checker Checker

	formats     contract.Formats
	language    command.Language
	config      config.Config
	integration string // the branch that work goes to

	dashboardStale bool // we have tried a commit that the dashboard would show
	lagHasPassed   bool // we have waited for [Options.Lag] since the comments were delivered

	cited  map[int64]api.Comment // see [Dispatcher.citedComment]
	pushed map[string]string     // our latest commit on each branch, since the comments were delivered
}

// Options are what the Action and the App each bring to a [Dispatcher].
type Options struct {
	Program Program
	Now     func() time.Time

	// Self is the login that replies are posted under. Only its replies are ever deleted.
	Self string

	// Lookback is how much older than a delivered comment an unanswered one may be, and still run.
	Lookback time.Duration

	// Lag is how far GitHub's reads may be behind its writes. It is usually [DefaultLag].
	Lag time.Duration
}

// New returns the dispatcher for a repository.
func New(r *repo.Repo, options Options) *Dispatcher {
	return &Dispatcher{
		Options: options, github: r, checker: checkrun.Checker{Repo: r},
		formats: r.Formats, language: r.Language, config: r.Config, integration: r.Integration,
	}
}

// Addressed reports whether a person wrote something that may be a command.
// No other comment is worth a request to GitHub. The comment may be nil.
func Addressed(c *event.Comment, l command.Language) bool {
	return c != nil && c.Thread != 0 && !c.User.IsBot() && mayHaveCommand(l, c.Body)
}

// mayHaveCommand is [hasCommand], but also counts a line that is ours only in some repositories.
func mayHaveCommand(l command.Language, body string) bool {
	script := l.Parse(body)
	return script.Needs != "" || script.Unprefixed != nil
}

func hasCommand(l command.Language, body string) bool { return l.Parse(body).Needs != "" }

// Handle answers comments that are [Addressed] to us, and returns an error or
// nil for each. A failure in one thread does not hold up another. It is always
// safe to handle a comment again.
//
// In a locked thread the commands are carried out without replies, and the error is then [api.ErrLocked].
func (d *Dispatcher) Handle(ctx context.Context, comments ...event.Comment) []error {
	d.lagHasPassed, d.cited, d.pushed = false, make(map[int64]api.Comment), make(map[string]string)
	threads, threadOf := d.groupByThread(comments)
	for _, t := range threads {
		t.err = t.load(ctx)
	}
	d.work(ctx, threads)
	for _, t := range threads {
		if t.err == nil {
			t.err = t.finish(ctx)
		}
		if t.replyMayArriveLate {
			d.Program.HandleAgainLater(t.delivered[0])
		}
	}
	d.refreshDashboard(ctx)

	errs := make([]error, len(comments))
	for i, t := range threadOf {
		errs[i] = t.err
	}
	return errs
}

// groupByThread returns the threads in the order of their first comments, and
// the thread of each comment by its index. It leaves out a comment that holds
// no command under this repository's settings.
func (d *Dispatcher) groupByThread(comments []event.Comment) (threads []*thread, threadOf map[int]*thread) {
	threadOf = make(map[int]*thread)
	byNumber := make(map[int]*thread)
	for i, c := range comments {
		if !mayHaveCommand(d.language, c.Body) {
			continue
		}
		t := byNumber[c.Thread]
		if t == nil {
			t = d.newThread(c.Thread, c.IsPull)
			byNumber[c.Thread] = t
			threads = append(threads, t)
		}
		t.delivered = append(t.delivered, c)
		if !c.InReview {
			t.newest = max(t.newest, c.ID)
		}
		threadOf[i] = t
	}
	return threads, threadOf
}

func (d *Dispatcher) refreshDashboard(ctx context.Context) {
	if d.dashboardStale {
		d.Program.RefreshDashboard(ctx)
	}
	d.dashboardStale = false
}

// A commentError is an error that stopped a thread at one comment.
type commentError struct {
	error
	comment api.Comment
}

func (e commentError) Unwrap() error { return e.error }

// FailedComment returns the comment at which [Dispatcher.Handle] failed, given
// its error for c. That is c itself, or an earlier comment that holds c up.
func FailedComment(c event.Comment, err error) event.Comment {
	failure, ok := errors.AsType[commentError](err)
	if ok && !c.InReview && failure.comment.ID < c.ID {
		c.Comment = failure.comment
	}
	return c
}

// ReportFailure tells a comment's author why it could not be carried out, unless
// it has an answer. If the failure is final, the comment will never run.
// It needs only the thread, because all else in the repository may be broken.
func ReportFailure(ctx context.Context, github Comments, self string, c event.Comment, cause error, final bool) error {
	thread := &conversation{client: github, self: self, number: c.Thread}
	if err := thread.refresh(ctx); err != nil {
		return fmt.Errorf("say why a comment failed: %w", err)
	}
	reported := !final && thread.replied(c.Comment, receipt.Failed)
	if c.InReview || thread.answered(c.Comment) || reported {
		return nil
	}
	if err := thread.post(ctx, c.Comment, failureReply(cause, final)); err != nil {
		return fmt.Errorf("say why a comment failed: %w", err)
	}
	return thread.removeDuplicates(ctx)
}
