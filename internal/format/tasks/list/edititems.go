package list

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

func (l *List) isYAML() bool { return l.Description.readerOf(l.Path) == YAML }

// quote returns a text as a string of JSON, which is one of YAML too.
func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // it replaces what is not UTF-8
	return string(quoted)
}

// A member is a key to add to an object, with a text or with one member of its own.
type member struct {
	key, text string
	inner     *member
}

func (l *List) setItemAside(t *Task, state State, reason string) ([]splice, Undo, error) {
	it, at := t.item, l.Description.Skip.At
	said := member{key: string(state), text: reason}
	switch method := l.method(); {
	case method == BySection && t.ID != "" && l.root.kind == objectNode:
		said = member{key: t.FullID(), text: string(state) + ": " + reason}
		return l.addBelow(l.root, l.skipKey(), said)

	case method == ByStatus && it.status != nil && len(l.Description.Statuses[state]) > 0:
		var splices []splice
		var undo Undo
		var err error
		switch {
		case it.node.kind != objectNode: // there is no place for the reason, which only our record then has
		case at == "":
			splices = []splice{l.addMember(it.node, said)}
		default:
			splices, undo, err = l.addBelow(it.node, at, said)
		}
		undo.Status = t.Status
		return append(splices, l.setStatus(it.status, l.Description.Statuses[state][0])), undo, err

	case method == ByKey && it.node.kind == objectNode:
		return []splice{l.addMember(it.node, said)}, Undo{}, nil

	case method == ByMove && it.node.kind == objectNode && it.parent.kind == arrayNode && slices.Contains(l.root.children, it.parent):
		return l.moveAside(it, said)
	}
	return nil, Undo{}, fmt.Errorf("%s has no way to say that a task is %s in a file of this shape", l.Description.Name, state)
}

// addBelow adds a member to the object under a key, and adds that object if there is none.
func (l *List) addBelow(object *node, key string, m member) ([]splice, Undo, error) {
	holder := object.member(key)
	switch {
	case holder == nil:
		return []splice{l.addMember(object, member{key: key, inner: &m})}, Undo{}, nil
	case holder.kind != objectNode:
		return nil, Undo{}, fmt.Errorf("the reason belongs under %q, which is not an object", key)
	}
	return []splice{l.addMember(holder, m)}, Undo{HadHolder: true}, nil
}

// moveAside moves a task to the array of skipped ones, and gives it one more member.
func (l *List) moveAside(it *item, said member) ([]splice, Undo, error) {
	moved := l.textWith(it.node.value, l.addMember(it.node, said))
	aside := l.root.member(l.skipKey())
	undo := Undo{Position: slices.Index(it.parent.children, it.node) + 1, Array: it.parent.key, HadHolder: aside != nil}
	removal := l.remove(it.parent, it.node)
	undo.Gap = l.text(span{removal.start, it.node.whole.start}) + l.text(span{it.node.whole.end, removal.end})
	switch {
	case aside == nil:
		first, last := it.parent.children[0], it.parent.children[len(it.parent.children)-1]
		array := l.text(span{it.parent.value.start, first.whole.start}) + moved + l.text(span{last.whole.end, it.parent.value.end})
		return []splice{removal, l.insertJSON(l.root, len(l.root.children), quote(l.skipKey())+": "+array)}, undo, nil
	case aside.kind != arrayNode:
		return nil, Undo{}, errors.New("the task belongs under " + quote(l.skipKey()) + ", which is not an array")
	}
	return []splice{removal, l.insertJSON(aside, len(aside.children), moved)}, undo, nil
}

func (l *List) reopenItem(t *Task, undo Undo) []splice {
	it := t.item
	var splices []splice
	if state, _ := l.Description.stateOf(t.Status); state.IsSetAside() {
		splices = append(splices, l.setStatus(it.status, l.openStatus(it.status, undo)))
	}
	switch {
	case it.reason == nil:
	case it.holder == it.node || len(it.holder.children) > 1 || undo.HadHolder:
		splices = append(splices, l.remove(it.holder, it.reason))
	case l.method() == BySection:
		splices = append(splices, l.remove(l.root, it.holder))
	default:
		splices = append(splices, l.remove(it.node, it.holder))
	}
	if l.method() != ByMove || it.parent != l.root.member(l.skipKey()) {
		return splices
	}

	removal := l.remove(it.parent, it.node)
	if len(it.parent.children) == 1 && !undo.HadHolder {
		removal = l.remove(l.root, it.parent)
	}
	for _, path := range append([]string{undo.Array}, l.Description.Items...) {
		if home := l.root.member(strings.TrimPrefix(path, "**.")); home != nil && home.kind == arrayNode {
			position := len(home.children)
			if undo.Position > 0 {
				position = min(position, undo.Position-1)
			}
			return []splice{removal, l.insertWithGap(home, position, l.textWith(it.node.value, splices...), undo.Gap)}
		}
	}
	return nil
}

// openStatus returns the status that a task gets when its skip is taken back.
func (l *List) openStatus(status *node, undo Undo) string {
	if state, known := l.Description.stateOf(undo.Status); known && undo.Status != "" && (state == Open || state == Optional) {
		return undo.Status
	}
	if open := l.Description.Statuses[Open]; len(open) > 0 {
		return open[0]
	}
	if status.key == "status" {
		return "pending"
	}
	return "false"
}

// textWith returns a part of the file with some edits inside it.
func (l *List) textWith(part span, splices ...splice) string {
	text := l.text(part)
	slices.SortFunc(splices, func(a, b splice) int { return b.start - a.start })
	for _, s := range splices {
		text = text[:s.start-part.start] + s.text + text[s.end-part.start:]
	}
	return text
}

// setStatus replaces a status, and keeps its quotation marks.
func (l *List) setStatus(status *node, word string) splice {
	old := l.text(status.value)
	switch {
	case word == "true" || word == "false":
	case l.isYAML() && strings.HasPrefix(old, "'"):
		word = "'" + strings.ReplaceAll(word, "'", "''") + "'"
	case !l.isYAML() || strings.HasPrefix(old, `"`):
		word = quote(word)
	}
	return splice{status.value, word}
}

// addMember adds a member at the end of an object, laid out like the others.
func (l *List) addMember(object *node, m member) splice {
	if !l.isYAML() {
		return l.insertJSON(object, len(object.children), l.memberAsJSON(m, l.spaceBetween(object)))
	}
	if len(object.children) == 0 {
		return splice{}
	}
	last := object.children[len(object.children)-1]
	lineStart := max(textStart(l.Data), bytes.LastIndexAny(l.Data[:last.whole.start], "\r\n")+1)
	lead := l.newline() + strings.Repeat(" ", last.whole.start-lineStart)
	if m.inner != nil {
		lead += m.key + ":" + lead + "  "
		m = *m.inner
	}
	return insertAt(last.whole.end, lead+yamlKey(m.key)+": "+quote(m.text))
}

// yamlKey quotes a key unless it is a plain word. An id such as 1-2 or 3.10 could otherwise be read as a number or a date.
func yamlKey(key string) string {
	if letters(key) == key {
		return key
	}
	return quote(key)
}

// memberAsJSON writes a member that follows the given white space.
func (l *List) memberAsJSON(m member, lead string) string {
	if m.inner == nil {
		return quote(m.key) + ": " + quote(m.text)
	}
	if !strings.Contains(lead, "\n") {
		return quote(m.key) + ": {" + l.memberAsJSON(*m.inner, "") + "}"
	}
	return quote(m.key) + ": {" + lead + l.indentStep() + l.memberAsJSON(*m.inner, "") + lead + "}"
}

// spaceBefore returns the white space before an offset.
func (l *List) spaceBefore(offset int) string {
	return l.text(span{len(bytes.TrimRight(l.Data[:offset], " \t\r\n")), offset})
}

// spaceBetween returns the white space that goes before a child of a JSON object or array.
func (l *List) spaceBetween(parent *node) string {
	if len(parent.children) > 0 {
		return l.spaceBefore(parent.children[len(parent.children)-1].whole.start)
	}
	if inside := l.spaceBefore(parent.value.end - 1); strings.Contains(inside, "\n") {
		return inside + l.indentStep()
	}
	return ""
}

// indentStep returns by how much each level of a JSON file is indented.
func (l *List) indentStep() string {
	return strings.TrimLeft(l.spaceBefore(l.root.children[0].whole.start), "\r\n")
}

// insertJSON puts a text among the children of an object or an array, before the one at a position.
func (l *List) insertJSON(parent *node, position int, text string) splice {
	return l.insertWithGap(parent, position, text, "")
}

// insertWithGap is [List.insertJSON] with the comma and the white space to use, unless they are empty or do not fit there.
func (l *List) insertWithGap(parent *node, position int, text, gap string) splice {
	comma := ","
	if len(parent.children) == 0 {
		comma = ""
	}
	if gap == "" || strings.Trim(gap, " \t\r\n") != comma {
		gap = comma + l.spaceBetween(parent)
	}
	switch {
	case len(parent.children) == 0:
		return insertAt(parent.value.start+1, gap+text)
	case position < len(parent.children):
		return insertAt(parent.children[position].whole.start, text+gap)
	}
	return insertAt(parent.children[position-1].whole.end, gap+text)
}

// remove takes a child out of an object or an array. It undoes [List.addMember] and [List.insertJSON] exactly.
func (l *List) remove(parent, child *node) splice {
	i := slices.Index(parent.children, child)
	switch {
	case l.isYAML():
		return splice{span{endOfLineBefore(l.Data, child.whole.start), child.whole.end}, ""}
	case len(parent.children) == 1:
		return splice{span{parent.value.start + 1, child.whole.end}, ""}
	case i+1 < len(parent.children):
		return splice{span{child.whole.start, parent.children[i+1].whole.start}, ""}
	}
	return splice{span{parent.children[i-1].whole.end, child.whole.end}, ""}
}
