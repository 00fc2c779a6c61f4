package githubsim

import (
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/graphql"
)

type issuesArguments struct {
	graphql.Page
	FilterBy struct{ CreatedBy string }
	OrderBy  struct{ Field, Direction string }
}

type issueResolver struct {
	Number           int
	URL, Title, Body string
	Closed, Locked   bool
	Author           *actorResolver

	thread *Thread
}

// Issues lists no pull requests, unlike REST.
func (r *repoResolver) Issues(args issuesArguments) (*graphql.Connection[issueResolver], *graphql.Error) {
	if err := r.root.mayRead(r.repo, "issues"); err != nil {
		return nil, err
	}
	author := args.FilterBy.CreatedBy
	threads := filter(r.repo.threads, func(t *Thread) bool {
		return t.pull == nil && (author == "" || strings.EqualFold(author, t.author.Login))
	})
	if args.OrderBy.Field == "UPDATED_AT" {
		slices.SortStableFunc(threads, func(a, b *Thread) int { return a.updated.Compare(b.updated) })
	}
	if args.OrderBy.Direction == "DESC" {
		slices.Reverse(threads)
	}
	return graphql.Paginate(args.Page, threads, r.root.issue)
}

func (root *rootResolver) issue(t *Thread) issueResolver {
	return issueResolver{
		Number: t.Number, URL: t.webURL(), Title: t.title, Body: t.body,
		Closed: !t.open(), Locked: t.locked, Author: root.actor(t.author), thread: t,
	}
}

func (p *pullResolver) Title() string { return p.thread.title }
