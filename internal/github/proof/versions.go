package proof

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
)

// The limits on reading the history of a trusted branch.
const (
	maxVersions = 50 // since one proof; an older proof needs confirming again
	maxFiles    = 50 // with more, every commit counts as a version
)

// A branch is a trusted branch, with as much of its history as has been read.
type branch struct {
	name string
	tip  contract.Snapshot

	files    []string  // those whose versions are wanted
	since    time.Time // how far back they have been read; zero if they have not
	versions []api.Version
}

// trustedBranches returns those that exist.
func (s *search) trustedBranches(ctx context.Context) ([]*branch, error) {
	if s.branches != nil {
		return s.branches, nil
	}
	files, err := s.filesOfDecisions(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range s.trusted {
		tip, err := s.github.Branch(ctx, name)
		if errors.Is(err, contract.ErrNoCommit) {
			continue
		}
		if err != nil {
			return nil, err
		}
		b := &branch{name: name, tip: tip}
		b.watch(files...)
		s.branches = append(s.branches, b)
	}
	return s.branches, nil
}

// filesOfDecisions returns the files that hold the decisions, under their names in the head and in the base.
func (s *search) filesOfDecisions(ctx context.Context) ([]string, error) {
	var files []string
	for _, c := range s.claims {
		files = append(files, c.File)
	}
	if s.change.Base == nil {
		return files, nil
	}
	changed, err := s.change.Paths(ctx)
	if err != nil {
		return nil, err
	}
	guarded, err := s.formats.Guarded(ctx, s.change.Base, changed)
	return append(files, guarded...), err
}

// watch adds files to those whose versions are wanted. If one is new, the history must be read again.
func (b *branch) watch(files ...string) {
	for _, file := range files {
		if file != "" && !slices.Contains(b.files, file) {
			b.files = append(b.files, file)
			b.since = time.Time{}
		}
	}
}

// versionsSince returns the steps of a branch that changed the files of the decisions, from some time on.
// Past the limits, the error is [api.ErrTooManyCommits].
func (s *search) versionsSince(ctx context.Context, b *branch, since time.Time) ([]api.Version, error) {
	for len(b.files) > 0 && (b.since.IsZero() || since.Before(b.since)) {
		files := b.files
		if len(files) > maxFiles {
			files = []string{"."}
		}
		versions, err := s.github.Versions(ctx, b.tip, files, since)
		if err != nil {
			return nil, err
		}
		if len(versions) > maxVersions {
			return nil, api.ErrTooManyCommits
		}
		b.since, b.versions = since, versions
		for _, v := range versions {
			removed, err := s.removedFiles(ctx, v)
			if err != nil {
				return nil, err
			}
			b.watch(removed...)
		}
	}
	return slices.DeleteFunc(slices.Clone(b.versions), func(v api.Version) bool { return v.At.Before(since) }), nil
}

// removedFiles returns the guarded files that a step removes. One of them may be an earlier name of a watched file.
func (s *search) removedFiles(ctx context.Context, v api.Version) ([]string, error) {
	if v.Before == nil {
		return nil, nil
	}
	changed, err := s.github.Diff(ctx, v.Before, v.After)
	if err != nil {
		return nil, err
	}
	guarded, err := s.formats.Guarded(ctx, v.Before, changed)
	if err != nil {
		return nil, err
	}
	present, err := v.After.Find(ctx, "")
	return guarded.Where(func(file string) bool { return !contract.Paths(present).Has(file) }), err
}
