package githubsim

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/bare"
)

// A Protection is a way of requiring that a branch change only by pull request.
// The ways differ in the words of their refusals.
type Protection int

// The kinds of protection.
const (
	Unprotected Protection = iota
	ClassicProtection
	Ruleset
	Bypassed // a ruleset that lets Apps through
)

// Protect sets the protection of a branch. It binds the API, but not the methods
// of [Repo] or a push to [Repo.Dir].
func (r *Repo) Protect(branch string, kind Protection) {
	defer r.server.lock()()
	r.protection[branchRef(branch)] = kind
}

func getRef(c *call) *reply {
	ref := "refs/" + c.params["ref"]
	obj, ok := c.repo.shownRef(ref)
	if !ok {
		return notFound()
	}
	return success(c.repo.refJSON(ref, obj))
}

func createRef(c *call) *reply {
	var in struct {
		Ref string `json:"ref"`
		SHA string `json:"sha"`
	}
	if refusal := c.decode(&in); refusal != nil {
		return refusal
	}
	switch {
	case in.Ref == "":
		return notSupplied("ref")
	case !strings.HasPrefix(in.Ref, "refs/"):
		return unprocessable("Reference name must start with 'refs/'.")
	case strings.Count(in.Ref, "/") < 2:
		return unprocessable("Reference name must contain at least three slash-separated components.")
	case !bare.ValidName(in.Ref):
		return unprocessable("%s is not a valid ref name.", in.Ref)
	}
	obj, refusal := c.refTarget(in.Ref, in.SHA)
	if refusal != nil {
		return refusal
	}
	if _, exists := c.repo.git.Ref(in.Ref); exists {
		return unprocessable("Reference already exists")
	}
	if c.repo.protection[in.Ref] == Ruleset {
		return unprocessable("Repository rule violations found\n\nCannot create ref due to creations being restricted.\n\n")
	}
	if !c.repo.git.SwapRef(in.Ref, "", in.SHA) {
		return unprocessable("Reference update failed")
	}
	out := c.repo.refJSON(in.Ref, obj)
	return c.created(out.URL, out)
}

func updateRef(c *call) *reply {
	var in struct {
		SHA   string `json:"sha"`
		Force bool   `json:"force"`
	}
	if refusal := c.decode(&in); refusal != nil {
		return refusal
	}
	ref := "refs/" + c.params["ref"]
	old, exists := c.repo.git.Ref(ref)
	if !exists {
		return unprocessable("Reference does not exist")
	}
	obj, refusal := c.refTarget(ref, in.SHA)
	if refusal != nil {
		return refusal
	}

	if !in.Force && (old.Type != "commit" || obj.Type != "commit" || !c.repo.git.IsAncestor(old.SHA, obj.SHA)) {
		return unprocessable("Update is not a fast forward")
	}
	return cmp.Or(c.move(ref, old.SHA, obj.SHA), success(c.repo.refJSON(ref, obj)))
}

func deleteRef(c *call) *reply {
	ref := "refs/" + c.params["ref"]
	switch _, exists := c.repo.git.Ref(ref); {
	case !exists:
		return unprocessable("Reference does not exist")
	case c.repo.protection[ref] != Unprotected || ref == branchRef(c.repo.DefaultBranch):
		return unprocessable("Cannot delete this protected branch")
	}
	c.repo.git.Git("update-ref", "-d", ref)
	return &reply{status: http.StatusNoContent}
}

func getBranch(c *call) *reply {
	r, name := c.repo, c.params["branch"]
	tip, ok := r.tip(name)
	if !ok {
		return failure(http.StatusNotFound, "Branch not found")
	}
	type linksJSON struct {
		Self string `json:"self"`
		HTML string `json:"html"`
	}
	url := r.url("/branches/%s", escapePath(name))
	return success(struct {
		Name          string         `json:"name"`
		Commit        commitJSON     `json:"commit"`
		Links         linksJSON      `json:"_links"`
		Protected     bool           `json:"protected"`
		Protection    protectionJSON `json:"protection"`
		ProtectionURL string         `json:"protection_url"`
	}{
		Name: name, Commit: r.commitJSON(tip), Links: linksJSON{url, r.webURL("/tree/%s", escapePath(name))},
		Protected: r.protection[branchRef(name)] != Unprotected, Protection: r.protectionJSON(name), ProtectionURL: url + "/protection",
	})
}

// refTarget checks that a client may point ref at sha.
func (c *call) refTarget(ref, sha string) (bare.Object, *reply) {
	if !bare.IsSHA(sha) {
		return bare.Object{}, malformedSHA("sha")
	}
	obj, exists := c.repo.git.Lookup(sha)
	switch {
	case !exists:
		return obj, unprocessable("Object does not exist")
	case strings.HasPrefix(ref, "refs/pull/"):
		return obj, unprocessable("refs/pull/* is read-only.")
	case strings.HasPrefix(ref, "refs/heads/") && obj.Type != "commit":
		return obj, unprocessable("Object is not a commit")
	}
	return obj, nil
}

func malformedSHA(param string) *reply {
	return unprocessable("The %s parameter must be exactly 40 characters and contain only [0-9a-f].", param)
}

type refJSON struct {
	Ref    string     `json:"ref"`
	NodeID string     `json:"node_id"`
	URL    string     `json:"url"`
	Object objectJSON `json:"object"`
}

// An objectJSON points at a git object.
type objectJSON struct {
	Type    string `json:"type,omitempty"`
	SHA     string `json:"sha"`
	URL     string `json:"url"`
	HTMLURL string `json:"html_url,omitempty"`
}

func (r *Repo) refJSON(ref string, obj bare.Object) refJSON {
	return refJSON{
		Ref:    ref,
		NodeID: nodeID("REF", ref),
		URL:    r.url("/git/%s", escapePath(ref)),
		Object: objectJSON{Type: obj.Type, SHA: obj.SHA, URL: r.objectURL(obj.Type, obj.SHA)},
	}
}

func (r *Repo) objectURL(objectType, sha string) string {
	return r.url("/git/%ss/%s", objectType, sha)
}
