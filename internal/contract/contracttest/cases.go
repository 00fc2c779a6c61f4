package contracttest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stateward/stateward/internal/contract"
)

// Now is the time of every [Case].
var Now = time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)

// A Step changes files in place.
type Step func(t *testing.T, f Files)

// Replace edits a file wherever it has the old text.
func Replace(name, old, replacement string) Step {
	return func(t *testing.T, f Files) {
		if !strings.Contains(f[name], old) {
			t.Fatalf("%s does not hold %q", name, old)
		}
		f[name] = strings.ReplaceAll(f[name], old, replacement)
	}
}

// Append adds text to a file, which need not exist.
func Append(name, text string) Step { return func(_ *testing.T, f Files) { f[name] += text } }

// Move renames a file. With no new name, it removes it.
func Move(name, to string) Step {
	return func(t *testing.T, f Files) {
		if f[name] == "" {
			t.Fatalf("there is no %s", name)
		}
		if to != "" {
			f[to] = f[name]
		}
		delete(f, name)
	}
}

// Steps joins steps into one.
func Steps(steps ...Step) Step {
	return func(t *testing.T, f Files) {
		for _, step := range steps {
			if step != nil {
				step(t, f)
			}
		}
	}
}

// A Case is a proposed change, and what a check must find in it.
type Case struct {
	Name       string
	Base, Head Step   // lead from the example to the base, and from there to the head
	Want       string // as [Findings] gives it
	Says       string // a part of some message, after its file and line, or of a decision's summary
}

// Run checks each case on a copy of an example, and that an owner could reject each of its decisions.
func Run(t *testing.T, c contract.Formats, example Files, cases []Case) {
	for _, tt := range cases {
		t.Run(tt.Name, func(t *testing.T) {
			base := example.With()
			Steps(tt.Base)(t, base)
			head := base.With()
			Steps(tt.Head)(t, head)
			report, err := c.Check(t.Context(), Change(base, head))
			if err != nil {
				t.Fatal(err)
			}
			found, words := Findings(report)
			if found != tt.Want || !strings.Contains(words, tt.Says) {
				t.Errorf("want %q, saying %q; got %q:\n%s", tt.Want, tt.Says, found, words)
			}
			WantRejectable(t, c, base, head)
		})
	}
}

// Findings sums a report up, as its distinct "SEVERITY RULE", "rewrite RULE" and
// "decision" in order and between commas. It also returns all of its words.
func Findings(report contract.Report) (found, words string) {
	var kinds, lines []string
	for _, p := range report.Problems {
		kinds, lines = append(kinds, fmt.Sprintf("%s %s", p.Severity, p.Rule)), append(lines, p.String())
	}
	for _, d := range report.Decisions {
		if lines = append(lines, d.Summary); d.Breaches == nil {
			kinds = append(kinds, "decision")
		}
		for _, p := range d.Breaches {
			kinds, lines = append(kinds, "rewrite "+p.Rule), append(lines, p.String())
		}
	}
	slices.Sort(kinds)
	return strings.Join(slices.Compact(kinds), ", "), strings.Join(lines, "\n")
}

// Example returns the files of one of the repository's examples, to a test of any package in the module.
func Example(t testing.TB, name string) Files {
	t.Helper()
	root := "."
	for depth := 0; depth < 8 && !exists(filepath.Join(root, "go.mod")); depth++ {
		root = filepath.Join(root, "..")
	}
	files, err := Load(filepath.Join(root, "examples", name))
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// Saved gives the ways in which editors save a text file and leave its meaning alone.
var Saved = map[string]func(string) string{
	"with a byte order mark": func(s string) string { return "\ufeff" + s },
	"with CRLF":              func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"without a last newline": func(s string) string { return strings.TrimRight(s, "\n") },
	"with trailing spaces":   func(s string) string { return strings.ReplaceAll(s, "\n", "  \n") },
}
