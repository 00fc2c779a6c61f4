package check

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
)

// Guarded returns those of some paths that are the configuration's, or are guarded in any of the snapshots.
func Guarded(
	ctx context.Context, formats contract.Formats, paths contract.Paths, snaps ...contract.Snapshot,
) (contract.Paths, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	var all contract.Paths
	for _, snap := range snaps {
		ofConfig, err := config.Guarded(ctx, snap, paths)
		if err != nil {
			return nil, err
		}
		all = append(all, ofConfig...)
		guarded, err := formats.Guarded(ctx, snap, paths)
		if err != nil {
			return nil, err
		}
		all = append(all, guarded...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

// GuardedChanges returns the guarded files that differ between two snapshots.
func GuardedChanges(
	ctx context.Context, formats contract.Formats, repo contract.Repository, from, to contract.Snapshot,
) (contract.Paths, error) {
	changed, err := repo.Diff(ctx, from, to)
	if err != nil {
		return nil, err
	}
	return Guarded(ctx, formats, changed, from, to)
}

// ReachesGuarded reports whether edits to some files could alter a guarded file
// when the change's head is merged into its BaseTip. The change must hold no merge commit.
func ReachesGuarded(ctx context.Context, formats contract.Formats, change contract.Change, touched contract.Paths) (bool, error) {
	if len(touched) == 0 {
		return false, nil
	}
	guarded, err := Guarded(ctx, formats, touched, change.Base, change.Head, change.BaseTip)
	if err != nil || len(guarded) > 0 {
		return err == nil, err
	}

	// Git follows renames, so an edit can end up in a guarded file that is new on the base branch.
	changedOnBase, err := GuardedChanges(ctx, formats, change.Repo, change.Base, change.BaseTip)
	if err != nil {
		return false, err
	}
	var added contract.Paths
	for _, file := range changedOnBase {
		isNew, err := onlyIn(ctx, change.BaseTip, change.Base, file)
		if err != nil {
			return false, err
		}
		if isNew {
			added = append(added, file)
		}
	}
	if len(added) == 0 {
		return false, nil
	}
	renamed, err := mayBeRenamed(ctx, change.Base, change.BaseTip, touched)
	if err != nil || renamed {
		return renamed, err
	}
	// The head may also have renamed the folder that the base branch has added such a file to.
	return mayBeRenamed(ctx, change.Base, change.Head, added)
}

// mayBeRenamed reports whether one of some files, or a folder above it, was there before and is gone after.
func mayBeRenamed(ctx context.Context, before, after contract.Snapshot, files contract.Paths) (bool, error) {
	for _, file := range files {
		for name := file; name != "."; name = path.Dir(name) {
			gone, err := onlyIn(ctx, before, after, name)
			if err != nil || gone {
				return gone, err
			}
		}
	}
	return false, nil
}

// onlyIn reports whether one snapshot has a path and another lacks it.
func onlyIn(ctx context.Context, one, other contract.Snapshot, name string) (bool, error) {
	_, inOne := contract.Stat(ctx, one, name)
	_, inOther := contract.Stat(ctx, other, name)
	for _, err := range []error{inOne, inOther} {
		if err != nil && !contract.IsUnusable(err) {
			return false, err
		}
	}
	return inOne == nil && inOther != nil, nil
}

// Relocate makes the line numbers of a result point into the files of the
// author's head, when the snapshot that was judged is a merge of that head.
func (r *Result) Relocate(ctx context.Context, merged, head contract.Snapshot) error {
	type versions struct{ merged, head []string }
	files := make(map[string]versions)
	var failures error
	move := func(file string, line *int) {
		if file == "" || *line <= 1 {
			return
		}
		if _, known := files[file]; !known {
			inMerged, mergedErr := readLines(ctx, merged, file)
			inHead, headErr := readLines(ctx, head, file)
			failures = errors.Join(failures, mergedErr, headErr)
			files[file] = versions{inMerged, inHead}
		}
		*line = sameLine(files[file].merged, files[file].head, *line)
	}
	for i := range r.Problems {
		move(r.Problems[i].File, &r.Problems[i].Line)
	}
	for i := range r.Decisions {
		move(r.Decisions[i].File, &r.Decisions[i].Line)
	}
	return failures
}

// readLines returns a file's lines without their ends, or nil if there is no file to read.
func readLines(ctx context.Context, snap contract.Snapshot, file string) ([]string, error) {
	const maxSize = 8 << 20
	_, data, err := contract.ReadFile(ctx, snap, file, maxSize)
	if contract.IsUnusable(err) {
		return nil, nil
	}
	return strings.Split(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n"), err
}

// sameLine returns the number that a line of one text has in another: that of the equal
// line with the most equal neighbours. If there is no equal line, the number stays.
func sameLine(from, to []string, line int) int {
	const neighbours = 20 // on each side
	if line > len(from) || slices.Equal(from, to) {
		return line
	}
	// run counts the equal lines from a pair of indexes onwards, in one direction.
	run := func(i, j, step int) int {
		n := 0
		for n < neighbours && min(i, j) >= 0 && i < len(from) && j < len(to) && from[i] == to[j] {
			i, j, n = i+step, j+step, n+1
		}
		return n
	}
	best, bestScore := line, 0
	for j := range to {
		score := run(line-1, j, 1) + run(line-1, j, -1)
		if score > bestScore || score == bestScore && j+1 == line {
			best, bestScore = j+1, score
		}
	}
	return best
}
