package githubsim

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// Threads returns the repository's issues and pull requests, by number.
func (r *Repo) Threads() []*Thread {
	defer r.server.lock()()
	return slices.Clone(r.threads)
}

// Branches returns the base and head branches of a pull request.
func (t *Thread) Branches() (base, head string) {
	defer t.lock()()
	return t.mustPull().base, t.pull.head
}

// Conflicts reports whether GitHub cannot merge an open pull request.
func (t *Thread) Conflicts() bool {
	defer t.lock()()
	p := t.mustOpenPull()
	t.testMerge()
	return p.mergeSHA == ""
}

// AllowWorkflowPulls lets GITHUB_TOKEN open pull requests, which a new repository does not.
func (r *Repo) AllowWorkflowPulls() {
	defer r.server.lock()()
	r.workflowPulls = true
}

// listed returns the threads in the state and order that the client asks for: by default the open ones, newest first.
func (c *call) listed(match func(*Thread) bool) []*Thread {
	state := cmp.Or(c.query("state"), "open")
	threads := filter(c.repo.threads, func(t *Thread) bool { return (state == "all" || state == t.state()) && match(t) })
	if c.query("sort") == "updated" {
		slices.SortStableFunc(threads, func(a, b *Thread) int { return a.updated.Compare(b.updated) })
	}
	if c.query("direction") != "asc" {
		slices.Reverse(threads)
	}
	return page(c, threads)
}

// listPulls ignores a head that does not name its owner, as GitHub does.
func listPulls(c *call) *reply {
	owner, head, named := strings.Cut(c.query("head"), ":")
	return success(each(c.listed(func(t *Thread) bool {
		p := t.pull
		return p != nil && cmp.Or(c.query("base"), p.base) == p.base && (!named || p.head == head && strings.EqualFold(p.headRepo.Owner, owner))
	}), (*Thread).simplePullJSON))
}

func createPull(c *call) *reply {
	var in struct{ Title, Head, Base, Body string }
	if refusal := c.decode(&in); refusal != nil {
		return refusal
	}
	r := c.repo
	in.Head = strings.TrimPrefix(in.Head, r.Owner+":")
	base, hasBase := r.tip(in.Base)
	head, hasHead := r.tip(in.Head)
	switch {
	case c.token.app == c.actions && !r.workflowPulls:
		return failure(http.StatusForbidden, "GitHub Actions is not permitted to create or approve pull requests.")
	case in.Title == "":
		return notSupplied("title")
	case !hasBase:
		return invalidField("PullRequest", "base", "invalid")
	case !hasHead:
		return invalidField("PullRequest", "head", "invalid")
	case r.git.IsAncestor(head, base):
		return invalidField("PullRequest", "head", "No commits between "+in.Base+" and "+in.Head)
	case find(r.threads, func(t *Thread) bool {
		return t.pull != nil && t.open() && t.pull.headRepo == r && t.pull.head == in.Head && t.pull.base == in.Base
	}) != nil:
		return invalidField("PullRequest", "head", "A pull request already exists for "+r.Owner+":"+in.Head+".")
	}
	t := r.openPull(c.token.app.Bot.Login, in.Base, r, in.Head)
	t.title, t.body = in.Title, in.Body
	return c.created(t.pullURL(), t.pullJSON())
}
