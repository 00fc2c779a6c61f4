package checkrun

import (
	"context"
	"errors"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
	"github.com/stateward/stateward/internal/github/status"
)

// KeepStatus adds or updates the status comment of a result's pull request. It does nothing for
// any other result, or if the token may not write. Its error has no bearing on the result.
func (c Checker) KeepStatus(ctx context.Context, result Result) error {
	return c.keepStatus(ctx, result, true)
}

// UpdateStatus is [Checker.KeepStatus], but adds no comment. It is for a job other than the pull
// request's own check: if that check has a read-only token, it could never update the comment.
func (c Checker) UpdateStatus(ctx context.Context, result Result) error {
	return c.keepStatus(ctx, result, false)
}

func (c Checker) keepStatus(ctx context.Context, result Result, mayAdd bool) (err error) {
	if !result.pull.Open {
		return nil
	}
	comments := result.conversation.Comments
	if !result.conversation.IsRead && len(result.Documents)+len(result.Decisions) > 0 {
		comments, err = c.Repo.Comments(ctx, result.pull.Number) // no proof was needed, so nothing has read them
	}
	if err == nil {
		keeper := status.Keeper{
			GitHub: c.Repo, Pull: result.pull, Bots: c.Repo.Config.Bots,
			MayAdd:    mayAdd && !c.awaitsOurReply(result, comments),
			Changed:   c.StatusChanged,
			IsCurrent: func(ctx context.Context) (bool, error) { return c.isHead(ctx, result.pull, result.head) },
		}
		waiting := waitingIn(result.Result)
		page := result.page(api.MaxComment - status.MaxMarker)
		page.Mention = c.Repo.Config.Watch.Mention
		err = keeper.Keep(ctx, comments, waiting, output.Status(result.Result, page))
	}
	if errors.Is(err, api.ErrForbidden) {
		return nil
	}
	return err
}

func waitingIn(r *check.Result) status.Waiting {
	handles := output.Handles(r.Awaiting())
	waiting := status.Waiting{Subjects: len(handles), Questions: r.NewQuestions()}
	waiting.Handles = slices.DeleteFunc(handles, func(handle string) bool { return handle == "" })
	return waiting
}

// awaitsOurReply reports whether the check has come between a command's commit and the reply
// that proves it. Another check follows that reply, so the owner need not be called.
func (c Checker) awaitsOurReply(result Result, comments []api.Comment) bool {
	unanswered := make(map[int64]string)
	for _, comment := range comments {
		unanswered[comment.ID] = comment.Body
	}
	for _, reply := range receipt.Find(comments) {
		delete(unanswered, reply.Comment)
	}
	awaiting := result.Awaiting()
	waitsForOwner := func(d check.Decision) bool {
		return !d.NeedsReply || c.Repo.Language.Parse(unanswered[d.Comment]).Needs != contract.Owners
	}
	return len(awaiting) > 0 && !slices.ContainsFunc(awaiting, waitsForOwner)
}

// isHead asks whether a commit is a pull request's head now. It prefers
// to ask for the branch, because the pull request can lag behind a push.
func (c Checker) isHead(ctx context.Context, pull api.Pull, sha string) (bool, error) {
	if pull.Fork || pull.Head == "" {
		now, err := c.Repo.Pull(ctx, pull.Number)
		return now.HeadSHA == sha, err
	}
	tip, err := c.Repo.Branch(ctx, pull.Head)
	if errors.Is(err, contract.ErrNoCommit) {
		return false, nil
	}
	return err == nil && tip.Commit() == sha, err
}
