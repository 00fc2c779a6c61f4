package runstate

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
)

// TakeBack implements [contract.Format]. Files that pin one another come back together.
func (Format) TakeBack(ctx context.Context, req contract.TakeBack, base, head Store) ([]contract.Edit, error) {
	edits, err := kit.RestoresFiles[Store]{}.TakeBack(ctx, req, base, head)
	if err != nil {
		return nil, err
	}
	groups, err := base.pinnedGroups(ctx, req.Touched)
	if err != nil {
		return nil, err
	}
	var related []string
	for _, group := range groups {
		if slices.ContainsFunc(req.Decisions, func(d contract.Decision) bool { return group.Has(d.File) }) {
			related = append(related, group...)
		}
	}
	restored, err := req.Restore(ctx, related...)
	return append(edits, restored...), err
}

// pinnedGroups returns, for each state and manifest among some files, those of the files that belong with it.
func (s Store) pinnedGroups(ctx context.Context, files contract.Paths) ([]contract.Paths, error) {
	var groups []contract.Paths
	for _, file := range files {
		if s.Settings.isRetained(file) && path.Base(file) == manifestName {
			groups = append(groups, files.Under(path.Dir(file)))
		}
		if !s.Settings.isState(file) {
			continue
		}
		run, _, err := s.Open(ctx, file)
		if err != nil && !contract.IsUnusable(err) {
			return nil, err
		}
		folder := "/" + path.Base(path.Dir(file)) + "/"
		groups = append(groups, files.Where(func(other string) bool {
			isPinned := run != nil && slices.ContainsFunc(run.pins(), func(pin *Pin) bool { return pin != nil && pin.Path == other })
			return isPinned || s.Settings.isGuarded(other) && strings.Contains("/"+other, folder)
		}))
	}
	return groups, nil
}
