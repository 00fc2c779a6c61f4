package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
)

// A command counts on the pull request where it was posted, and that one's check reads no unrelated thread.
// So if an owner takes the command's effect back on a copy of its commits, we leave a note on the original.

// noteTakeBack tells the other pull requests whose commands a comment has taken back, and has them checked again.
// The reply, which is yet to be posted, then names them.
func (t *thread) noteTakeBack(ctx context.Context, c *pendingComment, r *reply) error {
	if r.takeBack == nil {
		return nil
	}
	originals, err := t.originalsOf(ctx, r.takeBack)
	if err != nil {
		return err
	}
	for _, number := range originals {
		pull, err := t.github.Pull(ctx, number)
		if err != nil {
			return err
		}
		if !pull.MergedAt.IsZero() {
			continue // It has no check of its own any more.
		}
		switch err := t.leaveNote(ctx, number, c, r.takeBack.record.Reduced); {
		case err == nil:
			r.add(fmt.Sprintf("This came from a command on #%d, which no longer counts there either.", number))
		case api.Permanent(err): // Its conversation may be locked.
			r.add(fmt.Sprintf("This came from a command on #%d, where it may still count. Say no there too.", number))
		default:
			return err
		}
	}
	return nil
}

// leaveNote records on another pull request what a comment has taken back, unless that is done, and has it checked again.
func (t *thread) leaveNote(ctx context.Context, pull int, c *pendingComment, reduced []receipt.Reduction) error {
	original := t.newThread(pull, true)
	if err := original.refresh(ctx); err != nil {
		return err
	}
	if !original.replied(c.Comment, receipt.Noted) {
		note := &reply{status: receipt.Noted, takeBack: &takeBack{record: receipt.TakeBack{Reduced: reduced}}}
		note.add(fmt.Sprintf("On #%d, an owner has taken back what a command here decided. That command no longer counts.", t.number))
		if err := original.post(ctx, c.Comment, note); err != nil {
			return err
		}
	}
	return errors.Join(original.removeDuplicates(ctx), original.recheckOwnPull(ctx))
}

// originalsOf returns the other pull requests on which the commands that are taken back were posted.
func (t *thread) originalsOf(ctx context.Context, tb *takeBack) ([]int, error) {
	const mostComments = 20 // The citations are the agent's words, and each costs a request.
	var numbers []int
	for _, reduced := range tb.record.Reduced[:min(len(tb.record.Reduced), mostComments)] {
		cited, err := t.lookUp(ctx, reduced.Comment)
		if errors.Is(err, api.ErrNoComment) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if number := cited.Thread(); cited.OnPull() && number != t.number && !slices.Contains(numbers, number) {
			numbers = append(numbers, number)
		}
	}
	return numbers, nil
}
