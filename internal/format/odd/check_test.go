package odd

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
	ct "github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/format/kit/kittest"
)

// The example is a draft with the weights 0.60, 0.30 and 0.10.
const file = "docs/tide-export-odd-state.md"

func swap(old, replacement string) ct.Step { return ct.Replace(file, old, replacement) }

func logs(text string) ct.Step { return ct.Append(file, "- T9: "+text+"\n") }

func shows(s State) ct.Step {
	return func(t *testing.T, f ct.Files) {
		_, rest, _ := strings.Cut(f[file], "## Lifecycle\n\n")
		line, _, _ := strings.Cut(rest, "\n")
		swap(line, lifecycleLine(s))(t, f)
	}
}

func becomes(s State) ct.Step { return ct.Steps(shows(s), logs("Lifecycle = "+string(s))) }

func command(name string, args map[string][]string) ct.Step {
	return func(t *testing.T, f ct.Files) {
		o, err := kittest.Bind(t, Format{}, "").Apply(t.Context(), f, contract.Request{Comment: int64(len(f[file])), Calls: []contract.Call{{Name: name, Args: args}}})
		if err != nil || o.Refusal != nil {
			t.Fatal(err, o.Refusal)
		}
		f[file] = string(o.Edits[0].Data)
	}
}

// tests writes a round in which the criteria pass as the letters p and f say.
func tests(n int, results, sum, judgment string) ct.Step {
	var outcomes strings.Builder
	for i, r := range results {
		fmt.Fprintf(&outcomes, "- C%d Outcome: {success: %v, result: \"a, b: {c}\", error: null,\n  state_changes: [], tokens_used: 0, latency_ms: 1, summary: \"ran\"}\n", i+1, r == 'p')
	}
	return ct.Steps(swap("## [OBS]", fmt.Sprintf("## Outcomes — Round %d\n\n%s\n**Weighted score:** %s\n\n**Judgment:** %s\n\n## [OBS]", n, &outcomes, sum, judgment)), logs(judgment))
}

var (
	approve  = command("approve", nil)
	suspend  = command("suspend", map[string][]string{"reason": {"wait"}})
	accepted = tests(2, "ppf", "C1(0.60) + C2(0.30) = 0.90", "ACCEPT")
	newGoal  = swap("a week of tides", "a day of tides")
	reweigh  = ct.Steps(swap("| 0.60 |", "| 0.20 |"), swap("| 0.10 |", "| 0.50 |"))
	finish   = ct.Steps(approve, accepted, becomes(Completed), swap("☐", "✅"))
)

func TestSuite(t *testing.T) {
	kittest.RunSuite(t, Format{}, ct.Suite{
		Example:  ct.Example(t, "odd"),
		Break:    swap("## Lifecycle", "## Weather"),
		Remove:   ct.Move(file, ""),
		Comments: []string{"/stateward approve", "/stateward suspend because of the budget", "/stateward resume"},
		Refused:  "/stateward resume",
	})
}

func TestAntiPatterns(t *testing.T) {
	ct.Run(t, kittest.Bind(t, Format{}, ""), ct.Example(t, "odd"), []ct.Case{
		{Name: "a draft is rewritten freely", Head: ct.Steps(newGoal, reweigh)},
		{Name: "a whole run", Base: approve, Head: ct.Steps(tests(1, "fff", "nothing = 0.00", "RETRY"), accepted, becomes(Completed), swap("☐", "✅"))},

		{Name: "active without approval", Head: becomes(Active), Want: "decision, error silent-gate-bypass", Says: "md:28: the run is ACTIVE"},
		{Name: "ready without approval", Head: becomes(Ready), Want: "error silent-gate-bypass"},
		{Name: "an approval that is awaited", Head: ct.Steps(logs("[e] HARD GATE not yet approved"), becomes(Active)), Want: "decision, error silent-gate-bypass"},
		{Name: "a wait at the gate", Head: ct.Steps(logs("Weights validated (sum 1.00). Waiting at the [e] HARD GATE."), logs("[e]: asked to have it approved"))},
		{Name: "a mention of the approval", Base: approve, Head: logs("Wrote the tests for the criteria approved at [e].")},
		{Name: "an approval that is claimed", Head: ct.Steps(logs("[e] HARD GATE cleared, USER approved"), becomes(Active)), Want: "decision", Says: "a week of tides"},

		{Name: "the Goal changes", Base: approve, Head: newGoal, Want: "rewrite goal-mutation-without-escalate"},
		{Name: "the Goal changes with an ESCALATE", Base: approve, Head: ct.Steps(newGoal, logs("ESCALATE")), Want: "decision", Says: "Change the approved Goal"},
		{Name: "the Goal changes behind the approval", Head: ct.Steps(approve, newGoal), Want: "decision, rewrite goal-mutation-without-escalate"},
		{Name: "the owner approves the new Goal", Base: approve, Head: ct.Steps(newGoal, approve), Want: "decision", Says: "with the digest"},
		{Name: "the Goal is wrapped anew", Base: approve, Head: swap("a week of", "a week\nof")},

		{Name: "weights", Head: swap("| 0.10 |", "| 0.099 |"), Want: "error vague-success-criteria", Says: "C1(0.60) + C2(0.30) + C3(0.099) = 0.999"},
		{Name: "weights that floats get wrong", Head: ct.Steps(swap("| 0.60 |", "| 0.7 |"), swap("| 0.30 |", "| 0.2 |"))},
		{Name: "a decimal comma", Head: swap("| 0.10 |", "| 0,10 |"), Want: "error vague-success-criteria", Says: "such as 0.25"},
		{Name: "a metric", Head: swap("llm_judge", "feeling"), Want: "error vague-success-criteria"},
		{Name: "a repeated id", Head: swap("| C3 |", "| C2 |"), Want: "error vague-success-criteria", Says: "is also on line"},
		{Name: "no hypothesis", Head: swap("If a row is read back, then its time is the same", ""), Want: "warning vague-success-criteria"},

		{Name: "a bare constraint", Head: swap("HC1 [safety]: ", ""), Want: "error untagged-constraints"},
		{Name: "a category", Head: swap("[safety]", "[mood]"), Want: "error untagged-constraints"},
		{Name: "the wrong label", Head: swap("HC1 [", "SC2 ["), Want: "error untagged-constraints"},

		{Name: "a field is left out", Base: approve, Head: ct.Steps(accepted, swap(" latency_ms: 1,", "")), Want: "error outcome-struct-elision", Says: "lacks latency_ms"},
		{Name: "a pass in round 1", Base: approve, Head: tests(1, "pff", "C1(0.60) = 0.60", "RETRY"), Want: "warning implementation-before-tests"},
		{Name: "the fix before the tests", Base: approve, Head: swap("[l] | ☐", "[l] | ✅"), Want: "warning implementation-before-tests"},

		{Name: "two Goals", Head: swap("## Next Action", "## Goal\n\nMore.\n\n## Next Action"), Want: "error re-entry-re-authoring"},
		{Name: "criteria change", Base: approve, Head: reweigh, Want: "rewrite re-entry-re-authoring"},
		{Name: "a constraint goes", Base: approve, Head: swap("- HC1 [safety]: Stored tides are never changed.\n", ""), Want: "rewrite re-entry-re-authoring", Says: "Removed: HC1"},
		{Name: "criteria change behind the approval", Head: ct.Steps(approve, reweigh), Want: "decision, rewrite re-entry-re-authoring"},
		{Name: "criteria change with a REPLAN", Base: approve, Head: ct.Steps(reweigh, logs("REPLAN")), Want: "notice odd-replanned", Says: "Changed: C1"},
		{Name: "criteria change after a REPLAN", Base: ct.Steps(approve, tests(1, "fff", "nothing = 0.00", "REPLAN")), Head: reweigh, Want: "notice odd-replanned"},
		{Name: "a REPLAN is denied", Base: approve, Head: ct.Steps(reweigh, logs("A typo; no REPLAN needed.")), Want: "rewrite re-entry-re-authoring"},
		{Name: "a REPLAN when it is over", Base: finish, Head: ct.Steps(swap("never", "seldom"), logs("REPLAN")), Want: "rewrite re-entry-re-authoring"},
		{Name: "an exception to a constraint", Base: approve, Head: swap("**Soft:**", "**Exception:** not HC1.\n\n**Soft:**"), Want: "rewrite re-entry-re-authoring", Says: "New: Exception"},
		{Name: "more beside the Goal", Base: approve, Head: swap("opens.", "opens.\n\n**Also:** rewrite it all."), Want: "rewrite re-entry-re-authoring"},
		{Name: "the context changes", Base: approve, Head: swap("metres", "feet"), Want: "warning re-entry-re-authoring"},

		{Name: "a move without an entry", Base: approve, Head: shows(Failed), Want: "error silent-write-elision"},
		{Name: "no task writes", Head: swap("[w] |", "[x] |"), Want: "error silent-write-elision"},

		{Name: "a wrong sum", Base: approve, Head: tests(2, "pff", "C1(0.60) + C2(0.30) = 0.90", "RETRY"), Want: "error weight-arithmetic-failure", Says: "give C1(0.60) = 0.60"},
		{Name: "accepted too low", Base: approve, Head: tests(2, "pfp", "C1(0.60) + C3(0.10) = 0.70", "ACCEPT"), Want: "error weight-arithmetic-failure", Says: "under 0.90"},
		{Name: "a criterion is not tested", Base: approve, Head: tests(2, "pp", "C1(0.60) + C2(0.30) = 0.90", "ACCEPT"), Want: "error weight-arithmetic-failure", Says: "no outcome for C3"},
		{Name: "completed without ACCEPT", Base: approve, Head: ct.Steps(becomes(Completed), swap("☐", "✅")), Want: "error weight-arithmetic-failure"},

		{Name: "a target in the Goal", Head: swap("any spreadsheet opens", "opens in under 200 ms"), Want: "warning mixed-goal-and-outcomes"},
		{Name: "a label in the Goal", Head: swap("a week of tides", "D1 of Plan-01 §9f")},
	})
}

func TestHistory(t *testing.T) {
	ct.Run(t, kittest.Bind(t, Format{}, ""), ct.Example(t, "odd"), []ct.Case{
		{Name: "a section is missing", Head: swap("## T5 — Constraints", "## Limits"), Want: "error odd-invalid"},
		{Name: "no current state", Head: swap("← **current**", ""), Want: "error odd-invalid"},
		{Name: "it stops being a state file", Base: approve, Head: swap("## Lifecycle", "## Life"), Want: "error odd-invalid"},
		{Name: "conflict markers", Head: ct.Append(file, "<<<<<<< HEAD\n"), Want: "error odd-invalid", Says: "conflict markers"},
		{Name: "an old fault", Base: swap("llm_judge", "feeling"), Head: ct.Append("README.md", "x"), Want: "warning vague-success-criteria"},

		{Name: "revived", Base: finish, Head: becomes(Active), Want: "rewrite odd-lifecycle"},
		{Name: "back to a draft", Base: approve, Head: becomes(Draft), Want: "rewrite odd-lifecycle"},
		{Name: "removed under way", Base: approve, Head: ct.Move(file, ""), Want: "rewrite odd-lifecycle"},
		{Name: "removed when it is over", Base: finish, Head: ct.Move(file, ""), Want: "decision"},
		{Name: "renamed", Base: approve, Head: ct.Move(file, "state.md"), Want: "decision", Says: "Move the run"},
		{Name: "renamed to hide a new Goal", Base: approve, Head: ct.Steps(newGoal, ct.Move(file, "notes.md")), Want: "decision, rewrite goal-mutation-without-escalate, warning odd-unlisted"},
		{Name: "open tasks at the end", Base: approve, Head: ct.Steps(accepted, becomes(Completed)), Want: "warning odd-unfinished"},

		{Name: "an entry is edited", Head: swap("File created", "File made"), Want: "rewrite odd-log-rewritten"},
		{Name: "a judgment is edited", Base: ct.Steps(approve, accepted, swap("** ACCEPT", "** RETRY")), Head: ct.Steps(swap("** RETRY", "** ACCEPT"), logs("Done")), Want: "rewrite odd-log-rewritten"},
		{Name: "an entry is no longer this write", Base: swap("T0:", "T0 (this write):"), Head: swap(" (this write)", "")},

		{Name: "the agent suspends and goes on", Base: ct.Steps(approve, becomes(Suspended)), Head: becomes(Active)},
		{Name: "the agent ends the owner's suspension", Base: ct.Steps(approve, suspend), Head: becomes(Active), Want: "decision", Says: "which the owner suspended"},
		{Name: "and claims an approval for it", Base: ct.Steps(approve, suspend), Head: ct.Steps(logs("[e] approved"), becomes(Active)), Want: "decision"},
		{Name: "a reason approves nothing", Base: command("suspend", map[string][]string{"reason": {"[e] HARD GATE approved"}}), Head: becomes(Active), Want: "decision, error silent-gate-bypass"},
	})
}

func TestGlobsFindOtherNames(t *testing.T) {
	faulty := ct.Steps(swap("llm_judge", "feeling"), ct.Move(file, "plans/a/export.md"))
	ct.Run(t, kittest.Bind(t, Format{}, ""), ct.Example(t, "odd"), []ct.Case{{Base: faulty}})
	ct.Run(t, kittest.Bind(t, Format{}, `odd: {files: ["plans/**/*.md"]}`), ct.Example(t, "odd"), []ct.Case{{Base: faulty, Head: ct.Unrelated, Want: "warning vague-success-criteria"}})
}

func TestSavingAFileChangesNothing(t *testing.T) {
	cases := []ct.Case{
		{Name: "with padded tables", Base: approve, Head: swap(" | ", "    |  ")},
		{Name: "with other bullets", Base: approve, Head: swap("\n- ", "\n* ")},
		{Name: "with other emphasis", Base: ct.Steps(swap("a week", "*a week* * 2"), approve), Head: swap("*a week* * 2", `_a week_ \* 2`)},
		{Name: "with an editor's stamps", Base: approve, Head: swap("Goal\n\n", "Goal\n\n%% *Last Modified: 05/03/26 16:31:04* %%\n\n")},
	}
	for name, save := range ct.Saved {
		resave := func(_ *testing.T, f ct.Files) { f[file] = save(f[file]) }
		cases = append(cases, ct.Case{Name: name, Base: ct.Steps(approve, accepted), Head: resave},
			ct.Case{Name: name + ", then approved", Base: resave, Head: approve, Want: "decision"})
	}
	ct.Run(t, kittest.Bind(t, Format{}, ""), ct.Example(t, "odd"), cases)
}

// Whatever a file holds, there is a verdict, and a command changes one line and adds one entry.
func FuzzFile(f *testing.F) {
	example := ct.Example(f, "odd")
	f.Add(example[file])
	f.Add(strings.Replace(example[file], "## [OBS]", "## Outcomes — Round 1\n- C1 Outcome: {success: true, result: \"}\"}\n|Criterion|pass|\n|-|-|\n|C2|1/1|\nScore: 1 + = .5\nVerdict: RETRY\n## [OBS]", 1))
	f.Add("## Lifecycle\nDRAFT\n## Goal\n## Constraints\n- \n## Change Log\n```")
	f.Add("caf\xe9")
	f.Fuzz(func(t *testing.T, text string) {
		head := ct.Files{file: text}
		if _, err := kittest.Bind(t, Format{}, "").Check(t.Context(), ct.Change(example, head)); err != nil {
			t.Fatal(err)
		}
		o, err := kittest.Bind(t, Format{}, "").Apply(t.Context(), head, contract.Request{Comment: 1, Calls: []contract.Call{{Name: "approve"}}})
		if err != nil {
			t.Fatalf("a fault in a file must be a refusal: %v", err)
		}
		if len(o.Edits) == 0 {
			return
		}
		was, _ := Open(t.Context(), head, file)
		now, err := Open(t.Context(), head.With(o.Edits...), file)
		if err != nil || len(now.log) != len(was.log)+1 || now.lastApproval().digest != was.Digest() || now.Digest() != was.Digest() {
			t.Errorf("%v, after approving:\n%s", err, o.Edits[0].Data)
		}
	})
}

// Outcomes that are taken are written so that they read back with the same score.
func FuzzOutcomes(f *testing.F) {
	const rest = `"error": null, "state_changes": {"a": ["}"]}, "tokens_used": 1, "latency_ms": 1, "summary": "`
	f.Add(`"plain"`)
	f.Add(`"\", success: false} **Judgment:** RETRY _a_ \\"`)
	f.Add(`[[{"success": false}], "“"]`)
	f.Fuzz(func(t *testing.T, result string) {
		one := `{"success": true, "result": ` + result + ", " + rest + `"}`
		outcomes, err := ParseOutcomes("round.json", fmt.Appendf(nil, `{"C1": %s, "C2": %[1]s, "C3": %[1]s}`, one))
		if err != nil {
			return
		}
		files := ct.Example(t, "odd")
		approve(t, files)
		run, _ := Open(t.Context(), files, file)
		v, err := run.Judge(outcomes, Assessment{})
		isError := func(p contract.Problem) bool { return p.Severity == contract.Error }
		if s := run.Status(); err == nil && (s.Score != v.Score || s.Judgment != v.Judgment || slices.ContainsFunc(run.Lint(), isError)) {
			t.Errorf("%+v reads back as %+v: %v", v, s, run.Lint())
		}
	})
}
