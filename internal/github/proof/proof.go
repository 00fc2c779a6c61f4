// Package proof looks on GitHub for the owner behind each decision in a change.
//
// A proof is an owner's unedited comment. Either the decision cites it and its
// calls make exactly that change (commands.go), or it is a /confirm that names
// the decision's code (confirmations.go) or that of a list with it (lists.go).
// It may stand on the pull request, or on one that was merged into its branch
// (threads.go); a command that was carried out on any other proves nothing.
// What a file says about who decided is never evidence, and a reply is evidence
// only in the cases of replies.go.
//
// A proof can stop counting:
//
//   - A command is spent once its effect has reached a trusted branch, and a later
//     decision there overrules any proof about the same subject (branches.go).
//   - So does a later command in the thread (latercommands.go), or a later
//     confirmation of something else (laterconfirmations.go).
//   - An owner has rejected the decision since (rejections.go).
//   - Someone who is no owner has edited or deleted an owner's comment (tampering.go).
//
// An overruled proof still counts for a step that the owner's later word builds
// on (series.go). A new /confirm is the way out of every doubt.
//
// The package also notices what is missing: a decision that stateward committed
// to the pull request and that its head has lost (lost.go).
package proof

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/repo"
)

// A Proposal is the [check.Prover] for a pull request or its entry in a merge queue.
type Proposal struct {
	Repo *repo.Repo
	Pull int    // 0 if it is not known
	Base string // the branch that the change is for
	Head string // the pull request's branch; if it is empty, GitHub is asked for it

	// Before is a comment's id, or 0. If it is set, what people have posted from that comment on is left out.
	Before int64

	// Conversation, unless it is nil, is filled in when the pull request's comments are read.
	Conversation *Conversation
}

// A Conversation holds the comments of a pull request, so that the caller need not read them again.
type Conversation struct {
	Comments []api.Comment
	IsRead   bool
}

// Prove implements [check.Prover].
func (p Proposal) Prove(ctx context.Context, change contract.Change, decisions []check.Decision) ([]check.Decision, error) {
	s := newSearch(p.Repo, settingsOf(p.Repo), change, decisions)
	s.before = cmp.Or(p.Before, noLimit)
	decisions, err := s.provePull(ctx, p.Pull, p.Head)
	if t := s.threads[p.Pull]; t != nil && p.Conversation != nil {
		*p.Conversation = Conversation{IsRead: true}
		for _, c := range t.comments {
			p.Conversation.Comments = append(p.Conversation.Comments, c.Comment)
		}
	}
	return decisions, err
}

// A Push is the [check.Prover] for commits that have been pushed.
//
// It proves no decision again. But a rewrite still breaks the rules of
// history, unless it was confirmed on the pull request that brought it.
type Push struct {
	Repo   *repo.Repo
	Branch string
}

// Prove implements [check.Prover].
func (p Push) Prove(ctx context.Context, change contract.Change, decisions []check.Decision) ([]check.Decision, error) {
	return newSearch(p.Repo, settingsOf(p.Repo), change, decisions).provePush(ctx)
}

func settingsOf(r *repo.Repo) settings {
	trusted := slices.Compact([]string{r.Integration, r.DefaultBranch})
	return settings{formats: r.Formats, language: r.Language, config: r.Config, trusted: trusted}
}

// provePull proves the decisions of a pull request, and adds those that it has lost.
func (s *search) provePull(ctx context.Context, number int, head string) ([]check.Decision, error) {
	if number != 0 {
		if err := s.readPull(ctx, number, head); err != nil {
			return nil, err
		}
	}
	if err := s.readTakeBacks(ctx); err != nil {
		return nil, err
	}
	lost, err := s.addLost(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.findCommands(ctx); err != nil {
		return nil, err
	}
	if err := s.findUnrecordedLists(ctx, lost); err != nil {
		return nil, err
	}
	if err := s.settle(ctx, lost); err != nil {
		return nil, err
	}
	return s.decisions(), nil
}

// settle finds the confirmations, and gives each claim its proof or its doubt.
func (s *search) settle(ctx context.Context, losses []loss) error {
	if err := s.doubtRejected(ctx); err != nil {
		return err
	}
	if err := s.findConfirmations(ctx); err != nil {
		return err
	}
	if err := s.weighAll(ctx); err != nil {
		return err
	}
	return s.dropReplaced(ctx, losses)
}

// provePush returns the rewrites among the decisions of a push, with their proofs.
func (s *search) provePush(ctx context.Context) ([]check.Decision, error) {
	s.pushed = true
	err := s.confirmPush(ctx)
	if errors.Is(err, api.ErrForbidden) {
		for _, c := range s.unproven() {
			c.Doubt = err.Error()
		}
	} else if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(s.decisions(), func(d check.Decision) bool { return !d.Fails() }), nil
}

// confirmPush looks for confirmations on the pull requests that brought the
// pushed commits. A merge queue pushes several at once.
func (s *search) confirmPush(ctx context.Context) error {
	if len(s.unproven()) == 0 || s.change.Base == nil {
		return nil
	}
	commits, err := s.github.CommitsBetween(ctx, s.change.Base, s.change.Head)
	if err != nil {
		return err
	}
	seen := make(map[int]bool)
	for _, commit := range commits {
		pulls, err := s.github.PullsWith(ctx, commit)
		if err != nil {
			return err
		}
		for _, pull := range pulls {
			if seen[pull.Number] {
				continue
			}
			seen[pull.Number] = true
			if err := s.readPull(ctx, pull.Number, pull.Head); err != nil {
				return err
			}
			if err := s.findUnrecordedLists(ctx, nil); err != nil {
				return err
			}
			if err := s.settle(ctx, nil); err != nil || len(s.unproven()) == 0 {
				return err
			}
		}
	}
	return nil
}
