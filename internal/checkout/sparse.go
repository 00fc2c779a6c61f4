package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// A sparse checkout keeps some tracked files off the disk. They are "left out" here. Git counts
// them as unchanged, so a work tree's snapshot has them too, with the content that the index has.

// maybeSparse reports whether the work tree has ever been made sparse.
// It looks at git's files itself, so that other checkouts do not pay for starting git.
func (c *Checkout) maybeSparse() bool {
	top, _ := enclosingRepository(c.Root)
	gitDir := filepath.Join(top, ".git")
	if link, err := os.ReadFile(gitDir); err == nil { // In a linked work tree, .git is a file that names the directory.
		gitDir = strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
		if !filepath.IsAbs(gitDir) {
			gitDir = filepath.Join(top, gitDir)
		}
	}
	_, err := os.Stat(filepath.Join(gitDir, "info", "sparse-checkout"))
	return err == nil
}

// addCommand returns the arguments of a `git add` that also takes files outside a sparse checkout.
func (c *Checkout) addCommand(args ...string) []string {
	if c.maybeSparse() {
		return append([]string{"add", "--sparse"}, args...)
	}
	return append([]string{"add"}, args...)
}

// leftOut holds the files that are left out and the directories above them, by the path of their directory.
// A file's entry has the id of its blob, and no size.
type leftOut map[string][]contract.Entry

// readLeftOut asks git for the files that the checkout leaves out.
func (c *Checkout) readLeftOut(ctx context.Context) (leftOut, error) {
	if !c.maybeSparse() {
		return nil, nil
	}
	out, err := c.git(ctx, "ls-files", "-z", "-t", "--stage")
	entries := leftOut{}
	for _, record := range records(out) {
		info, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(info) // the tag, the mode, the id and the stage
		if fields[0] == "S" {
			entries.add(contract.Entry{Path: name, Kind: contract.KindOf(fields[1]), ID: fields[2]})
		}
	}
	return entries, err
}

func (l leftOut) add(e contract.Entry) {
	dir := parentOf(e.Path)
	if dir != "" && l[dir] == nil {
		l.add(contract.Entry{Path: dir, Kind: contract.Dir})
	}
	l[dir] = append(l[dir], e)
}

// parentOf returns the directory of a path, which is "" for the root.
func parentOf(name string) string {
	dir, _ := path.Split(name)
	return strings.TrimSuffix(dir, "/")
}

// leftOutOf returns the entries of a directory that are left out, whether or not the disk has something of the same name.
func (w *workTree) leftOutOf(ctx context.Context, dir string) ([]contract.Entry, error) {
	w.sparseOnce.Do(func() { w.leftOut, w.leftOutErr = w.checkout.readLeftOut(ctx) })
	return w.leftOut[dir], w.leftOutErr
}

// withLeftOut returns the sorted entries of a directory on disk, together with those of leftOut that it lacks.
func (w *workTree) withLeftOut(ctx context.Context, onDisk, leftOut []contract.Entry) ([]contract.Entry, error) {
	entries := slices.Concat(onDisk, leftOut)
	slices.SortStableFunc(entries, func(a, b contract.Entry) int { return strings.Compare(a.Path, b.Path) })
	entries = slices.CompactFunc(entries, func(a, b contract.Entry) bool { return a.Path == b.Path })

	var files []*contract.Entry
	var ids []string
	for i, e := range entries {
		if e.ID != "" && e.Kind == contract.File {
			files, ids = append(files, &entries[i]), append(ids, e.ID)
		}
	}
	blobs, err := w.checkout.describe(ctx, ids...)
	for i, blob := range blobs {
		files[i].Size = blob.size
	}
	return entries, err
}

// refuseLeftOut returns a [*contract.Refusal] if an edit is to a file or in a directory that
// is left out. `git add` would pass such an edit over, and it would be missing from the commit.
func (w *workTree) refuseLeftOut(ctx context.Context, edits []contract.Edit) error {
	isAbsent := func(name string) bool {
		_, err := os.Lstat(w.checkout.Abs(name))
		return errors.Is(err, fs.ErrNotExist)
	}
	var files, places []string
	for _, edit := range edits {
		dir := parentOf(edit.Path)
		siblings, err := w.leftOutOf(ctx, dir)
		if err != nil {
			return err
		}
		isLeftOut := slices.ContainsFunc(siblings, func(e contract.Entry) bool { return e.Path == edit.Path })
		isOutside := isLeftOut && isAbsent(edit.Path) || siblings != nil && isAbsent(dir)
		if !isOutside {
			continue
		}
		if dir == "" {
			dir = "/" + edit.Path // Only a pattern can leave out a file of the root, and this pattern brings it back.
		}
		files, places = append(files, edit.Path), append(places, dir)
	}
	if files == nil {
		return nil
	}
	slices.Sort(places)
	return contract.Refuse("this sparse checkout leaves out %s, so nothing was written; run `git sparse-checkout add %s` and try again",
		contract.Enumerate(files), strings.Join(slices.Compact(places), " "))
}
