package readiness

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

// Import returns the edits that bring a workspace into a repository: its reports, its state, and what is missing around that.
//
// A workspace with no state gets its first one, from the origin. If the repository has a state of the same
// audit, the two are merged by meaning, so importing again brings only what is new. If it has one of
// another audit, the error is a [*contract.Refusal].
func (w *Workspace) Import(ctx context.Context, snap contract.Snapshot, origin audit.Origin) (*Document, []contract.Edit, error) {
	origin.ReportPath = w.ReportPath()
	incoming := w.State
	if incoming == nil {
		var err error
		if incoming, err = w.Report.Import(origin); err != nil {
			return nil, nil, asProblemsOf(reportInvalid, w.Name+"/"+w.ReportFile, err)
		}
	}
	labels, err := Labels(ctx, snap)
	if err != nil {
		return nil, nil, err
	}
	if slices.Contains(labels, incoming.Repo.Label) {
		return w.join(ctx, snap, incoming)
	}
	if err := w.checkCopies(ctx, snap); err != nil {
		return nil, nil, err
	}
	d, edits, err := add(ctx, snap, incoming)
	return d, slices.Concat(w.copies, edits), err
}

// checkCopies refuses to overwrite a file of the repository with other content.
func (w *Workspace) checkCopies(ctx context.Context, snap contract.Snapshot) error {
	for _, file := range w.copies {
		_, old, err := contract.ReadFile(ctx, snap, file.Path, audit.MaxSize)
		switch {
		case errors.Is(err, contract.ErrMissing):
		case err != nil:
			return refuseUnusable(file.Path, err)
		case !bytes.Equal(old, file.Data) && !DiffersInLineEnds(old, audit.Digest(file.Data)):
			return contract.Refuse("%s exists, and differs from the file in %s; move it away", file.Path, w.Name)
		}
	}
	return nil
}

// join merges the workspace's state into the one that the repository has under its label.
func (w *Workspace) join(ctx context.Context, snap contract.Snapshot, incoming *state.State) (*Document, []contract.Edit, error) {
	d, err := Open(ctx, snap, incoming.Repo.Label)
	if err != nil {
		return nil, nil, err
	}
	if !fromSameAudit(d.State, incoming) {
		return nil, nil, contract.Refuse("%s is from another audit than %s; to go on from the workspace's audit and keep the owner's decisions, "+
			"copy %s into %s and run `stateward init --report %s --continue`", d.Path, w.Name, w.ReportFile, ReportFolder, w.ReportPath())
	}
	if w.State != nil {
		incoming.SourceReports = d.State.SourceReports // The repository may have the report under another name.
		merged, err := state.Merge(nil, d.State, incoming, nil)
		if conflicts, ok := errors.AsType[state.Conflicts](err); ok {
			return nil, nil, contract.Refuse("the two states went different ways, in %s. The first: %s. Record the workspace's other work "+
				"with `stateward set-status`, and go on in the repository alone", contract.Count(len(conflicts), "place"),
				conflicts[0].Describe("in the repository", "in the workspace"))
		}
		if err != nil {
			return nil, nil, asProblemsOf(stateInvalid, d.Path, err)
		}
		d.State = merged
	}
	edits, err := d.editsWithInstructions(ctx)
	return d, edits, err
}
