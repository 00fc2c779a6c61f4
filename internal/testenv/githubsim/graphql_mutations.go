package githubsim

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/bare"
	"github.com/stateward/stateward/internal/testenv/githubsim/internal/graphql"
)

type commitInput struct {
	Branch          struct{ RepositoryNameWithOwner, BranchName string }
	ExpectedHeadOID string
	Message         struct{ Headline, Body string }
	FileChanges     struct {
		Additions []struct {
			Path     string
			Contents []byte
		}
		Deletions []struct{ Path string }
	}
}

type commitPayload struct{ Commit *commitResolver }

// CreateCommitOnBranch gives every file that it writes the mode of an ordinary one, whatever that was before.
func (root *rootResolver) CreateCommitOnBranch(args struct{ Input commitInput }) (*commitPayload, *graphql.Error) {
	in := args.Input
	owner, name, _ := strings.Cut(in.Branch.RepositoryNameWithOwner, "/")
	resolver, err := root.Repository(struct{ Owner, Name string }{owner, name})
	if err != nil {
		return nil, err
	}
	r := resolver.repo
	if !root.call.token.can(r, "contents", write) {
		return nil, forbidden()
	}
	branch := strings.TrimPrefix(in.Branch.BranchName, "refs/heads/")
	tip, exists := r.tip(branch)
	switch {
	case !exists:
		return nil, graphql.Errorf("NOT_FOUND", "Could not resolve to a Ref named '%s'.", branch)
	case tip != in.ExpectedHeadOID:
		return nil, graphql.Errorf("STALE_DATA", "Expected branch to point to %q but it did not.  Pull and try again.", in.ExpectedHeadOID)
	}
	tree, err := root.changeFiles(r, r.git.Commit(tip).Tree, in)
	if err != nil {
		return nil, err
	}
	message := strings.TrimSpace(in.Message.Headline + "\n\n" + in.Message.Body)
	sha := r.signedCommit(root.call.token.app.Bot, message, tree, tip)
	root.call.repo = r
	if refusal := root.call.move(branchRef(branch), tip, sha); refusal != nil {
		return nil, asGraphQLError(refusal)
	}
	return &commitPayload{resolver.commit(sha)}, nil
}

// changeFiles stores the tree that a commit's changes make of another.
func (root *rootResolver) changeFiles(r *Repo, base string, in commitInput) (string, *graphql.Error) {
	b := r.git.NewBatch()
	var edits []bare.Entry
	for _, deletion := range in.FileChanges.Deletions {
		edits = append(edits, bare.Entry{Path: deletion.Path})
	}
	for _, addition := range in.FileChanges.Additions {
		edits = append(edits, bare.Entry{Path: addition.Path, Mode: bare.ModeFile, SHA: b.Blob(addition.Contents)})
	}
	seen := map[string]bool{}
	for _, e := range edits {
		switch {
		case seen[e.Path]:
			return "", graphql.Errorf("UNPROCESSABLE", "Paths must be unique across additions and deletions: %s", e.Path)
		case strings.HasPrefix(e.Path, ".github/workflows/") && !root.call.token.can(r, "workflows", write):
			return "", forbidden()
		}
		seen[e.Path] = true
	}
	tree, err := b.Tree(base, edits)
	if err != nil {
		return "", graphql.Errorf("UNPROCESSABLE", "A path cannot be changed as requested: %v", err)
	}
	b.Flush()
	return tree, nil
}

type refsInput struct {
	RepositoryID string
	RefUpdates   []struct {
		Name, BeforeOID, AfterOID string
		Force                     bool
	}
}

type refsPayload struct{ ClientMutationID *string }

// UpdateRefs moves one reference that exists. GitHub does not say how it words a wrong beforeOid, so that error has no type.
func (root *rootResolver) UpdateRefs(args struct{ Input refsInput }) (*refsPayload, *graphql.Error) {
	c := root.call
	for _, r := range c.repos {
		if nodeID("R", r.ID) == args.Input.RepositoryID && c.token.sees(r) {
			c.repo = r
		}
	}
	switch {
	case c.repo == nil:
		return nil, graphql.Errorf("NOT_FOUND", "Could not resolve to a node with the global id of '%s'", args.Input.RepositoryID)
	case !c.token.can(c.repo, "contents", write):
		return nil, forbidden()
	case len(args.Input.RefUpdates) != 1:
		return nil, graphql.Errorf("", "The simulator updates only one reference at a time")
	}
	update := args.Input.RefUpdates[0]
	old, exists := c.repo.git.Ref(update.Name)
	if !exists || update.BeforeOID != "" && update.BeforeOID != old.SHA {
		return nil, graphql.Errorf("", "Something went wrong while executing your query.")
	}
	if _, refusal := c.refTarget(update.Name, update.AfterOID); refusal != nil {
		return nil, asGraphQLError(refusal)
	}
	if !update.Force && !c.repo.git.IsAncestor(old.SHA, update.AfterOID) {
		return nil, graphql.Errorf("UNPROCESSABLE", "Update is not a fast forward")
	}
	if refusal := c.move(update.Name, old.SHA, update.AfterOID); refusal != nil {
		return nil, asGraphQLError(refusal)
	}
	return &refsPayload{}, nil
}

func forbidden() *graphql.Error {
	return graphql.Errorf("FORBIDDEN", "Resource not accessible by integration")
}

// asGraphQLError returns the error that GraphQL gives where REST would give a refusal.
func asGraphQLError(refusal *reply) *graphql.Error {
	var answer errorJSON
	_ = json.Unmarshal(refusal.body, &answer) // The simulator has just encoded it.
	switch {
	case refusal.status == http.StatusForbidden:
		return forbidden()
	case strings.HasPrefix(answer.Message, "Protected branch"):
		return graphql.Errorf("BRANCH_PROTECTION_RULE_VIOLATION", "%s", answer.Message)
	case strings.HasPrefix(answer.Message, "Repository rule violations"):
		return graphql.Errorf("FORBIDDEN", "%s", answer.Message)
	}
	return graphql.Errorf("UNPROCESSABLE", "%s", answer.Message)
}
