package api

import (
	"context"
	"slices"
	"time"

	"github.com/google/go-github/v62/github"
	"golang.org/x/sync/errgroup"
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

func newPull(p *github.PullRequest) Pull {
	return Pull{
		Number: p.GetNumber(), URL: p.GetHTMLURL(), Open: p.GetState() == "open", Author: newUser(p.GetUser()),
		MergedAt: p.GetMergedAt().Time, MergeCommit: p.GetMergeCommitSHA(),
		Base: p.GetBase().GetRef(), BaseSHA: p.GetBase().GetSHA(),
		Head: p.GetHead().GetRef(), HeadSHA: p.GetHead().GetSHA(),
		Fork: p.GetHead().GetRepo().GetID() != p.GetBase().GetRepo().GetID(),
	}
}

// Pull returns a pull request as it is now.
func (c *Client) Pull(ctx context.Context, number int) (Pull, error) {
	p, _, err := c.rest.PullRequests.Get(ctx, c.Owner, c.Name, number)
	return newPull(p), failure(err, "read pull request #%d", number)
}

// PullsWith returns the pull request that brought a commit, or the open ones that hold it.
func (c *Client) PullsWith(ctx context.Context, sha string) ([]Pull, error) {
	found, _, err := c.rest.PullRequests.ListPullRequestsWithCommit(ctx, c.Owner, c.Name, sha, &github.ListOptions{PerPage: 100})
	return newPulls(found), failure(err, "find the pull request of commit %s", sha)
}

func newPulls(found []*github.PullRequest) []Pull {
	pulls := make([]Pull, len(found))
	for i, p := range found {
		pulls[i] = newPull(p)
	}
	return pulls
}

// OpenPulls returns the hundred open pull requests that were updated last.
func (c *Client) OpenPulls(ctx context.Context) ([]Pull, error) {
	options := &github.PullRequestListOptions{Sort: "updated", Direction: "desc", ListOptions: github.ListOptions{PerPage: 100}}
	found, _, err := c.rest.PullRequests.List(ctx, c.Owner, c.Name, options)
	return newPulls(found), failure(err, "list the pull requests")
}

// LastPull returns the newest pull request between two branches of the repository, open or not, or nil.
func (c *Client) LastPull(ctx context.Context, base, head string) (*Pull, error) {
	options := &github.PullRequestListOptions{State: "all", Base: base, Head: c.Owner + ":" + head, ListOptions: onlyOne}
	found, _, err := c.rest.PullRequests.List(ctx, c.Owner, c.Name, options)
	if len(found) == 0 {
		return nil, failure(err, "find the pull request of %s", head)
	}
	return new(newPull(found[0])), nil
}

// OpenPull opens a pull request between two branches of the repository.
func (c *Client) OpenPull(ctx context.Context, base, head, title, body string) (*Pull, error) {
	request := &github.NewPullRequest{Base: &base, Head: &head, Title: &title, Body: &body}
	p, _, err := c.rest.PullRequests.Create(ctx, c.Owner, c.Name, request)
	if err != nil {
		return nil, failure(err, "open a pull request")
	}
	return new(newPull(p)), nil
}

// PullsChanging returns the pull requests that are known to change one of some
// files. It asks once for each, a few at a time, and GitHub names only 300 files.
func (c *Client) PullsChanging(ctx context.Context, pulls []Pull, files []string) []Pull {
	changes := make([]bool, len(pulls))
	wanted := func(f *github.CommitFile) bool { return slices.Contains(files, f.GetFilename()) }
	var group errgroup.Group
	group.SetLimit(8)
	for i, p := range pulls {
		group.Go(func() error {
			comparison, _, err := c.rest.Repositories.CompareCommits(ctx, c.Owner, c.Name, p.BaseSHA, p.HeadSHA, &onlyOne)
			changes[i] = err == nil && slices.ContainsFunc(comparison.Files, wanted)
			return nil
		})
	}
	_ = group.Wait() // No function in the group returns an error.
	var changing []Pull
	for i, p := range pulls {
		if changes[i] {
			changing = append(changing, p)
		}
	}
	return changing
}
