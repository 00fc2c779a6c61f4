package api

import (
	"context"
	"errors"
	"net/http"
	"path"
	"slices"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/contract"
)

// A commitRange names the commits that head has and base lacks.
type commitRange struct{ base, head string }

// A comparison is what GitHub says about a commitRange.
type comparison struct {
	mergeBase *commit
	commits   []string       // at most 100, oldest first
	log       []LoggedCommit // of the same commits
	truncated bool           // whether the range has more commits
	hasMerge  bool           // whether one of those listed is a merge
}

// compare asks GitHub once for each range. It returns [contract.ErrNoCommit] if the commits are unrelated.
func (c *Client) compare(ctx context.Context, base, head contract.Snapshot) (comparison, error) {
	key := commitRange{base.Commit(), head.Commit()}
	if known, ok := c.comparisons[key]; ok {
		return known, nil
	}
	answer, _, err := c.rest.Repositories.CompareCommits(ctx, c.Owner, c.Name, key.base, key.head, &github.ListOptions{PerPage: 100})
	if answered(err, http.StatusNotFound) {
		return comparison{}, contract.ErrNoCommit
	}
	if err != nil {
		return comparison{}, failure(err, "compare %s with %s", key.base, key.head)
	}
	c.rememberListed(answer.GetBaseCommit())
	result := comparison{
		mergeBase: c.rememberListed(answer.GetMergeBaseCommit()),
		truncated: answer.GetTotalCommits() > len(answer.Commits),
	}
	for _, listed := range answer.Commits {
		result.commits = append(result.commits, c.rememberListed(listed).sha)
		result.log = append(result.log, newLoggedCommit(listed))
		if len(listed.Parents) > 1 {
			result.hasMerge = true
		}
	}
	c.noteCompared(c.remember(key.base, ""), result.mergeBase, c.remember(key.head, ""))
	for _, file := range answer.Files {
		c.noteLikelyFolder(path.Dir(file.GetFilename()))
	}
	c.comparisons[key] = result
	return result, nil
}

// MergeBase implements [contract.Repository].
func (c *Client) MergeBase(ctx context.Context, a, b contract.Snapshot) (contract.Snapshot, error) {
	if a.Commit() == b.Commit() {
		return a, nil
	}
	result, err := c.compare(ctx, a, b)
	if err != nil {
		return nil, err
	}
	return result.mergeBase, nil
}

// HasMerge reports whether any commit that head has and base lacks is a merge.
// To be safe, it also reports true if there are more than 100 such commits.
// It shares one request with [Client.MergeBase] of the same arguments in the same order.
func (c *Client) HasMerge(ctx context.Context, base, head contract.Snapshot) (bool, error) {
	if base.Commit() == head.Commit() {
		return false, nil
	}
	result, err := c.compare(ctx, base, head)
	return result.hasMerge || result.truncated, err
}

// CommitsBetween returns head, and then up to 100 of the commits that it has and base lacks, newest first.
func (c *Client) CommitsBetween(ctx context.Context, base, head contract.Snapshot) ([]string, error) {
	result, err := c.compare(ctx, base, head)
	if err != nil && !errors.Is(err, contract.ErrNoCommit) {
		return nil, err
	}
	commits := []string{head.Commit()}
	for _, sha := range slices.Backward(result.commits) {
		commits = append(commits, sha)
	}
	return slices.Compact(commits), nil
}
