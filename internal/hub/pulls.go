package hub

import (
	"context"
	"time"

	"github.com/google/go-github/v62/github"
)

// A Pull is a pull request.
type Pull struct {
	Number   int
	Open     bool
	MergedAt time.Time // zero if it is not merged

	Base, BaseSHA string // the branch, and a commit that it once pointed to
	Head, HeadSHA string
	Fork          bool // the head branch is not in this repository
}

func newPull(p *github.PullRequest) Pull {
	return Pull{
		Number: p.GetNumber(), Open: p.GetState() == "open", MergedAt: p.GetMergedAt().Time,
		Base: p.GetBase().GetRef(), BaseSHA: p.GetBase().GetSHA(),
		Head: p.GetHead().GetRef(), HeadSHA: p.GetHead().GetSHA(),
		Fork: p.GetHead().GetRepo().GetID() != p.GetBase().GetRepo().GetID(),
	}
}

// Pull returns a pull request as it is now.
func (r *Repo) Pull(ctx context.Context, number int) (Pull, error) {
	p, _, err := r.client.PullRequests.Get(ctx, r.Owner, r.Name, number)
	return newPull(p), failure(err, "read pull request #%d", number)
}

// PullsWith returns the pull request that brought a commit, or the open ones that hold it.
func (r *Repo) PullsWith(ctx context.Context, sha string) ([]Pull, error) {
	found, _, err := r.client.PullRequests.ListPullRequestsWithCommit(ctx, r.Owner, r.Name, sha, &github.ListOptions{PerPage: 100})
	pulls := make([]Pull, len(found))
	for i, p := range found {
		pulls[i] = newPull(p)
	}
	return pulls, failure(err, "find the pull request of commit %s", sha)
}
