// Package checkrun checks the changes that GitHub's events are about.
//
// For each kind of event it finds the base and the head, says what can prove
// a decision, and leaves the rest to package check.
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

// A Checker checks changes of one site.
type Checker struct {
	Repo   *repo.Repo
	FailOn check.FailOn
}

// A Result is the result for one commit.
type Result struct {
	*check.Result
	head string
	pull bool // decisions can be confirmed on a pull request
	repo *repo.Repo
}

// Summary returns the review as Markdown of at most limit bytes.
func (r Result) Summary(limit int) string {
	return output.Summary(r.Result, output.Page{Limit: limit, Pull: r.pull, FileURL: func(path string) string { return r.repo.FileURL(r.head, path) }})
}

func (r Checker) run(ctx context.Context, change contract.Change, prover check.Prover, gaps ...string) (Result, error) {
	change.Repo, change.Now = r.Repo, time.Now()
	trusted := []string{r.Repo.Integration, r.Repo.DefaultBranch}
	if push, ok := prover.(proof.Push); ok {
		trusted = slices.DeleteFunc(trusted, func(branch string) bool { return branch == push.Branch })
	}
	result, err := check.Run(ctx, check.Job{
		Trusted: trusted,
		Formats: r.Repo.Formats, Change: change, FailOn: r.FailOn, Prover: allowRepair(prover), Gaps: gaps,
		Config: r.Repo.Config, ConfigFaults: r.Repo.ConfigFaults,
		Fallback: r.Repo.FallbackConfig, DefaultBranch: r.Repo.DefaultBranch,
	})
	proposal, _ := prover.(proof.Proposal)
	return Result{Result: result, head: change.Head.Commit(), pull: proposal.Pull != 0, repo: r.Repo}, err
}

// Pull checks a pull request's head against its merge base. It asks for the
// tip of the base branch, since the one that GitHub reports can be hours old.
func (r Checker) Pull(ctx context.Context, pull api.Pull) (Result, error) {
	head := r.Repo.At(pull.HeadSHA)
	tip, err := r.Repo.Branch(ctx, pull.Base)
	if errors.Is(err, contract.ErrNoCommit) {
		tip, err = r.Repo.At(pull.BaseSHA), nil
	}
	if err != nil {
		return Result{}, err
	}
	base, err := r.forkPoint(ctx, tip, head)
	if err != nil {
		return Result{}, err
	}
	review, err := r.run(ctx, contract.Change{Base: base, Head: head, BaseTip: tip, Proposed: true}, proof.Proposal{Repo: r.Repo, Pull: pull.Number, Base: pull.Base})
	if err == nil && review.OK() && len(review.Documents) > 0 && !r.Repo.Trusts(pull.Base) {
		err = r.checkTwins(ctx, pull, review)
	}
	return review, err
}

// checkTwins fails a pull request between work branches if its head fails as
// one into a trusted branch. A result belongs to the commit, so a pass here
// would stand for a pass there.
func (r Checker) checkTwins(ctx context.Context, pull api.Pull, review Result) error {
	twins, err := r.Repo.PullsWith(ctx, pull.HeadSHA)
	for _, twin := range twins {
		if !twin.Open || twin.HeadSHA != pull.HeadSHA || twin.Number == pull.Number || !r.Repo.Trusts(twin.Base) {
			continue
		}
		if other, err := r.Pull(ctx, twin); err != nil {
			return err
		} else if !other.OK() {
			review.Problems = slices.Insert(review.Problems, 0, check.SharedHead.At("", 0, "this commit is also the head of pull request %d, where the check fails; mend or close that one", twin.Number))
		}
	}
	return err
}

// Check checks a subject.
func (r Checker) Check(ctx context.Context, s Target) (Result, error) {
	switch s.Kind {
	case QueueEntry:
		return r.queue(ctx, s)
	case Push:
		return r.push(ctx, s.Ref, s.Base, s.SHA)
	}
	// The base is the one that the pull request has now. An old run that is
	// started again must not pass on the strength of a base that has since changed.
	pull, err := r.Repo.Pull(ctx, s.Pull)
	if errors.Is(err, api.ErrForbidden) && s.Ref != "" { // without that permission, only a repository with no state passes
		pull, err = api.Pull{Number: s.Pull, Base: s.Ref, BaseSHA: s.Base}, nil
	}
	if err != nil {
		return Result{}, err
	}
	pull.HeadSHA = cmp.Or(s.SHA, pull.HeadSHA)
	return r.Pull(ctx, pull)
}

// forkPoint returns the merge base or, for unrelated histories, the tip itself.
func (r Checker) forkPoint(ctx context.Context, tip, head contract.Snapshot) (contract.Snapshot, error) {
	base, err := r.Repo.MergeBase(ctx, tip, head)
	if errors.Is(err, contract.ErrNoCommit) {
		return tip, nil
	}
	return base, err
}

var queueRef = regexp.MustCompile(`gh-readonly-queue/(.+)/pr-([0-9]{1,9})-[0-9a-f]+$`)

// queue checks what an entry of a merge queue adds, with the proofs of its pull request.
func (r Checker) queue(ctx context.Context, s Target) (Result, error) {
	prover := proof.Proposal{Repo: r.Repo, Base: r.Repo.Integration}
	if m := queueRef.FindStringSubmatch(s.Ref); m != nil {
		prover.Base = m[1]
		prover.Pull, _ = strconv.Atoi(m[2]) // the pattern admits only what fits
	}
	return r.run(ctx, contract.Change{Base: r.Repo.At(s.Base), Head: r.Repo.At(s.SHA), Proposed: true}, prover)
}

// push checks the commit that a reference was moved to.
//
// The integration branch and the default branch are compared with what they
// were before, also after a forced push. Any other branch is work in progress,
// and is compared with the integration branch as a pull request would be.
func (r Checker) push(ctx context.Context, ref, before, after string) (Result, error) {
	branch, isBranch := strings.CutPrefix(ref, "refs/heads/")
	change := contract.Change{Head: r.Repo.At(after), Proposed: isBranch && !r.Repo.Trusts(branch)}
	var err error
	switch {
	case change.Proposed:
		if change.Base, err = r.Repo.Branch(ctx, r.Repo.Integration); err == nil {
			change.Base, err = r.forkPoint(ctx, change.Base, change.Head)
		}
	case isBranch && strings.Trim(before, "0") != "":
		change.Base, err = r.Repo.Commit(ctx, before)
	}
	if err != nil && !errors.Is(err, contract.ErrNoCommit) {
		return Result{}, err
	}
	if change.Base == nil {
		return r.run(ctx, change, proof.Push{Repo: r.Repo, Branch: branch}, "the history was not checked, because there is no earlier commit to compare this one with")
	}
	return r.run(ctx, change, proof.Push{Repo: r.Repo, Branch: branch})
}
