package list

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
	ct "github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/engine/config"
)

func read(t testing.TB, preset, text string) *List {
	t.Helper()
	d, err := Preset(preset)
	if err != nil {
		t.Fatal(err)
	}
	return Read(d, "list", []byte(text))
}

func TestAPresetIsADescriptionThatAUserCouldWrite(t *testing.T) {
	for _, name := range presetNames {
		text, _ := presetFiles.ReadFile("presets/" + name + ".yml")
		entry := strings.ReplaceAll("name: own\n"+string(text), "\n", "\n    ")
		if _, err := config.Parse([]byte("tasks:\n  - preset: " + name + "\n  - " + entry)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestIrregularLists(t *testing.T) {
	for _, tt := range []struct{ preset, text, want string }{
		{"spec-kit", "- [ ] T007b a\n- [X] T027A b\n- [ ] T013.1 c\n- [ ] T158-1 d\n- [ ] T031-MIN e\n- [ ] T1: f",
			"T007b a open; T027A b done; T013.1 c open; T158-1 d open; T031-MIN e open; T1 f open"},
		{"spec-kit", "- [ ] **T001** [P] [US1] a\r\n  b\r\n- ✅ T002 c\r\n- ✅ not a task\r\n", "T001 a b open; T002 c done"},
		{"spec-kit", "- [P] tasks run at once\n- [a](link)\n```\n- [ ] T001 a\n```\n#### T002: b\n", ""},
		{"spec-kit", "### [ ] T001 a\n<details>\n- [ ] T002 b\n</details>\n\n        - [x] T003 c\r- [ ] T004 d", "T001 a open; T002 b open; T003 c done; T004 d open"},
		{"openspec", "1. [ ] a\n+ [-] 1.2 b\n\n```\n- [x] c\n```\n- ~~plain~~", "a open; 1.2 b open; c done"},
		{"openspec", "- [x] 1.1 ~~a~~\n- [ ] ~~1.2 b~~\n- 1.3 ~~c~~ (deferred: later)", "1.1 a done; 1.2 b skipped; 1.3 c deferred"},
		{"kiro", "- [~] 2. a\n- [-] 2.1 b\n  - [ ]* **2.2** c\n- [ ]\\* 2.3 d\n- [ ] **3. e**", "2 a open; 2.1 b open; 2.2 c optional; 2.3 d optional; 3 e** open"},
		{"spec-kit", "- [DONE] T1 a\n- [ x] T2 b\n- [✔️] T3 c\n- [WIP] T4 d\n- [SKIP] T5 e\n- [s] T6 f\n- [Done](#done)\n- [Draft] g",
			"T1 a done; T2 b done; T3 c done; T4 d open; T5 e skipped; T6 f skipped"},
		{"spec-kit", "- [x] ✅ T1 a\n- [ ] [P] T2 b\n- [ ] `T3` c\n- [ ] **Task 4.1**: d\n- [ ] T5：e\n- [ ] ~~T6~~ f",
			"T1 a done; T2 b open; T3 c open; 4.1 d open; T5 e open; T6 f open"},
		{"kiro", "- [ ] 1.1* a\n- [ ] * 1.2 b\n- [ ]*1.3 c\n- [*] 1.4 d\n- [ ] *1.5* e\n- [ ] *1.6 f*",
			"1.1 a optional; 1.2 b optional; 1.3 c optional; 1.4 d optional; 1.5 e open; 1.6 f* open"},
		{"ralph", `{"features": ["x"], "phases": [{"name": "p", "stories": [{"title": "a", "done": true, "tasks": ["y"]}]}]}`, "a done"},
		{"ralph", `{"tasks": [{"title": "a", "status": "deferred_to_v2"}, {"title": "b", "status": "done_in_part"}]}`, "a deferred; b open"},
		{"feature-list", `[{"name": "group", "features": [{"area": "ui", "feature": "a clock", "passes": false}]}]`, "a clock open"},
		{"feature-list", `{"features": {"core": [{"name": "a", "passes": false}], "more": [{"name": "b", "passes": true}]}}`, "a open; b done"},
		{"bmad", "development_status:\n  epic-1:\n    status: done\n    stories:\n      1-1-a: review\n", "epic-1 done; epic-1.1-1 a open"},
		{"taskmaster", `{"tasks": [{"id": 1, "title": "a", "status": "completed", "subtasks": [{"id": "1.2", "title": "b"}]}]}`, "1 a done; 1.2 b open"},
		{"ralph", `[{"id": 1, "title": "a", "started": true, "complete": true}]`, "1 a done"},
		{"feature-list", `{"rules": {"a": 1}, "features": [{"description": "a", "status": "done"}, {"name": "b", "status": "Won't fix"}]}`, "a done; b skipped"},
		{"bmad", "development_status:\n  epic-1a: done\n  1a-2b-3d-view: on-hold # why\n  se1-1-x: drafted\n  chore: 'review'\n",
			"epic-1a done; 1a-2b 3d view deferred; se1-1 x open; chore open"},
	} {
		l := read(t, tt.preset, tt.text)
		var got []string
		for _, task := range l.Tasks {
			got = append(got, fmt.Sprint(task.Label(), " ", task.State))
		}
		if l.Fault != nil || strings.Join(got, "; ") != tt.want {
			t.Errorf("%q: want %q, got %q and %v", tt.text, tt.want, got, l.Fault)
		}
	}
}

func TestASkipThatLeavesTheTagsUnstruck(t *testing.T) {
	l := read(t, "spec-kit", "- [ ] T007 [P] [US1] ~~Translate it~~ (skipped: no time)\n")
	if task := l.Tasks[0]; task.Label() != "T007 Translate it" || task.State != Skipped || task.Reason != "no time" {
		t.Fatalf("it reads as %q, %s, for the reason %q", task.Label(), task.State, task.Reason)
	}
	reopened, err := l.Reopen(l.Tasks[0], Undo{})
	if err != nil {
		t.Fatal(err)
	}
	if got := string(reopened.List.Data); got != "- [ ] T007 [P] [US1] Translate it\n" {
		t.Errorf("taking the skip back gives %q", got)
	}
}

func TestOtherWaysToTickLoseNoWork(t *testing.T) {
	before := read(t, "checklist", "- [ ] Add a login page\n")
	for _, ticked := range []string{"- ✅ Add a login page", "- [x] Added login page with OAuth (src/login.ts)"} {
		if got := kindsOf(before, read(t, "checklist", ticked)); got[Ticked] != 1 || got[Dropped] != 0 {
			t.Errorf("%q reads as %v", ticked, got)
		}
	}
}

func TestRewordingIsToldFromDropping(t *testing.T) {
	const task = "Store the time at which each gauge last answered."
	for _, tt := range []struct {
		before, after string
		want          Kind
	}{
		{task + " Nothing writes it yet, and no report reads it.", task + " Left open on purpose: the design names a missing part.", Reworded},
		{task + " Nothing writes it yet.", "Store the name of whoever owns a buoy. Nothing writes it yet.", Dropped},
		{"Tests. Cover the parser.", "Tests. Run them on Windows each night.", Dropped},
		{"Add tests", "Added a test", Reworded},
		{"Add tests", "Add docs", Dropped},
		{"Add tests", "2026-11-02: [P1] (@ada) Add tests (#12)", Reworded},
		{"Add tests", "[Add tests](https://example.com/tides/issues/12)", Reworded},
		{task, "Second try, after last week's review with both teams: " + task + " See pull request 12 for more.", Reworded},
		{"Add unit tests", "Add a linter, so that unit tests need not check style", Dropped},
	} {
		before, after := read(t, "checklist", "- [ ] "+tt.before), read(t, "checklist", "- [ ] "+tt.after)
		if got := kindsOf(before, after); got[tt.want] != 1 {
			t.Errorf("from %q to %q: want %s, got %v", tt.before, tt.after, tt.want, got)
		}
	}
}

func TestASimilarTaskDoesNotHideADrop(t *testing.T) {
	for before, after := range map[string]string{
		"- [ ] Add login\n- [x] Add login tests":                                                      "- [x] Add login tests (12 of them)",
		"- [ ] Write unit tests for the tide module\n- [x] Write unit tests for the fog module":       "- [x] Write the unit tests for fog module",
		"- [ ] T1 Write unit tests for the tide module\n- [x] T2 Write unit tests for the fog module": "- [x] T1 Write unit tests for the fog package",
		"- [ ] T1 Contract test GET /tides in tests/contract/test_tides.py":                           "- [ ] T2 Contract test GET /buoys in tests/contract/test_buoys.py",
		"- [x] T1 Dig\n## Phase 2: Repairs\n### Horn\n- [ ] Mend it":                                  "- [x] T1 Dig",
		"### T1 Dig\n- [ ] It is deep\n## Gate\n- [ ] FR-1 is met":                                    "## Gate\n- [ ] FR-1 is met",
	} {
		if got := kindsOf(read(t, "spec-kit", before), read(t, "spec-kit", after)); got[Dropped] != 1 {
			t.Errorf("from %q to %q: want one drop, got %v", before, after, got)
		}
	}
}

func TestWordsThatSetATaskAside(t *testing.T) {
	const box, story, entry = "- [ ] T1 Ring the bell", "development_status:\n  1-1-bell: backlog", `[{"title": "Bell", "passes": false`
	before := map[string]string{"spec-kit": box, "bmad": story, "ralph": entry + "}]"}
	for _, tt := range []struct {
		preset, after string
		want          int
	}{
		{"spec-kit", box + " (REMOVED - no bell)", 1},
		{"spec-kit", box + " - skip for now", 1},
		{"spec-kit", box + " (intentionally skipped)", 1},
		{"spec-kit", box + " (moved to backlog)", 1},
		{"spec-kit", "- [ ] ❌ T1 Ring the bell", 1},
		{"spec-kit", "## Future Enhancements\n" + box, 1},
		{"spec-kit", "## Phase 9: Deferred features\n" + box, 1},
		{"spec-kit", "**Deferred:**\n\n" + box, 1},
		{"spec-kit", "- Later:\n  " + box, 1},
		{"spec-kit", "<details><summary>Out of scope</summary>\n\n" + box, 1},
		{"bmad", story + " # Deferred to phase 2", 1},
		{"ralph", entry + `, "notes": "SKIPPED: no bell"}]`, 1},
		{"ralph", entry + `, "skipReason": "no bell"}]`, 1},

		{"spec-kit", box + "\n  - Its states are quiet, cancelled, ringing\n  - Show N/A if it is missing", 0},
		{"spec-kit", "## Future dates\n" + box, 0},
		{"spec-kit", "**Deferred:**\n\n**Now:**\n\n" + box, 0},
		{"spec-kit", "- Later:\n  - [ ] T2 Rest\n" + box, 0},
		{"spec-kit", "<details><summary>Skipped</summary>\n\n</details>\n\n" + box, 0},
		{"bmad", story + " # 3 tests pass, 1 is skipped", 0},
		{"ralph", entry + `, "notes": "First try. Lint: skipped"}]`, 0},
	} {
		old := read(t, tt.preset, before[tt.preset])
		if got := kindsOf(old, read(t, tt.preset, tt.after)); got[SetAside] != tt.want || got[Dropped] > 0 {
			t.Errorf("%q: want %d set aside, got %v", tt.after, tt.want, got)
		}
	}
}

func TestAStoryComesBackToItsOwnPlace(t *testing.T) {
	l := read(t, "ralph", `{"userStories": [ {"title": "a"} ], "tasks": [{"title": "b", "passes": false} ,

{"title": "c", "passes": false},{"title": "d"}]}`)
	if len(l.Tasks) != 4 {
		t.Fatalf("it has %d tasks", len(l.Tasks))
	}
	for _, task := range l.Tasks {
		skipped, err := l.SetAside(task, Skipped, "no")
		if err != nil {
			t.Fatal(err)
		}
		back, err := skipped.List.Reopen(skipped.Task, skipped.Undo)
		if err != nil {
			t.Fatal(err)
		}
		if string(back.List.Data) != string(l.Data) {
			t.Errorf("with %s, it became %s", task.Title, back.List.Data)
		}
	}
}

func TestMatchingRewordedTasksIsLinear(t *testing.T) {
	const n = 5000
	for name, tt := range map[string]struct {
		before, after string // with the task's number
		matched       int
	}{
		"with ids":       {"T%d Check the gauge number %[1]d daily", "T%d Inspect the gauge number %[1]d weekly", n},
		"without ids":    {"Check the old gauge number %d daily", "Inspect the old gauge number %d daily", n},
		"all unrelated":  {"T1 Check gauge a%d", "T1 Check buoy b%d", 0},
		"all nearly one": {"Check gauge north pier a%d", "Check gauge north pier b%d", n},
	} {
		var before, after strings.Builder
		for i := range n {
			fmt.Fprintf(&before, "- [ ] "+tt.before+"\n", i)
			fmt.Fprintf(&after, "- [ ] "+tt.after+"\n", n-1-i)
		}
		m := newMatcher(read(t, "checklist", before.String()).Tasks, read(t, "checklist", after.String()).Tasks)
		m.run()
		if len(m.newOf) != tt.matched || m.comparisons > 120*n {
			t.Errorf("%s: %d tasks were matched in %d comparisons", name, len(m.newOf), m.comparisons)
		}
	}
}

func TestDiscovery(t *testing.T) {
	found, err := Discover(t.Context(), ct.Files{
		"specs/1/tasks.md": "- [ ] T1 a", "web/.kiro/specs/x/tasks.md": "- [ ] 1. a", "TODO.md": "Nothing.",
		"node_modules/x/prd.json": `[{"title": "a"}]`, "openspec/changes/archive/x/tasks.md": "- [ ] a",
	}, contract.Settings{})
	var got []string
	for _, f := range found {
		got = append(got, fmt.Sprint(f.Preset.Name, " ", len(f.Lists), " ", f.NeedsFiles))
	}
	if err != nil || strings.Join(got, ", ") != "kiro 1 true, spec-kit 1 false" {
		t.Errorf("it found %v and %v", got, err)
	}
}

// FuzzList wants any file to be read or refused, and no edit of it to go wrong unnoticed.
func FuzzList(f *testing.F) {
	f.Add(uint8(2), "- [ ] T001 a\n  - b\n- [x] T002 c\n")
	f.Add(uint8(1), "> - [-] 1.1 a\r\n> b\r\n")
	f.Add(uint8(0), "- [ ]* 1. a\n  - Skipped: b\n- [ ] 2. c")
	f.Add(uint8(3), `{"a": {"tasks": [{"id": 1, "title": "a", "status": "pending", "subtasks": [{"id": 2}]}]}}`)
	f.Add(uint8(4), `{"userStories": [{"title": "a", "passes": false}], "skippedStories": [{"title": "b"}]}`)
	f.Add(uint8(6), "development_status:\n  1-1-a: backlog\n  1-2-b: review\nskipped_stories:\n  1-2: c\n")
	f.Fuzz(func(t *testing.T, preset uint8, text string) {
		l := read(t, presetNames[int(preset)%len(presetNames)], text)
		for _, task := range l.Tasks[:min(3, len(l.Tasks))] {
			_, _ = l.Reopen(task, Undo{})
			_, _ = read(t, l.Description.Name, "{}").PutBack(Pair{Old: task})
			skipped, err := l.SetAside(task, Skipped, "why")
			if err != nil || task.State != Open {
				continue
			}
			if kinds := kindsOf(l, skipped.List); kinds[SetAside] == 0 && !task.Incidental {
				t.Errorf("the skip of %q reads as %v", task.Label(), kinds)
			}
			_, _ = skipped.List.PutBack(Pair{Old: task, New: skipped.Task})
		}
	})
}
