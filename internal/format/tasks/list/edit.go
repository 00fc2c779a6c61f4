package list

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/render"
)

// Undo is what a skip removes from a file, and what taking it back therefore needs to give the same bytes.
// The zero Undo makes the task plainly open.
type Undo struct {
	Status    string `json:"status,omitempty"`    // the task's box or status, as it was written
	Position  int    `json:"position,omitzero"`   // its place in its array, from 1
	Array     string `json:"array,omitempty"`     // the key of that array
	Gap       string `json:"gap,omitempty"`       // the comma and the white space that left the array with it
	HadHolder bool   `json:"had_holder,omitzero"` // the object or array that takes the skip was there before
}

// An Edited is a list after an edit, with the task that was edited.
type Edited struct {
	List *List
	Task *Task
	Undo Undo // set by [List.SetAside]
}

// errLayout is the error for an edit that would not read back as it was meant.
var errLayout = errors.New("the task is written in a way that I cannot edit safely")

// A splice replaces some bytes of a file.
type splice struct {
	span
	text string
}

func insertAt(offset int, text string) splice { return splice{span{offset, offset}, text} }

// method returns how a skip is written in the list.
func (l *List) method() Method {
	byDefault, possible := ByKey, []Method{ByStatus, ByKey, BySection}
	switch l.Description.readerOf(l.Path) {
	case Markdown:
		byDefault, possible = ByStrike, []Method{ByStrike, ByUnbox, ByOptional}
	case JSON:
		possible = append(possible, ByMove)
	}
	if method := cmp.Or(l.Description.Skip.By, byDefault); slices.Contains(possible, method) {
		return method
	}
	return ByNone
}

// SetAside skips or defers an open or optional task of the list. The reason is plain text on one line.
// The error says why that cannot be written.
func (l *List) SetAside(t *Task, state State, reason string) (Edited, error) {
	var splices []splice
	var undo Undo
	var err error
	switch {
	case l.method() == ByNone:
		err = fmt.Errorf("%s has no way to say that a task is %s", l.Description.Name, state)
	case t.box != nil:
		splices, undo = l.setBoxAside(t.box, state, reason)
	default:
		splices, undo, err = l.setItemAside(t, state, reason)
	}
	if err != nil {
		return Edited{}, err
	}
	edited, err := l.apply(t, splices)
	if err == nil && edited.Task.State != state {
		err = errLayout
	}
	edited.Undo = undo
	return edited, err
}

// Reopen takes back the skip or the deferral of a task of the list. The error says why that cannot be written.
func (l *List) Reopen(t *Task, undo Undo) (Edited, error) {
	var splices []splice
	if t.box != nil {
		splices = l.reopenBox(t, undo)
	} else {
		splices = l.reopenItem(t, undo)
	}
	edited, err := l.apply(t, splices)
	if err == nil && edited.Task.State != Open && edited.Task.State != Optional {
		err = errLayout
	}
	return edited, err
}

// edited returns the list as it reads after some edits.
func (l *List) edited(splices ...splice) (*List, error) {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var data []byte
	done := 0
	for _, s := range splices {
		if s.start < done || s.end < s.start {
			return nil, errLayout
		}
		data = append(append(data, l.Data[done:s.start]...), s.text...)
		done = s.end
	}
	next := Read(l.Description, l.Path, append(data, l.Data[done:]...))
	if next.Fault != nil {
		return nil, errLayout
	}
	return next, nil
}

// apply edits a task, reads the file again, and makes sure that no task has changed in any other way.
func (l *List) apply(edited *Task, splices []splice) (Edited, error) {
	next, err := l.edited(splices...)
	if err != nil || len(next.Tasks) != len(l.Tasks) {
		return Edited{}, errLayout
	}
	isInPlace := l.method() != ByMove
	var newOf map[*Task]*Task
	if !isInPlace {
		newOf = Match(l.Tasks, next.Tasks)
	}
	result := Edited{List: next}
	for i, t := range l.Tasks {
		now := newOf[t]
		if isInPlace {
			now = next.Tasks[i]
		}
		if now == nil || now.titleKey != t.titleKey || t != edited && now.State != t.State {
			return Edited{}, errLayout
		}
		if t == edited {
			result.Task = now
		}
	}
	return result, nil
}

func (l *List) text(s span) string { return string(l.Data[s.start:s.end]) }

// newline returns the line end that the file uses.
func (l *List) newline() string {
	if bytes.Contains(l.Data, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

const openBox = "[ ]"

func (l *List) setBoxAside(c *checkbox, state State, reason string) ([]splice, Undo) {
	reason = render.Text(reason)
	if l.method() == ByOptional {
		word := strings.ToUpper(string(state[:1])) + string(state[1:])
		bullet := fmt.Sprintf("%s%s- %s: %s", l.newline(), c.indent, word, reason)
		return []splice{{c.box, openBox + "*"}, insertAt(lineEnd(l.Data, c.text.end), bullet)}, Undo{Status: l.text(c.box)}
	}
	splices := []splice{insertAt(c.text.start, "~~"), insertAt(c.text.end, fmt.Sprintf("~~ (%s: %s)", state, reason))}
	if l.method() == ByStrike {
		return splices, Undo{}
	}
	rest := l.Data[c.box.end:c.text.end]
	withSpace := span{c.box.start, c.text.end - len(bytes.TrimLeft(rest, " \t"))}
	return append([]splice{{withSpace, ""}}, splices...), Undo{Status: l.text(withSpace)}
}

// openBoxOf returns the box that a task gets when its skip is taken back, with any space that went with it.
func (l *List) openBoxOf(undo Undo) string {
	if was := strings.TrimRight(undo.Status, " \t"); boxPattern.MatchString(was) {
		if state, _, _ := l.Description.stateOfBox(was); state == Open || state == Optional {
			return undo.Status
		}
	}
	return openBox + " "
}

func (l *List) reopenBox(t *Task, undo Undo) []splice {
	c, box := t.box, l.openBoxOf(undo)
	var splices []splice
	if c.box.start == c.box.end {
		splices = append(splices, insertAt(c.box.start, box))
	} else if state, _, _ := l.Description.stateOfBox(l.text(c.box)); state.IsSetAside() || c.reason != (span{}) {
		splices = append(splices, splice{c.box, strings.TrimRight(box, " \t")})
	}
	if c.struck != (span{}) {
		splices = append(splices, splice{span{c.struck.start - len("~~"), c.struck.start}, ""}, splice{span{c.struck.end, c.text.end}, ""})
	}
	if c.reason != (span{}) {
		splices = append(splices, splice{c.reason, ""})
	}
	return splices
}
