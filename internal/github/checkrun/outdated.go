package checkrun

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/github/api"
)

// Outdated returns the open pull requests whose results a push may have made wrong.
// It looks among the hundred that were updated last, and keeps that order.
//
// If the push brought a decision to a branch, they are the pull requests into it that touch
// a guarded file, unless that is the state or view of a document which the push left alone.
// If it changed the configuration in force, they are all that touch a guarded file.
func (c Checker) Outdated(ctx context.Context, push Target) ([]api.Pull, error) {
	branch, isBranch := strings.CutPrefix(push.Ref, "refs/heads/")
	if !isBranch || push.createsRef() {
		return nil, nil
	}
	open, err := c.Repo.OpenPulls(ctx)
	if err != nil {
		return nil, err
	}
	isDefault := branch == c.Repo.DefaultBranch
	intoBranch := slices.DeleteFunc(slices.Clone(open), func(p api.Pull) bool { return p.Base != branch })
	if len(open) == 0 || len(intoBranch) == 0 && !isDefault {
		return nil, nil
	}

	after := c.Repo.At(push.SHA)
	before, err := c.Repo.Commit(ctx, push.Base)
	if errors.Is(err, contract.ErrNoCommit) { // After a forced push, anything may have changed.
		return c.touching(ctx, intoBranch, push, nil)
	}
	if err != nil {
		return nil, err
	}
	changed, err := check.GuardedChanges(ctx, c.Repo.Formats, c.Repo, before, after)
	switch {
	case err != nil:
		return nil, err
	case isDefault && slices.ContainsFunc(changed, config.IsPath):
		return c.touching(ctx, open, push, nil)
	case len(changed) == 0 || len(intoBranch) == 0:
		return nil, nil
	}

	report, err := c.Repo.Formats.Check(ctx, contract.Change{Repo: c.Repo, Base: before, Head: after, Now: time.Now()})
	if err != nil || len(report.Decisions) == 0 {
		return nil, err
	}
	var leftAlone []string
	for _, doc := range report.Documents {
		decided := slices.ContainsFunc(report.Decisions, func(d contract.Decision) bool { return d.Document == doc.Path })
		if !decided && !changed.Has(doc.Path) && !changed.Has(doc.ViewPath) {
			leftAlone = append(leftAlone, doc.Path, doc.ViewPath)
		}
	}
	return c.touching(ctx, intoBranch, push, leftAlone)
}

// touching returns those of some pull requests that may touch a guarded file, other than the ignored ones.
func (c Checker) touching(ctx context.Context, pulls []api.Pull, push Target, ignored []string) ([]api.Pull, error) {
	for i, pull := range pulls {
		if "refs/heads/"+pull.Base == push.Ref {
			pulls[i].BaseSHA = push.SHA
		}
	}
	var found []api.Pull
	for _, changes := range c.Repo.FilesOf(ctx, pulls) {
		files := changes.Files.Where(func(file string) bool { return !slices.Contains(ignored, file) })
		guarded, err := check.Guarded(ctx, c.Repo.Formats, files, c.Repo.At(push.SHA))
		if err != nil {
			return nil, err
		}
		if len(guarded) > 0 || !changes.Complete {
			found = append(found, changes.Pull)
		}
	}
	return found, nil
}
