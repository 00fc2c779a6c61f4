package dashboard

import (
	"encoding/json"
	"strings"

	"github.com/stateward/stateward/internal/engine/watch"
)

// What is stored is the first line of the issue. Its JSON escapes < and >, so nothing in it can end the comment.
const (
	storedOpens  = "<!-- stateward:dashboard "
	storedCloses = " -->\n"
)

// stored is what a watch leaves in the dashboard for later runs. Its JSON may only gain fields.
type stored struct {
	watch.Ledger

	// Guard is kept so that a refresh, which follows each command and push, need not ask for the branch's rules.
	Guard guard `json:"guard,omitzero"`
}

func (s stored) line() string {
	data, _ := json.Marshal(s) // it holds only values that JSON can encode
	return storedOpens + string(data) + storedCloses
}

// sameAs reports whether the two differ in no more than the times at which the watch ran.
func (s stored) sameAs(other stored) bool {
	s.Ledger, other.Ledger = s.WithoutRunTimes(), other.WithoutRunTimes()
	return s.line() == other.line()
}

// readStored returns what a body stores. If that is damaged it is empty, so its news is told again.
func readStored(body string) (s stored) {
	rest, marked := strings.CutPrefix(body, storedOpens)
	data, _, _ := strings.Cut(rest, " -->")
	if !marked || json.Unmarshal([]byte(data), &s) != nil {
		return stored{}
	}
	return s
}
