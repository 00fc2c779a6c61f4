package checkrun

import (
	"context"
	"errors"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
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
	// Most states are found without checking them.
	if found, err := r.Formats.Present(ctx, tip); found || err != nil {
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

// holdsState reports whether a commit has a document of any format.
func (c Checker) holdsState(ctx context.Context, commit contract.Snapshot) (bool, error) {
	report, err := c.Repo.Formats.Check(ctx, contract.Change{Head: commit})
	return len(report.Documents) > 0, err
}
