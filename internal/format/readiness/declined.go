package readiness

import (
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

// An audit report may say that the owner deferred or rejected a finding, and a new state starts from that.
// An owner who turns this down has declined it: the finding then starts in the queue, with nothing in the log.

// isSetAside reports whether the audit keeps a finding out of the queue.
func isSetAside(f audit.Finding) bool {
	return f.Disposition == "deferred" || f.Disposition == "rejected"
}

// declinedIn returns the findings that the audit sets aside, and that start in the queue of a new state all the same.
func declinedIn(s *state.State, report *audit.Report) []string {
	var declined []string
	for _, f := range report.Findings {
		it := s.Item(f.ID)
		if it == nil || !isSetAside(f) {
			continue
		}
		start := it.Status
		events := eventsAbout(s, state.Subject{Kind: state.AboutFinding, ID: f.ID})
		if i := slices.IndexFunc(events, func(e state.Event) bool { return e.To != "" }); i >= 0 {
			start = state.Status(events[i].From)
		}
		if start == state.Queued {
			declined = append(declined, f.ID)
		}
	}
	return declined
}

// firstState returns what init would have made of a new state's report, had that accepted some findings.
func (d *Document) firstState(report *audit.Report, declined []string) (*state.State, error) {
	accepting := *report
	accepting.Findings = slices.Clone(report.Findings)
	for i, f := range accepting.Findings {
		if slices.Contains(declined, f.ID) {
			accepting.Findings[i].Disposition = "accepted"
		}
	}
	origin := audit.Origin{ReportPath: d.State.SourceReports[0].Path, DefaultBranch: d.State.Repo.DefaultBranch}
	if len(d.State.Log) > 0 {
		origin.Date = d.State.Log[0].Date
	}
	return accepting.Import(origin)
}

// decideDeclined records a decision for each finding that starts in the queue against the audit's word.
func (r *review) decideDeclined(head *Document, report *audit.Report, declined []string) {
	for _, f := range report.Findings {
		if !slices.Contains(declined, f.ID) {
			continue
		}
		pointer := statusPointer(head.State, f.ID)
		rule := moveUnlogged
		if f.Disposition == "rejected" {
			rule = identityChanged
		}
		r.decide(head, pointer, contract.Decision{
			Key: f.ID + " declined", Old: fmt.Sprintf("%s %q %q", f.Disposition, f.Note, f.Statement), Declines: true,
			Subject: head.subject(state.Subject{Kind: state.AboutFinding, ID: f.ID}),
			Summary: fmt.Sprintf("Queue %s, though the audit report says that it was %s", f.ID, f.Disposition),
			Title:   f.Statement,
			Breaches: contract.Problems{head.problem(rule, pointer,
				"the audit report says that %s was %s, but the state starts it as queued; restore that, or ask the owner", f.ID, f.Disposition)},
		})
	}
}

// statusPointer returns the JSON Pointer of an item's status.
func statusPointer(s *state.State, finding string) string {
	return fmt.Sprintf("/items/%d/status", slices.IndexFunc(s.Items, func(it state.Item) bool { return it.Finding == finding }))
}
