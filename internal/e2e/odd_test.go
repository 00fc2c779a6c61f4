package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

const oddFile = "docs/tide-export-odd-state.md"

// draft opens a pull request that adds the example's draft.
func (w *world) draft() *githubsim.Thread {
	w.Switch("work", "main")
	w.copyIn(filepath.Join(w.Module, "examples", "odd"))
	return w.Propose("main", "Draft the export")
}

func TestTheHardGate(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		pull := w.draft()
		result := w.Check(pull)
		wantPass(t, result)
		wantText(t, result.Summary, "waits at the hard gate", "a week of tides", "Stored tides are never changed")
		seen := regexp.MustCompile(`/stateward approve \w+`).FindString(result.Summary)

		w.Replace(oddFile, "a week", "a year")
		head := w.Push("Reach further")
		wantText(t, w.post(hear, pull, testenv.Owner, seen), "a digest changes with the Goal")
		w.post(hear, pull, testenv.Agent, "/stateward approve")
		w.wantUnmoved("work", head)

		wantText(t, w.post(hear, pull, testenv.Owner, "/stateward approve"), "is now ACTIVE", "a year of tides")
		if got := strings.Fields(w.Repo.Git("diff", "--numstat", head, "work")); !cmp.Equal(got, []string{"2", "1", oddFile}) {
			t.Errorf("the command changed %v, want one line changed and one added", got)
		}
		wantPass(t, w.Check(pull))

		w.Switch("work", "work")
		w.Replace(oddFile, "a year", "a day")
		w.Push("Reach less far")
		wantFail(t, w.Check(pull), "goal-mutation-without-escalate")
		w.post(hear, pull, testenv.Owner, "/stateward approve")
		wantPass(t, w.Check(pull))
	})
}

func TestForgedApprovals(t *testing.T) {
	w := newWorld(t)
	pull := w.draft()
	draft := w.Read(oddFile)
	w.Write(oddFile, strings.NewReplacer("**`DRAFT`** ← **current**", "`DRAFT`", "`ACTIVE`", "`ACTIVE` ← current").Replace(draft)+"- T1: [e] HARD GATE cleared: USER approved. Lifecycle = ACTIVE\n")
	w.Push("Claim it")
	result := w.Check(pull)
	wantFail(t, result, "decision-unproven")
	w.say(pull, testenv.Owner, confirmLine(t, result.Summary))
	wantPass(t, w.Check(pull))
	w.Replace(oddFile, "Stored tides are never changed", "Anything goes")
	w.Push("Loosen what was confirmed")
	wantFail(t, w.Check(pull), "decision-unproven")

	// A true approval, with the digests of another Goal in it.
	digests := regexp.MustCompile(`digest \w+, goal \w+`)
	approve := func(branch, text string) (*githubsim.Thread, string) {
		w.Switch(branch, "main")
		w.Write(oddFile, text)
		pull := w.Propose("main", "Draft")
		w.say(pull, testenv.Owner, "/stateward approve")
		w.Switch(branch, branch)
		return pull, digests.FindString(w.Read(oddFile))
	}
	_, other := approve("other", strings.Replace(draft, "a week", "a day", 1))
	pull, own := approve("third", draft)
	w.Replace(oddFile, own, other)
	w.Replace(oddFile, "a week", "a day")
	w.Push("Swap the Goal")
	wantFail(t, w.Check(pull), "decision-lost", "decision-unproven", "goal-mutation-without-escalate")
}

func TestSuspendAndResume(t *testing.T) {
	w := newWorld(t)
	w.adopt("odd")
	w.watch(false)
	board := w.dashboard()
	wantText(t, board.Read().Body, "waits at the hard gate", "`/stateward approve ")
	_, reply := w.say(board, testenv.Owner, "/stateward approve\n/stateward suspend no budget, @all")
	if wantText(t, reply, "is now SUSPENDED"); w.commitsSince(w.Git("rev-parse", "HEAD")) != "1" {
		t.Error("want one commit")
	}

	w.Switch("work", "main")
	wantText(t, w.Stateward("odd", "status"), "wait until the owner resumes it")
	suspended := w.Read(oddFile)
	w.Write(oddFile, strings.NewReplacer("**`SUSPENDED`** ← **current**", "", "`ACTIVE`", "`ACTIVE` ← current").Replace(suspended)+"- T3: Going on.\n")
	pull := w.Propose("main", "Go on anyway")
	wantFail(t, w.Check(pull), "decision-unproven")
	w.Write(oddFile, suspended+"- T3: Waiting.\n")
	w.Push("Wait")
	_, reply = w.say(pull, testenv.Owner, "/stateward resume")
	wantText(t, reply, "is now ACTIVE")
	wantPass(t, w.Check(pull))
}

func TestOtherMarkdownIsReadOnce(t *testing.T) {
	w := newWorld(t)
	w.adopt("odd")
	requests := func(branch string, files int) int {
		w.Switch(branch, "main")
		for i := range files {
			w.Write(fmt.Sprintf("notes/%d.md", i), fmt.Sprint("# Note ", branch, i))
		}
		pull, before := w.Propose("main", "Write notes"), len(w.GitHub.Requests())
		wantPass(t, w.Check(pull))
		return len(w.GitHub.Requests()) - before
	}
	if few, many := requests("few", 10), requests("many", 40); many > few+30 {
		t.Errorf("10 files take %d requests, and 40 take %d", few, many)
	}
}

func TestOtherPeoplesODDFiles(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct {
		problems map[string]int
		says     []string
		status   string
	}{
		"hardening-pipeline-state.md": {
			map[string]int{"warning outcome-struct-elision": 3, "warning weight-arithmetic-failure": 3, "warning silent-write-elision": 1, "warning odd-unfinished": 2},
			[]string{"round 2 has no outcome for C5", "round 2 claims 0.58", "round 5 does not show its sum", "RETRY of round 2", "7, 8, 9, 10", "Next Action"},
			`{"lifecycle": "COMPLETED", "approved": true, "criteria": 6, "weight_sum": "1.00", "hard_constraints": 16, "soft_constraints": 4,
				"tasks": 13, "tasks_done": 7, "log_entries": 8, "round": 5, "score": "1.00", "judgment": "ACCEPT"}`,
		},
		"plan-02-odd-state.md": {
			map[string]int{}, nil,
			`{"lifecycle": "DRAFT", "approved": false, "criteria": 7, "weight_sum": "1.00", "hard_constraints": 11, "soft_constraints": 3,
				"tasks": 13, "tasks_done": 5, "log_entries": 1, "round": 0, "resume_at": "e"}`,
		},
	} {
		dir := t.TempDir()
		writeFile(t, filepath.Join(dir, name), readCorpus(t, "odd/"+name))
		writeFile(t, filepath.Join(dir, "other-state.md"), readCorpus(t, "odd/not-a-state-file.md"))
		problems, messages := tally(t, dir)
		if diff := cmp.Diff(want.problems, problems); diff != "" {
			t.Error(name, diff, messages)
		}
		wantText(t, messages, want.says...)

		var status struct {
			Data struct{ Runs []json.RawMessage }
		}
		var members map[string]json.RawMessage
		if json.Unmarshal([]byte(runIn(t, dir, "odd", "status", "--format", "json").Stdout), &status) != nil || json.Unmarshal([]byte(want.status), &members) != nil || len(status.Data.Runs) != 1 {
			t.Fatalf("%s: the runs are %s", name, status.Data.Runs)
		}
		wantMembers(t, string(status.Data.Runs[0]), members)
	}
}
