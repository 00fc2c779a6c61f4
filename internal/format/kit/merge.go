package kit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
)

// Diverged returns the three versions of a file, with the trunk's as ours, if
// both branches have the file and have changed it in different ways.
// Otherwise git can merge it, or nobody can, and the second result is false.
func Diverged(ctx context.Context, m contract.Merge, file contract.MergeableFile) (contract.FileMerge, bool, error) {
	read := func(snap contract.Snapshot) ([]byte, error) {
		_, data, err := contract.ReadFile(ctx, snap, file.Path, file.MaxSize)
		if contract.IsUnusable(err) {
			return nil, nil
		}
		return data, err
	}
	work, err := read(m.Work)
	if err != nil || work == nil {
		return contract.FileMerge{}, false, err
	}
	base, err := read(m.Base)
	if err != nil || bytes.Equal(base, work) {
		return contract.FileMerge{}, false, err
	}
	trunk, err := read(m.Trunk)
	if err != nil || trunk == nil || bytes.Equal(trunk, base) || bytes.Equal(trunk, work) {
		return contract.FileMerge{}, false, err
	}
	return contract.FileMerge{Path: file.Path, Base: base, Ours: trunk, Theirs: work}, true, nil
}

func (b *bound[Docs]) mergeable(ctx context.Context, snap contract.Snapshot) ([]contract.MergeableFile, error) {
	docs, err := b.load(ctx, snap)
	if err != nil {
		return nil, err
	}
	return b.format.Mergeable(ctx, docs)
}

// rewrite is [contract.Format.Rewrite] for a snapshot. If merged is not nil, it stands in for the file's content.
func (b *bound[Docs]) rewrite(ctx context.Context, snap contract.Snapshot, path string, merged []byte) ([]contract.Edit, bool, error) {
	if merged != nil {
		overlay := &contract.Overlay{Snapshot: snap}
		overlay.Add([]contract.Edit{{Path: path, Data: merged}})
		snap = overlay
	}
	docs, err := b.load(ctx, snap)
	if err != nil {
		return nil, false, err
	}
	return b.format.Rewrite(ctx, docs, path)
}

func (b *bound[Docs]) MergeFile(m contract.FileMerge) (contract.MergedFile, error) {
	return b.format.MergeFile(m)
}

func (b *bound[Docs]) Merge(ctx context.Context, m contract.Merge) (contract.Merged, error) {
	files, err := b.mergeable(ctx, m.Work)
	if err != nil {
		return contract.Merged{}, err
	}
	var result contract.Merged
	for _, file := range files {
		if err := b.mergeInto(ctx, &result, m, file); err != nil {
			return contract.Merged{}, err
		}
	}
	if result.Conflicts != nil {
		result.Edits = nil
	}
	return result, nil
}

// mergeInto adds the merge of one file to a result, if both branches have changed the file.
func (b *bound[Docs]) mergeInto(ctx context.Context, result *contract.Merged, m contract.Merge, file contract.MergeableFile) error {
	versions, diverged, err := Diverged(ctx, m, file)
	if !diverged {
		return err
	}
	places := map[contract.Side]string{contract.Ours: "on " + m.TrunkName, contract.Theirs: "on this branch"}
	versions.Settle = func(c contract.Conflict) contract.Side {
		text := file.Name + ", " + c.Describe(places[contract.Ours], places[contract.Theirs])
		if !m.Settle {
			result.Conflicts = append(result.Conflicts, text)
			return contract.Neither
		}
		kept := c.Owners
		if kept == contract.Neither {
			kept = contract.Ours
		}
		result.Settled = append(result.Settled, fmt.Sprintf("%s; what is %s stands", text, places[kept]))
		return kept
	}

	merged, err := b.format.MergeFile(versions)
	if errors.As(err, new(contract.Conflicts)) {
		return nil // the result has them
	}
	if err != nil || merged.Data == nil {
		return err
	}
	edits, _, err := b.rewrite(ctx, m.Work, file.Path, merged.Data)
	result.Edits = append(result.Edits, edits...)
	return err
}

func (b *bound[Docs]) Resolve(ctx context.Context, workTree contract.Snapshot, stopped contract.StoppedMerge) ([]contract.Edit, error) {
	files, err := b.mergeable(ctx, workTree)
	if err != nil {
		return nil, err
	}
	var all []contract.Edit
	for _, file := range files {
		edits, err := b.resolveFile(ctx, workTree, stopped, file)
		if err != nil {
			return nil, err
		}
		all = append(all, edits...)
	}
	return all, nil
}

// resolveFile returns the edits for a file that is in conflict, or whose generated files are in conflict or out of date.
func (b *bound[Docs]) resolveFile(ctx context.Context, workTree contract.Snapshot, stopped contract.StoppedMerge, file contract.MergeableFile) ([]contract.Edit, error) {
	_, onDisk, err := contract.ReadFile(ctx, workTree, file.Path, file.MaxSize)
	if err != nil && !contract.IsUnusable(err) {
		return nil, err
	}
	if !stopped.Conflicted.Has(file.Path) {
		return b.resolveAutoMerged(ctx, workTree, stopped, file.Path, onDisk)
	}
	versions, err := stopped.Versions(ctx, file.Path)
	if err != nil {
		return nil, err
	}
	versions.OnDisk = onDisk
	merged, err := b.format.MergeFile(versions)
	if err != nil || merged.Data == nil {
		return nil, err
	}
	edits, _, err := b.rewrite(ctx, workTree, file.Path, merged.Data)
	return edits, err
}

// resolveAutoMerged is resolveFile for a file that git does not list as conflicted.
func (b *bound[Docs]) resolveAutoMerged(
	ctx context.Context, workTree contract.Snapshot, stopped contract.StoppedMerge, path string, onDisk []byte,
) ([]contract.Edit, error) {
	edits, stale, errAsItIs := b.rewrite(ctx, workTree, path, nil)
	conflicted := slices.ContainsFunc(edits, func(e contract.Edit) bool { return stopped.Conflicted.Has(e.Path) })
	if errAsItIs == nil && !stale && !conflicted {
		return nil, nil
	}
	auto, err := stopped.AutoMerge(ctx, path)
	if err != nil {
		return nil, err
	}
	if auto == nil {
		return edits, errAsItIs
	}
	merged, err := b.mergeAgain(auto, onDisk)
	if err != nil {
		return nil, err
	}
	edits, _, err = b.rewrite(ctx, workTree, path, merged.Data)
	return edits, err
}

// mergeAgain merges by meaning what git has merged already. It keeps what has been done to the file on disk since then.
func (b *bound[Docs]) mergeAgain(auto *contract.AutoMerge, onDisk []byte) (contract.MergedFile, error) {
	merged, err := b.format.MergeFile(auto.FileMerge)
	untouched := bytes.Equal(withLF(onDisk), withLF(auto.Result))
	if err != nil || merged.Data == nil || untouched {
		return merged, err
	}
	return b.format.MergeFile(contract.FileMerge{Path: auto.Path, Base: auto.Result, Ours: onDisk, Theirs: merged.Data, Settle: auto.Settle})
}

// withLF undoes the conversion of line ends that git may make when it checks a file out.
func withLF(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }
