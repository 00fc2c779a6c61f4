package audit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/state"
)

// reportOf makes a report of findings, each ID,KEY,SEVERITY[,DISPOSITION], and of checks, each ID,VERDICT.
func reportOf(findings, checks string) *Report {
	r := &Report{}
	for finding := range strings.FieldsSeq(findings) {
		f := append(strings.Split(finding, ","), "confirmed")
		r.Findings = append(r.Findings, Finding{ID: f[0], Key: f[1], Check: f[1][:1], Severity: state.Severity(f[2]), Disposition: f[3]})
	}
	for check := range strings.FieldsSeq(checks) {
		id, verdict, _ := strings.Cut(check, ",")
		r.Checks = append(r.Checks, Check{ID: id, Verdict: verdict})
	}
	return r
}

func TestCompare(t *testing.T) {
	before := reportOf("1,a1,HI 2,a2,HI 3,b1,HI 4,b2,HI 5,c1,HI 6,c2,HI 7,c3,HI,rejected", "a,FAIL b,FAIL c,PASS d,UNKNOWN e,PASS g,FAIL")
	after := reportOf("1,a2,LO 2,b1,HI 3,c1,HI,rejected 4,c9,HI", "a,PARTIAL b,PASS c,FAIL d,PASS f,PASS g,FAIL")
	c := Compare(before, after, &state.State{Items: []state.Item{
		{Finding: "1", Check: "a", Status: state.Done}, {Finding: "2", Check: "a", Status: state.Partial, Debt: []state.Debt{{What: "errors", Count: 3}}},
		{Finding: "3", Check: "b", Status: state.Skipped, Reason: "@all fine"}, {Finding: "4", Check: "b", Status: state.Skipped, Reason: "no"},
		{Finding: "5", Check: "c", Status: state.Queued}, {Finding: "6", Check: "x", Status: state.Done},
	}})
	var got []string
	for _, m := range c.Findings {
		got = append(got, fmt.Sprint(m.Key, " ", m.Move, " ", m.Label))
	}
	for _, m := range c.Checks {
		got = append(got, fmt.Sprint(m.Check, " ", m.Move, " ", m.Label))
	}
	want := []string{
		"a1 closed explained:done", "a2 moved explained:partial", "b1 unchanged -", "b2 closed unexplained:skipped",
		"c1 closed unexplained:queued", "c2 closed unexplained", "c9 new unexplained",
		"a improved explained:done+partial", "b improved unexplained", "c regressed unexplained", "d changed unexplained",
		"e removed unexplained", "f added unexplained", "g unchanged -",
	}
	if diff := cmp.Diff(want, got); diff != "" || c.Rejected != 2 || *c.Findings[2].State != "skipped" {
		t.Errorf("%d rejected, and (-want +got):\n%s", c.Rejected, diff)
	}
	gaps, rest, _ := strings.Cut(c.Markdown(), "#### Accepted by the owner (2)")
	if strings.Contains(gaps, "`b") || !strings.Contains(rest, "3, `b1`: `@all` fine") || !strings.Contains(rest, "errors: 3") {
		t.Errorf("the summary is:\n%s", c.Markdown())
	}
}

func TestFateOfLines(t *testing.T) {
	for _, tt := range [][4]string{
		{"a\nb\nc\n", "a\r\nb\r\nx\r\n", "1-2", "are unchanged"},
		{"a\nb\nc\n", "x\na\nb\nc", "2-3", "are unchanged, and now start at line 3"},
		{"a\nb\nc\n", "a\nbb\nc\n", "2", "changed too"},
		{"}\nb\n}\n", "x\nb\n}\n", "1", "changed too"},
		{"a\n", "b\n", "7-9", "were not in the audited file"},
	} {
		if got := describeLines(tt[0], tt[1], tt[2]); got != tt[3] {
			t.Errorf("lines %s of %q in %q %s, want %s", tt[2], tt[0], tt[1], got, tt[3])
		}
	}
}
