package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// The calls have nothing to do with stateward, in a repository that has a state and guards task lists.
func BenchmarkHook(b *testing.B) {
	s := newStage(b)
	s.Write(".github/stateward.yml", "tasks:\n  - preset: spec-kit\n  - preset: checklist\n")
	call := func(tool, input string) program {
		event := fmt.Sprintf(`{"hook_event_name": "PreToolUse", "cwd": %q, "tool_name": %q, "tool_input": %s}`, s.Clone, tool, input)
		return func() *exec.Cmd {
			cmd := s.Command(s.Path("stateward"), "hook")
			cmd.Stdin = strings.NewReader(event)
			return cmd
		}
	}
	programs := []program{
		in(s, s.Path("stateward"), "--version"),
		call("Bash", `{"command": "make test 2>/dev/null | tail -20 && git commit -am \"$(cat <<EOF\nRound heights\nEOF\n)\""}`),
		call("Edit", `{"file_path": "tidepool/tides.py", "old_string": "def", "new_string": "async def", "replace_all": true}`),
		call("mcp__github__add_issue_comment", `{"issue_number": 7, "body": "The tests in tests/ pass."}`),
	}
	ms := race(b, programs...)
	for i, name := range []string{"start", "bash", "edit", "comment"} {
		b.ReportMetric(ms[i], name+"-ms")
		b.ReportMetric(processorTime(b, programs[i]), name+"-cpu-ms")
	}
}

// processorTime returns the median of a program's user and system time in milliseconds, which other load hardly changes.
func processorTime(b *testing.B, p program) float64 {
	b.Helper()
	times := make([]float64, 21)
	for i := range times {
		cmd := p()
		if err := cmd.Run(); err != nil {
			b.Fatalf("%s: %v", cmd, err)
		}
		times[i] = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds() * 1000
	}
	return median(times)
}
