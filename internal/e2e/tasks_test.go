package e2e

import (
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
)

func TestATaskListIsGuarded(t *testing.T) {
	const (
		spec, fresh = "specs/001-tide-alerts/tasks.md", "specs/002-fog/tasks.md"
		loadTest    = "- [ ] T006 Load test: 10,000 warnings go out in under 5 minutes\n"
		horn        = "- [ ] T002 Sound the horn\n"
	)
	w := newWorld(t)
	w.adopt("tasks")
	w.watch(false)
	wantText(t, w.dashboard().Read().Body, "001-tide-alerts:T007", "Translate the warning into Welsh")
	w.Switch("work", "main")
	w.Write(fresh, "- [ ] T001 Measure the fog\n"+horn)
	w.Push("Plan")
	w.Write(fresh, "- [x] T001 Measure the fog\n")
	w.Replace(spec, "[ ] T003", "[x] T003")
	w.Replace(spec, "- [ ] T007 [P] Translate the warning into Welsh\n", "")
	pull := w.Propose("main", "Work")
	wantText(t, w.Try("check", "--base", "main").Stdout, "Sound the horn", "Translate the warning into Welsh")
	result := w.Check(pull)
	wantFail(t, result, "decision-unproven")
	wantText(t, result.Log, "tasks-lost-on-branch", "Sound the horn")
	wantText(t, result.Summary, "Drop this open task", "Translate the warning into Welsh", "Newly finished")
	w.sayWith("done", pull, confirmLine(t, result.Summary))

	// The owner's own skip takes the place of a drop. Two more changes of the agent's are turned down.
	w.Replace(spec, loadTest, "")
	w.Replace(spec, "[ ] T004", "[-] T004")
	w.Replace("prd.json", `"priority": 3,`, `"priority": 3, "skipped": "the owner said so",`)
	w.Push("Cut corners")
	_, reply := w.say(pull, testenv.Owner, "/skip T006 we have 40 subscribers\n/stateward approve "+fresh)
	wantText(t, reply, "3 of 6 tasks done", "What is open")
	w.say(pull, testenv.Owner, "/reject T004,US-003")
	wantPass(t, w.Check(pull))
	w.Switch("work", "work")
	wantText(t, w.Read(spec), "[x] T003", "[ ] T004", "in under 5 minutes~~ (skipped: we have 40 subscribers)")
	if strings.Contains(w.Read("prd.json"), "skipped") {
		t.Error("the rejected skip is still there")
	}

	// A record proves only what our reply vouches for.
	record := w.Git("ls-files", ".stateward/decisions")
	w.Replace(record, "Load test: 10,000 warnings go out in under 5 minutes", "Let a subscriber leave with one click")
	w.Push("Forge")
	wantFail(t, w.Check(pull), "decision-lost", "decision-unproven")
}

// A task with no id has a handle that nobody would guess, so its title must do, even once the task is gone.
func TestADroppedTaskIsNamedByItsTitle(t *testing.T) {
	w := newWorld(t)
	w.configure("tasks:\n  - preset: checklist\n")
	w.Switch("main", "main")
	w.Write("TODO.md", "- [ ] Add a login page\n- [ ] Translate it into Welsh\n- [ ] Translate it into Breton\n- [ ] Water the plants\n")
	w.Push("Plan")
	w.Switch("work", "main")
	w.Write("TODO.md", "- [x] Add a login page\n- [ ] Water the plants\n")
	pull := w.Propose("main", "Work")

	for _, unclear := range []string{`/reject "translate it"`, `/defer "translate it" later`} {
		_, reply := w.say(pull, testenv.Owner, unclear)
		wantText(t, reply, "outcome=refused", "say which")
	}
	w.sayWith("done", pull, `/defer "into Welsh" after the launch`)
	w.sayWith("done", pull, `/reject “into Breton”: we promised that`)
	wantPass(t, w.Check(pull))
	w.Switch("work", "work")
	wantText(t, w.Read("TODO.md"), "[x] Add", "~~Translate it into Welsh~~ (deferred: after the launch)", "- [ ] Translate it into Breton\n")
}
