package runstate

import (
	"context"
	"path"
	"slices"

	"github.com/stateward/stateward/internal/contract"
)

// checkManifests verifies the members of the retained manifests.
func (c *checker) checkManifests(ctx context.Context) error {
	entries, err := contract.ListDir(ctx, c.Head, c.settings.topFolder())
	if len(entries) == 0 {
		return err
	}
	found, err := c.Head.Find(ctx, "/"+manifestName)
	if err != nil {
		return err
	}
	files := c.choose(contract.Paths(found).Where(c.settings.isRetained), c.folderTouched)
	if err := c.head.expectBeside(ctx, files); err != nil {
		return err
	}
	for _, file := range files {
		data, err := c.head.read(ctx, file)
		if contract.IsUnusable(err) {
			continue
		}
		if err != nil {
			return err
		}
		c.manifests++
		v := &verification{Store: c.head, ctx: ctx, files: []string{file}}
		v.manifest(file, data)
		if v.err != nil {
			return v.err
		}
		c.report(v)
	}
	return nil
}

// checkRetained requires each manifest, and each file that a run has retained, to stay as it is or to move to an archive.
func (c *checker) checkRetained(ctx context.Context) error {
	files := c.touched(c.settings.isFrozen)
	before, err := c.base.digests(ctx, files)
	if err != nil {
		return err
	}
	after, err := c.head.digests(ctx, files)
	if err != nil {
		return err
	}
	added := make(map[string][]string) // the files that the change adds, by their digest
	for _, file := range files {
		if before[file] == "" && after[file] != "" {
			added[after[file]] = append(added[after[file]], file)
		}
	}
	for _, file := range files {
		isArchive := func(to string) bool {
			if path.Base(file) == manifestName {
				return path.Base(to) == manifestName // a later run's set may take the old place
			}
			return after[file] == "" && path.Base(path.Dir(to)) == path.Base(path.Dir(file))
		}
		if before[file] == "" || before[file] == after[file] || slices.ContainsFunc(added[before[file]], isArchive) {
			continue
		}
		err := c.rewrite(ctx, "Edit or remove the retained file "+file,
			repinned.At(file, 1, "a finished run retained this file, and it was edited or removed; restore it, and start a new run"))
		if err != nil {
			return err
		}
	}
	return nil
}
