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

// remarkKey matches a key such as "skipReason", which says why or for how long a task is set aside.
var remarkKey = lazyregexp.New(`(?i)^(skip|skipped|defer|deferred)[_-]?(?:reason|to|until)$`)

// defaultSkipKey is where the methods that need a key write, if the description names none.
const defaultSkipKey = "skipped_tasks"

type itemReader struct {
	Description
	section *node            // holds the reasons, if skips are written in a section
	reasons map[string]*node // its members, by the id of their task
	tasks   []*Task

	isContainer map[*node]bool // the places that the description's items name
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
	r := &itemReader{Description: l.Description, reasons: map[string]*node{}, isContainer: map[*node]bool{}}
	aside := l.root.member(l.skipKey())
	if r.Skip.By == BySection && aside != nil {
		r.section = aside
		for _, reason := range aside.children {
			r.reasons[reason.key] = reason
		}
	}
	var containers []container
	for _, path := range r.Items {
		for _, c := range containersAt(l.root, path) {
			// An object at the top is the file's frame, unless the description has no other place for tasks.
			isFrame := c.node == l.root && c.kind == objectNode && len(r.Items) > 1
			isNamesake := strings.Contains(path, "**") && !slices.ContainsFunc(c.children, r.hasStatus) // such as a story's own steps
			if !isFrame && !isNamesake && !r.isContainer[c.node] {
				containers, r.isContainer[c.node] = append(containers, c), true
			}
		}
	}
	for _, c := range containers {
		r.addAll(c, nil)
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

func (r *itemReader) hasStatus(n *node) bool {
	return slices.ContainsFunc(r.Status, func(key string) bool { return n.member(key) != nil })
}

// addAll adds the tasks in a container. An entry that only groups tasks, such as a phase or a category, is none itself.
func (r *itemReader) addAll(c container, parent *Task) {
	for _, n := range c.children {
		if len(r.tasks) > MaxTasks {
			return
		}
		if n.kind == arrayNode && slices.ContainsFunc(n.children, r.hasStatus) && !r.isContainer[n] {
			r.addAll(container{n, c.group}, parent)
			continue
		}
		isGroup := r.isContainer[n] || !r.hasStatus(n) && slices.ContainsFunc(n.children, func(m *node) bool { return r.isContainer[m] })
		t := r.read(n, c.node)
		if t.Title == "" || isGroup {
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
		if children := n.member(r.Children); children != nil && !r.isContainer[children] {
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
		t.Hints = inNote.hints(n.comment)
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
	t.Title = textfile.Squeeze(cmp.Or(n.member(titleKey).scalar(), t.Title, t.ID, r.fallbackTitle(n)))
	t.Hints = inTitle.hints(t.Title)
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
			t.Hints = append(t.Hints, inNote.hints(status.comment)...)
		} else if state := stateOfStatus(status.text); state.IsSetAside() {
			t.setAside(state, "")
		}
	}
	r.readSkipKeys(t, n)
	wording := inNote
	if t.State == Done {
		wording = inTitle
	}
	for _, key := range r.Notes {
		t.Hints = append(t.Hints, wording.hints(textfile.Squeeze(n.member(key).texts()...))...)
	}
}

// fallbackTitle names an entry that has a status but no title, which would otherwise go unguarded.
// It is the longest text before the status, since what comes later is often a remark that changes.
func (r *itemReader) fallbackTitle(n *node) string {
	longest := ""
	for _, member := range n.children {
		if !slices.Contains(r.Status, member.key) {
			longest = slices.MaxFunc([]string{longest, member.text}, func(a, b string) int { return len(a) - len(b) })
		} else if longest != "" {
			break
		}
	}
	if !r.hasStatus(n) {
		return ""
	}
	return longest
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
		default:
			if match := remarkKey.FindStringSubmatch(member.key); match != nil {
				t.Hints = append(t.Hints, Hint{State: stateOfWord(match[1]), Text: textfile.Squeeze(member.key+":", member.text)})
			}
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
