package contract

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Unusable is the error for a path that a snapshot cannot give as a file.
// Unlike other errors of reading, it is a fact about the snapshot.
// Its text completes a sentence that starts with the path.
type Unusable string

// Error returns the text.
func (u Unusable) Error() string { return string(u) }

// The usual ways to be unusable.
const (
	ErrMissing Unusable = "does not exist"
	ErrOutside Unusable = "leads out of the repository"
	ErrSymlink Unusable = "is a symbolic link"
	ErrNotFile Unusable = "is not a regular file"
	ErrNotDir  Unusable = "lies in something that is not a directory"
	ErrNotText Unusable = "is not UTF-8 text (it may be UTF-16)"
	ErrLoop    Unusable = "leads through too many symbolic links"
)

// IsUnusable reports whether err is an [Unusable].
func IsUnusable(err error) bool {
	_, ok := errors.AsType[Unusable](err)
	return ok
}

// Stat returns the entry at a path. It follows the symbolic links on the way
// there, as long as they stay inside the snapshot, but not one at the end.
// With [ErrMissing] the entry's Path is where the file would be.
func Stat(ctx context.Context, snap Snapshot, name string) (Entry, error) {
	return lookup(ctx, snap, name, false)
}

// Follow is like [Stat], but also follows a symbolic link at the end.
func Follow(ctx context.Context, snap Snapshot, name string) (Entry, error) {
	return lookup(ctx, snap, name, true)
}

func lookup(ctx context.Context, snap Snapshot, name string, followLast bool) (Entry, error) {
	const maxLinks = 16
	if absolute(name) {
		return Entry{}, ErrOutside
	}
	trail := []Entry{{}} // the entries from the root to where the walk is
	links := 0
	for rest := strings.Split(name, "/"); len(rest) > 0; {
		step, here := rest[0], trail[len(trail)-1]
		rest = rest[1:]
		switch {
		case here.Kind != Dir:
			return Entry{}, ErrNotDir
		case step == "" || step == ".":
			continue
		case step == ".." && len(trail) == 1, strings.EqualFold(step, ".git"):
			return Entry{}, ErrOutside
		case step == "..":
			trail = trail[:len(trail)-1]
			continue
		}
		entries, err := snap.List(ctx, here)
		if err != nil {
			return Entry{}, err
		}
		want := path.Join(here.Path, step)
		i, found := slices.BinarySearchFunc(entries, want, func(e Entry, p string) int { return strings.Compare(e.Path, p) })
		if !found {
			return missing(append([]string{want}, rest...))
		}
		if entries[i].Kind != Symlink || len(rest) == 0 && !followLast {
			trail = append(trail, entries[i])
			continue
		}
		links++
		if links > maxLinks {
			return Entry{}, ErrLoop
		}
		target, err := snap.Read(ctx, entries[i])
		if err != nil {
			return Entry{}, err
		}
		if absolute(string(target)) {
			return Entry{}, ErrOutside
		}
		rest = append(strings.Split(string(target), "/"), rest...)
	}
	return trail[len(trail)-1], nil
}

// missing answers for a path whose first step does not exist.
func missing(steps []string) (Entry, error) {
	name := strings.Join(steps, "/")
	parts := strings.Split(strings.ReplaceAll(strings.ToLower(name), `\`, "/"), "/")
	switch {
	case Escapes(name) || slices.Contains(parts, ".git"):
		return Entry{}, ErrOutside
	case slices.Contains(parts, ".."): // it could come back to something that does exist
		return Entry{}, ErrNotDir
	}
	return Entry{Path: path.Clean(name)}, ErrMissing
}

// Escapes reports whether a path's text alone leads out of the repository, on any system.
func Escapes(name string) bool {
	clean := path.Clean(strings.ReplaceAll(name, `\`, "/"))
	return absolute(name) || clean == ".." || strings.HasPrefix(clean, "../")
}

func absolute(name string) bool {
	firstSlash := strings.IndexAny(name, `/\`)
	hasDrive := firstSlash == 2 && name[1] == ':'
	return firstSlash == 0 || hasDrive
}

// ReadFile returns the entry at a path and its content. The entry must be a
// regular file of at most limit bytes; the limit is a whole number of MiB.
func ReadFile(ctx context.Context, snap Snapshot, name string, limit int64) (Entry, []byte, error) {
	e, err := Stat(ctx, snap, name)
	if err != nil {
		return e, nil, err
	}
	data, err := ReadEntry(ctx, snap, e, limit)
	return e, data, err
}

// ReadEntry is [ReadFile] for an entry that is at hand.
func ReadEntry(ctx context.Context, snap Snapshot, e Entry, limit int64) ([]byte, error) {
	switch {
	case e.Kind == Symlink:
		return nil, ErrSymlink
	case e.Kind != File:
		return nil, ErrNotFile
	case e.Size > limit:
		return nil, Unusable(fmt.Sprintf("has %d bytes, which is over the limit of %d MiB", e.Size, limit>>20))
	}
	return snap.Read(ctx, e)
}

// ListDir returns the entries of the directory at a path. If there is none, there are none.
func ListDir(ctx context.Context, snap Snapshot, name string) ([]Entry, error) {
	dir, err := Follow(ctx, snap, name)
	switch {
	case IsUnusable(err), err == nil && dir.Kind != Dir:
		return nil, nil
	case err != nil:
		return nil, err
	}
	return snap.List(ctx, dir)
}

// ReadText is like [ReadFile] for a file that people keep and that may have to
// gain a line. It may be a symbolic link, and must not be UTF-16.
func ReadText(ctx context.Context, snap Snapshot, name string, limit int64) (Entry, []byte, error) {
	e, err := Follow(ctx, snap, name)
	if err != nil {
		return e, nil, err
	}
	e, data, err := ReadFile(ctx, snap, e.Path, limit)
	if slices.Contains(data, 0) {
		return e, nil, ErrNotText
	}
	return e, data, err
}

// SortEntries puts entries in the order that [Snapshot.List] promises.
func SortEntries(entries []Entry) {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
}
