package contracttest

import (
	"slices"
	"testing"

	"github.com/stateward/stateward/internal/contract"
)

// TakeBack returns the head once the decisions and completions of a change that match are taken back.
func TakeBack(t *testing.T, c contract.Formats, base, head Files, extent contract.Extent, matches func(contract.Decision) bool) Files {
	t.Helper()
	request := contract.TakeBack{Change: Change(base, head), Extent: extent}
	report := mustCheck(t, c, base, head)
	for _, d := range slices.Concat(report.Decisions, report.Completions) {
		if matches(d) {
			request.Decisions = append(request.Decisions, d)
		}
	}
	edits, err := c.TakeBack(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return head.With(edits...)
}

func mustCheck(t *testing.T, c contract.Formats, base, head Files) contract.Report {
	t.Helper()
	report, err := c.Check(t.Context(), Change(base, head))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// WantRejectable rejects each handle of a change on its own. Afterwards the check must find no decision
// under that handle, and no kind of error that neither side of the change had.
func WantRejectable(t *testing.T, c contract.Formats, base, head Files) {
	t.Helper()
	report := mustCheck(t, c, base, head)
	var handles []string
	for _, d := range slices.Concat(report.Decisions, report.Completions) {
		if !d.IsNamedBy(d.Handle) || d.Handle != contract.AsHandle(d.Handle) {
			t.Errorf("%q has the handle %q, which an owner cannot type", d.Summary, d.Handle)
		}
		if !slices.Contains(handles, d.Handle) {
			handles = append(handles, d.Handle)
		}
	}
	for _, handle := range handles {
		isRejected := func(d contract.Decision) bool { return d.Handle == handle }
		left := mustCheck(t, c, base, TakeBack(t, c, base, head, contract.WholeSubject, isRejected))
		for _, d := range slices.Concat(left.Decisions, left.Completions) {
			if isRejected(d) && !d.Declines {
				t.Errorf("after rejecting %s, this is left: %s", handle, d.Summary)
			}
		}
		for _, p := range left.Problems {
			isSameKind := func(old contract.Problem) bool { return old.Rule == p.Rule }
			isOld := slices.ContainsFunc(report.Problems, isSameKind)
			if p.Severity == contract.Error && !isOld && !slices.ContainsFunc(mustCheck(t, c, base, base).Problems, isSameKind) {
				t.Errorf("rejecting %s brings an error: %s", handle, p)
			}
		}
	}
}

func (s Suite) decisionsCanBeRejected(t *testing.T) {
	decided := s.decided(t)
	WantRejectable(t, s.New(), decided, after(t, decided, s.Remove))

	base := s.Example
	for i, comment := range s.Comments {
		head := after(t, base.With(s.apply(t, s.New(), base, int64(i+1), comment).Edits...), Unrelated)
		WantRejectable(t, s.New(), base, head)
		WantRejectable(t, s.New(), s.Example, head)

		all := func(contract.Decision) bool { return true }
		for _, extent := range []contract.Extent{contract.WholeSubject, contract.OnlyDecisions, contract.BeforeCommand} {
			left := TakeBack(t, s.New(), base, head, extent, all)
			if want := after(t, base, Unrelated); left.Commit() != want.Commit() {
				t.Errorf("taking back %q with the extent %d does not restore the base's files", comment, extent)
			}
		}
		base = head
	}
}
