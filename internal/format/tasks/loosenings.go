package tasks

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/tasks/list"
)

// Loosenings implements [contract.Format]. There is one for each glob whose lists lose their guard, or get a weaker one.
func (Format) Loosenings(ctx context.Context, change contract.SettingsChange) ([]contract.Loosening, error) {
	before, err := Descriptions(change.Before)
	if err != nil {
		return nil, err
	}
	after, err := Descriptions(change.After)
	if err != nil || reflect.DeepEqual(before, after) {
		return nil, err
	}
	var files []string // real ones, since two globs may overlap in ways that their text does not show
	for _, snap := range []contract.Snapshot{change.Base, change.Head} {
		if snap == nil {
			continue
		}
		paths, err := list.NewFinder(snap, before, change.Before).Paths(ctx)
		if err != nil {
			return nil, err
		}
		files = append(files, paths...)
	}

	var found []contract.Loosening
	for i, d := range before {
		for _, glob := range d.Files {
			g := guard{Description: d, glob: glob, earlier: before[:i]}
			g.files = where(files, list.Description{Files: []string{glob}}.Matches)
			if loosening, isLoosened := g.under(after); isLoosened && !slices.Contains(found, loosening) {
				found = append(found, loosening)
			}
		}
	}
	return found, nil
}

// A guard is one glob of a description, before an edit of the configuration.
type guard struct {
	list.Description
	glob    string
	files   []string           // that it matches
	earlier []list.Description // which claim a file first
}

// under returns how the guard is weaker under other descriptions, and reports whether it is.
func (g guard) under(after []list.Description) (contract.Loosening, bool) {
	loosening := contract.Loosening{Setting: Name, Item: g.Name + " " + g.glob, Old: g.Rules()}
	for _, d := range after {
		cameFirstBefore := slices.ContainsFunc(g.earlier, func(e list.Description) bool { return reflect.DeepEqual(e, d) })
		if g.overlaps(d) && !cameFirstBefore && !d.GuardsAsWellAs(g.Description) {
			loosening.New = d.Rules()
			loosening.Summary = fmt.Sprintf("Read the task lists at %s in another way, which may guard less: as %s, and no longer as %s",
				g.glob, d.Rules(), g.Rules())
			return loosening, true
		}
		if d.Covers(g.glob) {
			return loosening, false
		}
	}
	loosening.Summary = fmt.Sprintf("Remove %q (%s) from tasks, so that the lists it matches may no longer be guarded", g.glob, g.Name)
	return loosening, true
}

// overlaps reports whether a description could claim one of the guard's files.
func (g guard) overlaps(d list.Description) bool {
	own := list.Description{Files: []string{g.glob}}
	return d.Covers(g.glob) || d.Matches(g.glob) || slices.ContainsFunc(g.files, d.Matches) ||
		slices.ContainsFunc(slices.Concat(d.Files, d.Archive), own.Matches)
}
