package check

import (
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
)

// decided reads decisions that are written as "VERB:SUBJECT", with spaces between them.
func decided(text string) []Decision {
	var decisions []contract.Decision
	for word := range strings.FieldsSeq(text) {
		verb, name, _ := strings.Cut(word, ":")
		subject := contract.Subject{Document: "state", Name: name}
		decisions = append(decisions, contract.Decision{Key: name, New: verb, Subject: subject, IsNote: verb == "note"})
	}
	return distinguish(decisions)
}

func TestWhatIsTakenOverFromATrustedBranch(t *testing.T) {
	for _, tt := range []struct {
		name, ours, onTrusted, onBase string
		want                          []int
	}{
		{"a promotion", "skip:a unskip:a skip:b", "skip:a unskip:a skip:b", "", []int{0, 1, 2}},
		{"one subject of several", "skip:b", "skip:a skip:b", "", []int{0}},
		{"more than the branch has", "skip:a unskip:a skip:b", "skip:a", "", []int{0}},
		{"what the branch has taken back", "skip:a", "skip:a unskip:a", "", nil},
		{"another order", "unskip:a skip:a", "skip:a unskip:a", "", nil},
		{"a pick from before a note", "skip:a", "skip:a note:a", "", []int{0}},
		{"a note that the branch lacks", "skip:a note:a", "skip:a", "", []int{0}},
		{"a note that the branch has", "note:a", "note:a", "", []int{0}},
		{"the base has decided it since", "skip:a", "skip:a", "defer:a", nil},
		{"the base has only a note", "skip:a", "skip:a", "note:a", []int{0}},
		{"the base has a squashed part", "unskip:a", "skip:a unskip:a", "skip:a", []int{0}},
		{"the base has taken back what it had from the branch", "skip:a", "skip:a", "skip:a unskip:a", nil},
		{"the branch has replaced the whole document since", "skip:a", "skip:a replace:", "", nil},
		{"the base has replaced the whole document since", "skip:a", "skip:a", "replace:", nil},
	} {
		if got := takenOver(decided(tt.ours), decided(tt.onTrusted), decided(tt.onBase)); !slices.Equal(got, tt.want) {
			t.Errorf("%s: got %v, want %v", tt.name, got, tt.want)
		}
	}
}
