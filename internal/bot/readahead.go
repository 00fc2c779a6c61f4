package bot

import (
	"context"
	"strings"

	"github.com/stateward/stateward/internal/github/api"
)

// begin reads the installation, and returns the host for the shift.
//
// Someone is waiting for the reply to a lone command, so all that can be known
// to matter is read meanwhile. Branches are not: a desk must see them after the thread.
func (s *shift) begin(ctx context.Context) (_ api.Host, err error) {
	t := s.tasks[0]
	before, known := s.app.lastRead(t.Installation)
	reads := []func(api.Host){func(api.Host) { s.installation, err = s.app.installation(ctx, t.Installation) }}
	if known && len(s.tasks) == 1 && t.Post != nil && !t.Post.Astray {
		reads = append(reads, commandReads(ctx, t)...)
	}
	host := api.ReadAhead(s.app.host(t.Installation), reads...)
	if s.installation != before { // the token may not have seen all that it now can
		host = s.app.host(t.Installation)
	}
	return host, err
}

// commandReads returns the reads of a command that rest on no other. Their results are dropped, and their answers kept.
func commandReads(ctx context.Context, t *task) []func(api.Host) {
	owner, _, _ := strings.Cut(t.Repo, "/")
	in := func(read func(*api.Client)) func(api.Host) {
		return func(h api.Host) {
			if repo, err := api.Attach(h, t.Repo); err == nil {
				read(repo)
			}
		}
	}
	reads := []func(api.Host){
		func(h api.Host) { _, _ = api.Open(ctx, h, t.Repo) },
		func(h api.Host) { _, _ = api.Open(ctx, h, owner+"/.github") },
		in(func(r *api.Client) { _, _ = r.Comments(ctx, t.Post.Thread) }),
		in(func(r *api.Client) { _, _ = r.Permission(ctx, t.Post.Comment.User) }),
		in(func(r *api.Client) { _, _ = r.Edited(ctx, t.Post.Comment) }),
		in(func(r *api.Client) { _, _ = r.OpenPulls(ctx) }),
	}
	if t.Post.IsPull {
		reads = append(reads, in(func(r *api.Client) { _, _ = r.Pull(ctx, t.Post.Thread) }))
	}
	return reads
}
