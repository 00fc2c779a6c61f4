package api

import (
	"context"
	"net/http"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/contract"
)

// noCommit are the answers for a commit that is unknown, or for an empty repository.
var noCommit = []int{http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity}

// onlyOne keeps a list that is not needed as short as it can be.
var onlyOne = github.ListOptions{PerPage: 1}

// At returns the snapshot of a commit that is known to exist, by its full id, without asking GitHub.
func (r *Client) At(sha string) contract.Snapshot { return r.remember(sha, "") }

func (r *Client) remember(sha, tree string) *commit {
	if r.commits[sha] == nil {
		r.commits[sha] = &commit{repo: r, sha: sha}
	}
	if tree != "" {
		r.commits[sha].tree = tree
	}
	return r.commits[sha]
}

func (r *Client) rememberListed(c *github.RepositoryCommit) *commit {
	return r.remember(c.GetSHA(), c.GetCommit().GetTree().GetSHA())
}

// Commit implements [contract.Repository].
func (r *Client) Commit(ctx context.Context, id string) (contract.Snapshot, error) {
	c, _, err := r.client.Repositories.GetCommit(ctx, r.Owner, r.Name, id, &onlyOne)
	if answered(err, noCommit...) {
		return nil, contract.ErrNoCommit
	}
	if err != nil {
		return nil, failure(err, "read commit %s", id)
	}
	return r.rememberListed(c), nil
}

// Branch implements [contract.Repository]. It asks every time, as a branch moves.
func (r *Client) Branch(ctx context.Context, name string) (contract.Snapshot, error) {
	ref, _, err := r.client.Git.GetRef(ctx, r.Owner, r.Name, "heads/"+name)
	if answered(err, noCommit...) {
		return nil, contract.ErrNoCommit
	}
	if err != nil {
		return nil, failure(err, "read branch %s", name)
	}
	return r.At(ref.GetObject().GetSHA()), nil
}

// ArrivedAt returns when a file's present content reached the default branch:
// the time of its last commit, or of the merge that brought that commit.
// It returns the zero time if there is no such file.
func (r *Client) ArrivedAt(ctx context.Context, path string) (time.Time, error) {
	commits, _, err := r.client.Repositories.ListCommits(ctx, r.Owner, r.Name, &github.CommitsListOptions{Path: path, ListOptions: onlyOne})
	if err != nil || len(commits) == 0 {
		return time.Time{}, failure(err, "read the history of %s", path)
	}
	arrived := commits[0].GetCommit().GetCommitter().GetDate().Time
	pulls, err := r.PullsWith(ctx, commits[0].GetSHA())
	for _, p := range pulls {
		if p.MergedAt.After(arrived) {
			arrived = p.MergedAt
		}
	}
	return arrived, err
}
