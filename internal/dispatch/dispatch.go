// Package dispatch carries out the commands in comments, for the App and the
// Action alike.
//
// An event only prompts a look at the thread. A [Desk] reads the conversation
// from GitHub and answers, in the order written, each comment up to the one
// that it was told about. For each it checks the author's authority, has the
// contract work out the edits, commits them by compare-and-swap, and replies.
//
// Two desks may work on one thread at once, and either may die at any point.
// A comment still takes effect at most once, because its commit cites it, and
// ends with one reply, because a desk that finds two deletes one.
package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stateward/stateward/internal/command"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/hub"
	"github.com/stateward/stateward/internal/receipt"
	"github.com/stateward/stateward/internal/site"
)

// window is how much older than the prompting comment an unanswered one may be
// and still run. Its author has stopped waiting for anything older.
const window = time.Hour

// A Desk answers the comments of one site.
type Desk struct {
	Site *site.Site
	Now  func() time.Time

	// Self is the login that replies are posted under. No other's receipt is believed.
	Self string

	// Installed returns when stateward began to listen here.
	// No comment from before then ever runs.
	Installed func(context.Context) (time.Time, error)

	// Recheck has a pull request's head checked again after a confirmation,
	// and reports whether it could.
	Recheck func(context.Context, hub.Pull) (bool, error)

	// Committed, if not nil, is told of a pull request's new head after a commit to it.
	Committed func(context.Context, hub.Pull) error
}

// A thread is the conversation that a desk is working on.
type thread struct {
	*Desk
	number   int
	isPull   bool
	comments []hub.Comment
	replies  []receipt.Reply // our own
}

// Handle deals with an event that is [Event.Addressed] to us.
func (d *Desk) Handle(ctx context.Context, e Event) error {
	if d.Site.Language.Parse(e.Comment.Body).Needs == "" {
		return nil
	}
	t := &thread{Desk: d, number: e.Thread, isPull: e.IsPull}
	if err := t.refresh(ctx); err != nil {
		return err
	}
	if e.Astray {
		return t.redirect(ctx, e.Comment)
	}
	earlier, err := t.backlog(ctx, e.Comment)
	if err != nil {
		return err
	}
	for _, c := range earlier {
		if err := t.answer(ctx, c, false); err != nil {
			return err
		}
	}

	// The event says what was posted; only GitHub says what stands.
	i := slices.IndexFunc(t.comments, func(c hub.Comment) bool { return c.ID == e.Comment.ID })
	if i >= 0 {
		return t.answerPrompt(ctx, e.Comment, t.comments[i])
	}
	current, err := d.Site.Comment(ctx, e.Comment.ID) // the list may lag
	if errors.Is(err, hub.ErrNoComment) {
		return nil
	}
	if err != nil {
		return err
	}
	return t.answerPrompt(ctx, e.Comment, current)
}

func (t *thread) answerPrompt(ctx context.Context, posted, current hub.Comment) error {
	altered := posted.Body != current.Body
	current.Body = posted.Body
	return t.answer(ctx, current, altered)
}

func (t *thread) refresh(ctx context.Context) (err error) {
	t.comments, err = t.Site.Comments(ctx, t.number)
	t.replies = slices.DeleteFunc(receipt.Find(t.comments), func(r receipt.Reply) bool { return r.By.Login != t.Self })
	return err
}

func (t *thread) replied(c hub.Comment, outcomes ...receipt.Outcome) bool {
	return slices.ContainsFunc(t.replies, func(r receipt.Reply) bool { return r.Comment == c.ID && slices.Contains(outcomes, r.Outcome) })
}

func (t *thread) answered(c hub.Comment) bool {
	return t.replied(c, receipt.Done, receipt.Recalled, receipt.Refused, receipt.Denied)
}

// denied reports whether a comment's author has had their one refusal in this thread.
func (t *thread) denied(c hub.Comment) bool {
	return slices.ContainsFunc(t.replies, func(r receipt.Reply) bool { return r.Author == c.User.ID && r.Outcome == receipt.Denied })
}

// backlog returns the comments before the prompting one that still wait for an answer.
func (t *thread) backlog(ctx context.Context, prompt hub.Comment) ([]hub.Comment, error) {
	waiting := slices.DeleteFunc(slices.Clone(t.comments), func(c hub.Comment) bool {
		return c.ID >= prompt.ID || prompt.CreatedAt.Sub(c.CreatedAt) > window || c.User.IsBot() ||
			t.answered(c) || t.Site.Language.Parse(c.Body).Needs == ""
	})
	if len(waiting) == 0 {
		return nil, nil
	}
	installed, err := t.Installed(ctx)
	if err != nil {
		return nil, err
	}
	var backlog []hub.Comment
	for _, c := range waiting {
		if c.CreatedAt.Before(installed) {
			continue
		}
		// It may have become a command by an edit, which gets no answer.
		if edited, err := t.Site.Edited(ctx, c); err != nil {
			return nil, err
		} else if !edited {
			backlog = append(backlog, c)
		}
	}
	return backlog, nil
}

// answer carries out one comment and replies to it, unless that has been done.
func (t *thread) answer(ctx context.Context, c hub.Comment, altered bool) error {
	if t.answered(c) {
		return errors.Join(t.removeDuplicates(ctx, c), t.recommitted(ctx, c))
	}
	r, err := t.carryOut(ctx, c, t.Site.Language.Parse(c.Body), altered)
	refusal, refused := errors.AsType[*contract.Refusal](err)
	denial, denied := errors.AsType[site.Denial](err)
	switch {
	case errors.Is(err, errAnswered), denied && t.denied(c):
		return nil
	case denied:
		return t.post(ctx, c, denialReply(denial))
	case refused:
		return t.post(ctx, c, t.refusalReply(refusal, err))
	case err != nil && t.replied(c, receipt.Failed):
		return err
	case err != nil:
		return errors.Join(err, t.post(ctx, c, failureReply(err)))
	}
	if err := t.post(ctx, c, r); err != nil || r.newHead == nil || t.Committed == nil {
		return err
	}
	return t.Committed(ctx, *r.newHead)
}

// recommitted tells again of a commit to the pull request, in case the telling failed before.
func (t *thread) recommitted(ctx context.Context, c hub.Comment) error {
	if t.Committed == nil || !slices.ContainsFunc(t.replies, func(r receipt.Reply) bool { return r.Comment == c.ID && r.Effect != "" }) {
		return nil
	}
	pull, err := t.Site.Pull(ctx, t.number)
	if err != nil || !pull.Open {
		return err
	}
	return t.Committed(ctx, pull)
}

// carryOut does what a script asks, and returns the reply. If the answer is
// no, the error is a [site.Denial] or a [*contract.Refusal].
func (t *thread) carryOut(ctx context.Context, c hub.Comment, script command.Script, altered bool) (*reply, error) {
	if err := t.Site.Authorize(ctx, c, script.Needs); err != nil {
		return nil, t.explainMisconfiguration(ctx, c, err)
	}
	edited, err := t.Site.Edited(ctx, c)
	switch {
	case err != nil:
		return nil, err
	case edited || altered:
		return nil, &contract.Refusal{Cause: "the comment was edited before I read it, and an edited comment never runs; post the command as a new comment"}
	case script.Mistake != nil:
		return nil, script.Mistake
	}

	r := &reply{outcome: receipt.Done}
	var confirmed *confirmation
	if codes := script.Codes(); len(codes) > 0 {
		if confirmed, err = t.confirm(ctx, codes); err != nil {
			return nil, err
		}
	}
	if calls := script.ContractCalls(); len(calls) > 0 {
		if err := t.apply(ctx, c, calls, r); err != nil {
			return nil, err
		}
	}
	if confirmed != nil {
		t.acknowledge(ctx, confirmed, r)
	}
	if script.WantsHelp() {
		r.add(helpText(t.Site.Language))
	}
	return r, nil
}

// explainMisconfiguration turns one into a refusal for those who can mend it.
// Anyone else could otherwise have us repeat it without end.
func (t *thread) explainMisconfiguration(ctx context.Context, c hub.Comment, err error) error {
	if _, ok := errors.AsType[site.Misconfiguration](err); !ok {
		return err
	}
	if _, outsider := errors.AsType[site.Denial](t.Site.Authorize(ctx, c, contract.Writers)); outsider {
		return site.Denial(err.Error())
	}
	return &contract.Refusal{Cause: "there is a configuration error: " + err.Error()}
}

// redirect tells the writer of a review or of a comment on the diff where commands go.
func (t *thread) redirect(ctx context.Context, c hub.Comment) error {
	err := t.Site.Authorize(ctx, c, contract.Writers)
	if _, outsider := errors.AsType[site.Denial](err); outsider || t.replied(c, receipt.Astray) {
		return nil
	}
	if err != nil {
		return err
	}
	return t.post(ctx, c, astrayReply())
}

// post sends the reply to a comment.
func (t *thread) post(ctx context.Context, c hub.Comment, r *reply) error {
	author, err := t.Site.Post(ctx, t.number, r.render(c))
	if err != nil {
		return err
	}
	if !author.IsBot() {
		return fmt.Errorf("the reply was posted as %s, so it cannot be told from a forgery; use GITHUB_TOKEN or an App's token", author.Login)
	}
	t.Self = author.Login
	if err := t.refresh(ctx); err != nil {
		return err
	}
	return t.removeDuplicates(ctx, c)
}

// removeDuplicates leaves one reply to a comment. Every desk chooses the same
// one: the best informed, and of those the first.
func (t *thread) removeDuplicates(ctx context.Context, c hub.Comment) error {
	same := slices.DeleteFunc(slices.Clone(t.replies), func(r receipt.Reply) bool {
		oneRefusal := r.Outcome == receipt.Denied && r.Author == c.User.ID && t.replied(c, receipt.Denied)
		return r.Comment != c.ID && !oneRefusal
	})
	rank := func(r receipt.Reply) int {
		return slices.Index([]receipt.Outcome{receipt.Done, receipt.Recalled, receipt.Refused, receipt.Denied, receipt.Astray, receipt.Failed}, r.Outcome)
	}
	slices.SortStableFunc(same, func(a, b receipt.Reply) int { return rank(a) - rank(b) })
	for _, duplicate := range same[min(1, len(same)):] {
		if err := t.Site.DeleteComment(ctx, duplicate.ID); err != nil {
			return err
		}
	}
	return nil
}
