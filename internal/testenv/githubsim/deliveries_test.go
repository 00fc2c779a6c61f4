package githubsim_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// A hook is an installed App whose receiver answers with a chosen status.
type hook struct {
	*world
	app          *githubsim.App
	installation *githubsim.Installation
	apps         *github.AppsService
	status       atomic.Int32
}

// newHook makes a hook that has some deliveries queued.
func newHook(t *testing.T, deliveries int) *hook {
	h := &hook{world: newWorld(t)}
	h.app = h.AddApp("ward", everything)
	h.installation, h.apps = h.app.Install(h.repo), h.asApp(h.app).Apps
	h.status.Store(http.StatusAccepted)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(h.status.Load())) }))
	t.Cleanup(receiver.Close)
	h.app.SetWebhookURL(receiver.URL)
	issue := h.repo.OpenIssue("ada", "Plans")
	for range deliveries {
		issue.Comment("olga", "/help")
	}
	return h
}

func (h *hook) log() []*github.HookDelivery {
	return got(h.apps.ListHookDeliveries(h.t.Context(), nil))
}

func TestDeliveryLog(t *testing.T) {
	t.Parallel()
	h := newHook(t, 3)
	taken := h.app.Take()
	equal(t, "before any attempt", len(h.log()), 0)

	h.app.Redeliver(taken[0])
	h.app.Drop(taken[1])
	h.status.Store(http.StatusBadGateway)
	h.app.Redeliver(taken[2])
	h.app.Redeliver(taken[0])
	equal(t, "log", pluck(h.log(), func(d *github.HookDelivery) string {
		return fmt.Sprintf("%s %t %d %s", d.GetGUID(), d.GetRedelivery(), d.GetStatusCode(), d.GetStatus())
	}), []string{
		taken[0].GUID + " true 502 Invalid HTTP Response: 502",
		taken[2].GUID + " false 502 Invalid HTTP Response: 502",
		taken[1].GUID + " false 0 failed to connect to host",
		taken[0].GUID + " false 202 OK",
	})
	newest := h.log()[0]
	equal(t, "event", newest.GetEvent()+"."+newest.GetAction(), "issue_comment.created")
	equal(t, "ids", []int64{newest.GetInstallationID(), newest.GetRepositoryID()}, []int64{h.installation.ID, h.repo.ID})

	asApp := h.asApp(h.app)
	for status, want := range map[string][]int{"success": {202}, "failure": {502, 502}} {
		var log []*github.HookDelivery
		must(asApp.Do(t.Context(), must(asApp.NewRequest(http.MethodGet, "app/hook/deliveries?status="+status, nil)), &log))
		equal(t, status, pluck(log, (*github.HookDelivery).GetStatusCode), want)
	}
	h.expect(h.installation.Token(), "GET /app/hook/deliveries", 401, "JSON web token")
}

func TestDeliveryCursorsOutlastNewAttempts(t *testing.T) {
	t.Parallel()
	h := newHook(t, 5)
	sent := h.app.Deliver()
	var guids []string
	for opts := (&github.ListCursorOptions{PerPage: 2}); ; {
		page, resp, err := h.apps.ListHookDeliveries(t.Context(), opts)
		check(err)
		guids = append(guids, pluck(page, (*github.HookDelivery).GetGUID)...)
		if opts.Cursor = resp.Cursor; opts.Cursor == "" {
			break
		}
		h.app.Redeliver(sent[0])
	}
	slices.Reverse(guids)
	equal(t, "GUIDs", guids, pluck(sent, func(d githubsim.Delivery) string { return d.GUID }))
	refused(t, failed(h.apps.ListHookDeliveries(t.Context(), &github.ListCursorOptions{Cursor: "made-up"})), 400, "cursor")
}

func TestRedeliveryOnRequest(t *testing.T) {
	t.Parallel()
	h, ctx := newHook(t, 1), t.Context()
	lost := h.app.Take()[0]
	h.app.Drop(lost)
	id := h.log()[0].GetID()

	h.Advance(71 * time.Hour)
	err := failed(h.apps.RedeliverHookDelivery(ctx, id))
	if _, ok := errors.AsType[*github.AcceptedError](err); !ok {
		t.Fatalf("got %v, want 202", err)
	}
	equal(t, "attempts before Deliver", len(h.log()), 1)
	lost.Status = http.StatusAccepted
	equal(t, "sent", h.app.Deliver(), []githubsim.Delivery{lost})
	equal(t, "redelivery", pluck(h.log(), (*github.HookDelivery).GetRedelivery), []bool{true, false})

	refused(t, failed(h.asApp(h.AddApp("rival", nil)).Apps.RedeliverHookDelivery(ctx, id)), 404, "Not Found")
	h.Advance(2 * time.Hour)
	refused(t, failed(h.apps.RedeliverHookDelivery(ctx, id)), 422, "3 days")
	equal(t, "queued by refusals", len(h.app.Take()), 0)
}

func TestConcurrentDeliveries(t *testing.T) {
	t.Parallel()
	h := newHook(t, 10)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { h.app.SetWebhookURL(h.app.WebhookURL()) })
		group.Go(func() {
			for _, d := range h.app.Deliver() {
				group.Go(func() { h.app.Redeliver(d) })
			}
		})
	}
	group.Wait()
	redelivered := make(map[bool]int)
	for _, d := range h.log() {
		redelivered[d.GetRedelivery()]++
	}
	equal(t, "attempts", redelivered, map[bool]int{false: 10, true: 10})
}
