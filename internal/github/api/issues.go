package api

import (
	"context"
	"net/http"

	"github.com/google/go-github/v62/github"
)

// ErrIssuesDisabled matches, in [errors.Is], GitHub's answer about issues in a repository that has turned them off.
var ErrIssuesDisabled error = status(http.StatusGone)

// An Issue is an issue that is not a pull request.
type Issue struct {
	Number      int
	URL         string // of its web page
	Author      User
	Title, Body string
	Open        bool
	Locked      bool // GitHub may then refuse our comments, but not our edits
}

func newIssue(i *github.Issue) *Issue {
	return &Issue{
		Number: i.GetNumber(), URL: i.GetHTMLURL(), Title: i.GetTitle(), Body: i.GetBody(), Open: i.GetState() == "open",
		Author: newUser(i.GetUser()), Locked: i.GetLocked(),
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

const issuesByAuthorQuery = `query($owner: String!, $name: String!, $author: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    issues(filterBy: {createdBy: $author}, orderBy: {field: CREATED_AT, direction: ASC}, first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { number url title body closed locked author { ...actor } }
    }
  }
}` + actorFragment

type issueNode struct {
	Number           int
	URL, Title, Body string
	Closed, Locked   bool
	Author           *actorNode
}

// FirstIssueByGraphQL is [Client.FirstIssue] through GitHub's other API.
// The list in REST sometimes omits an issue, so ask this before concluding that there is none.
func (c *Client) FirstIssueByGraphQL(ctx context.Context, author string, match func(*Issue) bool) (*Issue, error) {
	variables := struct {
		Owner  string `json:"owner"`
		Name   string `json:"name"`
		Author string `json:"author"`
		After  string `json:"after,omitempty"`
	}{Owner: c.Owner, Name: c.Name, Author: author}
	for {
		var data struct {
			Repository struct{ Issues *connection[issueNode] }
		}
		err := c.query(ctx, issuesByAuthorQuery, variables, &data)
		page := data.Repository.Issues
		if err == nil && !page.complete() {
			err = errIncomplete
		}
		if err != nil {
			return nil, failure(err, "list the issues")
		}
		for _, n := range page.Nodes {
			issue := &Issue{
				Number: n.Number, URL: n.URL, Author: n.Author.user(), Title: n.Title, Body: n.Body, Open: !n.Closed, Locked: n.Locked,
			}
			if issue.Author.Login == author && match(issue) {
				return issue, nil
			}
		}
		if !page.PageInfo.HasNextPage {
			return nil, nil
		}
		variables.After = page.PageInfo.EndCursor
	}
}

// NewestOpenIssues returns up to a hundred of an author's open issues, the newest first.
func (c *Client) NewestOpenIssues(ctx context.Context, author string) ([]*Issue, error) {
	options := &github.IssueListByRepoOptions{Creator: author, ListOptions: github.ListOptions{PerPage: 100}}
	found, _, err := c.rest.Issues.ListByRepo(ctx, c.Owner, c.Name, options)
	var issues []*Issue
	for _, i := range found {
		if !i.IsPullRequest() && i.GetUser().GetLogin() == author {
			issues = append(issues, newIssue(i))
		}
	}
	return issues, failure(err, "list the open issues")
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
