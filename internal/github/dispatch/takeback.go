package dispatch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/proof"
	"github.com/stateward/stateward/internal/github/receipt"
)

// Taking a decision back leaves no log entry that could cite the comment. So it gets a
// commit of its own, whose message names the comment. A dispatcher that finds that
// commit works out from its parent what it did, and only replies.

// A takeBack is what one comment takes out of its pull request.
type takeBack struct {
	change   contract.Change // from the merge base to the head, with the edits so far
	before   *check.Result   // of the check, as the comment's author saw it
	edits    []contract.Edit
	rejected []check.Decision // what its /reject turns down
	removed  []check.Decision // those of them that the edits remove, and what its other commands take back
	record   receipt.TakeBack

	whyNoCommit string // why we cannot push, or "" if we can
	committedIn string // the commit, if it exists already
}

// takeBackTrailer returns the last line of the message of a commit that takes decisions back for a comment.
func takeBackTrailer(comment int64) string { return fmt.Sprintf("Stateward-Takes-Back: %d", comment) }

// hasLastLine reports whether a commit's message ends with a line, below its subject.
func hasLastLine(commit api.LoggedCommit, line string) bool {
	return strings.HasSuffix(strings.TrimSpace(commit.Message), "\n"+line)
}

// findTakeBack returns our commit that took decisions back for a comment, or nil if a head has none.
func (d *Dispatcher) findTakeBack(ctx context.Context, base, head string, c *pendingComment) (*api.LoggedCommit, error) {
	if c.script.Needs != contract.Owners || len(c.script.Rejections())+len(c.script.FormatCalls()) == 0 {
		return nil, nil
	}
	log, err := d.github.Log(ctx, base, head)
	if err != nil {
		return nil, err
	}
	for _, commit := range log {
		if !hasLastLine(commit, takeBackTrailer(c.ID)) {
			continue
		}
		author, err := d.github.MadeBy(ctx, commit.SHA)
		if err != nil || author.IsBot() {
			return &commit, err
		}
	}
	return nil, nil
}

// asAuthorSawIt returns a pull request with the head that it had before a comment took anything back.
func (d *Dispatcher) asAuthorSawIt(ctx context.Context, pull api.Pull, c *pendingComment) (api.Pull, error) {
	commit, err := d.findTakeBack(ctx, pull.BaseSHA, pull.HeadSHA, c)
	if commit != nil {
		pull.HeadSHA = commit.Parent
	}
	return pull, err
}

// recallTakeBack returns the plan for a comment that has taken decisions back already and has no reply, if it is one.
func (r *round) recallTakeBack(ctx context.Context, p plan, own target) (_ plan, found bool, _ error) {
	commit, err := r.findTakeBack(ctx, own.baseTip.Commit(), own.tip.Commit(), p.comment)
	if commit == nil || err != nil {
		return plan{}, false, err
	}
	then, err := r.targetAt(ctx, own, commit.Parent)
	if err != nil {
		return plan{}, false, err
	}
	if p, err = r.workOutTakeBack(ctx, p, then); err != nil {
		return plan{}, false, err
	}
	made, err := r.github.Commit(ctx, commit.SHA)
	if err != nil {
		return plan{}, false, err
	}
	cited, err := r.formats.Citations(ctx, made)
	if p.takeBack == nil {
		p.takeBack = &takeBack{}
	}
	p.to, p.takeBack.committedIn = own, commit.SHA
	p.outcome = contract.Outcome{Recorded: true, Fingerprint: cited[p.comment.ID], Changes: p.outcome.Changes}
	return p, true, err
}

// targetAt returns a pull request's branch as it was at an earlier commit.
func (r *round) targetAt(ctx context.Context, own target, sha string) (target, error) {
	snap, err := r.github.Commit(ctx, sha)
	if err != nil {
		return own, err
	}
	if own.tip, err = r.newTip(ctx, snap); err != nil {
		return own, err
	}
	if own.mergeBase, err = r.github.MergeBase(ctx, own.baseTip, snap); err != nil {
		return own, err
	}
	own.changed, err = r.github.Diff(ctx, own.mergeBase, snap)
	return own, err
}

// changeOf returns what a pull request's branch changes.
func (r *round) changeOf(own target) contract.Change {
	return contract.Change{
		Repo: r.github, Base: own.mergeBase, Head: own.tip.Snapshot, Touched: own.changed, Proposed: true, Now: r.Now(),
	}
}

// holdsDecisionAbout reports whether a pull request that we can push to decides one of some subjects. It looks for no proof.
func (r *round) holdsDecisionAbout(ctx context.Context, to target, subjects []contract.Subject) (bool, error) {
	if to.pull == nil || len(subjects) == 0 || len(to.changed) == 0 || r.whyNoCommit(&to) != "" {
		return false, nil
	}
	if _, known := r.decided[to.branch]; !known {
		decisions, err := check.Decisions(ctx, r.formats, r.changeOf(to))
		if err != nil {
			return false, err
		}
		r.decided[to.branch] = decisions
	}
	return slices.ContainsFunc(r.decided[to.branch], func(d check.Decision) bool { return slices.Contains(subjects, d.Subject) }), nil
}

// planTakeBack returns the plan for a comment that may take decisions back. Its takeBack is nil if the comment is
// refused, or if it has no /reject and finds nothing to take back.
func (r *round) planTakeBack(ctx context.Context, p plan, own target) (plan, error) {
	if len(r.staged) > 0 {
		p.waits = true
		return p, nil
	}
	p, err := r.workOutTakeBack(ctx, p, own)
	if err != nil || p.takeBack == nil || !p.hasEdits() {
		return p, err
	}

	// What has arrived since the comment was first answered must stay. The thread
	// is read after the branch, so it has any reply that is older than the tip.
	t, c := p.thread, p.comment
	if err := t.refresh(ctx); err != nil {
		return plan{}, err
	}
	history, err := r.github.PullHistory(ctx, t.number, "")
	if err != nil {
		return plan{}, err
	}
	isOvertaken := slices.ContainsFunc(t.replies, func(reply receipt.Reply) bool {
		return reply.Comment > c.ID && (reply.Status == receipt.Done || reply.Status == receipt.Recalled)
	})
	if !isOvertaken && !proof.ReplyRemovedSince(history, c.ID) {
		return p, nil
	}
	const tooLate = "this comment may have been answered before, or a later one has taken effect, " +
		"so it could take back what its author never saw; post it again if it still stands"
	if len(c.script.FormatCalls()) > 0 {
		return p.refused("%s", tooLate), nil
	}
	// A refusal would void a /confirm in the same comment.
	tb := p.takeBack
	tb.record.Declined, tb.record.Reduced = nil, nil
	p.takeBack = &takeBack{rejected: tb.rejected, record: tb.record, whyNoCommit: tooLate}
	p.outcome = contract.Outcome{}
	return p, nil
}

// workOutTakeBack does in memory what a comment does to its pull request's branch: first its rejections, and then its other calls.
func (r *round) workOutTakeBack(ctx context.Context, p plan, own target) (plan, error) {
	c, pull := p.comment, *own.pull
	pull.HeadSHA = own.tip.Commit()
	before, err := r.checker.PullBefore(ctx, pull, c.ID)
	if err != nil {
		return plan{}, err
	}
	p.to, p.outcome = own, contract.Outcome{}
	tb := &takeBack{change: r.changeOf(own), before: before.Result}
	original, err := check.Decisions(ctx, r.formats, tb.change)
	if err != nil {
		return plan{}, err
	}
	if p.outcome.Refusal, err = r.reject(ctx, tb, c, original); err != nil || p.outcome.Refusal != nil {
		return p, err
	}
	if len(c.script.FormatCalls()) > 0 {
		if p.outcome, err = r.applyAfterTakeBack(ctx, tb, c, own.branch); err != nil || p.outcome.Refusal != nil {
			return p, err
		}
		if p.hasEdits() && !own.concerns(p.outcome.Documents) {
			return p.refused("%s", postSeparately), nil
		}
	}
	if len(tb.edits) == 0 && len(c.script.Rejections()) == 0 {
		return p, nil
	}

	tb.add(p.outcome.Edits)
	p.takeBack, p.outcome.Edits = tb, tb.netEdits()
	p.outcome.CommitScope, p.outcome.CommitSubject = "stateward", takeBackSubject(len(tb.removed), p.outcome.CommitSubject)
	return p, r.completeRecord(ctx, tb, own.tip, original)
}

func takeBackSubject(removed int, ofCommands string) string {
	subject := "take back " + contract.Count(removed, "decision")
	if ofCommands != "" && removed > 0 {
		return subject + "; " + ofCommands
	}
	return subject
}

// applyAfterTakeBack takes back the unproven decisions about what a comment's calls decide, and then carries those out.
func (r *round) applyAfterTakeBack(ctx context.Context, tb *takeBack, c *pendingComment, branch string) (contract.Outcome, error) {
	request := r.request(c)
	request.Changed, request.MergeBase = tb.change.Touched, tb.change.Base
	outcome, err := r.formats.Apply(ctx, tb.change.Head, request)
	if err != nil {
		return outcome, err
	}
	unproven := slices.DeleteFunc(tb.before.Awaiting(), func(d check.Decision) bool { return !slices.Contains(outcome.Subjects, d.Subject) })
	if err := r.remove(ctx, tb, unproven, contract.BeforeCommand); err != nil {
		return outcome, err
	}
	for _, d := range tb.removed {
		request.TakenBack = append(request.TakenBack, d.Subject)
	}
	if outcome, err = r.formats.Apply(ctx, tb.change.Head, request); outcome.Refusal != nil {
		nameBranch(outcome.Refusal, branch)
	}
	if len(outcome.Edits) == 0 {
		outcome.CommitSubject = ""
	}
	return outcome, err
}

// remove adds the edits that take some decisions back, as far as the head still has them, and notes which are then gone.
func (r *round) remove(ctx context.Context, tb *takeBack, decisions []check.Decision, extent contract.Extent) error {
	if len(decisions) == 0 {
		return nil
	}
	present, err := check.Decisions(ctx, r.formats, tb.change)
	if err != nil {
		return err
	}
	// The check judged the result of a merge, whose lines may differ from the branch's own.
	present = slices.Concat(present, tb.before.Completions)
	request := contract.TakeBack{Change: tb.change, Extent: extent}
	for _, d := range present {
		if isAmong(d, decisions) {
			request.Decisions = append(request.Decisions, d.Decision)
		}
	}
	edits, err := check.TakeBack(ctx, r.formats, request)
	if err != nil || len(edits) == 0 {
		return err
	}
	tb.add(edits)
	left, err := check.Decisions(ctx, r.formats, tb.change)
	for _, d := range decisions {
		if isAmong(d, present) && !isAmong(d, left) && !isAmong(d, tb.removed) {
			tb.removed = append(tb.removed, d)
		}
	}
	return err
}

// isAmong reports whether a list has a decision. A forged one can have the code of the owner's own, but not its citation.
func isAmong(d check.Decision, list []check.Decision) bool {
	code := d.Code()
	return slices.ContainsFunc(list, func(other check.Decision) bool {
		return other.Key == d.Key && other.Comment == d.Comment && other.Code() == code
	})
}

func (tb *takeBack) add(edits []contract.Edit) {
	tb.edits = append(tb.edits, edits...)
	tb.change = tb.change.With(edits)
}

// netEdits returns the last edit of each file.
func (tb *takeBack) netEdits() []contract.Edit {
	var all contract.Overlay
	all.Add(tb.edits)
	return all.Edits()
}

// completeRecord notes what the edits leave of earlier comments' effects, and which decisions they bring.
func (r *round) completeRecord(ctx context.Context, tb *takeBack, old *tip, original []check.Decision) error {
	cited, err := r.formats.Citations(ctx, tb.change.Head)
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(old.citations)) {
		if cited[id] == "" || !strings.HasPrefix(old.citations[id], cited[id]) {
			tb.record.Reduced = append(tb.record.Reduced, receipt.Reduction{Comment: id, From: old.citations[id], To: cited[id]})
		}
	}
	left, err := check.Decisions(ctx, r.formats, tb.change)
	for _, d := range left {
		if d.Declines && !isAmong(d, original) {
			tb.record.Declined = append(tb.record.Declined, d.Code())
		}
	}
	return err
}
