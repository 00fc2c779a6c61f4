package format

import (
	"context"

	"github.com/stateward/stateward/internal/contract"
)

// able returns the members that implement an optional interface.
func able[T any](s set) (members []T) {
	for _, m := range s {
		if t, ok := m.(T); ok {
			members = append(members, t)
		}
	}
	return members
}

// Merge implements [contract.Merger].
func (s set) Merge(ctx context.Context, merge contract.Merge) (sum contract.Merged, _ error) {
	for _, m := range able[contract.Merger](s) {
		merged, err := m.Merge(ctx, merge)
		if err != nil {
			return contract.Merged{}, err
		}
		sum.Edits = append(sum.Edits, merged.Edits...)
		sum.Conflicts = append(sum.Conflicts, merged.Conflicts...)
		sum.Settled = append(sum.Settled, merged.Settled...)
	}
	if sum.Conflicts != nil {
		sum.Edits = nil
	}
	return sum, nil
}

// Record implements [contract.Recorder].
func (s set) Record(ctx context.Context, snap contract.Snapshot, l contract.MergedPull) (contract.Outcome, error) {
	var outcomes []contract.Outcome
	for _, m := range able[contract.Recorder](s) {
		outcome, err := m.Record(ctx, snap, l)
		if err != nil {
			return contract.Outcome{}, err
		}
		outcomes = append(outcomes, outcome)
	}
	return join(outcomes), nil
}

// Watch implements [contract.Watcher].
func (s set) Watch(ctx context.Context, repo contract.Repository, snap contract.Snapshot) (sum contract.WatchReport, _ error) {
	for _, m := range able[contract.Watcher](s) {
		w, err := m.Watch(ctx, repo, snap)
		if err != nil {
			return contract.WatchReport{}, err
		}
		sum.News, sum.Views, sum.Unreadable = append(sum.News, w.News...), append(sum.Views, w.Views...), append(sum.Unreadable, w.Unreadable...)
	}
	return sum, nil
}
