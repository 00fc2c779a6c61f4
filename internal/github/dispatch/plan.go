package dispatch

import (
	"context"
	"errors"
	"fmt"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
)

// A plan says which branch a comment belongs on, and what it would do there.
type plan struct {
	thread  *thread
	comment *pendingComment
	to      target
	outcome contract.Outcome

	takeBack *takeBack // nil unless the comment takes decisions back
	waits    bool      // it may do so, which needs a commit of its own, and this round has one already

	// passedOver is why the pull request's own branch rejected the commit, if it did.
	passedOver error
}

func (p plan) hasEdits() bool { return len(p.outcome.Edits) > 0 }

// declines reports whether the plan says, because of what a branch holds, that the comment cannot or need not be carried out.
func (p plan) declines() bool {
	return p.outcome.Recorded || p.outcome.Refusal != nil && !p.outcome.Refusal.InWording
}

// refused returns the plan with a refusal in place of its outcome.
func (p plan) refused(format string, args ...any) plan {
	p.outcome, p.takeBack = contract.Outcome{Refusal: contract.Refuse(format, args...)}, nil
	return p
}

// plan says what a comment does, given its thread's targets.
func (r *round) plan(ctx context.Context, t *thread, c *pendingComment, targets []target) (plan, error) {
	p, err := r.tryTargets(ctx, t, c, targets)
	if err != nil || p.waits || !p.hasEdits() {
		return p, err
	}
	if overtaken, err := r.overtaken(ctx, p); !overtaken || err != nil {
		return p, err
	}
	return p.refused("this comment reached me after a later one had taken effect, " +
		"and commands apply in the order written; post it again if it still stands"), nil
}

// tryTargets tries a comment on each of its thread's targets, best first, and stops at the first that has an answer.
func (r *round) tryTargets(ctx context.Context, t *thread, c *pendingComment, targets []target) (plan, error) {
	p := plan{thread: t, comment: c}
	var own *target
	if len(targets) > 0 && targets[0].pull != nil {
		own = &targets[0]
		if recalled, found, err := r.recallTakeBack(ctx, p, *own); err != nil || found {
			return recalled, err
		}
	}
	if len(c.script.Rejections()) > 0 {
		return r.planRejection(ctx, p, own)
	}
	if recorded, found, err := r.findRecorded(ctx, p, targets); err != nil || found {
		return recorded, err
	}
	for _, to := range targets {
		if to.standing != nil && c.script.Needs != contract.Owners {
			continue // a question is about what has taken effect, not about what is proposed
		}
		outcome, err := r.apply(ctx, c, to)
		if err != nil {
			return plan{}, err
		}
		p.to, p.outcome = to, outcome
		if !to.concerns(outcome.Documents) {
			continue
		}
		contested, err := r.holdsDecisionAbout(ctx, to, outcome.Subjects)
		if err != nil {
			return plan{}, err
		}
		if contested {
			first, err := r.planTakeBack(ctx, p, to)
			if err != nil || first.waits || first.takeBack != nil || first.outcome.Refusal != nil {
				return first, err
			}
		}
		if outcome.Refusal != nil {
			nameBranch(outcome.Refusal, to.branch)
			return p, nil
		}
		if !p.hasEdits() {
			return p, nil
		}
		rejection := r.rejections[to.branch]
		if rejection == nil {
			return p, nil
		}
		if refusal, final := r.refuseRejected(p, rejection); final {
			return refusal, nil
		}
		p.passedOver = rejection
	}
	return p.refused("there is no state: I looked for the branch %s, which does not exist", r.integration), nil
}

// findRecorded looks for a target that already holds the comment's effect. There
// is one if a dispatcher has committed the comment and has not replied yet.
func (r *round) findRecorded(ctx context.Context, p plan, targets []target) (_ plan, found bool, _ error) {
	for _, to := range targets {
		if !to.tip.cites(p.comment.ID) {
			continue
		}
		if to.standing != nil && r.tips[r.integration].cites(p.comment.ID) {
			continue // the effect has been merged, so it is no longer only proposed
		}
		outcome, err := r.formats.Apply(ctx, to.tip, r.request(p.comment))
		if err != nil {
			return plan{}, false, err
		}
		if outcome.Recorded {
			p.to, p.outcome = to, outcome
			return p, true, nil
		}
	}
	return plan{}, false, nil
}

// apply has the formats work out what a comment does to a target, on top of what is staged there.
func (r *round) apply(ctx context.Context, c *pendingComment, to target) (contract.Outcome, error) {
	request := r.request(c)
	request.Changed, request.MergeBase = to.changed, to.mergeBase
	if r.isStagingOn(to) {
		return r.formats.Apply(ctx, r.overlay, request)
	}
	if err := r.catchUp(ctx, to); err != nil {
		return contract.Outcome{}, err
	}
	return r.formats.Apply(ctx, to.tip, request)
}

func (r *round) request(c *pendingComment) contract.Request {
	return contract.Request{Calls: c.script.FormatCalls(), Comment: c.ID, Now: r.Now(), Repo: roundRepository{r.github, r.tips}}
}

// nameBranch makes a refusal say which branch it is about, unless the fault is in the command's own words.
func nameBranch(refusal *contract.Refusal, branch string) {
	if !refusal.InWording {
		refusal.Cause = fmt.Sprintf("on %s, %s", branch, refusal.Cause)
	}
}

// refuseRejected returns the refusal for a plan whose branch has rejected a
// commit. It reports false if the next target may take the comment instead.
func (r *round) refuseRejected(p plan, rejection error) (_ plan, final bool) {
	if !errors.Is(rejection, api.ErrRefused) { // the token lacks a permission, or the branch cannot be made
		return p.refused("I could not %v", rejection), true
	}
	if p.to.standing != nil {
		return p.refused("I could not %v, where decisions collect while %s is protected; "+
			"let stateward write to one of the two", rejection, r.integration), true
	}
	return plan{}, false
}
