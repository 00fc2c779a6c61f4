package state

import (
	"cmp"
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

// other returns Theirs for Ours, and Ours for Theirs.
func (s Side) other() Side { return Ours + Theirs - s }

// A Conflict is a subject that the two sides of a merge took different ways.
type Conflict struct {
	Subject Subject

	// Ours and Theirs say what happened on each side, such as "an agent finished it".
	Ours, Theirs string

	// Owners is the side on which the owner has done more: a decision counts for
	// more than a note, and a note for more than nothing. It is Neither on a tie.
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

// How much the owner has done on one side, from least to most.
const (
	ownerAbsent   = iota
	ownerInvolved // the owner added a note, or the item is skipped or deferred
	ownerDecided  // the owner moved the item, or changed the preference
)

// authority ranks what the owner has done on a side, leaving out the entries that both sides have.
func (m subjectMerge) authority(s Side) int {
	rank := ownerAbsent
	if it := m.side(s).item; it != nil && it.Status.Held() {
		rank = ownerInvolved
	}
	for _, entry := range m.own(s) {
		e := ParseEvent(entry.Event)
		if e.By != Owner {
			continue
		}
		if e.To != "" || e.Subject.Kind == AboutPreference {
			return ownerDecided
		}
		rank = ownerInvolved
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
	return newItemLog(own).describe()
}

// describe says who made the last move and what it was, or else who added the last note. The log must not be empty.
func (l itemLog) describe() string {
	e := ParseEvent(l.entries[len(l.entries)-1].Event)
	action := "added a note"
	if len(l.moves) > 0 {
		e = l.moves[len(l.moves)-1]
		action = cmp.Or(moveDescriptions[Status(e.To)], "moved it to "+e.To)
	}
	if e.Text != "" {
		action += fmt.Sprintf(" (%q)", e.Text)
	}
	if e.By == Owner {
		return "the owner " + action
	}
	return "an agent " + action
}

var moveDescriptions = map[Status]string{
	Done: "finished it", Skipped: "skipped it", Deferred: "deferred it", Blocked: "blocked it", InProgress: "started it",
}

// summary describes a version in a word or two. It quotes nothing that a
// person typed, because that may be a secret which the other side removed.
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
