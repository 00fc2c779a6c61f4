package checkrun

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/stateward/stateward/internal/github/api"
)

// A Kind is a kind of change to check.
type Kind string

// The kinds of change.
const (
	PullRequest Kind = "pull"
	QueueEntry  Kind = "queue"
	Push        Kind = "push"
)

// A Target says which change to check.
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

// ParseSubject reads the payload of a pull request, merge group or push event.
// The subject is zero for any other event, and for a push that deletes.
func ParseSubject(name string, payload []byte) (Target, error) {
	type side struct {
		Ref string `json:"ref"`
		SHA string `json:"sha"`
	}
	var p struct {
		Pull struct {
			Number int  `json:"number"`
			Base   side `json:"base"`
			Head   side `json:"head"`
		} `json:"pull_request"`
		Queue struct {
			BaseSHA string `json:"base_sha"`
			HeadRef string `json:"head_ref"`
			HeadSHA string `json:"head_sha"`
		} `json:"merge_group"`
		Ref        string `json:"ref"`
		Before     string `json:"before"`
		After      string `json:"after"`
		Deleted    bool   `json:"deleted"`
		HeadCommit struct {
			ID string `json:"id"` // unlike After, never an annotated tag
		} `json:"head_commit"`
	}
	err := api.DecodePayload(payload, &p)
	var s Target
	switch {
	case name == "pull_request" || name == "pull_request_target":
		s = Target{Kind: PullRequest, SHA: p.Pull.Head.SHA, Pull: p.Pull.Number, Ref: p.Pull.Base.Ref, Base: p.Pull.Base.SHA}
	case name == "merge_group":
		s = Target{Kind: QueueEntry, SHA: p.Queue.HeadSHA, Ref: p.Queue.HeadRef, Base: p.Queue.BaseSHA}
	case name == "push" && !p.Deleted:
		s = Target{Kind: Push, SHA: cmp.Or(p.HeadCommit.ID, p.After), Ref: p.Ref, Base: p.Before}
	default:
		return Target{}, nil
	}
	if err != nil {
		return Target{}, fmt.Errorf("read the %s event: %w", name, err)
	}
	if s.SHA == "" {
		return Target{}, fmt.Errorf("the %s event names no commit", name)
	}
	return s, nil
}

// ID returns what a check run keeps of its subject, so that it can be run again.
func (s Target) ID() string {
	if s.Kind == PullRequest {
		return fmt.Sprintf("%s %d", s.Kind, s.Pull)
	}
	return fmt.Sprintf("%s %s %s", s.Kind, s.Ref, s.Base)
}

// TargetOf returns the subject of a check run on a commit, and whether id is a [Target.ID].
func TargetOf(id, sha string) (Target, bool) {
	kind, rest, _ := strings.Cut(id, " ")
	s := Target{Kind: Kind(kind), SHA: sha, Asked: true}
	var err error
	switch s.Kind {
	case PullRequest:
		_, err = fmt.Sscan(rest, &s.Pull)
	case QueueEntry, Push:
		_, err = fmt.Sscan(rest, &s.Ref, &s.Base)
	default:
		return Target{}, false
	}
	return s, err == nil
}

// CheckName returns the name that the subject's result is published under. A
// push proves less than a pull request, so it must not pass for the same check.
func (s Target) CheckName() string {
	if s.Kind == Push {
		return CheckName + " (push)"
	}
	return CheckName
}
