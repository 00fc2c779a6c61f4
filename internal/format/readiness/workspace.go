package readiness

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

// A Workspace is the folder in which the framework, from its release 0.4, keeps a report
// and its state outside the repository. That state names the report by a bare file name.
type Workspace struct {
	Name       string // the folder, as messages call it
	Report     *audit.Report
	ReportFile string       // in the workspace
	State      *state.State // with its reports' paths as they will be in the repository; nil if no work has begun

	folder fs.FS
	copies []contract.Edit // the reports and the Markdown beside them, at their paths in the repository
}

// ReadWorkspace reads a workspace. The label chooses among several states or reports, and may be empty if there is only one.
// If the workspace is at fault, the error is a [contract.Problems] or a [*contract.Refusal].
func ReadWorkspace(folder fs.FS, name, label string) (*Workspace, error) {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, contract.Refuse("%s cannot be read as a folder (%v); give the folder that holds the audit's report", name, errors.Unwrap(err))
	}
	var labels, others []string
	for _, e := range entries {
		switch found, isState := strings.CutSuffix(e.Name(), stateSuffix); {
		case strings.HasPrefix(e.Name(), "."):
		case isState && (label == "" || label == found):
			labels = append(labels, found)
		case !isState && path.Ext(e.Name()) == ".json":
			others = append(others, e.Name())
		}
	}
	w := &Workspace{Name: name, folder: folder}
	switch len(labels) {
	case 0:
		return w, w.readOnlyReport(others, label)
	case 1:
		return w, w.readState(labels[0] + stateSuffix)
	}
	return nil, contract.Refuse("%s has several states (%s); choose one with --label", name, contract.Enumerate(labels))
}

// ReportPath returns the path that the report has in the repository.
func (w *Workspace) ReportPath() string { return path.Join(ReportFolder, w.ReportFile) }

// readState reads a state and the reports that it records.
func (w *Workspace) readState(file string) error {
	data, err := w.read(file, state.MaxSize)
	if err != nil {
		return err
	}
	name := path.Join(w.Name, file)
	if w.State, err = ParseState(name, data); err != nil {
		return err
	}
	for i, recorded := range slices.Backward(w.State.SourceReports) { // so that the first is read last, and is kept
		report, err := w.readReport(path.Base(recorded.Path))
		if err != nil {
			return err
		}
		if w.Report.SHA256 != recorded.SHA256 && !DiffersInLineEnds(report, recorded.SHA256) {
			return contract.Problems{reportDigest.At(name, lineOf(data, recorded.SHA256),
				"the report %s is not the one that the state was made from, since it has another SHA-256; restore the original", w.ReportFile)}
		}
		w.State.SourceReports[i].Path = w.ReportPath()
	}
	return nil
}

// readOnlyReport reads the one final report among some files.
func (w *Workspace) readOnlyReport(files []string, label string) error {
	var reports []string
	var firstFault error // of a file whose name says that it is a report
	for _, file := range files {
		candidate := Workspace{Name: w.Name, folder: w.folder}
		_, err := candidate.readReport(file)
		switch {
		case err != nil && firstFault == nil && strings.Contains(file, "audit"):
			firstFault = err
		case err == nil && candidate.Report.Status == "final" && (label == "" || label == candidate.Report.Provenance.Target.Label):
			reports = append(reports, file)
		}
	}
	switch {
	case len(reports) == 1:
		_, err := w.readReport(reports[0])
		return err
	case len(reports) > 1:
		return contract.Refuse("%s has no state, and several reports (%s); copy one into %s, and give it to `stateward init --report`",
			w.Name, contract.Enumerate(reports), ReportFolder)
	case firstFault != nil:
		return firstFault
	case label != "":
		return contract.Refuse("%s has no state and no final report with the label %q; check the label", w.Name, label)
	}
	return contract.Refuse("%s has no file named LABEL%s, and no final report; give the folder that the audit wrote to", w.Name, stateSuffix)
}

// readReport makes a file the workspace's report, and notes the copies of it and of the Markdown beside it.
func (w *Workspace) readReport(file string) ([]byte, error) {
	data, err := w.read(file, audit.MaxSize)
	if err != nil {
		return nil, err
	}
	if w.Report, err = ParseReport(path.Join(w.Name, file), data); err != nil {
		return nil, err
	}
	w.ReportFile = file
	w.copies = append(w.copies, contract.Edit{Path: w.ReportPath(), Data: data})

	page := strings.TrimSuffix(file, ".json") + ".md"
	if _, err := fs.Stat(w.folder, page); errors.Is(err, fs.ErrNotExist) {
		return data, nil
	}
	markdown, err := w.read(page, audit.MaxSize)
	w.copies = append(w.copies, contract.Edit{Path: path.Join(ReportFolder, page), Data: markdown})
	return data, err
}

func (w *Workspace) read(file string, limit int64) ([]byte, error) {
	name := path.Join(w.Name, file)
	info, err := fs.Lstat(w.folder, file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, contract.Refuse("%s is missing; put the report that the state records beside it", name)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, contract.Refuse("%s is a symbolic link or no regular file; put the file itself there", name)
	case info.Size() > limit:
		return nil, contract.Refuse("%s:1: the file has %d bytes, which is over the format's limit of %d MiB; restore the original", name, info.Size(), limit>>20)
	}
	return fs.ReadFile(w.folder, file)
}
