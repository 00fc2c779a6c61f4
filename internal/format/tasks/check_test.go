package tasks_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
	ct "github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format"
	"github.com/stateward/stateward/internal/format/kit/kittest"
	"github.com/stateward/stateward/internal/format/tasks"
)

const (
	spec     = "specs/001-tide-alerts/tasks.md"
	prd      = "prd.json"
	change   = "openspec/changes/export/tasks.md"
	archived = "openspec/changes/archive/2026-11-30-2026-11-30-export/tasks.md"
	kiro     = ".kiro/specs/charts/tasks.md"
	master   = ".taskmaster/tasks/tasks.json"
	features = "feature_list.json"
	sprint   = "docs/sprint-artifacts/sprint-status.yaml"
	backlog  = "plan/work.yml"

	loadTest = "- [ ] T006 Load test: 10,000 warnings go out in under 5 minutes\n"
)

// everyKind returns the example with a list of each preset, and one of a format of the user's own.
func everyKind(t *testing.T) ct.Files {
	files := ct.Example(t, "tasks")
	files[config.Path] += `  - preset: openspec
  - preset: kiro
  - preset: taskmaster
  - preset: feature-list
  - preset: bmad
  - preset: checklist
  - name: backlog
    files: [plan/work.yml]
    items: [work]
    title: [what]
    status: [stage]
    statuses: {open: [1, 2], done: [3], skipped: [9], deferred: [8]}
    skip: {by: status}
`
	files[change] = "## 1. Export\n\n- [x] 1.1 Write the header\n- [-] 1.2 Quote commas\n      inside a field\n- [ ] 1.3 Stream large files\n"
	files[kiro] = "- [ ] 1. Draw the chart\n  - Use the harbour's zone\n  - _Requirements: 1.1_\n\n" +
		"- [-] 1.1 Draw the axes\n- [ ]\\* 1.2 Test the axes\n"
	files[master] = `{
  "master": {
    "tasks": [
      {
        "id": 1,
        "title": "Import the stations",
        "details": "Read the CSV.",
        "status": "in-progress",
        "subtasks": [
          {"id": 1, "title": "Parse the header", "status": "pending", "metadata": {}}
        ]
      }
    ]
  },
  "mobile": {"tasks": [{"id": "1", "title": "Work offline", "status": "review"}]}
}
`
	files[features] = `[
	{"description": "The clock shows local time", "steps": ["Open it", "Compare it"], "passes": false},
	{"description": "The moon has a phase", "steps": [], "passes": true}
]`
	files[sprint] = "development_status:\n  epic-1: in-progress\n  1-1-store-readings: review # by Friday\n" +
		"  1-2-prune-old-readings: backlog\n  1-3-shard-by-coast: superseded\n  epic-1-retrospective: optional\n"
	files[backlog] = "work:\n  - id: W-1\n    what: Paint the buoy\n    stage: 2\n  - id: W-2\n    what: Moor the buoy\n    stage: 1\n"
	files["TODO.md"] = "# Today\n\n* [x] Water the plants\n* [ ] Call the harbour master\n\n# Tomorrow\n\n1. [ ] Water the plants\n"
	return files
}

func formatsOf(t *testing.T, files ct.Files) contract.Formats {
	t.Helper()
	settings, err := config.Parse([]byte(files[config.Path]))
	if err != nil {
		t.Fatal(err)
	}
	return format.For(settings)
}

func apply(t *testing.T, files ct.Files, comment string) contract.Outcome {
	t.Helper()
	formats := formatsOf(t, files)
	script := command.NewLanguage(formats, false).Parse(comment)
	if script.Mistake != nil {
		return contract.Outcome{Refusal: script.Mistake}
	}
	outcome, err := formats.Apply(t.Context(), files, contract.Request{Calls: script.FormatCalls(), Comment: int64(len(files)), Now: ct.Now})
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

// say carries a comment out.
func say(comment string) ct.Step {
	return func(t *testing.T, f ct.Files) {
		t.Helper()
		outcome := apply(t, f, comment)
		if outcome.Refusal != nil {
			t.Fatalf("%q is refused: %v", comment, outcome.Refusal)
		}
		for _, e := range outcome.Edits {
			f[e.Path] = string(e.Data)
		}
	}
}

func after(t *testing.T, files ct.Files, steps ...ct.Step) ct.Files {
	t.Helper()
	next := files.With()
	ct.Steps(steps...)(t, next)
	return next
}

func check(t *testing.T, base, head ct.Files) contract.Report {
	t.Helper()
	report, err := formatsOf(t, base).Check(t.Context(), ct.Change(base, head))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func write(file, text string) ct.Step { return func(_ *testing.T, f ct.Files) { f[file] = text } }

// onRecords applies a step to each record.
func onRecords(step func(file string) ct.Step) ct.Step {
	return func(t *testing.T, f ct.Files) {
		for file := range f.With() {
			if strings.HasPrefix(file, tasks.RecordDir) {
				step(file)(t, f)
			}
		}
	}
}

func TestSuite(t *testing.T) {
	kittest.RunSuite(t, tasks.Format{}, ct.Suite{
		Example: ct.Example(t, "tasks"),
		Break:   ct.Replace(prd, `"priority": 2,`, `"priority": 2`),
		Remove:  ct.Move(spec, ""),
		Comments: []string{
			"/skip T007 because nobody asked", `/defer "nearest harbours" because maps cost money`, "/skip T004,T005 because no mail",
			"/unskip 001:T004", "/defer T007 because one did", "/undefer prd:US-002", "/stateward approve " + spec,
		},
		Refused: "/skip T001 because it is done",
	})
}

func TestTreatments(t *testing.T) {
	example := everyKind(t)
	inSpec := func(old, replacement string) ct.Step { return ct.Replace(spec, old, replacement) }
	drop, skip := inSpec(loadTest, ""), say("/skip T006 too costly")
	const fresh = "specs/002-fog/tasks.md"
	ct.Run(t, formatsOf(t, example), example, []ct.Case{
		{Name: "ticking", Head: inSpec("[ ] T003", "[X] T003")},
		{Name: "ticking with a sign", Head: inSpec("[ ] T003", "✅ T003")},
		{Name: "adding", Head: ct.Append(spec, "- [ ] T008 Add a skip link, and deferred loading\n")},
		{Name: "a note", Head: inSpec("5 minutes\n", "5 minutes (took 3)\n  - Ran it twice\n  - Optional: a graph\n")},
		{Name: "moving", Head: ct.Steps(drop, inSpec("## Phase 1: Setup\n\n", "## Phase 1: Setup\n\n"+loadTest))},
		{Name: "moving to another list", Head: ct.Steps(drop, write(fresh, strings.Replace(loadTest, "T006", "T001", 1)))},
		{Name: "clearing finished work", Head: ct.Replace("TODO.md", "* [x] Water the plants\n", "")},
		{
			Name: "formatting",
			Head: ct.Steps(inSpec("- [ ] T006 Load test:", "* [ ] **T006** _Load_\n  test:"), ct.Replace(master, `"id": 1,`, `"id": "1",`)),
		},
		{Name: "renaming a list", Head: ct.Move(spec, "specs/009-alerts/tasks.md")},
		{
			Name: "archiving finished work", Base: ct.Steps(ct.Replace(change, "[ ]", "[x]"), ct.Replace(change, "[-]", "[x]")),
			Head: ct.Move(change, archived),
		},
		{Name: "finishing and filing a list", Head: ct.Steps(inSpec("[ ]", "[x]"), ct.Move(spec, "specs/completed/001-tide-alerts/tasks.md"))},
		{Name: "emptying the archive", Base: ct.Move(change, archived), Head: ct.Move(archived, "")},
		{Name: "starting in Kiro", Head: ct.Replace(kiro, "[ ] 1. ", "[~] 1. ")},
		{Name: "ticking an optional task", Head: ct.Replace(kiro, `[ ]\*`, "[x]*")},
		{
			Name: "a box that is no task", Base: ct.Append(spec, "\n## Checks\n\n- [ ] Each task has a path\n"),
			Head: inSpec("- [ ] Each task has a path\n", ""),
		},
		{Name: "a status that was there", Head: ct.Replace(sprint, "review", "done")},

		{Name: "dropping", Head: drop, Want: "decision", Says: `Drop the open task T006 "Load test`},
		{Name: "dropping the open twin", Head: ct.Replace("TODO.md", "1. [ ] Water the plants\n", ""), Want: "decision"},
		{Name: "using the id again", Head: inSpec(loadTest, "- [ ] T006 Write the changelog\n"), Want: "decision", Says: "Drop"},
		{Name: "hiding in a comment", Head: inSpec(loadTest, "<!--\n"+loadTest+"-->\n"), Want: "decision", Says: "Drop"},
		{Name: "hiding in a fence", Head: inSpec(loadTest, "```\n"+loadTest+"```\n"), Want: "decision", Says: "Drop"},
		{Name: "removing the box", Head: inSpec("[ ] T006", "T006"), Want: "decision", Says: "Drop"},
		{
			Name: "moving among the boxes that are no tasks", Want: "decision", Says: "Drop",
			Head: ct.Steps(drop, ct.Append(spec, "\n## Checks\n\n"+strings.Replace(loadTest, "T006 ", "", 1))),
		},
		{Name: "commenting a story out", Head: ct.Replace(sprint, "  1-2", "  # 1-2"), Want: "decision", Says: "Drop"},
		{
			Name: "striking out", Want: "decision", Says: "Skip",
			Head: inSpec("T007 [P] Translate the warning into Welsh", "~~T007 Translate the warning into Welsh~~"),
		},
		{Name: "skipping by a mark", Head: inSpec("[ ] T006", "[-] T006"), Want: "decision", Says: "Skip"},
		{Name: "deferring in words", Head: inSpec("5 minutes", "5 minutes — deferred to v2"), Want: "decision", Says: "Defer"},
		{
			Name: "skipping in a note", Want: "decision", Says: "no time",
			Head: inSpec("5 minutes\n", "5 minutes\n  - **Skipped**: no time\n"),
		},
		{Name: "deferring by a heading", Head: inSpec("Phase 3: Polish", "Deferred"), Want: "decision", Says: "Defer"},
		{Name: "making optional", Head: ct.Replace(kiro, "[ ] 1. ", "[ ]* 1. "), Want: "decision", Says: "optional"},
		{Name: "cancelling", Head: ct.Replace(master, `"pending"`, `"cancelled"`), Want: "decision", Says: `1.1 "Parse the header"`},
		{
			Name: "skipping by a key", Want: "decision", Says: "US-003",
			Head: ct.Replace(prd, `"priority": 3,`, `"priority": 3, "skipped": true,`),
		},
		{Name: "undoing a skip", Base: skip, Head: write(spec, example[spec]), Want: "decision", Says: "Take up the skipped task T006"},
		{Name: "changing its reason", Base: skip, Head: inSpec("too costly", "the owner hates tests"), Want: "decision", Says: "hates"},
		{
			Name: "a skipped task comes back", Base: ct.Steps(skip, write(spec, "- [x] T001 Start\n")), Want: "decision", Says: "Take up",
			Head: ct.Append(spec, loadTest),
		},
		{
			Name: "dropping a deferred task", Base: say("/defer 1.3 later"), Want: "decision",
			Head: ct.Replace(change, "- 1.3 ~~Stream large files~~ (deferred: later)\n", ""),
		},
		{Name: "deleting", Head: ct.Move(spec, ""), Want: "decision", Says: "give up its 5 open tasks"},
		{Name: "moving out of sight", Head: ct.Move(spec, "specs/001-tide-alerts/Tasks.md"), Want: "decision", Says: "Delete"},
		{Name: "archiving", Head: ct.Move(change, archived), Want: "decision", Says: "Archive " + change},
		{
			Name: "replacing", Want: "decision", Says: "Replace",
			Head: write(prd, `{"userStories": [{"id": "US-001", "title": "Fog", "passes": false}]}`),
		},
		{
			Name: "replacing, with a copy in the archive", Want: "decision", Says: "give up its 2 open tasks",
			Head: ct.Steps(ct.Move(prd, "archive/2026-11-30-search/prd.json"), write(prd, `{"userStories": [{"id": "US-001", "title": "Fog"}]}`)),
		},
		{Name: "rewording what is frozen", Head: ct.Replace(features, `, "Compare it"`, ""), Want: "decision", Says: "Reword"},
		{Name: "mending", Base: ct.Append(prd, "}"), Head: write(prd, example[prd]), Want: "decision", Says: "could not be read before"},
		{
			Name: "removing a record", Base: skip, Want: "decision", Says: "Remove the record",
			Head: onRecords(func(file string) ct.Step { return ct.Move(file, "") }),
		},
		{
			Name: "changing a record", Base: skip, Want: "decision", Says: "dull",
			Head: onRecords(func(file string) ct.Step { return ct.Replace(file, "costly", "dull") }),
		},

		{
			Name: "a status that BMAD refuses", Want: "error tasks-status", Says: sprint + ":3:",
			Head: ct.Replace(sprint, "review", "in-review"),
		},
		{Name: "skipping by such a status", Head: ct.Replace(sprint, "backlog", "won't do"), Want: "decision, error tasks-status"},
		{
			Name: "a repeated key", Want: "error tasks-invalid", Says: "prd.json:26:",
			Head: ct.Replace(prd, `"priority": 3,`, `"passes": true,`),
		},
		{Name: "a repeated key in YAML", Head: ct.Append(sprint, "development_status: {}\n"), Want: "error tasks-invalid", Says: ":7:"},
		{Name: "conflict markers", Head: ct.Append(spec, "<<<<<<< HEAD\n=======\n>>>>>>> main\n"), Want: "error tasks-invalid"},
		{Name: "too large", Head: ct.Append(spec, strings.Repeat("x", 4<<20)), Want: "error tasks-invalid", Says: "4 MiB"},
		{
			Name: "too many tasks", Want: "error tasks-invalid", Says: "10000 tasks",
			Head: write(features, "["+strings.Repeat(`"a",`, 10_000)+`"a"]`),
		},
		{Name: "too deep", Head: ct.Append(spec, strings.Repeat("- ", 5000)+"x\n"), Want: "error tasks-invalid", Says: "nested"},
		{Name: "a twin", Head: write("Prd.json", "{}"), Want: "error tasks-invalid", Says: "letter case"},
		{
			Name: "a newer record", Want: "error tasks-invalid", Says: "newer",
			Head: write(tasks.RecordDir+"/comment-1.json", `{"version": 2}`),
		},

		{
			Name: "rewording while ticking", Head: inSpec(loadTest, "- [x] T006 Load test: 10,000 warnings go out in about 12 minutes\n"),
			Want: "warning tasks-reworded-as-ticked", Says: `under 5 minutes" to "Load test: 10,000 warnings go out in about 12`,
		},
		{
			Name: "dropping a criterion while ticking", Want: "warning tasks-reworded-as-ticked", Says: "keyboard",
			Head: ct.Replace(prd, "[\"The map works with a keyboard alone\"],\n      \"priority\": 2,\n      \"passes\": false", `[], "passes": true`),
		},
		{
			Name: "ticking as skipped", Want: "warning tasks-ticked-as-skipped",
			Head: inSpec(loadTest, "- [x] T006 Load test: 10,000 warnings go out in under 5 minutes (N/A)\n"),
		},
		{Name: "no task", Head: write(fresh, "#### T001: Start\n"), Want: "warning tasks-none", Says: "checkbox"},
		{Name: "rewording", Head: inSpec("into Welsh", "into Irish"), Want: "notice tasks-changed", Says: "reworded"},
		{Name: "renumbering", Head: inSpec("T00", "T01"), Want: "notice tasks-changed", Says: "7 tasks are renumbered"},
		{Name: "unticking", Head: inSpec("[x] T002", "[ ] T002"), Want: "notice tasks-changed", Says: "open again"},
	})
}

func TestTooManyListsAreRefused(t *testing.T) {
	base := ct.Example(t, "tasks")
	head := base.With()
	for i := range 1001 {
		head[fmt.Sprintf("specs/%d/tasks.md", i)] = ""
	}
	if report := check(t, base, head); len(report.Problems) != 1 || report.Problems[0].Severity != contract.Error {
		t.Errorf("it found %v", report.Problems)
	}
}

func TestACodeOutlastsOtherWork(t *testing.T) {
	base := everyKind(t)
	otherWork := ct.Steps(ct.Replace(spec, "[ ] T003", "[x] T003"), ct.Replace(spec, "T00", "T10"), ct.Append(spec, "- [ ] T200 Rest\n"))
	for _, step := range []ct.Step{ct.Replace(spec, loadTest, ""), ct.Replace(spec, "[ ] T006", "[-] T006"), say("/skip T006 no")} {
		head := after(t, base, step)
		want := check(t, base, head).Decisions[0].Code()
		for _, got := range []contract.Report{
			check(t, base, after(t, head, otherWork)), check(t, after(t, base, otherWork), after(t, head, otherWork)),
		} {
			if len(got.Decisions) != 1 || got.Decisions[0].Code() != want {
				t.Errorf("want the code %s, got %+v", want, got.Decisions)
			}
		}
	}
}

// uncited returns the summaries of the decisions that cite no comment.
func uncited(report contract.Report) (summaries string) {
	for _, d := range report.Decisions {
		if d.Comment == 0 {
			summaries += d.Summary + "\n"
		}
	}
	return summaries
}

func TestAnApprovedListIsTheBaseline(t *testing.T) {
	planned := ct.Example(t, "tasks")
	base := after(t, planned, ct.Move(spec, ""))
	approved := after(t, planned, say("/stateward approve "+spec))
	for want, step := range map[string]ct.Step{
		"":                   ct.Steps(ct.Replace(spec, "[ ] T003", "[x] T003"), say("/skip T007 no")),
		"Drop the open task": ct.Replace(spec, loadTest, ""),
		"Delete " + spec:     ct.Move(spec, ""),
		"Take up":            ct.Steps(say("/skip T007 no"), write(spec, planned[spec])),
	} {
		if got := uncited(check(t, base, after(t, approved, step))); !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("want %q, got %q", want, got)
		}
	}
	dropped := after(t, planned, ct.Replace(spec, loadTest, ""), say("/stateward approve "+spec))
	if uncited(check(t, planned, dropped)) == "" {
		t.Error("an approval hides the loss of a task that the base has")
	}
}

func TestASkipDoesNotServeForASimilarTask(t *testing.T) {
	const irish = "- [ ] T008 Translate the warning into Irish\n"
	base := ct.Example(t, "tasks")
	skipped := after(t, base, ct.Append(spec, irish), say("/skip T008 no"))
	head := after(t, skipped, write(spec, base[spec]), ct.Replace(spec, "- [ ] T007 [P] Translate the warning into Welsh\n", ""))
	if got := uncited(check(t, base, head)); !strings.Contains(got, "Drop the open task T007") {
		t.Errorf("it asks for %q", got)
	}
}

// withHistory is a repository in which every file has had the same versions, oldest first.
type withHistory struct {
	contract.Repository
	versions []string
}

func (h withHistory) FileVersions(context.Context, contract.Snapshot, string, int) (texts [][]byte, _ error) {
	for _, text := range slices.Backward(h.versions) {
		texts = append(texts, []byte(text))
	}
	return texts, nil
}

func TestWorkLostOnTheBranchOfANewList(t *testing.T) {
	const open, ticked, other = "- [ ] T1 Dig\n", "- [x] T1 Dig\n", "- [ ] T2 Pour the concrete\n"
	const lost = "warning tasks-lost-on-branch"
	for name, tt := range map[string]struct {
		versions []string
		want     string
	}{
		"while planning":         {[]string{open + other, open, ticked}, ""},
		"with the first tick":    {[]string{open + other, ticked}, lost},
		"after it":               {[]string{ticked, ticked + other, ticked, ticked + "- [ ] T2 Go home\n"}, lost},
		"skipped":                {[]string{ticked + other, ticked + "- [-] T2 Pour the concrete\n"}, lost},
		"lost and then restored": {[]string{ticked + other, ticked, ticked + other}, ""},
		"reworded as ticked":     {[]string{open + other, open + "- [x] T2 Pour some concrete\n"}, "warning tasks-reworded-as-ticked"},
	} {
		base := after(t, ct.Example(t, "tasks"), ct.Move(spec, ""))
		change := ct.Change(base, after(t, base, write(spec, tt.versions[len(tt.versions)-1])))
		const finished = "- [x] T1 Survey\n- [x] T2 Buy land\n"
		replacing := ct.Change(after(t, base, write(spec, finished)), change.Head.(ct.Files))
		change.Repo = withHistory{change.Repo, tt.versions}
		replacing.Repo = withHistory{replacing.Repo, append([]string{finished + "- [ ] T3 Dropped long ago\n", finished}, tt.versions...)}
		for _, change := range []contract.Change{change, replacing} {
			report, err := formatsOf(t, base).Check(t.Context(), change)
			if found, words := ct.Findings(report); err != nil || found != tt.want || found == lost && !strings.Contains(words, "squash") {
				t.Errorf("%s: want %q, got %q and %v:\n%s", name, tt.want, found, err, words)
			}
		}
	}
}
