package bot

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/bot/queue"
	"github.com/stateward/stateward/internal/github/api"
)

const (
	// redeliverable is how long GitHub keeps a delivery.
	redeliverable = 3 * 24 * time.Hour

	// overlap is how far each look reaches back past the last, since the log
	// is in order of neither the attempts' ends nor our clock.
	overlap = 10 * time.Minute

	// redeliveryPace keeps under GitHub's 180 writes a minute to one endpoint.
	redeliveryPace = 350 * time.Millisecond
)

// keepRecovering asks GitHub again for the deliveries that failed, now and
// then periodically. GitHub never does that by itself.
func (b *Bot) keepRecovering(ctx context.Context) {
	var r *recovery
	for since := b.Now().Add(-redeliverable); ctx.Err() == nil; {
		if r == nil {
			r = &recovery{Bot: b, since: since, started: b.Now(), settled: map[string]bool{}}
		}
		pause := b.RecoverEvery
		switch err := b.queue.Exclusively(0, "recovery", func() error { return r.resume(ctx) }); {
		case err == nil:
			since, r = r.started.Add(-overlap), nil // an attempt that fails again is a new entry
		case !errors.Is(err, queue.ErrBusy) && ctx.Err() == nil:
			b.Log.Warn("could not recover failed deliveries", "error", err)
			pause = min(pause, time.Minute)
		}
		_ = api.Sleep(ctx, pause) // the loop sees why it ended
	}
}

// A recovery is one look at GitHub's log of deliveries. It keeps its place
// when it is interrupted, since a long log can take more than one rate limit.
type recovery struct {
	*Bot
	since, started time.Time

	cursor  string
	read    bool                   // to its end
	settled map[string]bool        // by GUID: accepted, found to be beyond reading, or asked for again
	failed  []*github.HookDelivery // attempts at deliveries that may need work, newest first
}

func (r *recovery) resume(ctx context.Context) error {
	client, err := r.app.client()
	for err == nil && !r.read {
		err = r.readPage(ctx, client)
	}
	for err == nil && len(r.failed) > 0 {
		oldest := len(r.failed) - 1
		if err = r.askAgain(ctx, client, r.failed[oldest]); err == nil {
			r.failed = r.failed[:oldest]
		}
	}
	return err
}

func (r *recovery) readPage(ctx context.Context, client *github.Client) error {
	page, resp, err := client.Apps.ListHookDeliveries(ctx, &github.ListCursorOptions{PerPage: 100, Cursor: r.cursor})
	if api.Permanent(err) {
		r.cursor = "" // it may have expired
	}
	if err != nil {
		return fmt.Errorf("list deliveries: %w", err)
	}
	r.cursor, r.read = resp.Cursor, resp.Cursor == ""
	for _, d := range page {
		switch code := d.GetStatusCode(); {
		case d.GetDeliveredAt().Before(r.since):
			r.read = true
		case !slices.Contains(wanted[d.GetEvent()], d.GetAction()):
		case code/100 == 2 || code == http.StatusBadRequest || code == http.StatusRequestEntityTooLarge:
			r.settled[d.GetGUID()] = true
		default:
			r.failed = append(r.failed, d)
		}
	}
	return nil
}

func (r *recovery) askAgain(ctx context.Context, client *github.Client, d *github.HookDelivery) error {
	if r.settled[d.GetGUID()] {
		return nil
	}
	_, _, err := client.Apps.RedeliverHookDelivery(ctx, d.GetID())
	switch _, accepted := errors.AsType[*github.AcceptedError](err); {
	case accepted || err == nil:
		r.metrics.recovered.Inc()
		r.Log.Info("asked for a delivery again", "delivery", d.GetGUID())
	case api.Permanent(err):
		r.Log.Error("GitHub will not send a delivery again", "delivery", d.GetGUID(), "error", err)
	default:
		return fmt.Errorf("ask for delivery %s again: %w", d.GetGUID(), err)
	}
	r.settled[d.GetGUID()] = true
	return api.Sleep(ctx, redeliveryPace)
}
