package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/contract"
)

// These errors say why a push did not happen.
var (
	ErrMoved   = errors.New("the branch has moved")
	ErrRefused = errors.New("the repository's rules refuse the commit")
	ErrContent = errors.New("GitHub refuses what the commit holds") // Another branch would be refused too.
)

const fileMode = "100644"

// Push commits edits on top of parent and moves a branch there, unless the
// branch has since gained other commits. It never forces. It sets no author,
// so that GitHub signs the commit.
func (c *Client) Push(
	ctx context.Context, branch string, parent contract.Snapshot, message string, edits []contract.Edit,
) (contract.Snapshot, error) {
	created, err := c.createCommit(ctx, parent, message, editEntries(edits), parent)
	if err != nil {
		return nil, pushFailure(err, branch)
	}
	tip, err := c.fastForward(ctx, branch, created)
	if err == nil {
		c.noteMove(Move{Branch: branch, Before: parent.Commit(), After: tip.Commit()})
	}
	return tip, err
}

// StartBranch is like [Client.Push] for a branch that must not exist yet.
func (c *Client) StartBranch(
	ctx context.Context, branch string, parent contract.Snapshot, message string, edits []contract.Edit,
) (contract.Snapshot, error) {
	created, err := c.createCommit(ctx, parent, message, editEntries(edits), parent)
	if err != nil {
		return nil, pushFailure(err, branch)
	}
	return c.createBranch(ctx, branch, created)
}

// DeleteBranch deletes a branch, if it is there.
func (c *Client) DeleteBranch(ctx context.Context, branch string) error {
	_, err := c.rest.Git.DeleteRef(ctx, c.Owner, c.Name, "heads/"+branch)
	if answered(err, http.StatusNotFound, http.StatusUnprocessableEntity) {
		return nil
	}
	return failure(err, "delete the branch %s", branch)
}

// Protected reports whether any rule binds those who push to a branch.
func (c *Client) Protected(ctx context.Context, branch string) (bool, error) {
	var found struct {
		Protected bool `json:"protected"`
	}
	_, err := c.get(ctx, "branches/"+url.PathEscape(branch), &found)
	if answered(err, http.StatusNotFound) {
		return false, nil
	}
	return found.Protected, failure(err, "read the branch %s", branch)
}

func editEntries(edits []contract.Edit) []*github.TreeEntry {
	entries := make([]*github.TreeEntry, len(edits))
	for i, e := range edits {
		entries[i] = &github.TreeEntry{Path: new(e.Path), Mode: new(fileMode), Type: new("blob")}
		if !e.Remove {
			entries[i].Content = new(string(e.Data))
		}
	}
	return entries
}

// createCommit stores a commit whose tree is that of another with some entries changed.
func (c *Client) createCommit(
	ctx context.Context, base contract.Snapshot, message string, entries []*github.TreeEntry, parents ...contract.Snapshot,
) (*commit, error) {
	root, err := c.remember(base.Commit(), "").root(ctx)
	if err != nil {
		return nil, err
	}
	if len(entries) > 0 {
		tree, _, err := c.rest.Git.CreateTree(ctx, c.Owner, c.Name, root, entries)
		if err != nil {
			return nil, err
		}
		root = tree.GetSHA()
	}
	request := &github.Commit{Message: &message, Tree: &github.Tree{SHA: &root}}
	for _, parent := range parents {
		request.Parents = append(request.Parents, &github.Commit{SHA: new(parent.Commit())})
	}
	created, _, err := c.rest.Git.CreateCommit(ctx, c.Owner, c.Name, request, nil)
	if err != nil {
		return nil, err
	}
	return c.remember(created.GetSHA(), root), nil
}

func reference(branch string, to *commit) *github.Reference {
	return &github.Reference{Ref: new("refs/heads/" + branch), Object: &github.GitObject{SHA: &to.sha}}
}

func (c *Client) fastForward(ctx context.Context, branch string, to *commit) (contract.Snapshot, error) {
	if _, _, err := c.rest.Git.UpdateRef(ctx, c.Owner, c.Name, reference(branch, to), false); err != nil {
		return nil, pushFailure(err, branch)
	}
	return to, nil
}

func (c *Client) createBranch(ctx context.Context, branch string, at *commit) (contract.Snapshot, error) {
	if _, _, err := c.rest.Git.CreateRef(ctx, c.Owner, c.Name, reference(branch, at)); err != nil {
		return nil, pushFailure(err, branch)
	}
	return at, nil
}

// raceMessages are what GitHub says when someone else changed the branch first.
var raceMessages = []string{
	"not a fast forward", "reference does not exist", "reference cannot be updated", "reference already exists",
}

// pushFailure tells whether a push lost a race or broke a rule of the repository. GitHub
// gives both the same status, and only its message differs. An unknown message counts
// as a rule, so that the failure is reported and not retried for ever.
func pushFailure(err error, branch string) error {
	answer, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok || !answered(err, http.StatusUnprocessableEntity, http.StatusConflict) {
		return failure(err, "commit to %s", branch)
	}
	message := strings.ToLower(answer.Message)
	for _, race := range raceMessages {
		if strings.Contains(message, race) {
			return ErrMoved
		}
	}
	why := ErrRefused
	if strings.Contains(message, "secret") || strings.HasSuffix(answer.Response.Request.URL.Path, "/git/trees") {
		why = ErrContent
	}
	return fmt.Errorf("commit to %s: %w (%s)", branch, why, strings.TrimSpace(answer.Message))
}
