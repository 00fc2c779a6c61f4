package readiness

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// Guarded implements [contract.Format].
func (Format) Guarded(ctx context.Context, states *States, paths contract.Paths) (contract.Paths, error) {
	isInFolder := func(file string) bool { return file == path.Dir(Folder) || strings.HasPrefix(file, Folder) }
	if len(states.docs) == 0 {
		return paths.Where(func(file string) bool { return file == agentsPath || isInFolder(file) }), nil
	}
	docs, err := states.read(ctx)
	if err != nil {
		return nil, err
	}
	agents, err := readAgents(ctx, states.snap)
	if err != nil {
		return nil, err
	}
	folder := path.Dir(docs[0].Path) // where symbolic links lead
	files := []string{agents.path}
	for _, d := range docs {
		reports, err := d.reportFiles(ctx)
		if err != nil {
			return nil, err
		}
		for _, report := range reports {
			files = append(files, report.recorded, report.path)
		}
	}

	var guarded contract.Paths
	for _, file := range paths {
		matters := isInFolder(file) || path.Dir(file) == folder || slices.Contains(files, file) ||
			hasGuardedName(file) || leadsAgents(file, agents)
		if !matters && (folder != Folder || agents.path != agentsPath) { // any link may be one of those on the way
			entry, err := contract.Stat(ctx, states.snap, file)
			if err != nil && !contract.IsUnusable(err) {
				return nil, err
			}
			matters = entry.Kind == contract.Symlink
		}
		if matters {
			guarded = append(guarded, file)
		}
	}
	return guarded, nil
}

// checkGuard records the decisions that change what agents find and read, rather than what a state says.
func (r *review) checkGuard(ctx context.Context) error {
	if r.Base == nil || len(r.Touched) == 0 || len(r.heads) == 0 {
		return nil
	}
	r.checkAddedStates()
	for _, head := range r.heads {
		base := withLabel(r.bases, head.Label)
		if base != nil && base.Path != head.Path {
			r.decide(head, "", contract.Decision{
				Key: "place", Old: base.Path, New: head.Path,
				Summary: fmt.Sprintf("Move the state %q from %s to %s, by a symbolic link", head.Label, base.Path, head.Path),
			})
		}
		if err := r.checkViewForm(ctx, base, head); err != nil {
			return err
		}
	}
	before, err := readAgents(ctx, r.Base)
	if err != nil {
		return err
	}
	after, err := readAgents(ctx, r.Head)
	if err != nil {
		return err
	}
	r.checkAgentsWording(before, after)
	return r.checkLookalikes(ctx, before, after)
}

// checkAddedStates records each new state that is not the repository's first.
// Agents who read it would see none of the skips and preferences in the others.
func (r *review) checkAddedStates() {
	isOld := func(d *Document) bool { return withLabel(r.bases, d.Label) != nil }
	hasOther := slices.ContainsFunc(r.heads, isOld)
	for _, head := range r.heads {
		if hasOther && !isOld(head) && head.State != nil {
			report := head.State.SourceReports[0]
			r.decide(head, "", contract.Decision{
				Key: "another state", New: report.Path + " " + report.SHA256,
				Summary: fmt.Sprintf(
					"Add another state, %q, from the audit %s; it has its own skips and preferences", head.Label, report.Path),
			})
		}
		hasOther = true
	}
}
