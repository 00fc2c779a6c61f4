package audit

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// Drift is how far the code has moved since an audit.
type Drift struct {
	Status  contract.DriftStatus
	Audited contract.Snapshot // nil unless the status is current or drifted
	Changed []string          // sorted; empty unless the status is drifted
	Hits    []Hit             // in the report's order; findings that are finished or rejected are included
}

// A Hit is a finding that rests on paths that changed.
type Hit struct {
	ID      string   `json:"id"`
	Check   string   `json:"check"`
	Changed []string `json:"changed_paths"`
}

// Drift compares the audited commit with head.
func (r *Report) Drift(ctx context.Context, repo contract.Repository, head contract.Snapshot) (Drift, error) {
	if r.Provenance.Target.GitSHA == "" {
		return Drift{Status: contract.NoSHA}, nil
	}
	audited, err := repo.Commit(ctx, r.Provenance.Target.GitSHA)
	switch {
	case errors.Is(err, contract.ErrNoCommit):
		return Drift{Status: contract.SHAMissing}, nil
	case err != nil:
		return Drift{}, err
	case audited.Commit() == head.Commit():
		return Drift{Status: contract.Current, Audited: audited}, nil
	}
	changed, err := repo.Diff(ctx, audited, head)
	if err != nil {
		return Drift{}, err
	}
	drift := Drift{Status: contract.Drifted, Audited: audited, Changed: changed}
	for _, f := range r.Findings {
		if paths := Under(f.Cited(), changed); len(paths) > 0 {
			drift.Hits = append(drift.Hits, Hit{ID: f.ID, Check: f.Check, Changed: paths})
		}
	}
	return drift, nil
}

// Cited returns the paths that the finding rests on: the files of its
// evidence, and what its remedy would touch.
func (f Finding) Cited() []string {
	paths := slices.Clone(f.Remediation.Touches)
	for _, e := range f.Evidence {
		if e.Kind == "file" {
			paths = append(paths, e.Path)
		}
	}
	return paths
}

// Under returns those of the sorted paths that are one of roots or lie below
// one. Apart from slashes at its ends, a root is taken literally.
func Under(roots, sorted []string) []string {
	var found []string
	for _, root := range roots {
		root = strings.Trim(root, "/")
		if _, ok := slices.BinarySearch(sorted, root); ok {
			found = append(found, root)
		}
		// The paths below root sort from root+"/" up to root followed by the next character after the slash.
		first, _ := slices.BinarySearch(sorted, root+"/")
		end, _ := slices.BinarySearch(sorted, root+string('/'+1))
		found = append(found, sorted[first:end]...)
	}
	slices.Sort(found)
	return slices.Compact(found)
}
