package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/contract"
)

// ErrConflict says that GitHub cannot merge two commits.
var ErrConflict = errors.New("the branches conflict")

// ScratchPrefix starts the name of each branch that [Client.Merge] makes and deletes.
const ScratchPrefix = "stateward/scratch-"

// scratchMissing is GitHub's answer that there is no scratch branch to merge into.
// It counts as [ErrMoved], because another job may have deleted the branch.
type scratchMissing struct{ error }

func (e scratchMissing) Unwrap() []error { return []error{e.error, ErrMoved} }

// A Merge is the merge of one branch into another, with some files merged beforehand.
type Merge struct {
	Branch      string
	Work, Trunk contract.Snapshot // the tip of that branch, and what to merge into it
	Edits       []contract.Edit
	Message     string

	// Key names the scratch branch. A second try with the same key deletes the branch that the first left behind.
	Key string
}

// Merge adds a commit with both parents to a branch, as [Client.Push] does.
//
// GitHub knows no merge drivers. So on a scratch branch the edited files are
// first made the same as the trunk's, which leaves GitHub only the others to
// merge. The edits are then laid over the tree that it makes.
func (c *Client) Merge(ctx context.Context, m Merge) (contract.Snapshot, error) {
	scratch := ScratchPrefix + m.Key
	if err := c.DeleteBranch(ctx, scratch); err != nil {
		return nil, err
	}
	merged, err := c.mergeOnScratch(ctx, scratch, m)
	cleanupErr := c.DeleteBranch(context.WithoutCancel(ctx), scratch)
	if err != nil {
		return nil, err
	}
	if cleanupErr != nil {
		return nil, cleanupErr
	}
	created, err := c.commitEdits(ctx, m.Branch, merged, m.Message, m.Edits, m.Work, m.Trunk)
	if err != nil {
		return nil, err
	}
	if err := c.swapBranch(ctx, m.Branch, m.Work, created); err != nil {
		return nil, err
	}
	return created, nil
}

func (c *Client) mergeOnScratch(ctx context.Context, scratch string, m Merge) (contract.Snapshot, error) {
	const message = "Prepare a merge [skip ci]"
	var entries []*github.TreeEntry
	for _, e := range m.Edits {
		theirs, err := contract.Stat(ctx, m.Trunk, e.Path)
		if err == nil && theirs.Kind == contract.File {
			listed, _ := c.remember(m.Trunk.Commit(), "").knownEntry(theirs.Path)
			entries = append(entries, &github.TreeEntry{Path: new(e.Path), Mode: new(listed.Mode.String()), Type: new("blob"), SHA: new(theirs.ID)})
		} else if err != nil && !contract.IsUnusable(err) {
			return nil, err
		}
	}
	start, err := c.createCommit(ctx, m.Work, message, entries, m.Work)
	if err != nil {
		return nil, pushFailure(err, scratch)
	}
	if _, err := c.createBranch(ctx, scratch, start); err != nil {
		return nil, err
	}
	request := &github.RepositoryMergeRequest{Base: &scratch, Head: new(m.Trunk.Commit()), CommitMessage: new(message)}
	merged, _, err := c.rest.Repositories.Merge(ctx, c.Owner, c.Name, request)
	startedElsewhere := err == nil && (len(merged.Parents) == 0 || merged.Parents[0].GetSHA() != start.sha)
	switch {
	case answered(err, http.StatusConflict):
		return nil, ErrConflict
	case startedElsewhere:
		return nil, ErrMoved // Another job has moved the scratch branch.
	case answered(err, http.StatusNotFound):
		return nil, scratchMissing{failure(err, "merge on the branch %s", scratch)}
	case err != nil:
		return nil, pushFailure(err, m.Branch)
	}
	return c.rememberListed(merged), nil
}
