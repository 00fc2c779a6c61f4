package githubsim

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// A checkSuite groups the check runs of one App on one commit.
type checkSuite struct {
	id      int64
	app     *App
	sha     string
	branch  string // that was at the commit when the suite began; none for a fork's
	created time.Time
}

// suite returns the App's suite for a commit, creating it if need be.
func (r *Repo) suite(app *App, sha string) *checkSuite {
	suite := find(r.suites, func(s *checkSuite) bool { return s.app == app && s.sha == sha })
	if suite == nil {
		branch := r.git.Git("for-each-ref", "--count=1", "--format=%(refname:strip=2)", "--points-at="+sha, "refs/heads")
		suite = &checkSuite{r.server.nextWideID(), app, sha, strings.TrimSpace(branch), r.server.Now()}
		r.suites = append(r.suites, suite)
	}
	return suite
}

// runsAt returns the check runs of a commit, newest first.
func (r *Repo) runsAt(sha string) []*CheckRun {
	runs := filter(r.checkRuns, func(run *CheckRun) bool { return run.HeadSHA == sha })
	slices.Reverse(runs)
	return runs
}

// latest keeps, of runs that come newest first, each App's first of each name.
func latest(runs []*CheckRun) []*CheckRun {
	return filter(runs, func(run *CheckRun) bool {
		return run == find(runs, func(other *CheckRun) bool { return other.App == run.App && other.Name == run.Name })
	})
}

func listCheckRuns(c *call) *reply {
	sha, ok := c.repo.git.Resolve(c.params["ref"], "commit")
	if !ok {
		return noCommit(c.params["ref"])
	}
	runs := c.repo.runsAt(sha)
	switch c.query("filter") {
	case "", "latest":
		runs = latest(runs)
	case "all":
	default:
		return invalidRequest("%s is not a valid filter.", c.query("filter"))
	}
	name, status, appID := c.query("check_name"), c.query("status"), int64(c.positive("app_id"))
	runs = filter(runs, func(run *CheckRun) bool {
		return cmp.Or(name, run.Name) == run.Name && cmp.Or(status, run.Status) == run.Status && cmp.Or(appID, run.App.ID) == run.App.ID
	})
	return success(struct {
		TotalCount int            `json:"total_count"`
		CheckRuns  []checkRunJSON `json:"check_runs"`
	}{len(runs), each(page(c, runs), c.repo.checkRunJSON)})
}

// RerunEvent returns the check_run event that tells run's App that somebody has
// pressed "Re-run" on it. It is for [App.Queue], and changes no check run.
func (r *Repo) RerunEvent(run CheckRun) Event {
	defer r.server.lock()()
	current := find(r.checkRuns, func(other *CheckRun) bool { return other.ID == run.ID })
	if current == nil {
		misuse("%s has no check run %d", r.FullName, run.ID)
	}
	// A webhook has the whole suite where the API has only its id.
	type runInSuiteJSON struct {
		checkRunJSON
		CheckSuite checkSuiteJSON `json:"check_suite"`
	}
	return r.onDefaultBranch("check_run", struct {
		envelopeJSON
		CheckRun runInSuiteJSON `json:"check_run"`
	}{r.rerequested(), runInSuiteJSON{r.checkRunJSON(current), r.checkSuiteJSON(r.suite(current.App, current.HeadSHA))}})
}

// RerunSuiteEvent returns the check_suite event that tells app that somebody has
// pressed "Re-run all checks" on a commit. It is for [App.Queue], and changes no
// check run.
func (r *Repo) RerunSuiteEvent(app *App, sha string) Event {
	defer r.server.lock()()
	suite := r.suite(app, r.head(sha))
	type wholeSuiteJSON struct {
		checkSuiteJSON
		LatestCheckRunsCount int              `json:"latest_check_runs_count"`
		CheckRunsURL         string           `json:"check_runs_url"`
		HeadCommit           simpleCommitJSON `json:"head_commit"`
	}
	out := r.checkSuiteJSON(suite)
	return r.onDefaultBranch("check_suite", struct {
		envelopeJSON
		CheckSuite wholeSuiteJSON `json:"check_suite"`
	}{r.rerequested(), wholeSuiteJSON{out, len(r.runsOf(suite)), out.URL + "/check-runs", r.simpleCommitJSON(suite.sha)}})
}

func (r *Repo) rerequested() envelopeJSON {
	return r.envelope("rerequested", r.server.user(developer))
}

// runsOf returns the latest check runs of a suite.
func (r *Repo) runsOf(suite *checkSuite) []*CheckRun {
	return filter(latest(r.runsAt(suite.sha)), func(run *CheckRun) bool { return run.App == suite.app })
}

// worstFirst ranks conclusions. A suite has the worst of its runs'.
var worstFirst = []string{"action_required", "cancelled", "timed_out", "failure", "success", "neutral", "skipped"}

// summarize returns the status and conclusion of the suite that has these runs.
func summarize(runs []*CheckRun) (status, conclusion string) {
	switch {
	case !slices.ContainsFunc(runs, func(run *CheckRun) bool { return run.Status != queued }):
		return queued, ""
	case slices.ContainsFunc(runs, func(run *CheckRun) bool { return run.Status != completed }):
		return inProgress, ""
	}
	ranks := each(runs, func(run *CheckRun) int { return slices.Index(worstFirst, run.Conclusion) })
	return completed, worstFirst[slices.Min(ranks)]
}

type checkSuiteJSON struct {
	ID           int64             `json:"id"`
	NodeID       string            `json:"node_id"`
	HeadBranch   *string           `json:"head_branch"`
	HeadSHA      string            `json:"head_sha"`
	Status       string            `json:"status"`
	Conclusion   *string           `json:"conclusion"`
	URL          string            `json:"url"`
	Before       *string           `json:"before"`
	After        string            `json:"after"`
	PullRequests []minimalPullJSON `json:"pull_requests"`
	App          *appJSON          `json:"app"`
	CreatedAt    time.Time         `json:"created_at"`
	UpdatedAt    time.Time         `json:"updated_at"`
}

func (r *Repo) checkSuiteJSON(suite *checkSuite) checkSuiteJSON {
	status, conclusion := summarize(r.runsOf(suite))
	out := checkSuiteJSON{
		ID:           suite.id,
		NodeID:       nodeID("CS", suite.id),
		HeadBranch:   orNull(suite.branch),
		HeadSHA:      suite.sha,
		Status:       status,
		Conclusion:   orNull(conclusion),
		URL:          r.url("/check-suites/%d", suite.id),
		After:        suite.sha,
		PullRequests: r.pullsAt(suite.sha),
		App:          suite.app.json(),
		CreatedAt:    suite.created,
		UpdatedAt:    suite.created,
	}
	// The simulator keeps no record of pushes, so it takes each for one commit.
	if parents := r.git.Commit(suite.sha).Parents; len(parents) > 0 {
		out.Before = &parents[0]
	}
	return out
}
