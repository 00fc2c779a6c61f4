package readiness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

// When a change replaces a state with that of a later audit, the check works out again what
// `init --continue` makes of the base. Starting from there is one decision. The head is then
// compared with that start as with any base, so nothing else can hide in the one confirmation.

// anotherAudit is the name of the subject that stands for a state's change of audit.
const anotherAudit = "another audit"

// checkStart returns the state that the head's history starts from. That is the base's, unless the head continues it.
func (r *review) checkStart(ctx context.Context, base, head *Document) (*state.State, error) {
	if err := r.checkReportFiles(ctx, base, head); err != nil {
		return nil, err
	}
	c, err := continuation(ctx, base, head)
	if c == nil {
		return base.State, err
	}
	report := c.State.SourceReports[0]
	details := continuationDetails(base.State, c)
	r.decide(head, "/source_reports", contract.Decision{
		Key: anotherAudit, Old: base.State.SourceReports[0].SHA256,
		New:     fmt.Sprintf("%q %s %q", report.Path, report.SHA256, details),
		Summary: fmt.Sprintf("Start the state %q again from the later audit %s, with %s", head.Label, report.Path, contract.Count(len(c.State.Items), "finding")),
		Details: details, Covers: coverReplacement(base.holdings(base.State), head.holdings(c.State)),
	})
	return c.State, nil
}

// continuation returns what `init --continue` makes of the base's state with the head's report.
// It returns nil if the head does not claim to have started so, or if the reports do not allow that.
func continuation(ctx context.Context, base, head *Document) (*audit.Continuation, error) {
	if base.State == nil || !audit.Continues(head.State, base.State) {
		return nil, nil
	}
	old, err := base.readSources(ctx)
	if err != nil {
		return nil, err
	}
	next, err := head.readSources(ctx)
	if err != nil || old[0].report == nil || next[0].report == nil || next[0].report.Provenance.Target.Label != head.Label {
		return nil, err
	}
	first := head.State.Log[0]
	c, unfit := next[0].report.Continue(base.State, old[0].report, audit.Origin{
		ReportPath: head.State.SourceReports[0].Path, DefaultBranch: base.State.Repo.DefaultBranch,
		Revision: string(head.State.Framework.Revision), Date: first.Date, Phase: first.Phase,
	})
	if unfit != nil {
		return nil, nil // The head is then judged as a rewrite of the base.
	}
	return c, nil
}

// continuationDetails names all that is the owner's in the old state and in the start of the new one.
func continuationDetails(old *state.State, c *audit.Continuation) []string {
	var details []string
	if n := len(old.Preferences); n > 0 {
		details = append(details, fmt.Sprintf("Every preference stays as it is (%d).", n))
	}
	details = slices.Concat(details, carriedLines(c))
	for _, it := range c.State.Items {
		isCarried := slices.ContainsFunc(c.Carried, func(e audit.Earlier) bool { return e.Now == it.Finding })
		if it.Status == state.Deferred && !isCarried {
			details = append(details, fmt.Sprintf("%s is deferred, as the new report says, because %q. It is: %s", identify(&it), it.Reason, it.Statement))
		}
	}
	for _, rejected := range c.State.NotQueued {
		details = append(details, fmt.Sprintf("%s (%s, %s) is rejected, as the new report says, with the note %q.",
			rejected.Finding, rejected.Check, rejected.Severity, rejected.Note))
	}
	details = slices.Concat(details, unmatchedLines(c))
	for _, line := range leftBehind(old) {
		details = append(details, "Left behind: "+strings.ToLower(line[:1])+line[1:])
	}
	return append(details, fmt.Sprintf("The old state's log, progress, rejections and theme titles, and its notes on finished work, "+
		"stay only in git's history. The new state is created by %s.", c.State.Framework))
}

// coverReplacement says that a decision removes some holdings, and puts others in their place.
func coverReplacement(old, next []contract.Holding) []contract.Coverage {
	var covers []contract.Coverage
	kept := make(map[contract.Coverage]bool)
	for _, h := range next {
		kept[contract.Coverage{Subject: h.Subject, Aspect: h.Aspect}] = true
		covers = append(covers, contract.Coverage{Subject: h.Subject, Aspect: h.Aspect, Value: h.Value})
	}
	for _, h := range old {
		if removal := (contract.Coverage{Subject: h.Subject, Aspect: h.Aspect}); !kept[removal] {
			covers = append(covers, removal)
		}
	}
	return covers
}
