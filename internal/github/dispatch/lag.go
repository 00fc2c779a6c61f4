package dispatch

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
)

// GitHub's reads can be a few seconds behind its writes. A commit that rests on a stale
// read does no harm, because its compare-and-swap fails. An answer that commits nothing
// has no such guard, and it is final. So a round holds it back while there is a reason
// to doubt what it rests on, and the next round reads everything again.

// DefaultLag is how far GitHub's reads are expected to be behind its writes.
const DefaultLag = 3 * time.Second

// maxStaleReads is how often something is read again because it shows signs of being stale.
const maxStaleReads = 10

// stalePause returns the pause before each of those reads. Together they last about three times the expected lag.
func stalePause(lag time.Duration) time.Duration { return lag / 3 }

// holdsBack reports whether an answer that commits nothing must wait for the next round. If so, it has paused.
//
// Every answer waits while the branches show signs of being stale. There need be no such sign,
// so an answer that says a command cannot or need not be carried out also waits out the lag once.
// That gives a dispatcher that has just committed the comment the time to reply, too.
func (r *round) holdsBack(ctx context.Context, t *thread, c *pendingComment, declines bool) (bool, error) {
	if declines && r.Lag > 0 && !r.lagHasPassed {
		r.lagHasPassed = true
		return true, r.readAgainAfter(ctx, t, r.Lag)
	}
	if c.staleReads == maxStaleReads {
		return false, nil // the signs have another cause, such as a forced push
	}
	stale, err := r.looksStale(ctx, t, c)
	if !stale || err != nil {
		return false, err
	}
	c.staleReads++
	return true, r.readAgainAfter(ctx, t, stalePause(r.Lag))
}

// readAgainAfter ends the round's planning, pauses, and reads a thread again.
func (r *round) readAgainAfter(ctx context.Context, t *thread, pause time.Duration) error {
	if err := api.Sleep(ctx, pause); err != nil {
		return err
	}
	r.outdated = true
	return t.refresh(ctx)
}

// looksStale reports whether what GitHub says about a thread's branches contradicts what else it says.
func (r *round) looksStale(ctx context.Context, t *thread, c *pendingComment) (bool, error) {
	targets, err := r.targetsOf(ctx, t)
	if err != nil || len(targets) == 0 {
		return false, err
	}
	if own := targets[0]; own.pull != nil {
		matchedOldHead := c.unknownCodes != nil && c.unknownCodes.head != own.tip.Commit()
		if matchedOldHead || own.pull.HeadSHA != own.tip.Commit() {
			return true, nil
		}
	}
	for _, to := range targets {
		if sha := r.pushed[to.branch]; sha != "" {
			if lacks, err := r.allLack(ctx, sha, to); lacks || err != nil {
				return lacks, err
			}
		}
	}
	for _, reply := range t.recentCommitReplies(c) {
		if slices.ContainsFunc(targets, func(to target) bool { return to.tip.cites(reply.Comment) }) {
			continue
		}
		if lacks, err := r.allLack(ctx, reply.Commit, targets...); lacks || err != nil {
			return lacks, err
		}
	}
	return false, nil
}

// recentCommitReplies returns the last few replies that name a commit, unless they were posted well before a comment.
func (t *thread) recentCommitReplies(c *pendingComment) []receipt.Reply {
	const (
		most   = 5 // each can cost a request
		maxAge = time.Minute
	)
	recent := slices.DeleteFunc(slices.Clone(t.replies), func(r receipt.Reply) bool {
		return r.Commit == "" || c.CreatedAt.Sub(r.At) > maxAge
	})
	return recent[max(0, len(recent)-most):]
}

// allLack reports whether the repository has a commit that none of some targets has.
func (r *round) allLack(ctx context.Context, sha string, targets ...target) (bool, error) {
	if slices.ContainsFunc(targets, func(to target) bool { return to.tip.Commit() == sha }) {
		return false, nil
	}
	commit, err := r.github.Commit(ctx, sha)
	if errors.Is(err, contract.ErrNoCommit) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	for _, to := range targets {
		base, err := r.github.MergeBase(ctx, commit, to.tip)
		if errors.Is(err, contract.ErrNoCommit) {
			continue
		}
		if err != nil || base.Commit() == sha {
			return false, err
		}
	}
	return true, nil
}
