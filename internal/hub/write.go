package hub

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/contract"
)

// Why a push did not happen.
var (
	ErrMoved   = errors.New("the branch has moved")
	ErrRefused = errors.New("the repository's rules refuse the commit")
	ErrContent = errors.New("GitHub refuses what the commit holds") // on any branch
)

// Push commits edits on top of parent and moves a branch there, unless the
// branch has since gained other commits. It never forces. It sets no author,
// so that GitHub signs the commit.
func (r *Repo) Push(ctx context.Context, branch string, parent contract.Snapshot, message string, edits []contract.Edit) (contract.Snapshot, error) {
	base, err := r.remember(parent.Commit(), "").root(ctx)
	if err != nil {
		return nil, err
	}
	entries := make([]*github.TreeEntry, len(edits))
	for i, e := range edits {
		entries[i] = &github.TreeEntry{Path: new(e.Path), Mode: new("100644"), Type: new("blob")}
		if !e.Remove {
			entries[i].Content = new(string(e.Data))
		}
	}
	tree, _, err := r.client.Git.CreateTree(ctx, r.Owner, r.Name, base, entries)
	if err != nil {
		return nil, pushFailure(err, branch)
	}
	created, _, err := r.client.Git.CreateCommit(ctx, r.Owner, r.Name, &github.Commit{
		Message: &message,
		Tree:    &github.Tree{SHA: tree.SHA},
		Parents: []*github.Commit{{SHA: new(parent.Commit())}},
	}, nil)
	if err != nil {
		return nil, pushFailure(err, branch)
	}
	ref := &github.Reference{Ref: new("refs/heads/" + branch), Object: &github.GitObject{SHA: created.SHA}}
	if _, _, err := r.client.Git.UpdateRef(ctx, r.Owner, r.Name, ref, false); err != nil {
		return nil, pushFailure(err, branch)
	}
	return r.remember(created.GetSHA(), tree.GetSHA()), nil
}

// pushFailure tells a lost race from a rule. GitHub gives both the same
// status, and only its words differ. Whatever is not known to be a race is
// taken for a rule, so that it is reported and not tried for ever.
func pushFailure(err error, branch string) error {
	answer, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok || !answered(err, http.StatusUnprocessableEntity, http.StatusConflict) {
		return failure(err, "commit to %s", branch)
	}
	for _, race := range []string{"not a fast forward", "reference does not exist", "reference cannot be updated"} {
		if strings.Contains(strings.ToLower(answer.Message), race) {
			return ErrMoved
		}
	}
	why := ErrRefused
	if strings.Contains(strings.ToLower(answer.Message), "secret") || strings.HasSuffix(answer.Response.Request.URL.Path, "/git/trees") {
		why = ErrContent
	}
	return fmt.Errorf("commit to %s: %w (%s)", branch, why, strings.TrimSpace(answer.Message))
}
