package readiness

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

// An item keeps everyone's notes in one text, to which each is appended. The log says
// who wrote most of them. But it cuts a long note, and it leaves out one that came with
// a move or from the audit.

const (
	auditNotePrefix = "Edited during the audit: "
	cutMark         = "..."
	longestQuote    = 200 // how many characters of a note the log quotes
)

// collapseSpace gives a text the white space that it has in the log.
func collapseSpace(text string) string {
	isSpace := func(r rune) bool { return unicode.IsSpace(r) || '\x1c' <= r && r <= '\x1f' }
	return strings.Join(strings.FieldsFunc(text, isSpace), " ")
}

func isNoteEvent(e state.Event) bool { return e.Subject.Kind == state.AboutFinding && e.To == "" }

// findNote returns where some notes, which start and end with a space, have one that the log quotes.
// If the log has cut it, end is where the quoted part ends. Start is -1 if it is not there.
func findNote(notes, quoted string) (start, end int, isCut bool) {
	wanted := " " + quoted + " "
	if start = strings.Index(notes, wanted); start >= 0 {
		return start, start + len(wanted) - 1, false
	}
	if len([]rune(quoted)) != longestQuote {
		return -1, -1, false
	}
	wanted = " " + strings.TrimSuffix(quoted, cutMark)
	start = strings.Index(notes, wanted)
	return start, start + len(wanted), true
}

// loggedOwnerNotes returns the owner's notes that both the log and the item have, as the log quotes them.
func loggedOwnerNotes(it *state.Item, events []state.Event) []string {
	var found []string
	for _, e := range events {
		if !isNoteEvent(e) || e.By != state.Owner || slices.Contains(found, e.Text) {
			continue
		}
		if start, _, _ := findNote(" "+collapseSpace(it.Notes)+" ", e.Text); start >= 0 {
			found = append(found, e.Text)
		}
	}
	return found
}

// ownersParts returns, in order, the parts of an item's notes that the owner wrote or may have written.
func ownersParts(it *state.Item, events []state.Event) []string {
	var parts []string
	keep := func(text string) {
		if text = strings.TrimSpace(text); text != "" {
			parts = append(parts, text)
		}
	}
	ownerMoved := slices.ContainsFunc(events, func(e state.Event) bool { return e.By == state.Owner && e.To != "" })
	rest := " " + collapseSpace(it.Notes) + " "

	// The text before the next logged note is not attributed by the log. If the
	// owner's last note was cut, that text continues it, and cutNote is its start.
	cutNote, mayBeOwners := "", ownerMoved || strings.HasPrefix(it.Notes, auditNotePrefix)
	for _, e := range events {
		start, end, isCut := findNote(rest, e.Text)
		if !isNoteEvent(e) || start < 0 {
			continue
		}
		if mayBeOwners {
			keep(cutNote + rest[:start])
		}
		cutNote, mayBeOwners = "", ownerMoved
		switch {
		case e.By == state.Owner && isCut:
			cutNote, mayBeOwners = rest[start:end], true
		case e.By == state.Owner:
			keep(rest[start:end])
		}
		rest = rest[end:]
	}
	if mayBeOwners {
		keep(cutNote + rest)
	}
	return parts
}

// changesOwnersNotes reports whether an item lacks, or has reordered, a note of the owner's that it had before.
func changesOwnersNotes(from, to *state.State, subject state.Subject) bool {
	was, now := from.Item(subject.ID), to.Item(subject.ID)
	if was == nil || now == nil || was.Notes == now.Notes {
		return false
	}
	rest := " " + collapseSpace(now.Notes) + " "
	if strings.HasPrefix(rest, " "+collapseSpace(was.Notes)+" ") {
		return false
	}
	for _, part := range ownersParts(was, eventsAbout(from, subject)) {
		start := strings.Index(rest, " "+part+" ")
		if start < 0 {
			return true
		}
		rest = rest[start+1+len(part):]
	}
	return false
}

// lacksNewNote reports whether the head's item lacks a note that one of the timeline's entries says the owner added.
func (t *timeline) lacksNewNote() bool {
	it := t.head.State.Item(t.subject.ID)
	if it == nil {
		return false
	}
	for _, s := range t.steps {
		for _, entry := range s.entries {
			e := state.ParseEvent(entry.Event)
			if isNoteEvent(e) && e.By == state.Owner && loggedOwnerNotes(it, []state.Event{e}) == nil {
				return true
			}
		}
	}
	return false
}

// keepsNote reports whether the head's item has, in whole, what a step between two states added to its notes.
func (t *timeline) keepsNote(before, after *state.State) bool {
	was, now := before.Item(t.subject.ID), after.Item(t.subject.ID)
	if was == nil {
		return true
	}
	added := strings.TrimPrefix(collapseSpace(now.Notes), collapseSpace(was.Notes))
	return strings.Contains(collapseSpace(t.head.State.Item(t.subject.ID).Notes), strings.TrimSpace(added))
}

// decideNotes records the decision to change the owner's notes on an item.
func (r *review) decideNotes(from *state.State, head *Document, h state.History) {
	was, now := from.Item(h.Subject.ID), head.State.Item(h.Subject.ID)
	r.decide(head, h.Pointer+"/notes", contract.Decision{
		Key: h.Subject.String() + " notes", Old: was.Notes, New: now.Notes,
		Subject: head.subject(h.Subject), IsNote: true, Covers: head.coverNotes(from, head.State, h.Subject),
		Summary: contract.ChangedWords(was.Notes, now.Notes) +
			fmt.Sprintf("Change the owner's notes on %s from %q to %q", identify(now), was.Notes, now.Notes),
	})
}
