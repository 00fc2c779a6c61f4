package runstate

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// A change is known by the paths that it touches. A symbolic link lets a file
// change under another path, and so does a name that differs only in case.
// This file keeps both from hiding a change.

// realPath returns where a path leads, or "" if it leads to nothing.
func (st Store) realPath(ctx context.Context, name string) (string, error) {
	entry, err := contract.Follow(ctx, st, name)
	if contract.IsUnusable(err) {
		return "", nil
	}
	return entry.Path, err
}

// linkedFolders returns where each of the configured folders really is, if that is somewhere else.
func (st Store) linkedFolders(ctx context.Context) (map[string]string, error) {
	linked := make(map[string]string)
	for _, folder := range st.Settings.folders() {
		target, err := st.realPath(ctx, folder)
		if err != nil {
			return nil, err
		}
		if target != "" && target != folder {
			linked[folder] = target
		}
	}
	return linked, nil
}

// followFolders adds to the touched files those that change behind a folder that is a symbolic link.
func (c *checker) followFolders(ctx context.Context) error {
	if len(c.Touched) == 0 {
		return nil
	}
	touched := slices.Clone(c.Touched)
	for _, store := range []Store{c.base, c.head} {
		linked, err := store.linkedFolders(ctx)
		if err != nil {
			return err
		}
		for folder, target := range linked {
			changed := c.Touched.Under(target)
			if c.leadsElsewhere(ctx, folder) {
				if changed, err = store.filesIn(ctx, target); err != nil {
					return err
				}
			}
			for _, file := range changed {
				touched = append(touched, folder+strings.TrimPrefix(file, target))
			}
		}
	}
	slices.Sort(touched)
	c.Touched = slices.Compact(touched)
	return nil
}

// leadsElsewhere reports whether the change makes a path lead to another place. It is true if that cannot be told.
func (c *checker) leadsElsewhere(ctx context.Context, name string) bool {
	before, errBefore := c.base.realPath(ctx, name)
	after, errAfter := c.head.realPath(ctx, name)
	return before != after || errBefore != nil || errAfter != nil
}

// filesIn returns the files in a folder and in those below it.
func (st Store) filesIn(ctx context.Context, folder string) ([]string, error) {
	entries, err := contract.ListDir(ctx, st, folder)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		if entry.Kind != contract.Dir {
			files = append(files, entry.Path)
			continue
		}
		below, err := st.filesIn(ctx, entry.Path)
		if err != nil {
			return nil, err
		}
		files = append(files, below...)
	}
	return files, nil
}

// checkPlaces reports each new symbolic link and each new look-alike among the files of runs.
func (c *checker) checkPlaces(ctx context.Context) error {
	if len(c.Touched) == 0 {
		return nil
	}
	hasRuns, err := c.head.hasRuns(ctx)
	if err != nil || !hasRuns && c.reviews+c.manifests == 0 {
		return err
	}
	for _, file := range c.touched(c.isOrHeldRunFile) {
		entry, err := contract.Stat(ctx, c.head, file)
		switch {
		case contract.IsUnusable(err):
			continue
		case err != nil:
		case entry.Kind == contract.Symlink:
			err = c.reportLink(ctx, file, entry)
		default:
			err = c.checkLookalike(ctx, file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isOrHeldRunFile reports whether a touched path is a file of a run, or takes the place of a folder that held some.
// The configured folders are left out, since [checker.followFolders] sees what changes behind them.
func (c *checker) isOrHeldRunFile(name string) bool {
	if c.settings.leadsToFolder(name) {
		return false
	}
	return c.settings.isGuardedInAnyCase(name) || slices.ContainsFunc(c.Touched.Under(name), c.settings.isGuarded)
}

// reportLink reports a symbolic link, unless it is an ordinary page among the reviews.
func (c *checker) reportLink(ctx context.Context, file string, link contract.Entry) error {
	if c.settings.isPublished(file) {
		review, err := c.head.openReview(ctx, file)
		if err != nil || review == nil {
			return err
		}
	}
	target, err := c.head.Read(ctx, link)
	if err != nil {
		return err
	}
	c.Breach(Name,
		repinned.At(file, 1, "this is a symbolic link, so what it leads to could change unseen; put the file or folder itself here"),
		contract.Decision{
			Key: "link " + file, New: string(target), Subject: contract.Subject{Document: Name, Name: file},
			Summary: fmt.Sprintf("Make %s a symbolic link to %q, where later changes are not guarded", file, target),
		})
	return nil
}

// checkLookalike reports a new file whose path differs from that of a guarded one only in the case of its letters.
func (c *checker) checkLookalike(ctx context.Context, file string) error {
	before, err := c.base.realPath(ctx, file)
	if err != nil || before != "" {
		return err
	}
	spellings, err := c.head.spellings(ctx, file)
	for _, other := range spellings {
		if other != file && c.settings.isGuarded(other) {
			return c.rewrite(ctx, fmt.Sprintf("Add %s, which takes the place of %s on macOS and Windows", file, other),
				repinned.At(file, 1, "this differs from %s only in case, and replaces it on macOS and Windows; remove or rename it", other))
		}
	}
	return err
}

// spellings returns the paths in the snapshot that equal one apart from the case of their letters.
func (st Store) spellings(ctx context.Context, file string) ([]string, error) {
	found := []string{""}
	for name := range strings.SplitSeq(file, "/") {
		var below []string
		for _, folder := range found {
			entries, err := contract.ListDir(ctx, st, folder)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				if spelling := path.Base(entry.Path); strings.EqualFold(spelling, name) {
					below = append(below, path.Join(folder, spelling))
				}
			}
		}
		found = below
	}
	return found, nil
}
