package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// A commit is a snapshot of a local commit.
type commit struct {
	checkout *Checkout
	id       string
	dirs     map[string][]contract.Entry // by path
	files    contract.Paths              // nil until one is sought
	diffs    map[string][]string
}

func (c *commit) Commit() string { return c.id }

func (c *commit) List(ctx context.Context, dir contract.Entry) ([]contract.Entry, error) {
	if entries, ok := c.dirs[dir.Path]; ok {
		return entries, nil
	}
	args := []string{"ls-tree", "-z", "--long", "--full-tree", dir.ID}
	if dir.Path == "" {
		args = []string{"ls-tree", "-z", "--long", c.id} // relative to the checkout's root
	}
	out, err := c.checkout.git(ctx, args...)
	if err != nil {
		return nil, err
	}
	var entries []contract.Entry
	for _, record := range records(out) {
		info, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(info)                 // mode, type, id, size
		size, _ := strconv.ParseInt(fields[3], 10, 64) // "-" for a directory
		entries = append(entries, contract.Entry{Path: path.Join(dir.Path, name), Kind: contract.KindOf(fields[0]), Size: size, ID: fields[2]})
	}
	contract.SortEntries(entries)
	c.dirs[dir.Path] = entries
	return entries, nil
}

func (c *commit) Read(ctx context.Context, file contract.Entry) ([]byte, error) {
	return c.checkout.git(ctx, "cat-file", "blob", file.ID)
}

func (c *commit) Find(ctx context.Context, suffix string) ([]string, error) {
	if c.files == nil {
		out, err := c.checkout.git(ctx, "ls-tree", "-r", "-z", "--name-only", c.id)
		if err != nil {
			return nil, err
		}
		c.files = slices.Sorted(slices.Values(records(out)))
	}
	return c.files.Ending(suffix), nil
}

// WorkTree returns the files as they are on disk, laid over head, which may be nil.
func (c *Checkout) WorkTree(head contract.Snapshot) contract.Snapshot {
	w := &workTree{checkout: c, diffs: map[string][]string{}}
	if head != nil {
		w.head = head.Commit()
	}
	return w
}

type workTree struct {
	checkout *Checkout
	head     string
	diffs    map[string][]string
}

func (w *workTree) Commit() string { return w.head }

func (w *workTree) List(_ context.Context, dir contract.Entry) ([]contract.Entry, error) {
	found, err := os.ReadDir(w.checkout.Abs(dir.Path))
	if err != nil {
		return nil, err
	}
	entries := make([]contract.Entry, 0, len(found))
	for _, f := range found {
		info, err := f.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue // another writer's temporary file
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, contract.Entry{Path: path.Join(dir.Path, f.Name()), Kind: kindOf(info.Mode()), Size: info.Size()})
	}
	return entries, nil
}

// Find asks git, and walks the directories only where that cannot be done.
func (w *workTree) Find(ctx context.Context, suffix string) ([]string, error) {
	out, err := w.checkout.git(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", "*"+suffix)
	found := records(out)
	if err != nil {
		err = fs.WalkDir(os.DirFS(w.checkout.Root), ".", func(name string, e fs.DirEntry, err error) error {
			if err != nil || e.IsDir() && (e.Name() == ".git" || e.Name() == "node_modules") {
				return fs.SkipDir
			}
			if !e.IsDir() && strings.HasSuffix(name, suffix) {
				found = append(found, name)
			}
			return nil
		})
	}
	slices.Sort(found)
	return slices.Compact(found), err
}

func kindOf(mode fs.FileMode) contract.Kind {
	switch mode.Type() {
	case 0:
		return contract.File
	case fs.ModeDir:
		return contract.Dir
	case fs.ModeSymlink:
		return contract.Symlink
	default:
		return contract.Other
	}
}

func (w *workTree) Read(_ context.Context, file contract.Entry) ([]byte, error) {
	if file.Kind == contract.Symlink {
		target, err := os.Readlink(w.checkout.Abs(file.Path))
		return []byte(filepath.ToSlash(target)), err
	}
	return os.ReadFile(w.checkout.Abs(file.Path))
}
