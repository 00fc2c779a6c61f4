package checkout

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/stateward/stateward/internal/contract"
)

// A diffCache holds the diffs from other commits to one snapshot, by the other commit's id. Each is a function
// that waits for the changed paths. Every format asks for the same diff, and the cache lets git run only once.
type diffCache map[string]func() ([]string, error)

// Diff implements [contract.Repository]. A work tree's untracked files count
// as changed, unless git ignores them.
func (c *Checkout) Diff(ctx context.Context, from, to contract.Snapshot) ([]string, error) {
	paths, err := c.StartDiff(ctx, from, to)()
	return slices.Clone(paths), err
}

// StartDiff starts a [Checkout.Diff] in the background, unless it has been started already.
// It returns a function that waits for the result.
func (c *Checkout) StartDiff(ctx context.Context, from, to contract.Snapshot) (wait func() ([]string, error)) {
	var cache diffCache
	if w, ok := to.(*workTree); ok {
		cache = w.diffs
	} else {
		cache = to.(*commit).diffs
	}
	if started := cache[from.Commit()]; started != nil {
		return started
	}
	wait = sync.OnceValues(func() ([]string, error) { return c.changedPaths(ctx, from, to) })
	cache[from.Commit()] = wait
	go wait() //nolint:errcheck // whoever waits gets the error
	return wait
}

// changedPaths asks git for the paths that differ, and returns them sorted.
func (c *Checkout) changedPaths(ctx context.Context, from, to contract.Snapshot) ([]string, error) {
	args := []string{"diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--relative", from.Commit()}
	var background errgroup.Group
	var files listing
	if w, ok := to.(*workTree); ok {
		// git diff leaves out untracked files, so a second git lists them at the same time.
		background.Go(func() (err error) {
			files, err = w.files(ctx)
			return err
		})
	} else {
		args = append(args, to.Commit())
	}
	out, diffErr := c.git(ctx, append(args, "--")...)
	listErr := background.Wait()
	paths := append(records(out), files.untracked...)
	slices.Sort(paths)
	return slices.Compact(paths), cmp.Or(diffErr, listErr)
}
