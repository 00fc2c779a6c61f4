package proof

import (
	"context"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
)

// The decisions about one subject form a series, and the last of them says what holds.

// subjectOf returns what a decision is about. One that names no subject is about itself alone.
func subjectOf(d check.Decision) contract.Subject {
	if d.Subject == (contract.Subject{}) {
		return contract.Subject{Document: d.Document, Name: d.Key}
	}
	return d.Subject
}

// follows reports whether one of a change's decisions comes after another in the log of their subject.
func follows(decisions []check.Decision, later, earlier int) bool {
	return earlier < later && mayFollow(&decisions[later], &decisions[earlier])
}

// mayFollow is [follows] for two decisions whose order in the change is known.
// A decision that no command could make is not in a log.
func mayFollow(later, earlier *check.Decision) bool {
	a, b := earlier, later
	inOneLog := a.MadeBy != nil && b.MadeBy != nil && a.File == b.File && subjectOf(*a) == subjectOf(*b)
	return inOneLog && !a.IsNote && !b.IsNote && a.Line <= b.Line
}

// stepsBefore returns the claims that a claim follows.
func (s *search) stepsBefore(c *claim) []*claim {
	var steps []*claim
	for _, other := range s.claims[:slices.Index(s.claims, c)] {
		if mayFollow(&c.Decision, &other.Decision) {
			steps = append(steps, other)
		}
	}
	return steps
}

// overruledInSeries finds a later command that the log puts before a claim, so that the older word would win.
func (s *search) overruledInSeries(_ context.Context, c *claim, o offer) (string, error) {
	for _, step := range s.stepsBefore(c) {
		for _, other := range step.offers {
			if other.isCommand && other.ID > o.ID {
				return fmt.Sprintf("it would undo what the later comment %d decided", other.ID), nil
			}
		}
	}
	return "", nil
}

// isBuiltOn reports whether a later word of an owner, which still counts, takes a claim's subject on from there.
func (s *search) isBuiltOn(c *claim, o offer) bool {
	before := s.stepsBefore(c)
	return slices.ContainsFunc(s.claims, func(next *claim) bool {
		saidLater := next.proof != nil && next.proof.ID > o.ID
		isStep := next.MadeBy != nil && !next.IsNote && !slices.Contains(before, next)
		return saidLater && isStep && subjectOf(next.Decision) == subjectOf(c.Decision)
	})
}
