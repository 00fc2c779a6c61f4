package githubsim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/testenv/githubsim"
)

func output(summary string, annotations int) *github.CheckRunOutput {
	annotation := &github.CheckRunAnnotation{Path: new("a"), StartLine: new(1), EndLine: new(1), AnnotationLevel: new("failure"), Message: new("Bad")}
	return &github.CheckRunOutput{Title: new("Title"), Summary: &summary, Annotations: slices.Repeat([]*github.CheckRunAnnotation{annotation}, annotations)}
}

func TestCheckRuns(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t), t.Context()
	w.openPull("topic")
	head := w.repo.Head("topic")

	run := got(w.gh.Checks.CreateCheckRun(ctx, "acme", "shop", github.CreateCheckRunOptions{Name: "ward", HeadSHA: head, Output: output("Working", 50)}))
	equal(t, "status", run.GetStatus(), "queued")
	equal(t, "pull requests", pluck(run.PullRequests, (*github.PullRequest).GetNumber), []int{1})

	update := github.UpdateCheckRunOptions{Name: "ward", Conclusion: new("failure"), Output: output("Done", 1)}
	got(w.gh.Checks.UpdateCheckRun(ctx, "acme", "shop", run.GetID(), update))
	equal(t, "check runs", pluck(w.repo.CheckRuns(head), func(r githubsim.CheckRun) string {
		return fmt.Sprintln(r.Name, r.Status, r.Conclusion, r.Summary, len(r.Annotations))
	}), []string{"ward completed failure Done 51\n"})

	rival := w.client(nil).WithAuthToken(w.AddApp("rival", everything).Install(w.repo).Token())
	refused(t, failed(rival.Checks.UpdateCheckRun(ctx, "acme", "shop", run.GetID(), update)), 403, "Invalid app_id")
}

func TestCheckRunRefusals(t *testing.T) {
	t.Parallel()
	w := newWorldWith(t, githubsim.Options{})
	unplaced := output("", 1)
	unplaced.Annotations[0].StartLine = new(0)
	for text, opts := range map[string]github.CreateCheckRunOptions{
		"No more than 50":        {HeadSHA: w.root, Output: output("", 51)},
		"65535":                  {HeadSHA: w.root, Output: output(strings.Repeat("x", 65_536), 0)},
		"annotations is invalid": {HeadSHA: w.root, Output: unplaced},
		`"conclusion" wasn't`:    {HeadSHA: w.root, Status: new("completed")},
		"not a valid conclusion": {HeadSHA: w.root, Conclusion: new("stale")},
		"No commit found":        {HeadSHA: strings.Repeat("1", 40)},
	} {
		opts.Name = "ward"
		refused(t, failed(w.gh.Checks.CreateCheckRun(t.Context(), "acme", "shop", opts)), 422, text)
	}
	equal(t, "check runs", len(w.repo.CheckRuns(w.root)), 0)
}

func TestWorkflowRuns(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t), t.Context()
	w.openPull("topic")
	const path = ".github/workflows/ward.yml"
	head := w.repo.Head("topic")
	run := w.repo.AddWorkflowRun(path, "pull_request", head, "in_progress", "")
	push := w.repo.AddWorkflowRun(path, "push", head, "completed", "success")
	w.repo.AddWorkflowRun(path, "push", w.root, "completed", "success")

	for event, want := range map[string][]int64{"": {push.ID, run.ID}, "pull_request": {run.ID}} {
		runs := got(w.gh.Actions.ListRepositoryWorkflowRuns(ctx, "acme", "shop", &github.ListWorkflowRunsOptions{HeadSHA: head, Event: event}))
		equal(t, "runs for event "+event, pluck(runs.WorkflowRuns, (*github.WorkflowRun).GetID), want)
	}

	_, err := w.gh.Actions.RerunWorkflowByID(ctx, "acme", "shop", run.ID)
	refused(t, err, 403, "already running")
	run.Complete("failure")
	w.expect(w.repo.WorkflowToken(permissions{"actions": "read"}), fmt.Sprintf("POST actions/runs/%d/rerun", run.ID), 403, "not accessible")
	must(w.gh.Actions.RerunWorkflowByID(ctx, "acme", "shop", run.ID))
	equal(t, "attempts", run.Attempts(), 2)
	equal(t, "status", run.Status(), "queued")
	equal(t, "attempt in the API", got(w.gh.Actions.GetWorkflowRunByID(ctx, "acme", "shop", run.ID)).GetRunAttempt(), 2)
}
