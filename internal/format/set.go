package format

import (
	"context"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
)

// A set is formats that act as one. It implements [contract.Formats].
type set []kit.Bound

func (s set) Check(ctx context.Context, change contract.Change) (contract.Report, error) {
	var sum contract.Report
	cited := s.citedCalls(ctx, change.Head)
	for _, f := range s {
		report, err := f.Check(ctx, change)
		if err != nil {
			return contract.Report{}, err
		}
		sum.Documents = append(sum.Documents, report.Documents...)
		sum.Problems = append(sum.Problems, report.Problems...)
		sum.Decisions = append(sum.Decisions, confine(report.Decisions, f, cited)...)
		sum.Completions = append(sum.Completions, report.Completions...)
		sum.Unreadable = append(sum.Unreadable, report.Unreadable...)
	}
	return sum, nil
}

func (s set) Decisions(ctx context.Context, change contract.Change) ([]contract.Decision, error) {
	var sum []contract.Decision
	cited := s.citedCalls(ctx, change.Head)
	for _, f := range s {
		decisions, err := f.Decisions(ctx, change)
		if err != nil {
			return nil, err
		}
		sum = append(sum, confine(decisions, f, cited)...)
	}
	return sum, nil
}

func (s set) Present(ctx context.Context, snap contract.Snapshot) (bool, error) {
	for _, f := range s {
		if present, err := f.Present(ctx, snap); present || err != nil {
			return present, err
		}
	}
	return false, nil
}

func (s set) Guarded(ctx context.Context, snap contract.Snapshot, paths contract.Paths) (contract.Paths, error) {
	var sum contract.Paths
	for _, f := range s {
		guarded, err := f.Guarded(ctx, snap, paths)
		if err != nil {
			return nil, err
		}
		sum = append(sum, guarded...)
	}
	slices.Sort(sum)
	return slices.Compact(sum), nil
}

func (s set) Commands() []contract.Command {
	var sum []contract.Command
	for _, f := range s {
		sum = append(sum, f.Commands()...)
	}
	return sum
}

func (s set) InUse(ctx context.Context, snaps ...contract.Snapshot) ([]contract.Description, error) {
	var used []contract.Description
	for _, f := range s {
		described, err := f.InUse(ctx, snaps...)
		if err != nil {
			return nil, err
		}
		used = append(used, described...)
	}
	return used, nil
}

func (s set) Citations(ctx context.Context, snap contract.Snapshot) (map[int64]string, error) {
	parts := make(map[int64][]string)
	for _, f := range s {
		cited, err := f.Citations(ctx, snap)
		if err != nil {
			return nil, err
		}
		for comment, fingerprint := range cited {
			parts[comment] = append(parts[comment], fingerprint)
		}
	}
	sum := make(map[int64]string, len(parts))
	for comment, fingerprints := range parts {
		sum[comment] = contract.JoinFingerprints(fingerprints)
	}
	return sum, nil
}

func (s set) Merge(ctx context.Context, m contract.Merge) (contract.Merged, error) {
	var sum contract.Merged
	for _, f := range s {
		merged, err := f.Merge(ctx, m)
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

func (s set) Resolve(ctx context.Context, workTree contract.Snapshot, stopped contract.StoppedMerge) ([]contract.Edit, error) {
	var sum []contract.Edit
	for _, f := range s {
		edits, err := f.Resolve(ctx, workTree, stopped)
		if err != nil {
			return nil, err
		}
		sum = append(sum, edits...)
	}
	return sum, nil
}

// MergeFile offers the file to each format that uses git's merge driver, until one can merge it.
func (s set) MergeFile(m contract.FileMerge) (contract.MergedFile, error) {
	var firstErr error
	for _, f := range s {
		if f.Describe().DriverPattern == "" {
			continue
		}
		merged, err := f.MergeFile(m)
		if err == nil && merged.Data != nil {
			return merged, nil
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	if firstErr == nil {
		firstErr = contract.Refuse("%s cannot be merged by meaning; merge it by hand", m.Path)
	}
	return contract.MergedFile{}, firstErr
}

func (s set) Record(ctx context.Context, snap contract.Snapshot, pull contract.MergedPull) (contract.Outcome, error) {
	var outcomes []contract.Outcome
	for _, f := range s {
		outcome, err := f.Record(ctx, snap, pull)
		if err != nil {
			return contract.Outcome{}, err
		}
		outcomes = append(outcomes, outcome)
	}
	return joinOutcomes(outcomes), nil
}

func (s set) Watch(ctx context.Context, repo contract.Repository, snap contract.Snapshot) (contract.WatchReport, error) {
	var sum contract.WatchReport
	for _, f := range s {
		report, err := f.Watch(ctx, repo, snap)
		if err != nil {
			return contract.WatchReport{}, err
		}
		sum.News = append(sum.News, report.News...)
		sum.Views = append(sum.Views, report.Views...)
		sum.Work = append(sum.Work, report.Work...)
		sum.Unreadable = append(sum.Unreadable, report.Unreadable...)
	}
	return sum, nil
}

func (s set) Setup(ctx context.Context, snap contract.Snapshot) (contract.Setup, error) {
	var sum contract.Setup
	for _, f := range s {
		setup, err := f.Setup(ctx, snap)
		if err != nil {
			return contract.Setup{}, err
		}
		sum.Pinned = append(sum.Pinned, setup.Pinned...)
		sum.Unformatted = append(sum.Unformatted, setup.Unformatted...)
		sum.DriverPatterns = append(sum.DriverPatterns, setup.DriverPatterns...)
		sum.Advice = append(sum.Advice, setup.Advice...)
		sum.Generated = append(sum.Generated, setup.Generated...)
		sum.Additions = append(sum.Additions, setup.Additions...)
		sum.Instructions = append(sum.Instructions, setup.Instructions...)
		if sum.Branch == "" {
			sum.Branch, sum.BranchIsGuess = setup.Branch, setup.BranchIsGuess
		}
	}
	return sum, nil
}

func (s set) TakeBack(ctx context.Context, req contract.TakeBack) ([]contract.Edit, error) {
	var sum []contract.Edit
	for _, f := range s {
		edits, err := f.TakeBack(ctx, req)
		if err != nil {
			return nil, err
		}
		sum = append(sum, edits...)
	}
	return sum, nil
}
