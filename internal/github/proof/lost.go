package proof

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
)

// A loss is an effect that we committed and that the head lacks. Giving it up is a decision.
type loss struct {
	claim  *claim
	thread *thread
	reply  receipt.Reply
}

// addLost adds a claim for each comment whose effect we committed to this pull request, or to a related one,
// and which the head no longer records. What has reached the base is not lost: undoing it is a decision anyway.
func (s *search) addLost(ctx context.Context) ([]loss, error) {
	if s.config.OwnerProof.Severity() == config.Off {
		return nil, nil
	}
	var losses []loss
	reported := make(map[int64]bool)
	for _, t := range slices.Concat(s.own, s.closed) {
		for _, r := range t.replies {
			if r.Fingerprint == "" || reported[r.Comment] {
				continue
			}
			inHead, err := s.cited(ctx, s.change.Head)
			if err != nil {
				return nil, err
			}
			inBase, err := s.cited(ctx, s.change.Base)
			if err != nil {
				return nil, err
			}
			if s.stands(r, inHead) || inBase[r.Comment] != "" {
				continue
			}
			reported[r.Comment] = true
			c := &claim{Decision: check.Decision{Decision: s.givingUp(t, r, inHead[r.Comment])}}
			s.claims = append(s.claims, c)
			losses = append(losses, loss{claim: c, thread: t, reply: r})
		}
	}
	return losses, nil
}

// givingUp returns the decision to do without what a reply tells of. Left is the fingerprint of what remains of it.
func (s *search) givingUp(t *thread, r receipt.Reply, left string) contract.Decision {
	key := fmt.Sprintf("comment %d", r.Comment)
	what := key
	if c, ok := t.find(r.Comment); ok {
		what = fmt.Sprintf("the comment of %s, %.200q", c.User.Login, c.Body)
	}
	where := "this pull request"
	if t != s.own[0] {
		where = fmt.Sprintf("pull request %d", t.number)
	}
	breach := check.Lost.At("", 0, "what stateward committed to %s for %s is gone or altered; "+
		"restore that commit, or ask an owner to confirm giving it up", where, what)
	breach.Severity = s.config.OwnerProof.Severity()
	return contract.Decision{
		Key: key, Old: r.Fingerprint, New: left, Subject: contract.Subject{Document: key}, Handle: contract.Citation(r.Comment),
		Summary: "Give up what was committed for " + what, Breaches: []contract.Problem{breach}, OnlyBreaches: true,
	}
}

// dropReplaced removes the claims for losses that are none, because an owner has decided the same things since.
func (s *search) dropReplaced(ctx context.Context, losses []loss) error {
	for _, l := range losses {
		if l.claim.Proof != "" || l.claim.New != "" {
			continue // an effect that is altered has not just given way to another
		}
		replaced, err := s.isReplaced(ctx, l)
		if err != nil {
			return err
		}
		if replaced {
			s.claims = slices.DeleteFunc(s.claims, func(c *claim) bool { return c == l.claim })
		}
	}
	return nil
}

// isReplaced reports whether everything that a lost comment decided has a later decision.
func (s *search) isReplaced(ctx context.Context, l loss) (bool, error) {
	commit, err := s.linkedCommit(ctx, l.reply)
	if commit == nil || s.change.Base == nil {
		return false, err
	}
	decisions, err := s.decidedSinceParting(ctx, s.change.Base, commit)
	if err != nil {
		return false, err
	}
	// The comment may be in another thread, or deleted. Its reply then stands in for its time.
	c, ok := l.thread.find(l.reply.Comment)
	if !ok {
		c, _ = l.thread.find(l.reply.ID)
		c.ID = l.reply.Comment
	}
	replaced := false
	for _, d := range decisions {
		if d.Comment != c.ID {
			continue
		}
		if replaced, err = s.decidedAgain(ctx, d, c.Comment); !replaced {
			return false, err
		}
	}
	return replaced, nil
}

// decidedAgain reports whether a decision's subject has a later decision than a comment, in the change or on a trusted branch.
func (s *search) decidedAgain(ctx context.Context, d check.Decision, c api.Comment) (bool, error) {
	inChange := slices.ContainsFunc(s.claims, func(other *claim) bool {
		return other.proof != nil && other.proof.ID > c.ID && other.IsNote == d.IsNote && subjectOf(other.Decision) == subjectOf(d)
	})
	if inChange {
		return true, nil
	}
	branches, err := s.trustedBranches(ctx)
	if err != nil {
		return false, err
	}
	for _, b := range branches {
		b.watch(d.File)
	}
	for _, b := range branches {
		later, err := s.decidedLater(ctx, b, subjectOf(d), c)
		if errors.Is(err, api.ErrTooManyCommits) {
			continue
		}
		if later != nil || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}
