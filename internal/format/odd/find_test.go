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

const designDocument = `# Cache — State

## Goal

Serve pages quickly.

## Lifecycle

DRAFT

## Success Criteria

## Constraints

## Tasks

| Tree Node | State |
| --- | --- |
| leaf | done |

## Change Log

- T1: The hard gate in CI was approved. We looked at Aden ODD.
`

// notes adds a line to each of many ordinary files, whose names have a number in place of %d.
func notes(name string, count int) ct.Step {
	return func(_ *testing.T, f ct.Files) {
		for i := range count {
			f[fmt.Sprintf(name, i)] += "A note.\n"
		}
	}
}

func TestAnOrdinaryDocumentIsNoStateFile(t *testing.T) {
	for _, name := range []string{"docs/cache.md", "docs/cache-state.md", "docs/todd-state.md"} {
		head, format := ct.Files{name: designDocument}, kittest.Bind(t, Format{}, "")
		report, err := format.Check(t.Context(), ct.Change(ct.Files{}, head))
		if found, words := ct.Findings(report); err != nil || found != "" || report.Documents != nil {
			t.Errorf("%s: %v, %d documents, %s", name, err, len(report.Documents), words)
		}
		if present, err := format.Present(t.Context(), head); present || err != nil {
			t.Errorf("%s makes a state present: %v", name, err)
		}
	}
}

func TestExclude(t *testing.T) {
	misnamed := ct.Append("maths/even-odd-state.md", "# Parity\n")
	ct.Run(t, kittest.Bind(t, Format{}, ""), ct.Example(t, "odd"), []ct.Case{
		{Head: misnamed, Want: "error odd-invalid", Says: "list it under exclude"},
	})
	ct.Run(t, kittest.Bind(t, Format{}, `exclude: [maths]`), ct.Example(t, "odd"), []ct.Case{
		{Head: misnamed},
		{Head: ct.Steps(notes("maths/%d.md", maxTouched+1), notes("maths/%d-state.md", maxGuesses+1))},
		{Base: approve, Head: ct.Move(file, "maths/odd-state.md"), Want: "rewrite odd-lifecycle"},
	})
}

func TestARunIsGuardedWhereverItIs(t *testing.T) {
	const mutated = "rewrite goal-mutation-without-escalate"
	at := func(name string) ct.Step { return ct.Steps(approve, ct.Move(file, name)) }
	mutate := func(name string) ct.Step { return ct.Replace(name, "a week of tides", "a day of tides") }
	removeMarks := ct.Steps(ct.Replace("tide.md", "## Lifecycle", "## Life"), mutate("tide.md"))
	cases := []ct.Case{
		{Name: "a draft is renamed", Head: ct.Move(file, "state.md")},
		{Name: "a suspended draft is renamed", Base: suspend, Head: ct.Move(file, "state.md"), Want: "decision", Says: "Move the run"},
		{Name: "it loses its sections", Base: at("tide.md"), Head: removeMarks, Want: "error odd-invalid, rewrite odd-lifecycle"},
		{Name: "a twin in another case", Base: at("tide.md"), Head: ct.Append("Tide.md", "Do less."), Want: "decision", Says: "letter case"},
		{Name: "the twenty-first by its name", Base: ct.Steps(at("z-state.md"), notes("%d-state.md", 20)), Head: mutate("z-state.md"), Want: mutated},
		{Name: "beyond the limit of names", Base: ct.Steps(at("z-state.md"), notes("%d-state.md", maxGuesses)), Head: mutate("z-state.md"),
			Want: "error odd-too-many-files, " + mutated},
		{Name: "beyond the limit of a change", Base: at("tide.md"), Head: ct.Steps(mutate("tide.md"), notes("%d.md", maxTouched)),
			Want: "error odd-too-many-files", Says: "split it"},
	}
	for _, name := range []string{"tide.md", "README.md", "tide.MD", "tide.markdown", "run-state.md"} {
		cases = append(cases, ct.Case{
			Name: name + " among 400", Base: at(name), Head: ct.Steps(mutate(name), notes("odd-plan-%d.md", 400)), Want: mutated + ", warning odd-unlisted",
		})
	}
	ct.Run(t, kittest.Bind(t, Format{}, ""), ct.Example(t, "odd"), cases)
}

func TestAMoveCoversNothingElse(t *testing.T) {
	base := changed(t, ct.Example(t, "odd"), approve, suspend)
	move := ct.Move(file, "state.md")
	if got := uncited(decisionsIn(t, base, changed(t, base, move))); len(got) != 1 {
		t.Errorf("a move is %q", got)
	}
	got := uncited(decisionsIn(t, base, changed(t, base, swap(hardLine, ""), replan, move)))
	if len(got) != 2 || !strings.Contains(got[1], "Removed: HC1") {
		t.Errorf("a move that drops a hard constraint is %q", got)
	}
}

func TestGuarded(t *testing.T) {
	files := changed(t, ct.Example(t, "odd"), approve, ct.Move(file, "tide.md"), ct.Append("cache-state.md", designDocument))
	asked := contract.Paths{"Tide.md", "absent.md", "cache-state.md", "main.go", "new-odd-state.md", "old/odd-state.md", "plans/a.md", "tide.md"}
	got, err := kittest.Bind(t, Format{}, "exclude: [old]\nodd: {files: [plans/*.md]}").Guarded(t.Context(), files, asked)
	if want := (contract.Paths{"Tide.md", "new-odd-state.md", "plans/a.md", "tide.md"}); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}
