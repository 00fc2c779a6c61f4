package readiness

import (
	"context"
	"fmt"
	"path"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/render"
)

// maxNewReports bounds how many of a change's new files are read to see whether they are reports.
const maxNewReports = 3

// closeOut compares a state's audit with a later one that the change adds, in Markdown. It returns "" if there is none.
func (r *review) closeOut(ctx context.Context, base, head *Document) (string, error) {
	if base == nil || base.State == nil {
		return "", nil
	}
	d := head
	if head.State.SourceReports[0].SHA256 != base.State.SourceReports[0].SHA256 { // it starts again from the new audit
		d = base
	}
	added, err := r.addedJSON(ctx, ReportFolder, path.Dir(d.State.SourceReports[0].Path))
	if err != nil || added == nil {
		return "", err
	}
	sources, err := d.readSources(ctx)
	if err != nil || sources[0].report == nil {
		return "", err
	}
	before, markdown := sources[0].report, ""
	latest := finalised(before)
	for _, name := range added {
		_, data, err := readReport(ctx, r.Head, name)
		if err != nil && !contract.IsUnusable(err) {
			return "", err
		}
		after, err := audit.Parse(data)
		if err != nil || after.Provenance.Target.Label != d.Label {
			continue
		}
		if after.SHA256 != before.SHA256 && !finalised(after).Before(latest) {
			latest = finalised(after)
			markdown = fmt.Sprintf("**Compared with the new audit %s.** %s", render.Code(path.Base(name)), audit.Compare(before, after, d.State).Markdown())
		}
	}
	return markdown, nil
}

// addedJSON returns the first few JSON files that the change adds to either of two folders.
func (r *review) addedJSON(ctx context.Context, folder, other string) (added []string, _ error) {
	for _, name := range r.Touched {
		if dir := path.Dir(name); path.Ext(name) != ".json" || dir != folder && dir != other || isState(name) || len(added) == maxNewReports {
			continue
		}
		if _, err := contract.Stat(ctx, r.Base, name); contract.IsUnusable(err) {
			added = append(added, name)
		} else if err != nil {
			return nil, err
		}
	}
	return added, nil
}

// finalised returns when a report became final. A draft is later than any that is.
func finalised(r *audit.Report) time.Time {
	t, err := time.Parse(time.RFC3339, r.Provenance.FinalisedAt)
	if err != nil {
		return time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return t
}
