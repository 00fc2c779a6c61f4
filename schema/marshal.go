package schema

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Marshal encodes v in the layout of a state file: two-space indent, one
// element a line, a final newline, and no escape that JSON does not require.
// A nil slice is written as an empty array.
//
// Keys come in the order of v's fields, except that an object which also
// occurs in like keeps the order that it has there. Like may be nil.
func Marshal(v any, like *Document) ([]byte, error) {
	layout := jsontext.WithIndent("  ")
	data, err := json.Marshal(v, layout, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	if like == nil {
		return append(data, '\n'), nil
	}
	doc, err := Parse(data)
	if err != nil {
		return nil, err
	}
	doc.root.orderLike(like.root)
	var out bytes.Buffer
	err = doc.root.write(jsontext.NewEncoder(&out, layout))
	return out.Bytes(), err
}

// orderLike sorts the keys of n, at every depth, into the order that old has. Keys that old lacks go last.
func (n *node) orderLike(old *node) {
	if old == nil || old.kind != n.kind {
		return
	}
	if n.kind == '[' {
		// Elements keep their order, so each is looked for after the last one found.
		rest := old.children
		for _, element := range n.children {
			if i := slices.IndexFunc(rest, element.isVersionOf); i >= 0 {
				element.orderLike(rest[i])
				rest = rest[i+1:]
			}
		}
		return
	}
	for _, member := range n.children {
		member.orderLike(old.child(member.key))
	}
	rank := func(member *node) int {
		if i := slices.Index(old.children, old.child(member.key)); i >= 0 {
			return i
		}
		return len(old.children)
	}
	slices.SortStableFunc(n.children, func(a, b *node) int { return cmp.Compare(rank(a), rank(b)) })
}

// isVersionOf reports whether the object n is a later version of old. The first
// field of a list's element is what identifies it.
func (n *node) isVersionOf(old *node) bool {
	if n.kind != '{' || len(n.children) == 0 {
		return false
	}
	id := old.child(n.children[0].key)
	return id != nil && id.scalar == n.children[0].scalar
}

// write encodes the value, with the keys of each object in their present order.
func (n *node) write(enc *jsontext.Encoder) error {
	begin, end := jsontext.BeginArray, jsontext.EndArray
	switch n.kind {
	case '[':
	case '{':
		begin, end = jsontext.BeginObject, jsontext.EndObject
	default:
		return json.MarshalEncode(enc, n.scalar)
	}
	if err := enc.WriteToken(begin); err != nil {
		return err
	}
	for _, c := range n.children {
		if n.kind == '{' {
			if err := enc.WriteToken(jsontext.String(c.key)); err != nil {
				return err
			}
		}
		if err := c.write(enc); err != nil {
			return err
		}
	}
	return enc.WriteToken(end)
}
