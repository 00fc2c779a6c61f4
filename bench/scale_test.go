package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/internal/testenv/githubsim/runner"
	"github.com/stateward/stateward/state"
)

// BenchmarkScale gives each format a large input and a tenth of it. It reports the Action's CPU time for each step
// with the large one, and its ratio to that with the small one. A ratio well above ten shows work that is not linear.
func BenchmarkScale(b *testing.B) {
	for _, scenario := range []struct {
		name string
		size int
		play func(m *meter, size int)
	}{
		{"theme", 1000, skipTheme},
		{"readiness", 1000, claimSkips},
		{"tasks", 2000, dropTasks},
		{"odd", 5000, rewriteGoal},
		{"runs", 500, removeRuns},
		{"andon", 1000, removeGaps},
	} {
		b.Run(scenario.name, func(b *testing.B) {
			small, large := &meter{b: b, Env: newStage(b)}, &meter{b: b, Env: newStage(b)}
			scenario.play(small, scenario.size/10)
			scenario.play(large, scenario.size)
			for i, step := range large.steps {
				b.ReportMetric(float64(step.cpu.Milliseconds()), step.name+"-cpu-ms")
				b.ReportMetric(float64(step.cpu)/float64(small.steps[i].cpu), step.name+"-times")
			}
		})
	}
}

// A meter runs the Action, and records the CPU time of each run.
type meter struct {
	*testenv.Env
	b     *testing.B
	steps []measuredStep
}

type measuredStep struct {
	name string
	cpu  time.Duration
}

func (m *meter) measure(name string, event githubsim.Event, wantExit int) *runner.Result {
	var process *exec.Cmd
	job := m.Job(event)
	job.Contain = func(step *exec.Cmd, _ string) *exec.Cmd {
		process = step
		return step
	}
	result := m.Run(job)
	if result.ExitCode != wantExit {
		m.b.Fatalf("%s: exit %d\n%.2000s", name, result.ExitCode, result.Log)
	}
	m.steps = append(m.steps, measuredStep{name, process.ProcessState.UserTime() + process.ProcessState.SystemTime()})
	return result
}

func (m *meter) check(name string, pull *githubsim.Thread, wantExit int) *runner.Result {
	return m.measure(name, pull.PullRequestEvent("pull_request", "synchronize"), wantExit)
}

// command has the owner post a comment, which must be carried out.
func (m *meter) command(name string, thread *githubsim.Thread, body string) {
	m.measure(name, thread.Comment(testenv.Owner, body).Event("created"), 0)
	for _, c := range thread.Comments() {
		if strings.Contains(c.Body, "outcome=refused") {
			m.b.Fatalf("%s: %.2000s", name, c.Body)
		}
	}
}

var confirmLine = regexp.MustCompile(`/confirm [0-9a-f]{24}`)

// decide proposes the clone's changes, which are the owner's to make. The owner confirms them on one pull request,
// and rejects them on another.
func (m *meter) decide() {
	const failed = 2
	m.Git("switch", "--quiet", "--create", "claim")
	pull := m.Propose("main", "Work")
	summary := m.check("check", pull, failed).Summary
	m.command("status", pull, "/stateward status")
	m.command("confirm", pull, confirmLine.FindString(summary))

	m.Git("switch", "--quiet", "--create", "again")
	m.command("reject", m.Propose("main", "Work again"), "/reject")
}

// adopt copies one of the examples into the clone.
func (m *meter) adopt(example string) {
	if err := os.CopyFS(m.Clone, os.DirFS(filepath.Join(m.Module, "examples", example))); err != nil {
		m.b.Fatal(err)
	}
}

// editState changes the clone's state, and renders its view.
func editState(b *testing.B, s *testenv.Env, edit func(*state.State)) {
	st, err := state.Parse([]byte(s.Read(testenv.StatePath)))
	if err != nil {
		b.Fatal(err)
	}
	edit(st)
	data, err := st.Encode()
	if err != nil {
		b.Fatal(err)
	}
	s.Write(testenv.StatePath, string(data))
	s.Stateward("render")
}

// takeNotes puts a state on main whose items are all in one theme, with some log entries for each.
func takeNotes(b *testing.B, s *testenv.Env, items, entries int) {
	s.Enlarge(items)
	editState(b, s, func(st *state.State) {
		for i := 0; len(st.Log) < entries; i++ {
			event := fmt.Sprintf("F-%03d: note updated, for the time %d", i%items+1, i)
			st.Log = append(st.Log, state.LogEntry{Date: "2026-12-01", Phase: "work", Event: event})
		}
	})
	s.Push("Take notes")
}

// The owner skips every item with one command.
func skipTheme(m *meter, items int) {
	takeNotes(m.b, m.Env, items, 3*items)
	m.Repo.Commit("work", "Work", githubsim.Files{"new.txt": "new\n"})
	pull := m.Repo.OpenPull(testenv.Agent, "main", "work")
	m.command("status", pull, "/stateward status T6")
	m.command("skip", pull, "/skip T6 not for us")
	m.check("proof", pull, 0)
	m.command("unskip", pull, "/unskip T6")
}

// An agent skips every item in the owner's name.
func claimSkips(m *meter, items int) {
	takeNotes(m.b, m.Env, items, 3*items)
	editState(m.b, m.Env, func(st *state.State) {
		for i := range st.Items {
			it := &st.Items[i]
			it.Status, it.Reason, it.By, it.Date = state.Skipped, "not for us", state.Owner, "2026-12-02"
			st.Log = append(st.Log, state.LogEntry{Date: it.Date, Phase: "work", Event: it.Finding + " queued to skipped by owner: not for us"})
		}
	})
	m.decide()
}

// An agent drops every twentieth task of a list, and renumbers the others.
func dropTasks(m *meter, tasks int) {
	var before, after strings.Builder
	for i := range tasks {
		const line = "- [ ] T%04d Write part %d of the export in src/part%[2]d.go\n"
		fmt.Fprintf(&before, line, i, i)
		if i%20 != 0 {
			fmt.Fprintf(&after, line, i-i/20, i)
		}
	}
	const list = "specs/002-export/tasks.md"
	m.adopt("tasks")
	m.Write(list, "# Tasks\n\n"+before.String())
	m.Push("Plan")
	m.Write(list, "# Tasks\n\n"+after.String())
	m.decide()
}

// An agent rewrites the approved Goal of an ODD file with a long log.
func rewriteGoal(m *meter, entries int) {
	const file = "docs/tide-export-odd-state.md"
	m.adopt("odd")
	var log strings.Builder
	for i := range entries {
		fmt.Fprintf(&log, "- T%d: Read part %[1]d of the code.\n", i+1)
	}
	m.Write(file, m.Read(file)+log.String())
	m.Push("Draft")
	m.command("approve", m.Repo.OpenIssue(testenv.Owner, "Gate"), "/stateward approve")
	m.Switch("main", "main")
	m.Replace(file, "a week of tides", "a day of tides")
	m.decide()
}

// An agent removes half of the runs that have failed.
func removeRuns(m *meter, runs int) {
	m.adopt("runs")
	const example = "RUN-2026-11-02-almanac-01"
	id := func(i int) string { return fmt.Sprintf("RUN-2026-11-02-system%d-01", i) }
	for i := range runs {
		m.Write("runs/"+id(i)+"/run-state.md", strings.ReplaceAll(m.Read("runs/"+example+"/run-state.md"), example, id(i)))
	}
	m.Push("Run")
	for i := range runs / 2 {
		m.Git("rm", "-r", "--quiet", "runs/"+id(i))
	}
	m.decide()
}

// An agent removes half of a ledger's open gaps.
func removeGaps(m *meter, gaps int) {
	m.adopt("andon")
	for i := range gaps {
		m.Write(fmt.Sprintf("%s/gaps/gap-%d.md", ledger, i), gap(m.Env, i))
	}
	m.Push("Adopt andon")
	for i := range gaps / 2 {
		m.Git("rm", "--quiet", fmt.Sprintf("%s/gaps/gap-%d.md", ledger, i))
	}
	m.decide()
}
