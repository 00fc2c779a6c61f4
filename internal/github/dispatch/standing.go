package dispatch

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
	"github.com/stateward/stateward/render"
)

// If the integration branch rejects our commits, they collect on the standing
// branch, and one standing pull request proposes them.
//
// The branch is never reset, because GitHub cannot do that by compare-and-swap
// and another dispatcher may just have committed to it. Once its pull request is
// closed, we start a new branch whose name ends in that pull request's number.
const standingName = receipt.StandingBranch

var standingNames = regexp.MustCompile(`^` + standingName + `(-[0-9]+)?$`)

// IsStanding reports whether a pull request is the one in which decisions for the integration branch collect.
func IsStanding(p api.Pull, integration string) bool {
	return !p.Fork && p.Base == integration && standingNames.MatchString(p.Head)
}

const standingBody = "stateward cannot commit to %s, so the owners' commands collect here. " +
	"The check proves each decision from the comment that made it. They take effect when you merge.\n\n" +
	"Anyone with write access can push to this branch, so read its diff as you would any other."

// A standingBranch is what a round knows about the branch of the standing pull request.
type standingBranch struct {
	isNew    bool     // it does not exist yet
	finished []string // the earlier standing branches that still exist

	caughtUp   bool // [branches.catchUp] has run
	conflicted bool // its documents could not be merged with those of the integration branch
}

// standingTarget returns the standing branch. It returns nil if no standing
// pull request is open and the integration branch has rejected no commit.
func (b *branches) standingTarget(ctx context.Context, integration *tip) (*target, error) {
	if b.standing != nil {
		return b.standing, nil
	}
	err := b.listOpenPulls(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(b.openPulls, func(p api.Pull) bool { return IsStanding(p, b.integration) }); i >= 0 {
		b.standing, err = b.standingNamed(ctx, b.openPulls[i].Head, integration)
	} else if errors.Is(b.rejections[b.integration], api.ErrRefused) {
		b.standing, err = b.firstUnfinished(ctx, integration)
	}
	return b.standing, err
}

// standingNamed returns the standing branch with a name. One that does not exist will start from the integration branch.
func (b *branches) standingNamed(ctx context.Context, name string, integration *tip) (*target, error) {
	head, err := b.tipOf(ctx, name)
	if err != nil {
		return nil, err
	}
	if head == nil {
		return &target{branch: name, tip: integration, standing: &standingBranch{isNew: true}}, nil
	}
	return &target{branch: name, tip: head, standing: &standingBranch{}}, nil
}

// firstUnfinished follows the names of the standing branches to the first one that can take commits.
func (b *branches) firstUnfinished(ctx context.Context, integration *tip) (*target, error) {
	var finished []string
	for name := standingName; ; {
		to, err := b.standingNamed(ctx, name, integration)
		if err != nil {
			return nil, err
		}
		to.standing.finished = finished
		if to.standing.isNew {
			return to, nil
		}
		last, err := b.github.LastPull(ctx, b.integration, name)
		if err != nil {
			return nil, err
		}
		if last == nil || last.Open || last.HeadSHA != to.tip.Commit() {
			return to, nil // it has commits that nobody has merged or turned down
		}
		finished = append(finished, name)
		name = fmt.Sprintf("%s-%d", standingName, last.Number)
	}
}

// catchUp merges the integration branch into the standing branch if both have
// changed a document, so that commands see both changes. It does nothing for any other target.
func (b *branches) catchUp(ctx context.Context, to target) error {
	if to.standing == nil || to.standing.isNew || to.standing.caughtUp {
		return nil
	}
	to.standing.caughtUp = true
	head, err := b.mergeIntegration(ctx, to)
	if cannotMerge(err) {
		to.standing.conflicted = true
		return nil
	}
	if err != nil || head == nil {
		return err
	}
	return b.moveStanding(ctx, to, head)
}

// mergeIntegration merges the integration branch into a target, and returns the new head.
// That is nil if no document needs merging.
func (b *branches) mergeIntegration(ctx context.Context, to target) (contract.Snapshot, error) {
	m := contract.Merge{Trunk: b.tips[b.integration].Snapshot, Work: to.tip.Snapshot, TrunkName: b.integration}
	var err error
	if m.Base, err = b.github.MergeBase(ctx, m.Trunk, m.Work); err != nil {
		return nil, err
	}
	merged, err := b.formats.Merge(ctx, m)
	switch {
	case err != nil:
		return nil, err
	case len(merged.Conflicts) > 0:
		return nil, api.ErrConflict
	case len(merged.Edits) == 0:
		return nil, nil
	}
	return b.commitMerge(ctx, to.branch, m, merged, m.Work.Commit(), "Both had changed the state.")
}

// cannotMerge reports whether a merge failed for a reason that trying again would not change.
func cannotMerge(err error) bool {
	return is[contract.Problems](err) || is[*contract.Refusal](err) ||
		errors.Is(err, contract.ErrNoCommit) || errors.Is(err, api.ErrConflict) || isRejection(err)
}

// isRejection reports whether GitHub would not take a commit.
func isRejection(err error) bool {
	reasons := []error{api.ErrForbidden, api.ErrRefused, api.ErrContent, api.ErrBlocked}
	return slices.ContainsFunc(reasons, func(reason error) bool { return errors.Is(err, reason) })
}

// moveStanding takes note of the standing branch's new head, and has it checked.
func (b *branches) moveStanding(ctx context.Context, to target, head contract.Snapshot) error {
	next, err := b.newTip(ctx, head)
	if err != nil {
		return err
	}
	*to.tip = *next // every copy of the target shares this tip
	for _, pull := range b.openPulls {
		if !pull.Fork && pull.Head == to.branch {
			pull.HeadSHA = head.Commit()
			return b.checkNewHead(ctx, pull)
		}
	}
	return nil
}

// A proposal is the standing pull request, or the reason why we may not open one.
type proposal struct {
	pull    *api.Pull
	failure error
}

// propose makes sure that a pull request has the standing branch's head. The
// one that was open may have been merged just before we pushed.
func (b *branches) propose(ctx context.Context, to target, head contract.Snapshot) (proposal, error) {
	pull, err := b.pullWith(ctx, to.branch, head)
	if err != nil {
		return proposal{}, err
	}
	if pull == nil {
		opened, err := b.openStanding(ctx, to.branch, head)
		if err != nil || opened.pull == nil {
			return opened, err
		}
		pull = opened.pull
	}
	for _, branch := range to.standing.finished {
		_ = b.github.DeleteBranch(ctx, branch) // a branch that is left over does no harm
	}
	pull.HeadSHA = head.Commit()
	return proposal{pull: pull}, nil
}

// pullWith returns a standing branch's pull request if it is open or has merged this head, and otherwise nil.
func (b *branches) pullWith(ctx context.Context, branch string, head contract.Snapshot) (*api.Pull, error) {
	pull, err := b.github.LastPull(ctx, b.integration, branch)
	if err != nil || pull == nil {
		return nil, err
	}
	mergedHead := !pull.MergedAt.IsZero() && pull.HeadSHA == head.Commit()
	if pull.Open || mergedHead {
		return pull, nil
	}
	return nil, nil
}

// openStanding opens the pull request for a standing branch.
func (b *branches) openStanding(ctx context.Context, branch string, head contract.Snapshot) (proposal, error) {
	title := b.commitPrefix("stateward") + ": record the owners' decisions"
	pull, failure := b.github.OpenPull(ctx, b.integration, branch, title, fmt.Sprintf(standingBody, render.Code(b.integration)))
	if failure == nil {
		return proposal{pull: pull}, nil
	}
	pull, err := b.pullWith(ctx, branch, head) // another dispatcher may have been quicker
	if err != nil || pull != nil {
		return proposal{pull: pull}, err
	}
	if api.Permanent(failure) {
		return proposal{failure: failure}, nil
	}
	return proposal{}, failure
}

// proposePlans proposes the standing branch if it holds the effect of any of
// the plans, and adds to their replies where the effect waits.
func (b *branches) proposePlans(ctx context.Context, head contract.Snapshot, plans []plan, replies []*reply) error {
	var effective []plan
	for _, p := range plans {
		if p.to.standing != nil && p.outcome.Fingerprint != "" {
			effective = append(effective, p)
		}
	}
	if len(effective) == 0 {
		return nil
	}
	proposed, err := b.propose(ctx, effective[0].to, head)
	if err != nil {
		return err
	}
	if proposed.pull != nil {
		if err := b.leaveReceipts(ctx, proposed.pull.Number, head, effective); err != nil {
			return err
		}
	}
	for i, p := range plans {
		if p.to.standing != nil {
			b.explainProposal(replies[i], p.to, proposed)
		}
	}
	return nil
}

// leaveReceipts posts a receipt for each plan on the standing pull request, so that its check notices if an effect is lost.
func (b *branches) leaveReceipts(ctx context.Context, pull int, head contract.Snapshot, plans []plan) error {
	c := b.newConversation(pull)
	if err := c.refresh(ctx); err != nil {
		return err
	}
	for _, p := range plans {
		if c.replied(p.comment.Comment, receipt.Noted) || p.thread.number == pull {
			continue
		}
		note := &reply{status: receipt.Noted, fingerprint: p.outcome.Fingerprint}
		note.add("Recorded here, as of " + b.linkCommit(head.Commit()) + ".")
		note.addList(p.outcome.Changes)
		if err := c.post(ctx, p.comment.Comment, note); err != nil {
			return err
		}
	}
	return c.removeDuplicates(ctx)
}

// explainProposal adds to a reply why its effect waits, and where.
func (d *Dispatcher) explainProposal(r *reply, to target, p proposal) {
	r.status = receipt.Proposed
	r.standingPull = p.pull
	integration := render.Code(d.integration)
	if p.pull == nil {
		r.add(fmt.Sprintf("The rules of %s refuse my commits, and I could not %s. "+
			"It takes effect once you [open a pull request](%s) and merge it. "+
			"A workflow may only open one where the repository's settings for Actions allow that.",
			integration, render.Text(p.failure.Error()), d.github.CompareURL(d.integration, to.branch)))
		return
	}
	r.add(fmt.Sprintf("The rules of %s refuse my commits, so this takes effect when [#%d](%s) is merged.",
		integration, p.pull.Number, p.pull.URL))
	if to.standing.conflicted {
		r.add(fmt.Sprintf("That pull request conflicts with %s. Comment `%s` there to see why.", integration, command.Sync.Invocation()))
	}
}
