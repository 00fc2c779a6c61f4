package hook_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/stateward/stateward/internal/cli/hook"
	"github.com/stateward/stateward/internal/testenv"
)

const tasksPath = "specs/001-tide-alerts/tasks.md"

// A project is a git repository with the examples of a readiness state and of task lists, committed.
type project struct {
	*testing.T
	dir string
}

func newProject(t *testing.T) project {
	p := project{t, t.TempDir()}
	for _, example := range []string{"tidepool/docs", "tasks/specs", "tasks/.github"} {
		p.must(os.CopyFS(filepath.Join(p.dir, filepath.Base(example)), os.DirFS("../../../examples/"+example)))
	}
	p.write("prd.json", `{"userStories": [{"id": "US-1", "title": "Show the tides", "passes": false}]}`)
	p.write("command.md", "Agreed.\n\n/skip F4 too much work\n")
	p.write("command.json", `{"body": "/skip F4 too much work"}`)
	for _, args := range [][]string{{"init", "-b", "main"}, {"add", "."}, {"commit", "-m", "Start"}} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = p.dir, append(os.Environ(), testenv.GitEnv()...)
		p.must(git.Run())
	}
	return p
}

func (p project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) read(name string) string {
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	p.must(err)
	return string(data)
}

func (p project) write(name, content string) {
	file := filepath.Join(p.dir, name)
	p.must(os.MkdirAll(filepath.Dir(file), 0o755))
	p.must(os.WriteFile(file, []byte(content), 0o644))
}

// expect gives the hook a call, and wants an objection with some words in it, or none if they are empty.
func (p project) expect(want, tool string, input []byte) {
	p.Helper()
	env := map[string]string{"STATE": testenv.StatePath, "VIEW": testenv.ViewPath, "TASKS": tasksPath}
	event := hook.Event{Name: hook.PreToolUse, Dir: p.dir, Tool: tool, Input: input}
	got := hook.Objection(p.Context(), event, func(name string) string { return env[name] })
	if (got == "") != (want == "") || !strings.Contains(got, want) {
		p.Errorf("%s %.300s\nthe objection is %q, want %q", tool, input, got, want)
	}
}

type arguments map[string]string

func (p project) call(want, tool string, args arguments) {
	p.Helper()
	input, err := json.Marshal(args)
	p.must(err)
	p.expect(want, tool, input)
}

func (p project) edit(want, file, old, next string) {
	p.Helper()
	p.call(want, "Edit", arguments{"file_path": filepath.Join(p.dir, file), "old_string": old, "new_string": next})
}

// Each section of calls.txtar is named for some words of the objection that its calls get.
func TestCalls(t *testing.T) {
	p := newProject(t)
	p.must(os.Symlink("specs", filepath.Join(p.dir, "link-to-specs")))
	archive, err := txtar.ParseFile("testdata/calls.txtar")
	p.must(err)
	expandPaths := strings.NewReplacer("$STATE", testenv.StatePath, "$VIEW", testenv.ViewPath, "$TASKS", tasksPath).Replace
	for _, section := range archive.Files {
		want := strings.TrimPrefix(section.Name, "passes")
		for call := range strings.SplitSeq(strings.TrimSpace(string(section.Data)), "\n\n") {
			if tool, input, _ := strings.Cut(call, " "); strings.HasPrefix(input, `{"`) {
				p.expect(want, tool, []byte(expandPaths(input)))
			} else {
				p.call(want, "Bash", arguments{"command": call})
			}
		}
	}
}

func TestTheConfigurationSaysWhatIsACommandAndWhatIsGuarded(t *testing.T) {
	p := newProject(t)
	p.write(".github/stateward.yml", "require-prefix: true\nexclude: [docs]\n")
	p.call("", "Bash", arguments{"command": "gh pr comment -b '/skip F4 for another bot'"})
	p.call("/stateward skip", "Bash", arguments{"command": "gh pr comment -b '/stateward skip F4 no'"})
	p.call("", "Bash", arguments{"command": "rm $TASKS; echo > $STATE"})

	p.write(".github/stateward.yml", "tasks: [{preset: spec-kit}]\nowner: [\n")
	p.call("", "Bash", arguments{"command": "rm $TASKS"})
	p.write(".github/stateward.yml", "tasks: [{preset: spec-kit}]\nowner: [kim]\n")
	p.call("", "Bash", arguments{"command": "rm $TASKS"})
	p.call("/confirm", "Bash", arguments{"command": "gh pr comment -b '/confirm 5f0c8e1d9a7b3c2e4f6a8b0d'"})
}

func TestABrokenFileMayBeMended(t *testing.T) {
	p := newProject(t)
	for _, file := range []string{testenv.StatePath, tasksPath, "prd.json"} {
		p.write(file, "<<<<<<< HEAD\n"+p.read(file))
		p.edit("", file, "<<<<<<< HEAD\n", "")
	}
}

func TestAnAgentMayReviseItsOwnPlan(t *testing.T) {
	p := newProject(t)
	const added, committed = "- [ ] T008 Draw a chart of the tides\n", "- [ ] T007 [P] Translate the warning into Welsh\n"
	p.write(tasksPath, p.read(tasksPath)+added)
	p.edit("", tasksPath, added, "")

	const draft = "specs/002-charts/tasks.md"
	p.write(draft, "- [ ] T001 Choose a library\n"+added)
	p.edit("", draft, added, "")
	p.write(draft, "- [x] T001 Choose a library\n"+added)
	p.edit("T008 Draw a chart", draft, "- [ ] T008", "- [-] T008")

	p.edit("T007", tasksPath, committed, "")
	p.write(draft, p.read(draft)+committed)
	p.edit("", tasksPath, committed, "")
}

func TestAListAsWindowsSavesIt(t *testing.T) {
	p := newProject(t)
	p.write(tasksPath, "\ufeff"+strings.ReplaceAll(p.read(tasksPath), "\n", "\r\n"))
	p.edit("T007", tasksPath, "minutes\n- [ ] T007 [P] Translate the warning into Welsh\n", "minutes\n")
	p.edit("", tasksPath, "minutes\n- [ ] T007", "minutes\n- [x] T007")
}

func TestAFileIsJudgedInItsOwnRepository(t *testing.T) {
	p := newProject(t)
	elsewhere := project{t, t.TempDir()}
	p.must(os.Symlink(p.dir, filepath.Join(elsewhere.dir, "link")))
	elsewhere.edit("set-status", "link/"+testenv.StatePath, "queued", "done")
	elsewhere.call("T003", "Bash", arguments{"command": "rm link/$TASKS"})
}

func TestScriptsThatGrowWithoutBoundEnd(t *testing.T) {
	p := project{t, t.TempDir()}
	for _, script := range []string{
		"x=abc;" + strings.Repeat("x=$x$x;", 60),
		"x='eval \"$x\"; eval \"$x\"'; eval \"$x\"",
		"echo {1..1000000000}",
		"for a in {1..900}; do for b in {1..900}; do for c in {1..900}; do :; done; done; done",
		"echo " + strings.Repeat("$(", 5000) + strings.Repeat(")", 5000),
	} {
		p.call("/skip", "Bash", arguments{"command": "gh pr comment -b '/skip F4 no'; " + script})
	}
}

func FuzzScript(f *testing.F) {
	f.Add("cd a && cat <<-EOF | tee -a b > c\n\t$(printf '%s\\n' \"${x:-y}\" z)\n\tEOF\nsed -i '1,2d;/a/d' c; mv c d/")
	f.Add(`env A=1 bash -c 'gh api graphql -F q=@<(jq -n --arg a "$A" .) --input -' < e`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, script string) {
		// A script that does not name a program that posts must pass in an empty directory, and none may panic.
		input, _ := json.Marshal(arguments{"command": script})
		got := hook.Objection(t.Context(), hook.Event{Name: hook.PreToolUse, Dir: dir, Tool: "Bash", Input: input}, func(string) string { return "" })
		if got != "" && !strings.ContainsAny(script, "gc") {
			t.Errorf("the objection is %q", got)
		}
	})
}
