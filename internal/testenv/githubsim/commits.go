package githubsim

import (
	"cmp"
	"time"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/bare"
)

// githubEmail is the committer's address in the commits that GitHub signs.
const githubEmail = "noreply@github.com"

// signedCommit stores a commit that GitHub makes and signs for author.
func (r *Repo) signedCommit(author *User, message, tree string, parents ...string) string {
	sha := r.git.WriteCommit(bare.Commit{
		Tree:      tree,
		Parents:   parents,
		Author:    r.server.ident(author),
		Committer: bare.Ident{Name: "GitHub", Email: githubEmail, Date: r.server.Now()},
		Message:   message,
	})
	r.server.signed[sha] = true
	return sha
}

func getGitCommit(c *call) *reply {
	if !c.repo.git.Has("commit", c.params["sha"]) {
		return notFound()
	}
	return success(c.repo.gitCommitJSON(c.params["sha"]))
}

func createGitCommit(c *call) *reply {
	var in struct {
		Message   *string     `json:"message"`
		Tree      string      `json:"tree"`
		Parents   []string    `json:"parents"`
		Author    *bare.Ident `json:"author"`
		Committer *bare.Ident `json:"committer"`
		Signature string      `json:"signature"`
	}
	if refusal := c.decode(&in); refusal != nil {
		return refusal
	}
	git := c.repo.git
	switch {
	case in.Message == nil:
		return notSupplied("message")
	case in.Author != nil && in.Author.Name == "":
		return notSupplied("name")
	case in.Author != nil && in.Author.Email == "":
		return notSupplied("email")
	case !bare.IsSHA(in.Tree):
		return malformedSHA("tree")
	case !git.Has("tree", in.Tree):
		return unprocessable("Tree SHA does not exist")
	}
	for _, parent := range in.Parents {
		if !git.Has("commit", parent) {
			return unprocessable("Parent SHA does not exist or is not a commit object")
		}
	}

	var sha string
	if in.Author == nil && in.Committer == nil && in.Signature == "" {
		sha = c.repo.signedCommit(c.token.app.Bot, *in.Message, in.Tree, in.Parents...)
	} else {
		author := completeIdent(in.Author, c.ident(c.token.app.Bot))
		sha = git.WriteCommit(bare.Commit{
			Tree:      in.Tree,
			Parents:   in.Parents,
			Author:    author,
			Committer: completeIdent(in.Committer, author),
			Signature: in.Signature,
			Message:   *in.Message,
		})
	}
	out := c.repo.gitCommitJSON(sha)
	return c.created(out.URL, out)
}

// completeIdent fills the gaps in given, which may be nil, from defaults.
func completeIdent(given *bare.Ident, defaults bare.Ident) bare.Ident {
	if given == nil {
		return defaults
	}
	return bare.Ident{
		Name:  cmp.Or(given.Name, defaults.Name),
		Email: cmp.Or(given.Email, defaults.Email),
		Date:  cmp.Or(given.Date, defaults.Date),
	}
}

// commitDataJSON is what both of the API's forms of a commit say about it.
type commitDataJSON struct {
	URL          string           `json:"url"`
	Author       bare.Ident       `json:"author"`
	Committer    bare.Ident       `json:"committer"`
	Message      string           `json:"message"`
	Tree         objectJSON       `json:"tree"`
	Verification verificationJSON `json:"verification"`
}

type verificationJSON struct {
	Verified   bool       `json:"verified"`
	Reason     string     `json:"reason"`
	Signature  *string    `json:"signature"`
	Payload    null       `json:"payload"`
	VerifiedAt *time.Time `json:"verified_at"`
}

func (r *Repo) commitDataJSON(c bare.Commit) commitDataJSON {
	verification := verificationJSON{Reason: "unsigned"}
	switch {
	case r.server.signed[c.SHA]:
		verification = verificationJSON{Verified: true, Reason: "valid", VerifiedAt: &c.Committer.Date}
	case c.Signature != "":
		verification = verificationJSON{Reason: "unknown_key", Signature: &c.Signature}
	}
	return commitDataJSON{
		URL:          r.objectURL("commit", c.SHA),
		Author:       c.Author,
		Committer:    c.Committer,
		Message:      c.Message,
		Tree:         objectJSON{SHA: c.Tree, URL: r.objectURL("tree", c.Tree)},
		Verification: verification,
	}
}

// A gitCommitJSON is a commit as the git database API shows it.
type gitCommitJSON struct {
	commitDataJSON
	SHA     string       `json:"sha"`
	NodeID  string       `json:"node_id"`
	HTMLURL string       `json:"html_url"`
	Parents []objectJSON `json:"parents"`
}

func (r *Repo) gitCommitJSON(sha string) gitCommitJSON {
	c := r.git.Commit(sha)
	return gitCommitJSON{
		commitDataJSON: r.commitDataJSON(c),
		SHA:            sha,
		NodeID:         nodeID("C", sha),
		HTMLURL:        r.webURL("/commit/%s", sha),
		Parents: each(c.Parents, func(parent string) objectJSON {
			return objectJSON{SHA: parent, URL: r.objectURL("commit", parent), HTMLURL: r.webURL("/commit/%s", parent)}
		}),
	}
}

// A commitJSON is a commit as the rest of the API shows it.
type commitJSON struct {
	SHA         string `json:"sha"`
	NodeID      string `json:"node_id"`
	URL         string `json:"url"`
	HTMLURL     string `json:"html_url"`
	CommentsURL string `json:"comments_url"`
	Commit      struct {
		commitDataJSON
		CommentCount int `json:"comment_count"`
	} `json:"commit"`
	Author    *userJSON    `json:"author"`
	Committer *userJSON    `json:"committer"`
	Parents   []objectJSON `json:"parents"`
}

func (r *Repo) commitJSON(sha string) commitJSON {
	s, c := r.server, r.git.Commit(sha)
	out := commitJSON{
		SHA:         sha,
		NodeID:      nodeID("C", sha),
		URL:         r.url("/commits/%s", sha),
		HTMLURL:     r.webURL("/commit/%s", sha),
		CommentsURL: r.url("/commits/%s/comments", sha),
		Author:      s.userJSON(s.accountOf(c.Author)),
		Committer:   s.userJSON(s.accountOf(c.Committer)),
		Parents: each(c.Parents, func(parent string) objectJSON {
			return objectJSON{SHA: parent, URL: r.url("/commits/%s", parent), HTMLURL: r.webURL("/commit/%s", parent)}
		}),
	}
	out.Commit.commitDataJSON = r.commitDataJSON(c)
	return out
}

// A simpleCommitJSON is a commit as events and workflow runs show it.
type simpleCommitJSON struct {
	ID        string     `json:"id"`
	TreeID    string     `json:"tree_id"`
	Message   string     `json:"message"`
	Timestamp time.Time  `json:"timestamp"`
	Author    personJSON `json:"author"`
	Committer personJSON `json:"committer"`
}

type personJSON struct {
	Name  string `json:"name"`
	Email string `json:"email"`
}

func (r *Repo) simpleCommitJSON(sha string) simpleCommitJSON {
	c := r.git.Commit(sha)
	return simpleCommitJSON{
		ID:        sha,
		TreeID:    c.Tree,
		Message:   c.Message,
		Timestamp: c.Committer.Date,
		Author:    personJSON{c.Author.Name, c.Author.Email},
		Committer: personJSON{c.Committer.Name, c.Committer.Email},
	}
}
