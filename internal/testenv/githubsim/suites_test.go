package githubsim_test

import (
	"testing"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// publish creates a finished check run and returns its id.
func (w *world) publish(token, name, sha, conclusion string) int64 {
	opts := github.CreateCheckRunOptions{Name: name, HeadSHA: sha, Conclusion: &conclusion}
	return got(w.client(nil).WithAuthToken(token).Checks.CreateCheckRun(w.t.Context(), "acme", "shop", opts)).GetID()
}

func TestListCheckRuns(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	app := w.AddApp("ward", everything)
	token := app.Install(w.repo).Token()
	head := w.repo.Commit("fix/it", "Fix", files{"a": "1"})
	w.publish(token, "ward", w.root, "success")
	old, lint := w.publish(token, "ward", head, "failure"), w.publish(token, "lint", head, "success")
	current, foreign := w.publish(token, "ward", head, "success"), w.publish(w.token, "ward", head, "success")

	type options = github.ListCheckRunsOptions
	for name, test := range map[string]struct {
		opts  options
		want  []int64
		total int
	}{
		"latest":      {options{}, []int64{foreign, current, lint}, 3},
		"all":         {options{Filter: new("all")}, []int64{foreign, current, lint, old}, 4},
		"by name":     {options{CheckName: new("ward")}, []int64{foreign, current}, 2},
		"by App":      {options{AppID: &app.ID}, []int64{current, lint}, 2},
		"by status":   {options{Status: new("queued")}, nil, 0},
		"second page": {options{ListOptions: github.ListOptions{Page: 2, PerPage: 2}}, []int64{lint}, 3},
	} {
		runs := got(w.gh.Checks.ListCheckRunsForRef(t.Context(), "acme", "shop", head, &test.opts))
		equal(t, name, pluck(runs.CheckRuns, (*github.CheckRun).GetID), test.want)
		equal(t, name+": total", runs.GetTotal(), test.total)
	}
	w.expect(token, "GET commits/heads/fix/it/check-runs", 200, `"total_count":3`)
	w.expect(token, "GET commits/nowhere/check-runs", 422, "No commit found")
	w.expect(w.repo.WorkflowToken(permissions{"contents": "read"}), "GET commits/main/check-runs", 403, "not accessible")
}

func TestRerunEvents(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	app := w.AddApp("ward", everything)
	token := app.Install(w.repo).Token()
	w.openPull("topic")
	head := w.repo.Head("topic")
	id := w.publish(token, "ward", head, "failure")
	w.publish(token, "lint", head, "success")

	app.Queue(w.repo, w.repo.RerunEvent(w.repo.CheckRuns(head)[0]))
	app.Queue(w.repo, w.repo.RerunSuiteEvent(app, head))
	taken := app.Take()
	equal(t, "events", pluck(taken, func(d githubsim.Delivery) string { return d.Event + "." + d.Action }), []string{"check_run.rerequested", "check_suite.rerequested"})

	run, suite := decode[github.CheckRunEvent](taken[0].Payload).GetCheckRun(), decode[github.CheckSuiteEvent](taken[1].Payload).GetCheckSuite()
	equal(t, "ids", []int64{run.GetID(), run.GetApp().GetID(), run.GetCheckSuite().GetID()}, []int64{id, app.ID, suite.GetID()})
	for _, s := range []*github.CheckSuite{suite, run.GetCheckSuite()} {
		equal(t, "suite", []string{s.GetHeadBranch(), s.GetHeadSHA(), s.GetBeforeSHA(), s.GetConclusion()}, []string{"topic", head, w.root, "failure"})
		equal(t, "pull requests", pluck(s.PullRequests, (*github.PullRequest).GetNumber), []int{1})
	}
	panics(t, "no check run", func() { w.repo.RerunEvent(githubsim.CheckRun{}) })
}
