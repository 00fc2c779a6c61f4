package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

// MaxComment is the size in bytes below which GitHub takes every comment.
const MaxComment = 65535

// A User is an account. It is zero if GitHub no longer knows who it was.
type User struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
	Type  string `json:"type"`
}

func newUser(u *github.User) User { return User{ID: u.GetID(), Login: u.GetLogin(), Type: u.GetType()} }

// IsBot reports whether the account belongs to a program.
func (u User) IsBot() bool { return u.Type == "Bot" || strings.HasSuffix(u.Login, "[bot]") }

// A Comment is a comment in the conversation of an issue or pull request.
type Comment struct {
	ID        int64     `json:"id"`
	NodeID    string    `json:"node_id"`
	User      User      `json:"user"` // the author, whoever edited it since
	Body      string    `json:"body"`
	URL       string    `json:"html_url"`
	IssueURL  string    `json:"issue_url"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`

	// App is set if an App posted the comment with its user's token.
	App *struct {
		Slug string `json:"slug"`
	} `json:"performed_via_github_app"`
}

// Thread returns the number of the comment's issue or pull request.
func (c Comment) Thread() int {
	number, _ := strconv.Atoi(path.Base(c.IssueURL)) // On failure it is 0, which matches no thread.
	return number
}

// OnPull tells a pull request from an issue by the comment's address, which ends in /pull/7#issuecomment-9.
func (c Comment) OnPull() bool { return path.Base(path.Dir(c.URL)) == "pull" }

// ErrNoComment says that the repository has no such comment.
var ErrNoComment = errors.New("no such comment")

// Comment returns a comment of this repository, or [ErrNoComment].
func (c *Client) Comment(ctx context.Context, id int64) (Comment, error) {
	var comment Comment
	_, err := c.get(ctx, fmt.Sprintf("issues/comments/%d", id), &comment)
	ourIssues := strings.ToLower(fmt.Sprintf("/repos/%s/%s/issues/", c.Owner, c.Name))
	inOtherRepo := err == nil && !strings.Contains(strings.ToLower(comment.IssueURL), ourIssues)
	if answered(err, http.StatusNotFound) || inOtherRepo {
		return Comment{}, ErrNoComment
	}
	return comment, failure(err, "read comment %d", id)
}

// Comments returns a thread's conversation, oldest first.
func (c *Client) Comments(ctx context.Context, thread int) ([]Comment, error) {
	var all []Comment
	for page := 1; page != 0; {
		var comments []Comment
		resp, err := c.get(ctx, fmt.Sprintf("issues/%d/comments?per_page=100&page=%d", thread, page), &comments)
		if err != nil {
			return nil, failure(err, "read the comments on #%d", thread)
		}
		all = append(all, comments...)
		page = resp.NextPage
	}
	return all, nil
}

// ErrLocked says that a thread takes no comments from us.
var ErrLocked = errors.New("the conversation is locked")

// takesNoComments matches what GitHub says of a locked thread, and of one that has reached 2,500 comments.
var takesNoComments = regexp.MustCompile(`is locked|Commenting is disabled`)

// AddComment adds a comment to a thread. The error is [ErrLocked] if that is locked or full.
func (c *Client) AddComment(ctx context.Context, thread int, body string) (Comment, error) {
	var added Comment
	_, err := c.send(ctx, http.MethodPost, fmt.Sprintf("issues/%d/comments", thread), &github.IssueComment{Body: &body}, &added)
	answer, refused := errors.AsType[*github.ErrorResponse](err)
	err = failure(err, "reply on #%d", thread)
	if refused && answer.Response.StatusCode == http.StatusForbidden && takesNoComments.MatchString(answer.Message) {
		err = fmt.Errorf("%w (%w)", ErrLocked, err)
	}
	return added, err
}

// EditComment replaces the text of a comment.
func (c *Client) EditComment(ctx context.Context, id int64, body string) error {
	_, _, err := c.rest.Issues.EditComment(ctx, c.Owner, c.Name, id, &github.IssueComment{Body: &body})
	return failure(err, "edit comment %d", id)
}

// DeleteComment deletes a comment, if it is still there.
func (c *Client) DeleteComment(ctx context.Context, id int64) error {
	_, err := c.rest.Issues.DeleteComment(ctx, c.Owner, c.Name, id)
	if answered(err, http.StatusNotFound) {
		return nil
	}
	return failure(err, "delete comment %d", id)
}

const editedQuery = `
query Edited($id: ID!, $onIssue: Boolean!) {
  node(id: $id) {
    ... on IssueComment {
      createdAt lastEditedAt
      issue @include(if: $onIssue) {
        timelineItems(last: 1, itemTypes: [TRANSFERRED_EVENT]) { nodes { ... on TransferredEvent { createdAt } } }
      }
    }
  }
}`

// Edited reports whether a comment is no longer as its author posted it: someone has changed
// its text, or has transferred its issue here from another repository. If GitHub does not
// know the comment, the error is [ErrNoComment].
//
// Its timestamps cannot say: they may differ with no edit, they are equal after an
// edit within the same second, and a transfer keeps them. Only GraphQL knows.
func (c *Client) Edited(ctx context.Context, comment Comment) (bool, error) {
	type transferNode struct{ CreatedAt time.Time }
	var data struct {
		Node *struct {
			CreatedAt    time.Time
			LastEditedAt *time.Time
			Issue        struct{ TimelineItems connection[transferNode] }
		}
	}
	variables := struct {
		ID      string `json:"id"`
		OnIssue bool   `json:"onIssue"`
	}{comment.NodeID, !comment.OnPull()}
	err := c.query(ctx, editedQuery, variables, &data)
	switch {
	case errors.Is(err, ErrNotFound):
		err = ErrNoComment
	case err == nil && (data.Node == nil || variables.OnIssue && !data.Node.Issue.TimelineItems.complete()):
		err = errIncomplete
	}
	if err != nil {
		return false, failure(err, "ask whether comment %d was edited", comment.ID)
	}
	transferred := slices.ContainsFunc(data.Node.Issue.TimelineItems.Nodes, func(transfer *transferNode) bool {
		return !transfer.CreatedAt.Before(data.Node.CreatedAt)
	})
	return data.Node.LastEditedAt != nil || transferred, nil
}
