package checkout

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/stateward/stateward/internal/contract"
)

// diffCache are what a snapshot differs in, by the commit that it is compared with. Each contract asks, and git is asked once.
type diffCache map[string]func() ([]string, error)

// Diff implements [contract.Repository]. A work tree's untracked files count
// as changed, unless git ignores them.
func (c *Checkout) Diff(ctx context.Context, from, to contract.Snapshot) ([]string, error) {
	paths, err := c.StartDiff(ctx, from, to)()
	return slices.Clone(paths), err
}

// StartDiff sets git to work on a [Checkout.Diff], and returns the way to wait for it.
func (c *Checkout) StartDiff(ctx context.Context, from, to contract.Snapshot) (wait func() ([]string, error)) {
	w, _ := to.(*workTree)
	var known diffCache
	if w != nil {
		known = w.diffs
	} else {
		known = to.(*commit).diffs
	}
	if wait = known[from.Commit()]; wait != nil {
		return wait
	}
	wait = sync.OnceValues(func() ([]string, error) {
		args := []string{"diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--relative", from.Commit()}
		var meanwhile errgroup.Group
		var files listing
		if w != nil {
			meanwhile.Go(func() (err error) { files, err = w.files(ctx); return err })
		} else {
			args = append(args, to.Commit())
		}
		out, err := c.git(ctx, append(args, "--")...)
		err = cmp.Or(err, meanwhile.Wait())
		return slices.Compact(slices.Sorted(slices.Values(append(records(out), files.untracked...)))), err
	})
	known[from.Commit()] = wait
	go wait() //nolint:errcheck // whoever waits gets the error
	return wait
}
