package readiness

// This file puts decisions into the words that an owner reads.

import (
	"fmt"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

// A wording says what a decision does. Its parts are those of a [contract.Decision].
type wording struct{ summary, action, reason string }

func (w wording) applyTo(d *contract.Decision) {
	d.Summary, d.Action, d.Reason = w.summary, w.action, w.reason
}

// findingWording says what happens to a finding. The phrase has a %s in the finding's place.
func findingWording(phrase string, it *state.Item, reason string) wording {
	w := wording{summary: fmt.Sprintf(phrase, identify(it)), action: fmt.Sprintf(phrase, thisFinding(it.Severity)), reason: reason}
	if reason != "" {
		w.summary += fmt.Sprintf(": %q", reason)
	}
	return w
}

func thisFinding(severity state.Severity) string {
	return "this " + strings.ToLower(string(severity)) + " finding"
}

// eventPhrase returns the phrase for what a log entry does to a finding. See [findingWording].
func eventPhrase(e state.Event) string {
	switch from, to := state.Status(e.From), state.Status(e.To); {
	case to == "":
		return "Add a note to %s"
	case to == state.Skipped:
		return "Skip %s"
	case to == state.Deferred:
		return "Defer %s"
	case from == state.Blocked && e.By == state.Agent:
		return "Lift the owner's block of %s"
	case from == state.Skipped:
		return "Unskip %s"
	case from == state.Deferred:
		return "Undefer %s"
	}
	return "Move %s " + strings.ReplaceAll(fmt.Sprintf("from %s to %s", e.From, e.To), "%", "%%") + " in the owner's name"
}

// preferenceWording says that the timeline's preference is set as in p, or removed if p is nil.
func (t *timeline) preferenceWording(p *state.Preference) wording {
	if p == nil {
		return wording{summary: "Remove preference " + t.subject.ID, action: "Remove this preference"}
	}
	w := wording{
		summary: fmt.Sprintf("Set preference %s to %q: %q", p.Key, p.Value, p.Reason),
		action:  fmt.Sprintf("Set to %q", p.Value),
		reason:  p.Reason,
	}
	if was := t.from.Preference(p.Key); was != nil && was.Value != p.Value {
		w.action += fmt.Sprintf(", in place of %q", was.Value)
	}
	return w
}

// stepWordings returns the wording of each of the timeline's steps.
func (t *timeline) stepWordings() []wording {
	wordings := make([]wording, len(t.steps))
	replayed := t.isolate(t.from)
	for i, s := range t.steps {
		var sentences []string
		for _, entry := range s.entries {
			applyEntry(replayed, entry)
			wordings[i] = t.entryWording(entry, replayed)
			sentences = append(sentences, wordings[i].summary)
		}
		if len(sentences) > 1 {
			all := strings.Join(sentences, ". Then: ")
			wordings[i] = wording{summary: all, action: all}
		}
	}
	return wordings
}

// entryWording says what one log entry decides. After is the subject as the entry leaves it.
func (t *timeline) entryWording(entry state.LogEntry, after *state.State) wording {
	e := state.ParseEvent(entry.Event)
	if t.subject.Kind == state.AboutPreference {
		p := after.Preference(t.subject.ID)
		w := t.preferenceWording(p)
		if p == nil {
			w.reason = strings.TrimPrefix(e.Text, "unset: ")
			w.summary += fmt.Sprintf(": %q", w.reason)
		}
		return w
	}
	if it := t.head.State.Item(t.subject.ID); it != nil {
		return findingWording(eventPhrase(e), it, e.Text)
	}
	return wording{summary: fmt.Sprintf("Log this in the owner's name: %q", entry.Event)}
}

// unloggedWording says what the head holds beyond what the log explains, given those changes.
//
// Most often the log has only cut a long reason or note. The wording is then
// that of the step with the whole text, so that a list can show the two as one.
func (t *timeline) unloggedWording(in func(field) bool, changes []string) wording {
	it, hasWords := t.head.State.Item(t.subject.ID), in(field{name: "reason"})
	switch {
	case hasWords && t.subject.Kind == state.AboutPreference:
		return t.preferenceWording(t.head.State.Preference(t.subject.ID))
	case hasWords && it != nil && it.Reason != "":
		phrase := "Change the reason why %s is " + string(it.Status)
		if e := t.lastEvent(decides); state.Status(e.To) == it.Status && strings.HasSuffix(e.Text, cutMark) {
			phrase = eventPhrase(e)
		}
		return findingWording(phrase, it, string(it.Reason))
	case !hasWords && it != nil && len(changes) == 1:
		if note := t.wholeOfCutNote(it); note != "" {
			return findingWording(eventPhrase(state.Event{}), it, note)
		}
	}
	return wording{summary: fmt.Sprintf("Change %s in the owner's name: %s", t.subject, strings.Join(changes, "; "))}
}

// lastEvent returns the timeline's last event that matches. It is zero if there is none.
func (t *timeline) lastEvent(matches func(state.Event) bool) state.Event {
	var last state.Event
	for _, s := range t.steps {
		for _, entry := range s.entries {
			if e := state.ParseEvent(entry.Event); matches(e) {
				last = e
			}
		}
	}
	return last
}

// wholeOfCutNote returns the timeline's last note in whole, if the log has cut it
// and the item's notes differ from the log in nothing else. Otherwise it returns "".
func (t *timeline) wholeOfCutNote(it *state.Item) string {
	replayed := t.replay(nil).state.Item(t.subject.ID)
	if replayed == nil || replayed.Notes == it.Notes {
		return ""
	}
	quoted := t.lastEvent(isNoteEvent).Text
	earlier, isLast := strings.CutSuffix(collapseSpace(replayed.Notes), quoted)
	start, isCut := strings.CutSuffix(quoted, cutMark)
	note, keepsEarlier := strings.CutPrefix(collapseSpace(it.Notes), earlier)
	if !isLast || !isCut || !keepsEarlier || !strings.HasPrefix(note, start) {
		return ""
	}
	return note
}

// titleOf returns a finding's statement or a preference's key, given the name of a subject. For anything else it is "".
func (d *Document) titleOf(subject string) string {
	if d.State == nil {
		return ""
	}
	if it := d.State.Item(subject); it != nil {
		return it.Statement
	}
	if key, found := strings.CutPrefix(subject, state.Subject{Kind: state.AboutPreference}.String()); found {
		return strings.TrimSpace(key)
	}
	return ""
}
