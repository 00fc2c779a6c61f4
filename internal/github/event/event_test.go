package event

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/github/api"
)

func TestDecode(t *testing.T) {
	const (
		comment = `{"id": 7, "body": "/skip F4"}`
		pull    = `"pull_request": {"number": 2, "merged": true, "base": {"ref": "main", "sha": "b"}, "head": {"sha": "h"}}`
	)
	posted := api.Comment{ID: 7, Body: "/skip F4"}
	inReview := &Comment{Thread: 2, IsPull: true, Comment: posted, InReview: true}
	tests := []struct {
		name, action, fields string
		want                 Event
	}{
		{"issue_comment", "created", `"issue": {"number": 1}, "comment": ` + comment,
			Event{NewComment: &Comment{Thread: 1, Comment: posted}}},
		{"issue_comment", "created", `"issue": {"number": 2, "pull_request": {}}, "comment": {"body": "\ud83d` + "\xff" + `"}`,
			Event{NewComment: &Comment{Thread: 2, IsPull: true, Comment: api.Comment{Body: "\ufffd\ufffd"}}}},
		{"issue_comment", "edited", `"issue": {"number": 1}, "changes": {"body": {"from": "old"}}, "comment": ` + comment,
			Event{ChangedComment: &ChangedComment{Thread: 1, OldBody: "old"}}},
		{"issue_comment", "deleted", `"issue": {"number": 2, "pull_request": {}}, "comment": ` + comment,
			Event{ChangedComment: &ChangedComment{Thread: 2, IsPull: true, OldBody: "/skip F4"}}},
		{"pull_request_review", "submitted", pull + `, "review": ` + comment, Event{NewComment: inReview}},
		{"pull_request_review", "edited", pull + `, "review": ` + comment, Event{}},
		{"pull_request_review_comment", "created", pull + `, "comment": ` + comment, Event{NewComment: inReview}},
		{"pull_request_review_comment", "edited", pull + `, "comment": ` + comment, Event{}},
		{"pull_request", "edited", pull + `, "changes": {"base": {}}`,
			Event{Pull: &Pull{Number: 2, Base: "main", BaseSHA: "b", HeadSHA: "h", BaseChanged: true}}},
		{"pull_request_target", "closed", pull,
			Event{Pull: &Pull{Number: 2, Base: "main", BaseSHA: "b", HeadSHA: "h", Closed: true, Merged: true}}},
		{"merge_group", "checks_requested", `"merge_group": {"head_ref": "r", "base_sha": "b", "head_sha": "h"}`,
			Event{QueueEntry: &QueueEntry{Ref: "r", BaseSHA: "b", HeadSHA: "h"}}},
		{"push", "", `"ref": "refs/tags/v1", "before": "b", "after": "tag", "head_commit": {"id": "h"}`,
			Event{Push: &Push{Ref: "refs/tags/v1", Before: "b", After: "h"}}},
		{"push", "", `"after": "0", "deleted": true, "head_commit": null`, Event{Push: &Push{After: "0", Deleted: true}}},
		{"check_run", "rerequested", `"check_run": {"head_sha": "h"}`, Event{Rerun: "h"}},
		{"check_suite", "rerequested", `"check_suite": {"head_sha": "h"}`, Event{Rerun: "h"}},
		{"check_suite", "completed", `"check_suite": {"head_sha": "h"}`, Event{}},
	}
	for _, tt := range tests {
		data := `{"action": "` + tt.action + `", "repository": {"full_name": "o/r"}, "installation": {"id": 9}, ` + tt.fields + `}`
		got, err := Decode(tt.name, []byte(data))
		want := tt.want
		want.Name, want.Action, want.Repo, want.Installation = tt.name, tt.action, "o/r", 9
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s %s: %v (-want +got):\n%s", tt.name, tt.action, err, diff)
		}
	}
}

func TestOnlyKnownEventsMustBeJSON(t *testing.T) {
	if _, err := Decode("push", []byte("not JSON")); err == nil || !strings.Contains(err.Error(), "read the push event") {
		t.Errorf("a broken push gives %v", err)
	}
	if got, err := Decode("schedule", nil); err != nil || got != (Event{Name: "schedule"}) {
		t.Errorf("a schedule gives %+v, %v", got, err)
	}
}

func TestAStoredCommentKeepsItsJSON(t *testing.T) {
	const stored = `{"thread":2,"is_pull":true,"comment":{"id":7,"node_id":"n","user":{"id":1,"login":"o","type":"User"},` +
		`"body":"/skip F4","html_url":"h","issue_url":"i","created_at":"2026-01-02T03:04:05Z","updated_at":"2026-01-02T03:04:06Z",` +
		`"performed_via_github_app":{"slug":"s"}},"astray":true}`
	var c Comment
	if err := json.Unmarshal([]byte(stored), &c); err != nil || c.ID != 7 || !c.InReview {
		t.Fatalf("read %+v, %v", c, err)
	}
	if again, err := json.Marshal(c); err != nil || string(again) != stored {
		t.Errorf("wrote %s, %v", again, err)
	}
}

// GitHub's example payloads must mean to us what they mean to go-github.
func TestRealPayloads(t *testing.T) {
	dir := os.Getenv("STATEWARD_CORPUS")
	if dir == "" {
		t.Skip("STATEWARD_CORPUS is not set")
	}
	files, err := filepath.Glob(filepath.Join(dir, "webhooks", "*", "*.json"))
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d payloads: %v", len(files), err)
	}
	for _, file := range files {
		name := filepath.Base(filepath.Dir(file))
		t.Run(name+"/"+filepath.Base(file), func(t *testing.T) {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			e, err := Decode(name, data)
			if err != nil {
				t.Fatal(err)
			}
			// Two examples have a time without the "T", which go-github cannot read.
			theirs, err := github.ParseWebHook(name, bareTime.ReplaceAll(data, []byte("null")))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(theirFacts(theirs), ourFacts(e)); diff != "" {
				t.Errorf("(-go-github +ours):\n%s", diff)
			}
		})
	}
}

var bareTime = regexp.MustCompile(`"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"`)

// facts are the parts of an event that say what it is about.
type facts struct {
	Thread   int
	Comment  int64
	Ref, SHA string
}

func ourFacts(e Event) facts {
	switch {
	case e.NewComment != nil:
		return facts{Thread: e.NewComment.Thread, Comment: e.NewComment.ID}
	case e.ChangedComment != nil:
		return facts{Thread: e.ChangedComment.Thread}
	case e.Pull != nil:
		return facts{Thread: e.Pull.Number, Ref: e.Pull.Base, SHA: e.Pull.HeadSHA}
	case e.QueueEntry != nil:
		return facts{Ref: e.QueueEntry.Ref, SHA: e.QueueEntry.HeadSHA}
	case e.Push != nil:
		return facts{Ref: e.Push.Ref, SHA: e.Push.Before}
	}
	return facts{SHA: e.Rerun}
}

func theirFacts(event any) facts {
	switch e := event.(type) {
	case *github.IssueCommentEvent:
		if e.GetAction() == "created" {
			return facts{Thread: e.GetIssue().GetNumber(), Comment: e.GetComment().GetID()}
		}
		return facts{Thread: e.GetIssue().GetNumber()}
	case *github.PullRequestReviewEvent:
		if e.GetAction() == "submitted" {
			return facts{Thread: e.GetPullRequest().GetNumber(), Comment: e.GetReview().GetID()}
		}
	case *github.PullRequestReviewCommentEvent:
		if e.GetAction() == "created" {
			return facts{Thread: e.GetPullRequest().GetNumber(), Comment: e.GetComment().GetID()}
		}
	case *github.PullRequestEvent:
		pull := e.GetPullRequest()
		return facts{Thread: pull.GetNumber(), Ref: pull.GetBase().GetRef(), SHA: pull.GetHead().GetSHA()}
	case *github.MergeGroupEvent:
		return facts{Ref: e.GetMergeGroup().GetHeadRef(), SHA: e.GetMergeGroup().GetHeadSHA()}
	case *github.PushEvent:
		return facts{Ref: e.GetRef(), SHA: e.GetBefore()}
	case *github.CheckRunEvent:
		if e.GetAction() == "rerequested" {
			return facts{SHA: e.GetCheckRun().GetHeadSHA()}
		}
	case *github.CheckSuiteEvent:
		if e.GetAction() == "rerequested" {
			return facts{SHA: e.GetCheckSuite().GetHeadSHA()}
		}
	}
	return facts{}
}
