package list

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// An item is where the parts of a task are in a JSON or YAML file.
type item struct {
	node   *node
	parent *node // the array or object that holds it
	status *node // nil if it has none
	reason *node // the member that says that it is skipped or deferred, or nil
	holder *node // the object that has that member
}

// keyPattern splits a key such as "2-1b-user-login" into an id and a title.
var keyPattern = lazyregexp.New(`^([A-Za-z]{0,3}[0-9]+[a-z]?[-.][0-9]+[a-z]?(?:\.[0-9]+)*)-(.+)$`)

// defaultSkipKey is where the methods that need a key write, if the description names none.
const defaultSkipKey = "skipped_tasks"

type itemReader struct {
	Description
	section *node            // holds the reasons, if skips are written in a section
	reasons map[string]*node // its members, by the id of their task
	tasks   []*Task
}

// readItems reads a JSON or YAML list.
func (l *List) readItems() (_ []*Task, fault *Fault) {
	parse := parseJSON
	if l.Description.readerOf(l.Path) == YAML {
		parse = parseYAML
	}
	if l.root, fault = parse(l.Data); fault != nil {
		return nil, fault
	}
	r := &itemReader{Description: l.Description, reasons: map[string]*node{}}
	aside := l.root.member(l.skipKey())
	if r.Skip.By == BySection && aside != nil {
		r.section = aside
		for _, reason := range aside.children {
			r.reasons[reason.key] = reason
		}
	}
	isRead := map[*node]bool{} // two paths may lead to one place
	for _, path := range r.Items {
		for _, c := range containersAt(l.root, path) {
			// An object at the top is the file's frame, unless the description has no other place for tasks.
			isFrame := c.node == l.root && c.kind == objectNode && len(r.Items) > 1
			if !isFrame && !isRead[c.node] {
				r.addAll(c, nil)
				isRead[c.node] = true
			}
		}
	}
	if r.Skip.By == ByMove && aside != nil {
		first := len(r.tasks)
		r.addAll(container{node: aside}, nil)
		for _, t := range r.tasks[first:] {
			if !t.State.IsSetAside() {
				t.setAside(Skipped, "")
			}
		}
	}
	return r.tasks, nil
}

func (l *List) skipKey() string { return cmp.Or(l.Description.Skip.At, defaultSkipKey) }

func (r *itemReader) addAll(c container, parent *Task) {
	for _, n := range c.children {
		if len(r.tasks) > MaxTasks {
			return
		}
		t := r.read(n, c.node)
		if t.Title == "" {
			continue
		}
		t.Group = c.group
		if parent != nil {
			t.Section = shortened(parent.Title)
			if t.ID != "" && parent.ID != "" && !strings.HasPrefix(t.ID, parent.ID+".") {
				t.ID = shortened(parent.ID) + "." + t.ID
			}
		}
		if reason := r.reasons[t.FullID()]; reason != nil {
			t.item.reason, t.item.holder = reason, r.section
			t.setAside(splitReason(reason.text))
		}
		r.tasks = append(r.tasks, t)
		if children := n.member(r.Children); children != nil {
			r.addAll(container{children, c.group}, t)
		}
	}
}

// splitReason reads a text such as "deferred: no budget".
func splitReason(text string) (State, string) {
	word, reason, _ := strings.Cut(text, ":")
	if state := stateOfWord(word); state.IsSetAside() {
		return state, reason
	}
	return Skipped, text
}

// read returns the task that a node is. Its title is empty if the node is none.
func (r *itemReader) read(n, parent *node) *Task {
	t := &Task{ID: n.key, Title: n.key, State: Open, Line: n.line, item: &item{node: n, parent: parent}}
	if match := keyPattern.FindStringSubmatch(n.key); match != nil {
		t.ID, t.Title = match[1], strings.ReplaceAll(match[2], "-", " ")
	}
	switch {
	case n.kind == objectNode:
		r.readObject(t, n)
	case parent.kind == objectNode:
		r.readStatus(t, n)
	default:
		t.Title = textfile.Squeeze(n.text)
	}
	return t
}

func (r *itemReader) readObject(t *Task, n *node) {
	t.ID = textfile.Squeeze(cmp.Or(n.member(r.ID).scalar(), t.ID))
	titleKey := ""
	if i := slices.IndexFunc(r.Title, func(key string) bool { return n.member(key).scalar() != "" }); i >= 0 {
		titleKey = r.Title[i]
	}
	t.Title = textfile.Squeeze(cmp.Or(n.member(titleKey).scalar(), t.Title, t.ID))
	t.Hints = hintsIn(t.Title)
	for _, key := range r.Criteria {
		if key == titleKey {
			continue
		}
		for _, text := range n.member(key).texts() {
			t.Criteria = append(t.Criteria, textfile.Squeeze(text))
		}
	}
	for _, key := range r.Status {
		status := n.member(key)
		if status == nil {
			continue
		}
		if t.item.status == nil {
			r.readStatus(t, status)
		} else if state := stateOfWord(status.text); state.IsSetAside() {
			t.setAside(state, "")
		}
	}
	r.readSkipKeys(t, n)
	if t.State == Done { // the tool goes by the status, so a remark on an open task changes nothing
		for _, key := range r.Notes {
			t.Hints = append(t.Hints, hintsIn(textfile.Squeeze(n.member(key).texts()...))...)
		}
	}
}

func (r *itemReader) readStatus(t *Task, status *node) {
	state, known := r.stateOf(status.text)
	t.State, t.Status, t.Unknown, t.item.status = state, status.text, !known, status
}

// readSkipKeys reads a key such as "skipped", whose value is true or a reason.
func (r *itemReader) readSkipKeys(t *Task, n *node) {
	for _, member := range n.children {
		state := stateOfWord(member.key)
		isSet := !slices.Contains([]string{"", "false", "0"}, member.text) || len(member.children) > 0
		switch {
		case !isSet || slices.Contains(r.Criteria, member.key):
		case state == Optional && member.text == "true" && t.State == Open:
			t.State = Optional
		case state.IsSetAside():
			t.item.reason, t.item.holder = member, n
			t.setAside(state, strings.TrimPrefix(textfile.Squeeze(member.texts()...), "true"))
		}
	}
	holder := n.member(r.Skip.At)
	if reason := holder.member(string(t.State)); r.Skip.By == ByStatus && t.State.IsSetAside() && reason != nil {
		t.item.reason, t.item.holder, t.Reason = reason, holder, textfile.Squeeze(reason.text)
	}
}

// setAside records that something other than its status skips or defers a task. For a finished task that is only a hint.
func (t *Task) setAside(state State, reason string) {
	reason = textfile.Squeeze(reason)
	if t.State == Done {
		t.Hints = append(t.Hints, Hint{State: state, Text: strings.TrimSuffix(string(state)+": "+reason, ": ")})
		return
	}
	t.State, t.Reason = state, reason
}
