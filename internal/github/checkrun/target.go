package checkrun

import (
	"fmt"
	"strings"

	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/event"
)

// A Kind is a kind of change to check.
type Kind string

// The kinds of change.
const (
	PullRequest Kind = "pull"
	QueueEntry  Kind = "queue"
	Push        Kind = "push"
)

// A Target says which change to check. The App's queue stores it, so its JSON may only gain fields.
type Target struct {
	Kind Kind   `json:"kind"`
	SHA  string `json:"sha"`  // the commit; for a pull request it may be empty, which means its head
	Pull int    `json:"pull"` // of a pull request

	// For a pull request these are its base branch and a commit of that, as the
	// event had them. For a queue entry they are its own reference and its
	// parent, and for a push the reference and what that pointed to before.
	Ref  string `json:"ref"`
	Base string `json:"base"`

	Asked bool `json:"asked"` // someone wants an earlier result replaced
}

// TargetFor returns the change that a pull request, merge group or push event asks to have checked.
// The target is zero for any other event, and for a push that deletes a reference.
func TargetFor(e event.Event) (Target, error) {
	var t Target
	switch {
	case e.Pull != nil:
		t = Target{Kind: PullRequest, SHA: e.Pull.HeadSHA, Pull: e.Pull.Number, Ref: e.Pull.Base, Base: e.Pull.BaseSHA}
	case e.QueueEntry != nil:
		t = Target{Kind: QueueEntry, SHA: e.QueueEntry.HeadSHA, Ref: e.QueueEntry.Ref, Base: e.QueueEntry.BaseSHA}
	case e.Push != nil && !e.Push.Deleted:
		t = Target{Kind: Push, SHA: e.Push.After, Ref: e.Push.Ref, Base: e.Push.Before}
	default:
		return Target{}, nil
	}
	if t.SHA == "" {
		return Target{}, fmt.Errorf("the %s event names no commit", e.Name)
	}
	return t, nil
}

// ID returns what a check run keeps of its target, so that it can be run again.
func (t Target) ID() string {
	if t.Kind == PullRequest {
		return fmt.Sprintf("%s %d", t.Kind, t.Pull)
	}
	return fmt.Sprintf("%s %s %s", t.Kind, t.Ref, t.Base)
}

// TargetOf returns the target of a check run on a commit, and whether id is a [Target.ID].
func TargetOf(id, sha string) (Target, bool) {
	kind, rest, _ := strings.Cut(id, " ")
	t := Target{Kind: Kind(kind), SHA: sha, Asked: true}
	var err error
	switch t.Kind {
	case PullRequest:
		_, err = fmt.Sscan(rest, &t.Pull)
	case QueueEntry, Push:
		_, err = fmt.Sscan(rest, &t.Ref, &t.Base)
	default:
		return Target{}, false
	}
	return t, err == nil
}

// CheckName returns the name that the target's result is published under. A
// push proves less than a pull request, so it must not pass for the same check.
func (t Target) CheckName() string {
	if t.Kind == Push {
		return CheckName + " (push)"
	}
	return CheckName
}

// PullTarget returns the target for a pull request's head.
func PullTarget(pull api.Pull) Target {
	return Target{Kind: PullRequest, Pull: pull.Number, SHA: pull.HeadSHA}
}

// createsRef reports whether a push made a new reference, which pointed to nothing before.
func (t Target) createsRef() bool { return strings.Trim(t.Base, "0") == "" }
