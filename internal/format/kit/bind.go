package kit

import (
	"context"

	"github.com/stateward/stateward/internal/contract"
)

// A Bound is one format with one repository's settings. It takes snapshots
// where the format takes its own type, so it can stand in a list with others.
//
// It remembers what it has loaded. Make one for each job; it is not safe for concurrent use.
type Bound interface {
	contract.Formats

	// Describe and Has are those of [contract.Format].
	Describe() contract.Description
	Has(ctx context.Context, snap contract.Snapshot, call contract.Call) (bool, error)
}

// Bind gives a format its settings. The function is asked for them by the format's name.
func Bind[Docs any](format contract.Format[Docs], settingsOf func(name string) contract.Settings) Bound {
	description := format.Describe()
	return &bound[Docs]{format: format, description: description, settings: settingsOf(description.Name), loaded: map[string]Docs{}}
}

type bound[Docs any] struct {
	format      contract.Format[Docs]
	description contract.Description
	settings    contract.Settings
	loaded      map[string]Docs // by commit
}

// load returns a snapshot's documents. Those of a commit are loaded only once.
func (b *bound[Docs]) load(ctx context.Context, snap contract.Snapshot) (Docs, error) {
	if !snap.Immutable() {
		return b.format.Load(ctx, snap, b.settings)
	}
	commit := snap.Commit()
	if docs, ok := b.loaded[commit]; ok {
		return docs, nil
	}
	docs, err := b.format.Load(ctx, snap, b.settings)
	if err == nil {
		b.loaded[commit] = docs
	}
	return docs, err
}

// loadBoth returns the documents on both sides of a change.
func (b *bound[Docs]) loadBoth(ctx context.Context, change contract.Change) (base, head Docs, err error) {
	head, err = b.load(ctx, change.Head)
	if err == nil && change.Base != nil {
		base, err = b.load(ctx, change.Base)
	}
	return base, head, err
}

func (b *bound[Docs]) Describe() contract.Description { return b.description }

func (b *bound[Docs]) Check(ctx context.Context, change contract.Change) (contract.Report, error) {
	base, head, err := b.loadBoth(ctx, change)
	if err != nil {
		return contract.Report{}, err
	}
	report, err := b.format.Check(ctx, change, base, head)
	if err != nil {
		return contract.Report{}, err
	}
	before, after, err := b.holdings(ctx, change, base, head)
	if err != nil {
		return contract.Report{}, err
	}
	report.Decisions = b.name(head, completeDecisions(report.Decisions, before, after))
	report.Completions = b.name(head, report.Completions)
	report.Unreadable = after.Unreadable
	return report, nil
}

func (b *bound[Docs]) Decisions(ctx context.Context, change contract.Change) ([]contract.Decision, error) {
	base, head, err := b.loadBoth(ctx, change)
	if err != nil {
		return nil, err
	}
	decisions, err := b.format.Decisions(ctx, change, base, head)
	if err != nil {
		return nil, err
	}
	before, after, err := b.holdings(ctx, change, base, head)
	if err != nil {
		return nil, err
	}
	return b.name(head, completeDecisions(decisions, before, after)), nil
}

// holdings returns what the owner holds on both sides of a change. That is nothing if no file changes.
func (b *bound[Docs]) holdings(ctx context.Context, change contract.Change, base, head Docs) (before, after contract.Holdings, _ error) {
	touched, err := change.Paths(ctx)
	if err != nil || len(touched) == 0 {
		return before, after, err
	}
	if before, err = b.format.Holdings(ctx, base, touched); err != nil {
		return before, after, err
	}
	after, err = b.format.Holdings(ctx, head, touched)
	return before, after, err
}

func (b *bound[Docs]) Guarded(ctx context.Context, snap contract.Snapshot, paths contract.Paths) (contract.Paths, error) {
	docs, err := b.load(ctx, snap)
	if err != nil {
		return nil, err
	}
	return b.format.Guarded(ctx, docs, paths)
}

func (b *bound[Docs]) Loosenings(ctx context.Context, changeFor func(string) contract.SettingsChange) ([]contract.Loosening, error) {
	return b.format.Loosenings(ctx, changeFor(b.description.Name))
}

func (b *bound[Docs]) Rules() []contract.Rule { return b.description.Rules }

func (b *bound[Docs]) Commands() []contract.Command {
	if b.description.OptIn && b.settings.Section == nil {
		return nil
	}
	commands := b.format.Commands()
	for i := range commands {
		commands[i].Format = b.description.Name
	}
	return commands
}

func (b *bound[Docs]) InUse(ctx context.Context, snaps ...contract.Snapshot) ([]contract.Description, error) {
	for _, snap := range snaps {
		present, err := b.Present(ctx, snap)
		if err != nil {
			return nil, err
		}
		if present {
			return []contract.Description{b.description}, nil
		}
	}
	return nil, nil
}

func (b *bound[Docs]) Present(ctx context.Context, snap contract.Snapshot) (bool, error) {
	docs, err := b.load(ctx, snap)
	if err != nil {
		return false, err
	}
	return b.format.Present(ctx, docs)
}

func (b *bound[Docs]) Has(ctx context.Context, snap contract.Snapshot, call contract.Call) (bool, error) {
	docs, err := b.load(ctx, snap)
	if err != nil {
		return false, err
	}
	return b.format.Has(ctx, docs, call)
}

func (b *bound[Docs]) Apply(ctx context.Context, snap contract.Snapshot, req contract.Request) (contract.Outcome, error) {
	docs, err := b.load(ctx, snap)
	if err != nil {
		return contract.Outcome{}, err
	}
	outcome, err := b.format.Apply(ctx, docs, req)
	outcome.CommitScope = b.description.Name
	return outcome, err
}

func (b *bound[Docs]) Citations(ctx context.Context, snap contract.Snapshot) (map[int64]string, error) {
	docs, err := b.load(ctx, snap)
	if err != nil {
		return nil, err
	}
	return b.format.Citations(ctx, docs)
}

func (b *bound[Docs]) Record(ctx context.Context, snap contract.Snapshot, pull contract.MergedPull) (contract.Outcome, error) {
	docs, err := b.load(ctx, snap)
	if err != nil {
		return contract.Outcome{}, err
	}
	outcome, err := b.format.Record(ctx, docs, pull)
	outcome.CommitScope = b.description.Name
	return outcome, err
}

func (b *bound[Docs]) Watch(ctx context.Context, repo contract.Repository, snap contract.Snapshot) (contract.WatchReport, error) {
	docs, err := b.load(ctx, snap)
	if err != nil {
		return contract.WatchReport{}, err
	}
	return b.format.Watch(ctx, docs, repo)
}

func (b *bound[Docs]) Setup(ctx context.Context, snap contract.Snapshot) (contract.Setup, error) {
	docs, err := b.load(ctx, snap)
	if err != nil {
		return contract.Setup{}, err
	}
	setup, err := b.format.Setup(ctx, docs)
	if pattern := b.description.DriverPattern; pattern != "" {
		setup.DriverPatterns = []string{pattern}
	}
	return setup, err
}
