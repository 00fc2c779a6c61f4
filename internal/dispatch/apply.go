package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/hub"
	"github.com/stateward/stateward/internal/receipt"
)

// maxAttempts bounds how often a lost race for a branch is run again.
const maxAttempts = 20

// errAnswered says that another desk has answered the comment meanwhile.
var errAnswered = errors.New("already answered")

// A target is a branch that a comment's commit may go to.
type target struct {
	branch string
	tip    contract.Snapshot
	pull   *hub.Pull // if it is the branch of the thread's pull request
}

// apply commits the effect of calls, and adds an account of it to the reply.
func (t *thread) apply(ctx context.Context, c hub.Comment, calls []contract.Call, r *reply) error {
	for attempt := 1; ; attempt++ {
		err := t.attempt(ctx, c, calls, r)
		if !errors.Is(err, hub.ErrMoved) || attempt == maxAttempts {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rand.N(time.Duration(attempt) * 100 * time.Millisecond)):
		}
	}
}

// attempt applies calls to the branches as they are now.
func (t *thread) attempt(ctx context.Context, c hub.Comment, calls []contract.Call, r *reply) error {
	targets, err := t.targets(ctx)
	if err != nil {
		return err
	}
	request := contract.Request{Calls: calls, Comment: c.ID, Now: t.Now(), Repo: t.Site}
	for _, to := range targets {
		cited, err := t.Site.Contract.Citations(ctx, to.tip)
		if err != nil {
			return err
		}
		if cited[c.ID] == "" {
			continue
		}
		if outcome, err := t.Site.Contract.Apply(ctx, to.tip, request); err != nil {
			return err
		} else if outcome.Recorded {
			return t.commit(ctx, c, to, outcome, r)
		}
	}

	var passedOver error // why the pull request's branch did not take the commit
	for _, to := range targets {
		outcome, err := t.Site.Contract.Apply(ctx, to.tip, request)
		if err != nil {
			return err
		}
		if to.pull != nil {
			if concerned, err := t.pullChanges(ctx, to, outcome.Documents); err != nil {
				return err
			} else if !concerned {
				continue
			}
		}
		if outcome.Refusal != nil {
			outcome.Refusal.Cause = fmt.Sprintf("on %s, %s", to.branch, outcome.Refusal.Cause)
			return outcome.Refusal
		}
		err = t.commit(ctx, c, to, outcome, r)
		switch {
		case errors.Is(err, hub.ErrRefused) && to.pull != nil:
			passedOver = err
		case errors.Is(err, hub.ErrRefused):
			return &contract.Refusal{Cause: fmt.Sprintf("I could not %v; give the command on an open pull request that changes the state, or let stateward bypass the rule", err)}
		case errors.Is(err, hub.ErrForbidden):
			return &contract.Refusal{Cause: fmt.Sprintf("I could not %v", err)}
		default:
			if passedOver != nil {
				r.add(passedOverText(passedOver))
			}
			return err
		}
	}
	return &contract.Refusal{Cause: fmt.Sprintf("there is no state: I looked for the branch %s, which does not exist", t.Site.Integration)}
}

// targets returns the branches that a commit may go to, best first.
func (t *thread) targets(ctx context.Context) ([]target, error) {
	candidates := []target{{branch: t.Site.Integration}}
	if t.isPull {
		pull, err := t.Site.Pull(ctx, t.number)
		if err != nil {
			return nil, err
		}
		if pull.Open && !pull.Fork {
			candidates = slices.Insert(candidates, 0, target{branch: pull.Head, pull: &pull})
		}
	}
	var targets []target
	for _, to := range candidates {
		var err error
		if to.tip, err = t.Site.Branch(ctx, to.branch); err == nil {
			targets = append(targets, to)
		} else if !errors.Is(err, contract.ErrNoCommit) {
			return nil, err
		}
	}
	return targets, nil
}

// pullChanges reports whether a pull request already changes one of the documents.
func (t *thread) pullChanges(ctx context.Context, to target, documents []string) (bool, error) {
	if len(documents) == 0 {
		return false, nil
	}
	base, err := t.Site.Branch(ctx, to.pull.Base)
	if err == nil {
		base, err = t.Site.MergeBase(ctx, base, to.tip)
	}
	if errors.Is(err, contract.ErrNoCommit) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	changed, err := t.Site.Diff(ctx, base, to.tip)
	return slices.ContainsFunc(documents, func(path string) bool { return slices.Contains(changed, path) }), err
}

// commit publishes an outcome's edits, if it has any, and adds the outcome to the reply.
func (t *thread) commit(ctx context.Context, c hub.Comment, to target, outcome contract.Outcome, r *reply) error {
	head := to.tip
	switch {
	case outcome.Recorded:
		r.outcome = receipt.Recalled
		r.add(fmt.Sprintf("This is already recorded on %s, as of %s.", to.describe(), t.linkCommit(head)))
		r.note(to, head, outcome.Effect)
	case len(outcome.Edits) == 0:
		r.add(fmt.Sprintf("This is %s at %s.", to.describe(), t.linkCommit(head)))
	default:
		// Another desk may have refused this comment and then applied a later
		// one, which would make it possible. Its reply came before its commit,
		// so if the tip that was read has that commit, this list has the reply.
		if err := t.refresh(ctx); err != nil {
			return err
		}
		if t.answered(c) {
			return errAnswered
		}
		prefix := cmp.Or(strings.TrimRight(t.Site.Config.CommitPrefix, ": "), "chore("+outcome.Scope+")")
		message := fmt.Sprintf("%s: %s\n\nAsked for in comment %d.\n", prefix, outcome.Subject, c.ID)
		var err error
		if head, err = t.Site.Push(ctx, to.branch, to.tip, message, outcome.Edits); err != nil {
			return err
		}
		r.add(fmt.Sprintf("Recorded in %s on %s:", t.linkCommit(head), to.describe()))
		r.addList(outcome.Changes)
		r.note(to, head, outcome.Effect)
	}
	r.add(outcome.Answers...)
	for _, v := range outcome.Views {
		r.views = append(r.views, view{markdown: v.Markdown, url: t.Site.FileURL(head.Commit(), v.Path)})
	}
	return nil
}
