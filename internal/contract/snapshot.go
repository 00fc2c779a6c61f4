package contract

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// A Snapshot is a read-only tree of files: a commit or a work tree.
// It never follows a symbolic link; [Stat] and [Follow] do.
type Snapshot interface {
	// Commit returns the full id of the commit. For a work tree it is the
	// commit that is checked out, or "" if there is none.
	Commit() string

	// Immutable reports whether the snapshot is exactly that commit,
	// so that whatever was read from it can be used again.
	Immutable() bool

	// List returns the entries of a directory, sorted by path.
	// The zero Entry is the root.
	List(ctx context.Context, dir Entry) ([]Entry, error)

	// Read returns the content of a file, or the target of a symbolic link.
	Read(ctx context.Context, file Entry) ([]byte, error)

	// Find returns the sorted paths of the files whose names end in a suffix,
	// without reading each directory. It may miss only those that git ignores.
	Find(ctx context.Context, suffix string) ([]string, error)
}

// A BatchReader is a [Snapshot] for which reading many files together is cheaper than reading each.
type BatchReader interface {
	// Expect says that some files are about to be read, in this order.
	Expect(paths ...string)
}

// Expect tells a snapshot that some files are about to be read, so that it can fetch them together.
// It changes nothing but the cost of reading. A path need not exist, and the snapshot may be nil.
func Expect(snap Snapshot, paths ...string) {
	if reader, ok := snap.(BatchReader); ok {
		reader.Expect(paths...)
	}
}

// Paths are the paths of files, sorted.
type Paths []string

// Has reports whether a path is among them.
func (ps Paths) Has(path string) bool {
	_, found := slices.BinarySearch(ps, path)
	return found
}

// Under returns those that lie below a directory.
func (ps Paths) Under(dir string) Paths {
	first, _ := slices.BinarySearch(ps, dir+"/")
	end, _ := slices.BinarySearch(ps, dir+"0") // which is the character after the slash
	return ps[first:end]
}

// Where returns those for which a function is true.
func (ps Paths) Where(keep func(path string) bool) Paths {
	var kept Paths
	for _, p := range ps {
		if keep(p) {
			kept = append(kept, p)
		}
	}
	return kept
}

// Ending returns those that end in a suffix.
func (ps Paths) Ending(suffix string) Paths {
	return ps.Where(func(path string) bool { return strings.HasSuffix(path, suffix) })
}

// An Entry is a name in a [Snapshot].
type Entry struct {
	Path string // from the root, with slashes
	Kind Kind
	Size int64  // of a file
	ID   string // the snapshot's own handle for the content
}

// A Kind says what an [Entry] is.
type Kind int

// The kinds of entry.
const (
	Dir Kind = iota
	File
	Symlink
	Other // a submodule, a device or the like
)

// KindOf returns the kind of an entry with the given mode in a git tree.
func KindOf(mode string) Kind {
	switch mode {
	case "040000", "40000":
		return Dir
	case "120000":
		return Symlink
	case "160000":
		return Other
	}
	return File
}

// A Repository is the history that snapshots come from.
// Its methods take only its own snapshots.
type Repository interface {
	// Commit returns the commit with a full or abbreviated id, or [ErrNoCommit].
	Commit(ctx context.Context, id string) (Snapshot, error)

	// Branch returns the tip of a branch, or [ErrNoCommit].
	Branch(ctx context.Context, name string) (Snapshot, error)

	// MergeBase returns the best common ancestor of two snapshots, or [ErrNoCommit].
	MergeBase(ctx context.Context, a, b Snapshot) (Snapshot, error)

	// Diff returns the sorted paths of the files that differ between a commit
	// and a snapshot. A rename counts as both names.
	Diff(ctx context.Context, from, to Snapshot) ([]string, error)
}

// A FileHistory is a [Repository] that can also read the earlier versions of a file in one batch.
type FileHistory interface {
	// FileVersions returns what a file held after each of the last few commits of a snapshot that changed it,
	// newest first. A version is nil if its commit removed the file. One that is too large to read is left out.
	FileVersions(ctx context.Context, head Snapshot, file string, most int) ([][]byte, error)
}

// A Clone is a [Repository] that is a copy of another, and may hold only a part of it.
type Clone interface {
	// IsShallow reports whether the clone was made without the older commits.
	IsShallow(ctx context.Context) bool
}

// IsShallow reports whether a repository is a shallow [Clone], so that a commit which it lacks may only need fetching.
func IsShallow(ctx context.Context, repo Repository) bool {
	clone, ok := repo.(Clone)
	return ok && clone.IsShallow(ctx)
}

// ErrNoCommit says that a [Repository] has no such commit.
var ErrNoCommit = errors.New("no such commit")
