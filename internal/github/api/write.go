package api

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/contract"
)

// These errors say why a push did not happen.
var (
	ErrMoved   = errors.New("the branch has moved")
	ErrRefused = errors.New("the repository's rules refuse the commit")
	ErrContent = errors.New("GitHub refuses what the commit holds") // Another branch would be refused too.
	ErrBlocked = errors.New("another branch's name is in the way")
)

// StartBranch is like [Client.Push] for a branch that must not exist yet.
func (c *Client) StartBranch(
	ctx context.Context, branch string, parent contract.Snapshot, message string, edits []contract.Edit,
) (contract.Snapshot, error) {
	created, err := c.commitEdits(ctx, branch, parent, message, edits, parent)
	if err != nil {
		return nil, err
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

// modesOf returns the mode that each edited file is to have. One that is executable stays so.
func modesOf(ctx context.Context, base *commit, edits []contract.Edit) ([]fileMode, error) {
	modes := make([]fileMode, len(edits))
	for i, e := range edits {
		if _, err := contract.Stat(ctx, base, e.Path); err != nil && !contract.IsUnusable(err) {
			return nil, err
		}
		modes[i] = modeFile
		if entry, _ := base.knownEntry(e.Path); entry.Mode == modeExecutable {
			modes[i] = modeExecutable
		}
	}
	return modes, nil
}

// commitEdits stores a commit that has the files of base with some edits. It is meant for a branch, but does not move that.
func (c *Client) commitEdits(
	ctx context.Context, branch string, base contract.Snapshot, message string, edits []contract.Edit, parents ...contract.Snapshot,
) (*commit, error) {
	modes, err := modesOf(ctx, c.remember(base.Commit(), ""), edits)
	if err != nil {
		return nil, err
	}
	entries := make([]*github.TreeEntry, len(edits))
	for i, e := range edits {
		entries[i] = &github.TreeEntry{Path: new(e.Path), Mode: new(modes[i].String()), Type: new("blob")}
		switch {
		case e.Remove:
		case utf8.Valid(e.Data):
			entries[i].Content = new(string(e.Data))
		default: // JSON would alter it.
			encoded := &github.Blob{Content: new(base64.StdEncoding.EncodeToString(e.Data)), Encoding: new("base64")}
			blob, _, err := c.rest.Git.CreateBlob(ctx, c.Owner, c.Name, encoded)
			if err != nil {
				return nil, pushFailure(err, branch)
			}
			entries[i].SHA = blob.SHA
		}
	}
	created, err := c.createCommit(ctx, base, message, entries, parents...)
	if err != nil {
		return nil, pushFailure(err, branch)
	}
	return created, nil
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

func (c *Client) createBranch(ctx context.Context, branch string, at *commit) (contract.Snapshot, error) {
	_, _, err := c.rest.Git.CreateRef(ctx, c.Owner, c.Name, reference(branch, at))
	if err == nil {
		return at, nil
	}
	// Git cannot have both a branch a and a branch a/b, and GitHub's refusal does not say so.
	if folder, _, nested := strings.Cut(branch, "/"); nested && answered(err, http.StatusUnprocessableEntity) {
		_, readErr := c.Branch(ctx, folder)
		if readErr == nil {
			return nil, fmt.Errorf("create the branch %s: %w, and git cannot have both; rename or delete the branch %s",
				branch, ErrBlocked, folder)
		}
		if !errors.Is(readErr, contract.ErrNoCommit) {
			return nil, readErr
		}
	}
	return nil, pushFailure(err, branch)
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
