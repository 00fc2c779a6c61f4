package e2e

import (
	"net/http"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/internal/testenv/githubsim/runner"
	"github.com/stateward/stateward/state"
)

// tell has the bot hear of an event, and waits for its work.
func (w *world) tell(bot *testenv.Bot, event githubsim.Event) {
	bot.Queue(w.Repo, event)
	bot.Settle()
}

// verdicts returns "name: conclusion" for each check run of a commit, oldest first.
func (w *world) verdicts(rev string) (verdicts []string) {
	for _, run := range w.Repo.CheckRuns(w.Repo.Head(rev)) {
		verdicts = append(verdicts, run.Name+": "+run.Conclusion)
	}
	return verdicts
}

func (w *world) wantVerdicts(rev string, want ...string) {
	w.t.Helper()
	if got := w.verdicts(rev); !slices.Equal(got, want) {
		w.t.Fatalf("%s has the checks %q, want %q", rev, got, want)
	}
}

func TestAppPublishesWhatTheActionFinds(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(testenv.AppPermissions())
	w.Switch("work", "main")
	w.edit(dropLastEntry)
	w.Write("Makefile", "check:\n")
	pull := w.Propose("main", "Tidy")
	head, queued := w.Repo.Head("work"), pull.Enqueue()

	for _, tt := range []struct {
		event     githubsim.Event
		sha, name string
	}{
		{pull.PullRequestEvent("pull_request", "opened"), head, "stateward"},
		{w.Repo.PushEvent("work", "", "work"), head, "stateward (push)"},
		{queued, queued.SHA, "stateward"},
	} {
		w.tell(bot, tt.event)
		runs, action := w.Repo.CheckRuns(tt.sha), w.Run(w.Job(tt.event))
		run := runs[len(runs)-1]
		var annotations []runner.Annotation
		for _, a := range run.Annotations {
			level := map[string]string{"failure": "error", "warning": "warning", "notice": "notice"}[a.Level]
			annotations = append(annotations, runner.Annotation{Level: level, File: a.Path, Line: a.StartLine, Title: a.Title, Message: a.Message})
		}
		if diff := cmp.Diff(action.Annotations, annotations) + cmp.Diff(action.Summary, run.Summary); diff != "" || run.Name != tt.name || run.Conclusion != "failure" {
			t.Errorf("on %s it published %s: %s (-Action +App):\n%s", tt.event.Name, run.Name, run.Conclusion, diff)
		}
	}

	w.tell(bot, w.Repo.RerunEvent(w.Repo.CheckRuns(queued.SHA)[0]))
	w.wantVerdicts(queued.SHA, "stateward: failure", "stateward: failure")
	w.tell(bot, w.Repo.RerunSuiteEvent(bot.App, head))
	if got := slices.Compact(slices.Sorted(slices.Values(w.verdicts(head)[2:]))); !slices.Equal(got, []string{"stateward (push): failure", "stateward: failure"}) {
		t.Errorf("running all checks again gave %q", got)
	}
}

func TestAppsCheckFollowsTheProof(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(testenv.AppPermissions(), "STATEWARD_GIVE_UP_AFTER=1ms")
	w.Switch("work", "main")
	w.Stateward("skip", "F12", "--by", "owner", "--reason", "not for us")
	pull := w.Propose("main", "Skip")
	w.tell(bot, pull.PullRequestEvent("pull_request", "opened"))
	c := pull.Comment(testenv.Owner, confirmLine(t, w.Repo.CheckRuns(w.Repo.Head("work"))[0].Summary))
	bot.Settle()
	wantText(t, w.replyTo(pull, c.ID), "Confirmed 1 decision")
	c.Delete()
	bot.Settle()
	c = pull.Comment(testenv.Owner, c.Body)
	bot.Settle()

	// A pass does not outlive its proof, even if the check cannot finish.
	w.GitHub.Intercept(failing("/comments"))
	c.Delete()
	bot.Settle()
	w.wantVerdicts("work", "stateward: failure", "stateward: success", "stateward: failure", "stateward: success", "stateward: failure")
	run := w.Repo.CheckRuns(w.Repo.Head("work"))[4]
	wantText(t, run.Summary, "GitHub answered 502")
	w.GitHub.Intercept(nil)
	w.tell(bot, w.Repo.RerunEvent(run))
	wantText(t, w.Repo.CheckRuns(w.Repo.Head("work"))[5].Summary, "/confirm")
}

func TestAPassForOneBaseDoesNotStandForAnother(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(testenv.AppPermissions())
	w.Switch("work", "main")
	w.Stateward("skip", "F12", "--by", "owner", "--reason", "forged")
	w.Repo.Branch("mine", w.Push("Forge"))
	decoy := w.Propose("mine", "Nothing to see")
	arrived, release := w.stall(http.MethodPost, "/check-runs")
	bot.Queue(w.Repo, decoy.PullRequestEvent("pull_request", "opened"))
	bot.Deliver()
	<-arrived
	twin := w.Repo.OpenPull(testenv.Agent, "main", "work")
	bot.Queue(w.Repo, twin.PullRequestEvent("pull_request", "opened"))
	bot.Deliver()
	w.Repo.OpenIssue(testenv.Owner, "Meanwhile").Comment(testenv.Owner, "/stateward status")
	bot.Deliver()
	testenv.Await("later work", func() bool { return bot.Metric(`stateward_tasks_total{outcome="done",task="command"}`) != "" })
	release()
	bot.Settle()

	twin.Close()
	decoy.Retarget("main")
	w.tell(bot, decoy.PullRequestEvent("pull_request", "edited"))
	w.wantVerdicts("work", "stateward: success", "stateward: failure", "stateward: failure")
}

func TestSlowResultDoesNotStandForANewerHead(t *testing.T) {
	w := newWorld(t)
	bot, pull := w.startBot(testenv.AppPermissions()), w.work()
	old, stale := w.Repo.Head("work"), pull.PullRequestEvent("pull_request", "opened")
	arrived, release := w.stall(http.MethodPost, "/check-runs")
	bot.Queue(w.Repo, stale)
	bot.Deliver()
	<-arrived

	w.Stateward("skip", "F12", "--by", "owner", "--reason", "forged")
	w.Push("Forge")
	bot.Queue(w.Repo, pull.PullRequestEvent("pull_request", "synchronize"))
	bot.Deliver()
	release()
	bot.Settle()
	w.tell(bot, stale)
	w.wantVerdicts(old, "stateward: success", "stateward: success")
	if got := w.verdicts("work"); len(got) == 0 || slices.Contains(got, "stateward: success") {
		t.Errorf("the new head has the checks %q", got)
	}
}

func TestAppIsSilentWithoutAState(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(testenv.AppPermissions())
	w.remove("docs")
	w.Push("Forget the audit")
	w.Repo.Commit("work", "Work", githubsim.Files{"x": "x"})
	pull := w.Repo.OpenPull(testenv.Agent, "main", "work")
	w.tell(bot, pull.PullRequestEvent("pull_request", "opened"))
	w.tell(bot, w.Repo.PushEvent("work", "", "work"))
	if w.wantVerdicts("work"); bot.Metric(`stateward_tasks_total{outcome="done",task="check"}`) != "2" {
		t.Error("the events were not looked at")
	}

	// A branch that is only older than the state needs its check.
	w.Git("checkout", "HEAD^", "--", "docs")
	w.Push("Audit")
	w.tell(bot, pull.PullRequestEvent("pull_request", "reopened"))
	w.wantVerdicts("work", "stateward: success")
}

func TestOrganizationsConfiguration(t *testing.T) {
	w := newWorld(t)
	bot, issue := w.startBot(testenv.AppPermissions()), w.Repo.OpenIssue(testenv.Owner, "Triage")
	shared := w.GitHub.AddRepo("acme/.github", githubsim.RepoOptions{Private: true})
	bot.Install(shared)
	say := func(login, body string) string {
		c := issue.Comment(login, body)
		bot.Settle()
		return w.replyTo(issue, c.ID)
	}

	shared.Commit("main", "Configure", githubsim.Files{".github/stateward.yml": "owner: [mia]\n"})
	wantText(t, say(testenv.Owner, "/skip F3 no"), "configuration error", "acme/.github")
	shared.Commit("main", "Mend", githubsim.Files{".github/stateward.yml": "owners: [mia]\n"})
	wantText(t, say("mia", "/skip F12 not for us"), "Recorded in")
	w.configure("") // a file of its own, however empty
	wantText(t, say("mia", "/unskip F12"), "takes admin permission")
	w.wantStatus("main", "F-012", state.Skipped)
}
