package githubsim

import (
	"cmp"
	"time"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/bare"
	"github.com/stateward/stateward/internal/testenv/githubsim/internal/graphql"
)

// Object is null, with no error, if there is no such object.
func (r *repoResolver) Object(args struct{ OID, Expression string }) (any, *graphql.Error) {
	if err := r.root.mayRead(r.repo, "contents"); err != nil {
		return nil, err
	}
	if args.OID != "" && !bare.IsSHA(args.OID) {
		return nil, graphql.Errorf("", "Could not coerce value %q to GitObjectID", args.OID)
	}
	object, found := r.repo.git.Lookup(cmp.Or(args.OID, args.Expression))
	if !found {
		return nil, nil
	}
	return r.object(object.Type, object.SHA), nil
}

type commitResolver struct {
	OID  string
	repo *repoResolver
}

type commitConnection = graphql.Connection[*commitResolver]

func (r *repoResolver) commit(sha string) *commitResolver { return &commitResolver{sha, r} }

func (c *commitResolver) git() *bare.Repo { return c.repo.repo.git }

func (c *commitResolver) Typename() string { return "Commit" }

func (c *commitResolver) Tree() *treeResolver { return c.repo.tree(c.git().Commit(c.OID).Tree) }

func (c *commitResolver) Message() string { return c.git().Commit(c.OID).Message }

func (c *commitResolver) CommittedDate() time.Time { return c.git().Commit(c.OID).Committer.Date }

func (c *commitResolver) Parents(page graphql.Page) (*commitConnection, *graphql.Error) {
	return graphql.Paginate(page, c.git().Commit(c.OID).Parents, c.repo.commit)
}

type historyArguments struct {
	graphql.Page
	Path  string
	Since time.Time
}

// History lists all ancestors by their dates, including those that merges brought in.
func (c *commitResolver) History(args historyArguments) (*commitConnection, *graphql.Error) {
	recent := filter(c.git().Log(c.OID, args.Path), func(sha string) bool {
		return !c.git().Commit(sha).Committer.Date.Before(args.Since)
	})
	return graphql.Paginate(args.Page, recent, c.repo.commit)
}

// File gives an error as well as null for a path that the commit lacks, as GitHub does.
func (c *commitResolver) File(args struct{ Path string }) (*treeEntryResolver, *graphql.Error) {
	entry, found := c.git().Find(c.Tree().OID, args.Path)
	if !found {
		return nil, graphql.Errorf("NOT_FOUND", "Could not resolve file for path '%s'.", args.Path)
	}
	return c.repo.treeEntry(entry), nil
}
