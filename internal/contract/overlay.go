package contract

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
)

// An Overlay is a snapshot with edits that are not committed yet.
type Overlay struct {
	Snapshot
	files map[string]Edit
}

// newDir is the ID of a directory that only the edits have.
const newDir = "new"

// Add lays edits over the snapshot and over the earlier ones.
func (o *Overlay) Add(edits []Edit) {
	if o.files == nil {
		o.files = make(map[string]Edit)
	}
	for _, e := range edits {
		o.files[e.Path] = e
	}
}

// Edits returns the last edit of each file.
func (o *Overlay) Edits() []Edit {
	return slices.SortedFunc(maps.Values(o.files), func(a, b Edit) int { return strings.Compare(a.Path, b.Path) })
}

// Immutable implements [Snapshot].
func (o *Overlay) Immutable() bool { return false }

// List implements [Snapshot].
func (o *Overlay) List(ctx context.Context, dir Entry) (entries []Entry, err error) {
	if dir.ID != newDir {
		entries, err = o.Snapshot.List(ctx, dir)
	}
	entries = slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool {
		_, edited := o.files[e.Path]
		return edited
	})
	for name, e := range o.files {
		rest, below := strings.CutPrefix(name, strings.TrimPrefix(dir.Path+"/", "/"))
		first, _, deeper := strings.Cut(rest, "/")
		child := path.Join(dir.Path, first)
		switch {
		case !below || e.Remove:
			continue
		case !deeper:
			entries = append(entries, Entry{Path: name, Kind: File, Size: int64(len(e.Data))})
		case !slices.ContainsFunc(entries, func(e Entry) bool { return e.Path == child }):
			entries = append(entries, Entry{Path: child, Kind: Dir, ID: newDir})
		}
	}
	SortEntries(entries)
	return entries, err
}

// Read implements [Snapshot].
func (o *Overlay) Read(ctx context.Context, file Entry) ([]byte, error) {
	if e, edited := o.files[file.Path]; edited {
		return e.Data, nil
	}
	return o.Snapshot.Read(ctx, file)
}

// Expect implements [BatchReader].
func (o *Overlay) Expect(paths ...string) { Expect(o.Snapshot, paths...) }
