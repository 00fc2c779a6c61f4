package list

import (
	"bytes"
	"slices"
	"strings"
)

// PutBack returns the list with one task as it was, and every other task as it is. The pair's new task is of this
// list, or nil. Its old task may have another state than its file gives it. The error says why that cannot be written.
func (l *List) PutBack(p Pair) (*List, error) {
	if p.New != nil {
		next, err := l.withStateOf(p)
		if err == nil && !differ(p.Old, next.Task) {
			return next.List, nil
		}
	}
	source := p.Old.source
	if source == nil || l.Fault != nil || source.Description.readerOf(source.Path) != l.Description.readerOf(l.Path) {
		return nil, errLayout
	}
	at := slices.IndexFunc(source.Tasks, func(t *Task) bool { return t.box == p.Old.box && t.item == p.Old.item })
	var splices []splice
	if p.Old.box != nil {
		splices = l.putBoxBack(source, at, p.New)
	} else {
		splices = l.putItemBack(source, at, p.New)
	}
	if splices == nil {
		return nil, errLayout
	}
	return l.edited(splices...)
}

// differ reports whether a task has changed in a way that matters.
func differ(was, now *Task) bool {
	p := Pair{Old: was, New: now}
	isReworded := slices.ContainsFunc(p.changesOfText(), func(c Change) bool { return c.Kind != Annotated || now.source.Description.Frozen })
	return p.changesOfState() != nil || isReworded || was.State != now.State || was.Incidental != now.Incidental
}

// withStateOf gives the new task of a pair the state of the old one.
func (l *List) withStateOf(p Pair) (_ Edited, err error) {
	now := Edited{List: l, Task: p.New}
	undo := Undo{Status: p.Old.Status}
	switch {
	case p.Old.box != nil:
		undo.Status = p.Old.source.text(p.Old.box.box) + " "
	case p.Old.item != nil:
		undo.Array = p.Old.item.parent.key
		undo.Position = slices.Index(p.Old.item.parent.children, p.Old.item.node) + 1
	}
	switch t := p.New; {
	case t.State.IsSetAside():
		now, err = l.Reopen(t, undo)
	case t.State == Done && t.box != nil:
		now, err = l.apply(t, []splice{{t.box.box, strings.TrimSpace(l.openBoxOf(undo))}})
	case t.State == Done:
		now, err = l.apply(t, []splice{l.setStatus(t.item.status, l.openStatus(t.item.status, undo))})
	}
	if err != nil || !p.Old.State.IsSetAside() {
		return now, err
	}
	return now.List.SetAside(now.Task, p.Old.State, p.Old.Reason)
}

// neighbours returns the nearest tasks of this list that came before and after a task of an earlier version, and pass a test there.
func (l *List) neighbours(source *List, at int, counts func(*Task) bool) (before, after Pair) {
	newOf := Match(source.Tasks, l.Tasks)
	for i, t := range source.Tasks {
		switch {
		case newOf[t] == nil || !counts(t):
		case i < at:
			before = Pair{Old: t, New: newOf[t]}
		case i > at && after.Old == nil:
			after = Pair{Old: t, New: newOf[t]}
		}
	}
	return before, after
}

func (l *List) putBoxBack(source *List, at int, now *Task) []splice {
	old := source.Tasks[at]
	lines := old.box.lines
	text := source.text(lines)
	if now != nil && now.Section == old.Section && slices.Equal(now.box.above, old.box.above) {
		return []splice{{now.box.lines, text}}
	}
	isOldHeading := func(t *Task) bool { return l.text(t.box.heading) == source.text(old.box.heading) }
	if now != nil && now.box.heading != (span{}) && old.box.heading != (span{}) && !slices.ContainsFunc(l.Tasks, isOldHeading) {
		return []splice{{now.box.heading, source.text(old.box.heading)}, {now.box.lines, text}} // the heading was reworded
	}
	var splices []splice
	if now != nil {
		splices = append(splices, splice{span{endOfLineBefore(l.Data, now.box.lines.start), now.box.lines.end}, ""})
	}
	before, after := l.neighbours(source, at, func(*Task) bool { return true })
	startsSection := before.Old == nil || before.Old.Section != old.Section && before.Old.Title != old.Section
	if startsSection && after.Old != nil && (before.Old == nil || after.Old.Section == old.Section || after.Old.Section == old.Title) {
		return append(splices, insertAt(after.New.box.lines.start, text+source.spaceBefore(after.Old.box.lines.start)))
	}
	gap := source.spaceBefore(lines.start)
	if gap == "" {
		gap = l.newline()
	}
	if before.Old != nil {
		return append(splices, insertAt(before.New.box.lines.end, gap+text))
	}
	return append(splices, insertAt(len(bytes.TrimRight(l.Data, "\r\n")), gap+text))
}

func (l *List) putItemBack(source *List, at int, now *Task) []splice {
	old := source.Tasks[at]
	text := source.text(old.item.node.whole)
	if now != nil {
		return []splice{{now.item.node.whole, text}}
	}
	before, after := l.neighbours(source, at, func(t *Task) bool { return t.item.parent == old.item.parent })
	if l.isYAML() {
		text = source.text(span{endOfLineBefore(source.Data, old.item.node.whole.start), old.item.node.whole.end})
		if before.Old != nil {
			return []splice{insertAt(before.New.item.node.whole.end, text)}
		}
		if after.Old != nil {
			return []splice{insertAt(endOfLineBefore(l.Data, after.New.item.node.whole.start), text)}
		}
		return nil
	}

	aside := l.root.member(l.skipKey())
	for i, neighbour := range []*Task{after.New, before.New} {
		if neighbour != nil && neighbour.item.parent != aside {
			parent := neighbour.item.parent
			return []splice{l.insertJSON(parent, slices.Index(parent.children, neighbour.item.node)+i, text)}
		}
	}
	return l.putOnlyItemBack(source, at, text)
}

// putOnlyItemBack puts back a task of which no sibling is left. A subtask whose parent is gone comes back with that.
func (l *List) putOnlyItemBack(source *List, at int, text string) []splice {
	container := source.Tasks[at].item.parent
	parentAt := slices.IndexFunc(source.Tasks, func(t *Task) bool { return slices.Contains(t.item.node.children, container) })
	if parentAt >= 0 {
		parent := Match(source.Tasks, l.Tasks)[source.Tasks[parentAt]]
		if parent == nil {
			return l.putItemBack(source, parentAt, nil)
		}
		if children := parent.item.node.member(container.key); children != nil && children.kind == container.kind {
			return []splice{l.insertJSON(children, len(children.children), text)}
		}
		return []splice{l.insertJSON(parent.item.node, len(parent.item.node.children), source.text(container.whole))}
	}
	for _, path := range l.Description.Items {
		for _, c := range containersAt(l.root, path) {
			if c.key == container.key && c.kind == container.kind && c.group == source.Tasks[at].Group {
				return []splice{l.insertJSON(c.node, len(c.children), text)}
			}
		}
	}
	return nil
}
