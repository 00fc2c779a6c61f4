package readiness

import "github.com/stateward/stateward/state"

// A logIndex finds the entries about each subject, so that work on many subjects parses a log only once.
type logIndex struct {
	of      *state.State
	indexed int // how many of its entries have been read; moves append more
	about   map[state.Subject][]indexedEntry
}

// An indexedEntry is a log entry, with its place in the log and what it says.
type indexedEntry struct {
	state.LogEntry
	index int
	event state.Event
}

// entriesAbout returns the entries of the document's log about a subject, oldest first.
func (d *Document) entriesAbout(subject state.Subject) []indexedEntry {
	x := &d.log
	if x.of != d.State {
		*x = logIndex{of: d.State, about: map[state.Subject][]indexedEntry{}}
	}
	for ; x.indexed < len(d.State.Log); x.indexed++ {
		entry := d.State.Log[x.indexed]
		e := state.ParseEvent(entry.Event)
		x.about[e.Subject] = append(x.about[e.Subject], indexedEntry{LogEntry: entry, index: x.indexed, event: e})
	}
	return x.about[subject]
}

// eventsAbout returns what the entries about a subject say.
func (d *Document) eventsAbout(subject state.Subject) []state.Event {
	var events []state.Event
	for _, entry := range d.entriesAbout(subject) {
		events = append(events, entry.event)
	}
	return events
}
