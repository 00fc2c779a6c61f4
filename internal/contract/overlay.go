package contract

import (
	"context"
	"maps"
	"path"
	"slices"
)

// An Overlay is a snapshot with edits that are not committed yet.
// They may add files, but only to directories that exist.
type Overlay struct {
	Snapshot
	files map[string][]byte
}

// Add lays edits over the snapshot and over the earlier ones.
func (o *Overlay) Add(edits []Edit) {
	if o.files == nil {
		o.files = make(map[string][]byte)
	}
	for _, e := range edits {
		o.files[e.Path] = e.Data
	}
}

// Edits returns the last edit of each file.
func (o *Overlay) Edits() []Edit {
	var edits []Edit
	for _, name := range slices.Sorted(maps.Keys(o.files)) {
		edits = append(edits, Edit{Path: name, Data: o.files[name]})
	}
	return edits
}

// List implements [Snapshot].
func (o *Overlay) List(ctx context.Context, dir Entry) ([]Entry, error) {
	entries, err := o.Snapshot.List(ctx, dir)
	entries = slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return o.files[e.Path] != nil })
	for name, data := range o.files {
		if path.Dir(name) == path.Clean(dir.Path) {
			entries = append(entries, Entry{Path: name, Kind: File, Size: int64(len(data))})
		}
	}
	SortEntries(entries)
	return entries, err
}

// Read implements [Snapshot].
func (o *Overlay) Read(ctx context.Context, file Entry) ([]byte, error) {
	if data := o.files[file.Path]; data != nil {
		return data, nil
	}
	return o.Snapshot.Read(ctx, file)
}
