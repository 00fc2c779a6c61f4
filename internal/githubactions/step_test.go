package githubactions_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stateward/stateward/internal/githubactions"
)

func TestInert(t *testing.T) {
	for text, want := range map[string]string{
		"a::b é":               "a::b é",
		" ::error::x":          " : :error::x",
		"a\n::error::x":        "a ::error::x",
		"see ##[error]":        "see ## [error]",
		"\x1b[2J\u202e\u0085":  "U+001B[2JU+202EU+0085",
		"\u200b::add-mask::it": "U+200B::add-mask::it",
	} {
		if got := githubactions.Inert(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestNoTextBecomesACommand(t *testing.T) {
	var (
		pieces     = rapid.SampledFrom([]string{":", "::", "::error::", "#", "##[", "[", " ", "\u00a0", "\t", "\n", "\r", "\u2028", "%0A", ",line=9", "\xff"})
		acts       = regexp.MustCompile(`^[\s\p{Z}]*::|##\[|[\r\n]`)
		annotation = regexp.MustCompile(`^::error file=f[^:,\r\n]*,line=1,title=[^:,\r\n]*::[^\r\n]*\n$`)
	)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.OneOf(pieces, pieces, rapid.String())).Draw(t, "pieces"), "")
		var printed, annotated strings.Builder
		githubactions.Step{Log: &printed}.Print(text)
		if acts.MatchString(strings.TrimSuffix(printed.String(), "\n")) {
			t.Errorf("printed %q", &printed)
		}
		githubactions.Step{Log: &annotated}.Annotate(githubactions.Annotation{Level: "error", Title: text, File: "f" + text, Line: 1, Message: text})
		if got := annotated.String(); !annotation.MatchString(got) || strings.Contains(got, "%0A") {
			t.Errorf("annotated %q", got)
		}
	})
}

func TestNoValueForgesAnOutput(t *testing.T) {
	name := filepath.Join(t.TempDir(), "output")
	step := githubactions.Step{Getenv: func(variable string) string { return map[string]string{"GITHUB_OUTPUT": name}[variable] }}
	const forged = "x\nEOF\nok=true"
	for _, output := range [][2]string{{"ok", "false"}, {"a", forged}, {"b", forged}} {
		if err := step.SetOutput(output[0], output[1]); err != nil {
			t.Fatal(err)
		}
	}
	data, err := os.ReadFile(name)
	const block = `<<(\w{20,})\n` + forged + `\n(\w+)\n`
	m := regexp.MustCompile(`^ok=false\na` + block + `b` + block + `$`).FindStringSubmatch(string(data))
	if m == nil || m[1] != m[2] || m[3] != m[4] || m[1] == m[3] {
		t.Errorf("want each value between delimiters of its own, got %q, %v", data, err)
	}
}

func TestTheEnvironment(t *testing.T) {
	env := map[string]string{"INPUT_FAIL-ON": " drift\n", "GITHUB_OUTPUT": t.TempDir()}
	step := githubactions.Step{Getenv: func(variable string) string { return env[variable] }}
	if got := step.Input("fail-on"); got != "drift" {
		t.Errorf("Input = %q", got)
	}
	if err := step.AddSummary("nowhere to go"); err != nil {
		t.Errorf("outside a runner: %v", err)
	}
	if err := step.SetOutput("ok", "true"); err == nil || !strings.Contains(err.Error(), "GITHUB_OUTPUT") {
		t.Errorf("with a directory for a file: %v", err)
	}
}
