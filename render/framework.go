package render

import (
	"strconv"
	"strings"

	"github.com/stateward/stateward/state"
)

// frameworkTitle starts the views of the readiness framework's own tool.
const frameworkTitle = "# Agentic readiness state: "

// The two sections of such a view that are compared with the state.
const (
	summarySection = "Summary"
	itemsSection   = "Items by theme"
)

// valueColumn gives the index of the column that is compared in each section: a count, or an item's status.
var valueColumn = map[string]int{summarySection: 1, itemsSection: 3}

// A rowKey identifies a table's row by its section and its first cell.
type rowKey struct{ section, name string }

// expectedRows returns the rows that a view of the state must have, in order, and the value of each.
func expectedRows(s *state.State) (order []rowKey, values map[rowKey]string) {
	values = map[rowKey]string{}
	expect := func(section, name, value string) {
		values[rowKey{section, name}] = value
		order = append(order, rowKey{section, name})
	}
	counts := state.Count(s.Items)
	for _, status := range state.Statuses() {
		expect(summarySection, string(status), strconv.Itoa(counts[status]))
	}
	expect(summarySection, "total", strconv.Itoa(len(s.Items)))
	expect(summarySection, "not queued (rejected in the audit)", strconv.Itoa(len(s.NotQueued)))
	for _, it := range s.Items {
		expect(itemsSection, it.Finding, string(it.Status))
	}
	return order, values
}

// verifyFrameworkView compares the state with a view that the readiness framework's own tool wrote.
func verifyFrameworkView(s *state.State, lines []string) error {
	order, values := expectedRows(s)
	seen := map[rowKey]bool{}
	section := ""
	for i, line := range lines {
		if heading, ok := strings.CutPrefix(line, "## "); ok {
			section = strings.TrimSpace(heading)
		}
		row := cells(line)
		column, compared := valueColumn[section]
		if !compared || len(row) <= column {
			continue
		}
		key, shown := rowKey{section, row[0]}, row[column]
		want, known := values[key]
		switch {
		case known && want != shown:
			return stale(i+1, "the view shows %s as %.40s, but the state has %s", key.name, shown, want)
		case !known && strings.HasPrefix(key.name, "F-"):
			return stale(i+1, "the view lists %.40s, which is no item of the state", key.name)
		}
		seen[key] = true
	}
	for _, key := range order {
		if !seen[key] {
			return stale(1, "the view has no row for %s under %q", key.name, key.section)
		}
	}
	return nil
}

// unescaped drops escaped backslashes and bars, which no compared cell has, and unescapes underscores.
var unescaped = strings.NewReplacer(`\\`, "", `\|`, "", `\_`, "_")

// cells splits a table's row at the bars that are not escaped.
func cells(line string) []string {
	line, ok := strings.CutPrefix(line, "|")
	if !ok {
		return nil
	}
	row := strings.SplitN(unescaped.Replace(line), "|", 6) // no later column matters
	for i := range row {
		row[i] = strings.TrimSpace(row[i])
	}
	return row
}
