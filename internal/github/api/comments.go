package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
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

// AddComment adds a comment to a thread.
func (c *Client) AddComment(ctx context.Context, thread int, body string) (Comment, error) {
	comment, _, err := c.rest.Issues.CreateComment(ctx, c.Owner, c.Name, thread, &github.IssueComment{Body: &body})
	return Comment{ID: comment.GetID(), User: newUser(comment.GetUser()), Body: body}, failure(err, "reply on #%d", thread)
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

// Edited reports whether anyone has changed a comment since it was posted.
//
// Its timestamps cannot say: they may differ with no edit, and they are equal
// after an edit within the same second. Only GraphQL knows. If that query fails
// for any reason but a rate limit, a comment with equal timestamps counts as unedited.
func (c *Client) Edited(ctx context.Context, comment Comment) (bool, error) {
	var data struct {
		Node *struct {
			LastEditedAt *time.Time `json:"lastEditedAt"`
		} `json:"node"`
	}
	const query = `query Edited($id: ID!) { node(id: $id) { ... on IssueComment { lastEditedAt } } }`
	_, err := c.queryPartial(ctx, query, map[string]string{"id": comment.NodeID}, &data)
	_, throttled := errors.AsType[*Throttled](err)
	switch {
	case err == nil && data.Node != nil:
		return data.Node.LastEditedAt != nil, nil
	case comment.UpdatedAt.Equal(comment.CreatedAt) && !throttled:
		return false, nil
	case err == nil:
		err = errors.New("GraphQL does not know the comment")
	}
	return false, failure(err, "ask whether comment %d was edited", comment.ID)
}
