package dispatch

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
	"github.com/stateward/stateward/internal/github/repo"
)

// A thread is a conversation that a desk is working on.
type thread struct {
	*Dispatcher
	conversation
	isPull  bool
	prompts []Event

	errands  []*errand        // those that have no answer yet, oldest first
	newHeads map[int]api.Pull // the pull requests whose heads need a check because of us
	err      error            // why the work on it stopped
}

func (t *thread) busy() bool { return t.err == nil && len(t.errands) > 0 }

// open reads the thread and finds its errands.
func (t *thread) open(ctx context.Context) error {
	t.newHeads = make(map[int]api.Pull)
	if err := t.refresh(ctx); err != nil {
		return err
	}
	for _, e := range t.prompts {
		find := t.addPrompt
		if e.Astray {
			find = t.redirect
		}
		if err := find(ctx, e.Comment); err != nil {
			return err
		}
	}
	if err := t.addBacklog(ctx); err != nil {
		return err
	}
	slices.SortFunc(t.errands, func(a, b *errand) int { return cmp.Compare(a.ID, b.ID) })
	return nil
}

func (t *thread) hasErrand(c api.Comment) bool {
	return slices.ContainsFunc(t.errands, func(e *errand) bool { return e.ID == c.ID })
}

// addPrompt adds the errand for a comment as an event told of it.
// The event says what was posted; only GitHub says what stands.
func (t *thread) addPrompt(ctx context.Context, posted api.Comment) (err error) {
	if t.answered(posted) {
		return t.recallCommit(ctx, posted)
	}
	var current api.Comment
	if i := slices.IndexFunc(t.comments, func(c api.Comment) bool { return c.ID == posted.ID }); i >= 0 {
		current = t.comments[i]
	} else if current, err = t.Repo.Comment(ctx, posted.ID); errors.Is(err, api.ErrNoComment) { // the list may lag
		return nil
	} else if err != nil {
		return err
	}
	if !t.hasErrand(current) {
		t.errands = append(t.errands, &errand{Comment: current, script: t.Repo.Language.Parse(posted.Body), altered: posted.Body != current.Body})
	}
	return nil
}

// recallCommit notes that an answered comment was committed to a pull request, in case telling of that failed.
func (t *thread) recallCommit(ctx context.Context, c api.Comment) error {
	i := slices.IndexFunc(t.replies, func(r receipt.Reply) bool { return r.Comment == c.ID && (r.Fingerprint != "" || r.Pull != 0) })
	if t.Committed == nil || i < 0 {
		return nil
	}
	pull, err := t.Repo.Pull(ctx, cmp.Or(t.replies[i].Pull, t.number))
	if err == nil {
		t.needsCheck(&pull)
	}
	return err
}

func (t *thread) needsCheck(pull *api.Pull) {
	if pull != nil && pull.Open {
		t.newHeads[pull.Number] = *pull
	}
}

// addBacklog adds the comments before a prompting one that still wait for an answer.
func (t *thread) addBacklog(ctx context.Context) error {
	waiting := slices.DeleteFunc(slices.Clone(t.comments), func(c api.Comment) bool {
		reaches := func(e Event) bool {
			return !e.Astray && c.ID < e.Comment.ID && e.Comment.CreatedAt.Sub(c.CreatedAt) <= t.Reach
		}
		return c.User.IsBot() || !slices.ContainsFunc(t.prompts, reaches) || t.answered(c) || t.hasErrand(c) || t.Repo.Language.Parse(c.Body).Needs == ""
	})
	if len(waiting) == 0 {
		return nil
	}
	installed, err := t.Installed(ctx)
	if err != nil {
		return err
	}
	for _, c := range waiting {
		script := t.Repo.Language.Parse(c.Body)
		if c.CreatedAt.Before(installed) || script.Needs == contract.Owners && t.deniedBefore(c) {
			continue
		}
		// It may have become a command by an edit, which gets no answer.
		if edited, err := t.Repo.Edited(ctx, c); err != nil {
			return setback{err, c}
		} else if !edited {
			t.errands = append(t.errands, &errand{Comment: c, script: script, unedited: true})
		}
	}
	return nil
}

// deniedBefore reports whether a comment most likely has no reply because its
// author had had their one refusal. It must not run if they become an owner.
func (t *thread) deniedBefore(c api.Comment) bool {
	return slices.ContainsFunc(t.replies, func(r receipt.Reply) bool {
		return r.Author == c.User.ID && r.Status == receipt.Denied && r.Comment < c.ID
	})
}

// overtaken reports whether a later comment of the thread has had its effect on a branch.
// That happens if the errand was out of that comment's reach.
func (t *thread) overtaken(e *errand, on *tip) bool {
	return slices.ContainsFunc(t.replies, func(r receipt.Reply) bool {
		return r.Comment > e.ID && (r.Status == receipt.Done || r.Status == receipt.Proposed) && on.cited[r.Comment] != ""
	})
}

// redirect tells the writer of a review or of a comment on the diff where commands go.
func (t *thread) redirect(ctx context.Context, c api.Comment) error {
	err := t.Repo.Authorize(ctx, c, contract.Writers)
	if _, outsider := errors.AsType[repo.Denial](err); outsider || t.replied(c, receipt.Astray) {
		return nil
	}
	if err != nil {
		return err
	}
	return t.post(ctx, c, astrayReply())
}

// answer replies to the thread's first errand, which ends it. A nil reply ends it in silence.
func (t *thread) answer(ctx context.Context, r *reply) error {
	e := t.errands[0]
	if r != nil && r.carriedOut() {
		if e.confirmed != nil {
			t.acknowledge(ctx, e.confirmed, r)
		}
		if e.script.WantsHelp() {
			r.add(helpText(t.Repo.Language))
		}
		t.needsCheck(cmp.Or(r.newHead, r.standing))
	}
	if r != nil && (r.outcome != receipt.Denied || !t.denied(e.Comment)) {
		if err := t.post(ctx, e.Comment, r); err != nil {
			return err
		}
	}
	t.errands = t.errands[1:]
	if r != nil && r.witness && t.Committed == nil { // the check that the commit started may have come before the reply
		if pull := cmp.Or(r.newHead, r.standing); pull != nil {
			_, _ = t.Recheck(ctx, *pull) // if it fails, so may that check, which says to run it again
		}
	}
	return nil
}

// close does what is left once every errand has its answer.
func (t *thread) close(ctx context.Context) error {
	err := t.removeDuplicates(ctx)
	for _, pull := range t.newHeads {
		if t.Committed != nil {
			err = errors.Join(err, t.Committed(ctx, pull))
		}
	}
	return err
}
