package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/event"
	"github.com/stateward/stateward/internal/github/receipt"
	"github.com/stateward/stateward/internal/github/repo"
)

// A thread is an issue or a pull request that a dispatcher is working on.
type thread struct {
	*Dispatcher
	conversation
	isPull bool

	delivered []event.Comment   // the comments that events told us about
	pending   []*pendingComment // the comments that have no reply yet, oldest first
	newHeads  map[int]api.Pull  // the pull requests that we have committed to, by number

	// needsRecheck is true if a comment has added a proof on this pull request, or may have voided one.
	// The check runs again only after the replies, because it reads what they record.
	needsRecheck bool
	lostMerges   int   // how often bringing the standing branch up to date has lost a race
	err          error // why the work on the thread stopped
}

func (d *Dispatcher) newThread(number int, isPull bool) *thread {
	return &thread{Dispatcher: d, conversation: d.newConversation(number), isPull: isPull, newHeads: make(map[int]api.Pull)}
}

func (t *thread) hasWork() bool { return t.err == nil && len(t.pending) > 0 }

// load reads the thread and finds its pending comments.
func (t *thread) load(ctx context.Context) error {
	if err := t.refresh(ctx); err != nil {
		return err
	}
	for _, c := range t.delivered {
		if err := t.addDelivered(ctx, c); err != nil {
			return err
		}
	}
	if err := t.addBacklog(ctx); err != nil {
		return err
	}
	slices.SortFunc(t.pending, func(a, b *pendingComment) int { return cmp.Compare(a.ID, b.ID) })
	return nil
}

func (t *thread) isPending(c api.Comment) bool {
	return slices.ContainsFunc(t.pending, func(other *pendingComment) bool { return other.ID == c.ID })
}

// addDelivered makes a delivered comment pending, if it still exists and has no answer.
func (t *thread) addDelivered(ctx context.Context, posted event.Comment) error {
	if posted.InReview {
		return t.answerReview(ctx, posted.Comment)
	}
	if t.answered(posted.Comment) {
		// The run that answered a confirmation may have died before it asked for the check.
		t.needsRecheck = t.needsRecheck || slices.ContainsFunc(t.replies, func(r receipt.Reply) bool {
			return r.Comment == posted.ID && r.Fingerprint == "" && (len(r.Confirmation.Decisions) > 0 || r.TakeBack != nil)
		})
		return t.recallNewHead(ctx, posted.Comment)
	}
	current, err := t.lookUp(ctx, posted.ID)
	if errors.Is(err, api.ErrNoComment) {
		return nil // it was deleted
	}
	if err != nil {
		return err
	}
	script, err := t.scriptOf(ctx, posted.Comment)
	if err != nil {
		return err
	}
	if script.Needs != "" && !t.isPending(current) {
		t.pending = append(t.pending, &pendingComment{Comment: current, script: script, knownEdited: posted.Body != current.Body})
	}
	return nil
}

// answerReview tells a writer that a command in a review or in a comment on the diff does not run.
func (t *thread) answerReview(ctx context.Context, c api.Comment) error {
	err := t.github.Authorize(ctx, c, contract.Writers)
	if is[repo.Denial](err) || t.replied(c, receipt.InReview) || !hasCommand(t.language, c.Body) {
		return nil
	}
	if err != nil {
		return err
	}
	return t.post(ctx, c, inReviewReply())
}

// recallNewHead asks for a check of the pull request that an answered comment
// was committed to. The run that answered may have died before it got that far.
func (t *thread) recallNewHead(ctx context.Context, c api.Comment) error {
	i := slices.IndexFunc(t.replies, func(r receipt.Reply) bool {
		return r.Comment == c.ID && (r.Fingerprint != "" || r.Pull != 0 || r.TakeBack != nil && r.Commit != "")
	})
	if i < 0 || t.Program.CommitsStartChecks() {
		return nil
	}
	pull, err := t.github.Pull(ctx, cmp.Or(t.replies[i].Pull, t.number))
	if err != nil {
		return err
	}
	t.addNewHead(&pull)
	return nil
}

func (t *thread) addNewHead(pull *api.Pull) {
	if pull != nil && pull.Open {
		t.newHeads[pull.Number] = *pull
	}
}

// addBacklog makes pending the unanswered commands that came shortly before a
// delivered comment. Their own events may be late or lost, and they must run first.
func (t *thread) addBacklog(ctx context.Context) error {
	backlog := t.backlog()
	if len(backlog) == 0 {
		return nil
	}
	installed, err := t.Program.InstalledAt(ctx)
	if err != nil {
		return err
	}
	for _, c := range backlog {
		script := t.language.Parse(c.Body)
		// An author is denied only once in a thread, so their later commands have
		// no reply. Those must not run if the author has since become an owner.
		deniedInSilence := script.Needs == contract.Owners && t.deniedBefore(c)
		if deniedInSilence || c.CreatedAt.Before(installed) {
			continue
		}
		// An edited comment gets no reply, since it may not have been a command when it was posted.
		edited, err := t.github.Edited(ctx, c)
		if err != nil {
			return commentError{err, c}
		}
		if !edited {
			t.pending = append(t.pending, &pendingComment{Comment: c, script: script, knownUnedited: true})
		}
	}
	return nil
}

func (t *thread) backlog() []api.Comment {
	var backlog []api.Comment
	for _, c := range t.comments {
		if c.User.IsBot() || !t.withinLookback(c) || t.answered(c) || t.isPending(c) {
			continue
		}
		if hasCommand(t.language, c.Body) {
			backlog = append(backlog, c)
		}
	}
	return backlog
}

func (t *thread) withinLookback(c api.Comment) bool {
	return slices.ContainsFunc(t.delivered, func(later event.Comment) bool {
		return !later.InReview && c.ID < later.ID && later.CreatedAt.Sub(c.CreatedAt) <= t.Lookback
	})
}

// answer replies to the first pending comment, which is then no longer pending.
// With a nil reply, nothing is posted.
func (t *thread) answer(ctx context.Context, r *reply) error {
	c := t.pending[0]
	if r == nil || r.status == receipt.Denied && t.denied(c.User) {
		t.pending = t.pending[1:]
		return nil
	}
	if r.carriedOut() {
		if c.confirmation != nil {
			r.acknowledge(c.confirmation.without(r.takeBack))
		}
		if c.script.WantsHelp() {
			help, err := t.helpText(ctx)
			if err != nil {
				return c.failed(err)
			}
			r.add(help)
		}
		if c.script.PassedOver != "" {
			r.add(passedOverText(c.script.PassedOver))
		}
		if err := t.noteTakeBack(ctx, c, r); err != nil {
			return c.failed(err)
		}
		if pull := r.committedTo(); pull != nil && r.status != receipt.Recalled && t.Self == api.WorkflowLogin {
			r.add(startChecksAdvice)
		}
		t.addNewHead(r.committedTo())
	}
	if err := t.post(ctx, c.Comment, r); err != nil {
		return err
	}
	t.pending = t.pending[1:]
	if t.mayVoidProof(c, r) {
		t.needsRecheck = true
	}

	// The check that our commit started may have looked for this reply too early.
	readsReply := r.isProof || c.confirmation != nil
	if pull := r.committedTo(); pull != nil && readsReply && t.Program.CommitsStartChecks() {
		_, _ = t.Program.Recheck(ctx, *pull) // if this fails, a check that came too early says to run it again
	}
	if c.confirmation != nil && r.carriedOut() && r.ownPull == nil {
		t.needsRecheck = true
	}
	return nil
}

// mayVoidProof reports whether an owner's command on a pull request may take back an earlier one there,
// and yet starts no check, because it was refused or was committed elsewhere.
func (t *thread) mayVoidProof(c *pendingComment, r *reply) bool {
	startsCheck := r.ownPull != nil || r.carriedOut() && c.confirmation != nil
	if !t.isPull || startsCheck || c.script.Needs != contract.Owners || r.status == receipt.Denied {
		return false
	}
	if len(c.script.Rejections()) > 0 {
		return true // it also counts against finished work, which had no proof
	}
	return slices.ContainsFunc(t.comments, func(earlier api.Comment) bool {
		return earlier.ID < c.ID && !earlier.User.IsBot() && t.language.Parse(earlier.Body).Needs == contract.Owners
	})
}

// recheckOwnPull has the thread's pull request checked again, if it is open.
func (t *thread) recheckOwnPull(ctx context.Context) error {
	pull, err := t.github.Pull(ctx, t.number)
	if err != nil || !pull.Open {
		return err
	}
	if _, err := t.Program.Recheck(ctx, pull); !errors.Is(err, api.ErrForbidden) {
		return err
	}
	return nil
}

// finish does what is left once every comment has its reply.
func (t *thread) finish(ctx context.Context) error {
	err := t.removeDuplicates(ctx)
	for _, pull := range t.newHeads {
		err = errors.Join(err, t.checkNewHead(ctx, pull))
	}
	if _, hasNewHead := t.newHeads[t.number]; t.needsRecheck && !hasNewHead {
		err = errors.Join(err, t.recheckOwnPull(ctx))
	}
	if err == nil && t.locked {
		return fmt.Errorf("reply on #%d: %w", t.number, api.ErrLocked)
	}
	return err
}

// checkNewHead makes sure that a commit of ours on a pull request gets a check.
func (d *Dispatcher) checkNewHead(ctx context.Context, pull api.Pull) error {
	if d.Program.CommitsStartChecks() {
		return nil
	}
	return d.Program.Check(ctx, pull)
}
