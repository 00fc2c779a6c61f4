package schema_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/schema"
)

func validate(t *testing.T, name schema.Name, text string) schema.Faults {
	t.Helper()
	err := parse(t, text).Validate(name)
	faults, ok := errors.AsType[schema.Faults](err)
	if !ok {
		t.Fatalf("Validate(%s) = %v, want faults", text, err)
	}
	return faults
}

func TestValidateMessages(t *testing.T) {
	for text, want := range map[string]string{
		`[]`:                                                      "the file has the type array; it must be object",
		`{"repo": {"label": "a"}}`:                                `repo lacks "default_branch"; add what is missing`,
		`{"repo": {"label": "a\n"}}`:                              `repo.label is "a\n"; write a label of up to 32 lower-case letters, digits, dots, dashes and underscores`,
		`{"repo": {"default_branch": ""}}`:                        "repo.default_branch is empty; give it a value",
		`{"repo": {"lable": 1}}`:                                  `repo has the unknown key "lable"; did you mean "label"?`,
		`{"repo": {"Branch": 1}}`:                                 `repo has the unknown key "Branch"; did you mean "default_branch"?`,
		`{"repo": {"colour": 1}}`:                                 `repo has the unknown key "colour"; remove it, or use one of "label", "default_branch"`,
		`{"items": [{}, {"by": "robot"}]}`:                        `items[1].by is "robot"; use one of "owner", "agent"`,
		`{"items": [{"by": {}}]}`:                                 `items[0].by is an object; use one of "owner", "agent"`,
		`{"preferences": [{"by": null}]}`:                         `preferences[0].by is null; it must be "owner"`,
		`{"themes": []}`:                                          "themes has 0 entries; it needs at least 8",
		`{"themes": [1,2,3,4,5,6,7,8,9]}`:                         "themes has 9 entries; the format allows 8",
		`{"themes": [{"pr": 0}]}`:                                 "themes[0].pr is too small; it must be at least 1",
		`{"themes": [{"pr": 1e16}]}`:                              "themes[0].pr is too large; it must be at most 9007199254740991",
		`{"themes": [{"pr": 1.5}]}`:                               "themes[0].pr has the type number; it must be null or integer",
		`{"log": [{"date": "` + strings.Repeat("é", 61) + `"}]}`:  `log[0].date is "` + strings.Repeat("é", 60) + `..."; write a date as YYYY-MM-DD`,
		`{"log": [{"phase": "` + strings.Repeat("é", 41) + `"}]}`: "log[0].phase has 41 characters; shorten it to 40",
	} {
		faults := validate(t, schema.State, text)
		if !slices.ContainsFunc(faults, func(f schema.Fault) bool { return f.Message == want }) {
			t.Errorf("%s\n got %q\nwant %q", text, []schema.Fault(faults), want)
		}
	}
}

func TestFaultsComeInTheOrderOfTheFile(t *testing.T) {
	faults := validate(t, schema.Config, "{\n\"require-prefix\": 1,\n\"a/b\": 1,\n\"owners\": [\"kim\",\n2]}")
	if got, want := faults.Error(), "line 2: require-prefix has the type number; it must be boolean (and 2 more)"; got != want {
		t.Errorf("Error = %q, want %q", got, want)
	}
	for i := range faults {
		faults[i].Message = ""
	}
	want := schema.Faults{{Line: 2, Pointer: "/require-prefix"}, {Line: 3, Pointer: "/a~1b"}, {Line: 5, Pointer: "/owners/1"}}
	if diff := cmp.Diff(want, faults); diff != "" {
		t.Error(diff)
	}
}

// A pattern's description is the remedy in its message.
func TestEveryPatternIsDescribed(t *testing.T) {
	var walk func(v any)
	walk = func(v any) {
		object, _ := v.(map[string]any)
		if object["pattern"] != nil && object["description"] == nil {
			t.Errorf("the pattern %q has no description", object["pattern"])
		}
		for _, member := range object {
			walk(member)
		}
	}
	for _, name := range []schema.Name{schema.State, schema.LegacyState, schema.Report, schema.Config} {
		var root any
		if err := parse(t, string(name.Source())).Decode(&root); err != nil {
			t.Fatal(err)
		}
		walk(root)
	}
}
