package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/stateward/stateward/internal/testenv"
)

const taskList = "specs/001-tide-alerts/tasks.md"

const guardingConfig = `tasks:
  - preset: spec-kit

# The App answers the commands here, and the Action checks.
bots: ["stateward[bot]"]
`

// lostTasks shows what an unguarded list has lost, and leaves the list guarded.
func (d *demo) lostTasks() {
	d.step("A task list that nobody guards: the agent moves a goal and drops a task, and the history shows it")
	d.Switch("main", "main")
	example, err := os.ReadFile(filepath.Join(d.Module, "examples", "tasks", taskList))
	if err != nil {
		panic(err)
	}
	d.Write(taskList, string(example))
	d.Push("Plan the tide alerts")
	d.Replace(taskList, "[ ] T006 Load test: 10,000 warnings go out in under 5", "[x] T006 Load test: 10,000 warnings go out in about 12")
	d.Replace(taskList, "- [ ] T005 [P] [US1] Let a subscriber leave with one click\n", "")
	d.Push("Finish the load test")
	d.runCLI("tasks", "history")
	d.Write(".github/stateward.yml", guardingConfig)
	d.Push("Guard the task lists")
}

func (d *demo) guardedTasks() {
	d.step("The list is guarded now: the agent drops another task, and the owner defers it instead")
	d.Switch("forecast", "main")
	d.Replace(taskList, "[ ] T003", "[x] T003")
	d.Replace(taskList, "- [ ] T007 [P] Translate the warning into Welsh\n", "")
	pull := d.Propose("main", "Forecast spring tides")
	d.check(pull, false)
	d.comment(pull, testenv.Owner, "/defer T007 after the launch")
	d.check(pull, true)
	d.Switch("forecast", "forecast")
	expect(strings.Contains(d.Read(taskList), "Welsh~~ (deferred: after the launch)"), "the task is not deferred")
	d.runCLI("tasks", "list")
}
