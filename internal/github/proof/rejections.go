package proof

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
)

// A /reject counts against what it names by its own words alone, whatever became of our reply.
// Whatever counts in a decision's favour needs the record in a reply that nobody has altered.

// ownersRejections returns the owners' comments that have a /reject, on the pull request,
// on those that are related to it and in some other threads. The oldest comes first.
func (s *search) ownersRejections(ctx context.Context, others ...*thread) ([]comment, error) {
	var found []comment
	for _, c := range commentsFrom(slices.Concat(s.own, s.closed, others), 0) {
		if len(c.script.Rejections()) == 0 {
			continue
		}
		reason, err := s.notFromOwner(ctx, c.Comment)
		if err != nil {
			return nil, err
		}
		if reason == "" {
			found = append(found, c)
		}
	}
	return found, nil
}

// names reports whether a comment rejects a decision by its handle.
func (c comment) names(d check.Decision) bool {
	return slices.ContainsFunc(c.script.Rejections(), func(r command.Rejection) bool {
		return slices.ContainsFunc(r.Handles, d.IsNamedBy)
	})
}

func (c comment) rejectsAll() bool {
	return slices.ContainsFunc(c.script.Rejections(), func(r command.Rejection) bool { return len(r.Handles) == 0 })
}

// doubtRejected withdraws what a trusted branch proves of the decisions that an owner has rejected,
// and adds a claim for each rejected completion. It gives all of those a doubt that says what to do.
func (s *search) doubtRejected(ctx context.Context) error {
	rejections, err := s.ownersRejections(ctx)
	if err != nil {
		return err
	}
	doubtOf := func(d check.Decision, rejections []comment) string {
		for _, r := range slices.Backward(rejections) {
			if r.names(d) {
				return fmt.Sprintf("%s rejected %s in comment %d, so it must be taken out, or an owner must confirm it anew",
					r.User.Login, d.Handle, r.ID)
			}
		}
		return ""
	}
	for _, c := range s.claims {
		if doubt := doubtOf(c.Decision, rejections); doubt != "" && !c.Declines {
			c.Proof, c.Doubt = "", doubt
		}
	}
	if len(s.completions) == 0 {
		return nil
	}
	hidden, err := s.mayHideRejection(ctx)
	if err != nil {
		return err
	}
	for _, d := range s.completions {
		against, err := s.rejectionsOfWork(ctx, d, rejections)
		if err != nil {
			return err
		}
		d.IsCompletion, d.Doubt = false, doubtOf(d, against)
		if d.Doubt == "" {
			d.Doubt = hidden
		}
		if d.Doubt != "" {
			s.claims = append(s.claims, &claim{Decision: d})
		}
	}
	return nil
}

// rejectionsOfWork returns those rejections that may have turned a piece of finished work down.
//
// An owner who rejects a skip wants the work done. So a rejection is left out if our reply shows that the
// work was not finished then, and so is one that we refused and that the owner has corrected since.
func (s *search) rejectionsOfWork(ctx context.Context, work check.Decision, rejections []comment) ([]comment, error) {
	var against []comment
	for _, r := range rejections {
		if !r.names(work) {
			continue
		}
		record, err := s.takeBackRecord(ctx, r)
		if err != nil {
			return nil, err
		}
		if record == nil || !record.ListsFinished || slices.Contains(record.Finished, receipt.DigestOfName(work.Subject)) {
			against = append(against, r)
		} else if against, err = s.withoutRefused(ctx, against); err != nil {
			return nil, err
		}
	}
	return against, nil
}

// withoutRefused leaves out the comments that our own unaltered reply has refused.
func (s *search) withoutRefused(ctx context.Context, comments []comment) ([]comment, error) {
	var kept []comment
	for _, c := range comments {
		answer, found, err := s.trustedAnswer(ctx, c)
		if err != nil {
			return nil, err
		}
		if !found || !isRefusal(answer) {
			kept = append(kept, c)
		}
	}
	return kept, nil
}

// mayHideRejection says who has edited or deleted an owner's comment on the pull request, or returns "" if nobody has.
func (s *search) mayHideRejection(ctx context.Context) (string, error) {
	for _, t := range s.own {
		for _, event := range t.tamperings() {
			culprit, found, err := s.outsiderIn(ctx, event)
			if err != nil {
				return "", err
			}
			if found {
				return fmt.Sprintf("a comment of %s that may have rejected it was edited or deleted by %s, so an owner must confirm it",
					event.Author.Login, culprit.Login), nil
			}
		}
	}
	return "", nil
}

// rejectedSince says which /reject has voided an offer, or returns "" if none has.
//
// Within one comment a /reject wins over a /confirm, and comes before any other command.
func (s *search) rejectedSince(ctx context.Context, c *claim, o offer) (string, error) {
	rejections, err := s.ownersRejections(ctx, o.thread)
	if err != nil || c.Declines {
		return "", err
	}
	if id := s.takenBackElsewhere(o.comment); id != 0 {
		return fmt.Sprintf("an owner has taken it back on another pull request, in comment %d", id), nil
	}
	for _, r := range rejections {
		if r.ID < o.ID || r.ID == o.ID && o.isCommand {
			continue
		}
		if r.names(c.Decision) {
			return fmt.Sprintf("%s has rejected it in comment %d", r.User.Login, r.ID), nil
		}
		if !r.rejectsAll() || r.thread != s.own[0] && r.thread != o.thread {
			continue
		}
		spared, err := s.wasProvenAt(ctx, r, c.Decision)
		if err != nil {
			return "", err
		}
		if !spared {
			return fmt.Sprintf("%s has rejected all that waited in comment %d, and no reply of stateward shows that this did not",
				r.User.Login, r.ID), nil
		}
	}
	return "", nil
}

// takenBackElsewhere returns the comment by which an owner took back a command's effect in a thread that is not
// otherwise read, or 0. A note in the command's own thread tells of that, and any bot may have written it.
func (s *search) takenBackElsewhere(c comment) int64 {
	isThisCommand := func(reduced receipt.Reduction) bool { return reduced.Comment == c.ID }
	for _, note := range c.thread.replies {
		if note.Status != receipt.Noted || note.Comment >= s.before || note.TakeBack == nil ||
			!slices.ContainsFunc(note.TakeBack.Reduced, isThisCommand) {
			continue
		}
		isRead := func(other comment) bool { return other.ID == note.Comment }
		if !slices.ContainsFunc(commentsFrom(s.threadsAgainst(c), note.Comment), isRead) {
			return note.Comment
		}
	}
	return 0
}

// wasProvenAt reports whether our reply shows that a rejection of all that waited did not concern a decision.
func (s *search) wasProvenAt(ctx context.Context, rejection comment, d check.Decision) (bool, error) {
	record, err := s.takeBackRecord(ctx, rejection)
	if err != nil || record != nil {
		return record != nil && slices.Contains(record.Kept, d.Code()), err
	}
	answer, found, err := s.trustedAnswer(ctx, rejection)
	return found && isRefusal(answer), err
}

// takeBackRecord returns what our reply to an owner's comment says was taken back, or nil if no such reply is evidence.
func (s *search) takeBackRecord(ctx context.Context, c comment) (*receipt.TakeBack, error) {
	for _, r := range c.replies() {
		if r.TakeBack == nil {
			continue
		}
		if reason, err := s.notOwnersWords(ctx, c); reason != "" || err != nil {
			return nil, err
		}
		reason, err := s.altered(ctx, c, c.thread, r)
		if err != nil {
			return nil, err
		}
		if reason != "" {
			continue
		}
		if s.isKnownBot(ctx, r.By) {
			return r.TakeBack, nil
		}
		if s.config.Bots != nil || s.isProposer(c, r.By) || r.Commit == "" {
			continue
		}
		author, err := s.github.MadeBy(ctx, r.Commit)
		if err != nil || author.Login == r.By.Login {
			return r.TakeBack, err
		}
	}
	return nil, nil
}

// readTakeBacks learns which of our commits' effects the owners have taken back,
// and offers each decision that this has left the comment that left it.
func (s *search) readTakeBacks(ctx context.Context) error {
	for _, c := range commentsFrom(slices.Concat(s.own, s.closed), 0) {
		if c.script.Needs == "" {
			continue
		}
		record, err := s.takeBackRecord(ctx, c)
		if err != nil {
			return err
		}
		if record == nil {
			continue
		}
		s.reductions = append(s.reductions, record.Reduced...)
		for _, left := range s.claims {
			if left.Declines && slices.Contains(s.own, c.thread) && slices.Contains(record.Declined, left.Code()) {
				left.offers = []offer{{comment: c, isCommand: true}}
			}
		}
	}
	return nil
}

// stands reports whether a snapshot's citations have the effect that a reply tells of, less what an owner has taken back.
func (s *search) stands(r receipt.Reply, cited map[int64]string) bool {
	if intact(r, cited) {
		return true
	}
	for _, reduction := range s.reductions {
		if reduction.Comment == r.Comment && strings.HasPrefix(r.Fingerprint, reduction.From) {
			r.Fingerprint = reduction.To
		}
	}
	return intact(r, cited) || r.Fingerprint == "" && cited[r.Comment] == ""
}

// ReplyRemovedSince reports whether, on a pull request, a bot's comment that came after another comment was edited or deleted.
func ReplyRemovedSince(history api.PullHistory, comment int64) bool {
	return (&thread{history: &history}).replyRemovedBetween(comment, noLimit)
}
