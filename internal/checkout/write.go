package checkout

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/gofrs/flock"

	"github.com/stateward/stateward/internal/contract"
)

// Update calls edit with the work tree, and writes the edits that it returns.
//
// It holds a lock throughout, so concurrent updates lose nothing. Every file
// is written in full before any is renamed into place, and they are renamed
// in order: a process that dies leaves each file either old or new, and the
// last one old unless all are new. If a rename fails, those before it are undone.
//
// It refuses to write where a sparse checkout leaves files out.
func (c *Checkout) Update(ctx context.Context, edit func(context.Context, contract.Snapshot) ([]contract.Edit, error)) error {
	work := &workTree{checkout: c, diffs: diffCache{}}
	return c.writeLocked(func() ([]contract.Edit, error) {
		edits, err := edit(ctx, work)
		if err != nil {
			return nil, err
		}
		return edits, work.refuseLeftOut(ctx, edits)
	})
}

// writeLocked takes the checkout's lock, calls edit, and writes the edits that it returns.
func (c *Checkout) writeLocked(edit func() ([]contract.Edit, error)) error {
	lock := c.lock()
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock %s: %w", c.Root, err)
	}
	defer lock.Close()

	edits, err := edit()
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(c.Root)
	if err != nil {
		return err
	}
	defer root.Close()

	for _, e := range edits {
		if e.Remove {
			continue
		}
		defer root.Remove(tempName(e.Path)) //nolint:errcheck // after a rename there is nothing to remove
		if err := writeTemp(root, e); err != nil {
			return fmt.Errorf("write %s: %w", e.Path, err)
		}
	}
	return moveAllIntoPlace(root, edits)
}

// moveAllIntoPlace applies the edits in order. If one fails, it undoes those before it.
func moveAllIntoPlace(root *os.Root, edits []contract.Edit) error {
	undo := make([]contract.Edit, len(edits))
	for i, e := range edits {
		old, err := root.ReadFile(filepath.FromSlash(e.Path))
		undo[i] = contract.Edit{Path: e.Path, Data: old, Remove: errors.Is(err, fs.ErrNotExist)}
		if err := moveIntoPlace(root, e); err != nil {
			return fmt.Errorf("write %s: %w", e.Path, errors.Join(err, restore(root, undo[:i])))
		}
	}
	return nil
}

// moveIntoPlace renames an edit's temporary file to its real name, or removes the file if the edit says so.
func moveIntoPlace(root *os.Root, e contract.Edit) error {
	if e.Remove {
		return root.Remove(filepath.FromSlash(e.Path))
	}
	return root.Rename(tempName(e.Path), filepath.FromSlash(e.Path))
}

// restore puts files back as they were, the last first.
func restore(root *os.Root, undo []contract.Edit) (failures error) {
	for _, e := range slices.Backward(undo) {
		var err error
		if !e.Remove {
			err = writeTemp(root, e)
		}
		if err == nil {
			err = moveIntoPlace(root, e)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// lock returns the checkout's lock. It is on the root directory itself, so
// there is no file to ignore or clean up, and it works where an agent's
// sandbox makes .git read-only. Windows cannot lock a directory.
func (c *Checkout) lock() *flock.Flock {
	if runtime.GOOS == "windows" {
		return flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("stateward-%x.lock", sha256.Sum256([]byte(c.Root)))))
	}
	return flock.New(c.Root, flock.SetFlag(os.O_RDONLY))
}

// tempName returns the name of a file's temporary file. It need not be random, since only the
// holder of the lock uses it. A fixed name lets the next update clear away what a killed one left.
func tempName(name string) string {
	dir, base := filepath.Split(filepath.FromSlash(name))
	return filepath.Join(dir, "."+base+".stateward.tmp")
}

// writeTemp writes an edit to a temporary file beside the real one, with the real one's mode.
func writeTemp(root *os.Root, e contract.Edit) error {
	temp, mode := tempName(e.Path), fs.FileMode(0o644)
	if info, err := root.Lstat(filepath.FromSlash(e.Path)); err == nil {
		mode = info.Mode().Perm()
	}
	if err := root.MkdirAll(filepath.Dir(temp), 0o755); err != nil {
		return err
	}
	if err := root.Remove(temp); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	f, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = f.Write(e.Data)
	return errors.Join(err, f.Chmod(mode), f.Sync(), f.Close())
}
