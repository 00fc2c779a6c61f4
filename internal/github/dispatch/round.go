package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/github/receipt"
)

// A round makes at most one commit, to one branch.
//
// A comment with edits for that branch is staged. Any other is answered at once,
// provided that its answer does not depend on staged edits and that no earlier
// comment of its thread is staged. Otherwise it waits for the next round, and so
// does the rest of its thread.
type round struct {
	*branches
	oneAtATime bool // stage no more than one comment
	outdated   bool // it has paused, so what it has read is too old to plan with

	// These are set when the first comment is staged.
	to      target            // the branch to commit to
	overlay *contract.Overlay // its tip, with the staged edits on top

	decided map[string][]check.Decision // by the branch of a pull request, as far as they were needed

	staged   []plan
	stagedIn map[*thread]int // how many of each thread's pending comments are staged
}

func (d *Dispatcher) newRound(retry *retries) *round {
	return &round{
		branches: d.newBranches(retry.rejections), oneAtATime: retry.oneAtATime,
		decided: make(map[string][]check.Decision), stagedIn: make(map[*thread]int),
	}
}

// take stages or answers a thread's pending comments in order, until one has to wait for the next round.
func (r *round) take(ctx context.Context, t *thread) error {
	for r.stagedIn[t] < len(t.pending) && !r.outdated {
		taken, err := r.takeComment(ctx, t, t.pending[r.stagedIn[t]])
		if err != nil || !taken {
			return err
		}
	}
	return nil
}

// takeComment stages or answers one comment. It reports false if the comment has to wait.
func (r *round) takeComment(ctx context.Context, t *thread, c *pendingComment) (bool, error) {
	if t.answered(c.Comment) { // another dispatcher was quicker
		return r.answerInTurn(ctx, t, nil)
	}
	if err := t.screen(ctx, c); err != nil {
		return false, c.failed(err)
	}
	switch {
	case c.unknownCodes != nil:
		return r.takeUnknownCodes(ctx, t, c)
	case c.fixedReply != nil:
		return r.answerInTurn(ctx, t, c.fixedReply)
	case c.script.Syncs():
		return r.takeSync(ctx, t, c)
	default:
		return r.takeCalls(ctx, t, c)
	}
}

// takeUnknownCodes refuses a confirmation that covers nothing, once the head that it was matched against is beyond doubt.
func (r *round) takeUnknownCodes(ctx context.Context, t *thread, c *pendingComment) (bool, error) {
	if r.stagedIn[t] > 0 {
		return false, nil
	}
	if held, err := r.holdsBack(ctx, t, c, true); held || err != nil {
		c.forgetScreening()
		return false, c.failed(err)
	}
	return true, t.answer(ctx, c.fixedReply)
}

// takeCalls takes a comment whose calls are for the formats, such as a /skip.
func (r *round) takeCalls(ctx context.Context, t *thread, c *pendingComment) (bool, error) {
	targets, err := r.targetsOf(ctx, t)
	if err != nil {
		return false, err
	}
	p, err := r.plan(ctx, t, c, targets)
	if err != nil {
		return false, c.failed(err)
	}
	if p.waits {
		return false, nil
	}
	if t.answered(c.Comment) { // finding the targets may have read the thread again
		return r.answerInTurn(ctx, t, nil)
	}
	if p.hasEdits() {
		return r.stage(p), nil
	}

	// The comment is a question, is refused, or is recorded already. If its
	// answer rests on staged edits, it is only true once they are committed.
	if r.stagedIn[t] > 0 || r.isStagingOn(p.to) {
		return false, nil
	}
	if held, err := r.holdsBack(ctx, t, c, p.declines()); held || err != nil {
		return false, c.failed(err)
	}
	replies, err := r.replies(ctx, p.to.tip, p)
	if err != nil {
		return false, c.failed(err)
	}
	return true, t.answer(ctx, replies[0])
}

// takeSync takes a comment that asks for a sync. That makes a commit of its own, so it waits if anything is staged.
func (r *round) takeSync(ctx context.Context, t *thread, c *pendingComment) (bool, error) {
	if len(r.staged) > 0 {
		return false, nil
	}
	answer, err := t.sync(ctx, c)
	if err != nil {
		return false, c.failed(err)
	}
	r.branches = r.newBranches(r.rejections) // the tips that we have read are out of date
	clear(r.decided)
	if answer.status == receipt.Recalled { // there was nothing to merge
		if held, err := r.holdsBack(ctx, t, c, true); held || err != nil {
			return false, c.failed(err)
		}
	}
	return true, t.answer(ctx, answer)
}

// answerInTurn answers a thread's next comment, unless an earlier one is staged and so has no reply yet.
func (r *round) answerInTurn(ctx context.Context, t *thread, answer *reply) (bool, error) {
	if r.stagedIn[t] > 0 {
		return false, nil
	}
	return true, t.answer(ctx, answer)
}

// isStagingOn reports whether the round has staged edits for a target.
func (r *round) isStagingOn(to target) bool { return len(r.staged) > 0 && to.branch == r.to.branch }

// stage adds a plan's edits to the commit. It reports false if they need a commit of their own.
func (r *round) stage(p plan) bool {
	if len(r.staged) == 0 {
		r.to = p.to
		r.overlay = &contract.Overlay{Snapshot: p.to.tip}
	} else if r.oneAtATime || r.staged[0].takeBack != nil || !r.isStagingOn(p.to) {
		return false
	}
	r.overlay.Add(p.outcome.Edits)
	r.staged = append(r.staged, p)
	r.stagedIn[p.thread]++
	return true
}

// commit pushes what is staged, and replies. It returns only the error of the
// push. A failure after that stops the threads that it concerns.
func (r *round) commit(ctx context.Context) error {
	head, err := r.push(ctx, r.to, r.commitMessage(), r.overlay.Edits())
	if err != nil {
		return err
	}
	r.pushed[r.to.branch] = head.Commit()
	replies, err := r.replies(ctx, head, r.staged...)
	for i, p := range r.staged {
		t := p.thread
		if t.err != nil {
			continue
		}
		if err != nil {
			t.err = p.comment.failed(err)
			continue
		}
		t.err = t.answer(ctx, replies[i])
	}
	return nil
}

// fail stops each thread that has a staged comment.
func (r *round) fail(err error) {
	for t := range r.stagedIn {
		t.err = t.pending[0].failed(err)
	}
}

// replies returns the reply for each of some plans for one branch, given the
// commit that holds their outcomes. If that is on the standing branch, it also
// makes sure that a pull request proposes it.
func (r *round) replies(ctx context.Context, head contract.Snapshot, plans ...plan) ([]*reply, error) {
	replies := make([]*reply, len(plans))
	for i, p := range plans {
		replies[i] = r.planReply(p, head)
	}
	if first := plans[0]; first.hasEdits() {
		conflicting := r.conflictingPulls(ctx, first.to.branch, r.overlay.Edits())
		for _, answer := range replies {
			answer.addConflicting(conflicting)
		}
	}
	return replies, r.proposePlans(ctx, head, plans, replies)
}

// commitMessage returns the message for what is staged. It holds nothing that a person typed.
func (r *round) commitMessage() string {
	first := r.staged[0]
	prefix := r.commitPrefix(first.outcome.CommitScope)
	if first.takeBack != nil {
		id := first.comment.ID
		return fmt.Sprintf("%s: %s\n\nAsked for in comment %d.\n\n%s\n", prefix, first.outcome.CommitSubject, id, takeBackTrailer(id))
	}
	if len(r.staged) == 1 {
		return fmt.Sprintf("%s: %s\n\nAsked for in comment %d.\n", prefix, first.outcome.CommitSubject, first.comment.ID)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s: carry out %d comments\n\n", prefix, len(r.staged))
	for _, p := range r.staged {
		fmt.Fprintf(&b, "- %s (comment %d)\n", p.outcome.CommitSubject, p.comment.ID)
	}
	return b.String()
}

// commitPrefix returns what stands before the colon in the first line of a commit's message.
func (d *Dispatcher) commitPrefix(scope string) string {
	return cmp.Or(strings.TrimRight(d.config.CommitPrefix, ": "), "chore("+scope+")")
}
