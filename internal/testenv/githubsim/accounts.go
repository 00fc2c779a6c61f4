package githubsim

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/bare"
)

// The types of account.
const (
	person       = "User"
	bot          = "Bot"
	organization = "Organization"
)

// A User is an account. Its fields never change.
type User struct {
	ID    int64
	Login string
	Type  string // User, Bot or Organization
}

// AddUser returns the account with the given login, creating it if need be. A
// login that ends in "[bot]" is a bot's.
func (s *Server) AddUser(login string) *User {
	defer s.lock()()
	return s.user(login)
}

// DeleteUser deletes an account. Comments and GraphQL then show null in its place.
func (s *Server) DeleteUser(login string) {
	defer s.lock()()
	s.deleted[s.user(login)] = true
}

func (s *Server) user(login string) *User {
	kind := person
	if strings.HasSuffix(login, "[bot]") {
		kind = bot
	}
	u := s.account(login, kind)
	if u.Type == organization {
		misuse("%s is an organization; add a user before that user's repositories", login)
	}
	return u
}

// account finds an account of any type, or creates one of the given type.
func (s *Server) account(login, kind string) *User {
	key := strings.ToLower(login)
	if s.accounts[key] == nil {
		s.accounts[key] = &User{ID: s.nextID(), Login: login, Type: kind}
	}
	return s.accounts[key]
}

// email returns the address that ties a commit to the account.
func (u *User) email() string {
	return fmt.Sprintf("%d+%s@users.noreply.github.com", u.ID, u.Login)
}

func (s *Server) ident(u *User) bare.Ident {
	return bare.Ident{Name: u.Login, Email: u.email(), Date: s.Now()}
}

// accountOf returns the account that a commit's author or committer has, or nil.
func (s *Server) accountOf(id bare.Ident) *User {
	if id.Email == githubEmail {
		return s.user("web-flow")
	}
	for _, u := range s.accounts {
		if u.email() == id.Email {
			return u
		}
	}
	return nil
}

// A Team is a team of an organization.
type Team struct {
	server *Server
	id     int64
	org    *User
	states map[*User]string // active or pending
}

// AddTeam adds active members to a team, creating the team and its organization
// if need be.
func (s *Server) AddTeam(org, slug string, members ...string) *Team {
	defer s.lock()()
	owner := s.account(org, organization)
	if owner.Type != organization {
		misuse("%s is not an organization", org)
	}
	key := strings.ToLower(org + "/" + slug)
	if s.teams[key] == nil {
		s.teams[key] = &Team{server: s, id: s.nextID(), org: owner, states: make(map[*User]string)}
	}
	for _, login := range members {
		s.teams[key].states[s.user(login)] = "active"
	}
	return s.teams[key]
}

// Invite gives login a membership that is still pending.
func (t *Team) Invite(login string) {
	defer t.server.lock()()
	t.states[t.server.user(login)] = "pending"
}

// Remove takes login off the team.
func (t *Team) Remove(login string) {
	defer t.server.lock()()
	delete(t.states, t.server.user(login))
}

func getMembership(c *call) *reply {
	team := c.teams[strings.ToLower(c.params["org"]+"/"+c.params["slug"])]
	switch {
	case c.token == nil:
		return c.refuse("members=read")
	case team == nil || c.token.account != team.org:
		return notFound() // So a workflow's token cannot tell a member from a stranger.
	case !c.token.permissions.allow("members", read):
		return c.refuse("members=read")
	}
	user := c.accounts[strings.ToLower(c.params["user"])]
	if team.states[user] == "" {
		return notFound()
	}
	return success(struct {
		URL   string `json:"url"`
		Role  string `json:"role"`
		State string `json:"state"`
	}{fmt.Sprintf("%s/teams/%d/memberships/%s", c.URL, team.id, user.Login), "member", team.states[user]})
}

// rolePermissions maps each role to the older, coarser permission.
var rolePermissions = map[string]string{"read": read, "triage": read, "write": write, "maintain": write, "admin": "admin"}

// Grant gives login a role in r: read, triage, write, maintain or admin. The
// role "none" takes the grant away.
func (r *Repo) Grant(login, role string) {
	defer r.server.lock()()
	switch u := r.server.user(login); {
	case role == "none":
		delete(r.roles, u)
	case rolePermissions[role] == "":
		misuse("no role is called %q", role)
	default:
		r.roles[u] = role
	}
}

// role returns the role of u in r, or "" for no access.
func (r *Repo) role(u *User) string {
	switch {
	case u.Type == bot:
		return ""
	case u == r.owner:
		return "admin"
	case r.roles[u] == "" && !r.Private:
		return read
	}
	return r.roles[u]
}

// association returns the author_association of u in r.
func (r *Repo) association(u *User) string {
	if u == r.owner {
		return "OWNER"
	}
	for _, team := range r.server.teams {
		if team.org == r.owner && team.states[u] == "active" {
			return "MEMBER"
		}
	}
	if r.roles[u] != "" {
		return "COLLABORATOR"
	}
	return "NONE"
}

func getPermission(c *call) *reply {
	if !c.token.covers(c.repo) {
		return c.refuse("metadata=read")
	}
	user := c.accounts[strings.ToLower(c.params["user"])]
	if user == nil || user.Type == organization {
		return failure(http.StatusNotFound, c.params["user"]+" is not a user")
	}

	type collaboratorJSON struct {
		*userJSON
		RoleName string `json:"role_name"`
	}
	role := c.repo.role(user)
	return success(struct {
		Permission string           `json:"permission"`
		RoleName   string           `json:"role_name"`
		User       collaboratorJSON `json:"user"`
	}{cmp.Or(rolePermissions[role], "none"), role, collaboratorJSON{c.userJSON(user), role}})
}

type userJSON struct {
	Login             string `json:"login"`
	ID                int64  `json:"id"`
	NodeID            string `json:"node_id"`
	Type              string `json:"type"`
	SiteAdmin         bool   `json:"site_admin"`
	GravatarID        string `json:"gravatar_id"`
	AvatarURL         string `json:"avatar_url"`
	HTMLURL           string `json:"html_url"`
	URL               string `json:"url"`
	EventsURL         string `json:"events_url"`
	FollowersURL      string `json:"followers_url"`
	FollowingURL      string `json:"following_url"`
	GistsURL          string `json:"gists_url"`
	OrganizationsURL  string `json:"organizations_url"`
	ReceivedEventsURL string `json:"received_events_url"`
	ReposURL          string `json:"repos_url"`
	StarredURL        string `json:"starred_url"`
	SubscriptionsURL  string `json:"subscriptions_url"`
}

// userJSON describes u, which may be nil.
func (s *Server) userJSON(u *User) *userJSON {
	if u == nil {
		return nil
	}
	login := url.PathEscape(u.Login)
	api := s.URL + "/users/" + login
	return &userJSON{
		Login:             u.Login,
		ID:                u.ID,
		NodeID:            nodeID("U", u.ID),
		Type:              u.Type,
		AvatarURL:         WebURL + "/" + login + ".png",
		HTMLURL:           WebURL + "/" + login,
		URL:               api,
		EventsURL:         api + "/events{/privacy}",
		FollowersURL:      api + "/followers",
		FollowingURL:      api + "/following{/other_user}",
		GistsURL:          api + "/gists{/gist_id}",
		OrganizationsURL:  api + "/orgs",
		ReceivedEventsURL: api + "/received_events",
		ReposURL:          api + "/repos",
		StarredURL:        api + "/starred{/owner}{/repo}",
		SubscriptionsURL:  api + "/subscriptions",
	}
}
