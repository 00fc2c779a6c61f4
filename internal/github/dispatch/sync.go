package dispatch

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
	"github.com/stateward/stateward/render"
)

// inCheckout is the way out when we cannot merge. It promises no more than `stateward resolve` does for any file.
const inCheckout = "merge in a checkout, where `stateward resolve` merges the states that it can and lists the files that are left"

// sync merges a pull request's base into its branch, and returns the reply.
// It tries again itself if it loses a race, so its error is never [api.ErrMoved].
func (t *thread) sync(ctx context.Context, c *pendingComment) (*reply, error) {
	for attempt := 1; ; attempt++ {
		r, err := t.trySync(ctx, c)
		if refusal := syncRefusal(err); refusal != nil {
			return t.refusalReply(refusal), nil
		}
		if !errors.Is(err, api.ErrMoved) {
			return r, err
		}
		if attempt > maxLostMerges {
			return t.refusalReply(contract.Refuse("I tried to merge %d times (%v); post it again, or %s", attempt, err, inCheckout)), nil
		}
		if err := backOff(ctx, attempt); err != nil {
			return nil, err
		}
	}
}

// syncRefusal returns what to say about an error of a sync, or nil if trying again may help.
func syncRefusal(err error) *contract.Refusal {
	if refusal, ok := errors.AsType[*contract.Refusal](err); ok {
		return refusal
	}
	if problems, ok := errors.AsType[contract.Problems](err); ok {
		return contract.Refuse("%v", problems)
	}
	if errors.Is(err, api.ErrConflict) {
		return contract.Refuse("the branches conflict in files that I cannot merge; merge in a checkout, and edit those files by hand")
	}
	if isRejection(err) {
		return contract.Refuse("I could not %v; or %s", err, inCheckout)
	}
	return nil
}

func (t *thread) trySync(ctx context.Context, c *pendingComment) (*reply, error) {
	pull, err := t.syncable(ctx, c.Comment)
	if err != nil {
		return nil, err
	}
	m, err := t.mergeOf(ctx, pull.Base, pull.Head)
	if errors.Is(err, contract.ErrNoCommit) {
		return nil, contract.Refuse("this branch and %s have no history in common", pull.Base)
	}
	if err != nil {
		return nil, err
	}
	if m.Base.Commit() == m.Trunk.Commit() {
		pull.HeadSHA = m.Work.Commit()
		r := &reply{status: receipt.Recalled, ownPull: &pull}
		r.add(fmt.Sprintf("This branch has all of %s, as of %s.", render.Code(pull.Base), t.linkCommit(pull.HeadSHA)))
		return r, nil
	}

	earlier, err := t.findSync(ctx, m, c)
	if err != nil {
		return nil, err
	}
	if earlier != "" {
		pull.HeadSHA = m.Work.Commit()
		r := &reply{status: receipt.Recalled, ownPull: &pull}
		r.add(fmt.Sprintf("Merged %s into this branch in %s.", render.Code(pull.Base), t.linkCommit(earlier)))
		return r, nil
	}

	m.Settle = c.script.Settles()
	merged, err := t.formats.Merge(ctx, m)
	if err != nil {
		return nil, err
	}
	if len(merged.Conflicts) > 0 {
		return conflictReply(merged.Conflicts), nil
	}
	head, err := t.commitMerge(ctx, pull.Head, m, merged, strconv.FormatInt(c.ID, 10), askedFor(c))
	if err != nil {
		return nil, err
	}
	pull.HeadSHA = head.Commit()
	r := &reply{status: receipt.Done, ownPull: &pull}
	r.add(fmt.Sprintf("Merged %s into this branch in %s. Pull before you push again.", render.Code(pull.Base), t.linkCommit(pull.HeadSHA)))
	if len(merged.Settled) > 0 {
		r.add("Settled:")
		r.addList(merged.Settled)
	}
	return r, nil
}

// askedFor returns the last line of the message of a sync's commit.
func askedFor(c *pendingComment) string { return fmt.Sprintf("Asked for in comment %d.", c.ID) }

// findSync returns the commit that a comment's sync has made, or "". There is one if its reply could not be posted.
func (t *thread) findSync(ctx context.Context, m contract.Merge, c *pendingComment) (string, error) {
	log, err := t.github.Log(ctx, m.Trunk.Commit(), m.Work.Commit())
	for _, commit := range log {
		if hasLastLine(commit, askedFor(c)) {
			return commit.SHA, nil
		}
	}
	return "", err
}

// syncable returns the thread's pull request, or a refusal if the comment's author may not have us write to its branch.
//
// Whoever opens a pull request chooses its base, and so what a sync brings in.
// We may be allowed to bypass a branch's rules, and must not do so for someone who is not.
func (t *thread) syncable(ctx context.Context, c api.Comment) (api.Pull, error) {
	if !t.isPull {
		return api.Pull{}, contract.Refuse("this is an issue; post it on the pull request that needs it")
	}
	pull, err := t.github.Pull(ctx, t.number)
	switch {
	case err != nil:
		return pull, err
	case !pull.Open:
		return pull, contract.Refuse("this pull request is closed")
	case pull.Fork:
		return pull, contract.Refuse("I cannot write to a fork; %s", inCheckout)
	case t.github.Trusts(pull.Head):
		return pull, contract.Refuse("whatever is on %s counts as decided, so I merge nothing into it; "+
			"start a branch from it, and propose and sync that", pull.Head)
	}
	if protected, err := t.github.Protected(ctx, pull.Head); err != nil || !protected {
		return pull, err
	}
	err = t.github.Authorize(ctx, c, contract.Owners)
	if isNotAllowed(err) {
		err = contract.Refuse("%s is protected, so only an owner can have me merge into it", pull.Head)
	}
	return pull, err
}

// mergeOf returns the merge of a trunk into a work branch, as they now are.
func (d *Dispatcher) mergeOf(ctx context.Context, trunk, work string) (m contract.Merge, err error) {
	m.TrunkName = trunk
	if m.Trunk, err = d.github.Branch(ctx, trunk); err != nil {
		return m, err
	}
	if m.Work, err = d.github.Branch(ctx, work); err != nil {
		return m, err
	}
	m.Base, err = d.github.MergeBase(ctx, m.Trunk, m.Work)
	return m, err
}

// commitMerge commits a merge. The key is that of [api.Merge], and why is the body of the message.
// The message names no branch, since that is text that a person typed.
func (d *Dispatcher) commitMerge(
	ctx context.Context, branch string, m contract.Merge, merged contract.Merged, key, why string,
) (contract.Snapshot, error) {
	return d.github.Merge(ctx, api.Merge{
		Branch: branch, Work: m.Work, Trunk: m.Trunk, Edits: merged.Edits, Key: key,
		Message: fmt.Sprintf("%s: merge the base branch\n\n%s\n", d.commitPrefix("stateward"), why),
	})
}

func conflictReply(conflicts []string) *reply {
	r := &reply{status: receipt.Refused}
	r.add("**Nothing was changed:** the two branches took the state different ways.")
	r.addList(conflicts)
	r.add("An owner can take a decision back where it was made, and then a sync goes through. " +
		"Otherwise post `" + command.Sync.Invocation() + " --settle`: " +
		"the owner's decision stands where one side has it, and elsewhere the base branch does. " +
		"To choose one by one, " + inCheckout + ".")
	return r
}
