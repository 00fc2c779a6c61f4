package e2e

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/bot/registration"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format"
	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/schema"
)

var update = flag.Bool("update", false, "write the golden files and the generated parts of the documentation")

func TestGeneratedDocumentationIsFresh(t *testing.T) {
	t.Parallel()
	var rules strings.Builder
	all := slices.Concat(check.Rules(), format.Rules())
	for i, r := range all {
		if i == 0 || r.Format != all[i-1].Format {
			fmt.Fprintf(&rules, "\n## Rules for %s\n\n| Rule | Severity | Meaning | Example | Fix |\n| --- | --- | --- | --- | --- |\n", cmp.Or(r.Format, "any change"))
		}
		fmt.Fprintf(&rules, "| `%s` | %s%s | %s | %s | %s |\n", r.ID, r.Severity, map[bool]string{true: ", fixed"}[r.Fixed], r.Meaning, r.Example, r.Remedy)
	}
	var permissions strings.Builder
	permissions.WriteString("| Permission | Access | Why |\n| --- | --- | --- |\n")
	for _, p := range registration.Permissions() {
		fmt.Fprintf(&permissions, "| `%s` | %s | %s |\n", p.Name, p.Access, p.Reason)
	}
	fmt.Fprintf(&permissions, "\nIt subscribes to `%s`.\n", strings.Join(registration.Events(), "`, `"))

	withTasks, err := config.Parse([]byte("tasks: [{preset: checklist}]"))
	if err != nil {
		t.Fatal(err)
	}
	const begin, end = "<!-- generated: go test ./internal/e2e -run Documentation -update -->\n", "<!-- end -->\n"
	for page, want := range map[string]string{
		"docs/rules.md": rules.String(), "docs/bot.md": permissions.String(), "docs/cli.md": cliTable(t), "README.md": checkWorkflow(t),
		"docs/commands.md": command.NewLanguage(format.For(withTasks), false).Table(),
	} {
		file := filepath.Join(programs.Module, page)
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

func cliTable(t *testing.T) string {
	type manifest struct {
		Usage, Summary string
		Flags          []struct{ Name string }
		Commands       []manifest
	}
	var root manifest
	if err := json.Unmarshal([]byte(runIn(t, t.TempDir(), "--describe").Stdout), &root); err != nil {
		t.Fatal(err)
	}
	rows := []string{"| Command | What it does | Flags |", "| --- | --- | --- |"}
	var list func(manifest)
	list = func(m manifest) {
		var flags []string
		for _, f := range m.Flags {
			flags = append(flags, "`"+f.Name+"`")
		}
		if usage := strings.NewReplacer("stateward ", "", " [flags]", "", "|", `\|`).Replace(m.Usage); m.Commands == nil && !strings.HasPrefix(usage, "completion") {
			rows = append(rows, fmt.Sprintf("| `%s` | %s | %s |", usage, m.Summary, strings.Join(flags, " ")))
		}
		for _, sub := range m.Commands {
			list(sub)
		}
	}
	list(root)
	return strings.Join(rows, "\n") + "\n"
}

// checkWorkflow returns what setup writes for the check, without its comments.
func checkWorkflow(t *testing.T) string {
	dir := t.TempDir()
	runIn(t, dir, "setup", "--action", "OWNER/stateward@0123abc")
	data, err := os.ReadFile(filepath.Join(dir, testenv.CheckWorkflow))
	if err != nil {
		t.Fatal(err)
	}
	workflow := strings.ReplaceAll(string(data), "@0123abc", "@COMMIT")
	return "```yaml\n" + regexp.MustCompile(`(?m)^(#.*)?\n| #.*`).ReplaceAllString(workflow, "") + "```\n"
}

func readDoc(t *testing.T, page string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(programs.Module, page))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestDocumentationNamesEverySetting(t *testing.T) {
	t.Parallel()
	type object struct{ Properties map[string]object }
	var root object
	if err := json.Unmarshal(schema.Config.Source(), &root); err != nil {
		t.Fatal(err)
	}
	page := readDoc(t, "docs/configuration.md")
	for key, value := range root.Properties {
		if value.Properties == nil || key == "severity" {
			wantText(t, page, "| `"+key+"` |")
			continue
		}
		for name := range value.Properties {
			wantText(t, page, "`"+key+".", "."+name+"`")
		}
	}
}

func TestDocumentationLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages, _ := fs.Glob(os.DirFS(programs.Module), "docs/*.md") // the pattern is valid
	for _, page := range append(pages, "README.md") {
		for _, link := range regexp.MustCompile(`\]\(([^:)#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(readDoc(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
			if _, err := os.Stat(filepath.Join(programs.Module, target)); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if heading := "# " + link[2] + "\n"; link[2] != "" && !strings.Contains(anchors(readDoc(t, target)), anchors(heading)) {
				t.Errorf("%s: %s has no heading %s", page, target, link[2])
			}
		}
	}
}

func anchors(markdown string) string {
	return strings.NewReplacer(" ", "-", "'", "", ",", "", ".", "", "`", "").Replace(strings.ToLower(markdown))
}
