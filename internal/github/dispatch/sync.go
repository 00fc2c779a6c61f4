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
	"github.com/stateward/stateward/internal/github/repo"
	"github.com/stateward/stateward/render"
)

const byHand = "merge in a checkout, where `stateward resolve` takes care of the state"

// sync merges a pull request's base into its branch, and returns the reply.
func (t *thread) sync(ctx context.Context, e *errand) (*reply, error) {
	for races := 0; ; races++ {
		r, err := t.trySync(ctx, e)
		refusal, refused := errors.AsType[*contract.Refusal](err)
		faults, faulty := errors.AsType[contract.Problems](err)
		switch {
		case refused:
		case faulty:
			refusal = contract.Refuse("%v", faults)
		case errors.Is(err, api.ErrConflict):
			refusal = contract.Refuse("files other than the state conflict, and I only merge that; %s", byHand)
		case errors.Is(err, api.ErrForbidden), errors.Is(err, api.ErrRefused), errors.Is(err, api.ErrContent):
			refusal = contract.Refuse("I could not %v; or %s", err, byHand)
		case errors.Is(err, api.ErrMoved) && races < maxRaces:
			if err := backOff(ctx, races); err != nil {
				return nil, err
			}
			continue
		default:
			return r, err
		}
		return t.refusalReply(refusal, nil), nil
	}
}

func (t *thread) trySync(ctx context.Context, e *errand) (*reply, error) {
	pull, err := t.syncable(ctx, e.Comment)
	if err != nil {
		return nil, err
	}
	m, err := newBranches(t.Dispatcher, nil).mergeOf(ctx, pull.Base, pull.Head)
	if errors.Is(err, contract.ErrNoCommit) {
		return nil, contract.Refuse("this branch and %s have no history in common", pull.Base)
	}
	if err != nil {
		return nil, err
	}
	if pull.HeadSHA = m.Work.Commit(); m.Base.Commit() == m.Trunk.Commit() {
		return &reply{outcome: receipt.Recalled, newHead: &pull, blocks: []string{
			fmt.Sprintf("This branch has all of %s, as of %s.", render.Code(pull.Base), t.linkCommit(m.Work)),
		}}, nil
	}

	m.Settle = e.script.Settles()
	merged, err := t.Repo.Formats.Merge(ctx, m)
	if err != nil {
		return nil, err
	}
	if len(merged.Conflicts) > 0 {
		return conflictReply(merged.Conflicts), nil
	}
	head, err := t.join(ctx, pull.Head, m, merged, strconv.FormatInt(e.ID, 10), fmt.Sprintf("Asked for in comment %d.", e.ID))
	if err != nil {
		return nil, err
	}
	pull.HeadSHA = head.Commit()
	r := &reply{outcome: receipt.Done, newHead: &pull}
	r.add(fmt.Sprintf("Merged %s into this branch in %s. Pull before you push again.", render.Code(pull.Base), t.linkCommit(head)))
	if len(merged.Settled) > 0 {
		r.add("Settled:")
		r.addList(merged.Settled)
	}
	return r, nil
}

// syncable returns the thread's pull request, or the refusal to write to its branch for a comment's author.
//
// Whoever opens a pull request chooses its base, and so what a sync brings in.
// That must not carry anything past rules that we may bypass and they may not.
func (t *thread) syncable(ctx context.Context, c api.Comment) (api.Pull, error) {
	if !t.isPull {
		return api.Pull{}, contract.Refuse("this is an issue; post it on the pull request that needs it")
	}
	pull, err := t.Repo.Pull(ctx, t.number)
	switch {
	case err != nil:
		return pull, err
	case !pull.Open:
		return pull, contract.Refuse("this pull request is closed")
	case pull.Fork:
		return pull, contract.Refuse("I cannot write to a fork; %s", byHand)
	case t.Repo.Trusts(pull.Head):
		return pull, contract.Refuse("whatever is on %s counts as decided, so I merge nothing into it; start a branch from it, and propose and sync that", pull.Head)
	}
	if protected, err := t.Repo.Protected(ctx, pull.Head); err != nil || !protected {
		return pull, err
	}
	err = t.Repo.Authorize(ctx, c, contract.Owners)
	if errors.As(err, new(repo.Denial)) || errors.As(err, new(repo.Misconfiguration)) {
		err = contract.Refuse("%s is protected, so only an owner can have me merge into it", pull.Head)
	}
	return pull, err
}

// mergeOf returns the merge of a trunk into a work branch, as they now are.
func (b *branches) mergeOf(ctx context.Context, trunk, work string) (m contract.Merge, err error) {
	m.TrunkName = trunk
	if m.Trunk, err = b.Repo.Branch(ctx, trunk); err != nil {
		return m, err
	}
	if m.Work, err = b.Repo.Branch(ctx, work); err != nil {
		return m, err
	}
	m.Base, err = b.Repo.MergeBase(ctx, m.Trunk, m.Work)
	return m, err
}

// join commits a merge. Its message names no branch, since that is text that a person typed.
func (d *Dispatcher) join(ctx context.Context, branch string, m contract.Merge, merged contract.Merged, key, why string) (contract.Snapshot, error) {
	return d.Repo.Merge(ctx, api.Merge{
		Branch: branch, Work: m.Work, Trunk: m.Trunk, Edits: merged.Edits, Key: key,
		Message: fmt.Sprintf("%s: merge the base branch\n\n%s\n", d.prefix("stateward"), why),
	})
}

func conflictReply(conflicts []string) *reply {
	r := &reply{outcome: receipt.Refused}
	r.add("**Nothing was changed:** the two branches took the state different ways.")
	r.addList(conflicts)
	r.add("An owner can take a decision back where it was made, and then a sync goes through. Otherwise post `" + command.Sync.Invocation() + " --settle`: " +
		"the owner's decision stands where one side has it, and elsewhere the base branch does. To choose one by one, " + byHand + ".")
	return r
}
