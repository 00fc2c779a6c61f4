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
// Each replica does, and the gate sees to it that nobody is told twice.
func (b *Bot) keepWatching(ctx context.Context) {
	for b.WatchEvery > 0 && ctx.Err() == nil {
		day, cancel := context.WithTimeout(ctx, b.WatchEvery)
		queued := make(map[int64]bool) // the installations whose turn is over
		for err := b.queueWatches(day, queued); err != nil && day.Err() == nil; err = b.queueWatches(day, queued) {
			b.Log.Warn("could not list the repositories to watch", "error", err)
			_ = api.Sleep(day, 5*time.Minute) // the loop sees why it ended
		}
		<-day.Done()
		cancel()
	}
}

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
			queued[in.GetID()], failures = err == nil, errors.Join(failures, err)
		}
		page.Page = resp.NextPage
	}
	return failures
}

func (b *Bot) queueWatchesOf(ctx context.Context, installation int64) error {
	client, err := b.app.host(installation).REST()
	if err != nil {
		return err
	}
	n := 0
	for page := (&github.ListOptions{PerPage: 100, Page: 1}); page.Page != 0; {
		found, resp, err := client.Apps.ListRepos(ctx, page)
		if err != nil {
			return fmt.Errorf("list the repositories of installation %d: %w", installation, err)
		}
		for _, repo := range found.Repositories {
			if repo.GetArchived() || repo.HasIssues != nil && !*repo.HasIssues {
				continue
			}
			t := &task{Installation: installation, Repo: repo.GetFullName(), Watch: daily}
			if err := b.putAfter(ctx, "schedule", t, time.Duration(n/watchesPerMinute)*time.Minute); err != nil {
				return err
			}
			n++
		}
		page.Page = resp.NextPage
	}
	return nil
}

// watch does a batch of watches and refreshes at once.
func (s *shift) watch(ctx context.Context) error {
	keeper := dashboard.Dashboard{Repo: s.site, Self: s.installation.login}
	if !slices.ContainsFunc(s.tasks, func(t *task) bool { return t.Watch == daily }) {
		return keeper.Refresh(ctx)
	}
	_, err := keeper.Watch(ctx, s.Now(), false)
	return err
}

// refresh queues an update of the dashboard.
func (s *shift) refresh(ctx context.Context) error {
	if s.WatchEvery == 0 {
		return nil
	}
	return s.put(ctx, s.origins[0], &task{Installation: s.tasks[0].Installation, Repo: s.tasks[0].Repo, Watch: onChange})
}
