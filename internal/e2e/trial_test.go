package e2e

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/internal/testenv/githubsim/runner"
	"github.com/stateward/stateward/internal/trial"
	"github.com/stateward/stateward/state"
)

// useNewRepo makes a new repository the world's, and returns a trial in it with the token that the docs ask for.
func (w *world) useNewRepo(name string, files githubsim.Files) trial.Trial {
	w.Repo = w.GitHub.AddRepo(name, githubsim.RepoOptions{Private: true})
	w.Repo.Grant(testenv.Owner, "admin")
	if files != nil {
		w.Repo.Commit("main", "Start", files)
	}
	token := w.Repo.PersonalToken(testenv.Owner, githubsim.Permissions{
		"contents": "write", "workflows": "write", "pull_requests": "write", "actions": "read",
	})
	return trial.Trial{
		Host: api.Host{API: w.GitHub.URL, Token: token, Transport: http.DefaultTransport},
		Repo: name, Action: "acme/stateward@v1.0.0", CLI: w.Path("stateward"), Example: w.Example(), Log: io.Discard,
	}
}

// playActions returns a function that runs one job which GitHub Actions would have started for the newest pull request.
// It fails if there is none, since the trial would then wait in vain.
func (w *world) playActions() func(context.Context) error {
	checks := map[int]*githubsim.WorkflowRun{}
	seen := map[int64]bool{}
	return func(context.Context) error {
		threads := w.Repo.Threads()
		pull := threads[len(threads)-1]
		if checks[pull.Number] == nil {
			_, head := pull.Branches()
			checks[pull.Number] = w.Repo.AddWorkflowRun(testenv.CheckWorkflow, "pull_request", head, "queued", "")
		}
		if check := checks[pull.Number]; check.Status() == "queued" {
			conclusion := "success"
			if w.Check(pull).ExitCode != 0 {
				conclusion = "failure"
			}
			check.Complete(conclusion)
			return nil
		}

		var workflow struct{ Jobs map[string]workflowJob }
		text, _ := w.Repo.File("main", testenv.CommandsWorkflow)
		w.must(yaml.Unmarshal([]byte(text), &workflow))
		starts, err := runner.ParseCondition(workflow.Jobs["stateward-commands"].If)
		w.must(err)
		for _, c := range pull.Comments() {
			if c.Author == testenv.Owner && !seen[c.ID] && starts(map[string]string{"github.event.comment.body": c.Body}) {
				seen[c.ID] = true
				w.Run(w.Job(c.Event("created")))
				return nil
			}
		}
		return errors.New("no job is left to run")
	}
}

func TestTheTrial(t *testing.T) {
	w := newWorld(t)
	var log strings.Builder
	try := w.useNewRepo("acme/Scratch-1", githubsim.Files{"README.md": "# Scratch\n"})
	try.Log, try.Pause = &log, w.playActions()
	w.must(try.Run(t.Context()))
	wantText(t, log.String(), "/pull/1", "The check failed", "ran again, and passed", "`/skip` was committed")
	_, head := w.Repo.Threads()[0].Branches()
	w.wantStatus(head, "F-008", state.Skipped)
	w.wantStatus(head, "F-012", state.Skipped)

	// The repository serves again. This time the Action may not run the check again, and the trial says where it stopped.
	w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		isRerun := strings.HasSuffix(r.URL.Path, "/rerun")
		if isRerun {
			http.Error(rw, `{"message": "Resource not accessible by integration"}`, http.StatusForbidden)
		}
		return isRerun
	})
	err := try.Run(t.Context())
	if err == nil {
		t.Fatal("the trial passed although the check did not run again")
	}
	wantText(t, err.Error(), "waiting for attempt 2 at the check", "/pull/2")
}

func TestTheTrialRefusesWhatIsNoScratchRepository(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct {
		name  string
		files githubsim.Files
		want  string
	}{
		{"scratch/shop", githubsim.Files{"README.md": ""}, `"scratch" in its name`},
		{"acme/scratch-pad", githubsim.Files{"README.md": "", "src/pad.go": ""}, `holds "src/pad.go"`},
		{"acme/scratch-build", githubsim.Files{"Makefile": ""}, `holds "Makefile"`},
		{"acme/scratch-used", githubsim.Files{".stateward-trial": "", "Makefile": "", "notes.md": ""}, `holds "notes.md"`},
		{"acme/scratch-empty", nil, "needs a first commit"},
	} {
		err := w.useNewRepo(c.name, c.files).Run(t.Context())
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", c.name, err)
		}
	}
	if slices.ContainsFunc(w.GitHub.Requests(), func(r githubsim.Request) bool { return r.Writes }) {
		t.Error("the trial wrote something")
	}
}
