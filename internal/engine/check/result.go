package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// A Result is all that a check found.
type Result struct {
	FailOn    FailOn
	Documents []contract.Document
	Problems  []contract.Problem // sorted by severity, errors first, and then by place
	Decisions []Decision

	// Completions are the finished pieces of work that an owner can reject. Those that were rejected are among the Decisions too.
	Completions []Decision

	// WillWait is true if GitHub could not be asked, and the check there fails for a decision that awaits the owner.
	WillWait bool

	requirePrefix bool // whether commands must start with /stateward
}

// FailOn says what makes a check fail.
type FailOn string

// What a check can fail on.
const (
	OnError    FailOn = "error"
	OnWarning  FailOn = "warning"  // and errors
	OnDrift    FailOn = "drift"    // actionable drift, and errors
	OnDecision FailOn = "decision" // a decision that awaits the owner, and errors
	Never      FailOn = "never"
)

// ParseFailOn reads a setting. The empty one is [OnError].
func ParseFailOn(setting string) (FailOn, error) {
	switch f := FailOn(strings.ToLower(strings.TrimSpace(setting))); f {
	case "":
		return OnError, nil
	case OnError, OnWarning, OnDrift, OnDecision, Never:
		return f, nil
	}
	return "", fmt.Errorf("fail-on is %q; use error, warning, drift, decision or never", setting)
}

// OK reports whether the check passes.
func (r *Result) OK() bool {
	switch {
	case r.FailOn == Never:
		return true
	case r.FailOn == OnWarning && r.Count(contract.Warning) > 0:
		return false
	case r.FailOn == OnDrift && r.Actionable() > 0:
		return false
	case r.FailOn == OnDecision && len(r.Awaiting()) > 0:
		return false
	}
	return r.Count(contract.Error) == 0
}

// Count returns how many problems have a severity.
func (r *Result) Count(severity contract.Severity) (n int) {
	for _, p := range r.Problems {
		if p.Severity == severity {
			n++
		}
	}
	return n
}

// Awaiting returns the decisions that the owner still has to answer.
func (r *Result) Awaiting() []Decision {
	return slices.DeleteFunc(slices.Clone(r.Decisions), func(d Decision) bool { return d.Proof != "" || d.Cited })
}

// NewQuestions returns the questions for the owner that the change raises.
func (r *Result) NewQuestions() []contract.Question {
	var questions []contract.Question
	for _, doc := range r.Documents {
		for _, question := range doc.Questions {
			if question.IsNew {
				questions = append(questions, question)
			}
		}
	}
	return questions
}

// WaitsForOwner reports whether the change holds a decision that is not proven, or raises a question.
func (r *Result) WaitsForOwner() bool { return len(r.Awaiting())+len(r.NewQuestions()) > 0 }

// Localize returns a command, such as "/skip F4 REASON", as it must be posted in the repository.
func (r *Result) Localize(command string) string {
	const prefix = "/stateward "
	if !r.requirePrefix || strings.HasPrefix(command, prefix) {
		return command
	}
	return prefix + strings.TrimPrefix(command, "/")
}

// Actionable returns the number of things, such as findings, that still need work and whose files have changed since the audit.
func (r *Result) Actionable() (n int) {
	for _, doc := range r.Documents {
		for _, d := range doc.Drift {
			n += len(d.Actionable)
		}
	}
	return n
}

// driftNoun returns the format's word for what [Result.Actionable] counts, such as "finding".
func (r *Result) driftNoun() string {
	for _, doc := range r.Documents {
		for _, d := range doc.Drift {
			if len(d.Actionable) > 0 {
				return d.Noun
			}
		}
	}
	return ""
}

// DriftStatus returns one status for all audits: the one that most needs attention, or "" if no drift was measured.
func (r *Result) DriftStatus() contract.DriftStatus {
	ascending := []contract.DriftStatus{"", contract.Current, contract.NoSHA, contract.SHAMissing, contract.Drifted}
	highest := 0
	for _, doc := range r.Documents {
		for _, d := range doc.Drift {
			highest = max(highest, slices.Index(ascending, d.Status))
		}
	}
	return ascending[highest]
}

// Conclusion sums the result up in a few words, such as "failed: 2 errors, 1 notice".
func (r *Result) Conclusion() string {
	var parts []string
	for _, severity := range []contract.Severity{contract.Error, contract.Warning, contract.Notice} {
		if n := r.Count(severity); n > 0 {
			parts = append(parts, contract.Count(n, string(severity)))
		}
	}
	if r.FailOn == OnDrift && r.Actionable() > 0 {
		parts = append(parts, contract.Count(r.Actionable(), "drifted "+r.driftNoun()))
	}
	switch {
	case !r.OK():
		return "failed: " + strings.Join(parts, ", ")
	case len(r.Documents)+len(r.Decisions) == 0:
		return "passed: " + strings.Join(append(parts, "there is no state to check"), ", ")
	case len(parts) == 0:
		return "passed: no problems"
	}
	return "passed: " + strings.Join(parts, ", ")
}
