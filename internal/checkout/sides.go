package checkout

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// Sides are the commits of a merge that git has stopped in. Our side is always HEAD.
//
// The index has the three versions only of a file that is in conflict.
// Those of a file that git could merge as text must come from these commits.
type Sides struct {
	checkout     *Checkout
	base, theirs string // revisions; base may name nothing, if the histories are unrelated

	// certain is false if the revisions may be left over from another command, or are one of several possibilities.
	certain bool
}

// squashedCommit matches the first commit in the message that `git merge --squash` prepares, which is the one it merged.
var squashedCommit = lazyregexp.New(`(?m)^commit ([0-9a-f]+)`)

// Sides returns the sides of the merge that left some files unmerged. It returns nil
// if git keeps no record of them, as after `git cherry-pick --no-commit` or `git am`.
func (c *Checkout) Sides(ctx context.Context, unmerged []Unmerged) (*Sides, error) {
	for _, s := range c.possibleSides(ctx) {
		_, err := c.Commit(ctx, s.theirs)
		if errors.Is(err, contract.ErrNoCommit) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if s.certain {
			return &s, nil
		}
		for _, file := range unmerged {
			ids, err := s.ids(ctx, file.Path)
			if err != nil {
				return nil, err
			}
			if ids == file {
				return &s, nil
			}
		}
	}
	return nil, nil
}

// possibleSides returns the sides that the interrupted command may have, in the order in which to try them.
func (c *Checkout) possibleSides(ctx context.Context) []Sides {
	merged := func(theirs string, certain bool) Sides {
		base, _ := c.git(ctx, "merge-base", "HEAD", theirs) // A failure leaves the output empty.
		return Sides{c, strings.TrimSpace(string(base)), theirs, certain}
	}
	sides := []Sides{
		merged("MERGE_HEAD", true),
		{c, "CHERRY_PICK_HEAD^2", "CHERRY_PICK_HEAD", false}, // with --mainline 2
		{c, "CHERRY_PICK_HEAD^", "CHERRY_PICK_HEAD", true},
		{c, "REVERT_HEAD", "REVERT_HEAD^2", false},
		{c, "REVERT_HEAD", "REVERT_HEAD^", true},
		{c, "REBASE_HEAD^", "REBASE_HEAD", c.Operation(ctx) == "rebase"},
		{c, "refs/stash^", "refs/stash", false},
	}
	message, _ := os.ReadFile(filepath.Join(c.gitDir(ctx), "SQUASH_MSG")) // There is none unless a squash waits.
	if m := squashedCommit.FindSubmatch(message); m != nil {
		sides = append(sides, merged(string(m[1]), false))
	}
	return sides
}

// ids returns the ids of a file's versions.
func (s *Sides) ids(ctx context.Context, file string) (Unmerged, error) {
	ids, err := s.checkout.blobIDs(ctx, file, s.base, "HEAD", s.theirs)
	if err != nil {
		return Unmerged{}, err
	}
	return Unmerged{Path: file, Base: ids[0], Ours: ids[1], Theirs: ids[2]}, nil
}

// blobIDs returns the id of a file in each of some revisions. It is empty where there is no such file or revision.
func (c *Checkout) blobIDs(ctx context.Context, file string, revisions ...string) ([]string, error) {
	ids := make([]string, len(revisions))
	for i, revision := range revisions {
		if revision == "" || strings.ContainsAny(file, "\r\n") {
			continue
		}
		found, err := c.describe(ctx, revision+":./"+file)
		if err != nil {
			return nil, err
		}
		ids[i] = found[0].id
	}
	return ids, nil
}

// An AutoMerge is a file that both sides changed, and that git merged without a conflict.
type AutoMerge struct {
	Versions
	Result []byte // what git made of them
}

// AutoMerge returns the versions of a file that is not in conflict. It returns nil if
// git had nothing to merge in the file, or if a person has resolved its conflict.
func (s *Sides) AutoMerge(ctx context.Context, file string) (*AutoMerge, error) {
	c := s.checkout
	ids, err := s.ids(ctx, file)
	bothChanged := ids.Ours != ids.Base && ids.Theirs != ids.Base && ids.Ours != ids.Theirs
	if err != nil || !bothChanged || ids.Ours == "" || ids.Theirs == "" {
		return nil, err
	}
	versions, err := c.Versions(ctx, ids)
	if err != nil {
		return nil, err
	}
	result, err := c.mergeResult(ctx, file, versions)
	if result == nil {
		return nil, err
	}
	return &AutoMerge{Versions: versions, Result: result}, err
}

// mergeResult returns what git made of a file's versions, or nil if it found a conflict in them.
// The index cannot tell, since someone may have staged other content since.
func (c *Checkout) mergeResult(ctx context.Context, file string, versions Versions) ([]byte, error) {
	// Git's default strategy keeps its result as AUTO_MERGE. The older one, which `git rebase --apply` uses, does not.
	kept, err := c.blobIDs(ctx, file, "AUTO_MERGE")
	if err != nil {
		return nil, err
	}
	if kept[0] == "" {
		return c.mergeLines(ctx, versions)
	}
	resolvedConflict, err := c.git(ctx, "--literal-pathspecs", "ls-files", "--resolve-undo", "--", file)
	if err != nil || len(resolvedConflict) > 0 {
		return nil, err
	}
	return c.readVersion(ctx, kept[0])
}

// mergeLines merges versions as text. It returns nil if they conflict.
func (c *Checkout) mergeLines(ctx context.Context, versions Versions) ([]byte, error) {
	dir, err := os.MkdirTemp("", "stateward-resolve-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	ours, base, theirs := filepath.Join(dir, "ours"), filepath.Join(dir, "base"), filepath.Join(dir, "theirs")
	err = errors.Join(
		os.WriteFile(ours, versions.Ours, 0o600), os.WriteFile(base, versions.Base, 0o600), os.WriteFile(theirs, versions.Theirs, 0o600))
	if err != nil {
		return nil, err
	}
	merged, err := c.git(ctx, "merge-file", "--stdout", ours, base, theirs)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 && exit.ExitCode() < 128 {
		return nil, nil // The exit code counts the conflicts.
	}
	return merged, err
}
