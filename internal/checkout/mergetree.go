package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// ErrConflict says that git cannot merge two snapshots.
var ErrConflict = errors.New("the branches conflict")

// HasMerge reports whether any commit that head has and base lacks is a merge. A merge in progress counts.
func (c *Checkout) HasMerge(ctx context.Context, base, head contract.Snapshot) (bool, error) {
	if len(c.parentsOf(ctx, head)) > 1 {
		return true, nil
	}
	out, err := c.git(ctx, "rev-list", "--merges", "--max-count=1", head.Commit(), "^"+base.Commit(), "--")
	return len(out) > 0, err
}

// parentsOf returns the commits that a snapshot rests on. In the middle of a merge, a work tree has two.
func (c *Checkout) parentsOf(ctx context.Context, snap contract.Snapshot) []string {
	parents := []string{snap.Commit()}
	if _, ok := snap.(*workTree); ok {
		if merging, err := c.Commit(ctx, "MERGE_HEAD"); err == nil {
			parents = append(parents, merging.Commit())
		}
	}
	return parents
}

// A Scratch is a view of a checkout whose new git objects go to a temporary directory.
// So it changes nothing in the clone, and works where a sandbox makes .git read-only.
type Scratch struct {
	*Checkout
	dir    string
	gitDir string
}

// Scratch returns a new view of the checkout. The caller must close it.
func (c *Checkout) Scratch(ctx context.Context) (*Scratch, error) {
	out, err := c.git(ctx, "rev-parse", "--path-format=absolute", "--git-dir", "--git-path", "objects")
	if err != nil {
		return nil, err
	}
	gitDir, objects, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	dir, err := os.MkdirTemp("", "stateward-merge-")
	if err != nil {
		return nil, err
	}
	env := []string{"GIT_OBJECT_DIRECTORY=" + filepath.Join(dir, "objects")}
	s := &Scratch{Checkout: &Checkout{Root: c.Root, env: env}, dir: dir, gitDir: gitDir}
	err = errors.Join(
		os.Mkdir(filepath.Join(dir, "empty"), 0o700),
		os.MkdirAll(filepath.Join(dir, "objects", "info"), 0o700),
		os.WriteFile(filepath.Join(dir, "objects", "info", "alternates"), []byte(objects+"\n"), 0o600),
	)
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close removes the temporary directory. The view's snapshots cannot be read after that.
func (s *Scratch) Close() {
	s.sizes.stop()
	s.contents.stop()
	_ = os.RemoveAll(s.dir) // What is left behind is only a temporary file.
}

// Merge returns the commit that merging head into tip would make, or [ErrConflict].
// Head may be a work tree with uncommitted edits. It needs git 2.38.
//
// It merges as GitHub does: as plain text, whatever merge drivers the attributes name.
func (s *Scratch) Merge(ctx context.Context, tip, head contract.Snapshot) (contract.Snapshot, error) {
	headID := head.Commit()
	if _, ok := head.(*workTree); ok {
		var err error
		if headID, err = s.commitWorkTree(ctx, head); err != nil {
			return nil, err
		}
	}
	// With an empty work tree and no index, git finds no .gitattributes.
	// The settings are for the attributes that are kept elsewhere.
	empty := filepath.Join(s.dir, "empty")
	plain := s.with("GIT_DIR="+s.gitDir, "GIT_WORK_TREE="+empty, "GIT_INDEX_FILE="+filepath.Join(s.dir, "no-index"))
	plain.Root = empty
	tree, err := plain.git(ctx,
		"-c", "core.attributesFile="+os.DevNull, "-c", "merge.default=text", "-c", "merge.renormalize=false",
		"-c", "merge.stateward.driver=git merge-file %A %O %B",
		"merge-tree", "--write-tree", "--no-messages", tip.Commit(), headID)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, ErrConflict
	}
	if err != nil {
		return nil, err
	}
	merged, err := s.commitTree(ctx, tree, tip.Commit(), headID)
	if err != nil {
		return nil, err
	}
	return s.snapshotOf(merged), nil
}

// commitWorkTree commits the files on disk by way of a copy of the index, and returns the commit's id.
func (s *Scratch) commitWorkTree(ctx context.Context, work contract.Snapshot) (string, error) {
	index := filepath.Join(s.dir, "index")
	if err := copyIndex(filepath.Join(s.gitDir, "index"), index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	staging := s.with("GIT_INDEX_FILE=" + index)
	add := append([]string{"-c", "core.splitIndex=false", "-c", "core.safecrlf=false"}, s.addCommand("--all")...)
	if _, err := staging.git(ctx, add...); err != nil {
		return "", err
	}
	tree, err := staging.git(ctx, "-c", "core.splitIndex=false", "write-tree")
	if err != nil {
		return "", err
	}
	return s.commitTree(ctx, tree, s.parentsOf(ctx, work)...)
}

// copyIndex keeps the file's time too, by which git knows which of its entries it must not trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// commitTree makes a commit of a tree whose id git has printed, and returns the commit's id.
func (s *Scratch) commitTree(ctx context.Context, tree []byte, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "Test merge", strings.TrimSpace(string(tree))}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	author := s.with("GIT_AUTHOR_NAME=stateward", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=stateward", "GIT_COMMITTER_EMAIL=")
	out, err := author.git(ctx, args...)
	return strings.TrimSpace(string(out)), err
}

// with returns a checkout that runs git with more environment variables.
func (s *Scratch) with(env ...string) *Checkout {
	return &Checkout{Root: s.Root, env: slices.Concat(s.env, env)}
}
