package bench

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// working returns a stage whose clone is on a branch that moves one of some items, with five log entries for each.
func working(b *testing.B, items int) *testenv.Env {
	s := newStage(b)
	takeNotes(b, s, items, 5*items-1)
	s.Switch("work", "main")
	s.Stateward("set-status", "F2", "in_progress")
	s.Push("Start")
	return s
}

func BenchmarkCheck(b *testing.B) {
	s := working(b, 40)
	ms := race(b, in(s, s.Path("stateward"), "check"),
		in(s, rival(b, "ajv"), "validate", "--spec=draft2020", "--strict=false", "-s", filepath.Join(s.Module, "schema", "state.schema.json"), "-d", testenv.StatePath))
	b.ReportMetric(ms[0], "ms")
	b.ReportMetric(ms[1], "ajv-ms")
	b.ReportMetric(ms[1]/ms[0], "times-faster")
}

func BenchmarkCheckAtTheLimits(b *testing.B) {
	tenth, full := working(b, 100), working(b, 1000)
	ms := race(b, in(tenth, tenth.Path("stateward"), "check"), in(full, full.Path("stateward"), "check"))
	b.ReportMetric(ms[1], "ms")
	b.ReportMetric(ms[1]/ms[0], "times-a-tenth")
	b.ReportMetric(peak(b, full, full.Path("stateward"), "check"), "MB")
}

// A hundredth of the files have changed since the audit, in every folder.
func BenchmarkDrift(b *testing.B) {
	s := newStage(b)
	crowd, changed := githubsim.Files{}, githubsim.Files{}
	for i := range 100_000 {
		name := fmt.Sprintf("src/%d/%d.go", i/100, i)
		if crowd[name] = ""; i%100 == 0 {
			changed[name] = "x"
		}
	}
	audited := s.Repo.Commit("main", "Grow", crowd)
	s.Switch("main", "main")
	s.Enlarge(40)
	s.Repo.Commit("main", "Drift", changed)
	s.Switch("main", "main")
	s.Git("status") // so that the index knows every file's time

	ms := race(b, in(s, s.Path("stateward"), "drift"), in(s, "git", "diff", "--name-only", audited), in(s, "git", "diff", "--name-only", audited, "HEAD"))
	b.ReportMetric(ms[0], "ms")
	b.ReportMetric(ms[0]/ms[1], "times-diff-with-work-tree")
	b.ReportMetric(ms[0]/ms[2], "times-diff-with-HEAD")
}
