package githubsim

import (
	"slices"
	"time"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/bare"
	"github.com/stateward/stateward/internal/testenv/githubsim/internal/graphql"
)

func (r *repoResolver) PullRequest(args struct{ Number int }) (*pullResolver, *graphql.Error) {
	if err := r.root.mayRead(r.repo, "pull_requests"); err != nil {
		return nil, err
	}
	t := find(r.repo.threads, func(t *Thread) bool { return t.Number == args.Number && t.pull != nil })
	if t == nil {
		return nil, graphql.Errorf("NOT_FOUND", "Could not resolve to a PullRequest with the number of %d.", args.Number)
	}
	return r.pull(t), nil
}

type pullsArguments struct {
	graphql.Page
	States                   []string
	BaseRefName, HeadRefName *string
	OrderBy                  struct{ Field, Direction string }
}

// PullRequests matches the head branch by its name alone, so it also finds those from forks.
func (r *repoResolver) PullRequests(args pullsArguments) (*graphql.Connection[*pullResolver], *graphql.Error) {
	if err := r.root.mayRead(r.repo, "pull_requests"); err != nil {
		return nil, err
	}
	threads := filter(r.repo.threads, func(t *Thread) bool {
		return t.pull != nil &&
			(args.States == nil || slices.Contains(args.States, t.pullState())) &&
			(args.BaseRefName == nil || *args.BaseRefName == t.pull.base) &&
			(args.HeadRefName == nil || *args.HeadRefName == t.pull.head)
	})
	if args.OrderBy.Field == "UPDATED_AT" {
		slices.SortStableFunc(threads, func(a, b *Thread) int { return a.updated.Compare(b.updated) })
	}
	if args.OrderBy.Direction == "DESC" {
		slices.Reverse(threads)
	}
	return graphql.Paginate(args.Page, threads, r.pull)
}

func (t *Thread) pullState() string {
	switch {
	case t.open():
		return "OPEN"
	case t.pull.merged.IsZero():
		return "CLOSED"
	}
	return "MERGED"
}

type pullResolver struct {
	Number                               int
	Author                               *actorResolver
	State                                string
	Merged, IsCrossRepository            bool
	BaseRefName, HeadRefName, HeadRefOID string

	repo   *repoResolver
	thread *Thread
}

func (r *repoResolver) pull(t *Thread) *pullResolver {
	return &pullResolver{
		Number:            t.Number,
		Author:            r.root.actor(t.author),
		State:             t.pullState(),
		Merged:            !t.pull.merged.IsZero(),
		IsCrossRepository: t.pull.headRepo != t.repo,
		BaseRefName:       t.pull.base,
		HeadRefName:       t.pull.head,
		HeadRefOID:        t.shownHead(),
		repo:              r,
		thread:            t,
	}
}

func (p *pullResolver) URL() string { return p.thread.webURL() }

func (p *pullResolver) MergedAt() *time.Time {
	if !p.Merged {
		return nil
	}
	return &p.thread.pull.merged
}

// BaseRefOID goes stale, as base.sha does in REST.
func (p *pullResolver) BaseRefOID() string { return p.thread.pull.baseSHA }

// BaseRef is the base branch as it is now, or null if that is deleted.
func (p *pullResolver) BaseRef() (*refResolver, *graphql.Error) { return p.repo.branch(p.BaseRefName) }

// Commits and Files are those since the stale base.
func (p *pullResolver) Commits(page graphql.Page) (*commitConnection, *graphql.Error) {
	pull := p.thread.pull
	return graphql.Paginate(page, p.thread.repo.git.Between(pull.baseSHA, pull.headSHA), p.repo.commit)
}

type changedFileResolver struct{ Path, ChangeType string }

func (p *pullResolver) Files(page graphql.Page) (*graphql.Connection[*changedFileResolver], *graphql.Error) {
	types := map[byte]string{'A': "ADDED", 'D': "DELETED", 'M': "MODIFIED", 'R': "RENAMED", 'T': "CHANGED"}
	return graphql.Paginate(page, p.thread.changes(), func(c bare.Change) *changedFileResolver {
		return &changedFileResolver{c.Path, types[c.Status]}
	})
}

func (p *pullResolver) Mergeable() string {
	root := p.repo.root
	root.mergesToTest = append(root.mergesToTest, p.thread)
	switch {
	case !p.thread.mergeKnown():
		return "UNKNOWN"
	case p.thread.pull.mergeSHA == "":
		return "CONFLICTING"
	}
	return "MERGEABLE"
}

func (p *pullResolver) PotentialMergeCommit() (*commitResolver, *graphql.Error) {
	if p.Mergeable() != "MERGEABLE" {
		return nil, nil
	}
	return p.repo.commit(p.thread.pull.mergeSHA), p.repo.root.mayRead(p.thread.repo, "contents")
}

func (p *pullResolver) MergeCommit() (*commitResolver, *graphql.Error) {
	if !p.Merged {
		return nil, nil
	}
	return p.repo.commit(p.thread.pull.mergeSHA), p.repo.root.mayRead(p.thread.repo, "contents")
}
