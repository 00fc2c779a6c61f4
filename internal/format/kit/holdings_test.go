package kit

import (
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
)

func TestEveryDifferenceOfMeaningIsADecision(t *testing.T) {
	goal := contract.Subject{Document: "plan", Name: "goal"}
	holds := func(values ...string) contract.Holdings {
		var holdings contract.Holdings
		for _, value := range values {
			holdings.List = append(holdings.List, contract.Holding{Subject: goal, Value: value, Name: "the goal", Text: value})
		}
		return holdings
	}
	free := holds("a")
	free.List[0].AgentMayAdd, free.List[0].AgentMayRemove = true, true
	covers := func(value string) []contract.Decision {
		return []contract.Decision{{Summary: "logged", OnlyBreaches: true, Covers: []contract.Coverage{{Subject: goal, Value: value}}}}
	}
	whole := func(document string) []contract.Decision {
		return []contract.Decision{{Summary: "all", Subject: contract.Subject{Document: document}, CoversDocument: true}}
	}

	for _, tt := range []struct {
		name       string
		base, head contract.Holdings
		decisions  []contract.Decision
		want       []string
	}{
		{"unchanged", holds("a"), holds("a"), nil, nil},
		{"added", holds(), holds("a"), nil, []string{"Add the goal: a"}},
		{"removed", holds("a"), holds(), nil, []string{"Remove the goal, which was: a"}},
		{"changed", holds("a"), holds("b"), nil, []string{"Change the goal to: b; it was: a"}},
		{"hidden behind a twin", holds("a"), holds("b", "a"), nil, []string{"Change the goal to: b; and also: a; it was: a"}},
		{"free to add", holds(), free, nil, nil},
		{"free to remove", free, holds(), nil, nil},
		{"never free to change", free, holds("b"), nil, []string{"Change the goal to: b; it was: a"}},
		{"covered", holds("a"), holds("b"), covers("b"), []string{"logged"}},
		{"its removal covered", holds("a"), holds(), covers(""), []string{"logged"}},
		{"more than is covered", holds("a"), holds("c"), covers("b"), []string{"logged (excusable)", "Change the goal to: c; it was: a"}},
		{"in a whole document", holds("a"), holds("b"), whole("plan"), []string{"all: Change the goal to: b; it was: a"}},
		{"in another document", holds("a"), holds(), whole("other"), []string{"all", "Remove the goal, which was: a"}},
		{"unreadable", holds("a"), contract.Holdings{Unreadable: []string{"plan"}}, nil, nil},
	} {
		var got []string
		for _, d := range completeDecisions(tt.decisions, tt.base, tt.head) {
			text := strings.Join(append([]string{d.Summary}, d.Details...), ": ")
			if d.OnlyBreaches {
				text += " (excusable)"
			}
			got = append(got, text)
		}
		if !slices.Equal(got, tt.want) {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}
