package e2e

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
)

// shell runs a script in the clone with the given search path and input, and returns its exit code and all that it printed.
func (w *world) shell(path, script, input string) (int, string) {
	cmd := w.Command("sh", "-ec", script)
	cmd.Env, cmd.Stdin = append(cmd.Env, "PATH="+path), strings.NewReader(input)
	output, _ := cmd.CombinedOutput()
	return cmd.ProcessState.ExitCode(), string(output)
}

func pathWithPrograms() string {
	return programs.Dir + string(os.PathListSeparator) + os.Getenv("PATH")
}

func TestEveryCommandInTheSkillRuns(t *testing.T) {
	w := newWorld(t)
	w.adopt("tasks")
	w.Stateward("setup", "--agents")
	w.Push("Set stateward up")
	w.Switch("work", "main")
	skill := w.Read(".agents/skills/stateward/SKILL.md")
	wantText(t, skill, "---\nname: stateward\ndescription: ")

	var ran []string
	for _, m := range regexp.MustCompile("(?s)```sh\n(.*?)```|`(stateward\\s[^`]*)`").FindAllStringSubmatch(skill, -1) {
		script := m[1] + m[2]
		if code, output := w.shell(pathWithPrograms(), script, ""); code != 0 {
			t.Errorf("%s exits with %d:\n%s", script, code, output)
		}
		ran = append(ran, script)
	}
	wantText(t, strings.Join(ran, "\n"), "stateward next", "stateward set-status", "stateward check", "stateward ask", "stateward resolve")

	// The skill says that the check fails for the decision which it ends by recording.
	if out := w.Try("check", "--fail-on", "decision"); out.Code != 2 {
		t.Errorf("%+v", out)
	}
}

func TestTheInstalledHooksBlockNothingWithoutTheProgram(t *testing.T) {
	w := newWorld(t)
	w.Stateward("setup", "--agents")
	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	w.must(json.Unmarshal([]byte(w.Read(".claude/settings.json")), &settings))
	const call = `"tool_name": "Bash", "tool_input": {"command": "gh pr comment -b '/skip F2 no'"}`
	for _, tt := range []struct {
		event, path, output string
		code                int
	}{
		{"PreToolUse", pathWithPrograms(), "/skip", 2},
		{"PreToolUse", t.TempDir(), "", 0},
		{"SessionStart", pathWithPrograms(), "Next: ", 0},
		{"SessionStart", t.TempDir(), "not found", 127},
	} {
		code, output := w.shell(tt.path, settings.Hooks[tt.event][0].Hooks[0].Command, `{"hook_event_name": "`+tt.event+`", `+call+`}`)
		if code != tt.code || !strings.Contains(output, tt.output) || tt.output == "" && output != "" {
			t.Errorf("%+v: exit code %d:\n%s", tt, code, output)
		}
	}
}
