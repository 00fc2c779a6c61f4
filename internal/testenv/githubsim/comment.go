package githubsim

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// maxCommentLength is the most characters that a comment may have.
const maxCommentLength = 65_536

// A Comment is a comment in a thread's conversation. Its fields are a copy, which
// only edits made through it change; [Thread.Comments] makes fresh ones.
type Comment struct {
	ID        int64
	NodeID    string
	Author    string // a login
	Body      string
	CreatedAt time.Time

	live *comment
}

type comment struct {
	thread   *Thread
	id       int64
	author   *User
	hideUser bool
	via      *App
	body     string
	created  time.Time
	updated  time.Time
	edits    []commentEdit    // oldest first
	events   map[string]Event // the latest of each action
}

type commentEdit struct {
	editor *User
	at     time.Time
}

// A CommentOption makes a comment unusual in some way.
type CommentOption func(*comment)

// ViaApp has app post the comment on its author's behalf.
func ViaApp(app *App) CommentOption {
	return func(c *comment) { c.via = app }
}

// UpdatedLate puts updated_at one second after created_at with no edit, as
// GitHub sometimes does.
func UpdatedLate() CommentOption {
	return func(c *comment) { c.updated = c.created.Add(time.Second) }
}

// NullUser has the API show no author, as it may once an account is gone.
func NullUser() CommentOption {
	return func(c *comment) { c.hideUser = true }
}

// Comment posts a comment as login, which may be a bot's, such as github-actions[bot] or an [App.Bot]'s.
func (t *Thread) Comment(login, body string, opts ...CommentOption) *Comment {
	defer t.lock()()
	return t.addComment(t.repo.server.user(login), body, opts...).snapshot()
}

func (t *Thread) addComment(author *User, body string, opts ...CommentOption) *comment {
	s := t.repo.server
	t.touch()
	c := &comment{thread: t, id: s.nextWideID(), author: author, body: body, created: t.updated, updated: t.updated, events: make(map[string]Event)}
	for _, opt := range opts {
		opt(c)
	}
	s.comments[c.id] = c
	t.comments = append(t.comments, c)
	t.timeline = append(t.timeline, timelineItem{comment: c})
	c.happened("created", author, nil)
	return c
}

// Comments returns the thread's conversation, oldest first.
func (t *Thread) Comments() []*Comment {
	defer t.lock()()
	return each(t.comments, (*comment).snapshot)
}

func (c *comment) snapshot() *Comment {
	return &Comment{ID: c.id, NodeID: c.nodeID(), Author: c.author.Login, Body: c.body, CreatedAt: c.created, live: c}
}

func (c *comment) nodeID() string { return nodeID("IC", c.id) }

// Edit has editor replace the body. The author stays the same. If need be, the
// simulator's clock first advances, so that the edit moves updated_at.
func (c *Comment) Edit(editor, body string) {
	s := c.live.thread.repo.server
	defer s.lock()()
	s.Advance(max(c.live.updated.Add(time.Second).Sub(s.Now()), 0))
	c.edit(s.user(editor), body, s.Now())
}

// EditAtOnce is an edit within the second of the comment's creation. The two
// timestamps stay equal, and only GraphQL's lastEditedAt gives it away.
func (c *Comment) EditAtOnce(editor, body string) {
	s := c.live.thread.repo.server
	defer s.lock()()
	c.edit(s.user(editor), body, c.live.created)
}

func (c *Comment) edit(editor *User, body string, when time.Time) {
	c.Body = body
	c.live.edit(editor, body, when)
}

func (c *comment) edit(editor *User, body string, when time.Time) {
	changes := &changesJSON{Body: fromJSON{c.body}}
	c.body, c.updated = body, when
	c.edits = append(c.edits, commentEdit{editor, when})
	c.happened("edited", editor, changes)
}

// Delete has the author delete the comment.
func (c *Comment) Delete() { c.DeleteAs(c.Author) }

// DeleteAs has login, which may be a bot's, delete the comment.
func (c *Comment) DeleteAs(login string) {
	s := c.live.thread.repo.server
	defer s.lock()()
	c.live.remove(s.user(login))
}

func (c *comment) remove(by *User) {
	t := c.thread
	delete(t.repo.server.comments, c.id)
	t.comments = slices.DeleteFunc(t.comments, func(other *comment) bool { return other == c })
	t.timeline = slices.DeleteFunc(t.timeline, func(item timelineItem) bool { return item.comment == c })
	t.timeline = append(t.timeline, timelineItem{comment: c, deletedBy: by, deletedAt: t.repo.server.Now()})
	c.happened("deleted", by, nil)
}

// Event returns the issue_comment event from when the comment was "created",
// last "edited" or "deleted". It shows things as they stood then.
func (c *Comment) Event(action string) Event {
	defer c.live.thread.lock()()
	e, ok := c.live.events[action]
	if !ok {
		misuse("comment %d was never %s", c.ID, action)
	}
	return e
}

func (c *comment) happened(action string, sender *User, changes *changesJSON) {
	r := c.thread.repo
	e := r.onDefaultBranch("issue_comment", struct {
		envelopeJSON
		Changes *changesJSON `json:"changes,omitempty"`
		Issue   *issueJSON   `json:"issue"`
		Comment commentJSON  `json:"comment"`
	}{r.envelope(action, sender), changes, c.thread.issueJSON(), c.json()})
	c.events[action] = e
	c.thread.announce(e)
}

func findComment(c *call) *reply {
	c.comment = c.comments[c.number("id")]
	if c.comment == nil || c.comment.thread.repo != c.repo {
		return notFound()
	}
	c.thread = c.comment.thread
	return nil
}

func getComment(c *call) *reply {
	return success(c.comment.json())
}

func listComments(c *call) *reply {
	var since time.Time
	if value := c.query("since"); value != "" && since.UnmarshalText([]byte(value)) != nil {
		return unprocessable("The since parameter needs to be in ISO 8601 format: YYYY-MM-DDTHH:MM:SSZ")
	}
	recent := filter(c.thread.shownComments(), func(c *comment) bool { return !c.updated.Before(since) })
	return success(each(page(c, recent), (*comment).json))
}

func createComment(c *call) *reply {
	body, refusal := c.commentBody("IssueComment")
	if refusal != nil {
		return refusal
	}
	out := c.thread.addComment(c.token.app.Bot, body, ViaApp(c.token.postingApp())).json()
	return c.created(out.URL, out)
}

func updateComment(c *call) *reply {
	body, refusal := c.commentBody("IssueComment")
	if refusal != nil {
		return refusal
	}
	c.comment.edit(c.token.app.Bot, body, c.Now())
	return success(c.comment.json())
}

// commentBody reads and checks the text of a comment.
func (c *call) commentBody(resource string) (string, *reply) {
	var in struct {
		Body *string `json:"body"`
	}
	switch refusal := c.decode(&in); {
	case refusal != nil:
		return "", refusal
	case in.Body == nil:
		return "", notSupplied("body")
	case strings.TrimSpace(*in.Body) == "":
		return "", invalidField(resource, "data", "Body cannot be blank")
	case utf8.RuneCountInString(*in.Body) > maxCommentLength:
		return "", invalidField(resource, "data", fmt.Sprintf("Body is too long (maximum is %d characters)", maxCommentLength))
	}
	return *in.Body, nil
}

func deleteComment(c *call) *reply {
	c.comment.remove(c.token.app.Bot)
	return &reply{status: http.StatusNoContent}
}

type commentJSON struct {
	ID                    int64     `json:"id"`
	NodeID                string    `json:"node_id"`
	URL                   string    `json:"url"`
	HTMLURL               string    `json:"html_url"`
	IssueURL              string    `json:"issue_url"`
	Body                  string    `json:"body"`
	User                  *userJSON `json:"user"`
	AuthorAssociation     string    `json:"author_association"`
	PerformedViaGitHubApp *appJSON  `json:"performed_via_github_app"`
	CreatedAt             time.Time `json:"created_at"`
	UpdatedAt             time.Time `json:"updated_at"`
}

func (c *comment) json() commentJSON {
	r := c.thread.repo
	out := commentJSON{
		ID:                    c.id,
		NodeID:                c.nodeID(),
		URL:                   r.url("/issues/comments/%d", c.id),
		HTMLURL:               fmt.Sprintf("%s#issuecomment-%d", c.thread.webURL(), c.id),
		IssueURL:              c.thread.issueURL(),
		Body:                  c.body,
		AuthorAssociation:     r.association(c.author),
		PerformedViaGitHubApp: c.via.json(),
		CreatedAt:             c.created,
		UpdatedAt:             c.updated,
	}
	if !c.hideUser && !r.server.deleted[c.author] {
		out.User = r.server.userJSON(c.author)
	}
	return out
}
