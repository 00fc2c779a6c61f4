package audit_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

var origin = audit.Origin{ReportPath: exampleReport, Date: "2026-11-02", Phase: "init"}

func imported(t *testing.T, r *audit.Report, o audit.Origin) *state.State {
	t.Helper()
	s, err := r.Import(o)
	if err == nil {
		_, err = s.Encode()
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestImportNeedsAFinalReport(t *testing.T) {
	for _, c := range []faultCase{
		{edits{"/status": "draft"}, "/status", "draft"},
		{edits{"/provenance/finalised_at": nil}, "/provenance", "no finalised_at"},
		{edits{"/run_context/eval_mode": true}, "/run_context/eval_mode", "evaluation"},
		{edits{"/findings/2/disposition": "pending", "/findings/2/confirmed_via": nil}, "/findings/2/disposition", "still pending"},
		{edits{"/findings/0/confirmed_via": "batch"}, "/findings/0/confirmed_via", "blocker"},
		{edits{"/checks/0/id": "NEW-01", "/findings/0/check": "NEW-01", "/findings/0/key": "NEW-01"}, "/findings/0/check", "no theme"},
	} {
		_, err := parse(t, edited(t, c.changes)).Import(origin)
		c.check(t, err)
	}
}

func TestTheExampleFollowsFromItsReport(t *testing.T) {
	first := imported(t, parse(t, read(t, exampleRoot+exampleReport)), origin)
	now, err := state.Parse(read(t, exampleRoot+"docs/agentic-readiness/tidepool-agentic-readiness-state.json"))
	if err != nil {
		t.Fatal(err)
	}
	for _, h := range state.Compare(first, now) {
		if h.Breaches != nil {
			t.Error(h.Breaches)
		}
	}
	if diff := cmp.Diff(now.NotQueued, first.NotQueued); diff != "" {
		t.Error(diff)
	}
}

func TestImportOfEachDisposition(t *testing.T) {
	for _, tt := range []struct {
		disposition, note string
		want              state.Item
	}{
		{"confirmed", "dropped", state.Item{Status: state.Queued, By: state.Agent}},
		{"edited", "", state.Item{Status: state.Queued, By: state.Agent}},
		{"edited", "so", state.Item{Status: state.Queued, By: state.Agent, Notes: "Edited during the audit: so"}},
		{"deferred", "later", state.Item{Status: state.Deferred, By: state.Owner, Reason: "later"}},
		{"deferred", "", state.Item{Status: state.Deferred, By: state.Owner, Reason: "Deferred by the owner during the audit."}},
	} {
		r := parse(t, edited(t, edits{"/findings/0/disposition": tt.disposition, "/findings/0/disposition_note": tt.note}))
		want := tt.want
		want.Finding, want.Check, want.Severity, want.Theme, want.Statement, want.Date = "F-001", "CMD-01", state.Blocker, "T1", r.Findings[0].Statement, origin.Date
		if diff := cmp.Diff(want, imported(t, r, origin).Items[0]); diff != "" {
			t.Errorf("%s:\n%s", tt.disposition, diff)
		}
	}
}

func TestImportSortsByNumber(t *testing.T) {
	s := imported(t, parse(t, edited(t, edits{"/findings/2/id": "F-1000", "/findings/4/id": "F-999"})), origin)
	if last := s.Items[len(s.Items)-2:]; last[0].Finding != "F-999" || last[1].Finding != "F-1000" {
		t.Errorf("the last items are %v", last)
	}
}

func TestImportOrigin(t *testing.T) {
	for _, tt := range []struct{ audited, given, revision, want string }{
		{"dev", "", "", "dev copy "},
		{"", "", "", "main copy "},
		{"dev", "trunk", "0123456789abcdef", "trunk checkout 0123456789ab"},
	} {
		o := origin
		o.DefaultBranch, o.Revision = tt.given, tt.revision
		s := imported(t, parse(t, edited(t, edits{"/provenance/target/branch": tt.audited})), o)
		if got := fmt.Sprintf("%s %s %s", s.Repo.DefaultBranch, s.Framework.Install, s.Framework.Revision); got != tt.want {
			t.Errorf("got %q, want %q", got, tt.want)
		}
	}
}

func TestTheThemeOfEveryCheck(t *testing.T) {
	span := func(prefix string, first, last int) (ids []string) {
		for n := first; n <= last; n++ {
			ids = append(ids, fmt.Sprintf("%s-%02d", prefix, n))
		}
		return ids
	}
	r := parse(t, edited(t, nil))
	for theme, checks := range map[string][]string{
		"T1": slices.Concat(span("CMD", 1, 4), span("TOOL", 1, 4)),
		"T2": slices.Concat(span("EXEC", 1, 3), span("EXEC", 5, 8), []string{"EXEC-99"}),
		"T3": append(span("SEC", 1, 3), "EXEC-04"),
		"T4": slices.Concat(span("CI", 1, 5), span("TOOL", 5, 7), []string{"TOOL-99"}),
		"T5": slices.Concat(span("TST", 1, 5), span("BASE", 1, 4)),
		"T6": slices.Concat(span("DOC", 1, 5), span("NAV", 1, 5)),
		"T7": slices.Concat(span("AGT", 1, 13), span("CON", 1, 4)),
		"T8": slices.Concat(span("HYG", 1, 13), span("IDX", 1, 3)),
	} {
		for _, check := range checks {
			r.Findings[0].Check = check
			s, err := r.Import(origin)
			if err != nil {
				t.Fatal(err)
			}
			if got := s.Items[0].Theme; got != theme {
				t.Errorf("%s goes to %s, want %s", check, got, theme)
			}
		}
	}
}
