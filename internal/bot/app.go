package bot

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/github/api"
)

const (
	cacheSize = 32 << 20

	// maxRateLimitWait is how long a worker waits for a rate limit.
	// For a longer one its task goes back to the queue, and the worker to other work.
	maxRateLimitWait = 2 * time.Second
)

// An app holds the ways to authenticate to GitHub: as the App, and as each installation.
type app struct {
	settings Settings
	network  http.RoundTripper
	cache    *api.Cache
	own      *api.Transport // for the requests of the App itself

	withState sync.Map // the names of repositories; see [app.noteStateless]

	mu     sync.Mutex
	known  map[int64]installation              // each installation as it was last read
	limits map[int64]*api.Transport            // each installation has a rate limit of its own
	tokens map[int64]*ghinstallation.Transport // each keeps its token until it expires
}

func newApp(settings Settings, network http.RoundTripper) *app {
	return &app{
		settings: settings, network: network, cache: api.NewCache(cacheSize),
		own:    &api.Transport{Next: network, Patience: maxRateLimitWait},
		known:  map[int64]installation{},
		limits: map[int64]*api.Transport{}, tokens: map[int64]*ghinstallation.Transport{},
	}
}

func (a *app) signing(next http.RoundTripper) *ghinstallation.AppsTransport {
	t := ghinstallation.NewAppsTransportFromPrivateKey(next, a.settings.AppID, a.settings.PrivateKey)
	t.BaseURL = strings.TrimRight(a.settings.APIURL, "/")
	return t
}

// client returns a client that acts as the App itself.
func (a *app) client() (*github.Client, error) {
	return api.Host{API: a.settings.APIURL, Transport: a.signing(a.own)}.REST()
}

// host returns GitHub as an installation sees it.
func (a *app) host(id int64) api.Host {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.limits[id] == nil {
		a.limits[id] = &api.Transport{Next: a.network, Patience: maxRateLimitWait}
	}
	if a.tokens[id] == nil {
		a.tokens[id] = ghinstallation.NewFromAppsTransport(a.signing(a.limits[id]), id)
	}
	return a.cache.Serve(id, api.Host{API: a.settings.APIURL, Transport: a.tokens[id]})
}

// forgetToken drops an installation's token, which may have been revoked, or be
// older than a repository or permission that the installation has gained.
func (a *app) forgetToken(id int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.tokens, id)
}

// An installation is what an account lets the App do.
type installation struct {
	login        string    // of the App's bot
	changedAt    time.Time // no repository has been added to it since then
	writesChecks bool
	readsTeams   bool
}

func (a *app) lastRead(id int64) (installation, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	in, ok := a.known[id]
	return in, ok
}

// installation reads an installation from GitHub. If the App's own rate limit is
// used up, it returns what it read last, so that the limit does not stop all work.
func (a *app) installation(ctx context.Context, id int64) (installation, error) {
	client, err := a.client()
	if err != nil {
		return installation{}, err
	}
	found, _, err := client.Apps.GetInstallation(ctx, id)
	a.mu.Lock()
	defer a.mu.Unlock()
	before, known := a.known[id]
	if _, throttled := errors.AsType[*api.Throttled](err); throttled && known {
		before.changedAt = time.Now() // we cannot rule out that it has just changed
		return before, nil
	}
	if err != nil {
		return installation{}, fmt.Errorf("read installation %d: %w", id, err)
	}
	in := installation{
		login:        found.GetAppSlug() + "[bot]",
		changedAt:    found.GetCreatedAt().Time,
		writesChecks: found.GetPermissions().GetChecks() == "write",
		readsTeams:   found.GetPermissions().GetMembers() != "",
	}
	if found.GetUpdatedAt().After(in.changedAt) {
		in.changedAt = found.GetUpdatedAt().Time
	}
	a.known[id] = in
	if known && !in.changedAt.Equal(before.changedAt) {
		delete(a.tokens, id)
	}
	return in, nil
}

// permanent is [api.Permanent], and also knows the refusal of a token to a suspended or removed installation.
func permanent(err error) bool {
	if refusal, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && refusal.Response != nil {
		return refusal.Response.StatusCode == http.StatusForbidden || refusal.Response.StatusCode == http.StatusNotFound
	}
	return api.Permanent(err)
}
