package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/google/go-github/v62/github"
)

// A Pull is a pull request.
type Pull struct {
	Number int
	URL    string // of its web page
	Open   bool
	Author User

	MergedAt    time.Time // zero if it is not merged
	MergeCommit string    // meaningful only if it is merged

	Base, BaseSHA string // the branch, and a commit that it once pointed to
	Head, HeadSHA string
	Fork          bool // the head branch is not in this repository
}

// pullJSON is a pull request as REST describes it.
type pullJSON struct {
	Number      int       `json:"number"`
	URL         string    `json:"html_url"`
	User        User      `json:"user"`
	State       string    `json:"state"`
	MergedAt    time.Time `json:"merged_at"`
	MergeCommit string    `json:"merge_commit_sha"`
	Base, Head  struct {
		Ref  string     `json:"ref"`
		SHA  string     `json:"sha"`
		Repo Repository `json:"repo"`
	}
}

func (p pullJSON) pull() Pull {
	return Pull{
		Number: p.Number, URL: p.URL, Open: p.State == "open", Author: p.User, MergedAt: p.MergedAt, MergeCommit: p.MergeCommit,
		Base: p.Base.Ref, BaseSHA: p.Base.SHA, Head: p.Head.Ref, HeadSHA: p.Head.SHA, Fork: p.Head.Repo.ID != p.Base.Repo.ID,
	}
}

// Pull returns a pull request as it is now.
func (c *Client) Pull(ctx context.Context, number int) (Pull, error) {
	var found pullJSON
	_, err := c.get(ctx, fmt.Sprint("pulls/", number), &found)
	return found.pull(), failure(err, "read pull request #%d", number)
}

func (c *Client) listPulls(ctx context.Context, path string) ([]Pull, error) {
	var found []pullJSON
	_, err := c.get(ctx, path, &found)
	pulls := make([]Pull, len(found))
	for i, p := range found {
		pulls[i] = p.pull()
	}
	return pulls, err
}

// PullsWith returns the pull request that brought a commit, or the open ones that hold it.
func (c *Client) PullsWith(ctx context.Context, sha string) ([]Pull, error) {
	pulls, err := c.listPulls(ctx, "commits/"+url.PathEscape(sha)+"/pulls?per_page=100")
	return pulls, failure(err, "find the pull request of commit %s", sha)
}

// OpenPulls returns the hundred open pull requests that were updated last.
func (c *Client) OpenPulls(ctx context.Context) ([]Pull, error) {
	pulls, err := c.listPulls(ctx, "pulls?sort=updated&direction=desc&per_page=100")
	return pulls, failure(err, "list the pull requests")
}

// LastPull returns the newest pull request between two branches of the repository, open or not, or nil.
func (c *Client) LastPull(ctx context.Context, base, head string) (*Pull, error) {
	query := url.Values{"state": {"all"}, "base": {base}, "head": {c.Owner + ":" + head}, "per_page": {"1"}}
	pulls, err := c.listPulls(ctx, "pulls?"+query.Encode())
	if err != nil || len(pulls) == 0 {
		return nil, failure(err, "find the pull request of %s", head)
	}
	return &pulls[0], nil
}

// OpenPull opens a pull request between two branches of the repository.
func (c *Client) OpenPull(ctx context.Context, base, head, title, body string) (*Pull, error) {
	request := &github.NewPullRequest{Base: &base, Head: &head, Title: &title, Body: &body}
	var created pullJSON
	if _, err := c.send(ctx, http.MethodPost, "pulls", request, &created); err != nil {
		return nil, failure(err, "open a pull request")
	}
	return new(created.pull()), nil
}
