package dispatch

import (
	"context"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/checkrun"
	"github.com/stateward/stateward/render"
)

// A confirmation is what a /confirm covers. The comment itself is the proof,
// so there is nothing to commit: only the check must look again.
type confirmation struct {
	pull      api.Pull
	result    *check.Result
	summaries []string
	unknown   []string // codes that match no decision
}

func (t *thread) confirm(ctx context.Context, codes []string) (*confirmation, error) {
	if !t.isPull {
		return nil, &contract.Refusal{Cause: "a confirmation only counts on the pull request that holds the decisions; post it there"}
	}
	pull, err := t.Repo.Pull(ctx, t.number)
	if err != nil {
		return nil, err
	}
	if !pull.Open {
		return nil, &contract.Refusal{Cause: "this pull request is closed, so there is nothing to confirm"}
	}
	current, err := checkrun.Checker{Repo: t.Repo}.Pull(ctx, pull)
	if err != nil {
		return nil, err
	}
	c := &confirmation{pull: pull, result: current.Result, unknown: slices.Clone(codes)}
	for _, ruling := range current.Decisions {
		if code := ruling.Code(); slices.Contains(codes, code) {
			c.summaries = append(c.summaries, ruling.Summary)
			c.unknown = slices.DeleteFunc(c.unknown, func(other string) bool { return other == code })
		}
	}
	if len(c.summaries) == 0 {
		return nil, &unconfirmed{&contract.Refusal{Cause: "no decision in this pull request has such a code; a code changes when its decision does"}, current.Result}
	}
	return c, nil
}

// unconfirmed is the refusal of a confirmation that covers nothing.
type unconfirmed struct {
	*contract.Refusal
	result *check.Result
}

func (u *unconfirmed) Unwrap() error { return u.Refusal }

// acknowledge has the check run again, and adds an account of the confirmation to the reply.
func (t *thread) acknowledge(ctx context.Context, c *confirmation, r *reply) {
	r.add(fmt.Sprintf("Confirmed %s:", contract.Count(len(c.summaries), "decision")))
	r.addList(c.summaries)
	if len(c.unknown) > 0 {
		r.add("No decision here has the code " + contract.Enumerate(c.unknown) + ". A code changes when its decision does.")
	}
	r.addAwaiting(c.result)
	if r.newHead != nil {
		return // which gets a check of its own
	}
	switch again, err := t.Recheck(ctx, c.pull); {
	case err != nil:
		r.add("The confirmation stands, but I could not " + render.Text(err.Error()) + ". Re-run the check by hand.")
	case again:
		r.add("The check runs again on " + t.linkCommit(t.Repo.At(c.pull.HeadSHA)) + ".")
	default:
		r.add("I found no finished run of the check to start again. If the check does not pass, re-run it.")
	}
}

// addAwaiting lists the decisions that are still unproven, with the line that confirms them.
func (r *reply) addAwaiting(result *check.Result) {
	if len(result.Awaiting()) > 0 {
		r.add("These decisions await an owner:", output.Confirmation(result, true, listLimit))
	}
}
