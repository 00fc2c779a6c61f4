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

// ScratchPrefix starts the name of each branch that [Client.Join] makes and deletes.
const ScratchPrefix = "stateward/scratch-"

// A Merge is the merge of one branch into another, with some files merged beforehand.
type Merge struct {
	Branch      string
	Work, Trunk contract.Snapshot // the tip of that branch, and what to merge into it
	Edits       []contract.Edit
	Message     string

	// Key names the scratch branch. A second try under the same key clears away what the first left.
	Key string
}

// Merge adds a commit with both parents to a branch, as [Client.Push] does.
//
// GitHub knows no merge drivers. So on a scratch branch the edited files are
// first made the same as the trunk's, which leaves GitHub only the others to
// merge. The edits are then laid over the tree that it makes.
func (c *Client) Merge(ctx context.Context, j Merge) (contract.Snapshot, error) {
	scratch := ScratchPrefix + j.Key
	if err := c.DeleteBranch(ctx, scratch); err != nil {
		return nil, err
	}
	merged, err := c.mergeOnScratch(ctx, scratch, j)
	if cleanup := c.DeleteBranch(context.WithoutCancel(ctx), scratch); err == nil {
		err = cleanup
	}
	if err != nil {
		return nil, err
	}
	created, err := c.createCommit(ctx, merged, j.Message, editEntries(j.Edits), j.Work, j.Trunk)
	if err != nil {
		return nil, pushFailure(err, j.Branch)
	}
	return c.fastForward(ctx, j.Branch, created)
}

func (c *Client) mergeOnScratch(ctx context.Context, scratch string, j Merge) (contract.Snapshot, error) {
	const message = "Prepare a merge [skip ci]"
	var entries []*github.TreeEntry
	for _, e := range j.Edits {
		theirs, err := contract.Stat(ctx, j.Trunk, e.Path)
		if err == nil && theirs.Kind == contract.File {
			entries = append(entries, &github.TreeEntry{Path: new(e.Path), Mode: new(fileMode), Type: new("blob"), SHA: new(theirs.ID)})
		} else if err != nil && !contract.IsUnusable(err) {
			return nil, err
		}
	}
	start, err := c.createCommit(ctx, j.Work, message, entries, j.Work)
	if err != nil {
		return nil, pushFailure(err, scratch)
	}
	if _, err := c.createBranch(ctx, scratch, start); err != nil {
		return nil, err
	}
	request := &github.RepositoryMergeRequest{Base: &scratch, Head: new(j.Trunk.Commit()), CommitMessage: new(message)}
	merged, _, err := c.rest.Repositories.Merge(ctx, c.Owner, c.Name, request)
	switch {
	case answered(err, http.StatusConflict):
		return nil, ErrConflict
	case answered(err, http.StatusNotFound), err == nil && (len(merged.Parents) == 0 || merged.Parents[0].GetSHA() != start.sha):
		return nil, ErrMoved // someone else is at the scratch branch
	case err != nil:
		return nil, pushFailure(err, j.Branch)
	}
	return c.rememberListed(merged), nil
}
