package contract

import (
	"errors"
	"fmt"
	"strings"

	"github.com/stateward/stateward/schema"
)

// Severity says how much a [Problem] matters.
type Severity string

// The severities, gravest first.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Notice  Severity = "notice"
)

// A Rule is a kind of problem. Its ID is public and never changes.
type Rule struct {
	ID       string
	Severity Severity // unless configured otherwise
	Fixed    bool     // no setting may change its severity
	Format   string   // the format that declares it; empty for a rule of the engine

	Meaning, Example, Remedy string // each one line of Markdown, for the reference
}

// A Rulebook collects rules in the order of the reference.
type Rulebook []Rule

// Add declares a rule.
func (b *Rulebook) Add(id string, severity Severity, meaning, example, remedy string) Rule {
	rule := Rule{ID: id, Severity: severity, Meaning: meaning, Example: example, Remedy: remedy}
	*b = append(*b, rule)
	return rule
}

// AddFixed declares an error that no setting can soften.
func (b *Rulebook) AddFixed(id, meaning, example, remedy string) Rule {
	rule := Rule{ID: id, Severity: Error, Fixed: true, Meaning: meaning, Example: example, Remedy: remedy}
	*b = append(*b, rule)
	return rule
}

// At returns a problem of this rule.
func (r Rule) At(file string, line int, format string, args ...any) Problem {
	if file != "" {
		line = max(line, 1)
	}
	return Problem{Rule: r.ID, Severity: r.Severity, File: file, Line: line, Message: fmt.Sprintf(format, args...)}
}

// ProblemsIn separates what is wrong with a file from other errors. Each
// [schema.Fault] in err becomes a problem of this rule, and a [Problems] is
// returned as it is. Any other error is returned as the second result.
func (r Rule) ProblemsIn(file string, err error) (Problems, error) {
	if found, ok := errors.AsType[Problems](err); ok {
		return found, nil
	}
	faults, ok := errors.AsType[schema.Faults](err)
	if !ok {
		return nil, err
	}
	found := make(Problems, len(faults))
	for i, f := range faults {
		found[i] = r.At(file, f.Line, "%s", f.Message)
	}
	return found, nil
}

// A Problem is one thing to tell the author of a change.
type Problem struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	File     string   `json:"file"` // from the repository's root; empty if it concerns no file
	Line     int      `json:"line"`
	Message  string   `json:"message"` // the cause and the remedy, in plain text

	// Inherited says that the change is not to blame. No setting makes such a problem an error.
	Inherited bool `json:"-"`
}

// Inherit returns the problem as one that the change is not to blame for, and so as a warning at most.
func (p Problem) Inherit() Problem {
	p.Inherited = true
	if p.Severity == Error {
		p.Severity = Warning
	}
	return p
}

// Place returns "file:line", or "" if the problem concerns no file.
func (p Problem) Place() string {
	if p.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// String returns the place and the message.
func (p Problem) String() string { return strings.TrimPrefix(p.Place()+": "+p.Message, ": ") }

// Problems is the error for input that cannot be worked on. It is never empty.
type Problems []Problem

// Error describes the first problem and counts the others.
func (ps Problems) Error() string {
	if len(ps) == 1 {
		return ps[0].String()
	}
	return fmt.Sprintf("%s (and %d more)", ps[0], len(ps)-1)
}
