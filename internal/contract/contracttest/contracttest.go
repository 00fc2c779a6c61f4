// Package contracttest has the [Suite] that every format must pass, and snapshots
// in memory for tests that need more cases than real git has time for.
package contracttest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// Files is a [contract.Snapshot] of regular files, by path.
type Files map[string]string

// Load returns the files below a directory.
func Load(dir string) (Files, error) {
	files, root := Files{}, os.DirFS(dir)
	err := fs.WalkDir(root, ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		data, err := fs.ReadFile(root, name)
		files[name] = string(data)
		return err
	})
	return files, err
}

// With returns a copy that has the edits.
func (f Files) With(edits ...contract.Edit) Files {
	next := maps.Clone(f)
	for _, e := range edits {
		if next[e.Path] = string(e.Data); e.Remove {
			delete(next, e.Path)
		}
	}
	return next
}

// Commit implements [contract.Snapshot] with a digest of the files.
func (f Files) Commit() string {
	return fmt.Sprintf("%.20x", sha256.Sum256(fmt.Appendf(nil, "%q", map[string]string(f))))
}

// Immutable implements [contract.Snapshot]. Files that change have another Commit.
func (f Files) Immutable() bool { return true }

// List implements [contract.Snapshot].
func (f Files) List(_ context.Context, dir contract.Entry) ([]contract.Entry, error) {
	prefix := strings.TrimPrefix(dir.Path+"/", "/")
	var entries []contract.Entry
	for name, content := range f {
		rest, below := strings.CutPrefix(name, prefix)
		if first, _, deeper := strings.Cut(rest, "/"); below && deeper {
			entries = append(entries, contract.Entry{Path: prefix + first, Kind: contract.Dir})
		} else if below {
			entries = append(entries, contract.Entry{Path: name, Kind: contract.File, Size: int64(len(content))})
		}
	}
	contract.SortEntries(entries)
	return slices.Compact(entries), nil
}

// Read implements [contract.Snapshot].
func (f Files) Read(_ context.Context, file contract.Entry) ([]byte, error) {
	return []byte(f[file.Path]), nil
}

// Find implements [contract.Snapshot].
func (f Files) Find(_ context.Context, suffix string) ([]string, error) {
	return contract.Paths(slices.Sorted(maps.Keys(f))).Ending(suffix), nil
}

// Change returns the proposed change between two snapshots, in a repository that has no other commit.
func Change(base, head Files) contract.Change {
	return contract.Change{Repo: repository{}, Base: base, Head: head, Proposed: true, Now: Now}
}

type repository struct{}

func (repository) Commit(context.Context, string) (contract.Snapshot, error) {
	return nil, contract.ErrNoCommit
}

func (repository) Branch(context.Context, string) (contract.Snapshot, error) {
	return nil, contract.ErrNoCommit
}

func (repository) MergeBase(context.Context, contract.Snapshot, contract.Snapshot) (contract.Snapshot, error) {
	return nil, contract.ErrNoCommit
}

func (repository) Diff(_ context.Context, from, to contract.Snapshot) (paths []string, _ error) {
	sides := [2]Files{from.(Files), to.(Files)}
	for i, side := range sides {
		for name, content := range side {
			if other, ok := sides[1-i][name]; !ok || other != content {
				paths = append(paths, name)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}
