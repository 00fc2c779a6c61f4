package dispatch

import (
	"fmt"

	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/github/api"
)

// An Event says that someone has posted something. It is zero for any other news.
type Event struct {
	Thread  int         `json:"thread"`
	IsPull  bool        `json:"is_pull"`
	Comment api.Comment `json:"comment"`
	Astray  bool        `json:"astray"` // it is a review or a comment on the diff
}

// newPosts gives, for each kind of event about a post, the action that means a new one.
// An edit is left out: editing a comment never runs it.
var newPosts = map[string]string{
	"issue_comment":               "created",
	"pull_request_review":         "submitted",
	"pull_request_review_comment": "created",
}

// IsAboutPosts reports whether events of this name can be for a [Dispatcher].
func IsAboutPosts(name string) bool { return newPosts[name] != "" }

// ParseEvent reads the payload of a webhook or of a workflow's event.
func ParseEvent(name string, payload []byte) (Event, error) {
	if !IsAboutPosts(name) {
		return Event{}, nil
	}
	var p struct {
		Action string `json:"action"`
		Issue  struct {
			Number int       `json:"number"`
			Pull   *struct{} `json:"pull_request"`
		} `json:"issue"`
		Pull struct {
			Number int `json:"number"`
		} `json:"pull_request"`
		Comment api.Comment `json:"comment"`
		Review  api.Comment `json:"review"`
	}
	if err := api.DecodePayload(payload, &p); err != nil {
		return Event{}, fmt.Errorf("read the %s event: %w", name, err)
	}
	if p.Action != newPosts[name] {
		return Event{}, nil
	}
	e := Event{Thread: p.Issue.Number, IsPull: p.Issue.Pull != nil, Comment: p.Comment}
	if name != "issue_comment" {
		e.Thread, e.IsPull, e.Astray = p.Pull.Number, true, true
	}
	if name == "pull_request_review" {
		e.Comment = p.Review
	}
	return e, nil
}

// Addressed reports whether a person wrote something that may be a command in a language.
// Nothing else is worth a request to GitHub.
func (e Event) Addressed(l command.Language) bool {
	return e.Thread != 0 && !e.Comment.User.IsBot() && l.Parse(e.Comment.Body).Needs != ""
}

// ParseClosing reports whether an event says that a pull request was closed and, if it was merged, gives its number.
func ParseClosing(name string, payload []byte) (merged int, closed bool) {
	var p struct {
		Action string `json:"action"`
		Pull   struct {
			Number int  `json:"number"`
			Merged bool `json:"merged"`
		} `json:"pull_request"`
	}
	if name != "pull_request" && name != "pull_request_target" || api.DecodePayload(payload, &p) != nil || p.Action != "closed" {
		return 0, false
	}
	if !p.Pull.Merged {
		return 0, true
	}
	return p.Pull.Number, true
}
