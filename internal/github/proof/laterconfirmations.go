package proof

import (
	"context"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/github/receipt"
)

// A code does not show what it is about. So our reply to a /confirm records that,
// and a later check can tell what the owner agreed to after the decision is gone.

// Record returns what the reply to a /confirm must record, given all the decisions of the pull request.
// List holds the members of the list that one of the codes stands for, if any does.
func Record(decisions []check.Decision, codes, list []string) receipt.Confirmation {
	var record receipt.Confirmation
	var confirmed []int
	for i, d := range decisions {
		entry := receipt.Confirmed{Code: d.Code(), InList: slices.Contains(list, d.Code())}
		if !entry.InList && !slices.Contains(codes, entry.Code) {
			continue
		}
		if !d.IsNote {
			entry.Subject = receipt.Digest(subjectOf(d))
			confirmed = append(confirmed, i)
		}
		record.Decisions = append(record.Decisions, entry)
	}
	for i, d := range decisions {
		related := slices.ContainsFunc(confirmed, func(k int) bool { return subjectOf(decisions[k]).Overlaps(subjectOf(d)) })
		superseded := slices.ContainsFunc(confirmed, func(k int) bool { return follows(decisions, k, i) })
		if related && !superseded && !d.IsNote && !slices.Contains(confirmed, i) {
			record.Kept = append(record.Kept, d.Code())
		}
	}
	return record
}

// overruledByConfirmation finds a /confirm of an owner that agreed to another end for a claim's subject.
// That may be the offer itself, if it also confirmed a further step that is gone.
func (s *search) overruledByConfirmation(ctx context.Context, c *claim, o offer) (string, error) {
	for _, other := range commentsFrom(s.own, o.ID) {
		gone, before := s.sortCodes(c, other)
		if len(gone)+len(before) == 0 {
			continue
		}
		notOwners, err := s.notOwnersWords(ctx, other)
		if err != nil {
			return "", err
		}
		if notOwners != "" {
			continue
		}
		reply, answered, err := s.trustedAnswer(ctx, other)
		switch {
		case err != nil:
			return "", err
		case answered && overrules(reply.Confirmation, c.Decision, gone, before):
			return fmt.Sprintf("in comment %d, %s agreed to another outcome for the same thing", other.ID, other.User.Login), nil
		case !answered && (other.ID > o.ID || other.thread.replyRemovedBetween(other.ID, noLimit)):
			return fmt.Sprintf("comment %d may have agreed to another outcome, and no reply of stateward shows "+
				"what it was about (if one does by now, run the check again)", other.ID), nil
		}
	}
	return "", nil
}

// sortCodes returns those of a comment's codes that match no decision, and those of the steps before a claim.
func (s *search) sortCodes(c *claim, confirmation comment) (gone, before []string) {
	codes := s.codesOf(confirmation)
	if len(codes) == 0 {
		return nil, nil
	}
	present := make(map[string]bool)
	for _, other := range s.claims {
		present[other.Code()] = true
	}
	for _, code := range codes {
		if !present[code] {
			gone = append(gone, code)
		}
	}
	for _, step := range s.stepsBefore(c) {
		if slices.Contains(codes, step.Code()) {
			before = append(before, step.Code())
		}
	}
	return gone, before
}

// overrules reports whether a record has a step about a decision's subject that the owner saw
// as coming after it, and that is now gone or stands before it.
//
// The record is empty for a refusal, and for a reply from before records were kept.
func overrules(record receipt.Confirmation, d check.Decision, gone, before []string) bool {
	code, subject := d.Code(), receipt.Digest(subjectOf(d))
	if slices.Contains(record.Kept, code) {
		return false
	}
	own := slices.IndexFunc(record.Decisions, func(entry receipt.Confirmed) bool { return entry.Code == code })
	return slices.ContainsFunc(record.Decisions[own+1:], func(entry receipt.Confirmed) bool {
		if own >= 0 && entry.Subject != subject {
			return false // the owner agreed to both at once, so only a further step of the same series matters
		}
		return slices.Contains(before, entry.Code) || slices.Contains(gone, entry.Code) && entry.Subject.Overlaps(subject)
	})
}
