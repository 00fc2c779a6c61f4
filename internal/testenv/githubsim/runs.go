package githubsim

import (
	"net/http"
	"slices"
	"time"
)

// A WorkflowRun is the record of a run of a workflow. Nothing is executed. Its
// exported fields never change.
type WorkflowRun struct {
	ID      int64
	Path    string // of the workflow's file
	Event   string
	HeadSHA string

	repo       *Repo
	workflowID int64
	number     int
	status     string
	conclusion string
	attempts   int
	created    time.Time
	updated    time.Time
}

// AddWorkflowRun records a run of the workflow in the file at path. For a pull
// request, headSHA is its head and not its test merge. The conclusion is empty
// unless the status is "completed".
func (r *Repo) AddWorkflowRun(path, event, headSHA, status, conclusion string) *WorkflowRun {
	s := r.server
	defer s.lock()()
	if (status == completed) != (conclusion != "") {
		misuse("a run cannot have status %q and conclusion %q", status, conclusion)
	}
	earlier := filter(r.runs, func(run *WorkflowRun) bool { return run.Path == path })
	run := &WorkflowRun{
		ID:         s.nextWideID(),
		Path:       path,
		Event:      event,
		HeadSHA:    r.head(headSHA),
		repo:       r,
		workflowID: s.nextID(),
		number:     len(earlier) + 1,
		status:     status,
		conclusion: conclusion,
		attempts:   1,
		created:    s.Now(),
		updated:    s.Now(),
	}
	if len(earlier) > 0 {
		run.workflowID = earlier[0].workflowID
	}
	r.runs = append(r.runs, run)
	return run
}

// Attempts returns 1 plus the number of times that the run was run again.
func (w *WorkflowRun) Attempts() int {
	defer w.repo.server.lock()()
	return w.attempts
}

// Status returns the status of the latest attempt. A re-run makes it "queued".
func (w *WorkflowRun) Status() string {
	defer w.repo.server.lock()()
	return w.status
}

// Complete ends the latest attempt with a conclusion such as "success".
func (w *WorkflowRun) Complete(conclusion string) {
	defer w.repo.server.lock()()
	w.status, w.conclusion, w.updated = completed, conclusion, w.repo.server.Now()
}

func listRuns(c *call) *reply {
	passes := func(param string, values ...string) bool {
		return c.query(param) == "" || slices.Contains(values, c.query(param))
	}
	runs := filter(c.repo.runs, func(w *WorkflowRun) bool {
		return passes("head_sha", w.HeadSHA) && passes("event", w.Event) && passes("status", w.status, w.conclusion)
	})
	slices.Reverse(runs)
	return success(struct {
		TotalCount   int       `json:"total_count"`
		WorkflowRuns []runJSON `json:"workflow_runs"`
	}{len(runs), each(page(c, runs), (*WorkflowRun).json)})
}

func findRun(c *call) *reply {
	c.run = find(c.repo.runs, func(w *WorkflowRun) bool { return w.ID == c.number("id") })
	if c.run == nil {
		return notFound()
	}
	return nil
}

func getRun(c *call) *reply {
	return success(c.run.json())
}

func rerun(c *call) *reply {
	w := c.run
	if w.status != completed {
		return failure(http.StatusForbidden, "This workflow is already running")
	}
	w.attempts++
	w.status, w.conclusion, w.updated = queued, "", c.Now()
	return jsonReply(http.StatusCreated, struct{}{})
}

type runJSON struct {
	ID             int64             `json:"id"`
	NodeID         string            `json:"node_id"`
	Name           string            `json:"name"`
	DisplayTitle   string            `json:"display_title"`
	Path           string            `json:"path"`
	WorkflowID     int64             `json:"workflow_id"`
	RunNumber      int               `json:"run_number"`
	RunAttempt     int               `json:"run_attempt"`
	Event          string            `json:"event"`
	Status         string            `json:"status"`
	Conclusion     *string           `json:"conclusion"`
	HeadBranch     string            `json:"head_branch"`
	HeadSHA        string            `json:"head_sha"`
	HeadCommit     simpleCommitJSON  `json:"head_commit"`
	HeadRepository repoJSON          `json:"head_repository"`
	Repository     repoJSON          `json:"repository"`
	PullRequests   []minimalPullJSON `json:"pull_requests"`
	CreatedAt      time.Time         `json:"created_at"`
	UpdatedAt      time.Time         `json:"updated_at"`
	URL            string            `json:"url"`
	HTMLURL        string            `json:"html_url"`
	ArtifactsURL   string            `json:"artifacts_url"`
	CancelURL      string            `json:"cancel_url"`
	CheckSuiteURL  string            `json:"check_suite_url"`
	JobsURL        string            `json:"jobs_url"`
	LogsURL        string            `json:"logs_url"`
	RerunURL       string            `json:"rerun_url"`
	WorkflowURL    string            `json:"workflow_url"`
}

func (w *WorkflowRun) json() runJSON {
	r := w.repo
	headRepo, branch := r, r.DefaultBranch
	if t := find(r.threads, func(t *Thread) bool { return t.pull != nil && t.pull.headSHA == w.HeadSHA }); t != nil {
		headRepo, branch = t.pull.headRepo, t.pull.head
	}
	url := r.url("/actions/runs/%d", w.ID)
	return runJSON{
		ID:             w.ID,
		NodeID:         nodeID("WFR", w.ID),
		Name:           w.Path,
		DisplayTitle:   w.Path,
		Path:           w.Path,
		WorkflowID:     w.workflowID,
		RunNumber:      w.number,
		RunAttempt:     w.attempts,
		Event:          w.Event,
		Status:         w.status,
		Conclusion:     orNull(w.conclusion),
		HeadBranch:     branch,
		HeadSHA:        w.HeadSHA,
		HeadCommit:     r.simpleCommitJSON(w.HeadSHA),
		HeadRepository: headRepo.json(),
		Repository:     r.json(),
		PullRequests:   r.pullsAt(w.HeadSHA),
		CreatedAt:      w.created,
		UpdatedAt:      w.updated,
		URL:            url,
		HTMLURL:        r.webURL("/actions/runs/%d", w.ID),
		ArtifactsURL:   url + "/artifacts",
		CancelURL:      url + "/cancel",
		CheckSuiteURL:  r.url("/check-suites/%d", w.ID),
		JobsURL:        url + "/jobs",
		LogsURL:        url + "/logs",
		RerunURL:       url + "/rerun",
		WorkflowURL:    r.url("/actions/workflows/%d", w.workflowID),
	}
}
