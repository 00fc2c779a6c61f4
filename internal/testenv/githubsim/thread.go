package githubsim

import (
	"net/http"
	"time"
)

// A Thread is an issue or a pull request. The methods that make sense only for a
// pull request panic on an issue.
type Thread struct {
	Number int

	repo     *Repo
	id       int64
	author   *User
	title    string
	body     string
	created  time.Time
	updated  time.Time
	closed   time.Time // zero while open
	locked   bool
	comments []*comment
	timeline []timelineItem // oldest first
	pull     *pull          // nil for an issue

	transferred time.Time // when the issue came from another repository; zero if it did not
}

// A timelineItem is a comment that still exists, or the deletion of one.
type timelineItem struct {
	comment   *comment
	deletedBy *User // nil unless the item is a deletion
	deletedAt time.Time
}

// OpenIssue opens an issue.
func (r *Repo) OpenIssue(author, title string) *Thread {
	defer r.server.lock()()
	return r.openThread(author, title)
}

func (r *Repo) openThread(author, title string) *Thread {
	s := r.server
	now := s.Now()
	t := &Thread{Number: len(r.threads) + 1, repo: r, id: s.nextWideID(), author: s.user(author), title: title, created: now, updated: now}
	r.threads = append(r.threads, t)
	return t
}

// Close closes the thread, without merging it.
func (t *Thread) Close() {
	defer t.lock()()
	t.close()
}

// SetLocked locks or unlocks the conversation. The API refuses new comments while it is locked.
func (t *Thread) SetLocked(locked bool) {
	defer t.lock()()
	t.locked = locked
}

func notLocked(c *call) *reply {
	if c.thread.locked {
		return failure(http.StatusForbidden, "Unable to create comment because issue is locked.")
	}
	return nil
}

func (t *Thread) close() {
	if t.open() {
		t.touch()
		t.closed = t.updated
	}
}

func (t *Thread) lock() (unlock func()) { return t.repo.server.lock() }

func (t *Thread) touch() { t.updated = t.repo.server.Now() }

func (t *Thread) open() bool { return t.closed.IsZero() }

func (t *Thread) state() string {
	if t.open() {
		return "open"
	}
	return "closed"
}

// permission names the permission that governs the thread's conversation.
func (t *Thread) permission() string {
	if t.pull != nil {
		return "pull_requests"
	}
	return "issues"
}

func (t *Thread) issueURL() string { return t.repo.url("/issues/%d", t.Number) }

func (t *Thread) pullURL() string { return t.repo.url("/pulls/%d", t.Number) }

func (t *Thread) webURL() string {
	if t.pull != nil {
		return t.repo.webURL("/pull/%d", t.Number)
	}
	return t.repo.webURL("/issues/%d", t.Number)
}

func findThread(c *call) *reply {
	n := c.number("number")
	if n < 1 || n > int64(len(c.repo.threads)) {
		return notFound()
	}
	c.thread = c.repo.threads[n-1]
	return nil
}

// threadJSON is what the descriptions of an issue and a pull request share.
type threadJSON struct {
	Number            int        `json:"number"`
	Title             string     `json:"title"`
	Body              *string    `json:"body"`
	State             string     `json:"state"`
	Locked            bool       `json:"locked"`
	User              *userJSON  `json:"user"`
	AuthorAssociation string     `json:"author_association"`
	Labels            [0]null    `json:"labels"`
	Assignee          null       `json:"assignee"`
	Milestone         null       `json:"milestone"`
	CreatedAt         time.Time  `json:"created_at"`
	UpdatedAt         time.Time  `json:"updated_at"`
	ClosedAt          *time.Time `json:"closed_at"`
	HTMLURL           string     `json:"html_url"`
	CommentsURL       string     `json:"comments_url"`
}

func (t *Thread) json() threadJSON {
	return threadJSON{
		Number:            t.Number,
		Title:             t.title,
		Body:              orNull(t.body),
		State:             t.state(),
		Locked:            t.locked,
		User:              t.repo.server.userJSON(t.author),
		AuthorAssociation: t.repo.association(t.author),
		CreatedAt:         t.created,
		UpdatedAt:         t.updated,
		ClosedAt:          orNull(t.closed),
		HTMLURL:           t.webURL(),
		CommentsURL:       t.issueURL() + "/comments",
	}
}

type issueJSON struct {
	threadJSON
	ID            int64           `json:"id"`
	NodeID        string          `json:"node_id"`
	URL           string          `json:"url"`
	RepositoryURL string          `json:"repository_url"`
	LabelsURL     string          `json:"labels_url"`
	EventsURL     string          `json:"events_url"`
	Comments      int             `json:"comments"`
	PullRequest   *pullMarkerJSON `json:"pull_request,omitempty"`
}

// A pullMarkerJSON says that an issue is a pull request. It names no commit.
type pullMarkerJSON struct {
	URL      string     `json:"url"`
	HTMLURL  string     `json:"html_url"`
	DiffURL  string     `json:"diff_url"`
	PatchURL string     `json:"patch_url"`
	MergedAt *time.Time `json:"merged_at"`
}

func (t *Thread) issueJSON() *issueJSON {
	out := &issueJSON{
		threadJSON:    t.json(),
		ID:            t.id,
		NodeID:        nodeID("I", t.id),
		URL:           t.issueURL(),
		RepositoryURL: t.repo.url(""),
		LabelsURL:     t.issueURL() + "/labels{/name}",
		EventsURL:     t.issueURL() + "/events",
		Comments:      len(t.comments),
	}
	if t.pull != nil {
		out.PullRequest = &pullMarkerJSON{t.pullURL(), t.webURL(), t.webURL() + ".diff", t.webURL() + ".patch", orNull(t.pull.merged)}
	}
	return out
}
