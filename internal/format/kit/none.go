package kit

import (
	"context"

	"github.com/stateward/stateward/internal/contract"
)

// NoCommands has the methods of a format that takes no commands.
type NoCommands[Docs any] struct{}

// Commands declares none.
func (NoCommands[Docs]) Commands() []contract.Command { return nil }

// Present is false, since no document takes a command.
func (NoCommands[Docs]) Present(context.Context, Docs) (bool, error) { return false, nil }

// Has is false.
func (NoCommands[Docs]) Has(context.Context, Docs, contract.Call) (bool, error) { return false, nil }

// Apply changes nothing.
func (NoCommands[Docs]) Apply(context.Context, Docs, contract.Request) (contract.Outcome, error) {
	return contract.Outcome{}, nil
}

// Citations finds none.
func (NoCommands[Docs]) Citations(context.Context, Docs) (map[int64]string, error) { return nil, nil }

// NoMerging has the methods of a format whose files only git merges.
type NoMerging[Docs any] struct{}

// Mergeable finds no file.
func (NoMerging[Docs]) Mergeable(context.Context, Docs) ([]contract.MergeableFile, error) {
	return nil, nil
}

// MergeFile leaves the merge to git.
func (NoMerging[Docs]) MergeFile(contract.FileMerge) (contract.MergedFile, error) {
	return contract.MergedFile{}, nil
}

// Rewrite writes nothing.
func (NoMerging[Docs]) Rewrite(context.Context, Docs, string) ([]contract.Edit, bool, error) {
	return nil, false, nil
}

// NoTracking has the methods of a format that keeps track of neither pull requests nor drift.
type NoTracking[Docs any] struct{}

// Record records nothing.
func (NoTracking[Docs]) Record(context.Context, Docs, contract.MergedPull) (contract.Outcome, error) {
	return contract.Outcome{}, nil
}

// Watch has nothing to tell.
func (NoTracking[Docs]) Watch(context.Context, Docs, contract.Repository) (contract.WatchReport, error) {
	return contract.WatchReport{}, nil
}
