package output_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/githubactions"
)

var (
	codePattern = regexp.MustCompile(`[0-9a-f]{24}`)
	page        = output.Page{Limit: 60000, Pull: true, Mention: []string{"olga", "@acme/leads"}}
)

// step returns a waiting decision about a subject.
func step(handle, action, reason string) check.Decision {
	return check.Decision{Decision: contract.Decision{
		Key: handle, New: action + reason, Subject: contract.Subject{Document: "d", Name: handle}, File: "s.json", Line: 7,
		Handle: handle, Title: "The tests are slow.", Summary: action + " " + handle, Action: action, Reason: reason,
	}}
}

// waiting returns the result of a check that fails only for some decisions.
func waiting(decisions ...check.Decision) *check.Result {
	r := &check.Result{Decisions: decisions}
	for _, d := range decisions {
		r.Problems = append(r.Problems, check.Unproven.At(d.File, d.Line, "%s", d.Summary))
	}
	return r
}

func TestStatus(t *testing.T) {
	r := waiting(
		step("F4", "Skip", "one"), step("F5", "Defer", "not before the..."), step("F4", "Unskip", ""),
		step("F4", "Skip", "ask @robin"), step("F5", "Defer", "not before the release"),
	)
	r.Decisions[3].Doubt = "robin is not an owner"
	r.Problems = append(r.Problems, contract.Problem{Rule: "other", Severity: contract.Error})
	r.Documents = []contract.Document{{
		Questions: []contract.Question{
			{Text: "F1 is blocked: long ago"},
			{Text: "F2 is blocked: which linter?", Title: "There is no linter.", Commands: []string{"/unblock F2", "/skip F2 REASON"}, IsNew: true},
		},
		Finished: []contract.Work{{Name: "F3", Title: "There is no CI.", Verification: "It is green."}},
	}}
	want := strings.ReplaceAll(`### 2 decisions and 1 question wait for an owner

@olga @acme/leads To agree to all that is listed below, post this comment:

'''text
/confirm CODE
'''

To say no to one, name it: '/reject F4 REASON'.

---

'F4' **Skip**

The tests are slow.

> ask '@robin'

<details><summary>After 2 earlier steps: skip, unskip</summary>

Step 1: Skip

> one

Step 2: Unskip

</details>

Not proven: robin is not an owner.

'F5' **Defer**

The tests are slow.

> not before the release

---

<details><summary>Confirm only some</summary>

Post '/confirm' with the codes of what you agree to. Each step has its own.

- F4 Skip: 'CODE' 'CODE' 'CODE'
- F5 Defer: 'CODE' 'CODE'

</details>

<sub>Only an owner answers this. An agent never does: stop and ask.</sub>

### Questions for you

F2 is blocked: which linter?

> There is no linter.

Post '/unblock F2' or '/skip F2 REASON'.

### Newly finished

'F3' There is no CI.

> It is green.

The check also found 1 error for the author to mend.
`, "'", "`")
	status := output.Status(r, page)
	if diff := cmp.Diff(want, codePattern.ReplaceAllString(status, "CODE")); diff != "" {
		t.Error(diff)
	}
	if !strings.HasPrefix(output.Summary(r, page), status) {
		t.Error("the summary does not start with the status")
	}

	r.Decisions, r.Documents[0].Questions = nil, r.Documents[0].Questions[:1]
	if status := output.Status(r, page); r.WaitsForOwner() || strings.Count(status, "\n") != 1 || strings.Contains(status, "@") {
		t.Errorf("with nothing to wait for:\n%s", status)
	}
}

func TestStatusHidesNoText(t *testing.T) {
	long := strings.Repeat("many words ", 200) + "and the end"
	status := output.Status(waiting(step("F4", "Skip", "the log says..."), step("F4", "Skip", long)), page)
	if strings.Count(status, "words") != 200 || !strings.Contains(status, "and the end") || !strings.Contains(status, "Read on") {
		t.Errorf("a long reason is not folded whole:\n%s", status)
	}
	if !strings.Contains(status, "the log says...") {
		t.Errorf("a reason that the later one does not continue is gone:\n%s", status)
	}
}

func TestListedLeadsThroughEveryDecision(t *testing.T) {
	long := strings.Repeat("word ", 4000)
	left := []check.Decision{
		step("F1", "Skip", long+long), step("F2", "Skip", long), step("F2", "Unskip", long), step("F3", "Skip", long), step("F4", "Skip", long),
	}
	var rounds []string
	for len(left) > 0 && len(rounds) < 10 {
		listed := output.Listed(left)
		doubted := slices.Clone(left)
		doubted[0].Doubt = long
		if output.ListCode(doubted) != output.ListCode(left) {
			t.Error("a doubt changes the list's code")
		}
		for _, d := range listed {
			rounds = append(rounds, d.Summary)
			left = slices.DeleteFunc(slices.Clone(left), func(other check.Decision) bool { return other.Code() == d.Code() })
		}
	}
	if diff := cmp.Diff([]string{"Skip F3", "Skip F4", "Skip F1", "Skip F2", "Unskip F2"}, rounds); diff != "" {
		t.Error(diff)
	}
}

func TestWaitingIsSaidOnce(t *testing.T) {
	r := waiting(step("F4", "Skip", "a"), step("F5", "Defer", "b"))
	r.Decisions[1].Doubt = "robin is not an owner"
	var log strings.Builder
	output.Annotations(githubactions.Step{Log: &log}, r)
	const want = `::error file=s.json,line=7,title=decision-unproven::2 decisions await the owner; an agent must stop and ask the owner
  - s.json:7: Skip F4
  - s.json:7: Defer F5 (robin is not an owner)
Check is waiting: 2 decisions await the owner.
`
	if diff := cmp.Diff(want, log.String()); diff != "" || r.Count(contract.Error) != 2 {
		t.Error(diff, r.Problems)
	}
}
