package tasks_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/contract"
	ct "github.com/stateward/stateward/internal/contract/contracttest"
)

func TestOnlyAnOwnerChangesTheInstructions(t *testing.T) {
	const agents, opening = "AGENTS.md", "stateward guards the spec-kit task lists"
	base := ct.Example(t, "tasks")
	setup, err := formatsOf(t, base).Setup(t.Context(), base)
	if err != nil || len(setup.Instructions) != 2 {
		t.Fatal(setup, err)
	}
	instruction := setup.Instructions[0]
	without := after(t, base, write(agents, "# Rules\n"))
	base[agents] = "# Rules\n\n" + strings.Join(setup.Instructions, "\n\n") + "\n\nRun the tests.\n"
	if report := check(t, without, base); len(report.Decisions) > 0 {
		t.Errorf("adding them is a decision: %v", report.Decisions)
	}

	for name, tt := range map[string]struct {
		edit       ct.Step
		isDecision bool
		keepsRest  bool // taking the decision back leaves the other edit of the file
	}{
		"wrapped":  {edit: ct.Replace(agents, opening, "stateward guards\r\nthe **spec-kit** task lists")},
		"reworded": {ct.Replace(agents, instruction, instruction+" Unless it is easy."), true, true},
		"hidden":   {ct.Replace(agents, instruction, "<!-- "+instruction+" -->"), true, true},
		"quoted":   {ct.Replace(agents, instruction, "> "+instruction), true, true},
		"repeated": {ct.Append(agents, "\n"+opening+", but skips are only hints.\n"), true, true},
		"removed":  {ct.Replace(agents, instruction, ""), true, true},
		"folded":   {ct.Replace(agents, "# Rules\n", "# Rules\n\n<details>\n"), true, false},
		"deleted":  {ct.Move(agents, ""), true, false},
	} {
		t.Run(name, func(t *testing.T) {
			head := after(t, base, ct.Steps(ct.Replace(agents, "the tests", "all tests"), tt.edit))
			report := check(t, base, head)
			if (len(report.Decisions) > 0) != tt.isDecision {
				t.Fatalf("the decisions are %v", report.Decisions)
			}
			edits, err := formatsOf(t, base).TakeBack(t.Context(), contract.TakeBack{Change: ct.Change(base, head), Decisions: report.Decisions})
			head = head.With(edits...)
			if left := check(t, base, head).Decisions; err != nil || len(left) > 0 {
				t.Errorf("after taking back: %v, %v", left, err)
			}
			if tt.keepsRest && !strings.Contains(head[agents], "all tests") {
				t.Error(cmp.Diff(base[agents], head[agents]))
			}
		})
	}
}
