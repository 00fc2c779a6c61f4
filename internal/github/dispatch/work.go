package dispatch

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
)

// maxLostRaces is how often in a row a commit is tried again because its branch moved.
const maxLostRaces = 20

// maxLostMerges is the same for a merge, which takes about ten requests.
const maxLostMerges = 3

// retries is what earlier rounds have learned from commits that failed.
type retries struct {
	lostRaces  int              // since the last commit that succeeded
	rejections map[string]error // why each branch that rejected a commit did so

	// oneAtATime is set while we look for the comment whose text GitHub refuses to store.
	oneAtATime bool
}

// work runs rounds until each thread has no pending comment left, or has failed.
func (d *Dispatcher) work(ctx context.Context, threads []*thread) {
	retry := &retries{rejections: make(map[string]error)}
	for slices.ContainsFunc(threads, (*thread).hasWork) {
		r := d.newRound(retry)
		for _, t := range threads {
			if !t.hasWork() {
				continue
			}
			t.err = r.take(ctx, t)
			// Planning can lose a race too, when it brings the standing branch up to date.
			if errors.Is(t.err, api.ErrMoved) && t.lostMerges < maxLostMerges {
				t.lostMerges++
				t.err = backOff(ctx, t.lostMerges)
			}
		}
		if len(r.staged) == 0 {
			continue
		}
		if err := r.commit(ctx); err == nil {
			retry.lostRaces = 0
		} else if err := retry.learn(ctx, r, err); err != nil {
			r.fail(err)
		}
	}
}

// learn prepares the next round after a commit has failed. It returns an error if another round would not help.
func (retry *retries) learn(ctx context.Context, r *round, err error) error {
	switch {
	case errors.Is(err, api.ErrContent) && len(r.staged) > 1:
		retry.oneAtATime = true
	case errors.Is(err, api.ErrContent):
		retry.oneAtATime = false
		r.staged[0].comment.fixedReply = r.refusalReply(contract.Refuse("I could not %v", err))
	case isRejection(err):
		retry.rejections[r.to.branch] = err
	case errors.Is(err, api.ErrMoved) && retry.lostRaces < maxLostRaces:
		retry.lostRaces++
		return backOff(ctx, retry.lostRaces)
	default:
		return err
	}
	return nil
}

// backOff waits for a random time after a lost race. The more races were lost, the longer it may wait.
func backOff(ctx context.Context, lostRaces int) error {
	return api.Sleep(ctx, rand.N(time.Duration(lostRaces)*100*time.Millisecond))
}
