package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stateward/stateward/state"
)

// wantExit runs stateward in a directory, and wants an exit code and some texts in its output.
func wantExit(t *testing.T, dir string, code int, command []string, says ...string) {
	t.Helper()
	out := runIn(t, dir, command...)
	if out.Code != code {
		t.Errorf("%q exits with %d, want %d:\n%.1000s", command, out.Code, code, out.Stdout+out.Stderr)
	}
	wantText(t, out.Stdout+out.Stderr, says...)
}

func TestALedgerWithTooManyGaps(t *testing.T) {
	t.Parallel()
	dir := copyOf(t, filepath.Join(programs.Module, "examples", "andon"))
	addGaps := func(from, to int) {
		for i := from; i < to; i++ {
			writeFile(t, filepath.Join(dir, ledger, "gaps", fmt.Sprintf("g%d.md", i)),
				fmt.Sprintf("---\ntype: gap\ntitle: Gap %d\nstage: parse\nkind: bug\nstatus: open\n---\n", i))
		}
	}
	addGaps(3, 2000) // The example has three.
	wantExit(t, dir, 0, []string{"check"}, "gaps/ has 2000 records, and the limit is 2000", "[andon-near-limit]")
	gap := `{"type": "gap", "title": "More", "stage": "parse", "kind": "bug", "status": "open"}`
	wantExit(t, dir, 1, []string{"andon", "write-doc", ".", ledger, "gaps/more.md", gap}, "LIMIT_REACHED", "stateward andon retire")

	addGaps(2000, 2001)
	wantExit(t, dir, 2, []string{"check"}, "gaps/ has 2001 records", "stateward andon retire", "Check failed: 1 error")
	wantExit(t, dir, 0, []string{"andon", "retire", ".", ledger, "gaps", "g5"})
	wantExit(t, dir, 0, []string{"check"})
}

func TestALedgerThatIsTooLargeToRead(t *testing.T) {
	t.Parallel()
	dir := copyOf(t, filepath.Join(programs.Module, "examples", "andon"))
	for i := range 600 {
		file := filepath.Join(dir, ledger, "evidence", fmt.Sprintf("e%d.md", i))
		writeFile(t, file, "")
		if err := os.Truncate(file, 900_000); err != nil { // Reading it would show that it is no text.
			t.Fatal(err)
		}
	}
	wantExit(t, dir, 2, []string{"check"}, "the limit is 32 MiB", "Check failed: 1 error")
	wantExit(t, dir, 0, []string{"andon", "retire", ".", ledger, "evidence", "e5"})
	wantExit(t, dir, 1, []string{"andon", "retire", ".", ledger, "evidence", "e5"}, "RETIRE_NOT_FOUND")
}

func TestAFullAndonLog(t *testing.T) {
	t.Parallel()
	dir := copyOf(t, filepath.Join(programs.Module, "examples", "andon"))
	writeFile(t, filepath.Join(dir, andonLog), strings.Repeat("### Note\n", 20_000))
	wantExit(t, dir, 0, []string{"check"}, "the log has 20000 entries", "[andon-near-limit]")
	wantExit(t, dir, 1, []string{"andon", "append-log", ".", ledger, "cycle-converged", `{"passes": 1, "cycle": 1}`},
		"LIMIT_REACHED", "ask the owner to confirm")
}

func TestAFullReadinessLog(t *testing.T) {
	w := newWorld(t)
	w.edit(func(s *state.State) {
		for len(s.Log) < 5000 {
			s.Log = append(s.Log, logEntry(fmt.Sprint("entry ", len(s.Log))))
		}
	})
	w.Push("Fill the log")
	const remedy = "remove the oldest entries"
	wantExit(t, w.Clone, 0, []string{"check"}, "the log has 5000 entries", remedy, "[state-near-limit]")
	wantExit(t, w.Clone, 2, []string{"set-status", "F2", "in_progress"}, "the limit is 5000", remedy)

	w.edit(func(s *state.State) { s.Log = s.Log[:4999] })
	wantExit(t, w.Clone, 0, []string{"set-status", "F2", "in_progress"})
	wantExit(t, w.Clone, 2, []string{"check"}, "[log-rewritten]", "1 decision")
}

func TestAFullODDFile(t *testing.T) {
	t.Parallel()
	dir := copyOf(t, filepath.Join(programs.Module, "examples", "odd"))
	draft, err := os.ReadFile(filepath.Join(dir, oddFile))
	if err != nil {
		t.Fatal(err)
	}
	active := strings.Replace(string(draft), "**`DRAFT`** ← **current** → `READY` → `ACTIVE`", "`DRAFT` → `READY` → **`ACTIVE`** ← **current**", 1)
	active += "- T1: [e] HARD GATE cleared: the user approved the draft. Lifecycle = ACTIVE.\n"
	writeFile(t, filepath.Join(dir, oddFile), active+strings.Repeat("\n", 10_000-strings.Count(active, "\n")))
	wantText(t, runIn(t, dir, "check").Stdout, "the file has 10000 lines", "[odd-near-limit]")

	var outcomes []string
	for i := range 3 {
		outcomes = append(outcomes, fmt.Sprintf(`"C%d": {"success": true, "result": null, "error": null, "state_changes": null,
			"tokens_used": null, "latency_ms": null, "summary": "It holds."}`, i+1))
	}
	writeFile(t, filepath.Join(dir, "outcomes.json"), "{"+strings.Join(outcomes, ",")+"}")
	wantExit(t, dir, 1, []string{"odd", "judge", "--outcomes", "outcomes.json"}, "the limit is 10000", "remove old rounds")
}

func TestODDFilesThatAreTooLargeTogether(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for i := range 20 {
		writeFile(t, filepath.Join(dir, fmt.Sprintf("run%02d-odd-state.md", i)), "## Lifecycle\n## Goal\n```\n"+strings.Repeat("a", 1_000_000))
	}
	wantExit(t, dir, 2, []string{"check"}, "run16-odd-state.md:1", "over 16 MiB together", "Check failed: 1 error")
	wantExit(t, dir, 2, []string{"odd", "status"}, "over 16 MiB together")
}

func TestTaskListsNearAndPastTheirLimits(t *testing.T) {
	w := newWorld(t)
	w.Write(".github/stateward.yml", "tasks: [{preset: checklist, files: [todo/*.md]}]\n")
	w.Push("Guard the lists")
	w.Write("todo/long.md", strings.Repeat("- [x] Done\n", 9000))
	wantExit(t, w.Clone, 0, []string{"check"}, "the list has 9000 tasks", "[tasks-near-limit]")

	w.Write("todo/long.md", "")
	for i := range 17 {
		file := filepath.Join(w.Clone, "todo", fmt.Sprintf("%02d.md", i))
		writeFile(t, file, "")
		if err := os.Truncate(file, 4<<20); err != nil {
			t.Fatal(err)
		}
	}
	wantExit(t, w.Clone, 2, []string{"check"}, "todo/16.md:1", "over 64 MiB together", "Check failed: 1 error")
}
