package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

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

// issueJSON is an issue or a pull request as REST describes it.
type issueJSON struct {
	Number      int       `json:"number"`
	URL         string    `json:"html_url"`
	User        User      `json:"user"`
	Title       string    `json:"title"`
	Body        string    `json:"body"`
	State       string    `json:"state"`
	Locked      bool      `json:"locked"`
	PullRequest *struct{} `json:"pull_request"`
}

func (i issueJSON) issue() *Issue {
	return &Issue{Number: i.Number, URL: i.URL, Title: i.Title, Body: i.Body, Open: i.State == "open", Locked: i.Locked, Author: i.User}
}

// FirstIssue returns the oldest issue of an author that matches, open or not, or nil.
func (c *Client) FirstIssue(ctx context.Context, author string, match func(*Issue) bool) (*Issue, error) {
	return c.firstIssue(ctx, "all", author, match)
}

// FirstOpenIssue is [Client.FirstIssue] among the open ones. Those are few, while
// all that a repository's workflows have ever opened, pull requests too, can be thousands.
func (c *Client) FirstOpenIssue(ctx context.Context, author string, match func(*Issue) bool) (*Issue, error) {
	return c.firstIssue(ctx, "open", author, match)
}

func (c *Client) firstIssue(ctx context.Context, state, author string, match func(*Issue) bool) (*Issue, error) {
	list := "issues?state=" + state + "&sort=created&direction=asc&per_page=100&creator=" + url.QueryEscape(author)
	for page := 1; page != 0; {
		var found []issueJSON
		resp, err := c.get(ctx, fmt.Sprint(list, "&page=", page), &found)
		if err != nil {
			return nil, failure(err, "list the issues")
		}
		for _, i := range found {
			if issue := i.issue(); i.PullRequest == nil && issue.Author.Login == author && match(issue) {
				return issue, nil
			}
		}
		page = resp.NextPage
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
	var found []issueJSON
	_, err := c.get(ctx, "issues?per_page=100&creator="+url.QueryEscape(author), &found)
	var issues []*Issue
	for _, i := range found {
		if i.PullRequest == nil && i.User.Login == author {
			issues = append(issues, i.issue())
		}
	}
	return issues, failure(err, "list the open issues")
}

// OpenIssue opens an issue.
func (c *Client) OpenIssue(ctx context.Context, title, body string) (*Issue, error) {
	var created issueJSON
	_, err := c.send(ctx, http.MethodPost, "issues", &github.IssueRequest{Title: &title, Body: &body}, &created)
	return created.issue(), failure(err, "open an issue")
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
	_, err := c.send(ctx, http.MethodPatch, fmt.Sprint("issues/", number), request, nil)
	return failure(err, "update issue #%d", number)
}
