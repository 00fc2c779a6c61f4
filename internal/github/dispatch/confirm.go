package dispatch

import (
	"context"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/proof"
	"github.com/stateward/stateward/internal/github/receipt"
	"github.com/stateward/stateward/render"
)

// A confirmation is what a /confirm covers. The comment itself is the proof,
// so there is nothing to commit: only the check must look again.
type confirmation struct {
	pull      api.Pull
	result    *check.Result
	record    receipt.Confirmation
	summaries []string // of the confirmed decisions
	unknown   []string // codes that match no decision
}

// confirm finds the decisions of the thread's pull request that have the codes. If there are none, the error is a refusal.
func (t *thread) confirm(ctx context.Context, codes []string, onlyRepairs bool) (*confirmation, error) {
	if !t.isPull {
		return nil, &contract.Refusal{Cause: "a confirmation only counts on the pull request that holds the decisions; post it there"}
	}
	pull, err := t.github.Pull(ctx, t.number)
	if err != nil {
		return nil, err
	}
	if !pull.Open {
		return nil, &contract.Refusal{Cause: "this pull request is closed, so there is nothing to confirm"}
	}
	current, err := t.checker.Pull(ctx, pull)
	if err != nil {
		return nil, err
	}
	c := &confirmation{pull: pull, result: current.Result, record: proof.Record(current.Decisions, codes), unknown: slices.Clone(codes)}
	for _, decision := range current.Decisions {
		if code := decision.Code(); slices.Contains(codes, code) {
			if onlyRepairs && !decision.RepairsConfig() {
				return nil, contract.Refuse("there is a configuration error, so nobody is an owner; " +
					"an admin can confirm only the repair of the configuration, with its code alone")
			}
			c.summaries = append(c.summaries, decision.Summary)
			c.unknown = slices.DeleteFunc(c.unknown, func(other string) bool { return other == code })
		}
	}
	if len(c.summaries) == 0 {
		refusal := contract.Refuse("no decision in this pull request has such a code; a code changes when its decision does")
		return nil, &unknownCodes{refusal, current.Result}
	}
	return c, nil
}

// unknownCodes is the refusal of a confirmation that covers nothing.
type unknownCodes struct {
	*contract.Refusal
	result *check.Result
}

func (u *unknownCodes) Unwrap() error { return u.Refusal }

// acknowledge has the check run again, and adds an account of the confirmation to the reply.
func (t *thread) acknowledge(ctx context.Context, c *confirmation, r *reply) {
	r.add(fmt.Sprintf("Confirmed %s:", contract.Count(len(c.summaries), "decision")))
	r.addList(c.summaries)
	r.confirmed = c.record
	if len(c.unknown) > 0 {
		r.add("No decision here has the code " + contract.Enumerate(c.unknown) + ". A code changes when its decision does.")
	}
	r.addAwaiting(c.result)
	if r.ownPull != nil {
		return // the comment also made a commit, which gets a check of its own
	}
	again, err := t.Program.Recheck(ctx, c.pull)
	switch {
	case err != nil:
		r.add("The confirmation stands, but I could not " + render.Text(err.Error()) + ". Re-run the check by hand.")
	case again:
		r.add("The check runs again on " + t.linkCommit(c.pull.HeadSHA) + ".")
	default:
		r.add("I found no finished run of the check to start again. If the check does not pass, re-run it.")
	}
}

// needsReply reports whether a check that comes before our reply could doubt other proofs because of this confirmation.
func (c *confirmation) needsReply() bool { return len(c.unknown) > 0 || len(c.record.Kept) > 0 }

// addAwaiting lists the decisions that are still unproven, with the line that confirms them.
func (r *reply) addAwaiting(result *check.Result) {
	if len(result.Awaiting()) > 0 {
		r.add("These decisions await an owner:", output.Confirmation(result, true, listLimit))
	}
}
