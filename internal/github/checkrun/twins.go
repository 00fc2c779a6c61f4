package checkrun

import (
	"context"
	"errors"
	"slices"

	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/github/api"
)

// maxListedPulls is the most that [api.Client.OpenPulls] lists.
const maxListedPulls = 100

// WithTwins makes a result fail if its commit fails as the head of an open pull request into a trusted branch.
// [Checker.Check] does that itself, except for a push, whose result the App publishes under another name.
func (c Checker) WithTwins(ctx context.Context, result Result) (Result, error) {
	return c.withTwinsOf(ctx, api.Pull{}, result)
}

// withTwinsOf is [Checker.WithTwins] for the result of a pull request.
// Its twins are the other open pull requests with the same head.
func (c Checker) withTwinsOf(ctx context.Context, pull api.Pull, result Result) (Result, error) {
	if !result.OK() || c.FailOn == check.Never {
		return result, nil
	}
	open, err := c.openPulls(ctx, result.head)
	if errors.Is(err, api.ErrForbidden) {
		// A workflow needs no permission for pull requests until there is a state to guard.
		if found, stateErr := c.hasState(ctx); !found {
			return result, stateErr
		}
	}
	if err != nil {
		return Result{}, err
	}
	for _, twin := range open {
		// After a push, GitHub may move the head of one pull request of a branch seconds before another's.
		sameBranch := pull.Open && pull.HeadSHA == result.head && !pull.Fork && !twin.Fork && twin.Head == pull.Head
		sameHead := twin.HeadSHA == result.head || sameBranch
		if !sameHead || twin.Number == pull.Number || !c.Repo.Trusts(twin.Base) {
			continue
		}
		other, err := c.pullAt(ctx, api.PullState{Pull: twin}, result.head)
		if err != nil {
			return Result{}, err
		}
		if !other.OK() {
			result.AwaitsMerge = other.AwaitsMerge
			result.fail(check.SharedHead.At("", 0, "this commit is also the head of pull request %d, where the check fails; "+
				"mend or close that one, and run this check again", twin.Number))
			break
		}
	}
	return result, nil
}

// PullsAt returns the open pull requests whose head is a commit.
func (c Checker) PullsAt(ctx context.Context, sha string) ([]api.Pull, error) {
	open, err := c.openPulls(ctx, sha)
	return slices.DeleteFunc(open, func(p api.Pull) bool { return p.HeadSHA != sha }), err
}

// openPulls returns open pull requests, among them those whose head is a commit.
//
// It starts from the list of all, because GitHub's list for one commit
// names no open pull request once the default branch has that commit.
func (c Checker) openPulls(ctx context.Context, sha string) ([]api.Pull, error) {
	open, err := c.Repo.OpenPulls(ctx)
	if err != nil || len(open) < maxListedPulls {
		return open, err
	}
	holding, err := c.Repo.PullsWith(ctx, sha)
	for _, pull := range holding {
		listed := slices.ContainsFunc(open, func(p api.Pull) bool { return p.Number == pull.Number })
		if pull.Open && !listed {
			open = append(open, pull)
		}
	}
	return open, err
}
