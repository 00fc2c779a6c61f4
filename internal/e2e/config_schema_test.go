package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/format"
)

// The schema of the configuration is written by hand, except for its last
// properties: the list of rules under "severity", and the formats' sections.
func TestGeneratedDocumentationOfSettingsIsFresh(t *testing.T) {
	t.Parallel()
	const file = "schema/config.schema.json"
	const begin, end = "\n    \"severity\": {", "\n  },\n  \"$defs\""
	before, rest, _ := strings.Cut(readDoc(t, file), begin)
	got, after, found := strings.Cut(rest, end)
	if !found {
		t.Fatalf("%s has no generated part", file)
	}
	want := severitySchema() + sectionSchemas()
	switch {
	case *update:
		if err := os.WriteFile(filepath.Join(programs.Module, file), []byte(before+begin+want+end+after), 0o644); err != nil {
			t.Error(err)
		}
	case got != want:
		t.Errorf("%s is stale; run this test with -update", file)
	}
}

// severitySchema returns the schema of "severity", from after its opening brace.
func severitySchema() string {
	var lines []string
	for _, rule := range slices.Concat(check.Rules(), format.Rules()) {
		if !rule.Fixed {
			lines = append(lines, fmt.Sprintf(`        %q: {"$ref": "#/$defs/severity"}`, rule.ID))
		}
	}
	return `
      "description": "Another severity for a rule. A state that cannot be read is always an error, since it could hide any decision.",
      "type": "object",
      "additionalProperties": false,
      "properties": {
` + strings.Join(lines, ",\n") + `
      }
    }`
}

// sectionSchemas returns a property for each format that has settings, each after a comma.
func sectionSchemas() string {
	var text strings.Builder
	for _, d := range format.Descriptions() {
		if d.SettingsSchema != "" {
			fmt.Fprintf(&text, ",\n    %q: %s", d.Name, strings.ReplaceAll(d.SettingsSchema, "\n", "\n    "))
		}
	}
	return text.String()
}
