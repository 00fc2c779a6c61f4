package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/contract"
)

// GitHub's limits for a check run.
const (
	MaxCheckSummary = 65535
	maxAnnotations  = 50 // in one request
)

// A WorkflowRun is a run of a workflow.
type WorkflowRun struct {
	ID       int64
	Workflow string // the path of its file
	Event    string
	Finished bool
	Waiting  bool // It cannot start until someone approves it.
}

// WorkflowRuns returns the latest workflow runs for a commit, newest first.
func (c *Client) WorkflowRuns(ctx context.Context, sha string) ([]WorkflowRun, error) {
	var found struct {
		Runs []struct {
			ID         int64  `json:"id"`
			Path       string `json:"path"`
			Event      string `json:"event"`
			Status     string `json:"status"`
			Conclusion string `json:"conclusion"`
		} `json:"workflow_runs"`
	}
	if _, err := c.get(ctx, "actions/runs?per_page=100&head_sha="+sha, &found); err != nil {
		return nil, failure(err, "list the workflow runs of %s", sha)
	}
	runs := make([]WorkflowRun, len(found.Runs))
	for i, run := range found.Runs {
		workflow, _, _ := strings.Cut(run.Path, "@")
		runs[i] = WorkflowRun{
			ID: run.ID, Workflow: workflow, Event: run.Event, Finished: run.Status == "completed",
			Waiting: run.Status == "action_required" || run.Conclusion == "action_required",
		}
	}
	return runs, nil
}

// Rerun starts a finished run again.
func (c *Client) Rerun(ctx context.Context, run WorkflowRun) error {
	_, err := c.rest.Actions.RerunWorkflowByID(ctx, c.Owner, c.Name, run.ID)
	return failure(err, "run %s again", run.Workflow)
}

// A CheckRun is a finished check of one commit.
type CheckRun struct {
	Name, SHA      string
	ID             string // our own id for the check, which GitHub sends back when someone re-runs it
	OK             bool
	Title, Summary string
	Problems       []contract.Problem // the first 50 that have a file become annotations
}

// Publish creates a check run.
func (c *Client) Publish(ctx context.Context, run CheckRun) error {
	levels := map[contract.Severity]string{contract.Error: "failure", contract.Warning: "warning", contract.Notice: "notice"}
	out := &github.CheckRunOutput{Title: &run.Title, Summary: &run.Summary}
	for _, p := range run.Problems {
		if p.File != "" && len(out.Annotations) < maxAnnotations {
			const longest = 16000 // characters, so that it stays under 64 KB
			message := []rune(p.Message)
			out.Annotations = append(out.Annotations, &github.CheckRunAnnotation{
				Path: new(p.File), StartLine: new(p.Line), EndLine: new(p.Line),
				AnnotationLevel: new(levels[p.Severity]), Title: new(p.Rule), Message: new(string(message[:min(len(message), longest)])),
			})
		}
	}
	conclusion := "failure"
	if run.OK {
		conclusion = "success"
	}
	_, err := c.send(ctx, http.MethodPost, "check-runs", github.CreateCheckRunOptions{
		Name: run.Name, ExternalID: &run.ID, HeadSHA: run.SHA, Status: new("completed"), Conclusion: &conclusion, Output: out,
	}, nil)
	return failure(err, "publish the check of %s", run.SHA)
}

// CheckRunIDs returns the [CheckRun.ID] of each check that an App has published on a commit.
func (c *Client) CheckRunIDs(ctx context.Context, app int64, sha string) ([]string, error) {
	return c.checkRunIDs(ctx, sha, fmt.Sprint("app_id=", app))
}

// checkRunIDs returns the [CheckRun.ID] of each check of a commit that a query parameter selects.
func (c *Client) checkRunIDs(ctx context.Context, sha, filter string) ([]string, error) {
	var found struct {
		Runs []struct {
			ID string `json:"external_id"`
		} `json:"check_runs"`
	}
	if _, err := c.get(ctx, "commits/"+url.PathEscape(sha)+"/check-runs?per_page=100&"+filter, &found); err != nil {
		return nil, failure(err, "list the checks of %s", sha)
	}
	ids := make([]string, len(found.Runs))
	for i, run := range found.Runs {
		ids[i] = run.ID
	}
	return ids, nil
}
