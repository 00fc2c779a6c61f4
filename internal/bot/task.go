package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/bot/queue"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/checkrun"
	"github.com/stateward/stateward/internal/github/dispatch"
)

// A task is what the queue keeps of a delivery. Exactly one of its optional fields is set.
// Stored tasks outlive an upgrade, so their JSON may only gain fields.
type task struct {
	Installation int64  `json:"installation"`
	Repo         string `json:"repo"`

	Post   *dispatch.Event  `json:"post,omitempty"`   // a comment to answer
	Check  *checkrun.Target `json:"check,omitempty"`  // a change to check
	Rerun  string           `json:"rerun,omitempty"`  // a commit whose checks are asked for again
	Merged int              `json:"merged,omitempty"` // a pull request whose merge may have to be recorded
	Watch  occasion         `json:"watch,omitempty"`  // why to look at the integration branch
}

// An occasion says whether a look at the integration branch may tell anyone.
type occasion string

const (
	daily    occasion = "daily"
	onChange occasion = "change" // it only updates the dashboard
)

func (t *task) kind() string {
	switch {
	case t.Post != nil:
		return "command"
	case t.Merged != 0:
		return "record"
	case t.Watch != "":
		return "watch"
	}
	return "check"
}

// group names the lock that the task needs. A repository's commands share one,
// so that they can share commits. A result belongs to a commit, so each commit
// has its own: its checks finish in the order in which they looked, and a slow
// one holds up no other.
func (t *task) group() string {
	repo := fmt.Sprintf("%d %s", t.Installation, t.Repo)
	switch {
	case t.Post != nil:
		return repo + " commands"
	case t.Merged != 0:
		return fmt.Sprintf("%s merged %d", repo, t.Merged)
	case t.Watch != "":
		return repo + " watch"
	case t.Check == nil:
		return repo + " rerun " + t.Rerun
	case t.Check.SHA == "":
		return fmt.Sprintf("%s pull %d", repo, t.Check.Pull)
	}
	return repo + " check " + t.Check.SHA
}

func (b *Bot) put(ctx context.Context, delivery string, t *task) error {
	return b.putAfter(ctx, delivery, t, 0)
}

func (b *Bot) putAfter(ctx context.Context, delivery string, t *task, delay time.Duration) error {
	payload, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return b.queue.Put(ctx, queue.Task{Group: t.group(), Tenant: t.Installation, Origin: delivery, Payload: payload}, delay)
}

// wanted lists, for each event that can need work, the actions that do.
var wanted = map[string][]string{
	"issue_comment":               {"created", "edited", "deleted"},
	"pull_request_review":         {"submitted"},
	"pull_request_review_comment": {"created"},
	"pull_request":                {"opened", "reopened", "synchronize", "edited", "closed"},
	"merge_group":                 {"checks_requested"},
	"push":                        {""},
	"check_run":                   {"rerequested"},
	"check_suite":                 {"rerequested"},
}

// A webhook is what the bot itself reads of a payload.
type webhook struct {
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
	Comment struct {
		Body string `json:"body"`
	} `json:"comment"`
	Changes struct {
		Base *struct{} `json:"base"`
		Body struct {
			From string `json:"from"`
		} `json:"body"`
	} `json:"changes"`
	Run   checked `json:"check_run"`
	Suite checked `json:"check_suite"`
}

type checked struct {
	SHA string `json:"head_sha"`
}

// taskFor returns the task that a delivery asks for, or nil.
func (b *Bot) taskFor(event string, payload []byte) (*task, error) {
	if wanted[event] == nil {
		return nil, nil
	}
	var w webhook
	if err := api.DecodePayload(payload, &w); err != nil || w.Installation.ID == 0 || !slices.Contains(wanted[event], w.Action) {
		return nil, err
	}
	t := &task{Installation: w.Installation.ID, Repo: w.Repository.FullName}
	switch {
	case event == "check_run" || event == "check_suite":
		t.Rerun = cmp.Or(w.Run.SHA, w.Suite.SHA)

	case w.Action == "closed":
		if t.Merged, _ = dispatch.ParseClosing(event, payload); t.Merged == 0 {
			return nil, nil
		}

	case event == "issue_comment" && w.Action != "created":
		// The comment never runs, but it may have been the proof of a decision.
		if w.Issue.Pull == nil || b.language.Parse(cmp.Or(w.Changes.Body.From, w.Comment.Body)).Needs == "" {
			return nil, nil
		}
		t.Check = &checkrun.Target{Kind: checkrun.PullRequest, Pull: w.Issue.Number}

	case dispatch.IsAboutPosts(event):
		post, err := dispatch.ParseEvent(event, payload)
		if err != nil || !post.Addressed(b.language) {
			return nil, err
		}
		t.Post = &post

	default:
		subject, err := checkrun.ParseSubject(event, payload)
		workBranch := strings.HasPrefix(subject.Ref, "refs/heads/") &&
			!strings.HasPrefix(subject.Ref, "refs/heads/gh-readonly-queue/") && !strings.HasPrefix(subject.Ref, "refs/heads/"+api.ScratchPrefix)
		if subject.Kind == "" || subject.Kind == checkrun.Push && !workBranch || w.Action == "edited" && w.Changes.Base == nil {
			return nil, err
		}
		t.Check = &subject
	}
	return t, nil
}
