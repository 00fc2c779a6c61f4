package andon

import (
	"cmp"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// These are the words with which the name of a subject starts, if it is about a gap, a piece of evidence or something else.
var (
	gapPrefixes      = []string{"gaps/", "authorization of ", "radius of ", "work on ", "gap "}
	evidencePrefixes = []string{"evidence/", "evidence ", "attempt ", "successor of "}
	otherPrefixes    = []string{"override of ", lookalikePrefix}
)

const lookalikePrefix = "look-alike "

// Handle implements [contract.Format]. It is a record's slug or a wire, where the subject is one.
func (Format) Handle(_ *Stored, subject contract.Subject) string {
	name := subject.Name
	return cmp.Or(after(name, gapPrefixes), after(name, evidencePrefixes), after(name, otherPrefixes), name, "ledger")
}

// after returns what follows the first of some prefixes that a name has, or "" if it has none.
func after(name string, prefixes []string) string {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			return rest
		}
	}
	return ""
}
