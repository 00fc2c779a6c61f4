// Package output renders the result of a check: as text for a terminal, as
// JSON and SARIF for programs, and as annotations and Markdown for GitHub.
//
// Messages quote what people wrote, so each rendering escapes them in the way
// that its reader (a terminal, the Actions runner or GitHub's Markdown) needs.
package output

import (
	"fmt"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/githubactions"
)

// Line returns a problem as a compiler would print it.
func Line(p contract.Problem) string {
	line := fmt.Sprintf("%s: %s [%s]", p.Severity, p.Message, p.Rule)
	if p.File == "" {
		return line
	}
	return p.Place() + ": " + line
}

// Text prints the result for a terminal.
func Text(step githubactions.Step, r *check.Result) {
	for _, p := range Problems(r) {
		step.Print(Line(p))
		if isWaiting(p) {
			printWaiting(step, r)
		}
	}
	printConclusion(step, r)
}

// Annotations prints the result for the Actions runner.
func Annotations(step githubactions.Step, r *check.Result) {
	for _, p := range Problems(r) {
		step.Annotate(githubactions.Annotation{
			Level: string(p.Severity), Title: p.Rule, File: p.File, Line: p.Line, Message: p.Message,
		})
		if isWaiting(p) {
			printWaiting(step, r)
		}
	}
	printConclusion(step, r)
}

// printConclusion prints the questions for the owner, the drift and, on the last line, the [Headline].
func printConclusion(step githubactions.Step, r *check.Result) {
	for _, question := range r.NewQuestions() {
		step.Print("A question for the owner: " + question.Text)
	}
	for _, doc := range r.Documents {
		for _, drift := range doc.Drift {
			step.Print(doc.Name + ": " + drift.String())
		}
	}
	step.Print("Check " + Headline(r) + ".")
}
