package kit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/stateward/stateward/internal/contract"
)

// A Draft is a private copy of a format's documents, which the calls of one comment change in memory.
//
// Its methods, like a command's handler, refuse the comment by returning a
// [*contract.Refusal] or a [contract.Problems].
type Draft interface {
	// Open reads the documents, and reports whether they already hold the comment's effect.
	Open(ctx context.Context) (recorded bool, err error)

	// Documents returns the paths of the documents that the comment concerns,
	// as far as that is known. It is also called after a refusal.
	Documents() []string

	// Finish returns what the calls have come to. The driver fills in Documents, Recorded and CommitScope.
	Finish(ctx context.Context) (contract.Outcome, error)
}

// A Command is the declaration of a command together with its handler.
type Command[D Draft] struct {
	contract.Command

	// Run carries out one call on a draft.
	Run func(draft D, ctx context.Context, call contract.Call) error
}

// OwnerCommand declares a command that only owners may give.
func OwnerCommand(name, help, example string, params ...contract.Param) contract.Command {
	return contract.Command{Name: name, Params: params, Who: contract.Owners, Help: help, Example: example}
}

// Query declares a command that changes nothing, which anyone with write access may give after /stateward.
func Query(name, help, example string, params ...contract.Param) contract.Command {
	return contract.Command{Name: name, Params: params, Who: contract.Writers, Prefixed: true, Help: help, Example: example}
}

// Common returns a command that the help shows first.
func Common(c contract.Command) contract.Command {
	c.Common = true
	return c
}

// Optional returns a parameter that may be left out.
func Optional(p contract.Param) contract.Param {
	p.Optional = true
	return p
}

// Commands is all the commands of a format.
type Commands[D Draft] []Command[D]

// Declarations returns the commands without their handlers.
func (cs Commands[D]) Declarations() []contract.Command {
	declarations := make([]contract.Command, len(cs))
	for i, c := range cs {
		declarations[i] = c.Command
	}
	return declarations
}

// Apply runs the handler of each call on a draft, in order. One refusal
// refuses them all. If the documents hold the comment's effect already, none runs.
func (cs Commands[D]) Apply(ctx context.Context, draft D, calls []contract.Call) (contract.Outcome, error) {
	outcome, err := cs.run(ctx, draft, calls)
	if faults, ok := errors.AsType[contract.Problems](err); ok {
		err = contract.Refuse("%v", faults)
	}
	if refusal, ok := errors.AsType[*contract.Refusal](err); ok {
		outcome, err = contract.Outcome{Refusal: refusal}, nil
	}
	outcome.Documents = draft.Documents()
	return outcome, err
}

func (cs Commands[D]) run(ctx context.Context, draft D, calls []contract.Call) (contract.Outcome, error) {
	recorded, err := draft.Open(ctx)
	if err != nil {
		return contract.Outcome{}, err
	}
	if recorded {
		outcome, err := draft.Finish(ctx)
		outcome.Recorded = true
		return outcome, err
	}
	for _, call := range calls {
		i := slices.IndexFunc(cs, func(c Command[D]) bool { return c.Name == call.Name })
		if i < 0 {
			return contract.Outcome{}, fmt.Errorf("the format has no command %q", call.Name)
		}
		if err := cs[i].Run(draft, ctx, call); err != nil {
			return contract.Outcome{}, err
		}
	}
	return draft.Finish(ctx)
}

// CheckReason refuses an owner's reason that is too long to record. Its error is a [*contract.Refusal].
func CheckReason(reason string) error {
	const most = 500 // characters
	if n := utf8.RuneCountInString(reason); n > most {
		return contract.Refuse("the reason has %d characters; shorten it to %d", n, most)
	}
	return nil
}
