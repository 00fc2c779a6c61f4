package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
)

// A round makes at most one commit, to one branch.
//
// An errand with edits for that branch is staged. Any other is answered on the
// spot, provided that the answer does not rest on what is only staged and that
// nothing before it in its thread is. Otherwise it waits for the next round,
// and so does the rest of its thread.
type round struct {
	*branches

	to      target // of the commit, once anything is staged
	overlay *contract.Overlay
	staged  []plan
	singly  bool // it stages one errand at most, to find the one whose text GitHub refuses
}

// A plan is what would come of an errand on the branches as a round has them.
type plan struct {
	thread  *thread
	errand  *errand
	to      target
	outcome contract.Outcome

	passedOver error // why the pull request's own branch does not take it
}

func newRound(d *Dispatcher, refusing map[string]error, singly bool) *round {
	return &round{branches: newBranches(d, refusing), singly: singly}
}

// take stages or answers as many of a thread's errands as it can.
func (r *round) take(ctx context.Context, t *thread) error {
	var targets []target
	for staged := 0; staged < len(t.errands); {
		e := t.errands[staged]
		if err := t.vet(ctx, e); err != nil {
			return setback{err, e.Comment}
		}
		answer, provisional := e.verdict, staged > 0
		var err error
		switch {
		case answer != nil:
		case e.script.Syncs() && len(r.staged) > 0:
			return nil
		case e.script.Syncs():
			if answer, err = t.sync(ctx, e); err != nil {
				return setback{err, e.Comment}
			}
			r.branches, targets = newBranches(r.Dispatcher, r.refusing), nil
		default:
			if targets == nil {
				if targets, err = r.prepare(ctx, t); err != nil {
					return err
				}
			}
			p, err := r.plan(ctx, t, e, targets)
			switch {
			case err != nil:
				return setback{err, e.Comment}
			case t.answered(e.Comment): // by another desk, meanwhile
			case len(p.outcome.Edits) == 0:
				if provisional = provisional || p.to.branch == r.to.branch; provisional && len(r.staged) > 0 {
					break
				}
				replies, err := r.conclude(ctx, p.to.tip, p)
				if err != nil {
					return setback{err, e.Comment}
				}
				answer = replies[0]
			case r.stage(p):
				staged++
				continue
			default:
				provisional = true
			}
		}
		if provisional && len(r.staged) > 0 {
			return nil
		}
		if err := t.answer(ctx, answer); err != nil {
			return err
		}
	}
	return nil
}

// prepare returns the branches that a thread's commits may go to.
//
// Another desk may have refused an errand and then committed a later one, which
// would make it possible. That desk replied before it committed, so if a tip
// cites a later comment, the thread as it is now has that reply.
func (r *round) prepare(ctx context.Context, t *thread) ([]target, error) {
	targets, err := r.targets(ctx, t)
	for _, to := range targets {
		if to.tip.latest > t.errands[0].ID {
			return targets, t.refresh(ctx)
		}
	}
	return targets, err
}

// plan finds where an errand belongs, and what it would do there.
func (r *round) plan(ctx context.Context, t *thread, e *errand, targets []target) (plan, error) {
	p := plan{thread: t, errand: e}
	request := contract.Request{Calls: e.script.FormatCalls(), Comment: e.ID, Now: r.Now(), Repo: r.Repo}
	var err error
	for _, p.to = range targets {
		if p.to.tip.cited[e.ID] == "" || p.to.standing != nil && r.tips[r.Repo.Integration].cited[e.ID] != "" {
			continue
		}
		if p.outcome, err = r.Repo.Formats.Apply(ctx, p.to.tip, request); err != nil || p.outcome.Recorded {
			return p, err
		}
	}

	decline := func(format string, args ...any) (plan, error) {
		p.outcome = contract.Outcome{Refusal: contract.Refuse(format, args...)}
		return p, nil
	}
	for _, p.to = range targets {
		if p.to.standing != nil && e.script.Needs != contract.Owners {
			continue // a question is about what has taken effect
		}
		if p.to.branch != r.to.branch {
			if err := r.catchUp(ctx, p.to); err != nil {
				return p, err
			}
		}
		snap := contract.Snapshot(p.to.tip)
		if p.to.branch == r.to.branch {
			snap = r.overlay
		}
		request.Changed = p.to.changed
		if p.outcome, err = r.Repo.Formats.Apply(ctx, snap, request); err != nil {
			return p, err
		}
		switch why := r.refusing[p.to.branch]; {
		case !p.to.concerns(p.outcome.Documents):
		case p.outcome.Refusal != nil && p.outcome.Refusal.InWording:
			return p, nil
		case p.outcome.Refusal != nil:
			p.outcome.Refusal.Cause = fmt.Sprintf("on %s, %s", p.to.branch, p.outcome.Refusal.Cause)
			return p, nil
		case len(p.outcome.Edits) > 0 && t.overtaken(e, p.to.tip):
			return decline("this comment reached me after a later one had taken effect, and commands apply in the order written; post it again if it still stands")
		case why == nil || len(p.outcome.Edits) == 0:
			return p, nil
		case !errors.Is(why, api.ErrRefused):
			return decline("I could not %v", why)
		case p.to.standing != nil:
			return decline("I could not %v, where decisions collect while %s is protected; let stateward write to one of the two", why, r.Repo.Integration)
		default:
			p.passedOver = why
		}
	}
	return decline("there is no state: I looked for the branch %s, which does not exist", r.Repo.Integration)
}

// stage adds a plan's edits to the commit, if they are for its branch.
func (r *round) stage(p plan) bool {
	if r.overlay == nil {
		r.to, r.overlay = p.to, &contract.Overlay{Snapshot: p.to.tip}
	}
	if p.to.branch != r.to.branch || r.singly && len(r.staged) > 0 {
		return false
	}
	r.overlay.Add(p.outcome.Edits)
	r.staged = append(r.staged, p)
	return true
}

// commit publishes what is staged, and replies. Its error is that of the commit.
func (r *round) commit(ctx context.Context) error {
	if len(r.staged) == 0 {
		return nil
	}
	head, err := r.push(ctx, r.to, r.message(), r.overlay.Edits())
	if err != nil {
		return err
	}
	replies, err := r.conclude(ctx, head, r.staged...)
	for i, p := range r.staged {
		switch t := p.thread; {
		case t.err != nil:
		case err != nil:
			t.err = setback{err, p.errand.Comment}
		default:
			t.err = t.answer(ctx, replies[i])
		}
	}
	return nil
}

// conclude does what is left once a commit holds the outcome of some plans, and returns their replies.
func (r *round) conclude(ctx context.Context, head contract.Snapshot, plans ...plan) ([]*reply, error) {
	replies := make([]*reply, len(plans))
	var conflicting []api.Pull
	if first := plans[0]; len(first.outcome.Edits) > 0 {
		conflicting = r.conflicting(ctx, first.to.branch, r.overlay.Edits())
	}
	var proposed []plan
	for i, p := range plans {
		replies[i] = p.reply(head)
		replies[i].addConflicting(conflicting)
		if p.to.standing != nil && p.outcome.Fingerprint != "" {
			proposed = append(proposed, p)
		}
	}
	if proposed == nil {
		return replies, nil
	}

	proposal, err := r.propose(ctx, proposed[0].to, head)
	if err == nil && proposal.pull != nil {
		err = r.announce(ctx, *proposal.pull, head, proposed)
	}
	if err != nil {
		return nil, err
	}
	for i, p := range plans {
		if p.to.standing != nil {
			proposal.explain(r.Dispatcher, p.to, replies[i])
		}
	}
	return replies, nil
}

// prefix returns what stands before the colon in the subject of a commit.
func (d *Dispatcher) prefix(scope string) string {
	return cmp.Or(strings.TrimRight(d.Repo.Config.CommitPrefix, ": "), "chore("+scope+")")
}

// message returns the commit's message, which holds nothing that a person typed.
func (r *round) message() string {
	first := r.staged[0]
	prefix := r.prefix(first.outcome.CommitScope)
	if len(r.staged) == 1 {
		return fmt.Sprintf("%s: %s\n\nAsked for in comment %d.\n", prefix, first.outcome.CommitSubject, first.errand.ID)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s: carry out %d comments\n\n", prefix, len(r.staged))
	for _, p := range r.staged {
		fmt.Fprintf(&b, "- %s (comment %d)\n", p.outcome.CommitSubject, p.errand.ID)
	}
	return b.String()
}

// reply tells of a plan, given the commit that holds its outcome.
func (p plan) reply(head contract.Snapshot) *reply {
	t, r := p.thread, &reply{outcome: receipt.Done, witness: p.outcome.NeedsReply && p.outcome.Fingerprint != ""}
	switch {
	case p.outcome.Refusal != nil:
		return t.refusalReply(p.outcome.Refusal, nil)
	case p.outcome.Recorded:
		r.outcome = receipt.Recalled
		r.add(fmt.Sprintf("This is recorded on %s, as of %s.", p.to.describe(), t.linkCommit(head)))
		r.note(p.to, head, p.outcome.Fingerprint)
	case len(p.outcome.Edits) == 0:
		r.add(fmt.Sprintf("This is %s at %s.", p.to.describe(), t.linkCommit(head)))
	default:
		r.add(fmt.Sprintf("Recorded in %s on %s:", t.linkCommit(head), p.to.describe()))
		r.addList(p.outcome.Changes)
		r.note(p.to, head, p.outcome.Fingerprint)
	}
	if p.passedOver != nil {
		r.add(passedOverText(p.passedOver))
	}
	r.add(p.outcome.Answers...)
	for _, v := range p.outcome.Views {
		r.views = append(r.views, view{markdown: v.Markdown, url: t.Repo.FileURL(head.Commit(), v.Path)})
	}
	return r
}
