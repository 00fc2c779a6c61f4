package bot

import (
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
	"github.com/stateward/stateward/internal/github/event"
	"github.com/stateward/stateward/internal/github/status"
)

// A task is what the queue keeps of a delivery. One field of the second group says what to do.
// Stored tasks outlive an upgrade, so their JSON may only gain fields.
type task struct {
	Installation int64  `json:"installation"`
	Repo         string `json:"repo"`

	Comment *event.Comment   `json:"post,omitempty"`   // a comment to answer
	Check   *checkrun.Target `json:"check,omitempty"`  // a change to check
	Rerun   string           `json:"rerun,omitempty"`  // a commit whose checks are asked for again
	Merged  int              `json:"merged,omitempty"` // a pull request whose merge may have to be recorded
	Watch   watchReason      `json:"watch,omitempty"`  // why to look at the integration branch

	// Closed is the head of a pull request that was closed. The open ones with
	// that head are checked again. It is set alone, or together with Merged.
	Closed string `json:"closed,omitempty"`

	// IfOwner is set for a check that is needed only if this user is an owner.
	IfOwner *api.User `json:"if_owner,omitempty"`

	// WaitUntil is set for a check that waits for GitHub's test merge, to the time at which it gives up.
	WaitUntil time.Time `json:"wait_until,omitzero"`

	// Queued is set for a task that must not read before GitHub's lag has passed since then.
	Queued time.Time `json:"queued,omitzero"`
}

// A watchReason says why the integration branch is to be looked at.
type watchReason string

const (
	daily    watchReason = "daily"  // it may post news
	onChange watchReason = "change" // it only updates the dashboard
)

// kind names the task in the log and in the metrics.
func (t *task) kind() string {
	switch {
	case t.Comment != nil:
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
	case t.Comment != nil:
		return repo + " commands"
	case t.Merged != 0:
		return fmt.Sprintf("%s merged %d", repo, t.Merged)
	case t.Watch != "":
		return repo + " watch"
	case t.Closed != "":
		return repo + " closed " + t.Closed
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
	if t.Check != nil || t.Watch == onChange {
		t.Queued = time.Now()
	}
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

// taskFor returns the task that a delivery asks for, or nil if it needs no work.
func (b *Bot) taskFor(name string, payload []byte) (*task, error) {
	if wanted[name] == nil {
		return nil, nil
	}
	e, err := event.Decode(name, payload)
	if err != nil || e.Installation == 0 || !slices.Contains(wanted[name], e.Action) {
		return nil, err
	}
	t := &task{Installation: e.Installation, Repo: e.Repo}
	switch {
	case changesStatus(e):
		if b.WatchEvery == 0 {
			return nil, nil
		}
		t.Watch = onChange

	case e.NewComment != nil:
		if !dispatch.Addressed(e.NewComment, b.language) {
			return nil, nil
		}
		t.Comment = e.NewComment

	case e.ChangedComment != nil:
		// An edited comment never runs, but it may have been the proof of a decision.
		// Changing an owner's comment also puts the earlier proofs in doubt, whatever it said.
		changed := e.ChangedComment
		wasCommand := b.language.Parse(changed.OldBody).Needs != ""
		if !changed.IsPull || !wasCommand && changed.Author.IsBot() {
			return nil, nil
		}
		if !wasCommand {
			t.IfOwner = &changed.Author
		}
		t.Check = &checkrun.Target{Kind: checkrun.PullRequest, Pull: changed.Thread}

	case e.Pull != nil && e.Pull.Closed:
		t.Closed = e.Pull.HeadSHA
		if e.Pull.Merged {
			t.Merged = e.Pull.Number
		}

	case e.Rerun != "":
		t.Rerun = e.Rerun

	default:
		target, err := checkrun.TargetFor(e)
		if err != nil || target.Kind == "" || !needsCheck(e) {
			return nil, err
		}
		t.Check = &target
	}
	return t, nil
}

// changesStatus reports whether an event is the posting, editing or deletion of a bot's status comment on a pull request.
func changesStatus(e event.Event) bool {
	isStatus := func(author api.User, body string) bool {
		_, marked := status.Read(body)
		return marked && author.IsBot()
	}
	if c := e.NewComment; c != nil {
		return c.IsPull && isStatus(c.User, c.Body)
	}
	c := e.ChangedComment
	return c != nil && c.IsPull && isStatus(c.Author, c.OldBody)
}

// needsCheck reports whether an event about a change can alter the result of its check.
func needsCheck(e event.Event) bool {
	if e.Pull != nil && e.Action == "edited" {
		return e.Pull.BaseChanged
	}
	if e.Push != nil {
		// A merge queue's branches have events of their own, and our scratch branches last for seconds.
		branch, isBranch := strings.CutPrefix(e.Push.Ref, "refs/heads/")
		return isBranch && !strings.HasPrefix(branch, "gh-readonly-queue/") && !strings.HasPrefix(branch, api.ScratchPrefix)
	}
	return true
}
