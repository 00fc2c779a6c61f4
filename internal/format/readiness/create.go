package readiness

import (
	"context"
	"errors"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

// ParseReport reads the report in a file, whatever release made it. Its error is a [contract.Problems].
func ParseReport(file string, data []byte) (*audit.Report, error) {
	r, err := audit.Parse(data)
	return r, asProblemsOf(reportInvalid, file, err)
}

// CheckRelease refuses the report in a file if a newer release made it. Its error is a [contract.Problems].
func CheckRelease(file string, r *audit.Report) error {
	return asProblemsOf(reportInvalid, file, r.CheckRelease())
}

// ParseState reads the state in a file. Its error is a [contract.Problems].
func ParseState(file string, data []byte) (*state.State, error) {
	s, err := state.Parse(data)
	return s, asProblemsOf(stateInvalid, file, err)
}

// Init returns the first state for a report, and the edits that add it along
// with whatever is missing around it. The state's own file comes last.
func Init(ctx context.Context, snap contract.Snapshot, r *audit.Report, origin audit.Origin) (*Document, []contract.Edit, error) {
	s, err := r.Import(origin)
	if err != nil {
		return nil, nil, asProblemsOf(reportInvalid, origin.ReportPath, err)
	}
	return add(ctx, snap, s)
}

// add returns the edits that add a state whose label is new to the snapshot.
func add(ctx context.Context, snap contract.Snapshot, s *state.State) (*Document, []contract.Edit, error) {
	folder, err := contract.Follow(ctx, snap, Folder)
	if err == nil && folder.Kind != contract.Dir {
		return nil, nil, contract.Refuse("%s is not a directory; move it away", Folder)
	}
	if err != nil && !errors.Is(err, contract.ErrMissing) {
		return nil, nil, refuseUnusable(Folder, err)
	}
	d := newDocument(snap, folder.Path, s.Repo.Label)
	switch _, err := contract.Stat(ctx, snap, d.Path); {
	case err == nil:
		return nil, nil, contract.Refuse(
			"the state %s already exists; if this is a later audit, add --continue to keep the owner's decisions", d.Path)
	case !errors.Is(err, contract.ErrMissing):
		return nil, nil, err
	}
	d.State = s
	edits, err := d.editsWithInstructions(ctx)
	return d, edits, err
}

// Upgrade opens a state of any known version, as [Open] does, and returns the
// edits that make it a current one with a fresh view and nothing missing
// around it.
func Upgrade(ctx context.Context, snap contract.Snapshot, label string) (*Document, []contract.Edit, error) {
	d, err := openAnyVersion(ctx, snap, label)
	if err != nil {
		return nil, nil, err
	}
	edits, err := d.editsWithInstructions(ctx)
	return d, edits, err
}

// openAnyVersion is like [Open], but also converts a state of an older version.
func openAnyVersion(ctx context.Context, snap contract.Snapshot, label string) (*Document, error) {
	return open(ctx, snap, label, func(d *Document) func([]byte) (*state.State, error) { return d.upgrader(ctx, snap) })
}

// StoredVersion returns the schema version of the file that the document was read from.
func (d *Document) StoredVersion() string {
	_, err := state.Parse(d.data)
	if old, ok := errors.AsType[*state.VersionError](err); ok {
		return old.Found
	}
	return state.Version
}

func (d *Document) editsWithInstructions(ctx context.Context) ([]contract.Edit, error) {
	own, err := d.Edits(ctx)
	if err != nil {
		return nil, err
	}
	instructions, err := d.missingInstructions(ctx)
	return append(instructions, own...), err
}

func refuseUnusable(name string, err error) error {
	if contract.IsUnusable(err) {
		return contract.Refuse("%s %v; mend that and try again", name, err)
	}
	return err
}
