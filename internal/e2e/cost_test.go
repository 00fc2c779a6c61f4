package e2e

import (
	"fmt"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// The repository has a multi-select custom property, which is in every answer that describes it.
func TestTheAppSpendsLittleUntilThereIsAState(t *testing.T) {
	w := newWorld(t)
	repo := w.GitHub.AddRepo("acme/plain", githubsim.RepoOptions{Private: true})
	repo.SetProperty("teams", "red", "blue")
	repo.Commit("main", "Start", githubsim.Files{"src/a.go": ""})
	bot := w.startBot(testenv.AppPermissions())
	bot.Install(repo)
	push := func(branch string, files githubsim.Files) (requests int) {
		from, before := repo.Head("main"), len(w.GitHub.Requests())
		bot.Queue(repo, repo.PushEvent(branch, from, repo.Commit(branch, "Work", files)))
		bot.Settle()
		return len(w.GitHub.Requests()) - before
	}
	push("main", githubsim.Files{"src/b.go": ""})
	for _, branch := range []string{"main", "work"} {
		if requests := push(branch, githubsim.Files{"src/" + branch + ".go": ""}); requests > 3 {
			t.Errorf("a push to %s took %d requests", branch, requests)
		}
	}

	// Both the arrival of a state and its removal are checked. The state fails for lack of its report.
	push("main", githubsim.Files{testenv.StatePath: w.Read(testenv.StatePath)})
	withState := repo.Head("main")
	removal := repo.Git("-c", "user.name=a", "-c", "user.email=a@example.com", "commit-tree", "-m", "Remove", "-p", "main", "main~^{tree}")
	repo.Git("update-ref", "refs/heads/main", removal)
	bot.Queue(repo, repo.PushEvent("main", withState, removal))
	bot.Settle()
	for _, commit := range []string{withState, removal} {
		if runs := repo.CheckRuns(commit); len(runs) != 1 || runs[0].Conclusion != "failure" {
			t.Errorf("the checks of %s are %+v", commit, runs)
		}
	}
}

func TestEveryFormatReadsItsFilesTogether(t *testing.T) {
	w := newWorld(t)
	for _, example := range []string{"andon", "odd", "runs"} {
		w.adopt(example)
	}
	before, after := githubsim.Files{}, githubsim.Files{}
	for i := range 60 { // Any of these could be an ODD state file.
		page := fmt.Sprintf("manual/%d/page.md", i)
		before[page], after[page] = fmt.Sprintln("Old", i), fmt.Sprintln("New", i)
	}
	w.Repo.Commit("main", "Write", before)
	w.Repo.Commit("work", "Rewrite", after)
	wantPass(t, w.Check(w.Repo.OpenPull(testenv.Agent, "main", "work")))
	if requests := w.GitHub.Requests(); len(requests) > 16 {
		t.Errorf("the check made %d requests: %v", len(requests), requests)
	}
}

func TestACommandCostsNoMoreInABusyRepository(t *testing.T) {
	w := newWorld(t)
	for range 300 {
		w.Repo.OpenIssue("github-actions[bot]", "The nightly build failed").Close()
	}
	for i := range 8 {
		branch := fmt.Sprint("work-", i)
		w.Repo.Commit(branch, "Work", githubsim.Files{branch: ""})
		w.Repo.OpenPull(testenv.Agent, "main", branch)
	}
	w.say(w.Repo.OpenIssue(testenv.Owner, "Triage"), testenv.Owner, "/skip F3 no")
	if requests := w.GitHub.Requests(); len(requests) > 18 {
		t.Errorf("the command made %d requests: %v", len(requests), requests)
	}
}
