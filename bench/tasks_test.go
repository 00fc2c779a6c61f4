package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stateward/stateward/internal/format/tasks/list"
	"github.com/stateward/stateward/internal/testenv"
)

// Each of 1,000 commits changes one of ten lists of 200 tasks. It ticks a task, and one commit in ten drops one too.
func BenchmarkTasksHistory(b *testing.B) {
	const commits, lists, tasks = 1000, 10, 200
	var stream strings.Builder
	texts := make([]string, lists)
	for i := range commits {
		n, step := i%lists, i/lists
		switch {
		case step == 0:
			texts[n] = taskLines(tasks, "T%03[1]d Check the gauge number %[1]d each morning, and store its reading in src/gauges/%[1]d.py")
		case step%10 == 0:
			start := strings.LastIndex(texts[n], "- [ ]")
			texts[n] = texts[n][:start]
			fallthrough
		default:
			texts[n] = strings.Replace(texts[n], "[ ]", "[x]", 1)
		}
		fmt.Fprintf(&stream, "commit refs/heads/long\ncommitter Agent <agent@example.com> %d +0000\ndata 4\nWork\n", 1_790_000_000+i)
		fmt.Fprintf(&stream, "M 100644 inline specs/%d/tasks.md\ndata %d\n%s\n", n, len(texts[n]), texts[n])
	}
	s := newStage(b)
	load := s.Command("git", "fast-import")
	load.Stdin = strings.NewReader(stream.String())
	if out, err := load.CombinedOutput(); err != nil {
		b.Fatal(err, string(out))
	}
	s.Git("switch", "long")
	wantLosses(b, s, "I read 1000 commits and 10 task lists. 90 commits gave up or changed 90 open tasks.")
	b.ReportMetric(race(b, in(s, s.Path("stateward"), "tasks", "history"))[0], "ms")
	b.ReportMetric(peak(b, s, s.Path("stateward"), "tasks", "history"), "MB")
}

func wantLosses(b *testing.B, s *testenv.Env, summary string) {
	b.Helper()
	if out := s.Stateward("tasks", "history"); !strings.Contains(out, summary) {
		b.Fatalf("want %q, got:\n%s", summary, out)
	}
}

// taskLines returns a checklist of open tasks. The format takes each one's number.
func taskLines(n int, format string) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "- [ ] "+format+"\n", i)
	}
	return lines.String()
}

// Every task is reworded and has no id, so only the last and slowest pass can match it.
func BenchmarkTasksAllReworded(b *testing.B) {
	checklist, err := list.Preset("checklist")
	if err != nil {
		b.Fatal(err)
	}
	milliseconds := func(n int) float64 {
		before := list.Read(checklist, "TODO.md", []byte(taskLines(n, "Check the old gauge number %d daily")))
		after := list.Read(checklist, "TODO.md", []byte(taskLines(n, "Inspect the old gauge number %d daily")))
		var times []float64
		for range 21 {
			started := time.Now()
			if matched := len(list.Match(before.Tasks, after.Tasks)); matched != n {
				b.Fatalf("%d of %d tasks were matched", matched, n)
			}
			times = append(times, time.Since(started).Seconds()*1000)
		}
		return median(times)
	}
	tenth, full := milliseconds(500), milliseconds(5000)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(full, "ms")
	b.ReportMetric(full/tenth, "times-a-tenth")
}
