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
)

// Writers can edit and delete replies, and any bot can imitate one. So a reply by
// any bot may count against a decision, but only the rules here let one count for it.

// evidence is the result of looking for a reply that vouches for a comment's effect.
type evidence struct {
	found    bool
	whyNot   string
	warnings []contract.Problem
}

func isRefusal(r receipt.Reply) bool {
	return r.Status == receipt.Refused || r.Status == receipt.Denied
}

// intact reports whether a snapshot's citations still have the effect that a reply tells of.
func intact(r receipt.Reply, cited map[int64]string) bool {
	return cited[r.Comment] != "" && strings.HasPrefix(r.Fingerprint, cited[r.Comment])
}

// evidenceOfEffect looks for a reply that shows that a comment had exactly the effect that the head records.
func (s *search) evidenceOfEffect(ctx context.Context, c comment) (evidence, error) {
	inHead, err := s.cited(ctx, s.change.Head)
	if err != nil {
		return evidence{}, err
	}
	best := evidence{whyNot: "stateward has not answered it with this very entry (if it has by now, run the check again)"}
	for _, t := range s.threadsAround(c) {
		for _, r := range t.replies {
			if r.Comment != c.ID || inHead[c.ID] == "" || r.Fingerprint == "" || !s.stands(r, inHead) {
				continue
			}
			e, err := s.weighReply(ctx, c, t, r)
			if err != nil || e.found && e.warnings == nil {
				return e, err
			}
			if !best.found {
				best = e
			}
		}
	}
	return best, nil
}

// weighReply says whether a reply in the thread t is evidence of a comment's effect.
func (s *search) weighReply(ctx context.Context, c comment, t *thread, r receipt.Reply) (evidence, error) {
	if reason, err := s.altered(ctx, c, t, r); reason != "" || err != nil {
		return evidence{whyNot: reason}, err
	}
	if s.isKnownBot(ctx, r.By) {
		return evidence{found: true}, nil
	}
	remedy := fmt.Sprintf("if that is stateward, list it under `bots` in %s", config.Path)
	if s.config.Bots == nil && !s.isProposer(c, r.By) {
		committed, err := s.madeTheCommit(ctx, r)
		if err != nil {
			return evidence{}, err
		}
		if committed {
			warning := check.BotUnlisted.At("", 0, "a proof rests on a reply by %s, which is not this check's own login; %s",
				r.By.Login, remedy)
			return evidence{found: true, warnings: []contract.Problem{warning}}, nil
		}
	}
	return evidence{whyNot: fmt.Sprintf("the reply to it is by %s, whose replies are no evidence (%s)", r.By.Login, remedy)}, nil
}

// altered says why a reply may not be the first answer that a comment got, or returns "" if it is.
//
// Whoever removes a reply can have the comment answered again, after changing what it is about.
func (s *search) altered(ctx context.Context, c comment, t *thread, r receipt.Reply) (string, error) {
	posted, _ := t.find(r.ID)
	edited, err := s.edited(ctx, t, posted.Comment)
	switch {
	case edited:
		return "the reply to it has been edited", nil
	case err == nil && t.replyRemovedBetween(c.ID, r.ID):
		return "an earlier reply was edited or deleted before it got this one", nil
	}
	return "", err
}

// isKnownBot reports whether an account is stateward's own, or one that the setting bots lists.
func (s *search) isKnownBot(ctx context.Context, bot api.User) bool {
	return s.config.Bots.Lists(bot.Login) || strings.EqualFold(bot.Login, s.github.Self(ctx))
}

// isProposer reports whether a bot opened the pull request, and so may be the agent whose work is checked.
//
// Stateward itself opens the standing pull request. There, the bot that opened
// it is not suspected as long as nothing shows that another bot answered the comment.
func (s *search) isProposer(c comment, bot api.User) bool {
	answeredByAnother := slices.ContainsFunc(c.replies(), func(r receipt.Reply) bool { return r.By.Login != bot.Login })
	onlyAnswer := !answeredByAnother && !c.thread.replyRemovedBetween(c.ID, noLimit)
	return slices.ContainsFunc(s.threadsAround(c), func(pull *thread) bool {
		if pull.history == nil || pull.history.Author.Login != bot.Login {
			return false
		}
		return !onlyAnswer || !strings.HasPrefix(pull.head, receipt.StandingBranch)
	})
}

// madeTheCommit reports whether a reply's author made the commit that it links, and that commit has the reply's effect.
func (s *search) madeTheCommit(ctx context.Context, r receipt.Reply) (bool, error) {
	commit, err := s.linkedCommit(ctx, r)
	if commit == nil {
		return false, err
	}
	author, err := s.github.MadeBy(ctx, commit.Commit())
	return author.Login == r.By.Login, err
}

// linkedCommit returns the commit that a reply links, if that has the reply's effect, or else nil.
// GitHub keeps it after a rebase has taken it off its branch.
func (s *search) linkedCommit(ctx context.Context, r receipt.Reply) (contract.Snapshot, error) {
	var commit contract.Snapshot
	err := contract.ErrNoCommit
	if r.Commit != "" {
		commit, err = s.github.Commit(ctx, r.Commit)
	}
	if errors.Is(err, contract.ErrNoCommit) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	cited, err := s.cited(ctx, commit)
	if err != nil || !intact(r, cited) {
		return nil, err
	}
	return commit, nil
}

// trustedAnswer returns the final reply to a comment, if a known bot wrote it and nobody has altered it.
func (s *search) trustedAnswer(ctx context.Context, c comment) (_ receipt.Reply, found bool, _ error) {
	for _, r := range c.replies() {
		if r.Status == receipt.Failed || r.Status == receipt.Abandoned || !s.isKnownBot(ctx, r.By) {
			continue
		}
		reason, err := s.altered(ctx, c, c.thread, r)
		if err != nil || reason == "" {
			return r, err == nil, err
		}
	}
	return receipt.Reply{}, false, nil
}
