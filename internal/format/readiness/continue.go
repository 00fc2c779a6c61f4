package readiness

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

// Continued is a state that has been replaced by the first one of a later audit.
type Continued struct {
	*audit.Continuation

	Document   *Document // with the new state
	Old        *state.State
	LeftBehind []string // the owner's blocks and notes, which belong to the old findings alone
}

// Continue returns the edits that replace the state of a report's label with the report's first state,
// which keeps the owner's earlier decisions. The old state may have any known version.
func Continue(ctx context.Context, snap contract.Snapshot, r *audit.Report, origin audit.Origin) (*Continued, []contract.Edit, error) {
	label := r.Provenance.Target.Label
	switch labels, err := Labels(ctx, snap); {
	case err != nil:
		return nil, nil, err
	case len(labels) == 0:
		return nil, nil, contract.Refuse("there is no state to continue; leave out --continue to start the first one")
	case !slices.Contains(labels, label):
		return nil, nil, contract.Refuse("%s is about %q, but the states here are about %s; audit again with that label, "+
			"or leave out --continue to add a second state", origin.ReportPath, label, contract.Enumerate(labels))
	}
	d, err := openAnyVersion(ctx, snap, label)
	if err != nil {
		return nil, nil, err
	}
	oldReport, err := d.reportToContinueFrom(ctx, r, origin.ReportPath)
	if err != nil {
		return nil, nil, err
	}
	origin.DefaultBranch = cmp.Or(origin.DefaultBranch, d.State.Repo.DefaultBranch)
	c := &Continued{Document: d, Old: d.State, LeftBehind: leftBehind(d.State)}
	if c.Continuation, err = r.Continue(d.State, oldReport, origin); err != nil {
		return nil, nil, asProblemsOf(reportInvalid, origin.ReportPath, err)
	}
	d.State, d.sources = c.State, nil
	edits, err := d.editsWithInstructions(ctx)
	return c, edits, err
}

// reportToContinueFrom returns the document's own report, which has the keys of its findings. It refuses a next report that is not later.
func (d *Document) reportToContinueFrom(ctx context.Context, next *audit.Report, nextPath string) (*audit.Report, error) {
	if next.SHA256 == d.State.SourceReports[0].SHA256 {
		return nil, contract.Refuse("the state was made from %s already; give --report the report of the later audit", nextPath)
	}
	sources, err := d.readSources(ctx)
	switch {
	case err != nil:
		return nil, err
	case sources[0].report == nil:
		faults := slices.Clone(sources[0].problems)
		faults[0].Message = "the findings cannot be matched without the old report, and the new one needs a file of its own: " + faults[0].Message
		return nil, faults
	case next.Status == "final" && finalised(next).Before(finalised(sources[0].report)):
		return nil, contract.Refuse("%s is older than the state's own report, %s; give --report the report of the later audit",
			nextPath, d.State.SourceReports[0].Path)
	}
	return sources[0].report, nil
}

// leftBehind describes the owner's blocks and notes on the findings that a state has not finished.
func leftBehind(s *state.State) []string {
	events := eventsBySubject(s)
	var lines []string
	for _, it := range s.Items {
		about := events[state.Subject{Kind: state.AboutFinding, ID: it.Finding}]
		if it.Status == state.Done {
			continue
		}
		if isBlockedByOwner(&it, about) {
			lines = append(lines, fmt.Sprintf("The owner's block of the old %s: %s", identify(&it), it.Reason))
		}
		for _, note := range ownersParts(&it, about) {
			lines = append(lines, fmt.Sprintf("The owner's note on the old %s: %s", identify(&it), note))
		}
	}
	return lines
}

// Sections says what became of each earlier decision.
func (c *Continued) Sections() []contract.Section {
	return []contract.Section{
		{Title: "Carried over", Lines: carriedLines(c.Continuation)},
		{Title: "Not matched", Lines: unmatchedLines(c.Continuation)},
		{Title: "Left behind with the old state", Lines: c.LeftBehind},
	}
}

// carriedLines names each finding that keeps an earlier decision. It gives the
// new statement, since nothing but the report says that the finding is the same.
func carriedLines(c *audit.Continuation) []string {
	var lines []string
	for _, earlier := range c.Carried {
		it := c.State.Item(earlier.Now)
		lines = append(lines, fmt.Sprintf("%s stays %s, as %s was, because %q. It is: %s",
			identify(it), it.Status, oldName(earlier), it.Reason, it.Statement))
	}
	return lines
}

func unmatchedLines(c *audit.Continuation) []string {
	var lines []string
	for _, earlier := range c.Unmatched {
		line := fmt.Sprintf("The new audit has nothing to do for %s, which was %s because %q.", oldName(earlier), earlier.Status, earlier.Reason)
		if earlier.Status == state.Skipped {
			line += " The skip applies again if a later audit finds it."
		}
		if len(earlier.Similar) > 0 {
			line += fmt.Sprintf(" Its check has %s in the queue.", contract.Enumerate(earlier.Similar))
		}
		lines = append(lines, line)
	}
	return lines
}

func oldName(earlier audit.Earlier) string {
	if earlier.Was == "" {
		return earlier.Key
	}
	return fmt.Sprintf("the old %s (%s)", earlier.Was, earlier.Key)
}
