package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/render"
	"github.com/stateward/stateward/state"
)

// Markdown returns the comparison as the summary of a run, under headings of level 4.
// A skipped finding is listed as accepted by the owner, and never among the gaps.
func (c *Comparison) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "The score went from **%s** to **%s**.\n", c.before.Score(), c.after.Score())
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&b, "\n#### %s (%d)\n\n- %s\n", title, len(lines), strings.Join(lines, "\n- "))
		}
	}
	section("New gaps", c.findingLines("new"))
	section("Still open", c.findingLines("moved", "unchanged"))
	section("Accepted by the owner", remainderLines(c.Accepted, reasonOf))
	section("Deferred", remainderLines(c.Deferred, reasonOf))
	section("Debt", remainderLines(c.Indebted, debtOf))
	section("Closed", c.findingLines("closed"))
	section("Checks that moved", c.checkLines())
	if c.Rejected > 0 {
		fmt.Fprintf(&b, "\nLeft out: %s.\n", contract.Count(c.Rejected, "rejected finding"))
	}
	return b.String()
}

// checkLines returns a line for each check whose verdict changed.
func (c *Comparison) checkLines() (lines []string) {
	for _, m := range c.Checks {
		if m.Move == "unchanged" {
			continue
		}
		before := render.Text(cmp.Or(string(m.Before), "absent"))
		after := render.Text(cmp.Or(string(m.After), "absent"))
		lines = append(lines, fmt.Sprintf("%s %s: %s → %s%s", m.Check, m.Move, before, after, parenthesized(m.Label)))
	}
	return lines
}

// findingLines returns a line for each finding that made one of the moves.
// It leaves out skipped and deferred ones, which have sections of their own.
func (c *Comparison) findingLines(moves ...string) (lines []string) {
	for _, m := range c.Findings {
		if !slices.Contains(moves, m.Move) || m.status.Held() {
			continue
		}
		label := m.Label
		if m.Move == "unchanged" {
			label = cmp.Or(string(m.status), noLabel)
		}
		lines = append(lines, fmt.Sprintf("%s, %s%s: %s",
			render.Code(m.Key), render.Text(m.Severity), parenthesized(label), render.Text(m.statement)))
	}
	return lines
}

// parenthesized returns a label in the form in which it follows other text, or "" if there is no label.
func parenthesized(label string) string {
	if label == noLabel {
		return ""
	}
	return " (" + strings.ReplaceAll(label, ":", ": ") + ")"
}

func remainderLines(list []Remainder, describe func(Remainder) string) (lines []string) {
	for _, r := range list {
		gone := ""
		if !r.Present {
			gone = " (no longer found)"
		}
		lines = append(lines, fmt.Sprintf("%s, %s%s: %s", r.Finding, render.Code(r.Key), gone, render.Text(describe(r))))
	}
	return lines
}

func reasonOf(r Remainder) string { return string(r.Reason) }

func debtOf(r Remainder) string { return DescribeDebt(r.Debt) }

// DescribeDebt returns an item's debt on one line.
func DescribeDebt(debt []state.Debt) string {
	parts := make([]string, len(debt))
	for i, d := range debt {
		parts[i] = fmt.Sprintf("%s: %d", d.What, d.Count)
	}
	return strings.Join(parts, "; ")
}
