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

// An errand is a comment that waits for its answer.
type errand struct {
	api.Comment
	script   command.Script
	altered  bool // it no longer says what was posted
	unedited bool // that is known already

	vetted    bool
	verdict   *reply // the answer, if it does not depend on any state
	confirmed *confirmation
}

// vet settles, once, all about an errand that does not depend on any state.
func (t *thread) vet(ctx context.Context, e *errand) error {
	if e.vetted {
		return nil
	}
	err := t.admit(ctx, e)
	if denial, ok := errors.AsType[repo.Denial](err); ok {
		e.verdict = denialReply(denial)
	} else if refusal, ok := errors.AsType[*contract.Refusal](err); ok {
		e.verdict = t.refusalReply(refusal, err)
	} else if err != nil {
		return err
	} else if len(e.script.FormatCalls()) == 0 && !e.script.Syncs() {
		e.verdict = &reply{outcome: receipt.Done}
	}
	e.vetted = true
	return nil
}

// admit returns a [repo.Denial] or a [*contract.Refusal] if the errand may not be run.
func (t *thread) admit(ctx context.Context, e *errand) (err error) {
	if err := t.Repo.Authorize(ctx, e.Comment, e.script.Needs); err != nil {
		return t.explainMisconfiguration(ctx, e.Comment, err)
	}
	edited := e.altered
	if !edited && !e.unedited {
		if edited, err = t.Repo.Edited(ctx, e.Comment); err != nil {
			return err
		}
	}
	switch codes := e.script.Codes(); {
	case edited:
		return &contract.Refusal{Cause: "the comment was edited before I read it, and an edited comment never runs; post the command as a new comment"}
	case e.script.Mistake != nil:
		return e.script.Mistake
	case len(codes) > 0:
		e.confirmed, err = t.confirm(ctx, codes)
	}
	return err
}

// explainMisconfiguration turns one into a refusal for those who can mend it.
// Anyone else could otherwise have us repeat it without end.
func (t *thread) explainMisconfiguration(ctx context.Context, c api.Comment, err error) error {
	if _, ok := errors.AsType[repo.Misconfiguration](err); !ok {
		return err
	}
	if _, outsider := errors.AsType[repo.Denial](t.Repo.Authorize(ctx, c, contract.Writers)); outsider {
		return repo.Denial(err.Error())
	}
	return &contract.Refusal{Cause: "there is a configuration error: " + err.Error()}
}
