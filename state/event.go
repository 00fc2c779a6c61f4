package state

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A Subject is a part of a state that has a history of its own.
// The zero Subject stands for the log entries that are about none of these parts.
type Subject struct {
	Kind SubjectKind
	ID   string // a finding id, a theme id, a preference's key or a report's path
}

// A SubjectKind says which list of the state a [Subject] belongs to.
type SubjectKind string

// The kinds of subject.
const (
	AboutFinding    SubjectKind = "finding" // an item or a rejection
	AboutTheme      SubjectKind = "theme"
	AboutPreference SubjectKind = "preference"
	AboutReport     SubjectKind = "report"
	AboutRepo       SubjectKind = "repo" // its label and default branch; it has no ID and no log
)

// String names the subject for a message: "F-012", "theme T3", "the log".
func (s Subject) String() string {
	switch s.Kind {
	case "":
		return "the log"
	case AboutFinding:
		return s.ID
	case AboutRepo:
		return string(s.Kind)
	}
	return string(s.Kind) + " " + s.ID
}

// An Event is what the text of a [LogEntry] says.
type Event struct {
	Subject  Subject
	From, To string // the statuses of an item or theme that moved; else empty
	By       Actor  // empty if the text names nobody

	// Text is an item's reason or note as the log quotes it, or all that
	// follows a preference's key. It may have been cut.
	Text string
}

var (
	itemMoved     = regexp.MustCompile(`^(F-[0-9]{3,}) ([a-z_]+) to ([a-z_]+) by (owner|agent)(?:$|: )`)
	itemNoted     = regexp.MustCompile(`^(F-[0-9]{3,}) note added by (owner|agent): `)
	themeMoved    = regexp.MustCompile(`^theme (T[1-8]) ([a-z_]+) to ([a-z_]+): branch `)
	preferenceSet = regexp.MustCompile(`^preference ([a-z0-9][a-z0-9._-]*) (set to |changed from |unset: )`)
	lossAccepted  = regexp.MustCompile(`^(?:theme T[1-8] lost verdict|ref \S+) \S+ accepted by owner \(`)
)

// ParseEvent reads the text of a log entry. Any text is legal in a log:
// one of unknown shape gives the zero Event, which proves nothing.
func ParseEvent(text string) Event {
	if m := itemMoved.FindStringSubmatch(text); m != nil && allIn(Statuses(), m[2], m[3]) {
		return Event{Subject: Subject{AboutFinding, m[1]}, From: m[2], To: m[3], By: Actor(m[4]), Text: text[len(m[0]):]}
	}
	if m := itemNoted.FindStringSubmatch(text); m != nil {
		return Event{Subject: Subject{AboutFinding, m[1]}, By: Actor(m[2]), Text: text[len(m[0]):]}
	}
	if m := themeMoved.FindStringSubmatch(text); m != nil && allIn(themeStatuses, m[2], m[3]) {
		return Event{Subject: Subject{AboutTheme, m[1]}, From: m[2], To: m[3]}
	}
	if m := preferenceSet.FindStringSubmatch(text); m != nil {
		return Event{Subject: Subject{AboutPreference, m[1]}, By: Owner, Text: m[2] + text[len(m[0]):]}
	}
	if lossAccepted.MatchString(text) {
		return Event{By: Owner}
	}
	return Event{}
}

// allIn reports whether every word is in the set.
func allIn[S ~string](set []S, words ...string) bool {
	return !slices.ContainsFunc(words, func(w string) bool { return !slices.Contains(set, S(w)) })
}

// A Stamp says who makes a move, when, and in which phase of the work.
type Stamp struct {
	By    Actor
	Date  string // YYYY-MM-DD
	Phase string // 1 to 40 characters
}

// record logs a move. If another tool changed the state last, it also logs the change of tool.
func (s *State) record(stamp Stamp, format string, args ...any) {
	log := func(event string) {
		s.Log = append(s.Log, LogEntry{Date: stamp.Date, Phase: stamp.Phase, Event: event})
	}
	log(fmt.Sprintf(format, args...))
	if this := (Tool{Release: Release}); s.LastFramework != this {
		log(fmt.Sprintf("Framework moved from %s to %s.", s.LastFramework, this))
		s.LastFramework = this
	}
}

// brief returns text as the log quotes it: on one line, and cut to 200 characters.
func brief(text string) string {
	const longest = 200
	runes := []rune(collapseSpace(text))
	if len(runes) > longest {
		return string(runes[:longest-3]) + "..."
	}
	return string(runes)
}

// collapseSpace trims text, and replaces each run of white space in it with one space.
func collapseSpace(text string) string { return strings.Join(strings.FieldsFunc(text, isSpace), " ") }

// isSpace reports whether the format counts r as white space. That includes the four ASCII separators.
func isSpace(r rune) bool { return unicode.IsSpace(r) || '\x1c' <= r && r <= '\x1f' }

func blank(text string) bool { return strings.TrimFunc(text, isSpace) == "" }
