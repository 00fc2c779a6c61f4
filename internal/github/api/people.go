package api

import (
	"context"
	"net/http"
	"strings"
)

// WorkflowLogin is the login of GITHUB_TOKEN, whose commits start no workflow.
const WorkflowLogin = "github-actions[bot]"

// Self returns the login of the bot that the token acts as. If GitHub does not
// say, the token is assumed to be a workflow's own.
func (c *Client) Self(ctx context.Context) string {
	if c.viewer != "" {
		return botLogin(c.viewer)
	}
	var data struct {
		Viewer struct {
			Login string `json:"login"`
		} `json:"viewer"`
	}
	if err := c.query(ctx, `query { viewer { login } }`, nil, &data); err != nil || data.Viewer.Login == "" {
		return WorkflowLogin
	}
	return botLogin(data.Viewer.Login)
}

// TokenHolder returns the login of the person whose token the client has.
// It is empty if the token is a bot's, or if GitHub does not say.
func (c *Client) TokenHolder(ctx context.Context) string {
	var data struct{ Viewer actorNode }
	err := c.query(ctx, `query { viewer { login databaseId } }`, nil, &data)
	if err != nil || data.Viewer.Login == "" || strings.HasSuffix(data.Viewer.Login, "[bot]") {
		return ""
	}
	// GraphQL may leave out a bot's suffix, and a person may have the login that remains.
	account, _, err := c.rest.Users.Get(ctx, data.Viewer.Login)
	if err != nil || account.GetID() != data.Viewer.DatabaseID || newUser(account).IsBot() {
		return ""
	}
	return account.GetLogin()
}

// Permission returns what a user may do in the repository today: admin, write, read or none.
func (c *Client) Permission(ctx context.Context, u User) (string, error) {
	level, _, err := c.rest.Repositories.GetPermissionLevel(ctx, c.Owner, c.Name, u.Login)
	loginReassigned := err == nil && level.User != nil && level.GetUser().GetID() != u.ID
	if answered(err, http.StatusNotFound) || loginReassigned {
		return "none", nil
	}
	return level.GetPermission(), failure(err, "read the permission of %s", u.Login)
}

// InTeam reports whether GitHub shows a user as an active member of a team.
// A team that the token cannot see has no members.
func (c *Client) InTeam(ctx context.Context, org, team string, u User) (bool, error) {
	membership, _, err := c.rest.Teams.GetTeamMembershipBySlug(ctx, org, team, u.Login)
	if answered(err, http.StatusNotFound) {
		return false, nil
	}
	return membership.GetState() == "active", failure(err, "read the team %s/%s", org, team)
}
