package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
)

func gitIn(t *testing.T, dir string, args ...string) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir, "-c", "user.name=ada", "-c", "user.email=ada@example.com", "-c", "commit.gpgsign=false"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, out)
	}
}

// commitAndClone commits all of a repository, and clones it with or without git's conversion to CRLF.
func commitAndClone(t *testing.T, dir, autocrlf string) string {
	t.Helper()
	gitIn(t, dir, "add", ".")
	gitIn(t, dir, "commit", "--message", "Work")
	clone := t.TempDir()
	gitIn(t, dir, "clone", "--config", "core.autocrlf="+autocrlf, ".", clone)
	return clone
}

func TestPinsHoldInEveryCloneAfterWorkOnWindows(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		example, without string
		commands         []string
	}{
		"setup":      {example: "tidepool", commands: []string{"setup"}},
		"init":       {example: "tidepool", without: filepath.Dir(testenv.StatePath), commands: []string{"init --report " + testenv.ReportPath, "setup"}},
		"setup runs": {example: "runs", commands: []string{"setup"}},
	} {
		t.Run(name, func(t *testing.T) {
			origin := copyOf(t, filepath.Join(programs.Module, "examples", tt.example))
			if tt.without != "" {
				if err := os.RemoveAll(filepath.Join(origin, tt.without)); err != nil {
					t.Fatal(err)
				}
			}
			gitIn(t, origin, "init", "--initial-branch", "main")
			windows := commitAndClone(t, origin, "true")
			for i, command := range tt.commands {
				if out := runIn(t, windows, strings.Fields(command)...); out.Code != 0 || strings.Contains(out.Stderr, "with CRLF") != (i == 0) {
					t.Fatalf("%s: %+v", command, out)
				}
			}
			for _, dir := range []string{windows, commitAndClone(t, windows, "true")} {
				if out := runIn(t, dir, "check"); out.Code != 0 || strings.Contains(out.Stdout, "line ends") {
					t.Errorf("%+v", out)
				}
			}
		})
	}
}
