package githubsim

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// How long credentials last.
const (
	maxJWTLife        = 10 * time.Minute
	installationLife  = time.Hour
	workflowTokenLife = 24 * time.Hour
)

// The levels of a permission.
const (
	read  = "read"
	write = "write"
)

// Permissions maps the API's name of a permission, such as "contents" or
// "pull_requests", to "read" or "write". Reading metadata is always included.
type Permissions map[string]string

func (p Permissions) allow(name, level string) bool {
	return p[name] == write || p[name] == read && level == read
}

// granted returns a copy of p as GitHub would grant it.
func (p Permissions) granted() Permissions {
	for name, level := range p {
		if strings.Contains(name, "-") || level != read && level != write {
			misuse("bad permission %s: %s; write it as in pull_requests: read", name, level)
		}
	}
	granted := Permissions{"metadata": read}
	maps.Copy(granted, p)
	return granted
}

// A token is an installation's or a workflow's access token.
type token struct {
	app          *App
	installation *Installation // whose rate limits apply; nil for a workflow's
	account      *User         // whose organization it can read; nil for a workflow's
	repos        []*Repo
	permissions  Permissions
	expires      time.Time // by the real clock
}

// issue makes t valid for a while and returns its secret.
func (s *Server) issue(t *token, life time.Duration) string {
	t.expires = time.Now().Add(life).UTC().Truncate(time.Second)
	secret := fmt.Sprintf("ghs_%d_%s.%s", t.app.ID, rand.Text(), rand.Text())
	s.tokens[secret] = t
	return secret
}

// ExpireTokens ends every token issued so far, ahead of the time that its holder
// was told. Apps can ask for new ones.
func (s *Server) ExpireTokens() {
	defer s.lock()()
	for _, t := range s.tokens {
		t.expires = time.Now()
	}
}

// WorkflowToken returns the GITHUB_TOKEN of a job in r with the given
// permissions. It acts as github-actions[bot].
func (r *Repo) WorkflowToken(p Permissions) string {
	defer r.server.lock()()
	return r.server.issue(&token{app: r.server.actions, repos: []*Repo{r}, permissions: p.granted()}, workflowTokenLife)
}

// covers reports whether r is in the scope of t, which may be nil.
func (t *token) covers(r *Repo) bool {
	return t != nil && slices.Contains(t.repos, r)
}

// sees reports whether t, which may be nil, can know that r exists.
func (t *token) sees(r *Repo) bool {
	return !r.Private || t.covers(r)
}

// can reports whether t, which may be nil, has a permission in r. Reading a
// public repository takes none.
func (t *token) can(r *Repo, name, level string) bool {
	return level == read && !r.Private || t.covers(r) && t.permissions.allow(name, level)
}

// credentials returns the two parts of the Authorization header.
func (c *call) credentials() (scheme, secret string) {
	scheme, secret, _ = strings.Cut(c.request.Header.Get("Authorization"), " ")
	return strings.ToLower(scheme), secret
}

// authenticate accepts a valid token within its rate limits, or no credentials at
// all.
func authenticate(c *call) *reply {
	scheme, secret := c.credentials()
	if scheme == "" {
		return nil
	}
	t := c.tokens[secret]
	if scheme != "bearer" && scheme != "token" || t == nil || !time.Now().Before(t.expires) {
		return unauthorized("Bad credentials")
	}
	c.token = t
	if t.installation != nil {
		return t.installation.throttle(c)
	}
	return nil
}

// authenticateApp accepts only an App's JWT.
func authenticateApp(c *call) *reply {
	scheme, secret := c.credentials()
	claims := jwt.MapClaims{}
	parser := jwt.NewParser(jwt.WithValidMethods([]string{"RS256"}), jwt.WithoutClaimsValidation(), jwt.WithJSONNumber())
	_, err := parser.ParseWithClaims(secret, claims, func(*jwt.Token) (any, error) {
		for _, app := range c.apps {
			if strconv.FormatInt(app.ID, 10) == fmt.Sprint(claims["iss"]) {
				c.app = app
				return app.publicKey, nil
			}
		}
		return nil, jwt.ErrTokenInvalidIssuer
	})
	if scheme != "bearer" || err != nil {
		return unauthorized("A JSON web token could not be decoded")
	}

	now := time.Now()
	if issued, ok := claimedTime(claims, "iat"); !ok || issued.After(now) {
		return unauthorized("'Issued at' claim ('iat') must be an Integer representing the time that the assertion was issued")
	}
	switch expires, ok := claimedTime(claims, "exp"); {
	case !ok || !expires.After(now):
		return unauthorized("'Expiration time' claim ('exp') must be a numeric value representing the future time at which the assertion expires")
	case expires.After(now.Add(maxJWTLife)):
		return unauthorized("'Expiration time' claim ('exp') is too far in the future")
	}
	return nil
}

// claimedTime reads a claim that must be a whole number of seconds.
func claimedTime(claims jwt.MapClaims, name string) (time.Time, bool) {
	seconds, err := strconv.ParseInt(fmt.Sprint(claims[name]), 10, 64)
	return time.Unix(seconds, 0), err == nil
}

func reads(permission string) step {
	return func(c *call) *reply { return c.need(permission, read) }
}

func writes(permission string) step {
	return func(c *call) *reply { return c.need(permission, write) }
}

// onThread guards the conversation of an issue or a pull request. A refusal
// names both permissions, although only one of them fits the thread.
func onThread(level string) step {
	return func(c *call) *reply {
		if c.token.can(c.repo, c.thread.permission(), level) {
			return nil
		}
		return c.refuse("issues=" + level + "; pull_requests=" + level)
	}
}

func (c *call) need(permission, level string) *reply {
	if c.token.can(c.repo, permission, level) {
		return nil
	}
	return c.refuse(permission + "=" + level)
}

// refuse turns away a caller who lacks the accepted permissions.
func (c *call) refuse(accepted string) *reply {
	if c.token == nil {
		return unauthorized("Requires authentication")
	}
	c.header.Set("X-Accepted-GitHub-Permissions", accepted)
	return failure(http.StatusForbidden, "Resource not accessible by integration")
}
