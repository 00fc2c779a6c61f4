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
)

const closedPull = "this pull request is closed, so there is nothing to confirm"

// A confirmation is what a /confirm covers. The comment itself is the proof,
// so there is nothing to commit: only the check must look again.
type confirmation struct {
	pull      api.Pull
	result    *check.Result // as it was before the comment, but with the confirmed decisions proven
	record    receipt.Confirmation
	decisions []check.Decision // those that are confirmed
	unknown   []string         // codes that match no decision and no list
}

// confirm finds the decisions of the thread's pull request that a comment's codes stand for.
// If there are none, the error is a refusal.
func (t *thread) confirm(ctx context.Context, comment *pendingComment) (*confirmation, error) {
	if !t.isPull {
		return nil, &contract.Refusal{Cause: "a confirmation only counts on the pull request that holds the decisions; post it there"}
	}
	pull, err := t.github.Pull(ctx, t.number)
	if err != nil {
		return nil, err
	}
	if !pull.Open {
		return nil, contract.Refuse("%s", closedPull)
	}
	seen, err := t.asAuthorSawIt(ctx, pull, comment)
	if err != nil {
		return nil, err
	}
	before, err := t.checker.PullBefore(ctx, seen, comment.ID)
	if err != nil {
		return nil, err
	}
	codes := comment.script.Codes()
	list := t.findList(before.Result, codes)
	c := &confirmation{pull: pull, result: before.Result, record: proof.Record(before.Decisions, codes, list)}
	c.unknown = slices.DeleteFunc(slices.Clone(codes), func(code string) bool { return list != nil && code == check.ListCode(list) })
	for i, decision := range before.Decisions {
		code := decision.Code()
		if !slices.Contains(codes, code) && !slices.Contains(list, code) {
			continue
		}
		if comment.onlyRepairs && !decision.RepairsConfig() {
			return nil, contract.Refuse("there is a configuration error, so nobody is an owner; " +
				"an admin can confirm only the repair of the configuration, with its code alone")
		}
		c.result.Decisions[i].Proof = "confirmed by " + comment.User.Login
		c.decisions = append(c.decisions, decision)
		c.unknown = slices.DeleteFunc(c.unknown, func(other string) bool { return other == code })
	}
	if len(c.decisions) > 0 {
		return c, nil
	}
	cause := "that code does not match what waits here now; a code changes when its list does, as after a push"
	return nil, refuseCodes(cause, before.Result, pull.HeadSHA)
}

// offerCode returns the refusal for a /confirm that has no code, which shows what waits and the line to post.
func (t *thread) offerCode(ctx context.Context) error {
	pull, err := t.github.Pull(ctx, t.number)
	if err != nil {
		return err
	}
	if !pull.Open {
		return contract.Refuse("%s", closedPull)
	}
	now, err := t.checker.Pull(ctx, pull)
	if err != nil {
		return err
	}
	return refuseCodes("a confirmation needs its code, so that it covers only what you have seen", now.Result, pull.HeadSHA)
}

// refuseCodes returns the refusal for a confirmation that covers nothing. It has another cause if nothing waits.
func refuseCodes(cause string, result *check.Result, head string) error {
	if len(result.Awaiting()) == 0 {
		cause = "no decision in this pull request waits for an owner now"
	}
	return &unknownCodes{&contract.Refusal{Cause: cause}, result, head}
}

// findList returns the members of the list that one of the codes stands for, or nil. That is the
// list that waits now or, if a code is posted again, a recorded one whose members are all still there.
func (t *thread) findList(result *check.Result, codes []string) []string {
	lists := [][]string{codesOf(output.Listed(result.Awaiting()))}
	for _, r := range t.replies {
		lists = append(lists, r.Confirmation.List())
	}
	present := codesOf(result.Decisions)
	isGone := func(code string) bool { return !slices.Contains(present, code) }
	for _, list := range lists {
		if len(list) > 1 && slices.Contains(codes, check.ListCode(list)) && !slices.ContainsFunc(list, isGone) {
			return list
		}
	}
	return nil
}

func codesOf(decisions []check.Decision) []string {
	codes := make([]string, len(decisions))
	for i, d := range decisions {
		codes[i] = d.Code()
	}
	return codes
}

// unknownCodes is the refusal of a confirmation that covers nothing.
type unknownCodes struct {
	*contract.Refusal
	result *check.Result
	head   string // of the pull request, as GitHub gave it
}

func (u *unknownCodes) Unwrap() error { return u.Refusal }

// acknowledge adds an account of a confirmation to the reply. It names each decision,
// because the text that the owner saw beside the code may have been edited.
func (r *reply) acknowledge(c *confirmation) {
	const mostUnfolded = 5
	summaries := slices.Compact(describeAll(c.decisions)) // a long reason is a second decision with the same summary
	count := contract.Count(len(output.Handles(c.decisions)), "decision")
	switch {
	case len(summaries) == 0: // the same comment has rejected them all
	case len(summaries) <= mostUnfolded:
		r.add(fmt.Sprintf("Confirmed %s:", count))
		r.addList(summaries)
	default:
		list, _ := output.Bullets(output.Excerpts(summaries), listLimit)
		r.add(fmt.Sprintf("Confirmed %s.", count), output.Fold("What you agreed to", list))
	}
	r.confirmed = c.record
	if len(c.unknown) > 0 {
		r.add("No decision here has the code " + contract.Enumerate(c.unknown) + ". A code changes when its decision does.")
	}
	if r.ownPull == nil { // otherwise the comment also made a commit, which may have changed what waits
		r.addAwaiting(c.result)
		if len(c.result.Awaiting()) == 0 {
			r.add("No other decision waits here. If the check does not follow in a few minutes, re-run it. " +
				"If it has no run, close and reopen this pull request.")
		}
	}
}

// addAwaiting lists the decisions that are still unproven, with the line that confirms them.
func (r *reply) addAwaiting(result *check.Result) {
	if len(result.Awaiting()) > 0 {
		r.add("These decisions await an owner:", output.Confirmation(result))
	}
}
