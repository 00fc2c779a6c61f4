package action

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/check"
	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/exit"
	"github.com/stateward/stateward/internal/hub"
	"github.com/stateward/stateward/internal/local"
	"github.com/stateward/stateward/internal/output"
	"github.com/stateward/stateward/internal/review"
	"github.com/stateward/stateward/internal/workflow"
)

// A change is what the payloads of the checked events say.
type change struct {
	Pull  *github.PullRequest `json:"pull_request"`
	Queue *review.QueueEntry  `json:"merge_group"`

	// Of a push.
	Ref        string `json:"ref"`
	Before     string `json:"before"`
	After      string `json:"after"`
	Deleted    bool   `json:"deleted"`
	HeadCommit struct {
		ID string `json:"id"` // unlike After, never an annotated tag
	} `json:"head_commit"`
}

// checkEvent checks, through the API, the change that the event is about.
func (j *job) checkEvent(ctx context.Context) (int, error) {
	var c change
	if err := json.Unmarshal(j.payload, &c); err != nil {
		return 0, fmt.Errorf("read the %s event: %w", j.event, err)
	}
	if j.event == "push" && c.Deleted {
		return exit.OK, j.pass("The push deleted a reference, so there is nothing to check.")
	}
	s, err := j.openSite(ctx)
	if err != nil {
		return 0, err
	}
	var r review.Review
	switch reviewer := (review.Reviewer{Site: s, FailOn: j.failOn}); {
	case c.Pull != nil:
		r, err = reviewer.PullAt(ctx, hub.NewPull(c.Pull))
	case c.Queue != nil:
		r, err = reviewer.Queue(ctx, *c.Queue)
	case j.event == "push":
		r, err = reviewer.Push(ctx, c.Ref, c.Before, cmp.Or(c.HeadCommit.ID, c.After))
	case j.event == "pull_request" || j.event == "pull_request_target" || j.event == "merge_group":
		err = fmt.Errorf("the %s event does not say what to check", j.event)
	default:
		r, err = reviewer.Push(ctx, "", "", j.Getenv("GITHUB_SHA"))
	}
	if err != nil {
		return 0, err
	}
	return j.report(r.Result, r.Summary(workflow.MaxSummary))
}

// checkWorkspace checks the files that an earlier step checked out.
func (j *job) checkWorkspace(ctx context.Context) (int, error) {
	co, err := checkout.Open(cmp.Or(j.Getenv("GITHUB_WORKSPACE"), "."))
	if err != nil {
		return 0, err
	}
	if entries, err := os.ReadDir(co.Root); err != nil || len(entries) == 0 {
		return 0, misuse("there is neither a token nor a checkout, so nothing can be checked; leave the input token at its default")
	}
	result, err := local.Check(ctx, co, j.Contract, local.Options{
		FailOn: j.failOn,
		Gaps:   []string{"the Action has no token, so it checked the workspace and proved no decision of the owner; give it one for the whole check"},
	})
	if err != nil {
		return 0, err
	}
	return j.report(result, output.Summary(result, output.Page{Limit: workflow.MaxSummary}))
}

func (j *job) report(r *check.Result, summary string) (int, error) {
	output.Annotations(j.Step, r)
	err := errors.Join(j.setOutputs(r.OK(), r.Count(contract.Error), r.Count(contract.Warning), r.DriftStatus()), j.AddSummary(summary))
	if !r.OK() {
		return exit.Invalid, err
	}
	return exit.OK, err
}
