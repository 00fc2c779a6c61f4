package proof

import (
	"context"
	"errors"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
)

// A subject is what a series of decisions is about.
type subject struct{ document, name string }

func subjectOf(d contract.Decision) subject { return subject{d.Document, d.Key} }

// findSettled proves the decisions that are on one of the branches already.
func (q *inquiry) findSettled(ctx context.Context, branches ...string) error {
	for _, branch := range slices.Compact(branches) {
		if len(q.open()) == 0 || q.change.Base == nil {
			return nil
		}
		tip, err := q.site.Branch(ctx, branch)
		if errors.Is(err, contract.ErrNoCommit) {
			continue
		}
		if err == nil {
			err = q.settleWith(ctx, branch, tip)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// settleWith proves the decisions that a trusted branch has made
// since it parted from the base. It does so for a subject only if the change
// holds all of them: one that the branch has since taken back is not settled.
func (q *inquiry) settleWith(ctx context.Context, branch string, trusted contract.Snapshot) error {
	since, err := q.site.MergeBase(ctx, q.change.Base, trusted)
	if errors.Is(err, contract.ErrNoCommit) || err == nil && since.Commit() == trusted.Commit() {
		return nil
	}
	if err != nil {
		return err
	}
	decisions, err := q.site.Formats.Decisions(ctx, contract.Change{Repo: q.site, Base: since, Head: trusted})
	if err != nil {
		return err
	}
	theirs := make(map[subject][]string)
	for _, d := range check.Distinguish(decisions) {
		theirs[subjectOf(d)] = append(theirs[subjectOf(d)], d.Code())
		q.spent[d.Comment] = true
	}
	ours := make(map[subject][]*check.Decision)
	for i, r := range q.rulings {
		ours[subjectOf(r.Decision)] = append(ours[subjectOf(r.Decision)], &q.rulings[i])
	}
	for s, codes := range theirs {
		first := ours[s][:min(len(codes), len(ours[s]))]
		if slices.EqualFunc(first, codes, func(r *check.Decision, code string) bool { return r.Code() == code }) {
			for _, r := range first {
				r.Proof = "already on " + branch
			}
		}
	}
	return nil
}
