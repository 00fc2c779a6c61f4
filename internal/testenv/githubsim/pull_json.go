package githubsim

import (
	"time"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/bare"
)

// A simplePullJSON is a pull request as lists and review events show it.
type simplePullJSON struct {
	threadJSON
	ID                int64         `json:"id"`
	NodeID            string        `json:"node_id"`
	Draft             bool          `json:"draft"`
	Head              branchJSON    `json:"head"`
	Base              branchJSON    `json:"base"`
	MergedAt          *time.Time    `json:"merged_at"`
	MergeCommitSHA    *string       `json:"merge_commit_sha"`
	AutoMerge         null          `json:"auto_merge"`
	URL               string        `json:"url"`
	DiffURL           string        `json:"diff_url"`
	PatchURL          string        `json:"patch_url"`
	IssueURL          string        `json:"issue_url"`
	CommitsURL        string        `json:"commits_url"`
	ReviewCommentsURL string        `json:"review_comments_url"`
	ReviewCommentURL  string        `json:"review_comment_url"`
	StatusesURL       string        `json:"statuses_url"`
	Links             pullLinksJSON `json:"_links"`
}

type branchJSON struct {
	Label string    `json:"label"`
	Ref   string    `json:"ref"`
	SHA   string    `json:"sha"`
	User  *userJSON `json:"user"`
	Repo  repoJSON  `json:"repo"`
}

func (r *Repo) branchJSON(branch, sha string) branchJSON {
	return branchJSON{r.Owner + ":" + branch, branch, sha, r.server.userJSON(r.owner), r.json()}
}

type linkJSON struct {
	Href string `json:"href"`
}

type pullLinksJSON struct {
	Self           linkJSON `json:"self"`
	HTML           linkJSON `json:"html"`
	Issue          linkJSON `json:"issue"`
	Comments       linkJSON `json:"comments"`
	Commits        linkJSON `json:"commits"`
	ReviewComments linkJSON `json:"review_comments"`
	ReviewComment  linkJSON `json:"review_comment"`
	Statuses       linkJSON `json:"statuses"`
}

func (t *Thread) simplePullJSON() simplePullJSON {
	r, p := t.repo, t.pull
	out := simplePullJSON{
		threadJSON:        t.json(),
		ID:                p.id,
		NodeID:            nodeID("PR", p.id),
		Head:              p.headRepo.branchJSON(p.head, p.headSHA),
		Base:              r.branchJSON(p.base, p.baseSHA),
		MergedAt:          orNull(p.merged),
		MergeCommitSHA:    orNull(t.shownMergeSHA()),
		URL:               t.pullURL(),
		DiffURL:           t.webURL() + ".diff",
		PatchURL:          t.webURL() + ".patch",
		IssueURL:          t.issueURL(),
		CommitsURL:        t.pullURL() + "/commits",
		ReviewCommentsURL: t.pullURL() + "/comments",
		ReviewCommentURL:  r.url("/pulls/comments{/number}"),
		StatusesURL:       r.url("/statuses/%s", p.headSHA),
	}
	out.Links = pullLinksJSON{
		Self:           linkJSON{out.URL},
		HTML:           linkJSON{out.HTMLURL},
		Issue:          linkJSON{out.IssueURL},
		Comments:       linkJSON{out.CommentsURL},
		Commits:        linkJSON{out.CommitsURL},
		ReviewComments: linkJSON{out.ReviewCommentsURL},
		ReviewComment:  linkJSON{out.ReviewCommentURL},
		Statuses:       linkJSON{out.StatusesURL},
	}
	return out
}

type pullJSON struct {
	simplePullJSON
	Merged              bool      `json:"merged"`
	MergedBy            *userJSON `json:"merged_by"`
	Mergeable           *bool     `json:"mergeable"`
	MergeableState      string    `json:"mergeable_state"`
	MaintainerCanModify bool      `json:"maintainer_can_modify"`
	Comments            int       `json:"comments"`
	ReviewComments      int       `json:"review_comments"`
	Commits             int       `json:"commits"`
	Additions           int       `json:"additions"`
	Deletions           int       `json:"deletions"`
	ChangedFiles        int       `json:"changed_files"`
}

func (t *Thread) pullJSON() pullJSON {
	p, changes := t.pull, t.changes()
	lines := stats(changes)
	out := pullJSON{
		simplePullJSON: t.simplePullJSON(),
		MergeableState: "unknown",
		Comments:       len(t.comments),
		ReviewComments: len(p.diffComments),
		Commits:        len(t.commits()),
		Additions:      lines.Additions,
		Deletions:      lines.Deletions,
		ChangedFiles:   len(changes),
	}
	switch {
	case !p.merged.IsZero():
		out.Merged, out.MergedBy = true, out.User
	case t.mergeKnown() && p.mergeSHA == "":
		out.Mergeable, out.MergeableState = new(false), "dirty"
	case t.mergeKnown():
		out.Mergeable, out.MergeableState = new(true), "clean"
	}
	return out
}

// changes returns what the pull request changes since its merge base.
func (t *Thread) changes() []bare.Change {
	base, _ := t.repo.git.MergeBase(t.pull.baseSHA, t.pull.headSHA)
	return t.repo.git.Diff(base, t.pull.headSHA)
}

// A minimalPullJSON is a pull request as check runs and workflow runs show it.
type minimalPullJSON struct {
	ID     int64             `json:"id"`
	Number int               `json:"number"`
	URL    string            `json:"url"`
	Head   minimalBranchJSON `json:"head"`
	Base   minimalBranchJSON `json:"base"`
}

type minimalBranchJSON struct {
	Ref  string          `json:"ref"`
	SHA  string          `json:"sha"`
	Repo minimalRepoJSON `json:"repo"`
}

type minimalRepoJSON struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
	URL  string `json:"url"`
}

// pullsAt lists the open pull requests whose head is sha. Like GitHub, it leaves
// out those that come from a fork.
func (r *Repo) pullsAt(sha string) []minimalPullJSON {
	repo := minimalRepoJSON{r.ID, r.Name, r.url("")}
	pulls := filter(r.threads, func(t *Thread) bool {
		return t.pull != nil && t.open() && t.pull.headRepo == r && t.pull.headSHA == sha
	})
	return each(pulls, func(t *Thread) minimalPullJSON {
		p := t.pull
		return minimalPullJSON{p.id, t.Number, t.pullURL(), minimalBranchJSON{p.head, sha, repo}, minimalBranchJSON{p.base, p.baseSHA, repo}}
	})
}
