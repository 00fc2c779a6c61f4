package state

import (
	"fmt"

	"github.com/stateward/stateward/schema"
)

// checkRules applies the rules that a JSON Schema cannot express.
func (s *State) checkRules() error {
	var faults schema.Faults
	fault := func(pointer, format string, args ...any) {
		faults = append(faults, schema.Fault{Line: s.Line(pointer), Pointer: pointer, Message: fmt.Sprintf(format, args...)})
	}
	firsts := make(map[Subject]string)
	once := func(subject Subject, pointer string) {
		if first, ok := firsts[subject]; ok {
			fault(pointer, "%s is listed twice, first on line %d; keep one entry", subject, s.Line(first))
			return
		}
		firsts[subject] = pointer
	}

	for i, r := range s.SourceReports {
		once(Subject{AboutReport, r.Path}, at("source_reports", i, "path"))
	}
	for i, p := range s.Preferences {
		once(Subject{AboutPreference, p.Key}, at("preferences", i, "key"))
	}
	for i, t := range s.Themes {
		if want := fmt.Sprintf("T%d", i+1); t.ID != want {
			fault(at("themes", i, "id"), "theme %s stands where %s belongs; list the themes T1 to T8 in order", t.ID, want)
		}
	}
	for i, it := range s.Items {
		once(Subject{AboutFinding, it.Finding}, at("items", i, "finding"))
		if it.Status.needsReason() && it.Reason == "" {
			fault(at("items", i, "reason"), "%s is %s without a reason; give one", it.Finding, it.Status)
		}
		if it.Status.Held() && it.By != Owner {
			fault(at("items", i, "by"),
				"%s is %s by an agent, but only the owner decides that; restore the item and ask the owner",
				it.Finding, it.Status)
		}
		if it.Status == Done && len(it.Debt) > 0 {
			fault(at("items", i, "debt"), "%s is done but has debt; clear the debt, or record the item as partial", it.Finding)
		}
	}
	for i, r := range s.NotQueued {
		once(Subject{AboutFinding, r.Finding}, at("not_queued", i, "finding"))
	}
	return faults.Err()
}

// at returns the JSON Pointer of a field of a list's element.
func at(list string, index int, field string) string {
	return fmt.Sprintf("/%s/%d/%s", list, index, field)
}
