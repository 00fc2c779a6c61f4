package audit_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/format/readiness/audit"
)

func TestUnder(t *testing.T) {
	changed := []string{"a", "src-old/x", "src.go", "src/a/b", "src/c", "src0"}
	for roots, want := range map[string]string{
		"src": "src/a/b src/c", "/src/a/": "src/a/b", "src/c src a": "a src/a/b src/c",
		"sr": "", ".": "", "./a": "", "/": "", "src/*": "",
	} {
		if got := audit.Under(strings.Fields(roots), changed); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("under %q: got %q, want %q", roots, got, want)
		}
	}
}

func TestCited(t *testing.T) {
	f := audit.Finding{Evidence: []audit.Evidence{{Kind: "file", Path: "seen"}, {Kind: "command", Path: "run"}}}
	f.Remediation.Touches = []string{"touched"}
	if got := f.Cited(); !slices.Equal(got, []string{"touched", "seen"}) {
		t.Errorf("Cited = %q", got)
	}
}
