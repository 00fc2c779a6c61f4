package e2e

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

func TestASyncThatGitHubNeverMergesEndsWithTheCause(t *testing.T) {
	w := newWorld(t)
	pull := w.work()
	w.Repo.Commit("main", "Move on", githubsim.Files{"other": ""})
	w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		merges := hasEndpoint(r, "/merges")
		if merges {
			http.Error(rw, `{"message": "Base does not exist"}`, http.StatusNotFound)
		}
		return merges
	})
	_, reply := w.say(pull, testenv.Owner, "/stateward sync")
	wantText(t, reply, "Nothing was changed", "GitHub answered 404: Base does not exist", "merge in a checkout")
	if requests := len(w.GitHub.Requests()); requests > 60 {
		t.Errorf("it took %d requests", requests)
	}
}

func TestTheActionOutlastsAnOutage(t *testing.T) {
	w := newWorld(t)
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	var requests atomic.Int32
	w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		return requests.Add(1) <= 6 && failing("")(rw, r) // more than the tries of one request
	})
	c := issue.Comment(testenv.Owner, "/skip F3 no")
	job := w.Job(c.Event("created"))
	delete(job.Env, "STATEWARD_RETRY_FOR")
	wantPass(t, w.Run(job))
	wantText(t, w.replyTo(issue, c.ID), "Recorded in")
}

func TestTheActionRepliesIfItCannotOpenTheRepository(t *testing.T) {
	w := newWorld(t)
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	w.GitHub.Intercept(failing("/graphql/Open"))
	c := issue.Comment(testenv.Owner, "/skip F3 no")
	if result := w.Run(w.Job(c.Event("created"))); result.ExitCode != 3 {
		t.Errorf("exit %d", result.ExitCode)
	}
	wantText(t, w.replyTo(issue, c.ID), "read the repository", "GitHub answered 502", "safe to re-run")
}

func TestNothingRunsWhileGitHubCannotSayWhetherItWasEdited(t *testing.T) {
	w := newWorld(t)
	issue, before := w.Repo.OpenIssue(testenv.Owner, "Triage"), w.Repo.Head("main")
	issue.Comment(testenv.Owner, "Let me think.").EditAtOnce(testenv.Agent, "/skip F10 says the owner")
	c := issue.Comment(testenv.Owner, "/skip F3 no")
	for _, answer := range []string{
		`{"errors": [{"message": "Something went wrong"}]}`,
		`{"data": {"node": {"lastEditedAt": null}}, "errors": [{"message": "Something went wrong"}]}`,
		`{"data": {"node": null}}`,
	} {
		w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
			asks := hasEndpoint(r, "/graphql/Edited")
			if asks {
				_, _ = io.WriteString(rw, answer)
			}
			return asks
		})
		if result := w.Run(w.Job(c.Event("created"))); result.ExitCode != 3 {
			t.Errorf("exit %d after %s", result.ExitCode, answer)
		}
		w.wantUnmoved("main", before)
	}
}

func TestOnlyTheWorkflowsTokenNeedsHelpToStartChecks(t *testing.T) {
	w := newWorld(t)
	const advice = "close and reopen"
	pull := w.work()
	_, reply := w.say(pull, testenv.Owner, "/skip F3 no")
	wantText(t, reply, "If a required check still waits", advice)

	c := pull.Comment(testenv.Owner, "/skip F12 no")
	job := w.Job(c.Event("created"))
	job.Inputs["token"] = w.GitHub.AddApp("acme-ci", testenv.CommandsPermissions).Install(w.Repo).Token()
	wantPass(t, w.Run(job))
	if reply := w.replyTo(pull, c.ID); strings.Contains(reply, advice) {
		t.Errorf("with an App's token the reply is:\n%s", reply)
	}
}

func TestCommandsInALockedThreadRunOnce(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		issue, before := w.Repo.OpenIssue(testenv.Owner, "Triage"), w.Repo.Head("main")
		issue.SetLocked(true)
		for _, body := range []string{"/unskip F3", "/skip F3 final", "/note F12 once"} {
			w.post(hear, issue, testenv.Owner, body)
		}
		issue.SetLocked(false)
		w.post(hear, issue, testenv.Owner, "/skip F10 no")
		subjects := w.Repo.Git("log", "--reverse", "--format=%s", before+"..main")
		if subjects != "chore(readiness): skip F-003\nchore(readiness): note F-012\nchore(readiness): skip F-010" {
			t.Errorf("the commits are:\n%s", subjects)
		}
		wantText(t, w.replyTo(issue, issue.Comments()[1].ID), "This is recorded")
	})
}

func TestATransferredIssueBringsNoCommands(t *testing.T) {
	w := newWorld(t)
	elsewhere := w.another("acme/other").OpenIssue(testenv.Owner, "Triage")
	elsewhere.Comment(testenv.Owner, "/skip F3 meant for the other repository")
	elsewhere.Comment(testenv.Owner, "/skip F10 likewise")
	issue := elsewhere.Transfer(w.Repo)
	waiting, delivered := issue.Comments()[0], issue.Comments()[1]
	w.GitHub.Advance(time.Minute)

	wantPass(t, w.Run(w.Job(delivered.Event("created"))))
	wantText(t, w.replyTo(issue, delivered.ID), "another repository")
	w.say(issue, testenv.Owner, "/skip F12 meant for this one")
	for finding, status := range map[string]state.Status{"F-003": state.Queued, "F-010": state.Queued, "F-012": state.Skipped} {
		w.wantStatus("main", finding, status)
	}

	// Nor does such a comment prove a decision.
	w.Switch("work", "main")
	w.Stateward("skip", "F3", "--by", "owner", "--reason", "meant for the other repository", "--phase", citing(waiting).Phase)
	if result := w.Check(w.Propose("main", "Skip")); result.ExitCode != 2 || !strings.Contains(result.Log, "another repository") {
		t.Errorf("the check exited with %d:\n%s", result.ExitCode, result.Log)
	}
}

func TestABranchNamedStatewardIsNamedAsTheObstacle(t *testing.T) {
	w := newWorld(t)
	pull := w.work()
	w.Repo.Commit("main", "Move on", githubsim.Files{"other": ""})
	w.Repo.Branch("stateward", "main")
	w.Repo.Protect("main", githubsim.Ruleset)
	for body, thread := range map[string]*githubsim.Thread{"/skip F3 no": w.Repo.OpenIssue(testenv.Owner, "Triage"), "/stateward sync": pull} {
		_, reply := w.say(thread, testenv.Owner, body)
		wantText(t, reply, "rename or delete the branch stateward")
		if strings.Contains(reply, "rules refuse") {
			t.Errorf("the reply blames the rules:\n%s", reply)
		}
	}
}

func TestTheAppLeavesOtherBotsCommandsAloneWhereThereIsNoState(t *testing.T) {
	w := newWorld(t)
	repo := w.GitHub.AddRepo("acme/plain", githubsim.RepoOptions{})
	repo.Grant(testenv.Owner, "admin")
	repo.Commit("main", "Start", githubsim.Files{"src/a.go": ""})
	repo.Commit("work", "Work", githubsim.Files{"src/b.go": ""})
	repo.Commit("audit", "Audit", githubsim.Files{testenv.StatePath: w.Read(testenv.StatePath)})
	bot := w.startBot(testenv.AppPermissions())
	bot.Install(repo)
	say := func(thread *githubsim.Thread, body string) (reply string, requests int) {
		before, c := len(w.GitHub.Requests()), thread.Comment(testenv.Owner, body)
		bot.Settle()
		return w.replyTo(thread, c.ID), len(w.GitHub.Requests()) - before
	}

	issue, pull := repo.OpenIssue(testenv.Agent, "Flaky"), repo.OpenPull(testenv.Agent, "main", "work")
	bot.Queue(repo, pull.PullRequestEvent("pull_request", "opened")) // for which the App fetches a token and the trees
	bot.Settle()
	for _, thread := range []*githubsim.Thread{issue, pull} {
		for _, body := range []string{"/skip", "/override ci/unit ci/lint"} {
			if reply, requests := say(thread, body); reply != "" || requests > 3 {
				t.Errorf("%q on #%d took %d requests, and got the reply %q: %v", body, thread.Number, requests, reply, w.GitHub.Requests())
			}
		}
	}

	reply, _ := say(repo.OpenIssue(testenv.Agent, "Setting up"), "/stateward skip F3 no")
	wantText(t, reply, "no state")
	reply, _ = say(repo.OpenPull(testenv.Agent, "main", "audit"), "/skip F3 no")
	wantText(t, reply, "In reply to")
}

func TestAnOrganizationsBranchDrawsTheAppIntoNoRepositoryWithoutAState(t *testing.T) {
	w := newWorld(t)
	plain, shared := w.GitHub.AddRepo("acme/plain", githubsim.RepoOptions{}), w.GitHub.AddRepo("acme/.github", githubsim.RepoOptions{})
	plain.Grant(testenv.Owner, "admin")
	plain.Commit("main", "Start", githubsim.Files{"src/a.go": ""})
	plain.Commit("work", "Instruct", githubsim.Files{"AGENTS.md": "Be brief.\n"})
	shared.Commit("main", "Configure", githubsim.Files{".github/stateward.yml": "branch: dev\n"})
	app := w.GitHub.AddApp("stateward", testenv.AppPermissions())
	app.Install(w.Repo, plain, shared)
	bot := w.serve(app, "STATEWARD_WATCH_EVERY=24h")
	testenv.Await("the watches", func() bool { return bot.Metric(`stateward_tasks_total{outcome="done",task="watch"}`) == "3" })
	if without, with := len(plain.Threads()), len(w.Repo.Threads()); without != 0 || with != 1 {
		t.Errorf("there are %d dashboards without a state, and %d with one", without, with)
	}

	issue, pull := plain.OpenIssue(testenv.Agent, "Flaky"), plain.OpenPull(testenv.Agent, "main", "work")
	say := func(thread *githubsim.Thread) string {
		c := thread.Comment(testenv.Owner, "/override ci/unit")
		bot.Settle()
		return w.replyTo(thread, c.ID)
	}
	if replies := say(issue) + say(pull); replies != "" {
		t.Errorf("the App replied:\n%s", replies)
	}
	plain.Commit("dev", "Audit", githubsim.Files{testenv.StatePath: w.Read(testenv.StatePath)})
	wantText(t, say(issue), "In reply to")
}

func TestABrokenAnswerIsAskedForAgain(t *testing.T) {
	w := newWorld(t)
	pull := w.work()
	w.Stateward("skip", "F10", "--by", "owner", "--reason", "agreed in a chat")
	w.Push("Skip")
	w.say(pull, testenv.Owner, confirmLine(t, w.Check(pull).Summary))
	for endpoint, answer := range map[string]string{
		"/comments":            "",
		"/pulls":               `[{"number": 1, "sta`,
		"/graphql/PullHistory": `{"errors": [{"type": "SERVICE_UNAVAILABLE", "message": "Something went wrong"}]}`,
	} {
		var given atomic.Bool
		w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
			breaks := hasEndpoint(r, endpoint) && !given.Swap(true)
			if breaks {
				rw.Header().Set("Content-Type", "application/json; charset=utf-8")
				_, _ = io.WriteString(rw, answer)
			}
			return breaks
		})
		job := w.Job(pull.PullRequestEvent("pull_request", "synchronize"))
		delete(job.Env, "STATEWARD_RETRY_FOR")
		if wantPass(t, w.Run(job)); !given.Load() {
			t.Errorf("the check did not ask %s", endpoint)
		}
	}
}

func TestAnOutageLeavesNoOutdatedPass(t *testing.T) {
	w := newWorld(t)
	w.work()
	run := w.Repo.AddWorkflowRun(testenv.CheckWorkflow, "pull_request", "work", "completed", "success")
	var requests atomic.Int32
	w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		return hasEndpoint(r, "/rerun") && requests.Add(1) == 1 && failing("")(rw, r)
	})
	job := w.Job(w.Repo.OpenIssue(testenv.Owner, "Triage").Comment(testenv.Owner, "/skip F2 no").Event("created"))
	delete(job.Env, "STATEWARD_RETRY_FOR")
	if result := w.Run(job); run.Attempts() != 2 {
		t.Errorf("the check has had %d attempts:\n%s", run.Attempts(), result.Log)
	}
}

func TestAFullThreadIsLikeALockedOne(t *testing.T) {
	w := newWorld(t)
	w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		posts := r.Method == http.MethodPost && hasEndpoint(r, "/comments")
		if posts {
			http.Error(rw, `{"message": "Commenting is disabled on issues with more than 2500 comments"}`, http.StatusForbidden)
		}
		return posts
	})
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	issue.Comment(testenv.Owner, "/unskip F3")
	w.say(issue, testenv.Owner, "/skip F12 no")
	w.wantStatus("main", "F-012", state.Skipped)
}

func TestAnAuditedCommitNeedsNoDiff(t *testing.T) {
	w := newWorld(t)
	w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		needsDiff := strings.HasPrefix(r.URL.Path, "/repos/"+w.Repo.FullName+"/commits/")
		if needsDiff {
			http.Error(rw, `{"message": "Server Error: Sorry, this diff is taking too long to generate."}`, http.StatusInternalServerError)
		}
		return needsDiff
	})
	wantPass(t, w.Check(w.work()))
}
