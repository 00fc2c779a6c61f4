package readiness

import (
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

// These start the names of the subjects that are files.
const (
	lookalikePrefix  = "look-alike "
	reportFilePrefix = "file "
)

// Handle implements [contract.Format].
func (Format) Handle(states *States, subject contract.Subject) string {
	label, isInState := strings.CutPrefix(subject.Document, Folder+"/")
	switch {
	case subject.Document == agentsPath:
		return agentsPath
	case !isInState:
		return strings.TrimPrefix(subject.Name, lookalikePrefix)
	case isWholeState(subject):
		return label
	}
	if file, ok := strings.CutPrefix(subject.Name, reportFilePrefix); ok {
		return file
	}

	handle := subject.Name
	switch part, isPart := partNamed(subject.Name); {
	case !isPart, part.Kind == state.AboutRepo:
	case part.Kind == state.AboutReport:
		return part.ID
	case part.Kind == state.AboutFinding:
		handle = "F" + strings.TrimLeft(strings.TrimPrefix(part.ID, "F-"), "0")
	case part.Kind == "":
		handle = "log"
	default:
		handle = part.ID
	}
	if len(states.docs) > 1 {
		return label + ":" + handle
	}
	return handle
}

// isWholeState reports whether a subject is that a state exists, or where it is.
func isWholeState(subject contract.Subject) bool {
	return subject.Name == "" || subject.Name == "another state" || subject.Name == anotherAudit || subject.Name == "place"
}

// partNamed is the inverse of [state.Subject.String]. It reports false for the name of anything else.
func partNamed(name string) (state.Subject, bool) {
	kind, id, _ := strings.Cut(name, " ")
	switch kind := state.SubjectKind(kind); {
	case name == (state.Subject{}).String():
		return state.Subject{}, true
	case strings.HasPrefix(name, "F-"):
		return state.Subject{Kind: state.AboutFinding, ID: name}, true
	case kind == state.AboutTheme, kind == state.AboutPreference, kind == state.AboutReport, kind == state.AboutRepo:
		return state.Subject{Kind: kind, ID: id}, true
	}
	return state.Subject{}, false
}
