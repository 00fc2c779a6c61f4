package dispatch

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
)

// maxLaterComments is how many of the later comments that a branch cites are looked at. Each can cost a request.
const maxLaterComments = 20

// overtaken reports whether a later command has already taken effect on a plan's
// branch: any of the same thread, or one of another thread that decides the same thing.
//
// That happens if the comment was older than the later one's lookback. It also happens if
// the comment was refused and we cannot see that, because the list of comments is stale or
// the thread was locked. So the replies are not enough, and the branch's citations count too.
func (r *round) overtaken(ctx context.Context, p plan) (bool, error) {
	on := p.to.tip
	if slices.ContainsFunc(p.thread.replies, func(reply receipt.Reply) bool {
		tookEffect := reply.Status == receipt.Done || reply.Status == receipt.Proposed
		tookBack := p.to.pull != nil && reply.TakeBack != nil && reply.Commit != "" // which leaves no citation
		return reply.Comment > p.comment.ID && tookEffect && (on.cites(reply.Comment) || tookBack)
	}) {
		return true, nil
	}
	if on.latestCited <= p.comment.ID {
		return false, nil
	}
	later := slices.DeleteFunc(slices.Sorted(maps.Keys(on.citations)), func(id int64) bool { return id <= p.comment.ID })
	for _, id := range later[max(0, len(later)-maxLaterComments):] {
		if overtakes, err := r.overtakes(ctx, id, p); overtakes || err != nil {
			return overtakes, err
		}
	}
	return false, nil
}

// overtakes reports whether one later comment, which a plan's branch cites, stands in the way of the plan.
// Anyone who can push can write a citation, so the comment must really be an owner's command.
func (r *round) overtakes(ctx context.Context, id int64, p plan) (bool, error) {
	later, err := r.citedComment(ctx, p.thread, id)
	if err != nil {
		return false, err
	}
	script := r.language.Parse(later.Body)
	if script.Needs != contract.Owners {
		return false, nil
	}
	if later.Thread() != p.thread.number {
		request := r.request(p.comment)
		request.Calls = script.FormatCalls()
		outcome, err := r.formats.Apply(ctx, p.to.tip, request)
		isShared := func(s contract.Subject) bool { return slices.Contains(p.outcome.Subjects, s) }
		if err != nil || !slices.ContainsFunc(outcome.Subjects, isShared) {
			return false, err
		}
	}
	err = r.github.Authorize(ctx, later, contract.Owners)
	if isNotAllowed(err) {
		return false, nil
	}
	return err == nil, err
}

// citedComment returns a comment of any thread, which is zero if there is no such comment. It asks for each only once.
func (d *Dispatcher) citedComment(ctx context.Context, t *thread, id int64) (api.Comment, error) {
	if comment, known := d.cited[id]; known {
		return comment, nil
	}
	comment, err := t.lookUp(ctx, id)
	if err != nil && !errors.Is(err, api.ErrNoComment) {
		return api.Comment{}, err
	}
	d.cited[id] = comment
	return comment, nil
}
