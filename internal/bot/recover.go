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
	// deliveryRetention is how long GitHub keeps a delivery.
	deliveryRetention = 3 * 24 * time.Hour

	// overlap is how far each pass over the log reaches back before the start of the last one.
	// An attempt may enter the log late, and GitHub's clock may differ from ours.
	overlap = 10 * time.Minute

	// redeliveryPace keeps under GitHub's 180 writes a minute to one endpoint.
	redeliveryPace = 350 * time.Millisecond
)

// keepRecovering asks GitHub again for the deliveries that failed, now and
// then periodically. GitHub never does that by itself.
func (b *Bot) keepRecovering(ctx context.Context) {
	r := b.newRecovery(b.Now().Add(-deliveryRetention))
	for ctx.Err() == nil {
		pause := b.RecoverEvery
		err := b.queue.Exclusively(0, "recovery", func() error { return r.resume(ctx) })
		if err != nil && !errors.Is(err, queue.ErrBusy) && ctx.Err() == nil {
			b.Log.Warn("could not recover failed deliveries", "error", err)
			pause = min(pause, time.Minute)
		}
		_ = api.Sleep(ctx, pause) // it fails only if ctx is done, which ends the loop
		if err == nil {
			// The next pass need not go further back, because a redelivery that fails is a new entry in the log.
			r = b.newRecovery(r.started.Add(-overlap))
		}
	}
}

func (b *Bot) newRecovery(since time.Time) *recovery {
	return &recovery{Bot: b, since: since, started: b.Now(), settled: make(map[string]bool)}
}

// A recovery is one pass over GitHub's log of deliveries. It keeps its place
// when it is interrupted, since a long log can take more than one rate limit.
type recovery struct {
	*Bot
	since, started time.Time

	cursor  string
	readAll bool                   // the log has been read back to since
	settled map[string]bool        // by GUID, the deliveries that we accepted, cannot read or have asked for again
	failed  []*github.HookDelivery // attempts at deliveries that may need work, newest first
}

// resume reads the rest of the log, and then asks for the failed deliveries, oldest first.
func (r *recovery) resume(ctx context.Context) error {
	client, err := r.app.client()
	if err != nil {
		return err
	}
	for !r.readAll {
		if err := r.readPage(ctx, client); err != nil {
			return err
		}
	}
	for len(r.failed) > 0 {
		oldest := len(r.failed) - 1
		if err := r.askAgain(ctx, client, r.failed[oldest]); err != nil {
			return err
		}
		r.failed = r.failed[:oldest]
	}
	return nil
}

func (r *recovery) readPage(ctx context.Context, client *github.Client) error {
	page, resp, err := client.Apps.ListHookDeliveries(ctx, &github.ListCursorOptions{PerPage: 100, Cursor: r.cursor})
	if api.Permanent(err) {
		r.cursor = "" // it may have expired
	}
	if err != nil {
		return fmt.Errorf("list deliveries: %w", err)
	}
	r.cursor = resp.Cursor
	r.readAll = resp.Cursor == ""
	for _, d := range page {
		switch code := d.GetStatusCode(); {
		case d.GetDeliveredAt().Before(r.since):
			r.readAll = true
		case !slices.Contains(wanted[d.GetEvent()], d.GetAction()):
			// It would need no work.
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
	_, accepted := errors.AsType[*github.AcceptedError](err)
	switch {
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
