package api

import (
	"context"
	"errors"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/contract"
)

// A LoggedCommit is a commit as a log shows it.
type LoggedCommit struct {
	SHA     string
	Parent  string // the first, or "" if it has none
	Message string
}

func newLoggedCommit(listed *github.RepositoryCommit) LoggedCommit {
	logged := LoggedCommit{SHA: listed.GetSHA(), Message: listed.GetCommit().GetMessage()}
	if len(listed.Parents) > 0 {
		logged.Parent = listed.Parents[0].GetSHA()
	}
	return logged
}

// Log returns the commits that head has and base lacks. If there are over 100, it returns head's latest 100.
// Otherwise it shares one request with [Client.MergeBase] of the same commits in the same order.
func (c *Client) Log(ctx context.Context, base, head string) ([]LoggedCommit, error) {
	if base == head {
		return nil, nil
	}
	result, err := c.compare(ctx, c.At(base), c.At(head))
	if errors.Is(err, contract.ErrNoCommit) {
		return nil, nil
	}
	if err != nil || !result.truncated {
		return result.log, err
	}
	options := &github.CommitsListOptions{SHA: head, ListOptions: github.ListOptions{PerPage: 100}}
	commits, _, err := c.rest.Repositories.ListCommits(ctx, c.Owner, c.Name, options)
	var log []LoggedCommit
	for _, listed := range commits {
		log = append(log, newLoggedCommit(listed))
	}
	return log, failure(err, "list the commits of %s", head)
}
