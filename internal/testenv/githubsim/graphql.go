package githubsim

import (
	_ "embed" // for the schema
	"net/http"
	"strings"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/graphql"
)

//go:embed schema.graphql
var schemaText string

var schema = sync.OnceValue(func() *ast.Schema {
	return gqlparser.MustLoadSchema(&ast.Source{Name: "schema.graphql", Input: schemaText})
})

// queryGraphQL answers 200 to any authenticated query, however it fails, unless the answer is too large.
func queryGraphQL(c *call) *reply {
	if c.token == nil {
		return unauthorized("This endpoint requires you to be authenticated.")
	}
	var request graphql.Request
	if refusal := c.decode(&request); refusal != nil {
		return refusal
	}
	root := &rootResolver{call: c}
	response := graphql.Execute(schema(), request, root)
	for _, t := range root.mergesToTest {
		t.testMerge()
	}
	if len(response.Data) > maxAnswerBytes {
		return failure(http.StatusBadGateway, "We couldn't respond to your request in time.")
	}
	return success(response)
}

// A rootResolver serves the types Query and Mutation, and holds the state of one request.
type rootResolver struct {
	call *call

	// mergesToTest lists the pull requests whose test merge was asked for.
	// As in getPull, it is brought up to date only after the answer.
	mergesToTest []*Thread
}

// mayRead returns an error unless the token has a permission to read in r.
func (root *rootResolver) mayRead(r *Repo, permission string) *graphql.Error {
	if root.call.token.can(r, permission, read) {
		return nil
	}
	return forbidden()
}

// Viewer is typed as a user, and is the one place where a bot's login keeps its suffix.
func (root *rootResolver) Viewer() *actorResolver {
	self := root.call.token.app.Bot
	return &actorResolver{Typename: person, Login: self.Login, DatabaseID: self.ID}
}

func (root *rootResolver) Node(args struct{ ID string }) (*commentResolver, *graphql.Error) {
	for _, c := range root.call.comments {
		if t := c.thread; c.nodeID() == args.ID && root.call.token.sees(t.repo) {
			return root.comment(c), root.mayRead(t.repo, t.permission())
		}
	}
	return nil, graphql.Errorf("NOT_FOUND", "Could not resolve to a node with the global id of '%s'", args.ID)
}

func (root *rootResolver) Repository(args struct{ Owner, Name string }) (*repoResolver, *graphql.Error) {
	fullName := args.Owner + "/" + args.Name
	r := root.call.repos[strings.ToLower(fullName)]
	if r == nil || !root.call.token.sees(r) {
		return nil, graphql.Errorf("NOT_FOUND", "Could not resolve to a Repository with the name '%s'.", fullName)
	}
	return &repoResolver{root, r}, nil
}

type repoResolver struct {
	root *rootResolver
	repo *Repo
}

func (r *repoResolver) ID() string { return nodeID("R", r.repo.ID) }

func (r *repoResolver) NameWithOwner() string { return r.repo.FullName }

func (r *repoResolver) URL() string { return r.repo.webURL("") }

type actorResolver struct {
	Typename   string
	Login      string
	DatabaseID int64
}

// actor describes an account, or returns nil if it was deleted. Unlike REST, GraphQL gives a bot's login without "[bot]".
func (root *rootResolver) actor(u *User) *actorResolver {
	if root.call.deleted[u] {
		return nil
	}
	return &actorResolver{Typename: u.Type, Login: strings.TrimSuffix(u.Login, "[bot]"), DatabaseID: u.ID}
}
