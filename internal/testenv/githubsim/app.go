package githubsim

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// An App is a GitHub App. Its exported fields never change.
type App struct {
	ID            int64
	Slug          string
	Bot           *User // the account that it acts as, SLUG[bot]
	PrivateKeyPEM []byte
	WebhookSecret string

	server        *Server
	name          string
	description   string
	homepage      string
	owner         *User // nil for GitHub itself
	publicKey     *rsa.PublicKey
	permissions   Permissions
	events        []string
	created       time.Time
	installations []*Installation
	webhookURL    string
	pending       []Delivery
	attempts      []*attempt // oldest first
}

// An Installation is an App's access to some repositories of one account. Its
// exported fields never change.
type Installation struct {
	ID        int64
	CreatedAt time.Time

	app     *App
	account *User
	repos   []*Repo
	updated time.Time
	limits  limits
}

// AddApp registers an App that asks for the given permissions.
func (s *Server) AddApp(slug string, p Permissions) *App {
	privateKey(slug) // Make it now, while requests can still be served.
	defer s.lock()()
	return s.addApp(slug, p)
}

func (s *Server) addApp(slug string, p Permissions) *App {
	key := privateKey(slug)
	app := s.newApp(slug, p)
	app.publicKey = &key.PublicKey
	app.PrivateKeyPEM = pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	app.WebhookSecret = rand.Text()
	s.apps = append(s.apps, app)
	return app
}

func (s *Server) newApp(slug string, p Permissions) *App {
	return &App{
		ID:          s.nextID(),
		Slug:        slug,
		Bot:         s.user(slug + "[bot]"),
		server:      s,
		name:        slug,
		permissions: p.granted(),
		events:      subscriptions,
		created:     s.Now(),
	}
}

// Apps returns the Apps that [Server.AddApp] and the manifest flow have
// registered, oldest first.
func (s *Server) Apps() []*App {
	defer s.lock()()
	return slices.Clone(s.apps)
}

// Permissions returns the permissions that the App asks for.
func (a *App) Permissions() Permissions {
	return maps.Clone(a.permissions)
}

// Events returns the events that the App subscribes to.
func (a *App) Events() []string {
	return slices.Clone(a.events)
}

// privateKeys holds a key for each slug, for all the servers of the process,
// because making one takes longer than most tests do.
var privateKeys sync.Map

func privateKey(slug string) *rsa.PrivateKey {
	once, _ := privateKeys.LoadOrStore(slug, sync.OnceValue(func() *rsa.PrivateKey {
		return must(rsa.GenerateKey(rand.Reader, 2048))
	}))
	return once.(func() *rsa.PrivateKey)()
}

// Install gives the App access to repositories of one account. An App has one
// installation for each account, so a second call extends the first, and moves its
// updated_at if it adds a repository.
func (a *App) Install(repos ...*Repo) *Installation {
	defer a.server.lock()()
	if len(repos) == 0 || slices.ContainsFunc(repos, func(r *Repo) bool { return r.owner != repos[0].owner }) {
		misuse("an installation needs repositories, all of one account")
	}
	now := a.server.Now()
	in := find(a.installations, func(in *Installation) bool { return in.account == repos[0].owner })
	if in == nil {
		in = &Installation{ID: a.server.nextID(), CreatedAt: now, app: a, account: repos[0].owner}
		a.installations = append(a.installations, in)
	}
	for _, r := range repos {
		if !slices.Contains(in.repos, r) {
			in.repos, in.updated = append(in.repos, r), now
		}
	}
	return in
}

// installationIn returns the installation that covers r, or nil.
func (a *App) installationIn(r *Repo) *Installation {
	return find(a.installations, func(in *Installation) bool { return slices.Contains(in.repos, r) })
}

// Token returns an access token with all the installation's rights, for a test
// that has no interest in the exchange of a JWT.
func (in *Installation) Token() string {
	defer in.app.server.lock()()
	return in.app.server.issue(in.fullToken(), installationLife)
}

func (in *Installation) fullToken() *token {
	return &token{app: in.app, installation: in, account: in.account, repos: in.repos, permissions: in.app.permissions}
}

func findInstallation(c *call) *reply {
	c.installation = find(c.app.installations, func(in *Installation) bool { return in.ID == c.number("id") })
	if c.installation == nil {
		return notFound()
	}
	return nil
}

func createToken(c *call) *reply {
	var in struct {
		Repositories  []string    `json:"repositories"`
		RepositoryIDs []int64     `json:"repository_ids"`
		Permissions   Permissions `json:"permissions"`
	}
	if refusal := c.decode(&in); refusal != nil {
		return refusal
	}
	t := c.installation.fullToken()

	for name, level := range in.Permissions {
		if level != read && level != write || !t.permissions.allow(name, level) {
			return unprocessable("The permissions requested are not granted to this installation.")
		}
	}
	if len(in.Permissions) > 0 {
		t.permissions = in.Permissions.granted()
	}

	var chosen []*Repo
	for _, name := range in.Repositories {
		chosen = append(chosen, find(t.repos, func(r *Repo) bool { return strings.EqualFold(r.Name, name) }))
	}
	for _, id := range in.RepositoryIDs {
		chosen = append(chosen, find(t.repos, func(r *Repo) bool { return r.ID == id }))
	}
	if slices.Contains(chosen, nil) {
		return unprocessable("There is at least one repository that does not exist or is not accessible to the parent installation.")
	}
	if len(chosen) > 0 {
		t.repos = chosen
	}

	secret := c.issue(t, installationLife)
	return jsonReply(http.StatusCreated, struct {
		Token               string      `json:"token"`
		ExpiresAt           time.Time   `json:"expires_at"`
		Permissions         Permissions `json:"permissions"`
		RepositorySelection string      `json:"repository_selection"`
		Repositories        []repoJSON  `json:"repositories,omitempty"`
	}{secret, t.expires, t.permissions, "selected", each(chosen, (*Repo).json)})
}

func getApp(c *call) *reply {
	return success(c.app.json())
}

type appJSON struct {
	ID          int64       `json:"id"`
	NodeID      string      `json:"node_id"`
	Slug        string      `json:"slug"`
	Name        string      `json:"name"`
	Owner       *userJSON   `json:"owner"`
	Description *string     `json:"description"`
	ExternalURL string      `json:"external_url"`
	HTMLURL     string      `json:"html_url"`
	CreatedAt   time.Time   `json:"created_at"`
	UpdatedAt   time.Time   `json:"updated_at"`
	Permissions Permissions `json:"permissions"`
	Events      []string    `json:"events"`
}

// json describes a, which may be nil.
func (a *App) json() *appJSON {
	if a == nil {
		return nil
	}
	return &appJSON{
		ID:          a.ID,
		NodeID:      nodeID("A", a.ID),
		Slug:        a.Slug,
		Name:        a.name,
		Description: orNull(a.description),
		Owner:       a.server.userJSON(cmp.Or(a.owner, a.server.account("github", organization))),
		ExternalURL: cmp.Or(a.homepage, WebURL+"/apps/"+a.Slug),
		HTMLURL:     WebURL + "/apps/" + a.Slug,
		CreatedAt:   a.created,
		UpdatedAt:   a.created,
		Permissions: a.permissions,
		Events:      a.events,
	}
}

type installationJSON struct {
	ID                  int64       `json:"id"`
	AppID               int64       `json:"app_id"`
	AppSlug             string      `json:"app_slug"`
	Account             *userJSON   `json:"account"`
	TargetID            int64       `json:"target_id"`
	TargetType          string      `json:"target_type"`
	RepositorySelection string      `json:"repository_selection"`
	Permissions         Permissions `json:"permissions"`
	Events              []string    `json:"events"`
	AccessTokensURL     string      `json:"access_tokens_url"`
	RepositoriesURL     string      `json:"repositories_url"`
	HTMLURL             string      `json:"html_url"`
	CreatedAt           time.Time   `json:"created_at"`
	UpdatedAt           time.Time   `json:"updated_at"`
	SingleFileName      null        `json:"single_file_name"`
	SuspendedBy         null        `json:"suspended_by"`
	SuspendedAt         null        `json:"suspended_at"`
}

func getInstallation(c *call) *reply { return success(c.installationJSON(c.installation)) }

func listInstallations(c *call) *reply {
	return success(each(page(c, c.app.installations), c.installationJSON))
}

func listInstalledRepos(c *call) *reply {
	if c.token == nil {
		return unauthorized("Requires authentication")
	}
	return success(struct {
		TotalCount   int        `json:"total_count"`
		Repositories []repoJSON `json:"repositories"`
	}{len(c.token.repos), each(page(c, c.token.repos), (*Repo).json)})
}

func (c *call) installationJSON(in *Installation) installationJSON {
	return installationJSON{
		ID:                  in.ID,
		AppID:               in.app.ID,
		AppSlug:             in.app.Slug,
		Account:             c.userJSON(in.account),
		TargetID:            in.account.ID,
		TargetType:          in.account.Type,
		RepositorySelection: "selected",
		Permissions:         in.app.permissions,
		Events:              in.app.events,
		AccessTokensURL:     fmt.Sprintf("%s/app/installations/%d/access_tokens", c.URL, in.ID),
		RepositoriesURL:     c.URL + "/installation/repositories",
		HTMLURL:             fmt.Sprintf("%s/settings/installations/%d", WebURL, in.ID),
		CreatedAt:           in.CreatedAt,
		UpdatedAt:           in.updated,
	}
}
