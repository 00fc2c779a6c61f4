package localcheck

import (
	"cmp"
	"context"
	"errors"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
)

// A Trunk is the integration branch as it was last fetched.
type Trunk struct {
	Branch string
	Tip    contract.Snapshot
	Base   contract.Snapshot // where the checkout parted from it
}

// TrunkAhead returns the integration branch if it has commits that the checkout lacks.
// It returns nil if it has none, or if the checkout shares no history with such a branch.
func TrunkAhead(ctx context.Context, co *checkout.Checkout) (*Trunk, error) {
	t, err := FindTrunk(ctx, co)
	if t == nil || t.Base.Commit() == t.Tip.Commit() {
		return nil, err
	}
	return t, nil
}

// FindTrunk returns the integration branch, or nil if the checkout shares no history with such a branch.
func FindTrunk(ctx context.Context, co *checkout.Checkout) (*Trunk, error) {
	head, noHistory := co.Head(ctx)
	if noHistory != nil {
		return nil, nil
	}
	settings, _, err := Settings(ctx, co, co.WorkTree(head))
	if err != nil {
		return nil, err
	}
	t := &Trunk{Branch: cmp.Or(settings.Branch, co.DefaultBranch(ctx))}
	if t.Tip, err = co.Branch(ctx, t.Branch); err == nil {
		t.Base, err = co.MergeBase(ctx, t.Tip, head)
	}
	switch {
	case errors.Is(err, contract.ErrNoCommit):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return t, nil
}
