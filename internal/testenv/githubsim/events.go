package githubsim

import (
	"cmp"
	"encoding/json"
	"fmt"
)

// An Event is an event as a workflow sees it.
type Event struct {
	Name    string // GITHUB_EVENT_NAME
	Payload []byte // the content of GITHUB_EVENT_PATH
	SHA     string // GITHUB_SHA
	Ref     string // GITHUB_REF
}

func newEvent(name string, payload any, sha, ref string) Event {
	return Event{Name: name, Payload: must(json.Marshal(payload)), SHA: sha, Ref: ref}
}

// onDefaultBranch makes an event whose workflow runs at the default branch's tip.
func (r *Repo) onDefaultBranch(name string, payload any) Event {
	tip, _ := r.tip(r.DefaultBranch)
	return newEvent(name, payload, tip, branchRef(r.DefaultBranch))
}

// onMergeRef makes an event whose workflow runs at the pull request's test merge
// or, once it is merged, at the real one.
func (t *Thread) onMergeRef(name string, payload any) Event {
	if !t.pull.merged.IsZero() {
		return newEvent(name, payload, t.pull.mergeSHA, branchRef(t.pull.base))
	}
	return newEvent(name, payload, t.pull.mergeSHA, t.pullRef("merge"))
}

// envelopeJSON is what most payloads have in common.
type envelopeJSON struct {
	Action     string    `json:"action,omitempty"`
	Repository repoJSON  `json:"repository"`
	Sender     *userJSON `json:"sender"`
}

func (r *Repo) envelope(action string, sender *User) envelopeJSON {
	return envelopeJSON{action, r.json(), r.server.userJSON(sender)}
}

// changesJSON holds the values from before an edit.
type changesJSON struct {
	Body fromJSON `json:"body,omitzero"`
	Base struct {
		Ref fromJSON `json:"ref"`
	} `json:"base,omitzero"`
}

type fromJSON struct {
	From string `json:"from"`
}

// PullRequestEvent returns the "pull_request" or "pull_request_target" event, as
// name says, for an action such as "opened" or "synchronize" that has just
// happened. GitHub runs no pull_request workflow while there is a conflict, so
// asking for that event then panics.
func (t *Thread) PullRequestEvent(name, action string) Event {
	defer t.lock()()
	p := t.mustPull()
	payload := struct {
		envelopeJSON
		Number      int         `json:"number"`
		PullRequest pullJSON    `json:"pull_request"`
		Before      string      `json:"before,omitempty"`
		After       string      `json:"after,omitempty"`
		Changes     changesJSON `json:"changes,omitzero"`
	}{envelopeJSON: t.repo.envelope(action, t.author), Number: t.Number, PullRequest: t.pullJSON()}
	switch action {
	case "synchronize":
		payload.Before, payload.After = cmp.Or(p.oldHead, p.baseSHA), p.headSHA
	case "edited":
		payload.Changes.Base.Ref.From = p.oldBase
	}

	if name == "pull_request_target" {
		return t.repo.onDefaultBranch(name, payload)
	}
	if name != "pull_request" {
		misuse("%q is not an event of a pull request", name)
	}
	// The payload is older than the test merge, so its merge_commit_sha is stale.
	t.testMerge()
	if t.open() && p.mergeSHA == "" {
		misuse("#%d conflicts with %s, so no pull_request workflow runs", t.Number, p.base)
	}
	return t.onMergeRef(name, payload)
}

// Enqueue puts an open pull request first in its base branch's merge queue, which
// makes the branch gh-readonly-queue/BASE/pr-N-SHA, and returns the merge_group
// event.
func (t *Thread) Enqueue() Event {
	defer t.lock()()
	r, p := t.repo, t.mustOpenPull()
	base, head := t.baseTip(), t.mergeCommit(MergeCommit)
	ref := branchRef(fmt.Sprintf("gh-readonly-queue/%s/pr-%d-%s", p.base, t.Number, base))
	r.git.SetRef(ref, head)

	type groupJSON struct {
		HeadSHA    string           `json:"head_sha"`
		HeadRef    string           `json:"head_ref"`
		BaseSHA    string           `json:"base_sha"`
		BaseRef    string           `json:"base_ref"`
		HeadCommit simpleCommitJSON `json:"head_commit"`
	}
	return newEvent("merge_group", struct {
		envelopeJSON
		MergeGroup groupJSON `json:"merge_group"`
	}{r.envelope("checks_requested", t.author), groupJSON{head, ref, base, branchRef(p.base), r.simpleCommitJSON(head)}}, head, ref)
}

// ScheduleEvent returns the event of a scheduled run.
func (r *Repo) ScheduleEvent(cron string) Event {
	defer r.server.lock()()
	return r.onDefaultBranch("schedule", struct {
		Schedule string `json:"schedule"`
	}{cron})
}

// DispatchEvent returns the event of a run that someone started by hand.
func (r *Repo) DispatchEvent(login string) Event {
	defer r.server.lock()()
	return r.onDefaultBranch("workflow_dispatch", struct {
		envelopeJSON
		Ref string `json:"ref"`
	}{r.envelope("", r.server.user(login)), branchRef(r.DefaultBranch)})
}
