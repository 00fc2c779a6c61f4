package dispatch

import (
	"context"
	"errors"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
)

// branches holds the repository's branches, each as it was when a round first read it.
type branches struct {
	*Dispatcher
	rejections map[string]error // why each branch that rejected a commit did so

	tips      map[string]*tip      // the value is nil for a branch that does not exist
	targets   map[*thread][]target // see [branches.targetsOf]
	openPulls []api.Pull           // nil until they are listed
	standing  *target              // nil until the standing branch is needed
}

func (d *Dispatcher) newBranches(rejections map[string]error) *branches {
	return &branches{Dispatcher: d, rejections: rejections, tips: make(map[string]*tip), targets: make(map[*thread][]target)}
}

// A tip is a branch's last commit.
type tip struct {
	contract.Snapshot
	citations   map[int64]string // the comments that its documents cite, with their fingerprints
	latestCited int64            // the newest of those comments
}

func (t *tip) cites(comment int64) bool { return t.citations[comment] != "" }

// A roundRepository shows the formats each branch as the round has read it.
type roundRepository struct {
	contract.Repository
	tips map[string]*tip
}

func (r roundRepository) Branch(ctx context.Context, name string) (contract.Snapshot, error) {
	if known := r.tips[name]; known != nil {
		return known.Snapshot, nil
	}
	return r.Repository.Branch(ctx, name)
}

// A target is a branch that a thread's commits may go to. It is the branch of the
// thread's own pull request, the standing branch or the integration branch.
type target struct {
	branch string
	tip    *tip

	pull    *api.Pull // set for the branch of the thread's own pull request
	changed []string  // the files that this pull request changes

	// These are set together with pull: the tip of its base branch, and where the two parted.
	baseTip, mergeBase contract.Snapshot

	standing *standingBranch // set for the standing branch, but never together with pull
}

// concerns reports whether a command about some documents belongs on the target.
// A pull request's branch takes the command only if it already changes one of them.
func (to target) concerns(documents []string) bool {
	return to.pull == nil || slices.ContainsFunc(documents, func(path string) bool { return slices.Contains(to.changed, path) })
}

// targetsOf returns the branches that a thread's commits may go to, best first.
func (b *branches) targetsOf(ctx context.Context, t *thread) ([]target, error) {
	if targets, known := b.targets[t]; known {
		return targets, nil
	}
	targets, err := b.sharedTargets(ctx)
	if err != nil {
		return nil, err
	}
	own, err := b.ownTarget(ctx, t)
	if err != nil {
		return nil, err
	}
	if own != nil {
		targets = slices.Insert(targets, 0, *own)
	}
	b.targets[t] = targets

	// Since we read the thread, another dispatcher may have refused our first
	// comment and then committed a later one, after which the first would succeed.
	// It replied before it committed, so reading the thread again finds the refusal.
	if slices.ContainsFunc(targets, func(to target) bool { return to.tip.latestCited > t.pending[0].ID }) {
		return targets, t.refresh(ctx)
	}
	return targets, nil
}

// sharedTargets returns the branches that any thread's commits may go to, best first.
// The last is the integration branch. If that does not exist, there are none.
func (b *branches) sharedTargets(ctx context.Context) ([]target, error) {
	integration, err := b.tipOf(ctx, b.integration)
	if err != nil || integration == nil {
		return nil, err
	}
	standing, err := b.standingTarget(ctx, integration)
	if err != nil {
		return nil, err
	}
	last := target{branch: b.integration, tip: integration}
	if standing == nil {
		return []target{last}, nil
	}
	return []target{*standing, last}, nil
}

// ownTarget returns the branch of a thread's pull request, or nil if there is none that we can commit to.
func (b *branches) ownTarget(ctx context.Context, t *thread) (*target, error) {
	if !t.isPull {
		return nil, nil
	}
	pull, err := b.github.Pull(ctx, t.number)
	if err != nil || !pull.Open || pull.Fork {
		return nil, err
	}
	head, err := b.tipOf(ctx, pull.Head)
	if err != nil || head == nil {
		return nil, err
	}
	base, err := b.tipOf(ctx, pull.Base)
	if err != nil || base == nil {
		return nil, err
	}
	mergeBase, err := b.github.MergeBase(ctx, base, head)
	if errors.Is(err, contract.ErrNoCommit) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	changed, err := b.github.Diff(ctx, mergeBase, head)
	if err != nil {
		return nil, err
	}
	return &target{branch: pull.Head, tip: head, pull: &pull, changed: changed, baseTip: base.Snapshot, mergeBase: mergeBase}, nil
}

// tipOf returns a branch's tip, or nil if the branch does not exist.
func (b *branches) tipOf(ctx context.Context, branch string) (*tip, error) {
	if t, known := b.tips[branch]; known {
		return t, nil
	}
	snap, err := b.github.Branch(ctx, branch)
	if errors.Is(err, contract.ErrNoCommit) {
		b.tips[branch] = nil
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	t, err := b.newTip(ctx, snap)
	if err != nil {
		return nil, err
	}
	b.tips[branch] = t
	return t, nil
}

func (b *branches) newTip(ctx context.Context, snap contract.Snapshot) (*tip, error) {
	citations, err := b.formats.Citations(ctx, snap)
	if err != nil {
		return nil, err
	}
	t := &tip{Snapshot: snap, citations: citations}
	for id := range citations {
		t.latestCited = max(t.latestCited, id)
	}
	return t, nil
}

// listOpenPulls fills in b.openPulls. A token that may not see pull requests finds none.
func (b *branches) listOpenPulls(ctx context.Context) error {
	if b.openPulls != nil {
		return nil
	}
	pulls, err := b.github.OpenPulls(ctx)
	if err != nil && !api.Permanent(err) {
		return err
	}
	b.openPulls = pulls
	return nil
}

// push commits edits to a target.
func (b *branches) push(ctx context.Context, to target, message string, edits []contract.Edit) (contract.Snapshot, error) {
	if to.pull == nil {
		b.dashboardStale = true
	}
	if to.standing != nil && to.standing.isNew {
		return b.github.StartBranch(ctx, to.branch, to.tip, message, edits)
	}
	return b.github.Push(ctx, to.branch, to.tip, message, edits)
}

// conflictingPulls returns the open pull requests into a branch that change a file which we have just edited there.
func (b *branches) conflictingPulls(ctx context.Context, branch string, edits []contract.Edit) []api.Pull {
	const maxPulls = 30 // each costs a request
	var candidates []api.Pull
	for _, p := range b.openPulls {
		if p.Base == branch && len(candidates) < maxPulls {
			candidates = append(candidates, p)
		}
	}
	files := make([]string, len(edits))
	for i, e := range edits {
		files[i] = e.Path
	}
	return b.github.PullsChanging(ctx, candidates, files)
}
