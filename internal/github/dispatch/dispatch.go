// Package dispatch carries out the commands in comments, for the App and the
// Action alike.
//
// An event only prompts a look at its thread. A [Dispatcher] reads the conversation
// from GitHub, and makes an errand of each comment that waits for an answer, up
// to the ones that it was told about. It then works in rounds. A round takes
// the errands of each thread in the order written, has the contract work out
// their edits one on top of another, commits them together by compare-and-swap,
// and replies to each.
//
// Two desks may work on one thread at once, and either may die at any point.
// A comment still takes effect at most once, because its commit cites it, and
// ends with one reply, because a desk that finds two deletes one. And it never
// takes effect out of turn, because a refusal is posted before anything later
// in its thread is committed.
//
// A desk also merges a pull request's base into it on request, and records
// merged pull requests in the documents that keep track of them.
package dispatch

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
	"github.com/stateward/stateward/internal/github/repo"
)

// maxRaces bounds how often in a row a round is tried again because its branch moved.
const maxRaces = 20

// A Dispatcher answers the comments of one site.
type Dispatcher struct {
	Repo *repo.Repo
	Now  func() time.Time

	// Self is the login that replies are posted under. No other's receipt is believed.
	Self string

	// Reach is how much older than a prompting comment an unanswered one may be, and still run.
	Reach time.Duration

	// Installed returns when stateward began to listen here.
	// No comment from before then runs without an event of its own.
	Installed func(context.Context) (time.Time, error)

	// Recheck has a pull request's head checked again after a confirmation,
	// and reports whether it could.
	Recheck func(context.Context, api.Pull) (bool, error)

	// Committed, if not nil, is told of a pull request whose branch has a commit of ours.
	Committed func(context.Context, api.Pull) error

	// Changed, if not nil, is told once the work is done if it made a commit that the dashboard would show.
	Changed func(context.Context) error
	changed bool

	// Unsure, if not nil, is told of an event to handle again once a reply
	// that seemed to fail has had time to land, so that its twin is deleted.
	Unsure func(Event)
}

// A setback is the error of a thread that got no further than one comment.
type setback struct {
	error
	at api.Comment
}

func (s setback) Unwrap() error { return s.error }

// Obstacle returns the event to give up on because of an error of
// [Dispatcher.Handle]: the one for an earlier comment, if that is what stands in its way.
func Obstacle(e Event, err error) Event {
	if s, ok := errors.AsType[setback](err); ok && !e.Astray && s.at.ID < e.Comment.ID {
		e.Comment = s.at
	}
	return e
}

// Handle deals with events that are [Event.Addressed] to us, and returns an
// error or nil for each. A failure in one thread does not hold up another.
// Handling an event again is always safe.
func (d *Dispatcher) Handle(ctx context.Context, events ...Event) []error {
	var threads []*thread
	byEvent := make([]*thread, len(events))
	for i, e := range events {
		if d.Repo.Language.Parse(e.Comment.Body).Needs == "" {
			continue
		}
		j := slices.IndexFunc(threads, func(t *thread) bool { return t.number == e.Thread })
		if j < 0 {
			j, threads = len(threads), append(threads, &thread{Dispatcher: d, conversation: conversation{repo: d.Repo.Client, self: d.Self, number: e.Thread}, isPull: e.IsPull})
		}
		threads[j].prompts, byEvent[i] = append(threads[j].prompts, e), threads[j]
	}

	for _, t := range threads {
		t.err = t.open(ctx)
	}
	d.work(ctx, threads)
	for _, t := range threads {
		if t.err == nil {
			t.err = t.close(ctx)
		}
		if t.unsure && d.Unsure != nil {
			d.Unsure(t.prompts[0])
		}
	}

	d.tellChange(ctx)

	errs := make([]error, len(events))
	for i, t := range byEvent {
		if t != nil {
			errs[i] = t.err
		}
	}
	return errs
}

func (d *Dispatcher) tellChange(ctx context.Context) {
	if d.changed && d.Changed != nil {
		_ = d.Changed(ctx) // the next watch makes up for a failure
	}
	d.changed = false
}

// work runs rounds until every thread has no errand left, or has failed.
func (d *Dispatcher) work(ctx context.Context, threads []*thread) {
	refusing := make(map[string]error)
	for races, singly := 0, false; slices.ContainsFunc(threads, (*thread).busy); {
		r := newRound(d, refusing, singly)
		for _, t := range threads {
			if t.busy() {
				t.err = r.take(ctx, t)
			}
			if errors.Is(t.err, api.ErrMoved) && races < maxRaces { // the standing branch, while it was catching up
				races, t.err = races+1, nil
			}
		}
		err := r.commit(ctx)
		switch {
		case err == nil && len(r.staged) > 0:
			races = 0
		case errors.Is(err, api.ErrContent) && len(r.staged) > 1:
			singly, err = true, nil
		case errors.Is(err, api.ErrContent):
			s := r.staged[0]
			s.errand.verdict, singly, err = s.thread.refusalReply(&contract.Refusal{Cause: "I could not " + err.Error()}, nil), false, nil
		case errors.Is(err, api.ErrRefused), errors.Is(err, api.ErrForbidden):
			refusing[r.to.branch], err = err, nil
		case errors.Is(err, api.ErrMoved) && races < maxRaces:
			err = backOff(ctx, races)
			races++
		}
		for _, s := range r.staged {
			if err != nil {
				s.thread.err = setback{err, s.thread.errands[0].Comment}
			}
		}
	}
}

// backOff waits after a lost race, the longer the more were lost before it.
func backOff(ctx context.Context, lost int) error {
	return api.Sleep(ctx, rand.N(time.Duration(lost+1)*100*time.Millisecond))
}

// Apologize tells the author of an event's comment why it could not be carried
// out, unless it has an answer. If that is final, the comment will never run.
// It asks nothing of the repository but the thread, as all else may be broken.
func Apologize(ctx context.Context, repo *api.Client, self string, e Event, cause error, final bool) error {
	c := &conversation{repo: repo, self: self, number: e.Thread}
	if err := c.refresh(ctx); err != nil {
		return fmt.Errorf("say why a comment failed: %w", err)
	}
	if e.Astray || c.answered(e.Comment) || !final && c.replied(e.Comment, receipt.Failed) {
		return nil
	}
	if err := c.post(ctx, e.Comment, failureReply(cause, final)); err != nil {
		return fmt.Errorf("say why a comment failed: %w", err)
	}
	return c.removeDuplicates(ctx)
}
