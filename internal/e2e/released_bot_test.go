package e2e

// These tests cover what the release's bot left on GitHub and in its queue. See released_test.go for how they are recorded.

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

const commandInReview = "/skip F10 not for us"

// recordApp records replies under the App's login: one that proves entries, and those with the statuses astray and abandoned.
func recordApp(w *world) {
	w.adoptEveryFormat()
	bot := w.startBot(testenv.AppPermissions(), "STATEWARD_GIVE_UP_AFTER=1ms")
	pull := w.workOnEveryFormat("work")
	c := pull.Comment(testenv.Owner, committedCommands["three-formats"][0])
	bot.Settle()
	wantText(w.t, w.replyTo(pull, c.ID), "outcome=done effect=")
	review := pull.Review(testenv.Owner, commandInReview)
	bot.Settle()
	wantText(w.t, w.replyTo(pull, review.ID), "outcome=astray")

	issue := w.Repo.OpenIssue(testenv.Owner, "Abandoned")
	w.GitHub.Intercept(failing(commitEndpoint))
	c = issue.Comment(testenv.Owner, "/skip F5 not for us")
	bot.Settle()
	wantText(w.t, w.replyTo(issue, c.ID), "outcome=abandoned")
	w.saveScene("app")
	w.saveJSON("app/review-id.json", review.ID)
}

func TestReleasedRepliesOfTheAppMeanTheSame(t *testing.T) {
	w := newReleaseWorld(t)
	app := w.Install(testenv.AppPermissions())
	threads := w.restoreScene("app")
	pull := threads["work"]
	var reviewID int64
	readJSON(t, fixture("app/review-id.json"), &reviewID)
	w.GitHub.SetNextCommentID(reviewID)
	review := pull.Review(testenv.Owner, commandInReview)
	w.GitHub.SetNextCommentID(reviewID + 1000)

	bot := w.serve(app)
	w.wantNoEffect(func() {
		bot.Queue(w.Repo, pull.Comments()[0].Event("created"))
		bot.Queue(w.Repo, review.Event())
		bot.Queue(w.Repo, threads["Abandoned"].Comments()[0].Event("created"))
		bot.Queue(w.Repo, pull.PullRequestEvent("pull_request", "synchronize"))
		bot.Settle()
	})
	if n := strings.Count(bot.Stop().Stderr, `"task":"command"`); n < 3 { // A task may be handled twice.
		t.Errorf("the bot looked at %d comments, want all 3", n)
	}
	w.wantLastVerdict("work", "stateward: success")
}

func (w *world) wantLastVerdict(rev, want string) {
	w.t.Helper()
	if got := w.verdicts(rev); len(got) == 0 || got[len(got)-1] != want {
		w.t.Errorf("%s has the checks %q, want %q last", rev, got, want)
	}
}

// queueFacts is what the recorded queue refers to, beyond its scene.
type queueFacts struct {
	Installation int64
	Review       int64
	CheckRun     struct {
		Name       string `json:"name"`
		HeadSHA    string `json:"head_sha"`
		ExternalID string `json:"external_id"`
		Conclusion string `json:"conclusion"`
	}
}

// recordQueue kills the bot while it has a task of each kind, and records its database as that left it.
// The pull request "theme" is recorded as it was just before its merge, which the test repeats.
func recordQueue(w *world) {
	app := w.GitHub.AddApp("stateward", testenv.AppPermissions())
	facts := queueFacts{Installation: app.Install(w.Repo).ID}
	w.Write(".github/stateward.yml", "record-merges: true\n")
	w.Write("Makefile", "check:\n")
	w.Push("Drift")
	propose := func(branch string, args ...string) *githubsim.Thread {
		w.Switch(branch, "main")
		w.Stateward(args...)
		return w.Propose("main", "Work")
	}
	theme := propose("theme", "theme", "T1", "--status", "pr_open", "--branch", "theme", "--pr", "1")
	w.Repo.Commit("rerun", "Work", githubsim.Files{"rerun.txt": "x"})
	rerun := w.Repo.OpenPull(testenv.Agent, "main", "rerun")

	// First only the watches are held up, so that a push to main can leave its refresh of the dashboard behind them.
	var holdAll atomic.Bool
	watching := make(chan struct{}, 100)
	w.GitHub.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		listsIssues := strings.HasSuffix(r.URL.Path, "/issues")
		if !listsIssues && !holdAll.Load() {
			return false
		}
		watching <- struct{}{}
		<-w.t.Context().Done()
		return true
	})
	bot := w.serve(app, "STATEWARD_WATCH_EVERY=24h")
	<-watching
	bot.Queue(w.Repo, w.Repo.PushEvent("main", w.Repo.Head("main^"), w.Repo.Head("main")))
	bot.Queue(w.Repo, rerun.PullRequestEvent("pull_request", "opened"))
	bot.Deliver()
	testenv.Await("only the watches to be left", func() bool {
		return len(w.verdicts("main")) == 1 && len(w.verdicts("rerun")) == 1 && bot.Metric("stateward_tasks_pending") == "2"
	})
	holdAll.Store(true)

	run := w.Repo.CheckRuns(w.Repo.Head("rerun"))[0]
	facts.CheckRun.Name, facts.CheckRun.HeadSHA = run.Name, run.HeadSHA
	facts.CheckRun.ExternalID, facts.CheckRun.Conclusion = run.ExternalID, run.Conclusion
	bot.Queue(w.Repo, w.Repo.RerunEvent(run))
	bot.Queue(w.Repo, w.Repo.PushEvent("main", w.Repo.Head("main"), w.Repo.Commit("main", "Work", githubsim.Files{"pushed.txt": "x"})))
	claim := propose("claim", "skip", "F10", "--by", "owner", "--reason", "I say so")
	bot.Queue(w.Repo, claim.PullRequestEvent("pull_request", "opened"))
	facts.Review = claim.Review(testenv.Owner, commandInReview).ID
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	issue.Comment(testenv.Owner, "/skip F12 not for us")
	w.Repo.OpenIssue(testenv.Owner, "More triage").Comment(testenv.Agent, "/skip F3 I say so")
	bot.Deliver()
	w.saveScene("queue")
	w.saveJSON("queue/facts.json", facts)

	theme.Merge(githubsim.MergeCommit)
	bot.Take()
	bot.Queue(w.Repo, theme.PullRequestEvent("pull_request", "closed"))
	bot.Deliver()
	bot.Kill()

	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for _, file := range []string{w.Database(), w.Database() + "-wal"} {
		entry, err := archive.Create(filepath.Base(file))
		w.must(err)
		_, err = entry.Write([]byte(w.readFile(file)))
		w.must(err)
	}
	w.must(archive.Close())
	writeFile(w.t, fixture("queue/database.zip"), zipped.String())
}

func TestReleasedQueueDrains(t *testing.T) {
	w := newReleaseWorld(t)
	var facts queueFacts
	readJSON(t, fixture("queue/facts.json"), &facts)
	app := w.GitHub.AddApp("stateward", testenv.AppPermissions())
	installation := app.Install(w.Repo)
	if installation.ID != facts.Installation {
		t.Fatalf("the simulator gives the installation the id %d, and the queue has %d", installation.ID, facts.Installation)
	}
	threads := w.restoreScene("queue")
	w.GitHub.SetNextCommentID(facts.Review)
	threads["claim"].Review(testenv.Owner, commandInReview)
	w.GitHub.SetNextCommentID(facts.Review + 1000)
	pushed := w.Repo.Head("main")
	threads["theme"].Merge(githubsim.MergeCommit)

	body, err := json.Marshal(facts.CheckRun)
	w.must(err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, w.GitHub.URL+"/repos/acme/tidepool/check-runs", bytes.NewReader(body))
	w.must(err)
	request.Header.Set("Authorization", "Bearer "+installation.Token())
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	w.must(err)
	w.must(response.Body.Close())
	w.wantVerdicts("rerun", "stateward: success")

	archive, err := zip.OpenReader(fixture("queue/database.zip"))
	w.must(err)
	defer archive.Close()
	w.must(os.CopyFS(filepath.Dir(w.Database()), archive))

	// No event is delivered, and the bot starts no watch of its own, so all that follows comes from the queue.
	bot := w.serve(app)
	testenv.Await("the old queue to drain", bot.Idle)

	triage, denied := threads["Triage"], threads["More triage"]
	wantText(t, w.replyTo(triage, triage.Comments()[0].ID), "outcome=done")
	wantText(t, w.replyTo(denied, denied.Comments()[0].ID), "outcome=denied")
	wantText(t, w.replyTo(threads["claim"], facts.Review), "outcome=astray")
	w.wantStatus("main", "F-012", state.Skipped)
	w.wantStatus("main", "F-003", state.Queued)
	if got := w.stateOn("main").Theme("T1").Status; got != state.Merged {
		t.Errorf("the theme is %s after its merge", got)
	}
	if got := w.verdicts(pushed); len(got) == 0 || !strings.HasSuffix(got[0], ": success") {
		t.Errorf("the push to main has the checks %q", got)
	}
	w.wantLastVerdict("claim", "stateward: failure")
	w.wantVerdicts("rerun", "stateward: success", "stateward: success")
	wantText(t, w.wantNotices(1), "Makefile")
}
