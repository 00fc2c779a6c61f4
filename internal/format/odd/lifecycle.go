package odd

import (
	"strings"

	"github.com/stateward/stateward/internal/lazyregexp"
)

// A State is where a run stands.
type State string

// The states.
const (
	Draft     State = "DRAFT"
	Ready     State = "READY"
	Active    State = "ACTIVE"
	Completed State = "COMPLETED"
	Failed    State = "FAILED"
	Suspended State = "SUSPENDED"
)

func (s State) final() bool { return s == Completed || s == Failed }

// working reports whether a run can only have this state after the gate.
func (s State) working() bool { return s == Active || s.final() }

var (
	stateName     = lazyregexp.New(`\b(DRAFT|READY|ACTIVE|COMPLETED|FAILED|SUSPENDED)\b`)
	currentMarker = lazyregexp.New(`←|<-|&lt;-`)
)

// readLifecycle reads the first line of the Lifecycle, with those onto which a formatter has wrapped it.
func (f *File) readLifecycle() {
	s := f.section(lifecycleSection)
	f.stateLine, f.stateEnd = s.heading.n, s.heading.n
	if len(s.lines) == 0 {
		return
	}
	text := s.lines[0].text
	f.stateLine, f.stateEnd = s.lines[0].n, s.lines[0].n
	for _, l := range s.lines[1:] {
		if l.n != f.stateEnd+1 || !wrappedLifecycle.MatchString(plain(l.text)) {
			break
		}
		text, f.stateEnd = text+" "+l.text, l.n
	}
	f.State = currentState(plain(text))
}

// wrappedLifecycle matches a line that has only the words and signs of a lifecycle.
var wrappedLifecycle = lazyregexp.New(`^(DRAFT|READY|ACTIVE|COMPLETED|FAILED|SUSPENDED|TERMINAL|HARD|GATE|\[e\]|(?i:current)|[^\pL])+$`)

// currentState returns the state just before the marker, or else the only one in a text. It is empty if there is neither.
func currentState(text string) State {
	parts := currentMarker.Split(text, -1)
	names := stateName.FindAllString(parts[0], -1)
	isMarked := len(parts) == 2 && len(names) > 0
	isAlone := len(parts) == 1 && len(names) == 1
	if !isMarked && !isAlone {
		return ""
	}
	return State(names[len(names)-1])
}

// lifecycleLine returns the line that shows a state as the current one.
func lifecycleLine(current State) string {
	line := "`DRAFT` → `READY` → `ACTIVE` → `COMPLETED` | `FAILED` | `SUSPENDED`"
	return strings.Replace(line, "`"+string(current)+"`", "**`"+string(current)+"`** ← **current**", 1)
}

// mayBecome reports whether legal moves lead from the file's state to another. One commit can span many.
func (f *File) mayBecome(to State) bool {
	switch {
	case f.State == to || f.State == "" || to == "":
		return true
	case f.State.final():
		return false
	}
	goesBackThroughGate := (to == Draft || to == Ready) && f.pastGate() && f.State != Draft
	return !goesBackThroughGate
}
