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

// Where the integration branch refuses our commits, they collect in one
// standing pull request.
//
// Its branch is never reset, since GitHub cannot do that by compare-and-swap
// and another desk may just have committed to it. Once its pull request is
// closed, the next branch takes a new name from that one's number.
const standingBranch = "stateward/decisions"

var standingBranches = regexp.MustCompile(`^` + standingBranch + `(-[0-9]+)?$`)

// IsStanding reports whether a pull request is the one in which decisions for the integration branch collect.
func IsStanding(p api.Pull, integration string) bool {
	return !p.Fork && p.Base == integration && standingBranches.MatchString(p.Head)
}

const standingBody = "stateward cannot commit to %s, so the owners' commands collect here. " +
	"The check proves each decision from the comment that made it. They take effect when you merge.\n\n" +
	"Anyone with write access can push to this branch, so read its diff as you would any other."

// A standing is the branch of the standing pull request.
type standing struct {
	fresh    bool     // it does not exist yet
	finished []string // its forerunners that are still there

	caughtUp   bool
	conflicted bool // its state could not be merged with the integration branch's
}

// standingTarget returns the standing branch, or nil if none is open and the integration branch has refused nothing.
func (b *branches) standingTarget(ctx context.Context, integration *tip) (*target, error) {
	if b.standing != nil {
		return b.standing, nil
	}
	open, err := b.openPulls(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(open, func(p api.Pull) bool { return IsStanding(p, b.Repo.Integration) })
	to := &target{branch: standingBranch, standing: &standing{}}
	if i >= 0 {
		to.branch = open[i].Head
	} else if !errors.Is(b.refusing[b.Repo.Integration], api.ErrRefused) {
		return nil, nil
	}
	for {
		if to.tip, err = b.tip(ctx, to.branch); err != nil {
			return nil, err
		}
		if to.tip == nil {
			to.tip, to.fresh = integration, true
		}
		if to.fresh || i >= 0 {
			break
		}
		last, err := b.Repo.LastPull(ctx, b.Repo.Integration, to.branch)
		if err != nil {
			return nil, err
		}
		if last == nil || last.Open || last.HeadSHA != to.tip.Commit() { // it has commits that nobody has judged
			break
		}
		to.finished, to.branch = append(to.finished, to.branch), fmt.Sprintf("%s-%d", standingBranch, last.Number)
	}
	b.standing = to
	return to, nil
}

// catchUp merges the integration branch into the standing one if both have
// changed a state, so that commands see what has happened there.
func (b *branches) catchUp(ctx context.Context, to target) error {
	if to.standing == nil || to.fresh || to.caughtUp {
		return nil
	}
	to.caughtUp = true
	m := contract.Merge{Trunk: b.tips[b.Repo.Integration].Snapshot, Work: to.tip.Snapshot, TrunkName: b.Repo.Integration}
	var merged contract.Merged
	var err error
	if m.Base, err = b.Repo.MergeBase(ctx, m.Trunk, m.Work); err == nil {
		merged, err = b.Repo.Formats.Merge(ctx, m)
	}
	if to.conflicted = merged.Conflicts != nil; err == nil && len(merged.Edits) > 0 {
		var head contract.Snapshot
		if head, err = b.join(ctx, to.branch, m, merged, m.Work.Commit(), "Both had changed the state."); err == nil {
			return b.moved(ctx, to, head)
		}
	}
	if errors.As(err, new(contract.Problems)) || slices.ContainsFunc([]error{contract.ErrNoCommit, api.ErrConflict, api.ErrForbidden, api.ErrRefused, api.ErrContent},
		func(lasting error) bool { return errors.Is(err, lasting) }) {
		to.conflicted, err = true, nil
	}
	return err
}

// moved takes note of the standing branch's new head, which needs a check.
func (b *branches) moved(ctx context.Context, to target, head contract.Snapshot) error {
	next, err := b.tipAt(ctx, head)
	if err != nil {
		return err
	}
	*to.tip = *next
	if i := slices.IndexFunc(b.open, func(p api.Pull) bool { return !p.Fork && p.Head == to.branch }); i >= 0 && b.Committed != nil {
		pull := b.open[i]
		pull.HeadSHA = head.Commit()
		return b.Committed(ctx, pull)
	}
	return nil
}

// A proposal is the standing pull request, or the reason why there is none.
type proposal struct {
	pull    *api.Pull
	failure error
}

// propose sees to it that a pull request has the standing branch's head. The
// one that was open may have been merged just before we pushed.
func (b *branches) propose(ctx context.Context, to target, head contract.Snapshot) (p proposal, err error) {
	holds := func() bool {
		return p.pull != nil && (p.pull.Open || !p.pull.MergedAt.IsZero() && p.pull.HeadSHA == head.Commit())
	}
	if p.pull, err = b.Repo.LastPull(ctx, b.Repo.Integration, to.branch); err == nil && !holds() {
		body := fmt.Sprintf(standingBody, render.Code(b.Repo.Integration))
		if p.pull, p.failure = b.Repo.OpenPull(ctx, b.Repo.Integration, to.branch, b.prefix("stateward")+": record the owners' decisions", body); p.failure != nil {
			p.pull, err = b.Repo.LastPull(ctx, b.Repo.Integration, to.branch) // another desk may have been quicker
		}
	}
	switch {
	case err != nil:
		return proposal{}, err
	case !holds() && api.Permanent(p.failure):
		return proposal{failure: p.failure}, nil
	case !holds():
		return proposal{}, p.failure
	}
	for _, branch := range to.finished {
		_ = b.Repo.DeleteBranch(ctx, branch) // it is only in the way
	}
	p.pull.HeadSHA = head.Commit()
	return proposal{pull: p.pull}, nil
}

// announce leaves a receipt for each plan on the standing pull request, so that its check notices if one is lost.
func (r *round) announce(ctx context.Context, pull api.Pull, head contract.Snapshot, plans []plan) error {
	c := &conversation{repo: r.Repo.Client, self: r.Self, number: pull.Number}
	if err := c.refresh(ctx); err != nil {
		return err
	}
	for _, p := range plans {
		if c.replied(p.errand.Comment, receipt.Noted) || p.thread.number == pull.Number {
			continue
		}
		note := &reply{outcome: receipt.Noted, effect: p.outcome.Fingerprint, blocks: []string{"Recorded here, as of " + r.linkCommit(head) + "."}}
		note.addList(p.outcome.Changes)
		if err := c.post(ctx, p.errand.Comment, note); err != nil {
			return err
		}
	}
	return c.removeDuplicates(ctx)
}

// explain adds to a reply why its effect waits, and where.
func (p proposal) explain(d *Dispatcher, to target, r *reply) {
	integration := render.Code(d.Repo.Integration)
	if r.outcome = receipt.Proposed; p.pull == nil {
		r.add(fmt.Sprintf("The rules of %s refuse my commits, and I could not %s. It takes effect once you [open a pull request](%s) and merge it. "+
			"A workflow may only open one where the repository's settings for Actions allow that.",
			integration, render.Text(p.failure.Error()), d.Repo.CompareURL(d.Repo.Integration, to.branch)))
		return
	}
	r.standing = p.pull
	r.add(fmt.Sprintf("The rules of %s refuse my commits, so this takes effect when [#%d](%s) is merged.", integration, p.pull.Number, p.pull.URL))
	if to.conflicted {
		r.add(fmt.Sprintf("That pull request conflicts with %s. Comment `%s` there to see why.", integration, command.Sync.Invocation()))
	}
}
