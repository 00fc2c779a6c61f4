package proof

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/github/api"
)

// spentOnBranch says whether a command's effect has reached a trusted branch, even if it has been reverted there since.
func (s *search) spentOnBranch(ctx context.Context, c comment) (string, error) {
	branches, err := s.trustedBranches(ctx)
	if err != nil {
		return "", err
	}
	for _, b := range branches {
		versions, err := s.versionsSince(ctx, b, c.CreatedAt)
		if errors.Is(err, api.ErrTooManyCommits) {
			return tooOld(b), nil
		}
		if err != nil {
			return "", err
		}
		snapshots := []contract.Snapshot{b.tip}
		for _, v := range versions {
			snapshots = append(snapshots, v.After)
		}
		for _, snap := range snapshots {
			cited, err := s.cited(ctx, snap)
			if err != nil || cited[c.ID] != "" {
				return spent + " on " + b.name, err
			}
		}
	}
	return "", nil
}

func tooOld(b *branch) string {
	return fmt.Sprintf("%s has changed too often since then to tell whether it still stands", b.name)
}

// overruledOnBranch finds a later decision about a claim's subject on a trusted branch.
func (s *search) overruledOnBranch(ctx context.Context, c *claim, o offer) (string, error) {
	branches, err := s.trustedBranches(ctx)
	if err != nil {
		return "", err
	}
	for _, b := range branches {
		later, err := s.decidedLater(ctx, b, subjectOf(c.Decision), o.Comment)
		switch {
		case errors.Is(err, api.ErrTooManyCommits):
			return tooOld(b), nil
		case err != nil:
			return "", err
		case later != nil:
			return fmt.Sprintf("commit %.7s on %s has decided the same thing since", later.Commit(), b.name), nil
		}
	}
	return "", nil
}

// decidedLater returns a commit that brought to a branch a decision about a subject which is not older than a comment, or nil.
func (s *search) decidedLater(ctx context.Context, b *branch, subject contract.Subject, c api.Comment) (contract.Snapshot, error) {
	versions, err := s.versionsSince(ctx, b, c.CreatedAt)
	if err != nil {
		return nil, err
	}
	for _, v := range versions {
		decisions, err := s.decidedBetween(ctx, v.Before, v.After)
		if err != nil {
			return nil, err
		}
		for _, d := range decisions {
			if d.IsNote || !subjectOf(d).Overlaps(subject) {
				continue
			}
			if later, err := s.isLaterWord(ctx, b, v, d, c); later || err != nil {
				return v.After, err
			}
		}
	}
	return nil, nil
}

// isLaterWord reports whether the owner made a decision, which reached a branch after a comment, no earlier than that comment.
//
// What counts is when the owner spoke. An older decision may arrive late, as when
// the lower pull request of a stack is merged, or one trusted branch into another.
func (s *search) isLaterWord(ctx context.Context, b *branch, v api.Version, d check.Decision, c api.Comment) (bool, error) {
	if d.Comment >= c.ID {
		return true, nil
	}
	if older, err := s.wasOnOtherBranch(ctx, b, v, d, c.CreatedAt); older || err != nil {
		return false, err
	}
	confirmation, err := s.confirmationOf(ctx, v.After, d, c)
	if err != nil {
		return false, err
	}
	if confirmation != 0 {
		return confirmation >= c.ID, nil
	}
	return d.Comment == 0 && v.At.After(c.CreatedAt), nil
}

// wasOnOtherBranch reports whether the other trusted branch had a decision at some time, which has since reached b.
func (s *search) wasOnOtherBranch(ctx context.Context, b *branch, v api.Version, d check.Decision, at time.Time) (bool, error) {
	for _, other := range s.branches {
		if other == b {
			continue
		}
		versions, err := s.versionsSince(ctx, other, at)
		if err != nil {
			return false, err
		}
		then := other.tip
		if i := slices.IndexFunc(versions, func(v api.Version) bool { return v.At.After(at) }); i >= 0 {
			then = versions[i].Before
		}
		if then == nil || then.Commit() == v.After.Commit() {
			continue
		}
		had, err := s.decidedSinceParting(ctx, v.Before, then)
		if err != nil || slices.ContainsFunc(had, func(old check.Decision) bool { return old.Code() == d.Code() }) {
			return err == nil, err
		}
	}
	return false, nil
}

// confirmationOf returns the id of the latest /confirm of a decision on the pull requests that brought a commit,
// or 0. If a comment of an owner there that came after another may have been hidden, it returns [noLimit].
func (s *search) confirmationOf(ctx context.Context, commit contract.Snapshot, d check.Decision, after api.Comment) (int64, error) {
	pulls, err := s.github.PullsWith(ctx, commit.Commit())
	if err != nil {
		return 0, err
	}
	var latest int64
	for _, pull := range pulls {
		if pull.MergedAt.IsZero() {
			continue
		}
		t, err := s.readThread(ctx, pull.Number)
		if err == nil {
			err = s.readHistory(ctx, t, "")
		}
		if err != nil {
			return 0, err
		}
		hidden, err := s.tamperedIn(ctx, t, after)
		if err != nil || hidden != "" {
			return noLimit, err
		}
		id, err := s.latestConfirmation(ctx, t, d, after)
		if err != nil {
			return 0, err
		}
		latest = max(latest, id)
	}
	return latest, nil
}

// latestConfirmation returns the id of the latest /confirm of a decision by an owner in one thread, or 0.
// A /confirm that came after another comment counts too if no reply shows what it covered, since its code may be a list's.
func (s *search) latestConfirmation(ctx context.Context, t *thread, d check.Decision, after api.Comment) (int64, error) {
	var latest int64
	for _, c := range t.comments {
		mayCover := slices.Contains(s.codesOf(c), d.Code())
		if !mayCover && c.ID > after.ID && len(s.unknownCodes(c)) > 0 {
			_, answered, err := s.trustedAnswer(ctx, c)
			if err != nil {
				return 0, err
			}
			mayCover = !answered
		}
		if !mayCover {
			continue
		}
		reason, err := s.notOwnersWords(ctx, c)
		if err != nil {
			return 0, err
		}
		if reason == "" {
			latest = c.ID
		}
	}
	return latest, nil
}
