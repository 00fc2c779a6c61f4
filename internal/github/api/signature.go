package api

import (
	"context"

	"github.com/stateward/stateward/internal/contract"
)

// githubCommitter is the account that is the committer of all that GitHub signs.
const githubCommitter = "web-flow"

// MadeBy returns the author of a commit that GitHub itself made and signed. For any other
// commit it returns the zero User, because anyone can put any address in a commit.
// A signature is verified against the committer's keys, so only GitHub's own vouches for the author.
//
// GitHub names the author of a pull request as the author of its squashed commit, whoever pushed to it.
func (c *Client) MadeBy(ctx context.Context, sha string) (User, error) {
	found, _, err := c.rest.Repositories.GetCommit(ctx, c.Owner, c.Name, sha, &onlyOne)
	if answered(err, noCommitStatuses...) {
		return User{}, contract.ErrNoCommit
	}
	if err != nil {
		return User{}, failure(err, "read commit %s", sha)
	}
	c.rememberListed(found)
	if !found.GetCommit().GetVerification().GetVerified() || found.GetCommitter().GetLogin() != githubCommitter {
		return User{}, nil
	}
	return newUser(found.GetAuthor()), nil
}
