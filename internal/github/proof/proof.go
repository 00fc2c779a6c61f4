// Package proof looks on GitHub for the owner behind each decision in a change.
//
// A decision is proven in one of three ways, tried in this order:
//
//   - It is on the base branch or the integration branch already.
//   - It cites an owner's unedited comment whose commands make exactly that
//     change, and which has not been used before.
//   - An owner's unedited /confirm on the pull request names its code.
//
// What a file says about who decided is never evidence. The package also
// notices what is missing: a decision that stateward committed to the pull
// request and that its head has lost.
package proof

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
	"github.com/stateward/stateward/internal/github/repo"
)

// A Proposal is the [check.Prover] for a pull request or its entry in a merge queue.
type Proposal struct {
	Repo *repo.Repo
	Pull int    // 0 if it is not known
	Base string // the branch that the change is for
}

// Prove implements [check.Prover].
func (p Proposal) Prove(ctx context.Context, change contract.Change, rulings []check.Decision) ([]check.Decision, error) {
	q := newInquiry(p.Repo, change, rulings)
	if p.Pull != 0 {
		if err := q.readThread(ctx, p.Pull); err != nil {
			return nil, err
		}
	}
	for _, step := range []func(context.Context) error{q.hearCited, q.findLost, q.hearConfirmations} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return q.rulings, nil
}

// A Push is the [check.Prover] for commits that have been pushed.
//
// It proves no decision again. But a rewrite still breaks the rules of
// history, unless it was confirmed on the pull request that brought it.
type Push struct {
	Repo   *repo.Repo
	Branch string
}

// Prove implements [check.Prover].
func (p Push) Prove(ctx context.Context, change contract.Change, rulings []check.Decision) ([]check.Decision, error) {
	q := newInquiry(p.Repo, change, rulings)
	if !slices.ContainsFunc(rulings, check.Decision.Fails) {
		return nil, nil
	}
	q.rulings = slices.DeleteFunc(q.rulings, func(r check.Decision) bool { return !r.Fails() })
	err := q.hearPullsOfPush(ctx)
	if errors.Is(err, api.ErrForbidden) {
		for _, r := range q.open() {
			r.Doubt = err.Error()
		}
		return q.rulings, nil
	}
	return q.rulings, err
}

// hearPullsOfPush looks for confirmations on the pull requests that brought the
// pushed commits. A merge queue pushes several at once.
func (q *inquiry) hearPullsOfPush(ctx context.Context) error {
	commits, err := q.site.CommitsBetween(ctx, q.change.Base, q.change.Head)
	heard := make(map[int]bool)
	for i := 0; err == nil && i < len(commits) && len(q.open()) > 0; i++ {
		var pulls []api.Pull
		pulls, err = q.site.PullsWith(ctx, commits[i])
		for _, pull := range pulls {
			if err == nil && !heard[pull.Number] {
				heard[pull.Number] = true
				if err = q.readThread(ctx, pull.Number); err == nil {
					err = q.hearConfirmations(ctx)
				}
			}
		}
	}
	return err
}

// An inquiry is the search for the proofs of one change.
type inquiry struct {
	site    *repo.Repo
	change  contract.Change
	rulings []check.Decision

	pull      int
	thread    []api.Comment // of the pull request
	replies   []receipt.Reply
	elsewhere map[int][]receipt.Reply // our replies on other threads
	spent     map[int64]bool          // the comments that another branch cites
}

func newInquiry(s *repo.Repo, change contract.Change, rulings []check.Decision) *inquiry {
	return &inquiry{site: s, change: change, rulings: slices.Clone(rulings), elsewhere: map[int][]receipt.Reply{}, spent: map[int64]bool{}}
}

func (q *inquiry) readThread(ctx context.Context, pull int) error {
	comments, err := q.site.Comments(ctx, pull)
	q.pull, q.thread, q.replies = pull, comments, receipt.Find(comments)
	return err
}

// open returns the rulings that are not proven yet.
func (q *inquiry) open() []*check.Decision {
	var open []*check.Decision
	for i := range q.rulings {
		if q.rulings[i].Proof == "" {
			open = append(open, &q.rulings[i])
		}
	}
	return open
}

// findLost adds a ruling for each comment whose effect we committed to this
// pull request, and which the head no longer records.
func (q *inquiry) findLost(ctx context.Context) error {
	severity := q.site.Config.OwnerProof.Severity()
	committed := slices.DeleteFunc(slices.Clone(q.replies), func(r receipt.Reply) bool { return r.Fingerprint == "" })
	if len(committed) == 0 || severity == config.Off {
		return nil
	}
	recorded, err := q.site.Formats.Citations(ctx, q.change.Head)
	reported := make(map[int64]bool)
	for _, reply := range committed {
		if intact(reply, recorded) || reported[reply.Comment] {
			continue
		}
		reported[reply.Comment] = true
		what := fmt.Sprintf("comment %d", reply.Comment)
		if c, ok := q.inThread(reply.Comment); ok {
			what = fmt.Sprintf("the comment of %s, %.200q", c.User.Login, c.Body)
		}
		breach := check.Lost.At("", 0, "what stateward committed to this pull request for %s is gone or altered; restore that commit", what)
		breach.Severity = severity
		q.rulings = append(q.rulings, check.Decision{Decision: contract.Decision{
			Key: fmt.Sprintf("comment %d", reply.Comment), Old: reply.Fingerprint, New: recorded[reply.Comment],
			Summary: "Give up what was committed for " + what, Breaches: []contract.Problem{breach}, OnlyBreaches: true,
		}})
	}
	return err
}

// intact reports whether a snapshot's citations still have the effect that a reply tells of.
func intact(reply receipt.Reply, recorded map[int64]string) bool {
	return recorded[reply.Comment] != "" && strings.HasPrefix(reply.Fingerprint, recorded[reply.Comment])
}

func (q *inquiry) inThread(id int64) (api.Comment, bool) {
	if i := slices.IndexFunc(q.thread, func(c api.Comment) bool { return c.ID == id }); i >= 0 {
		return q.thread[i], true
	}
	return api.Comment{}, false
}
