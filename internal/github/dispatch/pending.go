package dispatch

import (
	"context"
	"errors"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
	"github.com/stateward/stateward/internal/github/repo"
)

// A pendingComment is a comment that waits for its reply.
type pendingComment struct {
	api.Comment
	script command.Script

	knownEdited   bool // its text differs from the one in its event
	knownUnedited bool // GitHub has said that nobody edited it
	staleReads    int  // how often its answer was held back because a read looked stale

	// These are set by [thread.screen].
	screened     bool
	onlyRepairs  bool          // its author may confirm the repair of the configuration, and nothing else
	fixedReply   *reply        // the reply, if it does not depend on any document
	confirmation *confirmation // what its /confirm covers, if it has one
	unknownCodes *unknownCodes // set if the fixed reply says that its /confirm covers nothing
}

// failed returns an error that says that the thread stopped at this comment, or nil if err is nil.
func (c *pendingComment) failed(err error) error {
	if err == nil {
		return nil
	}
	return commentError{err, c.Comment}
}

// screen settles everything about a comment that does not depend on a document.
// It does so once, however many rounds the comment takes.
func (t *thread) screen(ctx context.Context, c *pendingComment) error {
	if c.screened {
		return nil
	}
	err := t.admit(ctx, c)
	denial, denied := errors.AsType[repo.Denial](err)
	refusal, refused := errors.AsType[*contract.Refusal](err)
	switch {
	case denied:
		c.fixedReply = denialReply(denial)
	case refused:
		c.fixedReply = t.refusalReply(refusal)
		if unknown, ok := errors.AsType[*unknownCodes](err); ok {
			c.fixedReply.addAwaiting(unknown.result)
			c.unknownCodes = unknown
		}
	case err != nil:
		return err
	case len(c.script.FormatCalls())+len(c.script.Rejections()) == 0 && !c.script.Syncs():
		c.fixedReply = &reply{status: receipt.Done} // it only confirms, or asks for help
	}
	c.screened = true
	return nil
}

// forgetScreening has a comment screened again.
func (c *pendingComment) forgetScreening() {
	c.screened, c.fixedReply, c.confirmation, c.unknownCodes = false, nil, nil, nil
}

// admit returns a [repo.Denial] or a [*contract.Refusal] if a comment may not run.
func (t *thread) admit(ctx context.Context, c *pendingComment) error {
	if err := t.authorize(ctx, c); err != nil {
		return err
	}
	edited, err := t.edited(ctx, c)
	if err != nil {
		return err
	}
	if edited {
		return contract.Refuse("the comment was edited before I read it, or came with an issue from another repository, " +
			"and such a comment never runs; post the command as a new comment")
	}
	if c.script.LacksCode && t.isPull {
		return t.offerCode(ctx)
	}
	if c.script.Mistake != nil {
		return c.script.Mistake
	}
	if len(c.script.Codes()) > 0 {
		c.confirmation, err = t.confirm(ctx, c)
	}
	return err
}

// authorize checks that a comment's author has the role that its commands need.
//
// If the configuration does not say who the owners are, a writer gets a refusal
// that explains it. Anyone else gets a denial, which is posted only once, so
// that an outsider cannot make us reply without end.
func (t *thread) authorize(ctx context.Context, c *pendingComment) error {
	err := t.github.Authorize(ctx, c.Comment, c.script.Needs)
	if !is[repo.Misconfiguration](err) {
		return err
	}
	if c.script.OnlyConfirms() {
		// Nobody is an owner, but an admin may confirm the repair of the configuration.
		adminErr := t.github.Authorize(ctx, c.Comment, repo.Repairers)
		if !isNotAllowed(adminErr) {
			c.onlyRepairs = true
			return adminErr
		}
	}
	if is[repo.Denial](t.github.Authorize(ctx, c.Comment, contract.Writers)) {
		return repo.Denial(err.Error())
	}
	return contract.Refuse("there is a configuration error: %v", err)
}

func (t *thread) edited(ctx context.Context, c *pendingComment) (bool, error) {
	if c.knownEdited || c.knownUnedited {
		return c.knownEdited, nil
	}
	return t.github.Edited(ctx, c.Comment)
}

// is reports whether err is or wraps an error of type E.
func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// isNotAllowed reports whether authorizing a comment ended with a no, and not with a failure to ask GitHub.
func isNotAllowed(err error) bool { return is[repo.Denial](err) || is[repo.Misconfiguration](err) }
