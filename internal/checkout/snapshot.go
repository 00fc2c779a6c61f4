package checkout

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/stateward/stateward/internal/contract"
)

// A commit is a snapshot of a local commit.
type commit struct {
	checkout *Checkout
	id       string
	dirs     map[string][]contract.Entry // the directories listed so far, by path
	diffs    diffCache

	allFiles func() (contract.Paths, error) // waits for every file's path; nil until git has been asked
}

func (c *commit) Commit() string { return c.id }

func (c *commit) Immutable() bool { return true }

func (c *commit) List(ctx context.Context, dir contract.Entry) ([]contract.Entry, error) {
	if entries, ok := c.dirs[dir.Path]; ok {
		return entries, nil
	}
	// The root has no id. For git, "COMMIT:./" is the tree of the directory that it runs in, which is the checkout's root.
	tree, err := c.checkout.read(ctx, cmp.Or(dir.ID, c.id+":./"))
	if errors.Is(err, errNoObject) && dir.Path == "" {
		return nil, nil // The checkout's root is a subdirectory that this commit does not have.
	}
	if err != nil {
		return nil, err
	}
	entries := parseTree(tree, dir.Path)
	ids := make([]string, len(entries))
	for i, e := range entries {
		ids[i] = e.ID
		if e.Kind == contract.Other {
			ids[i] = tree.id // A submodule's commit is not in this repository, so ask about an object that is.
		}
	}
	objects, err := c.checkout.describe(ctx, ids...)
	if err != nil {
		return nil, err
	}
	for i, o := range objects {
		entries[i].Size = o.size
	}
	contract.SortEntries(entries)
	c.dirs[dir.Path] = entries
	return entries, nil
}

// parseTree reads the entries of a tree: each is a mode, a space, a name, a zero and a binary id.
func parseTree(tree object, dir string) (entries []contract.Entry) {
	idSize := len(tree.id) / 2
	for data := tree.data; ; {
		head, rest, _ := bytes.Cut(data, []byte{0})
		if len(rest) < idSize {
			return entries
		}
		mode, name, _ := strings.Cut(string(head), " ")
		id := hex.EncodeToString(rest[:idSize])
		entries = append(entries, contract.Entry{Path: path.Join(dir, name), Kind: contract.KindOf(mode), ID: id})
		data = rest[idSize:]
	}
}

func (c *commit) Read(ctx context.Context, file contract.Entry) ([]byte, error) {
	blob, err := c.checkout.read(ctx, file.ID)
	return blob.data, err
}

func (c *commit) Find(ctx context.Context, suffix string) ([]string, error) {
	c.checkout.StartListing(ctx, c)
	files, err := c.allFiles()
	return files.Ending(suffix), err
}

// StartListing has git list a commit's files in the background, so that finding some later need not wait as long.
func (c *Checkout) StartListing(ctx context.Context, snap contract.Snapshot) {
	of, isCommit := snap.(*commit)
	if !isCommit || of.allFiles != nil {
		return
	}
	of.allFiles = sync.OnceValues(func() (contract.Paths, error) {
		out, err := c.git(ctx, "ls-tree", "-r", "-z", "--name-only", of.id)
		return slices.Sorted(slices.Values(records(out))), err
	})
	go of.allFiles() //nolint:errcheck // whoever waits gets the error
}

// WorkTree returns a snapshot of the files as they are on disk.
// Head, which may be nil, is the commit that the snapshot reports as its own.
func (c *Checkout) WorkTree(head contract.Snapshot) contract.Snapshot {
	w := &workTree{checkout: c, diffs: diffCache{}}
	if head != nil {
		w.head = head.Commit()
	}
	return w
}

// A workTree is a snapshot of the files on disk, and of those that a sparse checkout leaves out.
type workTree struct {
	checkout *Checkout
	head     string
	diffs    diffCache

	mu     sync.Mutex
	listed *listing // nil until git has been asked

	sparseOnce sync.Once
	leftOut    leftOut
	leftOutErr error
}

// A listing is the files of a work tree that git does not ignore.
type listing struct{ all, untracked contract.Paths }

// files returns the work tree's listing. It asks git only once.
func (w *workTree) files(ctx context.Context) (listing, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.listed != nil {
		return *w.listed, nil
	}
	out, err := w.checkout.git(ctx, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return listing{}, err
	}
	w.listed = new(listing)
	for _, record := range records(out) {
		tag, name, _ := strings.Cut(record, " ")
		w.listed.all = append(w.listed.all, name)
		if tag == "?" {
			w.listed.untracked = append(w.listed.untracked, name)
		}
	}
	return *w.listed, nil
}

func (w *workTree) Commit() string { return w.head }

func (w *workTree) Immutable() bool { return false }

func (w *workTree) List(ctx context.Context, dir contract.Entry) ([]contract.Entry, error) {
	leftOut, err := w.leftOutOf(ctx, dir.Path)
	if err != nil {
		return nil, err
	}
	onDisk, err := w.listDisk(dir)
	if leftOut == nil || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return onDisk, err
	}
	return w.withLeftOut(ctx, onDisk, leftOut)
}

func (w *workTree) listDisk(dir contract.Entry) ([]contract.Entry, error) {
	found, err := os.ReadDir(w.checkout.Abs(dir.Path))
	if err != nil {
		return nil, err
	}
	entries := make([]contract.Entry, 0, len(found))
	for _, f := range found {
		info, err := f.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue // It has just been removed, as another writer's temporary file would be.
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, contract.Entry{Path: path.Join(dir.Path, f.Name()), Kind: kindOf(info.Mode()), Size: info.Size()})
	}
	return entries, nil
}

// Find asks git for the files. If that fails, as it does outside a repository, it walks the directories.
func (w *workTree) Find(ctx context.Context, suffix string) ([]string, error) {
	files, err := w.files(ctx)
	found := files.all.Ending(suffix)
	if err != nil {
		found, err = w.walk(suffix)
	}
	slices.Sort(found)
	return slices.Compact(found), err
}

// walk returns the files whose paths end in suffix. It skips .git, node_modules and directories that cannot be read.
func (w *workTree) walk(suffix string) ([]string, error) {
	var found []string
	err := fs.WalkDir(os.DirFS(w.checkout.Root), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() && (e.Name() == ".git" || e.Name() == "node_modules") {
			return fs.SkipDir
		}
		if !e.IsDir() && strings.HasSuffix(name, suffix) {
			found = append(found, name)
		}
		return nil
	})
	return found, err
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

func (w *workTree) Read(ctx context.Context, file contract.Entry) ([]byte, error) {
	if file.ID != "" { // Only a file that is left out has an id.
		return w.checkout.readVersion(ctx, file.ID)
	}
	if file.Kind == contract.Symlink {
		target, err := os.Readlink(w.checkout.Abs(file.Path))
		return []byte(filepath.ToSlash(target)), err
	}
	return os.ReadFile(w.checkout.Abs(file.Path))
}
