package checkout

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stateward/stateward/internal/contract"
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
var squashedCommit = regexp.MustCompile(`(?m)^commit ([0-9a-f]+)`)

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
	// Git lists the versions of a conflict that was resolved. During a rebase, that may be one of an earlier commit.
	resolved, err := c.git(ctx, "--literal-pathspecs", "ls-files", "--resolve-undo", "--", file)
	if err != nil || strings.Contains(string(resolved), ids.Theirs+" 3\t") {
		return nil, err
	}

	// Git's default strategy keeps its result as AUTO_MERGE. The others leave it only in the index, which is ":0".
	results, err := c.blobIDs(ctx, file, "AUTO_MERGE", ":0")
	if err != nil {
		return nil, err
	}
	var merge AutoMerge
	if merge.Result, err = c.readVersion(ctx, cmp.Or(results...)); err != nil {
		return nil, err
	}
	merge.Versions, err = c.Versions(ctx, ids)
	return &merge, err
}
