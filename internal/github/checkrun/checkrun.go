// Package checkrun checks the changes that GitHub's events are about.
//
// For each kind of event it finds the base and the head, says what can prove
// a decision, and leaves the rest to package check. Three things are its own:
//
//   - A pull request is judged by the result of merging it (merge.go).
//   - A result belongs to a commit, so a commit passes only if it passes as the
//     head of every open pull request into a trusted branch (twins.go).
//   - A decision that reaches a branch outdates the results of some pull requests into it (outdated.go).
//
// It also brings a pull request's status comment up to date with a result (status.go).
package checkrun

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/proof"
	"github.com/stateward/stateward/internal/github/repo"
)

// A Checker checks the changes of one repository.
type Checker struct {
	Repo   *repo.Repo
	FailOn check.FailOn

	// WaitUntil is when to stop waiting for GitHub's test merge.
	// Even if that time has passed, the checker asks a few times within two seconds.
	WaitUntil time.Time

	// StatusChanged is [status.Keeper.Changed] for the status comments that the checker keeps.
	StatusChanged func(context.Context)

	before int64 // see [proof.Proposal.Before]
}

// A Result is the result for one commit.
type Result struct {
	*check.Result

	// AwaitsMerge is true if the check failed for want of a test merge that GitHub may still make.
	AwaitsMerge bool

	head   string // the commit that the result is published on, and that its links point to
	isPull bool   // decisions can be confirmed on a pull request
	repo   *repo.Repo

	// These are zero unless the result is that of a pull request's head.
	pull         api.Pull
	conversation proof.Conversation
}

// Summary returns the result as Markdown of at most limit bytes.
func (r Result) Summary(limit int) string { return output.Summary(r.Result, r.page(limit)) }

func (r Result) page(limit int) output.Page {
	fileURL := func(path string) string { return r.repo.FileURL(r.head, path) }
	return output.Page{Limit: limit, Pull: r.isPull, FileURL: fileURL}
}

// fail puts an error before the result's other problems.
func (r Result) fail(p contract.Problem) { r.Problems = slices.Insert(r.Problems, 0, p) }

// Check checks a target.
func (c Checker) Check(ctx context.Context, t Target) (Result, error) {
	switch t.Kind {
	case QueueEntry:
		result, err := c.queueEntry(ctx, t)
		if err != nil {
			return Result{}, err
		}
		return c.WithTwins(ctx, result)
	case Push:
		return c.push(ctx, t)
	default:
		return c.pullTarget(ctx, t)
	}
}

// pullTarget checks a commit as the head of the target's pull request, and of that one's twins.
func (c Checker) pullTarget(ctx context.Context, t Target) (Result, error) {
	// The base is the one that the pull request has now. An old run that is
	// started again must not pass on the strength of a base that has since changed.
	state, err := c.Repo.PullState(ctx, t.Pull)
	pull := state.Pull
	if errors.Is(err, api.ErrForbidden) && t.Ref != "" {
		// Without that permission, only a repository with no state passes.
		pull = api.Pull{Number: t.Pull, Open: true, Base: t.Ref, BaseSHA: t.Base, HeadSHA: t.SHA}
	} else if err != nil {
		return Result{}, err
	}
	sha := cmp.Or(t.SHA, pull.HeadSHA)
	if !pull.Open {
		// A closed pull request must not decide the result of an open one with the same head.
		open, err := c.PullsAt(ctx, sha)
		if err != nil {
			return Result{}, err
		}
		if len(open) > 0 {
			pull, state = open[0], api.PullState{}
		}
	}
	state.Pull = pull
	result, err := c.pullAt(ctx, state, sha)
	if err != nil {
		return Result{}, err
	}
	return c.withTwinsOf(ctx, pull, result)
}

// Pull checks one pull request, whatever other pull requests have the same head.
func (c Checker) Pull(ctx context.Context, pull api.Pull) (Result, error) {
	return c.pullAt(ctx, api.PullState{Pull: pull}, pull.HeadSHA)
}

// PullBefore is [Checker.Pull] as if people had posted nothing from a comment on. It shows what that comment's author saw.
func (c Checker) PullBefore(ctx context.Context, pull api.Pull, comment int64) (Result, error) {
	c.before = comment
	return c.Pull(ctx, pull)
}

// pullAt checks a pull request as if a commit were its head. It asks for whatever the state lacks.
func (c Checker) pullAt(ctx context.Context, state api.PullState, sha string) (Result, error) {
	pull, head := state.Pull, c.Repo.At(sha)
	found, err := c.awaitMerge(ctx, state, head)
	if err != nil {
		return Result{}, err
	}
	var conversation proof.Conversation
	job := c.newJob(found.change, proof.Proposal{
		Repo: c.Repo, Pull: pull.Number, Base: pull.Base, Head: pull.Head, Before: c.before, Conversation: &conversation,
	})
	job.BaseBranch = pull.Base
	if found.outcome != judgeable {
		// The check fails anyway. The owner should not be asked about what the base branch has already.
		job.Trusted = append(job.Trusted, pull.Base)
	}
	result, err := c.run(ctx, job)
	if err != nil {
		return Result{}, err
	}
	result.head, result.isPull = sha, true
	result.pull, result.conversation = pull, conversation

	switch found.outcome {
	case conflicting:
		result.fail(check.MergeConflict.At("", 0, "this branch conflicts with %s, so the result of merging it cannot be checked; "+
			"comment `/stateward sync` on the pull request, or merge that branch and run `stateward resolve`", pull.Base))
	case pending, abandoned:
		result.AwaitsMerge = found.outcome == pending
		result.fail(check.MergeUnknown.At("", 0, "this branch is behind %s, and GitHub has no current test merge of the two to check; "+
			"run the check again, or update the branch: comment `/stateward sync` on the pull request, or merge or rebase in a checkout",
			pull.Base))
	case judgeable:
		if found.change.Head.Commit() != sha {
			err = result.Relocate(ctx, found.change.Head, head)
		}
	}
	return result, err
}

var queueRef = regexp.MustCompile(`gh-readonly-queue/(.+)/pr-([0-9]{1,9})-[0-9a-f]+$`)

// queueEntry checks what an entry of a merge queue adds, with the proofs of its pull request.
// The entry is the result of a merge already.
func (c Checker) queueEntry(ctx context.Context, t Target) (Result, error) {
	prover := proof.Proposal{Repo: c.Repo, Base: c.Repo.Integration}
	if m := queueRef.FindStringSubmatch(t.Ref); m != nil {
		prover.Base = m[1]
		prover.Pull, _ = strconv.Atoi(m[2]) // The pattern admits only numbers that fit.
	}
	change := contract.Change{Base: c.Repo.At(t.Base), Head: c.Repo.At(t.SHA), Proposed: true}
	job := c.newJob(change, prover)
	job.BaseBranch = prover.Base
	result, err := c.run(ctx, job)
	result.isPull = prover.Pull != 0
	return result, err
}

// push checks the commit that a reference was moved to.
//
// The integration branch and the default branch are compared with what they
// were before, also after a forced push. Any other branch is work in progress,
// and is compared with its merge base with the integration branch.
func (c Checker) push(ctx context.Context, t Target) (Result, error) {
	branch, isBranch := strings.CutPrefix(t.Ref, "refs/heads/")
	change := contract.Change{Head: c.Repo.At(t.SHA), Proposed: isBranch && !c.Repo.Trusts(branch)}
	var err error
	switch {
	case change.Proposed:
		change.Base, err = c.Repo.Branch(ctx, c.Repo.Integration)
		if err == nil {
			change.Base, err = c.forkPoint(ctx, change.Base, change.Head)
		}
	case isBranch && !t.createsRef():
		change.Base, err = c.Repo.Commit(ctx, t.Base)
	}
	if err != nil && !errors.Is(err, contract.ErrNoCommit) {
		return Result{}, err
	}
	job := c.newJob(change, proof.Push{Repo: c.Repo, Branch: branch})
	job.Trusted = slices.DeleteFunc(job.Trusted, func(trusted string) bool { return trusted == branch })
	if change.Base == nil {
		job.Gaps = []string{"the history was not checked, because there is no earlier commit to compare this one with"}
	}
	return c.run(ctx, job)
}

func (c Checker) newJob(change contract.Change, prover check.Prover) check.Job {
	change.Repo, change.Now = c.Repo, time.Now()
	return check.Job{
		Formats: c.Repo.Formats, Change: change, FailOn: c.FailOn, Prover: allowRepair(prover),
		Config: c.Repo.Config, ConfigFaults: c.Repo.ConfigFaults,
		Fallback: c.Repo.FallbackConfig, DefaultBranch: c.Repo.DefaultBranch,
		Trusted: []string{c.Repo.Integration, c.Repo.DefaultBranch},
	}
}

func (c Checker) run(ctx context.Context, job check.Job) (Result, error) {
	result, err := check.Run(ctx, job)
	return Result{Result: result, head: job.Change.Head.Commit(), repo: c.Repo}, err
}

// forkPoint returns the merge base or, for unrelated histories, the tip itself.
func (c Checker) forkPoint(ctx context.Context, tip, head contract.Snapshot) (contract.Snapshot, error) {
	base, err := c.Repo.MergeBase(ctx, tip, head)
	if errors.Is(err, contract.ErrNoCommit) {
		return tip, nil
	}
	return base, err
}

// isAncestor reports whether one commit is in the history of another, or is that commit.
func (c Checker) isAncestor(ctx context.Context, older, newer contract.Snapshot) (bool, error) {
	base, err := c.Repo.MergeBase(ctx, older, newer)
	if errors.Is(err, contract.ErrNoCommit) {
		return false, nil
	}
	return err == nil && base.Commit() == older.Commit(), err
}
