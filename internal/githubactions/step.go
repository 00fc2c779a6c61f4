// Package githubactions speaks the protocol between an Action and the GitHub
// Actions runner: inputs, outputs, annotations and the step summary.
//
// The runner reads commands from everything that a step prints, so nothing
// may reach the log except through this package, which sees to it that text
// is never taken for a command.
package githubactions

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode"
)

// MaxSummary is the size in bytes above which the runner drops a step summary.
const MaxSummary = 1 << 20

// A Step is the running Action's side of the protocol.
type Step struct {
	Log    io.Writer
	Getenv func(string) string
}

// Input returns the value of an input, or "".
func (s Step) Input(name string) string {
	return strings.TrimSpace(s.Getenv("INPUT_" + strings.ToUpper(strings.ReplaceAll(name, " ", "_"))))
}

// Print writes one line of text to the log.
func (s Step) Print(text string) { fmt.Fprintln(s.Log, Inert(text)) }

// An Annotation is a message that the runner attaches to a line of a file.
type Annotation struct {
	Level   string // error, warning or notice
	Title   string
	File    string // may be empty
	Line    int
	Message string
}

var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Annotate writes an annotation to the log.
func (s Step) Annotate(a Annotation) {
	properties := "title=" + escapeProperty.Replace(Inert(a.Title))
	if a.File != "" {
		properties = fmt.Sprintf("file=%s,line=%d,%s", escapeProperty.Replace(Inert(a.File)), a.Line, properties)
	}
	fmt.Fprintf(s.Log, "::%s %s::%s\n", a.Level, properties, escapeData.Replace(Inert(a.Message)))
}

// SetOutput sets an output. A value of several lines is written between random
// delimiters, so that it cannot end early and go on to set another output.
func (s Step) SetOutput(name, value string) error {
	if !strings.ContainsAny(value, "\r\n") {
		return s.appendTo("GITHUB_OUTPUT", name+"="+value+"\n")
	}
	delimiter := rand.Text()
	return s.appendTo("GITHUB_OUTPUT", name+"<<"+delimiter+"\n"+value+"\n"+delimiter+"\n")
}

// AddSummary adds Markdown to the step summary.
func (s Step) AddSummary(markdown string) error { return s.appendTo("GITHUB_STEP_SUMMARY", markdown) }

// appendTo adds text to the file that an environment variable names. It does nothing if the variable is not set.
func (s Step) appendTo(variable, text string) error {
	name := s.Getenv(variable)
	if name == "" {
		return nil
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return fmt.Errorf("write to %s: %w", variable, err)
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}

// leadingColons matches the "::" that starts a workflow command.
var leadingColons = regexp.MustCompile(`^([\s\p{Z}]*):(:)`)

// Inert returns text as one line that neither a terminal nor the runner acts
// on. Control and other invisible characters are spelt out, and a space is put
// into the two marks that start a workflow command, "::" and "##[".
func Inert(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '\n' || r == '\r' || r == '\t':
			b.WriteByte(' ')
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && !unicode.Is(unicode.Join_Control, r):
			fmt.Fprintf(&b, "U+%04X", r)
		default:
			b.WriteRune(r)
		}
	}
	line := strings.ReplaceAll(b.String(), "##[", "## [")
	return leadingColons.ReplaceAllString(line, "$1: $2")
}
