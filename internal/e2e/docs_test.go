package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/check"
	"github.com/stateward/stateward/internal/command"
	"github.com/stateward/stateward/internal/config"
	"github.com/stateward/stateward/internal/contracts"
	"github.com/stateward/stateward/internal/registration"
)

var update = flag.Bool("update", false, "write the generated parts of the documentation")

func TestGeneratedDocumentationIsFresh(t *testing.T) {
	t.Parallel()
	var rules strings.Builder
	all := slices.Concat(check.Rules(), contracts.Rules())
	for i, r := range all {
		if i == 0 || r.Of != all[i-1].Of {
			fmt.Fprintf(&rules, "\n## Rules for %s\n\n| Rule | Severity | Meaning | Example | Fix |\n| --- | --- | --- | --- | --- |\n", cmp.Or(r.Of, "any change"))
		}
		fmt.Fprintf(&rules, "| `%s` | %s%s | %s | %s | %s |\n", r.ID, r.Severity, map[bool]string{true: ", fixed"}[r.Fixed], r.Meaning, r.Example, r.Remedy)
	}
	var permissions strings.Builder
	permissions.WriteString("| Permission | Access | Why |\n| --- | --- | --- |\n")
	for _, p := range registration.Permissions() {
		fmt.Fprintf(&permissions, "| `%s` | %s | %s |\n", p.Name, p.Access, p.Reason)
	}
	fmt.Fprintf(&permissions, "\nIt subscribes to `%s`.\n", strings.Join(registration.Events(), "`, `"))

	const begin, end = "<!-- generated: go test ./internal/e2e -run Documentation -update -->\n", "<!-- end -->\n"
	for page, want := range map[string]string{"rules.md": rules.String(), "bot.md": permissions.String(), "commands.md": command.NewLanguage(contracts.For(config.Config{}), false).Table()} {
		file := filepath.Join(programs.Module, "docs", page)
		data, err := os.ReadFile(file)
		before, rest, _ := strings.Cut(string(data), begin)
		got, after, found := strings.Cut(rest, end)
		switch {
		case err != nil || !found:
			t.Errorf("%s has no generated part: %v", page, err)
		case *update:
			if err := os.WriteFile(file, []byte(before+begin+want+"\n"+end+after), 0o644); err != nil {
				t.Error(err)
			}
		case got != want+"\n":
			t.Errorf("%s is stale; run this test with -update", page)
		}
	}
}
