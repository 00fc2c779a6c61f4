package list

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// A Finder finds and reads the lists of one snapshot. It remembers what it has read.
type Finder struct {
	snap         contract.Snapshot
	descriptions []Description
	settings     contract.Settings

	paths contract.Paths // nil until they are found
	lists map[string]*List
}

// NewFinder returns a finder of the lists that some descriptions match. Of the settings it uses only what they exclude.
func NewFinder(snap contract.Snapshot, descriptions []Description, settings contract.Settings) *Finder {
	return &Finder{snap: snap, descriptions: descriptions, settings: settings, lists: map[string]*List{}}
}

// NewWideFinder returns a finder of the lists that some descriptions match, and of those that any preset matches in any folder.
// It passes over the folders that hold other people's code or test data.
func NewWideFinder(snap contract.Snapshot, descriptions []Description, settings contract.Settings) *Finder {
	descriptions = slices.Clone(descriptions)
	for _, preset := range Presets() {
		descriptions = append(descriptions, preset.Anywhere())
	}
	settings.Exclude = append(slices.Clone(settings.Exclude), "**/node_modules", "**/vendor", "**/testdata")
	return NewFinder(snap, descriptions, settings)
}

// Describe returns the description that applies to a path, whether or not there is a file. That is the first that matches.
func (f *Finder) Describe(file string) (Description, bool) {
	i := slices.IndexFunc(f.descriptions, func(d Description) bool { return d.Matches(file) })
	if i < 0 || f.settings.Excludes(file) {
		return Description{}, false
	}
	return f.descriptions[i], true
}

// Matches reports whether a file at a path would be a list.
func (f *Finder) Matches(file string) bool {
	_, ok := f.Describe(file)
	return ok
}

// Suffixes returns some texts, in one of which the path of every list ends.
func (f *Finder) Suffixes() []string {
	var suffixes []string
	for _, d := range f.descriptions {
		for _, glob := range slices.Concat(d.Files, d.Archive) {
			name := path.Base(glob)
			suffixes = append(suffixes, name[strings.LastIndexAny(name, "*?]}")+1:])
		}
	}
	slices.Sort(suffixes)
	return slices.Compact(suffixes)
}

// Paths returns the paths of the lists that are not archived. It reads none of them.
func (f *Finder) Paths(ctx context.Context) (contract.Paths, error) {
	if f.paths != nil {
		return f.paths, nil
	}
	found := contract.Paths{}
	for _, suffix := range f.Suffixes() {
		files, err := f.snap.Find(ctx, suffix)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if d, ok := f.Describe(file); ok && !matchesAny(d.Archive, file) {
				found = append(found, file)
			}
		}
	}
	slices.Sort(found)
	f.paths = slices.Compact(found)
	return f.paths, nil
}

// Read returns the lists at some paths, and passes over the paths that have none.
// A file that cannot be read, such as a symbolic link, is a list with a fault.
func (f *Finder) Read(ctx context.Context, files ...string) ([]*List, error) {
	contract.Expect(f.snap, slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !f.Matches(file) })...)
	var lists []*List
	for _, file := range files {
		l, known := f.lists[file]
		if !known {
			var err error
			if l, err = f.read(ctx, file); err != nil {
				return nil, err
			}
			f.lists[file] = l
		}
		if l != nil {
			lists = append(lists, l)
		}
	}
	return lists, nil
}

func (f *Finder) read(ctx context.Context, file string) (*List, error) {
	d, ok := f.Describe(file)
	if !ok {
		return nil, nil
	}
	entry, err := contract.Stat(ctx, f.snap, file)
	if contract.IsUnusable(err) || err == nil && (entry.Path != file || entry.Kind == contract.Dir) {
		return nil, nil // behind a folder that is a link, the file could change without this path changing
	}
	if err != nil {
		return nil, err
	}
	data, err := contract.ReadEntry(ctx, f.snap, entry, MaxSize)
	if unusable, ok := errors.AsType[contract.Unusable](err); ok {
		return Unreadable(d, file, unusable), nil
	}
	if err != nil {
		return nil, err
	}
	return Read(d, file, data), nil
}

// Unreadable returns a list with the fault that its file cannot be used.
func Unreadable(d Description, file string, cause contract.Unusable) *List {
	l := Empty(d, file)
	l.Fault = faultAt(1, "the list %v; put a regular file within the limit in its place", cause)
	return l
}

// All returns the lists that are not archived, as far as they are [Finder.WithinLimits].
func (f *Finder) All(ctx context.Context) ([]*List, error) {
	files, err := f.Paths(ctx)
	if err != nil {
		return nil, err
	}
	if files, err = f.WithinLimits(ctx, files); err != nil {
		return nil, err
	}
	return f.Read(ctx, files...)
}

// WithinLimits returns as many of the first paths as keep to [MaxLists] and [MaxTotalSize]. It reads none of the files.
func (f *Finder) WithinLimits(ctx context.Context, files []string) ([]string, error) {
	files = files[:min(len(files), MaxLists)]
	contract.Expect(f.snap, files...)
	var total int64
	for i, file := range files {
		entry, err := contract.Stat(ctx, f.snap, file)
		if err != nil && !contract.IsUnusable(err) {
			return nil, err
		}
		if entry.Size <= MaxSize { // A larger list is not read, and has a fault of its own.
			total += entry.Size
		}
		if total > MaxTotalSize {
			return files[:i], nil
		}
	}
	return files, nil
}

// CompareSnapshots is [Compare] for the lists among the files that differ between two snapshots.
func CompareSnapshots(ctx context.Context, before, after *Finder, touched contract.Paths) ([]*Diff, error) {
	old, err := before.Read(ctx, touched...)
	if err != nil {
		return nil, err
	}
	now, err := after.Read(ctx, touched...)
	if err != nil {
		return nil, err
	}
	return Compare(old, now), nil
}

// Found is the lists that one preset would guard.
type Found struct {
	Preset Description
	Lists  []*List

	// NeedsFiles is true if a list is not where the preset looks, so that the configuration must give its files.
	// The globs of Preset.Anywhere match them all.
	NeedsFiles bool
}

// Discover returns the presets that have a list in a snapshot, at its root or in any folder. It leaves out
// archived lists, and files that only have a list's name, since they can be read and hold no task.
func Discover(ctx context.Context, snap contract.Snapshot, settings contract.Settings) ([]Found, error) {
	lists, err := NewWideFinder(snap, nil, settings).All(ctx)
	if err != nil {
		return nil, err
	}
	var all []Found
	for _, preset := range Presets() {
		found := Found{Preset: preset}
		for _, l := range lists {
			if l.Description.Preset == preset.Preset && (len(l.Tasks) > 0 || l.Fault != nil) {
				found.Lists = append(found.Lists, l)
				found.NeedsFiles = found.NeedsFiles || !preset.Matches(l.Path)
			}
		}
		if found.Lists != nil {
			all = append(all, found)
		}
	}
	return all, nil
}
