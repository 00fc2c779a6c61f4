package tasks_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	ct "github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/engine/config"
)

// askingChanges are the real changes that ask the owner, each named by the version that it leads to.
// Each has been read, and docs/tasks.md gives the verdicts. Read any change that joins or leaves them.
var askingChanges = []string{
	"bmad/Alberto-Codes+adk-secure-sessions/12",
	"bmad/Alberto-Codes+docvet/12",
	"bmad/AlexandreCano+cannectors/09",
	"kiro/108yen+task-orchestrator-mcp/10",
	"kiro/108yen+task-orchestrator-mcp/12",
	"kiro/hiroaki-suzuki+obsidian-plugin-card-view-explorer/10",
	"openspec/0x7067+agent-bridge-mcp/03",
	"openspec/taskless+cli/02",
	"openspec/taskless+cli/03",
	"openspec/taskless+cli/04",
	"spec-kit/AGIBuild+Modulus/04",
	"taskmaster/AcidicSoil+oraclepack/05",
	"taskmaster/AcidicSoil+skill-porter/02",
}

// With -v, this test lists every decision in the corpus.
func TestCorpusChangesThatAskTheOwner(t *testing.T) {
	root := os.Getenv("STATEWARD_CORPUS")
	if root == "" {
		t.Skip("STATEWARD_CORPUS is not set")
	}
	t.Parallel()
	root = filepath.Join(root, "tasks")
	versions, _ := filepath.Glob(filepath.Join(root, "*", "*", "[0-9][0-9]")) // the pattern is valid
	var asking []string
	var base ct.Files
	changes, decisions := 0, 0
	for i, version := range versions {
		name := filepath.ToSlash(version[len(root)+1:])
		preset, _, _ := strings.Cut(name, "/")
		head, err := ct.Load(version)
		if err != nil {
			t.Fatal(err)
		}
		head[config.Path] = "tasks:\n  - preset: " + preset + "\n"
		if i > 0 && filepath.Dir(versions[i-1]) == filepath.Dir(version) {
			changes++
			for _, d := range check(t, base, head).Decisions {
				t.Logf("%s: %.200s", name, d.Summary)
				asking = append(asking, name)
				decisions++
			}
		}
		base = head
	}
	asking = slices.Compact(asking)
	t.Logf("%d of %d changes ask the owner, for %d decisions", len(asking), changes, decisions)
	if !slices.Equal(asking, askingChanges) {
		t.Errorf("these changes ask the owner:\n%s", strings.Join(asking, "\n"))
	}
}
