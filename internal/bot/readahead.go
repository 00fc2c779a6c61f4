package bot

import (
	"context"

	"github.com/stateward/stateward/internal/github/api"
)

// connect reads the installation, and returns the host that the batch works with.
//
// If the batch is a single comment in a repository with a state, someone is waiting for the reply.
// So connect also makes, in parallel, the reads that the dispatcher is sure to need.
// It does not read branches, because a dispatcher must read those after the thread.
func (b *batch) connect(ctx context.Context) (api.Host, error) {
	t := b.tasks[0]
	before, known := b.app.lastRead(t.Installation)
	var err error
	readInstallation := func(api.Host) { b.installation, err = b.app.installation(ctx, t.Installation) }
	reads := []func(api.Host){readInstallation}
	if known && b.app.hadState(t.Repo) && len(b.tasks) == 1 && t.Comment != nil && !t.Comment.InReview {
		reads = append(reads, commandReads(ctx, t)...)
	}
	host := api.ReadAhead(b.app.host(t.Installation), reads...)
	if b.installation != before {
		host = b.app.host(t.Installation) // drop the answers, since the old token may have seen less than a new one does
	}
	return host, err
}

// noteStateless notes whether a repository's latest check or command concerned no state.
// That only decides whether reading ahead is worth its requests.
func (a *app) noteStateless(repo string, stateless bool) {
	if stateless {
		a.withState.Delete(repo)
	} else {
		a.withState.Store(repo, true)
	}
}

func (a *app) hadState(repo string) bool {
	_, found := a.withState.Load(repo)
	return found
}

// commandReads returns the reads for a comment that do not depend on one another.
// They ignore their results, because [api.ReadAhead] keeps GitHub's answers.
func commandReads(ctx context.Context, t *task) []func(api.Host) {
	inRepo := func(read func(*api.Client)) func(api.Host) {
		return func(h api.Host) {
			if client, err := api.Attach(h, t.Repo); err == nil {
				read(client)
			}
		}
	}
	reads := []func(api.Host){
		func(h api.Host) { _, _, _ = api.OpenWithShared(ctx, h, t.Repo) },
		inRepo(func(r *api.Client) { _, _ = r.Comments(ctx, t.Comment.Thread) }),
		inRepo(func(r *api.Client) { _, _ = r.Permission(ctx, t.Comment.User) }),
		inRepo(func(r *api.Client) { _, _ = r.Edited(ctx, t.Comment.Comment) }),
		inRepo(func(r *api.Client) { _, _ = r.OpenPulls(ctx) }),
	}
	if t.Comment.IsPull {
		reads = append(reads, inRepo(func(r *api.Client) { _, _ = r.Pull(ctx, t.Comment.Thread) }))
	}
	return reads
}
