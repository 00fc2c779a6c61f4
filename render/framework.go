package render

import (
	"strconv"
	"strings"

	"github.com/stateward/stateward/state"
)

// frameworkTitle starts the views of the readiness framework's own tool.
const frameworkTitle = "# Agentic readiness state: "

// verifyFrameworkView compares the state with two parts of such a view: the
// counts under "Summary" and the status column under "Items by theme".
func verifyFrameworkView(s *state.State, lines []string) error {
	type claim struct{ section, subject string }
	want := map[claim]string{}
	var order []claim
	expect := func(section, subject, value string) {
		want[claim{section, subject}] = value
		order = append(order, claim{section, subject})
	}
	const summary, items = "Summary", "Items by theme"
	counts := state.Count(s.Items)
	for _, status := range state.Statuses() {
		expect(summary, string(status), strconv.Itoa(counts[status]))
	}
	expect(summary, "total", strconv.Itoa(len(s.Items)))
	expect(summary, "not queued (rejected in the audit)", strconv.Itoa(len(s.NotQueued)))
	for _, it := range s.Items {
		expect(items, it.Finding, string(it.Status))
	}

	column := map[string]int{summary: 1, items: 3}
	seen := map[claim]bool{}
	section := ""
	for i, line := range lines {
		if heading, ok := strings.CutPrefix(line, "## "); ok {
			section = strings.TrimSpace(heading)
		}
		row := cells(line)
		if column[section] == 0 || len(row) <= column[section] {
			continue
		}
		c, shown := claim{section, row[0]}, row[column[section]]
		switch value, known := want[c]; {
		case known && value != shown:
			return stale(i+1, "the view shows %s as %.40s, but the state has %s", c.subject, shown, value)
		case !known && strings.HasPrefix(c.subject, "F-"):
			return stale(i+1, "the view lists %.40s, which is no item of the state", c.subject)
		}
		seen[c] = true
	}
	for _, c := range order {
		if !seen[c] {
			return stale(1, "the view has no row for %s under %q", c.subject, c.section)
		}
	}
	return nil
}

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
