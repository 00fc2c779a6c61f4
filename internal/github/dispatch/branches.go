package dispatch

import (
	"context"
	"errors"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
)

// branches is the repository's branches, each as it was when a round first looked.
type branches struct {
	*Dispatcher
	tips     map[string]*tip  // nil for a branch that does not exist
	refusing map[string]error // those that have turned a commit away, and why
	open     []api.Pull       // nil until they are listed
	standing *target          // nil until one is needed
}

func newBranches(d *Dispatcher, refusing map[string]error) *branches {
	return &branches{Dispatcher: d, refusing: refusing, tips: map[string]*tip{}}
}

// A tip is a branch's last commit.
type tip struct {
	contract.Snapshot
	cited  map[int64]string
	latest int64 // of the cited comments
}

// A target is a branch that a thread's commits may go to.
type target struct {
	branch string
	tip    *tip

	pull    *api.Pull // if it is the branch of the thread's pull request
	changed []string  // what that pull request changes

	*standing // if it is the branch of the standing pull request, and the thread is another
}

// concerns reports whether a command about the documents belongs on the
// target. A pull request's branch takes it only if it already changes one.
func (to target) concerns(documents []string) bool {
	return to.pull == nil || slices.ContainsFunc(documents, func(path string) bool { return slices.Contains(to.changed, path) })
}

func (b *branches) tip(ctx context.Context, branch string) (*tip, error) {
	if t, ok := b.tips[branch]; ok {
		return t, nil
	}
	snap, err := b.Repo.Branch(ctx, branch)
	if errors.Is(err, contract.ErrNoCommit) {
		b.tips[branch] = nil
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	t, err := b.tipAt(ctx, snap)
	if err == nil {
		b.tips[branch] = t
	}
	return t, err
}

func (b *branches) tipAt(ctx context.Context, snap contract.Snapshot) (t *tip, err error) {
	t = &tip{Snapshot: snap}
	if t.cited, err = b.Repo.Formats.Citations(ctx, snap); err != nil {
		return nil, err
	}
	for id := range t.cited {
		t.latest = max(t.latest, id)
	}
	return t, nil
}

// openPulls returns the open pull requests. A token that may not see them sees none.
func (b *branches) openPulls(ctx context.Context) (_ []api.Pull, err error) {
	if b.open == nil {
		if b.open, err = b.Repo.OpenPulls(ctx); err != nil && !api.Permanent(err) {
			b.open = nil
			return nil, err
		}
	}
	return b.open, nil
}

// shared returns the branches that any commit may go to, best first. The last is the integration branch.
func (b *branches) shared(ctx context.Context) ([]target, error) {
	integration, err := b.tip(ctx, b.Repo.Integration)
	if integration == nil {
		return []target{}, err
	}
	targets := []target{{branch: b.Repo.Integration, tip: integration}}
	standing, err := b.standingTarget(ctx, integration)
	if standing != nil {
		targets = slices.Insert(targets, 0, *standing)
	}
	return targets, err
}

// push commits edits to a target.
func (b *branches) push(ctx context.Context, to target, message string, edits []contract.Edit) (contract.Snapshot, error) {
	b.changed = b.changed || to.pull == nil
	if to.standing != nil && to.fresh {
		return b.Repo.StartBranch(ctx, to.branch, to.tip, message, edits)
	}
	return b.Repo.Push(ctx, to.branch, to.tip, message, edits)
}

// conflicting returns the open pull requests into a branch that change a file which we have just edited there.
func (b *branches) conflicting(ctx context.Context, branch string, edits []contract.Edit) []api.Pull {
	const most = 30 // each costs a request
	into := slices.DeleteFunc(slices.Clone(b.open), func(p api.Pull) bool { return p.Base != branch })
	files := make([]string, len(edits))
	for i, e := range edits {
		files[i] = e.Path
	}
	return b.Repo.PullsChanging(ctx, into[:min(most, len(into))], files)
}

// targets returns the branches that a thread's commits may go to, best first.
func (b *branches) targets(ctx context.Context, t *thread) ([]target, error) {
	targets, err := b.shared(ctx)
	if err != nil || !t.isPull {
		return targets, err
	}

	pull, err := b.Repo.Pull(ctx, t.number)
	if err != nil || !pull.Open || pull.Fork {
		return targets, err
	}
	own := target{branch: pull.Head, pull: &pull}
	if own.tip, err = b.tip(ctx, pull.Head); own.tip == nil {
		return targets, err
	}
	base, err := b.tip(ctx, pull.Base)
	if base == nil {
		return targets, err
	}
	fork, err := b.Repo.MergeBase(ctx, base, own.tip)
	if errors.Is(err, contract.ErrNoCommit) {
		return targets, nil
	}
	if err == nil {
		own.changed, err = b.Repo.Diff(ctx, fork, own.tip)
	}
	return slices.Insert(targets, 0, own), err
}
