package proof

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
)

const spent = "it has already had its effect"

// findCommands offers each decision the comment that it cites, if that comment really makes it.
func (s *search) findCommands(ctx context.Context) error {
	var ids []int64
	citing := make(map[int64][]*claim)
	for _, c := range s.unproven() {
		if c.Comment != 0 {
			ids = append(ids, c.Comment)
			citing[c.Comment] = append(citing[c.Comment], c)
		}
	}
	slices.Sort(ids) // so that the longest history of a trusted branch is read first, and serves the rest

	var usable []comment
	said := make(map[int64][]contract.Call)
	for _, id := range slices.Compact(ids) {
		cited, reason, err := s.readCited(ctx, id)
		if err != nil {
			return err
		}
		if reason == "" {
			usable = append(usable, cited)
			said[id] = cited.script.FormatCalls()
			continue
		}
		for _, c := range citing[id] {
			c.doubt(offer{comment: comment{Comment: api.Comment{ID: id}}, isCommand: true}, reason)
		}
	}
	for _, cited := range usable {
		if err := s.offerCommand(ctx, cited, citing[cited.ID], said); err != nil {
			return err
		}
	}
	return nil
}

// readCited returns a cited comment, or the reason why it can prove nothing.
func (s *search) readCited(ctx context.Context, id int64) (_ comment, reason string, _ error) {
	inBase, err := s.cited(ctx, s.change.Base)
	if err != nil || inBase[id] != "" {
		return comment{}, spent, err
	}
	c, err := s.lookUp(ctx, id)
	if errors.Is(err, api.ErrNoComment) {
		return c, "this repository has no such comment, or it was deleted", nil
	}
	if err != nil {
		return c, "", err
	}
	for _, rule := range []func(context.Context, comment) (string, error){s.usedElsewhere, s.unfit, s.spentOnBranch, s.postedElsewhere} {
		if reason, err := rule(ctx, c); reason != "" || err != nil {
			return c, reason, err
		}
	}
	return c, "", nil
}

// usedElsewhere says where else a comment was carried out, by the replies in its thread. Any bot may say so.
func (s *search) usedElsewhere(ctx context.Context, c comment) (string, error) {
	committed := false
	for _, r := range c.replies() {
		done := r.Status == receipt.Done || r.Status == receipt.Recalled
		if done && r.Fingerprint == "" {
			return spent, nil // on the integration branch, whatever became of it there
		}
		if r.Pull != 0 && !slices.Contains(s.own, s.threads[r.Pull]) {
			return fmt.Sprintf("it was carried out in pull request %d, and counts only there", r.Pull), nil
		}
		committed = committed || r.Fingerprint != ""
	}
	if !committed || slices.Contains(s.own, c.thread) {
		return "", nil
	}
	inHead, err := s.cited(ctx, s.change.Head)
	for _, r := range c.thread.replies {
		if r.Comment >= c.ID && r.Fingerprint != "" && !intact(r, inHead) {
			return spent + " on another pull request, and this one lacks part of that or of what followed", err
		}
	}
	return "", err
}

// postedElsewhere says why a command that was carried out on an unrelated pull request does not count here.
// What an owner says on a third pull request is never read, so a command must not travel with its commits.
func (s *search) postedElsewhere(_ context.Context, c comment) (string, error) {
	isRelated := slices.Contains(s.own, c.thread) || slices.Contains(s.closed, c.thread)
	committed := slices.ContainsFunc(c.replies(), func(r receipt.Reply) bool { return r.Fingerprint != "" })
	if isRelated || !committed && !c.thread.replyRemovedBetween(c.ID, noLimit) {
		return "", nil
	}
	return fmt.Sprintf("it was posted on pull request %d, and counts only there", c.thread.number), nil
}

// offerCommand offers a comment to those of the claims that cite it which its calls make.
//
// A comment proves one use: the same move once, and one document for each call.
// It proves more only if a reply shows that carrying it out did all that.
func (s *search) offerCommand(ctx context.Context, cited comment, claims []*claim, said map[int64][]contract.Call) error {
	type move struct{ document, key string }
	made := make(map[move]bool)
	tooManyDocuments := countDocuments(claims) > max(1, len(said[cited.ID]))
	for _, c := range claims {
		o := offer{comment: cited, isCommand: true}
		repeated := made[move{c.Document, c.Key}]
		made[move{c.Document, c.Key}] = true

		var reply evidence
		if repeated || tooManyDocuments || c.NeedsReply {
			var err error
			if reply, err = s.evidenceOfEffect(ctx, cited); err != nil {
				return err
			}
		}
		switch {
		case repeated && !reply.found:
			c.doubt(o, spent)
		case c.MadeBy == nil || !c.MadeBy(said):
			c.doubt(o, "its commands do not make exactly this change")
		case tooManyDocuments && !reply.found:
			c.doubt(o, "it is cited in more documents than it has commands")
		case c.NeedsReply && !reply.found:
			c.doubt(o, reply.whyNot)
		default:
			o.warnings = reply.warnings
			c.offers = append(c.offers, o)
		}
	}
	return nil
}

func countDocuments(claims []*claim) int {
	documents := make(map[string]bool)
	for _, c := range claims {
		documents[c.Document] = true
	}
	return len(documents)
}
