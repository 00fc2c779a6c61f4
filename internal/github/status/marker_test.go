package status

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/contract"
)

func TestMarkerKeepsAnyText(t *testing.T) {
	question := contract.Question{Text: "a --> b\n@olga <!--", Commands: []string{"/skip F4 REASON"}}
	want := Waiting{Subjects: 2, Handles: []string{"F4", "lint.tool"}, Questions: []contract.Question{question}}
	line := want.Marker()
	got, ok := Read(line + "The text.")
	if diff := cmp.Diff(want, got); !ok || diff != "" {
		t.Errorf("found: %v\n%s", ok, diff)
	}
	if strings.Count(line, "-->") != 1 || strings.Contains(line, "@") {
		t.Errorf("the text shows in %q", line)
	}
	for _, body := range []string{"", "> " + line, "<!-- stateward:status AAAA -->"} {
		if _, ok := Read(body); ok {
			t.Errorf("%q counts as a status comment", body)
		}
	}
}

func TestMarkerIsBounded(t *testing.T) {
	questions := slices.Repeat([]contract.Question{{Text: strings.Repeat("<é", 5000)}}, 100)
	line := Waiting{Subjects: 2000, Handles: slices.Repeat([]string{strings.Repeat("<", 100)}, 2000), Questions: questions}.Marker()
	got, ok := Read(line)
	if !ok || len(line) > MaxMarker || got.Subjects != 2000 || len(got.Questions) == 0 || len(got.Questions)+got.MoreQuestions != 100 {
		t.Errorf("a marker of %d bytes reads as %+v", len(line), got)
	}
}
