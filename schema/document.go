package schema

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Document is a parsed JSON file. It never changes.
type Document struct {
	data []byte
	root *node
}

// A node is one JSON value and its place in the file.
type node struct {
	kind     jsontext.Kind
	line     int    // for a member of an object, the line of its key
	key      string // set only for a member of an object
	scalar   any    // a string, float64 or bool; nil for null, objects and arrays
	children []*node
}

// Line returns the line of the value at a JSON Pointer such as
// /items/3/status. If there is no such value it returns the line of the
// nearest one that would enclose it. A nil Document gives 0.
func (d *Document) Line(pointer string) int {
	if d == nil {
		return 0
	}
	_, line := d.find(pointer)
	return line
}

// Text returns the string at a JSON Pointer, and whether there is one.
func (d *Document) Text(pointer string) (string, bool) {
	n, _ := d.find(pointer)
	return n.text()
}

// Decode stores the document in the value that v points to, matching keys to
// `json` field tags exactly and ignoring those that v lacks. As in JSON
// Schema, 2.0 is an integer.
func (d *Document) Decode(v any) error {
	return json.Unmarshal(d.data, v, json.WithUnmarshalers(json.UnmarshalFunc(decodeInt)))
}

// decodeInt reads any JSON number that is whole, such as 2, 2.0 or 2e0.
func decodeInt(data []byte, n *int) error {
	f, err := strconv.ParseFloat(string(data), 64)
	*n = int(f)
	if err == nil && float64(*n) != f {
		return strconv.ErrRange
	}
	return err
}

// find returns the value at pointer, or nil, and the line that [Document.Line] gives for it.
func (d *Document) find(pointer string) (*node, int) {
	n := d.root
	for token := range jsontext.Pointer(pointer).Tokens() {
		next := n.child(token)
		if next == nil {
			return nil, n.line
		}
		n = next
	}
	return n, n.line
}

// child returns an object's member or an array's element, or nil.
func (n *node) child(token string) *node {
	if n == nil {
		return nil
	}
	i := -1
	if n.kind == '{' {
		i = slices.IndexFunc(n.children, func(c *node) bool { return c.key == token })
	} else if index, err := strconv.Atoi(token); err == nil {
		i = index
	}
	if i < 0 || i >= len(n.children) {
		return nil
	}
	return n.children[i]
}

func (n *node) text() (string, bool) {
	if n == nil {
		return "", false
	}
	s, ok := n.scalar.(string)
	return s, ok
}

// generic returns the value in the form that the validator takes.
func (n *node) generic() any {
	switch n.kind {
	case '{':
		members := make(map[string]any, len(n.children))
		for _, c := range n.children {
			members[c.key] = c.generic()
		}
		return members
	case '[':
		elements := make([]any, len(n.children))
		for i, c := range n.children {
			elements[i] = c.generic()
		}
		return elements
	}
	return n.scalar
}
