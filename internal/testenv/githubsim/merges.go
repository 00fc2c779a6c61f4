package githubsim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/bare"
)

// createMerge merges a commit into a branch. It never fast-forwards.
func createMerge(c *call) *reply {
	var in struct {
		Base    string `json:"base"`
		Head    string `json:"head"`
		Message string `json:"commit_message"`
	}
	if refusal := c.decode(&in); refusal != nil {
		return refusal
	}
	r := c.repo
	base, hasBase := r.tip(in.Base)
	head, hasHead := r.git.Resolve(in.Head, "commit")
	switch {
	case !hasBase:
		return failure(http.StatusNotFound, "Base does not exist")
	case !hasHead:
		return failure(http.StatusNotFound, "Head does not exist")
	case r.git.IsAncestor(head, base):
		return &reply{status: http.StatusNoContent}
	}
	tree, clean := r.git.MergeTree(base, head)
	if !clean {
		return failure(http.StatusConflict, "Merge conflict")
	}
	sha := r.signedCommit(c.token.app.Bot, cmp.Or(in.Message, fmt.Sprintf("Merge %s into %s", in.Head, in.Base)), tree, base, head)
	if refusal := c.move(branchRef(in.Base), base, sha); refusal != nil {
		return refusal
	}
	out := r.commitJSON(sha)
	return c.created(out.URL, out)
}

// move moves a reference, unless its protection or the caller's permissions forbid that.
func (c *call) move(ref, from, to string) *reply {
	isWorkflow := func(change bare.Change) bool { return strings.HasPrefix(change.Path, ".github/workflows/") }
	switch r := c.repo; {
	case r.protection[ref] == ClassicProtection:
		return unprocessable("Protected branch update failed for %s. Changes must be made through a pull request.", ref)
	case r.protection[ref] == Ruleset:
		return unprocessable("Repository rule violations found\n\nChanges must be made through a pull request.\n\n")
	case r.git.Has("commit", to) && len(r.git.Commit(to).Parents) > 1 && !c.token.can(r, "workflows", write) && slices.ContainsFunc(r.git.Diff(from, to), isWorkflow):
		return c.refuse("contents=write,workflows=write")
	case !r.git.SwapRef(ref, from, to):
		return unprocessable("Reference cannot be updated")
	}
	return nil
}
