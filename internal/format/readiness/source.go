package readiness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

// A source is a recorded report as a snapshot has it.
type source struct {
	report   *audit.Report // nil unless it is there, valid and unedited
	problems contract.Problems
}

// readSources returns the reports that the state records, reading them on first use.
func (d *Document) readSources(ctx context.Context) ([]source, error) {
	if d.sources != nil {
		return d.sources, nil
	}
	sources := make([]source, len(d.State.SourceReports))
	for i, recorded := range d.State.SourceReports {
		var err error
		if sources[i], err = d.readSource(ctx, fmt.Sprintf("/source_reports/%d", i), recorded); err != nil {
			return nil, err
		}
	}
	d.sources = sources
	return sources, nil
}

func (d *Document) readSource(ctx context.Context, pointer string, recorded state.SourceReport) (source, error) {
	file, data, err := readReport(ctx, d.snap, recorded.Path)
	if contract.IsUnusable(err) {
		return source{problems: d.missingReport(pointer, recorded.Path, err)}, nil
	}
	if err != nil {
		return source{}, err
	}
	var s source
	if digest := audit.Digest(data); digest != recorded.SHA256 {
		if rest, ok := bytes.CutPrefix(data, []byte("\ufeff")); ok && DiffersInLineEnds(rest, recorded.SHA256) {
			return source{problems: contract.Problems{d.problem(reportDigest, pointer+"/sha256",
				"the report %s has gained a byte order mark; restore it from git", recorded.Path)}}, nil
		}
		if !DiffersInLineEnds(data, recorded.SHA256) {
			return source{problems: contract.Problems{d.problem(reportDigest, pointer+"/sha256",
				"the report %s now has the SHA-256 %s, so it was edited or reformatted; restore it from git",
				recorded.Path, digest)}}, nil
		}
		ends := "CRLF"
		if bytes.Contains(data, []byte("\r\n")) {
			ends = "LF"
		}
		s.problems = append(s.problems, reportLineEnds.At(file.Path, 1,
			"the report differs from its recorded digest only in its line ends; save it with %s, and have \"%s/* -text\" in .gitattributes", ends, path.Dir(file.Path)))
	}
	if s.report, err = audit.Parse(data); err == nil {
		s.report.SHA256 = recorded.SHA256
		return s, nil
	}
	faults, err := reportInvalid.ProblemsIn(file.Path, err)
	if len(faults) > 0 {
		faults[0].Message = "drift cannot be measured, because the report is not valid: " + faults[0].Message
		s.problems = append(s.problems, faults[0])
	}
	return s, err
}

// DiffersInLineEnds reports whether data would have a digest if its lines ended otherwise.
func DiffersInLineEnds(data []byte, digest string) bool {
	lf := bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return audit.Digest(lf) == digest || audit.Digest(bytes.ReplaceAll(lf, []byte("\n"), []byte("\r\n"))) == digest
}

// locateReport returns the entry of a recorded report. Later releases of the
// framework record a bare file name, so that is also sought in both folders.
func locateReport(ctx context.Context, snap contract.Snapshot, recorded string) (contract.Entry, error) {
	e, err := contract.Follow(ctx, snap, recorded)
	if !errors.Is(err, contract.ErrMissing) || strings.Contains(recorded, "/") {
		return e, err
	}
	for _, folder := range []string{Folder, ReportFolder} {
		if e, err := contract.Follow(ctx, snap, path.Join(folder, recorded)); !contract.IsUnusable(err) {
			return e, err
		}
	}
	return e, err
}

// ReadReport returns the path and content of the report that the state was made from.
// If it is not there, the error is a [contract.Problems].
func (d *Document) ReadReport(ctx context.Context) (string, []byte, error) {
	recorded := d.State.SourceReports[0].Path
	file, data, err := readReport(ctx, d.snap, recorded)
	if contract.IsUnusable(err) {
		err = d.missingReport("/source_reports/0", recorded, err)
	}
	return file.Path, data, err
}

func (d *Document) missingReport(pointer, recorded string, why error) contract.Problems {
	return contract.Problems{d.problem(reportMissing, pointer+"/path",
		"the report %s %v; commit the audit's report inside the repository, at the recorded path", recorded, why)}
}

func readReport(ctx context.Context, snap contract.Snapshot, recorded string) (contract.Entry, []byte, error) {
	e, err := locateReport(ctx, snap, recorded)
	if err != nil {
		return e, nil, err
	}
	return contract.ReadFile(ctx, snap, e.Path, audit.MaxSize)
}

// upgrader returns a parser that also converts older states.
// It takes each report from the first of the snapshots that has it.
func (d *Document) upgrader(ctx context.Context, snaps ...contract.Snapshot) func([]byte) (*state.State, error) {
	lookup := func(recorded string) (state.Tool, string, error) {
		file, data, err := readReport(ctx, snaps[0], recorded)
		for _, snap := range snaps[1:] {
			if contract.IsUnusable(err) {
				file, data, err = readReport(ctx, snap, recorded)
			}
		}
		if contract.IsUnusable(err) {
			err = contract.Problems{reportMissing.At(d.Path, lineOf(d.data, recorded),
				"the report %s %v; an upgrade records its digest, so put it at that path, inside the repository", recorded, err)}
		}
		if err != nil {
			return state.Tool{}, "", err
		}
		r, err := audit.Parse(data)
		if err != nil {
			return state.Tool{}, "", asProblemsOf(reportInvalid, file.Path, err)
		}
		return r.MadeBy(), r.SHA256, nil
	}
	return func(data []byte) (*state.State, error) { return state.Upgrade(data, lookup) }
}

// lineOf returns the first line of data that holds text, or 1.
func lineOf(data []byte, text string) int {
	return 1 + bytes.Count(data[:max(0, bytes.Index(data, []byte(text)))], []byte("\n"))
}

// reportedFindings returns the reports' findings by id. A report that is missing or edited gives none.
func (d *Document) reportedFindings(ctx context.Context) (map[string]audit.Finding, error) {
	sources, err := d.readSources(ctx)
	findings := make(map[string]audit.Finding)
	for _, s := range sources {
		if s.report == nil {
			continue
		}
		for _, f := range s.report.Findings {
			findings[f.ID] = f
		}
	}
	return findings, err
}

// remedies returns what the reports propose for each finding, by its id.
func (d *Document) remedies(ctx context.Context) (map[string]string, error) {
	findings, err := d.reportedFindings(ctx)
	remedies := make(map[string]string, len(findings))
	for id, f := range findings {
		remedies[id] = f.Remediation.Summary
	}
	return remedies, err
}
