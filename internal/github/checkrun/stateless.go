package checkrun

import (
	"context"
	"errors"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/config"
)

// Commits returns the commits whose trees [Checker.ConcernsNoState] may need.
func (t Target) Commits() []string {
	switch {
	case t.SHA == "":
		return nil
	case t.Kind == Push && !t.createsRef():
		return []string{t.SHA, t.Base}
	}
	return []string{t.SHA}
}

// ConcernsNoState reports whether a target is sure to have no result worth publishing: the integration
// branch has no state, and the change neither brings nor removes one. Most events that an App
// hears are like that, so this takes as few requests as it can. If in doubt, it reports false.
//
// It relies on what was read when the repository was opened, so call it right after that.
func (c Checker) ConcernsNoState(ctx context.Context, t Target) (bool, error) {
	r := c.Repo
	intoIntegration := t.Kind == PullRequest && t.Ref == r.Integration && t.SHA != ""
	if t.Asked || len(r.ConfigFaults) > 0 || r.Integration != r.DefaultBranch || t.Kind != Push && !intoIntegration {
		return false, nil
	}
	tip, err := r.OpenedTip(ctx)
	if errors.Is(err, contract.ErrNoCommit) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if found, err := c.holdsState(ctx, tip); found || err != nil {
		return false, err
	}
	base := tip
	if t.Kind == Push && t.Ref == "refs/heads/"+r.Integration {
		if t.createsRef() {
			return false, nil
		}
		base, err = r.Commit(ctx, t.Base)
		if errors.Is(err, contract.ErrNoCommit) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
	}
	changed, err := check.GuardedChanges(ctx, r.Formats, r, base, r.At(t.SHA))
	return err == nil && len(changed) == 0, err
}

// HasNoState reports whether neither the default branch nor the integration branch has a state. If in doubt,
// it reports false: the configuration is not valid, or the repository's own names a branch that is missing.
//
// Like [Checker.ConcernsNoState], it relies on what was read when the repository was opened.
func (c Checker) HasNoState(ctx context.Context) (bool, error) {
	r := c.Repo
	if len(r.ConfigFaults) > 0 {
		return false, nil
	}
	tip, err := r.OpenedTip(ctx)
	if errors.Is(err, contract.ErrNoCommit) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	found, err := c.holdsState(ctx, tip)
	if found || err != nil || r.Integration == r.DefaultBranch {
		return !found && err == nil, err
	}
	tip, err = r.Branch(ctx, r.Integration)
	if errors.Is(err, contract.ErrNoCommit) {
		return r.Inherits, nil
	}
	if err != nil {
		return false, err
	}
	found, err = c.holdsState(ctx, tip)
	return !found && err == nil, err
}

// BringsState reports whether a commit has a state or changes the configuration, given that the default branch has no state.
func (c Checker) BringsState(ctx context.Context, sha string) (bool, error) {
	r := c.Repo
	tip, err := r.OpenedTip(ctx)
	if err != nil {
		return false, err
	}
	changed, err := check.GuardedChanges(ctx, r.Formats, r, tip, r.At(sha))
	if err != nil || len(changed) == 0 {
		return false, err
	}
	if slices.ContainsFunc(changed, config.IsPath) {
		return true, nil
	}
	// A guarded file need not be a state: AGENTS.md is one too.
	report, err := r.Formats.Check(ctx, contract.Change{Repo: r, Base: tip, Head: r.At(sha)})
	return len(report.Documents) > 0, err
}

// holdsState reports whether a commit has a document of any format.
func (c Checker) holdsState(ctx context.Context, commit contract.Snapshot) (bool, error) {
	// Most states are found without checking them.
	if found, err := c.Repo.Formats.Present(ctx, commit); found || err != nil {
		return found, err
	}
	report, err := c.Repo.Formats.Check(ctx, contract.Change{Head: commit})
	return len(report.Documents) > 0, err
}
