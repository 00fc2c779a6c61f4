package setup

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
)

func TestHooksAreAddedInTheFilesOwnLayout(t *testing.T) {
	const (
		start  = `{"hooks": [{"type": "command", "command": "stateward hook"}]}`
		theirs = `{"matcher": "Bash", "hooks": [{"type": "command", "command": "\"$HOME/bin/stateward\" hook", "timeout": 5}]}`
		lint   = `{"hooks": [{"type": "command", "command": "make lint"}]}`
	)
	// laidOut returns the group for the start of a session over several lines, the first of which is not indented.
	laidOut := func(prefix, indent string) string {
		value := jsontext.Value(start)
		_ = value.Indent(jsontext.WithIndentPrefix(prefix), jsontext.WithIndent(indent))
		return string(value)
	}
	for name, tt := range map[string]struct{ before, added, after string }{
		"one line":       {`{"z": 1.50, "hooks": {"PreToolUse": [` + theirs + `]`, `, "SessionStart": [` + start + `]`, `}, "a": "\u00e9"}`},
		"a list on one":  {"{\n  \"hooks\": {\n    \"SessionStart\": [ " + lint, ", " + start, " ],\n    \"PreToolUse\": [" + theirs + "]\n  }\n}"},
		"after a hook":   {"{\n    \"hooks\": {\n        \"SessionStart\": [\n            " + lint, ",\n            " + laidOut("            ", "    "), "\n        ],\n\"PreToolUse\": [" + theirs + "]}}\n"},
		"an empty list":  {"{\n\t\"hooks\": {\n\t\t\"SessionStart\": [", "\n\t\t\t" + laidOut("\t\t\t", "\t") + "\n\t\t", "],\n\t\t\"PreToolUse\": [" + theirs + "]\n\t}\n}\n"},
		"nothing to add": {`{"hooks": {"SessionStart": [` + start + `], "PreToolUse": [` + theirs + `]}}`, "", "\n"},
	} {
		asOnWindows := func(text string) string { return byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n") }
		for _, save := range []func(string) string{strings.Clone, asOnWindows} {
			got, err := withHooks(save(tt.before + tt.after))
			if diff := cmp.Diff(save(tt.before+tt.added+tt.after), got); err != nil || diff != "" {
				t.Errorf("%s: %v\n%s", name, err, diff)
			}
		}
	}
}

func TestBrokenSettingsAreRefusedAtTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": [1,\n2,]}":             "line 3: this is not valid JSON",
		"{\n\"a\": {\n":                   "line 3: this is not valid JSON",
		"{\"hooks\": {},\n\"hooks\": {}}": "line 2: this is not valid JSON: duplicate",
		"{}\n\n{}":                        "line 3: this is not valid JSON",
		"\n[]":                            "line 2: the settings must be an object",
		"{\n\"hooks\": []}":               `line 2: "hooks" must be an object`,
		"{\"hooks\": {\n\"PreToolUse\": \"lint\"}}": `line 2: "PreToolUse" must be a list`,
	} {
		if _, err := withHooks(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: the error is %v, want %q", text, err, want)
		}
	}
}

func FuzzHooksOnlyAdd(f *testing.F) {
	for _, seed := range []string{"{}", "{ }\n", `{"a": 1}`, "{\n\t\"hooks\": {\n\t}\n}", "{\"hooks\": {\"Stop\": []\n}}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, before string) {
		after, err := withHooks(before)
		if err != nil || !strings.Contains(before, "{") {
			return
		}
		if again, err := withHooks(after); err != nil || again != after || strings.Count(after, "stateward") < 2 {
			t.Fatalf("%q becomes %q, and then %q: %v", before, after, again, err)
		}
		rest := after
		for _, r := range strings.Join(strings.Fields(before), "") {
			var found bool
			if _, rest, found = strings.Cut(rest, string(r)); !found {
				t.Fatalf("%q becomes %q, which has lost %q", before, after, r)
			}
		}
	})
}
