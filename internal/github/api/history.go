package api

import (
	"context"
	"net/http"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/contract"
)

// noCommitStatuses are the answers for a commit that is unknown, or for an empty repository.
var noCommitStatuses = []int{http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity}

// onlyOne asks for the shortest page, where the rest of a list is not needed.
var onlyOne = github.ListOptions{PerPage: 1}

// At returns the snapshot of a commit that is known to exist, by its full id, without asking GitHub.
func (c *Client) At(sha string) contract.Snapshot { return c.remember(sha, "") }

// remember returns the one snapshot of a commit, and notes its tree unless that is empty.
func (c *Client) remember(sha, tree string) *commit {
	if c.commits[sha] == nil {
		c.commits[sha] = &commit{client: c, sha: sha}
	}
	if tree != "" {
		c.commits[sha].tree, c.commits[sha].seen = tree, true
		c.shared.put(sha, cached{data: []byte(tree)})
	}
	return c.commits[sha]
}

func (c *Client) rememberListed(listed *github.RepositoryCommit) *commit {
	return c.remember(listed.GetSHA(), listed.GetCommit().GetTree().GetSHA())
}

// Commit implements [contract.Repository].
func (c *Client) Commit(ctx context.Context, id string) (contract.Snapshot, error) {
	if known := c.commits[id]; known != nil && known.seen {
		return known, nil
	}
	if fullID.MatchString(id) {
		return c.commitByFullID(ctx, id)
	}
	found, _, err := c.rest.Repositories.GetCommit(ctx, c.Owner, c.Name, id, &onlyOne)
	if answered(err, noCommitStatuses...) {
		return nil, contract.ErrNoCommit
	}
	if err != nil {
		return nil, failure(err, "read commit %s", id)
	}
	return c.rememberListed(found), nil
}

// commitByFullID reads a commit without its diff, which GitHub gives up on if it is very large.
func (c *Client) commitByFullID(ctx context.Context, id string) (contract.Snapshot, error) {
	found, _, err := c.rest.Git.GetCommit(ctx, c.Owner, c.Name, id)
	if answered(err, noCommitStatuses...) {
		return nil, contract.ErrNoCommit
	}
	if err != nil {
		return nil, failure(err, "read commit %s", id)
	}
	return c.remember(found.GetSHA(), found.GetTree().GetSHA()), nil
}

// Branch implements [contract.Repository]. It asks every time, as a branch moves.
func (c *Client) Branch(ctx context.Context, name string) (contract.Snapshot, error) {
	ref, _, err := c.rest.Git.GetRef(ctx, c.Owner, c.Name, "heads/"+name)
	if answered(err, noCommitStatuses...) {
		return nil, contract.ErrNoCommit
	}
	if err != nil {
		return nil, failure(err, "read branch %s", name)
	}
	return c.At(ref.GetObject().GetSHA()), nil
}

// ArrivedAt returns when a file's present content reached the default branch:
// the time of its last commit, or of the merge that brought that commit.
// It returns the zero time if there is no such file.
func (c *Client) ArrivedAt(ctx context.Context, path string) (time.Time, error) {
	options := &github.CommitsListOptions{Path: path, ListOptions: onlyOne}
	commits, _, err := c.rest.Repositories.ListCommits(ctx, c.Owner, c.Name, options)
	if err != nil || len(commits) == 0 {
		return time.Time{}, failure(err, "read the history of %s", path)
	}
	arrived := commits[0].GetCommit().GetCommitter().GetDate().Time
	pulls, err := c.PullsWith(ctx, commits[0].GetSHA())
	for _, p := range pulls {
		if p.MergedAt.After(arrived) {
			arrived = p.MergedAt
		}
	}
	return arrived, err
}
