package state_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/state"
)

func TestPreferences(t *testing.T) {
	s := small(state.Queued)
	later := state.Stamp{By: state.Owner, Date: "2027-01-01", Phase: "later"}
	must(t,
		s.SetPreference(owner, "a", "one", "first"),
		s.SetPreference(owner, "b", "none", "second"),
		s.SetPreference(owner, "c", "three", "third"),
		s.SetPreference(later, "a", "two\nlines", "fourth"),
		s.UnsetPreference(later, "b", "fifth"),
	)
	want := []state.Preference{
		{Key: "a", Value: "two\nlines", Reason: "fourth", By: state.Owner, Date: later.Date, Phase: later.Phase},
		{Key: "c", Value: "three", Reason: "third", By: state.Owner, Date: owner.Date, Phase: owner.Phase},
	}
	if diff := cmp.Diff(want, s.Preferences); diff != "" {
		t.Error(diff)
	}
	for i, want := range []string{"preference c set to three: third", "preference a changed from one to two lines: fourth", "preference b unset: fifth"} {
		if got := s.Log[3+i].Event; got != want {
			t.Errorf("logged %q, want %q", got, want)
		}
	}

	for says, move := range map[string]func() error{
		"change preference d": func() error { return s.SetPreference(agent, "d", "v", "r") },
		"change preference c": func() error { return s.UnsetPreference(agent, "c", "r") },
		"d needs a reason":    func() error { return s.SetPreference(owner, "d", "v", " ") },
		"c needs a reason":    func() error { return s.UnsetPreference(owner, "c", "") },
		"needs a value":       func() error { return s.SetPreference(owner, "d", "", "r") },
		`is already "three"`:  func() error { return s.SetPreference(owner, "c", "three", "r") },
		"no preference b":     func() error { return s.UnsetPreference(owner, "b", "r") },
	} {
		if r := refused(t, s, move); !strings.Contains(r.Message, says) {
			t.Errorf("%q does not say %q", r.Message, says)
		}
	}
}
