package readiness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

// A timeline is the new log entries about one subject whose history is legal.
//
// Each step of it that speaks for the owner is a decision, identified by its
// entries alone, so that later work on the subject does not change its code.
// But the log does not hold everything: it cuts long text, and a file can be edited
// without it. So the timeline is also replayed from the base, and whatever the head
// holds in the owner's name beyond the result is a decision too.
//
// Replaying a step with the commands of the comment that it cites is the proof:
// they must write the same entries and, in the end, leave the same values.
type timeline struct {
	subject state.Subject
	from    *state.State
	head    *Document
	all     []*Document // of the head, since a command may have to choose one
	isNew   bool        // the base has no such state, or has it from another audit
	steps   []step
}

// A step is one log entry, or a run of them that cite one comment.
type step struct {
	index      int // of its last entry in the head's log
	entries    []state.LogEntry
	comment    int64
	needsOwner bool // only an owner may take it
	decides    bool // it is more than a note

	// A merge may put a step before entries of the base. If one of those is a
	// move, statusThen is where the item stood when the step was taken.
	interleaved bool
	statusThen  state.Status
}

// decideTimeline records the decisions about one subject.
func (r *review) decideTimeline(from *state.State, head *Document, h state.History) {
	t := &timeline{subject: h.Subject, from: from, head: head, all: r.heads}
	base := withLabel(r.bases, head.Label)
	t.isNew = base == nil || base.State != from
	t.groupSteps(h)
	wordings := t.stepWordings()
	for i, s := range t.steps {
		if s.needsOwner {
			d := t.stepDecision(i)
			wordings[i].applyTo(&d)
			r.decide(head, logPointer(s.index), d)
		}
	}

	// The owner's words stand apart from the rest, so that a later note leaves their code alone.
	isWords := func(f field) bool { return f.name == "reason" || f.name == "value" }
	if d, found := t.unloggedDecision("words", isWords, func(s step) bool { return s.decides }); found {
		d.Covers = []contract.Coverage{head.coverDecisionInForce(head.State, t.subject, head.eventsAbout(t.subject))}
		r.decide(head, h.Pointer, d)
	}
	notesDecided := false
	if d, found := t.unloggedDecision("record", func(f field) bool { return !isWords(f) }, func(step) bool { return true }); found {
		hasNotes := t.hasUnlogged(func(f field) bool { return f.name == "notes" })
		d.IsNote = hasNotes && !t.hasUnlogged(func(f field) bool { return !isWords(f) && f.name != "notes" })
		if head.State.Rejection(t.subject.ID) != nil {
			d.Covers = []contract.Coverage{head.coverDecisionInForce(head.State, t.subject, nil)}
		}
		// A comment vouches only for the note that it adds. A confirmation vouches for the whole text.
		notesDecided = hasNotes && d.Comment == 0
		if notesDecided {
			d.Covers = head.coverNotes(from, head.State, t.subject)
		}
		r.decide(head, h.Pointer, d)
	}
	if !notesDecided && (changesOwnersNotes(from, head.State, t.subject) || t.lacksNewNote()) {
		r.decideNotes(from, head, h)
	}
}

// logPointer returns the JSON Pointer of a log entry's text.
func logPointer(index int) string { return fmt.Sprintf("/log/%d/event", index) }

// stepDecision returns the decision to take one of the steps.
func (t *timeline) stepDecision(i int) contract.Decision {
	s := t.steps[i]
	d := contract.Decision{
		Key: t.subject.String(), Old: identity(t.head.State, t.subject), Subject: t.head.subject(t.subject),
		IsNote:  t.subject.Kind == state.AboutFinding && !s.decides,
		Comment: s.comment, NeedsReply: t.needsReply(),
		MadeBy: func(said map[int64][]contract.Call) bool { return t.replay(said).made[i] && !t.undoesLaterCommand(s) },
	}
	for _, entry := range s.entries {
		d.New += entry.Event + "\n"
		if e := state.ParseEvent(entry.Event); isNoteEvent(e) {
			d.Covers = append(d.Covers, t.head.coverAddedNote(e))
		}
	}
	isLast := !slices.ContainsFunc(t.steps[i+1:], func(later step) bool { return later.needsOwner && later.decides })
	if s.decides && isLast {
		d.Covers = append(d.Covers, t.head.coverDecisionInForce(t.replay(nil).state, t.subject, t.head.eventsAbout(t.subject)))
	}
	return d
}

// needsReply reports whether only our reply can show what a command about the subject meant.
// That is so if the base does not say which finding has its id, or if another state could be meant.
func (t *timeline) needsReply() bool {
	if t.subject.Kind == state.AboutFinding && t.isNew {
		return true
	}
	return len(statesThatCouldHave(t.all, t.subject)) > 1
}

func (t *timeline) hasUnlogged(in func(field) bool) bool {
	return len(t.unlogged(t.replay(nil), in)) > 0
}

// unloggedDecision returns as a decision what the head holds in some of the subject's fields beyond what
// the log explains, if it holds any. The last step that could have set those fields says which comment might prove it.
func (t *timeline) unloggedDecision(part string, in func(field) bool, sets func(step) bool) (_ contract.Decision, found bool) {
	changes := t.unlogged(t.replay(nil), in)
	if len(changes) == 0 {
		return contract.Decision{}, false
	}
	d := contract.Decision{
		Key: t.subject.String() + " " + part, Old: identity(t.head.State, t.subject), New: strings.Join(changes, "\n"),
		Subject: t.head.subject(t.subject), NeedsReply: t.needsReply(),
		MadeBy: func(said map[int64][]contract.Call) bool { return len(t.unlogged(t.replay(said), in)) == 0 },
	}
	t.unloggedWording(in, changes).applyTo(&d)
	for _, s := range t.steps {
		if sets(s) {
			d.Comment = s.comment
		}
	}
	return d, true
}

// liftsOwnersBlock reports whether the head's log entry at an index ends a block that the owner set.
func (t *timeline) liftsOwnersBlock(index int, e state.Event) bool {
	if state.Status(e.From) != state.Blocked {
		return false
	}
	for _, entry := range slices.Backward(t.head.entriesAbout(t.subject)) {
		if entry.index < index && entry.event.To != "" {
			return entry.event.By == state.Owner
		}
	}
	return isBlockedByOwner(t.from.Item(t.subject.ID), nil)
}

// groupSteps groups the new entries into steps.
func (t *timeline) groupSteps(h state.History) {
	status := t.statusBefore()
	log, held := t.head.State.Log, status.Held()
	// These are the base's moves that a merge has put after the first new entry.
	moves := slices.DeleteFunc(slices.Clone(h.Kept), func(k int) bool {
		return len(h.Added) == 0 || k < h.Added[0] || state.ParseEvent(log[k].Event).To == ""
	})
	for n, i := range h.Added {
		entry := log[i]
		e := state.ParseEvent(entry.Event)
		s := step{index: i, entries: []state.LogEntry{entry}, decides: decides(e)}
		s.interleaved = len(h.Kept) > 0 && i < h.Kept[len(h.Kept)-1]
		if t.subject.Kind == state.AboutFinding {
			next, _ := slices.BinarySearch(moves, i)
			beforeOldMove := next < len(moves)
			startsRun := n == 0 || next > 0 && h.Added[n-1] < moves[next-1] // no new entry since the last old move
			if startsRun && beforeOldMove {
				status = state.Status(state.ParseEvent(log[moves[next]].Event).From)
			} else if startsRun {
				status = t.statusBefore()
			}
			if beforeOldMove {
				s.statusThen = status
			}
		}
		s.needsOwner = e.By == state.Owner || status.Held() || s.interleaved && held || t.liftsOwnersBlock(i, e)
		if e.By == state.Owner {
			s.comment = contract.Cited(entry.Phase)
		}
		if e.To != "" {
			status = state.Status(e.To)
		}
		if n := len(t.steps); n > 0 && s.comment != 0 && t.steps[n-1].comment == s.comment {
			s.entries, s.decides = slices.Concat(t.steps[n-1].entries, s.entries), s.decides || t.steps[n-1].decides
			s.statusThen, t.steps = t.steps[n-1].statusThen, t.steps[:n-1]
		}
		t.steps = append(t.steps, s)
	}
}

// statusBefore returns the base's status of the subject, if that is an item.
func (t *timeline) statusBefore() state.Status {
	if it := t.from.Item(t.subject.ID); it != nil {
		return it.Status
	}
	return ""
}

func decides(e state.Event) bool { return e.To != "" || e.Subject.Kind == state.AboutPreference }

// undoesLaterCommand reports whether a step would undo what a later comment decided.
func (t *timeline) undoesLaterCommand(s step) bool {
	return s.decides && slices.ContainsFunc(t.head.entriesAbout(t.subject), func(entry indexedEntry) bool {
		isOwnersDecision := entry.event.By == state.Owner && decides(entry.event)
		return entry.index < s.index && isOwnersDecision && contract.Cited(entry.Phase) > s.comment
	})
}
