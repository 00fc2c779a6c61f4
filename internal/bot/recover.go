package bot

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/hub"
	"github.com/stateward/stateward/internal/queue"
)

const (
	// redeliverable is how long GitHub keeps a delivery.
	redeliverable = 3 * 24 * time.Hour

	// overlap is how far each look reaches back past the last, since the log
	// is in order of neither the attempts' ends nor our clock.
	overlap = 10 * time.Minute
)

// keepRecovering asks GitHub again for the deliveries that failed, now and
// then periodically. GitHub never does that by itself.
func (b *Bot) keepRecovering(ctx context.Context) {
	since := b.Now().Add(-redeliverable)
	for ctx.Err() == nil {
		started, pause := b.Now(), b.RecoverEvery
		switch err := b.queue.Exclusively(0, "recovery", func() error { return b.recoverSince(ctx, since) }); {
		case err == nil:
			since = started.Add(-overlap) // an attempt that fails again is a new entry
		case !errors.Is(err, queue.ErrBusy) && ctx.Err() == nil:
			b.Log.Warn("could not recover failed deliveries", "error", err)
			pause = min(pause, time.Minute)
		}
		_ = hub.Sleep(ctx, pause) // the loop sees why it ended
	}
}

func (b *Bot) recoverSince(ctx context.Context, since time.Time) error {
	client, err := b.app.client()
	if err != nil {
		return err
	}
	attempts, err := attemptsSince(ctx, client, since)
	if err != nil {
		return err
	}
	var errs []error
	for _, d := range unanswered(attempts) {
		_, _, err := client.Apps.RedeliverHookDelivery(ctx, d.GetID())
		if _, accepted := errors.AsType[*github.AcceptedError](err); accepted || err == nil {
			b.metrics.recovered.Inc()
			b.Log.Info("asked for a delivery again", "delivery", d.GetGUID())
		} else if !hub.Permanent(err) {
			errs = append(errs, fmt.Errorf("ask for delivery %s again: %w", d.GetGUID(), err))
		}
	}
	return errors.Join(errs...)
}

// attemptsSince reads GitHub's log of deliveries, newest first.
func attemptsSince(ctx context.Context, client *github.Client, since time.Time) ([]*github.HookDelivery, error) {
	var attempts []*github.HookDelivery
	for options := (&github.ListCursorOptions{PerPage: 100}); ; {
		page, resp, err := client.Apps.ListHookDeliveries(ctx, options)
		if err != nil {
			return nil, fmt.Errorf("list deliveries: %w", err)
		}
		for _, d := range page {
			if d.GetDeliveredAt().Before(since) {
				return attempts, nil
			}
			attempts = append(attempts, d)
		}
		if options.Cursor = resp.Cursor; options.Cursor == "" {
			return attempts, nil
		}
	}
}

// unanswered returns, oldest first, one attempt of each delivery that may need
// work and that we have neither accepted nor found to be beyond reading.
func unanswered(attempts []*github.HookDelivery) []*github.HookDelivery {
	settled := make(map[string]bool)
	for _, d := range attempts {
		if code := d.GetStatusCode(); code/100 == 2 || code == http.StatusBadRequest || code == http.StatusRequestEntityTooLarge {
			settled[d.GetGUID()] = true
		}
	}
	var failed []*github.HookDelivery
	for _, d := range slices.Backward(attempts) {
		if !settled[d.GetGUID()] && slices.Contains(wanted[d.GetEvent()], d.GetAction()) {
			settled[d.GetGUID()], failed = true, append(failed, d)
		}
	}
	return failed
}
