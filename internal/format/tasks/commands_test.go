package tasks_test

import (
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
	ct "github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format"
	"github.com/stateward/stateward/internal/format/tasks"
)

func TestASkipIsWrittenAsItsToolReadsItAndCanBeTakenBack(t *testing.T) {
	for _, tt := range []struct{ task, file, written string }{
		{"T007", spec, "- [ ] T007 ~~[P] Translate the warning into Welsh~~ (skipped: why)\n"},
		{"export:1.2", change, "\n- 1.2 ~~Quote commas\n      inside a field~~ (skipped: why)\n"},
		{"charts:1", kiro, "- [ ]* 1. Draw the chart\n  - Skipped: why\n  - Use"},
		{"charts:1.1", kiro, "- [ ]* 1.1 Draw the axes\n  - Skipped: why\n"},
		{"charts:1.2", kiro, "- [ ]* 1.2 Test the axes\n  - Skipped: why\n"},
		{"tasks:1", master, "        ],\n        \"metadata\": {\n          \"skipped\": \"why\"\n        }\n"},
		{"tasks:1.1", master, `"status": "cancelled", "metadata": {"skipped": "why"}}`},
		{"mobile/1", master, `"status": "cancelled", "metadata": {"skipped": "why"}}`},
		{"US-002", prd, "  ],\n  \"skippedStories\": [\n    {\n      \"id\": \"US-002\","},
		{`"local clock"`, features, `"passes": false, "skipped": "why"},`},
		{"1-1", sprint, "optional\nskipped_stories:\n  \"1-1\": \"skipped: why\"\n"},
		{"W-1", backlog, "    stage: 9\n    skipped: \"why\"\n  - id: W-2"},
		{`"water the plants"`, "TODO.md", "1. [ ] ~~Water the plants~~ (skipped: why)\n"},
	} {
		t.Run(tt.task, func(t *testing.T) {
			example := everyKind(t)
			if got := after(t, example, say("/skip "+tt.task+" why"))[tt.file]; !strings.Contains(got, tt.written) {
				t.Errorf("want %q in:\n%s", tt.written, got)
			}
			for how, save := range ct.Saved {
				base := after(t, example, write(tt.file, save(example[tt.file])))
				head := base
				for _, comment := range []string{
					"/skip " + tt.task + " ask @mallory, see #1 or <b>\"x\"</b> ~~ [x] \\ (no)\u202e", "/defer " + tt.task + " later", "/undefer " + tt.task,
				} {
					previous := head
					head = after(t, head, say(comment))
					for _, from := range []ct.Files{base, previous} {
						if report := check(t, from, head); uncited(report) != "" || report.Problems != nil {
							t.Errorf("%s: %q leaves %q and %v", how, comment, uncited(report), report.Problems)
						}
					}
				}
				if head[tt.file] != base[tt.file] {
					t.Errorf("%s: it became:\n%s", how, head[tt.file])
				}
			}
		})
	}
}

func TestEveryStoryCanBeSkippedAndComeBack(t *testing.T) {
	base := after(t, ct.Example(t, "tasks"), ct.Replace(prd, "true", "false"))
	head := after(t, base, say("/skip US-002,US-001,US-003 no"), say("/unskip US-003,US-001,US-002"))
	if head[prd] != base[prd] {
		t.Errorf("it became:\n%s", head[prd])
	}
}

func TestReplies(t *testing.T) {
	files := after(t, everyKind(t), ct.Append(config.Path, "  - {preset: ralph, name: bare, files: [bare.json]}\n"),
		write("bare.json", `[{"id": "B-1", "title": "Start", "complete": false}]`))
	for comment, want := range map[string]string{
		"/skip 1-2 no":                "BMAD has no way to say this",
		"/skip T006 no":               "2 of 7 tasks done, 1 skipped, 4 open",
		"/skip charts:1 no":           "1 open subtask",
		"/stateward status":           "`US-003` Remember recent searches",
		"/skip B-1 no":                "bare has no way to say that a task is skipped",
		"/skip 1.2 no":                "/skip export:1.2 no",
		"/skip T001 no":               "is done",
		"/unskip T003":                "neither skipped nor deferred",
		"/skip Welsh is not needed":   "/skip 001-tide-alerts:T007 is not needed",
		"/skip T003, T004 no":         "/skip T003,T004 no",
		"/stateward approve tasks.md": "/stateward approve " + kiro,
	} {
		outcome := apply(t, files, comment)
		got := strings.Join(outcome.Answers, "\n")
		if outcome.Refusal != nil {
			got = outcome.Refusal.Cause + "\n" + strings.Join(outcome.Refusal.Try, "\n")
			for _, line := range outcome.Refusal.Try {
				if refusal := apply(t, files, line).Refusal; refusal != nil {
					t.Errorf("%q offers %q, which is refused: %v", comment, line, refusal)
				}
			}
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: want %q in:\n%s", comment, want, got)
		}
	}
}

func TestOtherFormatsKeepTheirCommands(t *testing.T) {
	for _, c := range format.For(config.Config{}).Commands() {
		if c.Format == tasks.Name {
			t.Errorf("/%s is declared with no configuration", c.Name)
		}
	}
	without := ct.Example(t, "tidepool")
	maps.Copy(without, ct.Example(t, "odd"))
	with := without.With()
	maps.Copy(with, after(t, ct.Example(t, "tasks"), ct.Append(spec, "- [ ] T1 Twin of a theme\n- [ ] 4. Twin of a finding\n")))
	for _, comment := range []string{"/skip T1 no", "/skip F4 no", "/defer 4 no", "/skip F4", "/skip F999 no", "/stateward approve"} {
		want, got := apply(t, without, comment), apply(t, with, comment)
		if !reflect.DeepEqual(got.Refusal, want.Refusal) || !reflect.DeepEqual(got.Changes, want.Changes) {
			t.Errorf("%q: want %v and %v, got %v and %v", comment, want.Changes, want.Refusal, got.Changes, got.Refusal)
		}
	}
	for _, comment := range []string{"/skip T007 no", "/skip 001:T1 no", "/skip 001-tide-alerts:4 no", "/stateward approve " + spec} {
		if got := apply(t, with, comment); got.CommitScope != tasks.Name {
			t.Errorf("%q came to %+v", comment, got)
		}
	}
}

func TestLoosenings(t *testing.T) {
	const kit = "{preset: spec-kit, files: [specs/*/tasks.md]}"
	for edited, want := range map[string]string{
		kit + ", {preset: kiro}": "",
		"{preset: spec-kit}":     "",
		"{preset: spec-kit, frozen: true, files: ['**/specs/*/tasks.md']}": "",
		"{preset: kiro}": "Remove",
		"{preset: spec-kit, files: [specs/001-*/tasks.md]}":                   "Remove",
		"{preset: spec-kit, archive: [specs/001-*/tasks.md]}":                 "may guard less",
		"{preset: spec-kit, statuses: {done: [' ']}}":                         "may guard less",
		"{name: first, files: ['**/001-*/*.md'], reader: json}, " + kit:       "may guard less",
		"{name: first, files: [specs/next/tasks.md], reader: json}, " + kit:   "may guard less",
		kit + ", {name: second, files: [specs/next/tasks.md], reader: json} ": "",
	} {
		files := ct.Example(t, "tasks")
		change := contract.SettingsChange{Before: settingsOf(t, kit), After: settingsOf(t, edited), Base: files, Head: files}
		found, err := tasks.Format{}.Loosenings(t.Context(), change)
		if err != nil || (found == nil) != (want == "") || found != nil && !strings.Contains(found[0].Summary, want) {
			t.Errorf("%s: want %q, got %v and %v", edited, want, found, err)
		}
	}
}

func settingsOf(t *testing.T, entries string) contract.Settings {
	t.Helper()
	settings, err := config.Parse([]byte("tasks: [" + entries + "]"))
	if err != nil {
		t.Fatal(err)
	}
	return settings.SettingsOf(tasks.Name)
}

func TestAFaultyDescriptionNamesItsLine(t *testing.T) {
	for entry, want := range map[string]string{
		"preset: speckit":                     `"spec-kit"`,
		"files: [a.md]":                       `lacks "preset"`,
		"name: mine":                          `lacks "files"`,
		"{preset: kiro, file: [a.md]}":        `did you mean "files"`,
		"{preset: kiro, files: ['a/{b.md']}":  "brace closed",
		"{preset: kiro, files: [../b.md]}":    "without ..",
		"{preset: kiro, skip: {by: erasing}}": `"strike"`,
	} {
		_, faults, err := config.Load(t.Context(), ct.Files{config.Path: "tasks:\n  - preset: bmad\n  - " + entry + "\n"})
		if err != nil || len(faults) != 1 || faults[0].Line != 3 || !strings.Contains(faults[0].Message, want) {
			t.Errorf("%s: want %q on line 3, got %v and %v", entry, want, []contract.Problem(faults), err)
		}
	}
}

func TestAnExcludedListIsNone(t *testing.T) {
	base := after(t, ct.Example(t, "tasks"), ct.Append(config.Path, "exclude: [specs]\n"))
	if report := check(t, base, after(t, base, ct.Move(spec, ""))); report.Decisions != nil || len(report.Documents) != 1 {
		t.Errorf("it found %+v", report)
	}
}
