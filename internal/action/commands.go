package action

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/checkrun"
	"github.com/stateward/stateward/internal/github/dispatch"
	"github.com/stateward/stateward/internal/github/repo"
)

// patience is how long to wait for a check that is still running, in order to run it again.
const patience = 30 * time.Second

// reach is how far back a run looks for comments whose own runs have not answered them.
const reach = time.Hour

// answer carries out the commands of a comment, and of those before it that still wait.
func (j *job) answer(ctx context.Context) error {
	event, err := dispatch.ParseEvent(j.event, j.payload)
	switch {
	case err != nil:
		return err
	case !event.Addressed(command.NewLanguage(j.Formats(config.Config{}), false)):
		return j.pass("There is no new command for stateward here.")
	case j.token == "":
		return misuse("commands need a token; leave the input token at its default")
	}
	s, err := j.openSite(ctx)
	if err != nil {
		return err
	}
	desk := j.desk(ctx, s)
	if err := desk.Handle(ctx, event)[0]; err != nil {
		return errors.Join(err, dispatch.Apologize(ctx, s.Client, desk.Self, event, err, false))
	}
	return j.pass("The comment has been dealt with; any reply is in its thread.")
}

// record writes the merge of a pull request into the state. The number is 0 if it was only closed.
func (j *job) record(ctx context.Context, merged int) error {
	if merged == 0 {
		return j.pass("The pull request was not merged, so there is nothing to record.")
	}
	s, err := j.openSite(ctx)
	if err != nil {
		return err
	}
	switch recorded, err := j.desk(ctx, s).Record(ctx, merged); {
	case err != nil:
		return err
	case recorded:
		return j.pass("The merge is recorded.")
	case !s.Config.RecordMerges:
		return j.pass("Merges are not recorded here; that takes `record-merges: true`.")
	}
	return j.pass("No theme waits for this merge.")
}

func (j *job) desk(ctx context.Context, s *repo.Repo) *dispatch.Dispatcher {
	reviewer, workflow := checkrun.Checker{Repo: s, FailOn: j.failOn}, j.workflowPath()
	publish := func(ctx context.Context, pull api.Pull) error {
		return reviewer.Publish(ctx, checkrun.Target{Kind: checkrun.PullRequest, Pull: pull.Number, SHA: pull.HeadSHA})
	}
	self := s.Self(ctx)
	return &dispatch.Dispatcher{
		Repo:  s,
		Now:   j.Now,
		Self:  self,
		Reach: reach,
		Installed: func(ctx context.Context) (time.Time, error) {
			if workflow == "" {
				return time.Time{}, nil
			}
			return s.ArrivedAt(ctx, workflow)
		},
		Recheck: func(ctx context.Context, pull api.Pull) (bool, error) {
			if again, err := reviewer.Rerun(ctx, pull, workflow, patience); again && err == nil {
				return true, nil
			}
			return true, publish(ctx, pull)
		},
		// What GITHUB_TOKEN pushes starts no workflow, so the new head would have no check.
		Committed: publish,
		Changed:   func(ctx context.Context) error { j.refresh(ctx, s, self); return nil },
	}
}

// workflowPath returns the running workflow's file, from owner/repo/path@ref.
func (j *job) workflowPath() string {
	name, _, _ := strings.Cut(j.Getenv("GITHUB_WORKFLOW_REF"), "@")
	return strings.TrimPrefix(name, j.Getenv("GITHUB_REPOSITORY")+"/")
}
