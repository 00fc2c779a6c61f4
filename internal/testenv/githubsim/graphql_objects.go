package githubsim

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/bare"
	"github.com/stateward/stateward/internal/testenv/githubsim/internal/graphql"
)

const (
	// maxTextBytes is where GraphQL cuts the text of a blob.
	maxTextBytes = 512_000

	// maxAnswerBytes is the size of the largest GraphQL answer. GitHub names
	// no number, but gives up on a query whose answer takes too long to make.
	maxAnswerBytes = 8 << 20
)

// object returns the resolver for a git object of any type.
func (r *repoResolver) object(objectType, sha string) any {
	switch objectType {
	case "commit":
		return r.commit(sha)
	case "tree":
		return r.tree(sha)
	case "blob":
		return &blobResolver{Typename: "Blob", OID: sha, git: r.repo.git}
	}
	return struct{ Typename, OID string }{"Tag", sha}
}

type blobResolver struct {
	Typename, OID string
	git           *bare.Repo
}

func (b *blobResolver) IsTruncated() bool { return b.git.Size(b.OID) > maxTextBytes }

// Text is null for binary content. Any other is cut short, and made into UTF-8.
func (b *blobResolver) Text() *string {
	data := b.git.Read(b.OID)
	if bytes.IndexByte(firstN(data, 8000), 0) >= 0 {
		return nil
	}
	return new(strings.ToValidUTF8(string(firstN(data, maxTextBytes)), "\uFFFD"))
}

type treeResolver struct {
	Typename, OID string
	repo          *repoResolver
}

func (r *repoResolver) tree(sha string) *treeResolver { return &treeResolver{"Tree", sha, r} }

func (t *treeResolver) Entries() []*treeEntryResolver {
	return each(t.repo.repo.git.Tree(t.OID), t.repo.treeEntry)
}

type treeEntryResolver struct {
	Name, OID, Type string
	Mode            int64
	repo            *repoResolver
}

func (r *repoResolver) treeEntry(e bare.Entry) *treeEntryResolver {
	name := e.Path[strings.LastIndex(e.Path, "/")+1:]
	return &treeEntryResolver{Name: name, OID: e.SHA, Type: e.Type(), Mode: must(strconv.ParseInt(e.Mode, 8, 32)), repo: r}
}

func (e *treeEntryResolver) Size() int {
	if e.Type != "blob" {
		return 0
	}
	return e.repo.repo.git.Size(e.OID)
}

// Object is null for a submodule.
func (e *treeEntryResolver) Object() any {
	if e.Type == "commit" {
		return nil
	}
	return e.repo.object(e.Type, e.OID)
}

type refResolver struct {
	Name   string
	Target any

	repo *repoResolver
	sha  string
}

type comparisonResolver struct {
	AheadBy int

	repo  *repoResolver
	ahead []string
}

func (r *refResolver) Compare(args struct{ HeadRef string }) (*comparisonResolver, *graphql.Error) {
	git := r.repo.repo.git
	head, found := git.Resolve(args.HeadRef, "commit")
	if !found {
		return nil, graphql.Errorf("NOT_FOUND", "Could not resolve head ref '%s'.", args.HeadRef)
	}
	ahead := git.Between(r.sha, head)
	return &comparisonResolver{AheadBy: len(ahead), repo: r.repo, ahead: ahead}, nil
}

func (c *comparisonResolver) Commits(page graphql.Page) (*commitConnection, *graphql.Error) {
	return graphql.Paginate(page, c.ahead, c.repo.commit)
}

// Ref is null, with no error, if there is no such reference. A name that is not qualified is a branch's or a tag's.
func (r *repoResolver) Ref(args struct{ QualifiedName string }) (*refResolver, *graphql.Error) {
	if err := r.root.mayRead(r.repo, "contents"); err != nil {
		return nil, err
	}
	for _, prefix := range []string{"", "refs/heads/", "refs/tags/"} {
		ref := prefix + args.QualifiedName
		if !strings.HasPrefix(ref, "refs/") {
			continue
		}
		if object, found := r.repo.shownRef(ref); found {
			name := strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/tags/")
			return &refResolver{Name: name, Target: r.object(object.Type, object.SHA), repo: r, sha: object.SHA}, nil
		}
	}
	return nil, nil
}

func (r *repoResolver) branch(name string) (*refResolver, *graphql.Error) {
	return r.Ref(struct{ QualifiedName string }{branchRef(name)})
}

// DefaultBranchRef is null in an empty repository.
func (r *repoResolver) DefaultBranchRef() (*refResolver, *graphql.Error) {
	return r.branch(r.repo.DefaultBranch)
}
