package api

import (
	"context"

	"github.com/google/go-github/v62/github"
)

// An Issue is an issue that is not a pull request.
type Issue struct {
	Number      int
	URL         string // of its web page
	Author      User
	Title, Body string
	Open        bool
}

func newIssue(i *github.Issue) *Issue {
	return &Issue{
		Number: i.GetNumber(), URL: i.GetHTMLURL(), Title: i.GetTitle(), Body: i.GetBody(), Open: i.GetState() == "open",
		Author: newUser(i.GetUser()),
	}
}

// FirstIssue returns the oldest issue of an author that matches, open or not, or nil.
func (c *Client) FirstIssue(ctx context.Context, author string, match func(*Issue) bool) (*Issue, error) {
	options := &github.IssueListByRepoOptions{
		Creator: author, State: "all", Sort: "created", Direction: "asc",
		ListOptions: github.ListOptions{PerPage: 100, Page: 1},
	}
	for options.Page != 0 {
		found, resp, err := c.rest.Issues.ListByRepo(ctx, c.Owner, c.Name, options)
		if err != nil {
			return nil, failure(err, "list the issues")
		}
		for _, i := range found {
			issue := newIssue(i)
			if !i.IsPullRequest() && issue.Author.Login == author && match(issue) {
				return issue, nil
			}
		}
		options.Page = resp.NextPage
	}
	return nil, nil
}

// OpenIssue opens an issue.
func (c *Client) OpenIssue(ctx context.Context, title, body string) (*Issue, error) {
	i, _, err := c.rest.Issues.Create(ctx, c.Owner, c.Name, &github.IssueRequest{Title: &title, Body: &body})
	return newIssue(i), failure(err, "open an issue")
}

// An IssueEdit is a change to an issue. The body is always replaced, and the title and state only if they are set.
type IssueEdit struct{ Title, Body, State string }

// EditIssue changes an issue.
func (c *Client) EditIssue(ctx context.Context, number int, e IssueEdit) error {
	request := &github.IssueRequest{Body: &e.Body}
	if e.Title != "" {
		request.Title = &e.Title
	}
	if e.State != "" {
		request.State = &e.State
	}
	_, _, err := c.rest.Issues.Edit(ctx, c.Owner, c.Name, number, request)
	return failure(err, "update issue #%d", number)
}
