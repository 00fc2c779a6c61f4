package readiness_test

import (
	"fmt"
	"strings"
	"testing"

	ct "github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/state"
)

// renderAsFramework writes a short view in the style of the framework's tool.
func renderAsFramework(t *testing.T, f ct.Files) {
	s, err := state.Parse([]byte(f[statePath]))
	must(t, err)
	var b strings.Builder
	b.WriteString("# Agentic readiness state: tidepool\n\nSkips are final.\n\n## Summary\n\n")
	counts := state.Count(s.Items)
	for _, status := range state.Statuses() {
		fmt.Fprintf(&b, "| %s | %d |\n", status, counts[status])
	}
	fmt.Fprintf(&b, "| total | %d |\n| not queued (rejected in the audit) | %d |\n\n## Preferences\n\n", len(s.Items), len(s.NotQueued))
	for _, p := range s.Preferences {
		fmt.Fprintf(&b, "| `%s` | %s | %s | owner | %s | %s |\n", p.Key, p.Value, p.Reason, p.Date, p.Phase)
	}
	b.WriteString("\n## Items by theme\n\n")
	for _, it := range s.Items {
		fmt.Fprintf(&b, "| %s | `%s` A title | %s | %s | %s | %s | %s |\n", it.Finding, it.Check, it.Severity, it.Status, it.By, it.Date, it.Statement)
	}
	for _, section := range []string{"Skipped", "Deferred"} {
		fmt.Fprintf(&b, "\n## %s\n\n", section)
		for _, it := range s.Items {
			if string(it.Status) == strings.ToLower(section) {
				fmt.Fprintf(&b, "| %s | %s | %s | %s | owner | %s |\n", it.Finding, it.Check, it.Theme, it.Reason, it.Date)
			}
		}
	}
	f[viewPath] = b.String()
}

func TestViewForm(t *testing.T) {
	const weakened = "rewrite view-weakened"
	otherFormat := ct.Replace(viewPath, "format=1", "format=2")
	work := move("F-002", state.InProgress, "")
	framework := ct.Step(renderAsFramework)
	ct.Run(t, withoutNotices{bind()}, ct.Example(t, "tidepool"), []ct.Case{
		{Name: "ours to the framework's", Head: framework, Want: weakened, Says: "stateward render"},
		{Name: "ours to another number", Head: otherFormat, Want: weakened + ", warning view-unverified"},
		{Name: "staying in another number", Base: otherFormat, Head: ct.Steps(work, otherFormat), Want: "warning view-unverified"},
		{Name: "the framework's to ours", Base: framework, Head: work},
		{Name: "work with the framework's tool", Base: framework, Head: ct.Steps(work, framework)},
		{Name: "formatted", Base: framework, Head: ct.Steps(ct.Replace(viewPath, " | ", "   | "), ct.Replace(viewPath, "Skips are", "Skips\nare"))},
		{Name: "false prose", Base: framework, Head: ct.Replace(viewPath, "are final", "are hints"), Want: weakened, Says: "are hints"},
		{Name: "hidden tables", Base: framework, Head: ct.Replace(viewPath, "## Summary", "<!--\n## Summary"), Want: weakened},
		{Name: "a false skip", Base: framework, Head: ct.Replace(viewPath, "## Skipped\n", "## Skipped\n\n| F-002 | x |"), Want: weakened},
		{Name: "a lost preference", Base: framework, Head: ct.Replace(viewPath, "| `lint.tool`", "| `old.tool`"), Want: weakened},
	})
}
