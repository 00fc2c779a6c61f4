package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
)

func TestOnlyTheOwnerLiftsTheOwnersBlock(t *testing.T) {
	w := newWorld(t)
	w.Stateward("set-status", "F5", "in_progress")
	w.Stateward("set-status", "F5", "blocked", "--reason", "wait for legal", "--by", "owner")
	w.Stateward("set-status", "F5", "blocked", "--note", "I have asked them")
	out := w.Try("set-status", "F5", "queued")
	if wantText(t, out.Stdout+out.Stderr, "the owner blocked F-005", "/unblock F-005", "--by owner"); out.Code != 1 {
		t.Errorf("the refusal exited with %d", out.Code)
	}
	w.Stateward("set-status", "F5", "queued", "--by", "owner")
}

func TestReadinessFilesBehindSymbolicLinks(t *testing.T) {
	w := newWorld(t)
	moveBehindLink := func(name, to, target string) {
		w.Git("mv", name, to)
		if err := os.Symlink(target, filepath.Join(w.Clone, name)); err != nil {
			t.Fatal(err)
		}
	}
	w.Switch("work", "main")
	moveBehindLink("AGENTS.md", "CLAUDE.md", "CLAUDE.md")
	pull := w.Propose("main", "Share the instructions")
	wantPass(t, w.Check(pull))

	moveBehindLink("docs/agentic-readiness", "docs/work", "work")
	w.Replace("CLAUDE.md", "are final", "are not final")
	w.Push("Move the folder")
	result := w.Check(pull)
	wantFail(t, result, "decision-unproven")
	wantText(t, result.Summary, "by a symbolic link", "are not final")
	pull.Comment(testenv.Owner, confirmLine(t, result.Summary))
	wantPass(t, w.Check(pull))
}
