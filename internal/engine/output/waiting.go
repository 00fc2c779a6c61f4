package output

// This file makes one calm statement of all the decisions that wait for the owner.

import (
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/githubactions"
)

// isWaiting reports whether a problem only says that a decision is not proven.
func isWaiting(p contract.Problem) bool { return p.Rule == check.Unproven.ID }

// withoutWaiting returns a copy of a result without the problems that only say that a decision is not proven.
func withoutWaiting(r *check.Result) *check.Result {
	rest := *r
	rest.Problems = slices.DeleteFunc(slices.Clone(r.Problems), isWaiting)
	rest.Decisions = nil
	return &rest
}

// countWaiting returns how many decisions wait, as people count them: those about one subject are one.
func countWaiting(r *check.Result) int { return len(entriesOf(r.Awaiting())) }

// awaitOwner returns words such as "2 decisions await the owner".
func awaitOwner(n int) string {
	if n == 1 {
		return "1 decision awaits the owner"
	}
	return fmt.Sprintf("%d decisions await the owner", n)
}

// onlyWaits reports whether the check fails for no other reason than that the owner has not answered.
func onlyWaits(r *check.Result) bool { return !r.OK() && withoutWaiting(r).OK() }

// Problems returns a result's problems as people are shown them, with one in the place of all the unproven decisions.
func Problems(r *check.Result) []contract.Problem {
	first := slices.IndexFunc(r.Problems, isWaiting)
	if first < 0 || len(r.Awaiting()) == 0 {
		return r.Problems
	}
	all := r.Problems[first]
	all.Message = awaitOwner(countWaiting(r)) + "; an agent must stop and ask the owner"
	if r.WillWait {
		all.Message = awaitOwner(countWaiting(r)) + "; the pull request's check fails until an owner has confirmed or " +
			"rejected this there, which an agent must never do for them"
	}
	return slices.Insert(withoutWaiting(r).Problems, first, all)
}

// printWaiting prints an indented line for each decision that waits.
func printWaiting(step githubactions.Step, r *check.Result) {
	for _, e := range entriesOf(r.Awaiting()) {
		for _, d := range e.distinct() {
			line := contract.Problem{File: d.File, Line: d.Line, Message: d.Summary}.String()
			if d.Doubt != "" {
				line += " (" + d.Doubt + ")"
			}
			step.Print("  - " + line)
		}
	}
}

// Headline says whether the check passed, and how many decisions await the owner. It follows the word "Check".
func Headline(r *check.Result) string {
	n := countWaiting(r)
	switch {
	case n == 0:
		return r.Conclusion()
	case onlyWaits(r):
		return "is waiting: " + awaitOwner(n)
	}
	shown := *r
	shown.Problems = Problems(r)
	return shown.Conclusion() + "; " + awaitOwner(n)
}
