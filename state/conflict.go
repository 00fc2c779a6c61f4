package state

import (
	"fmt"
	"strings"
)

// A Side is one of the two states that [Merge] joins.
type Side int

// The sides.
const (
	Neither Side = iota
	Ours
	Theirs
)

func (s Side) other() Side { return Ours + Theirs - s }

// A Conflict is a subject that the two sides of a merge took different ways.
type Conflict struct {
	Subject Subject

	// Ours and Theirs say what happened on each side, such as "an agent finished it".
	Ours, Theirs string

	// Owners is the side that holds a decision of the owner, unless both do or neither does.
	Owners Side
}

// Describe names the conflict in plain words, given where each side is, such as "on main".
func (c Conflict) Describe(ours, theirs string) string {
	return fmt.Sprintf("%s: %s %s, while %s %s", c.Subject, ours, c.Ours, theirs, c.Theirs)
}

// Conflicts is the error of a merge that someone must settle. It is never empty.
type Conflicts []Conflict

// Error describes each conflict.
func (cs Conflicts) Error() string {
	texts := make([]string, len(cs))
	for i, c := range cs {
		texts[i] = c.Describe("on our side", "on theirs")
	}
	return strings.Join(texts, "; ")
}

func (m subjectMerge) conflict() Conflict {
	c := Conflict{Subject: m.subject, Ours: m.describeSide(Ours), Theirs: m.describeSide(Theirs)}
	switch ours, theirs := m.authority(Ours), m.authority(Theirs); {
	case ours > theirs:
		c.Owners = Ours
	case theirs > ours:
		c.Owners = Theirs
	}
	return c
}

// authority ranks how much of the owner there is in what a side alone has: a decision, a note or nothing.
func (m subjectMerge) authority(s Side) (rank int) {
	if it := m.side(s).item; it != nil && it.Status.Held() {
		rank = 1
	}
	for _, entry := range m.own(s) {
		switch e := ParseEvent(entry.Event); {
		case e.By != Owner:
		case e.To != "" || e.Subject.Kind == AboutPreference:
			return 2
		default:
			rank = 1
		}
	}
	return rank
}

// describeSide says what happened on a side.
func (m subjectMerge) describeSide(s Side) string {
	v, own := m.side(s), m.own(s)
	switch {
	case len(without(m.lost(s), m.lost(s.other()))) > 0:
		return "its log lacks earlier entries, and it is " + v.summary()
	case len(own) > 0 && v.preference != nil:
		return fmt.Sprintf("the owner set it to %q", brief(v.preference.Value))
	case len(own) > 0 && m.subject.Kind == AboutPreference:
		return "the owner unset it"
	case v.theme != nil && v.theme.Branch != "":
		return fmt.Sprintf("it is %s (%s)", v.theme.Status, v.theme.describeBranch())
	case len(own) == 0 || v.item == nil:
		return "it is " + v.summary() + ", with values that the log does not explain"
	}

	e, deed := ParseEvent(own[len(own)-1].Event), "added a note"
	if moves := newItemLog(own).moves; len(moves) > 0 {
		e = moves[len(moves)-1]
		if deed = moveDescriptions[Status(e.To)]; deed == "" {
			deed = "moved it to " + e.To
		}
	}
	if e.Text != "" {
		deed += fmt.Sprintf(" (%q)", e.Text)
	}
	if e.By == Owner {
		return "the owner " + deed
	}
	return "an agent " + deed
}

var moveDescriptions = map[Status]string{Done: "finished it", Skipped: "skipped it", Deferred: "deferred it", Blocked: "blocked it", InProgress: "started it"}

// summary sums a version up without anything that a person typed, which may be a secret that the other side took out.
func (v version) summary() string {
	switch {
	case v.item != nil:
		return string(v.item.Status)
	case v.theme != nil:
		return string(v.theme.Status)
	case v.rejection != nil:
		return "rejected"
	case v.preference != nil:
		return "set on " + v.preference.Date
	case v.repo != nil || v.report != nil:
		return "changed"
	}
	return "absent"
}
