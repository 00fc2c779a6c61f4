package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/state"
)

const reportNotes = "docs/agentic-readiness-report/tidepool-first-audit-20261102T100000Z.md"

// TestRules makes one change at a time, and wants the same problems from the
// Action, which reads through the API, and from the CLI, which reads through git.
func TestRules(t *testing.T) {
	t.Parallel()
	replace := func(old, replacement string) func(*world) {
		return func(w *world) { w.Replace(testenv.StatePath, old, replacement) }
	}
	edit := func(change func(*state.State)) func(*world) { return func(w *world) { w.edit(change) } }
	tests := []struct {
		name   string
		before func(*world) // on main
		change func(*world)
		want   []string // "severity rule", sorted; notices about drift aside
		line   string   // a part of the line that the first problem points at
		says   string   // a part of its message
	}{
		{name: "queued to done in one pull request", change: func(w *world) {
			w.Write(".python-version", "3.13\n")
			w.Stateward("set-status", "F3", "in_progress")
			w.Stateward("set-status", "F3", "done", "--verification-command", "true", "--verification-result", "ok")
			w.Stateward("theme", "T2", "--status", "pr_open", "--branch", "work", "--pr", "1")
		}},
		{name: "log text of unknown shape", change: edit(func(s *state.State) { s.Log = append(s.Log, logEntry("F-003 looks hard")) })},
		{name: "entries about different items interleave", change: edit(func(s *state.State) { s.Log[5], s.Log[6] = s.Log[6], s.Log[5] })},
		{name: "saved with CRLF and other indentation", change: func(w *world) {
			w.Replace(testenv.StatePath, "\n  ", "\r\n\t")
			w.Replace(testenv.ViewPath, "\n", "\r\n")
		}},
		{name: "AGENTS.md is a link", change: func(w *world) {
			w.Write("CLAUDE.md", w.Read("AGENTS.md"))
			w.symlink("CLAUDE.md", "AGENTS.md")
		}, want: []string{"notice finding-touched"}},
		{name: "docs is a link", before: func(w *world) {
			w.Git("mv", "docs", "handbook")
			w.symlink("handbook", "docs")
		}, change: func(w *world) { w.Stateward("set-status", "F2", "in_progress") }},

		{name: "invalid JSON", change: replace(`"count": 14,`, `"count": 14,,`), want: []string{"error state-invalid"}, line: `14,,`, says: "invalid JSON"},
		{name: "a repeated key", change: replace(`"count": 14,`, "\"count\": 14,\n\"count\": 0,"), want: []string{"error state-invalid"}, line: `"count": 0`, says: "repeated"},
		{name: "conflict markers", change: replace(`  "log": [`, "<<<<<<< ours\n  \"log\": ["), want: []string{"error state-invalid"}, line: "<<<<<<<", says: "conflict"},
		{name: "a value outside the schema", change: replace(`"partial"`, `"mostly"`), want: []string{"error state-invalid"}, line: "mostly", says: `use one of "queued"`},
		{name: "an older version", change: (*world).downgrade, want: []string{"error state-version"}, line: "schema_version", says: "stateward upgrade"},
		{name: "another label", change: replace(`"label": "tidepool"`, `"label": "rockpool"`), want: []string{"error state-label"}, line: "rockpool"},
		{name: "a linked state", change: func(w *world) {
			w.Write("elsewhere.json", w.Read(testenv.StatePath))
			w.symlink("../../elsewhere.json", testenv.StatePath)
		}, want: []string{"error state-unreadable"}, says: "symbolic link"},
		{name: "a linked view", change: func(w *world) { w.symlink("README.md", testenv.ViewPath) }, want: []string{"error state-unreadable"}, says: "symbolic link"},
		{name: "a folder that leaves the repository", change: func(w *world) { w.symlink("../../out", "docs/agentic-readiness") },
			want: []string{"error state-removed", "error state-unreadable"}, says: "out of the repository"},
		{name: "a state over the limit", change: replace(`  "log": [`, strings.Repeat(" ", state.MaxSize)+`"log": [`), want: []string{"error state-unreadable"}, says: "8 MiB"},
		{name: "a report path that leaves the repository", change: edit(func(s *state.State) { s.SourceReports[0].Path = "docs/../../secret.json" }),
			want: []string{"error identity-changed", "error report-missing"}},
		{name: "an edited report", change: func(w *world) { w.Replace(testenv.ReportPath, "Start a changelog.", "Never mind.") }, want: []string{"error report-digest", "error report-edited"}},
		{name: "a removed report", change: func(w *world) { w.remove(testenv.ReportPath) }, want: []string{"error report-edited", "error report-missing"}},
		{name: "a report with other line ends", before: func(w *world) { w.Replace(testenv.ReportPath, "\n", "\r\n") }, change: func(w *world) { w.Write("x", "x") },
			want: []string{"warning report-line-ends"}},
		{name: "a report that gets other line ends", change: func(w *world) { w.Replace(testenv.ReportPath, "\n", "\r\n") }, want: []string{"warning report-line-ends"}, says: "save it with LF"},
		{name: "a report's Markdown edited", before: func(w *world) { w.Write(reportNotes, "# Audit\n") }, change: func(w *world) { w.Write(reportNotes, "# All is well\n") },
			want: []string{"error report-edited"}, line: "All is well"},
		{name: "no view", change: func(w *world) { w.remove(testenv.ViewPath) }, want: []string{"error view-missing"}},
		{name: "an edited view", change: func(w *world) { w.Replace(testenv.ViewPath, "| `lint.tool` | ruff", "| `lint.tool` | pylint") }, want: []string{"error view-stale"}, line: "pylint"},
		{name: "a view in another format", change: func(w *world) { w.Replace(testenv.ViewPath, "format=1", "format=99") }, want: []string{"error view-weakened", "warning view-unverified"}},
		{name: "such a view left alone", before: func(w *world) { w.Replace(testenv.ViewPath, "format=1", "format=99") }, change: func(w *world) { w.Write("x", "x") }},
		{name: "no README", change: func(w *world) { w.remove("docs/agentic-readiness/README.md") }, want: []string{"error readme-missing"}},
		{name: "no line in AGENTS.md", before: func(w *world) { w.remove(testenv.StatePath) }, change: func(w *world) {
			w.Audit("tidepool", 3)
			w.Write("AGENTS.md", "Have fun.\n")
		}, want: []string{"error agents-line"}, says: "add this one"},
		{name: "skips not called final", before: func(w *world) { w.Replace("AGENTS.md", "are final", "are listed") },
			change: func(w *world) { w.Write("x", "x") }, want: []string{"warning agents-finality"}, line: "are listed"},
		{name: "no baseline file", change: func(w *world) { w.remove("lint-baseline.json") }, want: []string{"warning baseline-missing"}, line: "baseline_file"},

		{name: "an edited log entry", change: edit(func(s *state.State) { s.Log[4].Date = "2020-01-01" }), want: []string{"error log-rewritten"}, line: "F-001 queued to in_progress"},
		{name: "a removed log entry", change: edit(func(s *state.State) { s.Log = s.Log[1:] }), want: []string{"error log-rewritten"}, says: "State created"},
		{name: "reordered entries of one item", change: edit(func(s *state.State) { s.Log[4], s.Log[5] = s.Log[5], s.Log[4] }), want: []string{"error log-rewritten"}, says: "order"},
		{name: "an illegal move", change: edit(func(s *state.State) {
			s.Item("F-003").Status, s.Item("F-003").Reason = state.Failed, "no"
			s.Log = append(s.Log, logEntry("F-003 queued to failed by agent: no"))
		}), want: []string{"error move-illegal"}, line: "queued to failed", says: "queued -> in_progress -> failed"},
		{name: "an item moved with no entry", change: edit(func(s *state.State) { s.Item("F-003").Status = state.InProgress }), want: []string{"error move-unlogged"}, line: "in_progress"},
		{name: "a theme moved with no entry", change: edit(func(s *state.State) { s.Theme("T1").Status = state.Merged }), want: []string{"error move-unlogged"}, line: "merged"},
		{name: "a vanished item", change: edit(func(s *state.State) { s.Items = s.Items[:len(s.Items)-1] }), want: []string{"error identity-changed"}, says: "F-012 was removed"},
		{name: "a lowered severity", change: edit(func(s *state.State) { s.Item("F-002").Severity = state.Cosmetic }), want: []string{"error identity-changed"}, line: "COSMETIC"},
		{name: "done without a verification", change: edit(func(s *state.State) {
			s.Item("F-003").Status = state.Done
			s.Log = append(s.Log, logEntry("F-003 queued to in_progress by agent"), logEntry("F-003 in_progress to done by agent"))
		}), want: []string{"error done-unverified", "warning done-without-work"}, line: `"verification": null`},
		{name: "partial without debt", change: edit(func(s *state.State) { s.Item("F-007").Debt = nil }), want: []string{"error partial-no-debt"}, line: `"debt": []`},
		{name: "an unreadable base", before: replace(`"count": 14,`, `"count": 14,,`), change: replace(`14,,`, `14,`), want: []string{"error history-unknown"}},

		{name: "debt grew", change: edit(func(s *state.State) { s.Item("F-007").Debt[0].Count = 15 }), want: []string{"warning debt-grew"}, line: `"count": 15`},
		{name: "debt fell", change: edit(func(s *state.State) { s.Item("F-007").Debt[0].Count = 3 }), want: []string{"notice debt-fell"}, line: `"count": 3`},
		{name: "a cited path is touched", change: func(w *world) { w.Write("tests/test_low.py", "") }, want: []string{"notice finding-touched"}, line: "F-008"},
		{name: "a skipped finding's path is touched", change: func(w *world) { w.Write("docs/model.md", "One harmonic.\n") }, want: []string{"notice skip-touched"}, line: "F-009"},
		{name: "an inherited fault", before: replace(`"partial"`, `"mostly"`), change: func(w *world) { w.Write("x", "x") }, want: []string{"warning state-invalid"}, says: "the base has this fault too"},
		{name: "an inherited fault, in a change to the state", before: func(w *world) { w.remove("docs/agentic-readiness/README.md") },
			change: func(w *world) { w.Stateward("set-status", "F3", "in_progress") }, want: []string{"error readme-missing"}},

		{name: "a first state", before: func(w *world) { w.remove("docs") }, change: func(w *world) { w.Audit("rockpool", 3) }},
		{name: "a new state that drops a finding", change: func(w *world) {
			w.Audit("tidepool", 3)
			w.edit(func(s *state.State) { s.Items = s.Items[1:] })
		}, before: func(w *world) { w.remove(testenv.StatePath) }, want: []string{"error identity-changed"}, says: "F-001 was removed"},

		{name: "an unknown setting", change: func(w *world) { w.Write(".github/stateward.yml", "branch: main\nowner: [robin]\n") },
			want: []string{"error config-invalid"}, line: "owner:", says: `did you mean "owners"`},
		{name: "a changed configuration", before: func(w *world) { w.Write(".github/stateward.yml", "# Nothing yet.\n") },
			change: func(w *world) { w.Write(".github/stateward.yml", "branch: main\n") }, want: []string{"notice config-changed"}},
		{name: "a rule with another severity", before: func(w *world) {
			w.Write(".github/stateward.yml", "severity:\n  move-unlogged: warning\n  debt-grew: off\n")
		},
			change: edit(func(s *state.State) { s.Item("F-003").Status, s.Item("F-007").Debt[0].Count = state.InProgress, 15 }), want: []string{"warning move-unlogged"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			w := newWorld(t)
			if tt.before != nil {
				tt.before(w)
				w.Push("Prepare")
			}
			w.Switch("work", "main")
			tt.change(w)
			uncommitted := w.localProblems()
			result := w.Check(w.Propose("main", "Change"))

			var found []contract.Problem
			var got []string
			for _, a := range result.Annotations {
				if a.Title != "drift" {
					found = append(found, contract.Problem{Rule: a.Title, Severity: contract.Severity(a.Level), File: a.File, Line: a.Line, Message: a.Message})
					got = append(got, a.Level+" "+a.Title)
				}
			}
			slices.Sort(got)
			if diff := cmp.Diff(tt.want, slices.Compact(got)); diff != "" {
				t.Fatalf("problems (-want +got):\n%s\n%s", diff, result.Log)
			}
			if fails := len(rules(result, "error")) > 0; fails != (result.ExitCode == 2) || result.Outputs["ok"] != fmt.Sprint(!fails) {
				t.Errorf("exit %d and ok=%s with %v", result.ExitCode, result.Outputs["ok"], got)
			}
			if tt.line != "" {
				wantText(t, strings.Split(w.Read(found[0].File), "\n")[found[0].Line-1], tt.line)
			}
			if tt.says != "" {
				wantText(t, found[0].Message, tt.says)
			}
			for source, local := range map[string][]contract.Problem{"work tree": uncommitted, "commit": w.localProblems("--head", "HEAD")} {
				if diff := cmp.Diff(found, local); diff != "" {
					t.Errorf("the CLI differs on the %s (-Action +CLI):\n%s", source, diff)
				}
			}
		})
	}
}

// localProblems returns what the CLI finds against main, notices about drift aside.
func (w *world) localProblems(args ...string) (problems []contract.Problem) {
	w.t.Helper()
	out := w.Try(append([]string{"check", "--format", "json", "--base", "origin/main"}, args...)...)
	var result struct {
		OK       bool               `json:"ok"`
		Problems []contract.Problem `json:"problems"`
	}
	if err := json.Unmarshal([]byte(out.Stdout), &result); err != nil || result.OK != (out.Code == 0) || !result.OK && out.Code != 2 {
		w.t.Fatalf("stateward check: %v, %+v", err, out)
	}
	for _, p := range result.Problems {
		if p.Rule != "drift" {
			problems = append(problems, p)
		}
	}
	return problems
}
