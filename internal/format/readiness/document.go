package readiness

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/render"
	"github.com/stateward/stateward/state"
)

// A Document is one state in one snapshot.
type Document struct {
	Label    string // from the file's name
	Path     string
	ViewPath string
	State    *state.State // nil until it is loaded, and if it is not valid

	snap    contract.Snapshot
	data    []byte
	faults  contract.Problems // why State is nil
	sources []source          // nil until they are read
	log     logIndex
}

func newDocument(snap contract.Snapshot, folder, label string) *Document {
	return &Document{Label: label, Path: path.Join(folder, label+stateSuffix), ViewPath: path.Join(folder, label+viewSuffix), snap: snap}
}

// find returns a snapshot's documents without reading them.
// If their folder leads out of the repository, the error is a [contract.Problems].
func find(ctx context.Context, snap contract.Snapshot) ([]*Document, error) {
	link, err := contract.Stat(ctx, snap, Folder)
	if contract.IsUnusable(err) {
		return nil, nil
	}
	folder, err := contract.Follow(ctx, snap, Folder)
	switch {
	case contract.IsUnusable(err):
		return nil, contract.Problems{stateUnreadable.At(link.Path, 1,
			"the folder is a symbolic link to something that %v; make it a directory", err)}
	case err != nil || folder.Kind != contract.Dir:
		return nil, err
	}
	entries, err := snap.List(ctx, folder)
	var docs []*Document
	for _, e := range entries {
		if label, ok := strings.CutSuffix(path.Base(e.Path), stateSuffix); ok && !strings.HasPrefix(label, ".") {
			docs = append(docs, newDocument(snap, folder.Path, label))
		}
	}
	return docs, err
}

// unread returns a document for the same files, of which nothing is read yet.
func (d *Document) unread() *Document {
	return &Document{Label: d.Label, Path: d.Path, ViewPath: d.ViewPath, snap: d.snap}
}

// loadOnce is load for a document that may have been loaded before.
func (d *Document) loadOnce(ctx context.Context, parse func([]byte) (*state.State, error)) error {
	if d.State != nil || d.faults != nil {
		return nil
	}
	return d.load(ctx, parse)
}

// load sets the document's state or its faults.
func (d *Document) load(ctx context.Context, parse func([]byte) (*state.State, error)) (err error) {
	_, d.data, err = contract.ReadFile(ctx, d.snap, d.Path, state.MaxSize)
	if contract.IsUnusable(err) {
		d.faults = contract.Problems{stateUnreadable.At(d.Path, 1,
			"the state %v; put a regular file within the format's limits in its place", err)}
		return nil
	}
	if err != nil {
		return err
	}
	d.State, err = parse(d.data)
	rule := stateInvalid
	if _, ok := errors.AsType[*state.VersionError](err); ok {
		rule = stateVersion
	}
	if d.faults, err = rule.ProblemsIn(d.Path, err); d.State != nil && d.State.Repo.Label != d.Label {
		d.faults = contract.Problems{d.problem(stateLabel, "/repo/label",
			"the label is %q, but the file's name says %q; make them agree", d.State.Repo.Label, d.Label)}
		d.State = nil
	}
	for i, fault := range d.faults { // The parser's remedy would be an edit by hand.
		d.faults[i].Message = strings.Replace(fault.Message, "resolve the conflict and remove them",
			"run `stateward resolve` while git's merge is under way, or else restore the file", 1)
	}
	return err
}

// asProblemsOf returns err, with the faults in it turned into problems of a file.
func asProblemsOf(rule contract.Rule, file string, err error) error {
	if found, _ := rule.ProblemsIn(file, err); found != nil {
		return found
	}
	return err
}

// problem returns a problem at a JSON Pointer of the state.
func (d *Document) problem(rule contract.Rule, pointer, format string, args ...any) contract.Problem {
	return rule.At(d.Path, d.State.Line(pointer), format, args...)
}

// Open returns the valid state with a label or, if label is empty, the only one.
// Its error is a [contract.Problems] or a [*contract.Refusal] if the snapshot is at fault.
func Open(ctx context.Context, snap contract.Snapshot, label string) (*Document, error) {
	return open(ctx, snap, label, func(*Document) func([]byte) (*state.State, error) { return state.Parse })
}

func open(ctx context.Context, snap contract.Snapshot, label string, parser func(*Document) func([]byte) (*state.State, error)) (*Document, error) {
	docs, err := find(ctx, snap)
	if err != nil {
		return nil, err
	}
	if len(docs) == 0 {
		return nil, contract.Refuse(
			"there is no state: %s has no file named LABEL%s; create one with `stateward init --report FILE`; "+
				"a task needs no such command: tick it in its list, or ask the owner about it in the pull request",
			Folder, stateSuffix)
	}
	d := withLabel(docs, label)
	switch {
	case label == "" && len(docs) == 1:
		d = docs[0]
	case label == "":
		return nil, contract.Refuse("there are several states (%s); choose one with --label", contract.Enumerate(labels(docs)))
	case d == nil:
		return nil, refuseLabel(docs, label)
	}
	if err := d.load(ctx, parser(d)); err != nil {
		return nil, err
	}
	if d.State == nil {
		return nil, d.faults
	}
	return d, nil
}

// Labels returns the labels of a snapshot's states, valid or not.
func Labels(ctx context.Context, snap contract.Snapshot) ([]string, error) {
	docs, err := find(ctx, snap)
	return labels(docs), err
}

func labels(docs []*Document) []string {
	names := make([]string, len(docs))
	for i, d := range docs {
		names[i] = d.Label
	}
	return names
}

func withLabel(docs []*Document, label string) *Document {
	if i := slices.Index(labels(docs), label); i >= 0 {
		return docs[i]
	}
	return nil
}

func refuseLabel(docs []*Document, label string) error {
	return contract.Refuse("no state has the label %q; the labels here are: %s", label, contract.Enumerate(labels(docs)))
}

// Edits validates the state as it now is, and returns its view and then its
// file. If the state is not valid, the error is a [contract.Problems].
func (d *Document) Edits(ctx context.Context) ([]contract.Edit, error) {
	if u, over := kit.FirstOver(d.usage()); over {
		return nil, contract.Problems{stateInvalid.At(d.Path, 1, "%s", u.Refusal())}
	}
	data, err := d.State.Encode()
	if faults, _ := stateInvalid.ProblemsIn(d.Path, err); faults != nil {
		for i := range faults {
			faults[i].Message = "the change would make the state invalid: " + faults[i].Message
		}
		return nil, faults
	}
	if err != nil {
		return nil, err
	}
	view, err := d.ViewEdit(ctx)
	return []contract.Edit{view, {Path: d.Path, Data: data}}, err
}

// ViewEdit returns the view of the state as it now is.
func (d *Document) ViewEdit(ctx context.Context) (contract.Edit, error) {
	switch e, err := contract.Stat(ctx, d.snap, d.ViewPath); {
	case err == nil && e.Kind != contract.File:
		return contract.Edit{}, contract.Problems{stateUnreadable.At(d.ViewPath, 1,
			"the view is a symbolic link or no regular file; remove it, then run `stateward render`")}
	case err != nil && !errors.Is(err, contract.ErrMissing):
		return contract.Edit{}, err
	}
	view, err := render.View(d.State)
	return contract.Edit{Path: d.ViewPath, Data: view}, err
}
