package dispatch

import (
	"context"
	"errors"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/hub"
	"github.com/stateward/stateward/internal/site"
)

// branches is the repository's branches, each as it was when a round first looked.
type branches struct {
	site     *site.Site
	tips     map[string]*tip  // nil for a branch that does not exist
	refusing map[string]error // those that have turned a commit away, and why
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

	pull    *hub.Pull // if it is the branch of the thread's pull request
	changed []string  // what that pull request changes
}

// concerns reports whether a command about the documents belongs on the
// target. A pull request's branch takes it only if it already changes one.
func (to target) concerns(documents []string) bool {
	return to.pull == nil || slices.ContainsFunc(documents, func(path string) bool { return slices.Contains(to.changed, path) })
}

func (b branches) tip(ctx context.Context, branch string) (*tip, error) {
	if t, ok := b.tips[branch]; ok {
		return t, nil
	}
	snap, err := b.site.Branch(ctx, branch)
	if errors.Is(err, contract.ErrNoCommit) {
		b.tips[branch] = nil
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	t := &tip{Snapshot: snap}
	if t.cited, err = b.site.Contract.Citations(ctx, snap); err != nil {
		return nil, err
	}
	for id := range t.cited {
		t.latest = max(t.latest, id)
	}
	b.tips[branch] = t
	return t, nil
}

// targets returns the branches that a thread's commits may go to, best first.
func (b branches) targets(ctx context.Context, t *thread) ([]target, error) {
	integration, err := b.tip(ctx, b.site.Integration)
	targets := []target{}
	if integration != nil {
		targets = append(targets, target{branch: b.site.Integration, tip: integration})
	}
	if err != nil || !t.isPull {
		return targets, err
	}

	pull, err := b.site.Pull(ctx, t.number)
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
	fork, err := b.site.MergeBase(ctx, base, own.tip)
	if errors.Is(err, contract.ErrNoCommit) {
		return targets, nil
	}
	if err == nil {
		own.changed, err = b.site.Diff(ctx, fork, own.tip)
	}
	return slices.Insert(targets, 0, own), err
}
