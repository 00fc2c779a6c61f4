package bot

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/dispatch"
	"github.com/stateward/stateward/internal/hub"
	"github.com/stateward/stateward/internal/review"
	"github.com/stateward/stateward/internal/site"
)

// patience is how long to wait for a check that is still running, in order to
// run it again. GitHub waits ten seconds for the answer to a delivery.
const patience = 3 * time.Second

// An app acts on GitHub as one of its installations.
type app struct {
	settings Settings
	contract contract.Contract
	now      func() time.Time

	transports sync.Map // by installation; each keeps its token until it expires
	locks      sync.Map // by repository, so that its comments do not race each other
}

func newApp(settings Settings, c contract.Contract, now func() time.Time) *app {
	return &app{settings: settings, contract: c, now: now}
}

// asApp returns a transport that authenticates as the App itself.
func (a *app) asApp() *ghinstallation.AppsTransport {
	t := ghinstallation.NewAppsTransportFromPrivateKey(http.DefaultTransport, a.settings.AppID, a.settings.PrivateKey)
	t.BaseURL = strings.TrimRight(a.settings.APIURL, "/")
	return t
}

func (a *app) handle(ctx context.Context, event dispatch.Event) error {
	lock, _ := a.locks.LoadOrStore(event.Repo, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()

	desk, err := a.desk(ctx, event)
	if err == nil {
		err = desk.Handle(ctx, event)
	}
	if err != nil {
		a.transports.Delete(event.Installation) // its token may have been revoked
	}
	return err
}

func (a *app) desk(ctx context.Context, event dispatch.Event) (*dispatch.Desk, error) {
	client, err := hub.Host{API: a.settings.APIURL, Transport: a.asApp()}.Client()
	if err != nil {
		return nil, err
	}
	installation, _, err := client.Apps.GetInstallation(ctx, event.Installation)
	if err != nil {
		return nil, fmt.Errorf("read installation %d: %w", event.Installation, err)
	}
	transport, _ := a.transports.LoadOrStore(event.Installation, ghinstallation.NewFromAppsTransport(a.asApp(), event.Installation))
	s, err := site.Open(ctx, hub.Host{API: a.settings.APIURL, Transport: transport.(http.RoundTripper)}, event.Repo, a.contract)
	if err != nil {
		return nil, err
	}
	s.ReadsTeams = installation.GetPermissions().GetMembers() != ""
	return &dispatch.Desk{
		Site:      s,
		Now:       a.now,
		Self:      installation.GetAppSlug() + "[bot]",
		Installed: func(context.Context) (time.Time, error) { return installation.GetCreatedAt().Time, nil },
		Recheck: func(ctx context.Context, pull hub.Pull) (bool, error) {
			return review.Reviewer{Site: s}.Rerun(ctx, pull, "", patience)
		},
	}, nil
}
