package render_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/render"
	"github.com/stateward/stateward/state"
)

func read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// example returns the example's state and its committed view.
func example(t *testing.T) (*state.State, string) {
	t.Helper()
	const stem = "../examples/tidepool/docs/agentic-readiness/tidepool-agentic-readiness-"
	s, err := state.Parse(read(t, stem+"state.json"))
	if err != nil {
		t.Fatal(err)
	}
	return s, string(read(t, stem+"STATE.md"))
}

func TestViewOfTheExample(t *testing.T) {
	s, want := example(t)
	for range 10 {
		got, err := render.View(s)
		if diff := cmp.Diff(want, string(got)); diff != "" || err != nil {
			t.Fatalf("the view changed; if that is meant, raise its format number (%v)\n%s", err, diff)
		}
	}
}

func TestBodyIgnoresTheOrderOfLists(t *testing.T) {
	s, _ := example(t)
	s.Preferences = append(s.Preferences, state.Preference{Key: "another"})
	want := render.Body(s)
	slices.Reverse(s.Items)
	slices.Reverse(s.Preferences)
	if diff := cmp.Diff(want, render.Body(s)); diff != "" {
		t.Error(diff)
	}
}

func TestBodyEscapesEveryText(t *testing.T) {
	const text = "<b>\nloud|"
	s, _ := example(t)
	s.Repo.DefaultBranch, s.SourceReports[0].Path, s.NotQueued[0].Note = text, text, text
	s.Preferences[0].Value, s.Preferences[0].Reason = text, text
	s.Themes[0].Title, s.Themes[0].Branch = text, text
	s.Log[0].Phase, s.Log[0].Event = text, text
	for i := range s.Items {
		it := &s.Items[i]
		it.Statement, it.Reason, it.Notes = text, text, text
		it.Verification, it.Debt = &state.Verification{Command: text, Result: text}, []state.Debt{{What: text, BaselineFile: text}}
	}
	if body := render.Body(s); strings.Count(body, "loud") != strings.Count(body, render.Text(text)) {
		t.Errorf("some text is not escaped:\n%s", body)
	}
}

func TestBodyWithoutItems(t *testing.T) {
	s, _ := example(t)
	s.Items, s.Themes[1].Status, s.Themes[1].PR = nil, state.PROpen, new(7)
	body := render.Body(s)
	for _, want := range []string{"nothing to do", "| - | - | pr_open, PR 7 |", "| T2 | pr_open | - | Its pull request", "## Items\n\nNone.\n"} {
		if !strings.Contains(body, want) {
			t.Errorf("the view lacks %q:\n%s", want, body)
		}
	}
}
