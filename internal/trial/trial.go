// Package trial tries the Action from end to end in a scratch repository, as a new owner would.
//
// It commits the example, with the workflows that `stateward setup` writes, to the branch main. It opens a pull request
// that skips a finding in the owner's name, and waits for the check to fail. It posts the /confirm line that the status
// comment offers, and waits for the check to pass. Then it posts a /skip, and waits for the commit.
//
// The trial only plays the person. GitHub starts the workflows, so their conditions and permissions are tried too.
package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
	"github.com/stateward/stateward/state"
)

const (
	baseBranch    = "main" // which the example's state names
	checkWorkflow = ".github/workflows/stateward.yml"
	stateFile     = "docs/agentic-readiness/tidepool-agentic-readiness-state.json"
	maxFile       = 1 << 20

	claimed   = "F-008" // the finding that the pull request skips
	commanded = "F-012" // the finding that the comment skips

	// maxWait is how long one step may take. A job that compiles the Action needs some minutes.
	maxWait = 10 * time.Minute
)

// A Trial says where to try what.
type Trial struct {
	Host   api.Host // with the token of a person who is an admin of Repo
	Repo   string   // OWNER/NAME
	Action string   // the value of `uses`

	CLI     string // the stateward program
	Example string // the folder examples/tidepool

	Log   io.Writer                   // gets a line for each step that has worked
	Pause func(context.Context) error // passes the time between two looks at GitHub
}

// A run is a trial that has opened its repository.
type run struct {
	Trial
	github *api.Client
	pull   *api.Pull
}

// Run returns an error if the repository is no scratch one, or if a step does not work.
// It leaves the pull request open, for a person to look at.
func (t Trial) Run(ctx context.Context) error {
	if t.Host.Token == "" {
		return errors.New("set TRIAL_TOKEN to the token of a person who is an admin of the scratch repository")
	}
	if err := requireScratchName(t.Repo); err != nil {
		return err
	}
	github, err := api.Open(ctx, t.Host, t.Repo)
	if err != nil {
		return err
	}
	r := &run{Trial: t, github: github}
	for _, step := range []func(context.Context) error{r.propose, r.failCheck, r.confirm, r.skip} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// propose sets the repository up, and opens a pull request that skips a finding in the owner's name.
func (r *run) propose(ctx context.Context) error {
	branch := "trial-" + time.Now().UTC().Format("20060102-150405.000")
	setUp, claim, err := r.prepare(ctx, branch)
	if err != nil {
		return err
	}
	tip, err := r.scratchTip(ctx, setUp)
	if err != nil {
		return err
	}
	if tip, err = r.github.Push(ctx, baseBranch, tip, "Set stateward up for a trial", setUp); err != nil {
		return fmt.Errorf("%w; the token must be able to write contents and workflows on %s", err, baseBranch)
	}
	if _, err := r.github.StartBranch(ctx, branch, tip, "Skip a finding in the owner's name", claim); err != nil {
		return err
	}
	if r.pull, err = r.github.OpenPull(ctx, baseBranch, branch, "Try stateward", "This pull request is part of a trial."); err != nil {
		return err
	}
	fmt.Fprintf(r.Log, "- Opened %s, which uses %s.\n", r.pull.URL, r.Action)
	return nil
}

func (r *run) failCheck(ctx context.Context) error {
	if err := r.awaitCheck(ctx, 1, "failure"); err != nil {
		return err
	}
	fmt.Fprintln(r.Log, "- The check failed, as it must for a skip that no owner has confirmed.")
	return nil
}

var confirmLine = regexp.MustCompile(`/confirm [0-9a-f]{24}`)

func (r *run) confirm(ctx context.Context) error {
	var line string
	err := r.await(ctx, "a status comment with a /confirm line", func() (bool, error) {
		comments, err := r.github.Comments(ctx, r.pull.Number)
		for _, c := range comments {
			if c.User.IsBot() && line == "" {
				line = confirmLine.FindString(c.Body)
			}
		}
		return line != "", err
	})
	if err != nil {
		return err
	}
	if err := r.command(ctx, line); err != nil {
		return err
	}
	if err := r.awaitCheck(ctx, 2, "success"); err != nil {
		return err
	}
	fmt.Fprintln(r.Log, "- After `/confirm` the check ran again, and passed.")
	return nil
}

// skip posts its command below another line, so that the workflow's condition must find a line break.
func (r *run) skip(ctx context.Context) error {
	if err := r.command(ctx, "One more.\n/skip "+commanded+" this is a trial"); err != nil {
		return err
	}
	err := r.await(ctx, "the skip to be on the branch", func() (bool, error) {
		head, err := r.github.Branch(ctx, r.pull.Head)
		if err != nil {
			return false, err
		}
		_, data, err := contract.ReadFile(ctx, head, stateFile, maxFile)
		if err != nil {
			return false, err
		}
		s, err := state.Parse(data)
		return err == nil && s.Item(commanded) != nil && s.Item(commanded).Status == state.Skipped, err
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(r.Log, "- `/skip` was committed to the pull request, and answered.")
	return nil
}

// command posts a comment, and waits for the reply that says it was carried out.
func (r *run) command(ctx context.Context, body string) error {
	posted, err := r.github.AddComment(ctx, r.pull.Number, body)
	if err != nil {
		return err
	}
	return r.await(ctx, fmt.Sprintf("the reply to %q", body), func() (bool, error) {
		comments, err := r.github.Comments(ctx, r.pull.Number)
		for _, reply := range receipt.Find(comments) {
			switch {
			case reply.Comment != posted.ID:
			case reply.Status == receipt.Done:
				return true, nil
			default:
				return false, fmt.Errorf("its outcome is %q", reply.Status)
			}
		}
		return false, err
	})
}

// awaitCheck waits for an attempt at the check's workflow to end, which must be with a certain conclusion.
func (r *run) awaitCheck(ctx context.Context, attempt int, conclusion string) error {
	rest, err := r.Host.REST()
	if err != nil {
		return err
	}
	return r.await(ctx, fmt.Sprintf("attempt %d at the check to end in %s", attempt, conclusion), func() (bool, error) {
		request, err := rest.NewRequest(http.MethodGet, "repos/"+r.Repo+"/actions/runs?event=pull_request&head_sha="+r.pull.HeadSHA, nil)
		if err != nil {
			return false, err
		}
		var found struct {
			Runs []struct {
				Path       string `json:"path"`
				Attempt    int    `json:"run_attempt"`
				Status     string `json:"status"`
				Conclusion string `json:"conclusion"`
			} `json:"workflow_runs"`
		}
		if _, err := rest.Do(ctx, request, &found); err != nil {
			return false, err
		}
		for _, w := range found.Runs {
			switch {
			case !strings.HasPrefix(w.Path, checkWorkflow) || w.Attempt < attempt || w.Status != "completed":
			case w.Conclusion == conclusion:
				return true, nil
			default:
				return false, fmt.Errorf("it ended in %q", w.Conclusion)
			}
		}
		return false, nil
	})
}

// await asks until something has happened.
func (r *run) await(ctx context.Context, what string, happened func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	for {
		done, err := happened()
		if err == nil && done {
			return nil
		}
		if err == nil {
			err = r.Pause(ctx)
		}
		if err != nil {
			return fmt.Errorf("waiting for %s: %w; see %s and the repository's workflow runs", what, err, r.pull.URL)
		}
	}
}
