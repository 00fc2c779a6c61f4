package proof

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
)

// unusedComment is the id under which calls are tried out. No document cites it, so none has them recorded already.
const unusedComment = 999_999_999_999_999_998

// overruledByCommand finds a later command of an owner that would decide a claim's subject, and that the change leaves out.
func (s *search) overruledByCommand(ctx context.Context, c *claim, o offer) (string, error) {
	subject := subjectOf(c.Decision)
	for _, later := range commentsFrom(s.threadsAgainst(o.comment), o.ID+1) {
		if later.script.Needs != contract.Owners || len(later.script.FormatCalls()) == 0 || s.records(later, subject) {
			continue
		}
		repeated, err := s.isRefusedRepetition(ctx, later, o.comment)
		if err != nil {
			return "", err
		}
		if repeated {
			continue
		}
		contrary, err := s.isContrary(ctx, later, subject)
		if err != nil {
			return "", err
		}
		if contrary {
			return fmt.Sprintf("%s has since decided otherwise in comment %d", later.User.Login, later.ID), nil
		}
	}
	return "", nil
}

// isRefusedRepetition reports whether a later comment only repeats an earlier one's calls, and was refused.
// An owner who posts a command twice has not changed their mind, whatever it would do if it ran now.
func (s *search) isRefusedRepetition(ctx context.Context, later, earlier comment) (bool, error) {
	if !reflect.DeepEqual(later.script.FormatCalls(), earlier.script.FormatCalls()) {
		return false, nil
	}
	answer, found, err := s.trustedAnswer(ctx, later)
	return found && isRefusal(answer), err
}

// records reports whether the change holds a decision about a subject that cites a comment.
func (s *search) records(c comment, subject contract.Subject) bool {
	return slices.ContainsFunc(s.claims, func(other *claim) bool {
		return other.Comment == c.ID && !other.IsNote && subjectOf(other.Decision).Overlaps(subject)
	})
}

// isContrary reports whether a comment is an owner's, and would change what the head says about a subject.
func (s *search) isContrary(ctx context.Context, c comment, subject contract.Subject) (bool, error) {
	if reason, err := s.notOwnersWords(ctx, c); reason != "" || err != nil {
		return false, err
	}
	subjects, err := s.wouldDecide(ctx, c)
	if err != nil || !slices.ContainsFunc(subjects, subject.Overlaps) {
		return false, err
	}
	// A comment that the head records in whole has had its say, whatever it would do if it ran again.
	recorded, err := s.evidenceOfEffect(ctx, c)
	return !recorded.found, err
}

// wouldDecide returns the subjects that a comment's calls would decide, if each ran by itself on the head.
func (s *search) wouldDecide(ctx context.Context, c comment) ([]contract.Subject, error) {
	if known, ok := s.subjects[c.ID]; ok {
		return known, nil
	}
	var subjects []contract.Subject
	for _, call := range c.script.FormatCalls() {
		decisions, err := s.tryOut(ctx, call)
		if err != nil {
			return nil, err
		}
		for _, d := range decisions {
			if !d.IsNote {
				subjects = append(subjects, subjectOf(d))
			}
		}
	}
	s.subjects[c.ID] = subjects
	return subjects, nil
}

// tryOut returns the decisions that a call would make on the head. A question or a refused call makes none.
func (s *search) tryOut(ctx context.Context, call contract.Call) ([]check.Decision, error) {
	changed, err := s.change.Paths(ctx)
	if err != nil {
		return nil, err
	}
	request := contract.Request{Calls: []contract.Call{call}, Comment: unusedComment, Now: s.change.Now, Repo: s.github, Changed: changed}
	outcome, err := s.formats.Apply(ctx, s.change.Head, request)
	if err != nil || len(outcome.Edits) == 0 {
		return nil, err
	}
	after := &contract.Overlay{Snapshot: s.change.Head}
	after.Add(outcome.Edits)
	change := contract.Change{Repo: s.github, Base: s.change.Head, Head: after, Proposed: true, Now: s.change.Now}
	for _, edit := range after.Edits() {
		change.Touched = append(change.Touched, edit.Path)
	}
	return check.Decisions(ctx, s.formats, change)
}
