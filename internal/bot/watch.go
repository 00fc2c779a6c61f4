package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/dashboard"
)

// watchesPerMinute spreads an installation's watches out, so that they leave its rate limit to the commands.
const watchesPerMinute = 10

// keepWatching queues a watch of every repository, now and then periodically.
// Every replica does so. The dashboard's ledger keeps the same news from being posted twice.
func (b *Bot) keepWatching(ctx context.Context) {
	for b.WatchEvery > 0 && ctx.Err() == nil {
		period, cancel := context.WithTimeout(ctx, b.WatchEvery)
		queued := make(map[int64]bool) // the installations whose watches are queued for this period
		for {
			err := b.queueWatches(period, queued)
			if err == nil || period.Err() != nil {
				break
			}
			b.Log.Warn("could not list the repositories to watch", "error", err)
			_ = api.Sleep(period, 5*time.Minute) // it fails only if the period is over, which ends the loop
		}
		<-period.Done()
		cancel()
	}
}

// queueWatches queues the watches of each installation that is not in queued, and adds it there.
func (b *Bot) queueWatches(ctx context.Context, queued map[int64]bool) (failures error) {
	client, err := b.app.client()
	if err != nil {
		return err
	}
	for page := (&github.ListOptions{PerPage: 100, Page: 1}); page.Page != 0; {
		installations, resp, err := client.Apps.ListInstallations(ctx, page)
		if err != nil {
			return errors.Join(failures, fmt.Errorf("list installations: %w", err))
		}
		for _, in := range installations {
			if queued[in.GetID()] || in.SuspendedAt != nil {
				continue
			}
			err := b.queueWatchesOf(ctx, in.GetID())
			queued[in.GetID()] = err == nil
			failures = errors.Join(failures, err)
		}
		page.Page = resp.NextPage
	}
	return failures
}

func (b *Bot) queueWatchesOf(ctx context.Context, installation int64) error {
	repos, err := b.app.host(installation).Repositories(ctx)
	if err != nil {
		return fmt.Errorf("list the repositories of installation %d: %w", installation, err)
	}
	n := 0
	for _, repo := range repos {
		issuesDisabled := repo.HasIssues != nil && !*repo.HasIssues
		if repo.Archived || issuesDisabled {
			continue
		}
		t := &task{Installation: installation, Repo: repo.FullName, Watch: daily}
		if err := b.putAfter(ctx, "schedule", t, time.Duration(n/watchesPerMinute)*time.Minute); err != nil {
			return err
		}
		n++
	}
	return nil
}

// watch does a batch of watches and refreshes in one go.
func (b *batch) watch(ctx context.Context) error {
	board := dashboard.Dashboard{Repo: b.repo, Self: b.installation.login}
	if !slices.ContainsFunc(b.tasks, func(t *task) bool { return t.Watch == daily }) {
		return board.Refresh(ctx)
	}
	run, err := board.Watch(ctx, b.Now(), false)
	if run.Obstacle != "" {
		b.Log.Warn("the watch cannot post news", "repo", b.repo.Owner+"/"+b.repo.Name, "reason", run.Obstacle)
	}
	return err
}

// queueRefresh queues an update of the dashboard, unless the watch is turned off.
func (b *batch) queueRefresh(ctx context.Context) error {
	if b.WatchEvery == 0 {
		return nil
	}
	return b.followUp(ctx, task{Watch: onChange})
}
