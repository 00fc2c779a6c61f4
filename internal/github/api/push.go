package api

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
)

const (
	// maxMutationBytes is the most content that we send in one mutation. GitHub names no limit.
	maxMutationBytes = 4 << 20

	// maxMutationTries is how often a mutation is sent if the branch shows that it has had no effect.
	maxMutationTries = 4
)

// Push commits edits on top of parent and moves a branch there, if the branch is still exactly
// at parent. Otherwise the error is [ErrMoved]. It sets no author, so that GitHub signs the commit.
//
// That takes one write, unless a file is executable or the edits are very large.
func (c *Client) Push(
	ctx context.Context, branch string, parent contract.Snapshot, message string, edits []contract.Edit,
) (contract.Snapshot, error) {
	modes, err := modesOf(ctx, c.remember(parent.Commit(), ""), edits)
	if err != nil {
		return nil, err
	}
	var tip *commit
	if fitsMutation(edits, modes) {
		tip, err = c.commitOnBranch(ctx, branch, parent, message, edits)
	} else if tip, err = c.commitEdits(ctx, branch, parent, message, edits, parent); err == nil {
		err = c.swapBranch(ctx, branch, parent, tip)
	}
	if err != nil {
		return nil, err
	}
	for _, e := range edits {
		if !e.Remove {
			c.keepBlob(objectID("blob", e.Data, tip.sha), e.Data)
		}
	}
	c.noteMove(Move{Branch: branch, Before: parent.Commit(), After: tip.sha})
	return tip, nil
}

// fitsMutation reports whether createCommitOnBranch can make the edits. It cannot keep a file executable.
func fitsMutation(edits []contract.Edit, modes []fileMode) bool {
	size := 0
	for i, e := range edits {
		if !e.Remove && modes[i] != modeFile {
			return false
		}
		size += len(e.Data)
	}
	return size <= maxMutationBytes
}

const commitMutation = `mutation Commit($input: CreateCommitOnBranchInput!) {
  createCommitOnBranch(input: $input) { commit { oid tree { oid } } }
}`

type commitInput struct {
	Branch struct {
		Repository string `json:"repositoryNameWithOwner"`
		Name       string `json:"branchName"`
	} `json:"branch"`
	ExpectedHead string `json:"expectedHeadOid"`
	Message      struct {
		Headline string `json:"headline"`
		Body     string `json:"body,omitempty"`
	} `json:"message"`
	FileChanges struct {
		Additions []fileAddition `json:"additions,omitempty"`
		Deletions []fileDeletion `json:"deletions,omitempty"`
	} `json:"fileChanges"`
}

type fileAddition struct {
	Path     string `json:"path"`
	Contents string `json:"contents"`
}

type fileDeletion struct {
	Path string `json:"path"`
}

func (c *Client) commitOnBranch(
	ctx context.Context, branch string, parent contract.Snapshot, message string, edits []contract.Edit,
) (*commit, error) {
	input := commitInput{ExpectedHead: parent.Commit()}
	input.Branch.Repository, input.Branch.Name = c.Owner+"/"+c.Name, branch
	headline, body, _ := strings.Cut(message, "\n")
	input.Message.Headline, input.Message.Body = headline, strings.TrimSpace(body)
	changes := &input.FileChanges
	for _, e := range edits {
		if e.Remove {
			changes.Deletions = append(changes.Deletions, fileDeletion{e.Path})
		} else {
			changes.Additions = append(changes.Additions, fileAddition{e.Path, base64.StdEncoding.EncodeToString(e.Data)})
		}
	}
	send := func() (*commit, error) {
		var data struct {
			CreateCommitOnBranch struct{ Commit commitNode }
		}
		if err := c.mutate(ctx, commitMutation, input, &data); err != nil {
			return nil, err
		}
		if data.CreateCommitOnBranch.Commit.OID == "" {
			return nil, errIncomplete
		}
		return c.rememberNode(data.CreateCommitOnBranch.Commit), nil
	}
	isOurs := func(tip *commit) (bool, error) { return c.isCommitOf(ctx, tip, parent, message, edits) }
	return c.moveBranch(ctx, branch, parent, send, isOurs)
}

// isCommitOf reports whether a commit has only that parent, that message, and those edits.
func (c *Client) isCommitOf(
	ctx context.Context, tip *commit, parent contract.Snapshot, message string, edits []contract.Edit,
) (bool, error) {
	found, _, err := c.rest.Git.GetCommit(ctx, c.Owner, c.Name, tip.sha)
	if err != nil {
		return false, failure(err, "read commit %s", tip.sha)
	}
	sameParent := len(found.Parents) == 1 && found.Parents[0].GetSHA() == parent.Commit()
	if !sameParent || strings.TrimSpace(found.GetMessage()) != strings.TrimSpace(message) {
		return false, nil
	}
	c.remember(tip.sha, found.GetTree().GetSHA())
	for _, e := range edits {
		entry, err := contract.Stat(ctx, tip, e.Path)
		if err != nil && !contract.IsUnusable(err) {
			return false, err
		}
		want := ""
		if !e.Remove {
			want = objectID("blob", e.Data, tip.sha)
		}
		if entry.ID != want {
			return false, nil
		}
	}
	return true, nil
}

const swapMutation = `mutation MoveBranch($input: UpdateRefsInput!) { updateRefs(input: $input) { clientMutationId } }`

// swapBranch moves a branch to a later commit, if it is still exactly at from.
func (c *Client) swapBranch(ctx context.Context, branch string, from contract.Snapshot, to *commit) error {
	if c.nodeID == "" {
		if err := c.readDetails(ctx); err != nil {
			return err
		}
	}
	type refUpdate struct {
		Name   string `json:"name"`
		Before string `json:"beforeOid"`
		After  string `json:"afterOid"`
	}
	input := struct {
		Repository string      `json:"repositoryId"`
		Updates    []refUpdate `json:"refUpdates"`
	}{c.nodeID, []refUpdate{{"refs/heads/" + branch, from.Commit(), to.sha}}}
	send := func() (*commit, error) {
		var data struct{ UpdateRefs *struct{} }
		err := c.mutate(ctx, swapMutation, input, &data)
		if err == nil && data.UpdateRefs == nil {
			err = errIncomplete
		}
		return to, err
	}
	_, err := c.moveBranch(ctx, branch, from, send, func(tip *commit) (bool, error) { return tip == to, nil })
	return err
}

// moveBranch sends a mutation that moves a branch away from a commit, and returns the new tip.
//
// A mutation that fails with no clear reason may still have had its effect, so the branch
// is read then. Only if that has not moved is the mutation sent again. Should the
// first one take effect after all, GitHub refuses the second, as the branch has moved.
func (c *Client) moveBranch(
	ctx context.Context, branch string, from contract.Snapshot, send func() (*commit, error), isOurs func(tip *commit) (bool, error),
) (*commit, error) {
	for try := 1; ; try++ {
		created, err := send()
		if err == nil {
			return created, nil
		}
		refusal := refusalOf(err)
		if errors.Is(refusal, ErrMoved) && try == 1 {
			return nil, ErrMoved
		}
		if refusal != nil && !errors.Is(refusal, ErrMoved) {
			return nil, failure(refusal, "commit to %s", branch)
		}

		tip, readErr := c.Branch(ctx, branch)
		switch {
		case errors.Is(readErr, contract.ErrNoCommit):
			return nil, ErrMoved
		case readErr != nil:
			return nil, failure(err, "commit to %s", branch)
		case tip.Commit() != from.Commit():
			moved := c.remember(tip.Commit(), "")
			ours, err := isOurs(moved)
			if err == nil && !ours {
				err = ErrMoved
			}
			return moved, err
		case refusal != nil:
			return nil, ErrMoved // The read lags behind the branch.
		case isUnprocessable(err):
			return nil, fmt.Errorf("commit to %s: %w (%w)", branch, ErrRefused, err)
		case try == maxMutationTries:
			return nil, failure(err, "commit to %s", branch)
		}
		if err := Sleep(ctx, time.Duration(try)*200*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// refusalOf returns the reason why a mutation has certainly had no effect, or nil if the error does not say.
func refusalOf(err error) error {
	_, throttled := errors.AsType[*Throttled](err)
	if throttled || Permanent(err) || answered(err, http.StatusUnauthorized) {
		return err
	}
	answer, ok := errors.AsType[graphQLError](err)
	if !ok {
		return nil
	}
	message := strings.ToLower(answer.Message)
	switch {
	case answer.Type == "STALE_DATA":
		return ErrMoved
	case strings.Contains(message, "secret detected"), strings.Contains(message, "contain secrets"):
		return fmt.Errorf("%w (%s)", ErrContent, answer.Error())
	case answer.Type == "BRANCH_PROTECTION_RULE_VIOLATION",
		strings.Contains(message, "rule violation"), strings.Contains(message, "protected branch"):
		return fmt.Errorf("%w (%s)", ErrRefused, answer.Error())
	case answer.Type == "FORBIDDEN":
		return fmt.Errorf("%w; grant it contents: write, and workflows: write if a workflow changes", ErrForbidden)
	}
	return nil
}

// isUnprocessable reports whether GitHub has understood a mutation and will not carry it out.
func isUnprocessable(err error) bool {
	answer, ok := errors.AsType[graphQLError](err)
	return ok && answer.Type == "UNPROCESSABLE"
}
