package githubsim

import (
	"strings"
	"time"
)

// PersonalToken returns a token that acts as a person, in this repository only.
func (r *Repo) PersonalToken(login string, p Permissions) string {
	defer r.server.lock()()
	holder := &App{Bot: r.server.user(login), server: r.server}
	return r.server.issue(&token{app: holder, repos: []*Repo{r}, permissions: p.granted()}, 24*time.Hour)
}

// postingApp returns the App that GitHub names on what t posts, or nil for a person's token.
func (t *token) postingApp() *App {
	if t.app.Bot.Type == person {
		return nil
	}
	return t.app
}

// A profileJSON is the public profile of an account that has filled nothing in.
type profileJSON struct {
	*userJSON
	ViewType    string    `json:"user_view_type"`
	Name        null      `json:"name"`
	Company     null      `json:"company"`
	Blog        null      `json:"blog"`
	Location    null      `json:"location"`
	Email       null      `json:"email"`
	Hireable    null      `json:"hireable"`
	Bio         null      `json:"bio"`
	PublicRepos int       `json:"public_repos"`
	PublicGists int       `json:"public_gists"`
	Followers   int       `json:"followers"`
	Following   int       `json:"following"`
	CreatedAt   time.Time `json:"created_at"`
	UpdatedAt   time.Time `json:"updated_at"`
}

func getUser(c *call) *reply {
	u := c.accounts[strings.ToLower(c.params["user"])]
	if u == nil || c.deleted[u] {
		return notFound()
	}
	return success(profileJSON{userJSON: c.userJSON(u), ViewType: "public"})
}
