// Package event decodes the payloads of GitHub's events. A webhook and a
// workflow get the same payload, so the App and the Action both use [Decode].
//
// An [Event] says what happened. What to do about it is for each program to decide.
package event

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/stateward/stateward/internal/github/api"
)

// An Event is something that happened in a repository.
type Event struct {
	Name   string // such as "issue_comment"
	Action string // such as "created"; a push has none

	Repo         string // as owner/name
	Installation int64  // the App's installation; 0 in a workflow

	// At most one of these is set.
	NewComment     *Comment
	ChangedComment *ChangedComment
	Pull           *Pull
	QueueEntry     *QueueEntry
	Push           *Push
	Rerun          string // the commit whose checks someone has asked for again
}

// A Comment is a new comment as it was posted. GitHub may hold another text by now.
// The App's queue stores it, so its JSON may only gain fields.
type Comment struct {
	Thread      int  `json:"thread"` // the number of the issue or pull request
	IsPull      bool `json:"is_pull"`
	api.Comment `json:"comment"`

	// InReview is true for a review and for a comment on the diff. No command runs there.
	InReview bool `json:"astray"`
}

// A ChangedComment is a comment in a conversation that was edited or deleted.
type ChangedComment struct {
	Thread  int
	IsPull  bool
	Author  api.User
	OldBody string // what it said before
}

// A Pull is the pull request that an event is about.
type Pull struct {
	Number  int
	Base    string // the base branch
	BaseSHA string
	HeadSHA string

	BaseChanged bool // the event is an edit that chose another base branch
	Closed      bool // the event is the closing of the pull request
	Merged      bool // it was closed by a merge
}

// A QueueEntry is an entry of a merge queue.
type QueueEntry struct {
	Ref     string // the entry's own reference
	BaseSHA string
	HeadSHA string
}

// A Push is a change of a branch or a tag.
type Push struct {
	Ref           string
	Before, After string // the commits that the reference pointed to
	Deleted       bool
}

// readers has a function for each event that stateward knows. It copies from a payload what that event is about.
var readers = map[string]func(*payload, *Event){
	"issue_comment":               (*payload).readComment,
	"pull_request_review":         (*payload).readReview,
	"pull_request_review_comment": (*payload).readDiffComment,
	"pull_request":                (*payload).readPull,
	"pull_request_target":         (*payload).readPull,
	"merge_group":                 (*payload).readQueueEntry,
	"push":                        (*payload).readPush,
	"check_run":                   (*payload).readRerun,
	"check_suite":                 (*payload).readRerun,
}

// IsAboutComments reports whether the events of this name are about comments or reviews.
func IsAboutComments(name string) bool {
	return name == "issue_comment" || name == "pull_request_review" || name == "pull_request_review_comment"
}

// Decode reads the payload of the named event. If stateward does not know the
// event, the payload is not read, and the result has only its Name.
func Decode(name string, data []byte) (Event, error) {
	read, known := readers[name]
	if !known {
		return Event{Name: name}, nil
	}
	var p payload
	// People's text in a payload need not be valid Unicode.
	if err := json.Unmarshal(data, &p, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)); err != nil {
		return Event{}, fmt.Errorf("read the %s event: %w", name, err)
	}
	e := Event{Name: name, Action: p.Action, Repo: p.Repository.FullName, Installation: p.Installation.ID}
	read(&p, &e)
	return e, nil
}

// A payload has the fields that stateward reads, of all the events that it knows.
type payload struct {
	Action     string `json:"action"`
	Repository struct {
		FullName string `json:"full_name"`
	} `json:"repository"`
	Installation struct {
		ID int64 `json:"id"`
	} `json:"installation"`

	Issue struct {
		Number int       `json:"number"`
		Pull   *struct{} `json:"pull_request"`
	} `json:"issue"`
	Comment api.Comment `json:"comment"`
	Review  api.Comment `json:"review"`
	Changes struct {
		Base *struct{} `json:"base"`
		Body struct {
			From string `json:"from"`
		} `json:"body"`
	} `json:"changes"`

	Pull struct {
		Number int    `json:"number"`
		Merged bool   `json:"merged"`
		Base   branch `json:"base"`
		Head   branch `json:"head"`
	} `json:"pull_request"`
	MergeGroup struct {
		BaseSHA string `json:"base_sha"`
		HeadRef string `json:"head_ref"`
		HeadSHA string `json:"head_sha"`
	} `json:"merge_group"`

	Ref        string `json:"ref"`
	Before     string `json:"before"`
	After      string `json:"after"`
	Deleted    bool   `json:"deleted"`
	HeadCommit struct {
		ID string `json:"id"`
	} `json:"head_commit"`

	CheckRun   check `json:"check_run"`
	CheckSuite check `json:"check_suite"`
}

type branch struct {
	Ref string `json:"ref"`
	SHA string `json:"sha"`
}

type check struct {
	HeadSHA string `json:"head_sha"`
}

func (p *payload) readComment(e *Event) {
	isPull := p.Issue.Pull != nil
	switch p.Action {
	case "created":
		e.NewComment = &Comment{Thread: p.Issue.Number, IsPull: isPull, Comment: p.Comment}
	case "edited", "deleted":
		oldBody := cmp.Or(p.Changes.Body.From, p.Comment.Body)
		e.ChangedComment = &ChangedComment{Thread: p.Issue.Number, IsPull: isPull, Author: p.Comment.User, OldBody: oldBody}
	}
}

func (p *payload) readReview(e *Event) {
	if p.Action == "submitted" {
		e.NewComment = &Comment{Thread: p.Pull.Number, IsPull: true, Comment: p.Review, InReview: true}
	}
}

func (p *payload) readDiffComment(e *Event) {
	if p.Action == "created" {
		e.NewComment = &Comment{Thread: p.Pull.Number, IsPull: true, Comment: p.Comment, InReview: true}
	}
}

func (p *payload) readPull(e *Event) {
	closed := p.Action == "closed"
	e.Pull = &Pull{
		Number: p.Pull.Number, Base: p.Pull.Base.Ref, BaseSHA: p.Pull.Base.SHA, HeadSHA: p.Pull.Head.SHA,
		BaseChanged: p.Changes.Base != nil, Closed: closed, Merged: closed && p.Pull.Merged,
	}
}

func (p *payload) readQueueEntry(e *Event) {
	e.QueueEntry = &QueueEntry{Ref: p.MergeGroup.HeadRef, BaseSHA: p.MergeGroup.BaseSHA, HeadSHA: p.MergeGroup.HeadSHA}
}

func (p *payload) readPush(e *Event) {
	// For an annotated tag, "after" is the tag's own id, and only "head_commit" names the commit.
	e.Push = &Push{Ref: p.Ref, Before: p.Before, After: cmp.Or(p.HeadCommit.ID, p.After), Deleted: p.Deleted}
}

func (p *payload) readRerun(e *Event) {
	if p.Action == "rerequested" {
		e.Rerun = cmp.Or(p.CheckRun.HeadSHA, p.CheckSuite.HeadSHA)
	}
}
