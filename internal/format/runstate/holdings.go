package runstate

import (
	"context"
	"path"
	"slices"

	"github.com/stateward/stateward/internal/contract"
)

// Holdings implements [contract.Format]. There are none, because an agent writes
// all of a run's files and no owner's word is in them. What keeps a finished run
// as it is are the rules, whose breaches an owner can confirm and a setting can soften.
func (Format) Holdings(context.Context, Store, contract.Paths) (contract.Holdings, error) {
	return contract.Holdings{}, nil
}

// Guarded implements [contract.Format]. Those are the files of runs, and the symbolic links that lead to their folders.
func (Format) Guarded(ctx context.Context, store Store, paths contract.Paths) (contract.Paths, error) {
	linked, err := store.linkedFolders(ctx)
	if err != nil {
		return nil, err
	}
	var behindLinks []string
	for _, target := range linked {
		behindLinks = append(behindLinks, paths.Under(target)...)
	}
	return paths.Where(func(file string) bool {
		isRunFile := store.Settings.isGuardedInAnyCase(file) && !store.excludes(file)
		return isRunFile || store.Settings.leadsToFolder(file) || slices.Contains(behindLinks, file)
	}), nil
}

// Handle implements [contract.Format]. Each subject is a file, and a run's state goes by the run's id.
func (Format) Handle(store Store, subject contract.Subject) string {
	if store.Settings.isState(subject.Name) {
		return path.Base(path.Dir(subject.Name))
	}
	return subject.Name
}
