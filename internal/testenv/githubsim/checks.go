package githubsim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"
)

// The limits of a check run.
const (
	maxAnnotationsAtOnce = 50
	maxOutputBytes       = 65_535 // of the summary, and of the text
	maxAnnotationBytes   = 64 << 10
	maxAnnotationTitle   = 255
)

// The statuses of check runs and workflow runs.
const (
	queued     = "queued"
	inProgress = "in_progress"
	completed  = "completed"
)

// conclusions lists the conclusions that a client may give a check run.
var conclusions = []string{"action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"}

// A CheckRun is a copy of a check run.
type CheckRun struct {
	ID          int64
	App         *App // that created it
	Name        string
	HeadSHA     string
	ExternalID  string
	DetailsURL  string
	Status      string
	Conclusion  string
	Title       string
	Summary     string
	Text        string
	Annotations []Annotation // from all requests, in order
	StartedAt   time.Time
	CompletedAt time.Time
}

// An Annotation is a check run's remark on some lines of a file.
type Annotation struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Level     string `json:"annotation_level"` // notice, warning or failure
	Title     string `json:"title"`
	Message   string `json:"message"`
}

// CheckRuns returns the check runs of the commit sha, oldest first.
func (r *Repo) CheckRuns(sha string) []CheckRun {
	defer r.server.lock()()
	runs := filter(r.checkRuns, func(run *CheckRun) bool { return run.HeadSHA == sha })
	return each(runs, func(run *CheckRun) CheckRun {
		snapshot := *run
		snapshot.Annotations = slices.Clone(run.Annotations)
		return snapshot
	})
}

// checkRunEditJSON is the body of a request to create or update a check run.
type checkRunEditJSON struct {
	Name        string               `json:"name"`
	HeadSHA     string               `json:"head_sha"`
	ExternalID  string               `json:"external_id"`
	DetailsURL  string               `json:"details_url"`
	Status      string               `json:"status"`
	Conclusion  string               `json:"conclusion"`
	StartedAt   time.Time            `json:"started_at"`
	CompletedAt time.Time            `json:"completed_at"`
	Output      *checkOutputEditJSON `json:"output"`
}

type checkOutputEditJSON struct {
	Title       *string      `json:"title"`
	Summary     *string      `json:"summary"`
	Text        string       `json:"text"`
	Annotations []Annotation `json:"annotations"`
}

func createCheckRun(c *call) *reply {
	var in checkRunEditJSON
	if refusal := cmp.Or(c.decode(&in), in.check()); refusal != nil {
		return refusal
	}
	switch {
	case in.Name == "":
		return notSupplied("name")
	case in.Output != nil && in.Output.Title == nil:
		return notSupplied("title")
	case !c.repo.git.Has("commit", in.HeadSHA):
		return noCommit(in.HeadSHA)
	}
	run := &CheckRun{ID: c.nextWideID(), App: c.token.app, HeadSHA: in.HeadSHA, Status: queued, StartedAt: c.Now()}
	in.apply(run, c.Now())
	c.repo.checkRuns = append(c.repo.checkRuns, run)
	out := c.repo.checkRunJSON(run)
	return c.created(out.URL, out)
}

func updateCheckRun(c *call) *reply {
	run := find(c.repo.checkRuns, func(run *CheckRun) bool { return run.ID == c.number("id") })
	if run == nil {
		return notFound()
	}
	if app := c.token.app; app != run.App {
		return failure(http.StatusForbidden, fmt.Sprintf("Invalid app_id `%d` - check run can only be modified by the GitHub App that created it.", app.ID))
	}
	var in checkRunEditJSON
	if refusal := cmp.Or(c.decode(&in), in.check()); refusal != nil {
		return refusal
	}
	in.apply(run, c.Now())
	return success(c.repo.checkRunJSON(run))
}

func (in *checkRunEditJSON) check() *reply {
	switch {
	case !slices.Contains([]string{"", queued, inProgress, completed}, in.Status):
		return invalidRequest("%s is not a valid status.", in.Status)
	case in.Conclusion == "" && (in.Status == completed || !in.CompletedAt.IsZero()):
		return notSupplied("conclusion")
	case in.Conclusion != "" && !slices.Contains(conclusions, in.Conclusion):
		return invalidRequest("%s is not a valid conclusion.", in.Conclusion)
	case in.Output != nil:
		return in.Output.check()
	}
	return nil
}

func (out *checkOutputEditJSON) check() *reply {
	switch {
	case out.Summary == nil:
		return notSupplied("summary")
	case len(*out.Summary) > maxOutputBytes:
		return invalidField("CheckRun", "summary", fmt.Sprintf("summary exceeds a maximum bytesize of %d", maxOutputBytes))
	case len(out.Text) > maxOutputBytes:
		return invalidField("CheckRun", "text", fmt.Sprintf("text exceeds a maximum bytesize of %d", maxOutputBytes))
	case len(out.Annotations) > maxAnnotationsAtOnce:
		return invalidRequest("No more than %d items are allowed; %d were supplied.", maxAnnotationsAtOnce, len(out.Annotations))
	case slices.ContainsFunc(out.Annotations, Annotation.invalid):
		return invalidField("CheckRun", "annotations", "annotations is invalid")
	}
	return nil
}

func (a Annotation) invalid() bool {
	return a.Path == "" || a.StartLine < 1 || a.EndLine < a.StartLine ||
		!slices.Contains([]string{"notice", "warning", "failure"}, a.Level) ||
		a.Message == "" || len(a.Message) > maxAnnotationBytes ||
		utf8.RuneCountInString(a.Title) > maxAnnotationTitle
}

func (in *checkRunEditJSON) apply(run *CheckRun, now time.Time) {
	run.Name = cmp.Or(in.Name, run.Name)
	run.ExternalID = cmp.Or(in.ExternalID, run.ExternalID)
	run.DetailsURL = cmp.Or(in.DetailsURL, run.DetailsURL)
	run.StartedAt = cmp.Or(in.StartedAt, run.StartedAt)
	switch {
	case in.Conclusion != "":
		run.Status, run.Conclusion, run.CompletedAt = completed, in.Conclusion, cmp.Or(in.CompletedAt, now)
	case in.Status != "":
		run.Status, run.Conclusion, run.CompletedAt = in.Status, "", time.Time{}
	}
	if out := in.Output; out != nil {
		if out.Title != nil {
			run.Title = *out.Title
		}
		run.Summary, run.Text = *out.Summary, cmp.Or(out.Text, run.Text)
		run.Annotations = append(run.Annotations, out.Annotations...)
	}
}

type checkRunJSON struct {
	ID           int64             `json:"id"`
	NodeID       string            `json:"node_id"`
	Name         string            `json:"name"`
	HeadSHA      string            `json:"head_sha"`
	ExternalID   string            `json:"external_id"`
	Status       string            `json:"status"`
	Conclusion   *string           `json:"conclusion"`
	StartedAt    time.Time         `json:"started_at"`
	CompletedAt  *time.Time        `json:"completed_at"`
	Output       checkOutputJSON   `json:"output"`
	CheckSuite   idJSON            `json:"check_suite"`
	App          *appJSON          `json:"app"`
	PullRequests []minimalPullJSON `json:"pull_requests"`
	URL          string            `json:"url"`
	HTMLURL      string            `json:"html_url"`
	DetailsURL   *string           `json:"details_url"`
}

type checkOutputJSON struct {
	Title            *string `json:"title"`
	Summary          *string `json:"summary"`
	Text             *string `json:"text"`
	AnnotationsCount int     `json:"annotations_count"`
	AnnotationsURL   string  `json:"annotations_url"`
}

func (r *Repo) checkRunJSON(run *CheckRun) checkRunJSON {
	url := r.url("/check-runs/%d", run.ID)
	return checkRunJSON{
		ID:           run.ID,
		NodeID:       nodeID("CR", run.ID),
		Name:         run.Name,
		HeadSHA:      run.HeadSHA,
		ExternalID:   run.ExternalID,
		Status:       run.Status,
		Conclusion:   orNull(run.Conclusion),
		StartedAt:    run.StartedAt,
		CompletedAt:  orNull(run.CompletedAt),
		Output:       checkOutputJSON{orNull(run.Title), orNull(run.Summary), orNull(run.Text), len(run.Annotations), url + "/annotations"},
		CheckSuite:   idJSON{r.suite(run.App, run.HeadSHA).id},
		App:          run.App.json(),
		PullRequests: r.pullsAt(run.HeadSHA),
		URL:          url,
		HTMLURL:      r.webURL("/runs/%d", run.ID),
		DetailsURL:   orNull(run.DetailsURL),
	}
}
