package githubsim

import (
	"slices"
	"strings"
)

// ZeroSHA stands for the commit before a reference is created or after it is
// deleted.
const ZeroSHA = "0000000000000000000000000000000000000000"

// maxPushCommits is the most commits that a push event lists.
const maxPushCommits = 2048

type pushJSON struct {
	Ref        string           `json:"ref"`
	Before     string           `json:"before"`
	After      string           `json:"after"`
	Created    bool             `json:"created"`
	Deleted    bool             `json:"deleted"`
	Forced     bool             `json:"forced"`
	BaseRef    null             `json:"base_ref"`
	Compare    string           `json:"compare"`
	Commits    []pushCommitJSON `json:"commits"`
	HeadCommit *pushCommitJSON  `json:"head_commit"`
	Pusher     personJSON       `json:"pusher"`
	Sender     *userJSON        `json:"sender"`
	Repository pushRepoJSON     `json:"repository"`
}

// A pushCommitJSON lists no files, for Actions strips them from the payload.
type pushCommitJSON struct {
	simpleCommitJSON
	URL string `json:"url"`
}

// In a push, and nowhere else, two of a repository's times are numbers.
type pushRepoJSON struct {
	repoJSON
	CreatedAt int64 `json:"created_at"`
	PushedAt  int64 `json:"pushed_at"`
}

// PushEvent returns the event of a push that moved ref, a full reference or the
// name of a branch, between two revisions. An empty revision or [ZeroSHA] means
// that the push created or deleted it. PushEvent moves nothing itself.
func (r *Repo) PushEvent(ref, before, after string) Event {
	s := r.server
	defer s.lock()()
	if !strings.HasPrefix(ref, "refs/") {
		ref = branchRef(ref)
	}
	before, after = r.headOrZero(before), r.headOrZero(after)
	pusher := s.user(developer)
	out := pushJSON{
		Ref:        ref,
		Before:     before,
		After:      after,
		Created:    before == ZeroSHA,
		Deleted:    after == ZeroSHA,
		Compare:    r.webURL("/compare/%.12s...%.12s", before, after),
		Commits:    []pushCommitJSON{},
		Pusher:     personJSON{pusher.Login, pusher.email()},
		Sender:     s.userJSON(pusher),
		Repository: pushRepoJSON{r.json(), r.created.Unix(), s.Now().Unix()},
	}
	if out.Deleted {
		return r.onDefaultBranch("push", out)
	}

	describe := func(sha string) pushCommitJSON {
		return pushCommitJSON{r.simpleCommitJSON(sha), r.webURL("/commit/%s", sha)}
	}
	out.Forced = !out.Created && !r.git.IsAncestor(before, after)
	out.Commits = each(firstN(r.pushed(ref, before, after), maxPushCommits), describe)
	out.HeadCommit = new(describe(after))
	return newEvent("push", out, after, ref)
}

func (r *Repo) headOrZero(rev string) string {
	if rev == "" || rev == ZeroSHA {
		return ZeroSHA
	}
	return r.head(rev)
}

// pushed returns the commits that a push brought, oldest first.
func (r *Repo) pushed(ref, before, after string) []string {
	if before != ZeroSHA {
		return r.git.Between(before, after)
	}
	if tip, ok := r.tip(r.DefaultBranch); ok && ref != branchRef(r.DefaultBranch) {
		return r.git.Between(tip, after)
	}
	all := r.git.Log(after, "")
	slices.Reverse(all)
	return all
}
