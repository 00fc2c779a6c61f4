package githubsim

import (
	"fmt"
	"strings"
	"time"
)

// A Review is a submitted review of a pull request. It never changes.
type Review struct {
	ID     int64
	Author string // a login
	Body   string

	event Event
}

// Review has login submit a review that neither approves nor asks for changes.
func (t *Thread) Review(login, body string) *Review {
	defer t.lock()()
	return t.addReview(t.repo.server.user(login), body)
}

// Event returns the pull_request_review event of the review's submission.
func (r *Review) Event() Event { return r.event }

type reviewJSON struct {
	ID                int64     `json:"id"`
	NodeID            string    `json:"node_id"`
	User              *userJSON `json:"user"`
	AuthorAssociation string    `json:"author_association"`
	Body              *string   `json:"body"`
	State             string    `json:"state"`
	CommitID          string    `json:"commit_id"`
	SubmittedAt       time.Time `json:"submitted_at"`
	HTMLURL           string    `json:"html_url"`
	PullRequestURL    string    `json:"pull_request_url"`
}

func (t *Thread) addReview(author *User, body string) *Review {
	p, s := t.mustPull(), t.repo.server
	t.touch()
	t.testMerge()
	id := s.nextWideID()
	review := reviewJSON{
		ID:                id,
		NodeID:            nodeID("PRR", id),
		User:              s.userJSON(author),
		AuthorAssociation: t.repo.association(author),
		Body:              orNull(body),
		State:             "commented",
		CommitID:          p.headSHA,
		SubmittedAt:       t.updated,
		HTMLURL:           fmt.Sprintf("%s#pullrequestreview-%d", t.webURL(), id),
		PullRequestURL:    t.pullURL(),
	}
	e := t.onMergeRef("pull_request_review", struct {
		envelopeJSON
		Review      reviewJSON     `json:"review"`
		PullRequest simplePullJSON `json:"pull_request"`
	}{t.repo.envelope("submitted", author), review, t.simplePullJSON()})
	t.announce(e)
	return &Review{ID: id, Author: author.Login, Body: body, event: e}
}

// A DiffComment is a comment on a pull request's diff. It never changes.
type DiffComment struct {
	ID     int64
	Author string // a login
	Body   string

	thread    *Thread
	inReplyTo int64
	event     Event
}

// DiffComment has login comment on the first file that the pull request changes.
// As on GitHub, the comment is part of a review that has no body, so an App hears
// of both.
func (t *Thread) DiffComment(login, body string) *DiffComment {
	defer t.lock()()
	t.mustPull()
	if len(t.changes()) == 0 {
		misuse("#%d changes no file", t.Number)
	}
	c, _ := t.addDiffComment(t.repo.server.user(login), body, 0)
	return c
}

// Event returns the pull_request_review_comment event of the comment's creation.
func (c *DiffComment) Event() Event { return c.event }

// Replies returns the replies to the comment, oldest first.
func (c *DiffComment) Replies() []*DiffComment {
	defer c.thread.lock()()
	return filter(c.thread.pull.diffComments, func(other *DiffComment) bool { return other.inReplyTo == c.ID })
}

func createReply(c *call) *reply {
	// Only the first comment of a discussion takes replies.
	parent := find(c.thread.pull.diffComments, func(d *DiffComment) bool { return d.ID == c.number("id") && d.inReplyTo == 0 })
	if parent == nil {
		return notFound()
	}
	body, refusal := c.commentBody("PullRequestReviewComment")
	if refusal != nil {
		return refusal
	}
	_, out := c.thread.addDiffComment(c.token.app.Bot, body, parent.ID)
	return c.created(out.URL, out)
}

type diffCommentJSON struct {
	ID                  int64     `json:"id"`
	NodeID              string    `json:"node_id"`
	PullRequestReviewID int64     `json:"pull_request_review_id"`
	InReplyToID         int64     `json:"in_reply_to_id,omitempty"`
	User                *userJSON `json:"user"`
	AuthorAssociation   string    `json:"author_association"`
	Body                string    `json:"body"`
	Path                string    `json:"path"`
	DiffHunk            string    `json:"diff_hunk"`
	CommitID            string    `json:"commit_id"`
	OriginalCommitID    string    `json:"original_commit_id"`
	CreatedAt           time.Time `json:"created_at"`
	UpdatedAt           time.Time `json:"updated_at"`
	URL                 string    `json:"url"`
	HTMLURL             string    `json:"html_url"`
	PullRequestURL      string    `json:"pull_request_url"`
	Links               struct {
		Self        linkJSON `json:"self"`
		HTML        linkJSON `json:"html"`
		PullRequest linkJSON `json:"pull_request"`
	} `json:"_links"`
}

func (t *Thread) addDiffComment(author *User, body string, inReplyTo int64) (*DiffComment, diffCommentJSON) {
	r, p := t.repo, t.pull
	review := t.addReview(author, "")
	id := r.server.nextWideID()
	out := diffCommentJSON{
		ID:                  id,
		NodeID:              nodeID("PRRC", id),
		PullRequestReviewID: review.ID,
		InReplyToID:         inReplyTo,
		User:                r.server.userJSON(author),
		AuthorAssociation:   r.association(author),
		Body:                body,
		CommitID:            p.headSHA,
		OriginalCommitID:    p.headSHA,
		CreatedAt:           t.updated,
		UpdatedAt:           t.updated,
		URL:                 r.url("/pulls/comments/%d", id),
		HTMLURL:             fmt.Sprintf("%s#discussion_r%d", t.webURL(), id),
		PullRequestURL:      t.pullURL(),
	}
	out.Links.Self.Href, out.Links.HTML.Href, out.Links.PullRequest.Href = out.URL, out.HTMLURL, out.PullRequestURL
	if changes := t.changes(); len(changes) > 0 {
		out.Path = changes[0].Path
		out.DiffHunk, _, _ = strings.Cut(changes[0].Patch, "\n@@")
	}

	e := t.onMergeRef("pull_request_review_comment", struct {
		envelopeJSON
		Comment     diffCommentJSON `json:"comment"`
		PullRequest simplePullJSON  `json:"pull_request"`
	}{r.envelope("created", author), out, t.simplePullJSON()})
	t.announce(e)
	c := &DiffComment{ID: id, Author: author.Login, Body: body, thread: t, inReplyTo: inReplyTo, event: e}
	p.diffComments = append(p.diffComments, c)
	return c, out
}
