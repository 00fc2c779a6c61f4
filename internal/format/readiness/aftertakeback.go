package readiness

import (
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

// decidedSubjects returns what some actions would decide, whether or not they can run. A note decides nothing.
func decidedSubjects(actions []action) []contract.Subject {
	var subjects []contract.Subject
	for _, a := range actions {
		if a.isQuery() || a.Name == "note" || a.doc.State == nil {
			continue
		}
		parts := a.subjects(a.doc.State)
		if a.target.Kind == state.AboutTheme && !a.command.movesTheme && a.command.inTheme(state.Queued) {
			// The command would also mean the items that are set aside, if that were taken back.
			for _, it := range a.doc.State.ItemsOf(a.target.ID) {
				if it.Status.Held() || it.Status == state.Blocked {
					parts = append(parts, state.Subject{Kind: state.AboutFinding, ID: it.Finding})
				}
			}
		}
		for _, part := range parts {
			subjects = append(subjects, a.doc.subject(part))
		}
	}
	return subjects
}

// isMetByTakingBack reports whether decisions about an action's target were
// just taken back, and that has left it as the action would.
func (d *draft) isMetByTakingBack(a action) bool {
	s := a.doc.State
	wasTakenBack := func(part state.Subject) bool { return slices.Contains(d.TakenBack, a.doc.subject(part)) }
	if a.target.Kind == state.AboutTheme && !a.command.movesTheme {
		return len(a.subjects(s)) == 0 && slices.ContainsFunc(s.ItemsOf(a.target.ID), func(it state.Item) bool {
			return wasTakenBack(state.Subject{Kind: state.AboutFinding, ID: it.Finding})
		})
	}
	if !wasTakenBack(a.target) {
		return false
	}
	var status state.Status
	if it := s.Item(a.target.ID); it != nil {
		status = it.Status
	}
	preference := s.Preference(a.target.ID)
	met := map[string]bool{
		"skip": status == state.Skipped, "unskip": status != state.Skipped,
		"defer": status == state.Deferred, "undefer": status != state.Deferred,
		"block": status == state.Blocked, "unblock": status != state.Blocked,
		"set-status": string(status) == a.status() && a.Arg("note") == "" && a.Arg("commit") == "",
		"pref":       preference != nil && preference.Value == a.Arg("value") && preference.Reason == a.Arg("reason"),
		"pref unset": preference == nil,
	}
	return met[a.Name]
}
