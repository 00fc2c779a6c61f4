package readiness

import (
	"context"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness/audit"
)

// A reportFile is a recorded report, or the Markdown beside it.
type reportFile struct {
	recorded string // as the state names it
	path     string // where the snapshot has it
}

// reportFiles returns the files of the recorded reports that the snapshot has.
func (d *Document) reportFiles(ctx context.Context) ([]reportFile, error) {
	if d.State == nil {
		return nil, nil
	}
	var files []reportFile
	for _, r := range d.State.SourceReports {
		for _, recorded := range []string{r.Path, strings.TrimSuffix(r.Path, ".json") + ".md"} {
			if e, err := locateReport(ctx, d.snap, recorded); err == nil {
				files = append(files, reportFile{recorded, e.Path})
			} else if !contract.IsUnusable(err) {
				return nil, err
			}
		}
	}
	return files, nil
}

// checkReportFiles records each file of the base's reports that was edited or removed.
func (r *review) checkReportFiles(ctx context.Context, base, head *Document) error {
	files, err := base.reportFiles(ctx)
	if err != nil {
		return err
	}
	for _, f := range files {
		if e, err := locateReport(ctx, r.Head, f.recorded); err == nil && e.Path == f.path && !r.Touched.Has(f.path) {
			continue
		}
		was, _, err := digestOf(ctx, r.Base, f.recorded)
		if err != nil {
			return err
		}
		now, data, err := digestOf(ctx, r.Head, f.recorded)
		if err != nil {
			return err
		}
		if now == was || now == base.recordedDigest(f.recorded) || now != "" && DiffersInLineEnds(data, was) {
			continue // only its mode or its line ends changed, or it was restored
		}
		verb, done := "Edit", "edited"
		if now == "" {
			verb, done = "Remove", "removed"
		}
		r.decide(head, "/source_reports", contract.Decision{
			Key: reportFilePrefix + f.recorded, Old: was, New: now, OnlyBreaches: true,
			Summary: verb + " the report file " + f.recorded,
			Breaches: contract.Problems{reportEdited.At(f.path, 1,
				"this file of a recorded report was %s; restore it, and give a new audit files of its own", done)},
		})
	}
	return nil
}

// digestOf returns the digest and content of a report's file, or "" if there is none to read.
func digestOf(ctx context.Context, snap contract.Snapshot, recorded string) (string, []byte, error) {
	_, data, err := readReport(ctx, snap, recorded)
	if contract.IsUnusable(err) {
		return "", nil, nil
	}
	return audit.Digest(data), data, err
}

// recordedDigest returns the digest that the state has for a path, or one that no file has.
func (d *Document) recordedDigest(path string) string {
	for _, r := range d.State.SourceReports {
		if r.Path == path {
			return r.SHA256
		}
	}
	return "none"
}
