package config

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// RestoreSetting returns the text of a configuration in which one setting has the value that it has in another.
// Both texts must be valid. A setting inside a section has a dot in its name, as in "andon.ledger".
//
// Given an item, it only takes that out of the setting's list, if the list has it.
// The lines of other top-level settings stay as they are.
func RestoreSetting(text, old, setting, item string) string {
	now, was := parseSettings(text), parseSettings(old)
	top, inner, _ := strings.Cut(setting, ".")
	first, last := now.extentOf(top)

	parent, oldParent, key := now.root, was.root, top
	if inner != "" {
		if valueOf(now.root, top) == nil {
			setValue(now.root, top, &yaml.Node{Kind: yaml.MappingNode})
		}
		parent, oldParent, key = valueOf(now.root, top), valueOf(was.root, top), inner
	}
	if item == "" || !removeItem(valueOf(parent, key), item) {
		setValue(parent, key, valueOf(oldParent, key))
	}
	if value := valueOf(now.root, top); value != nil && value.Kind != yaml.ScalarNode && len(value.Content) == 0 {
		if before := valueOf(was.root, top); before == nil || len(before.Content) > 0 {
			setValue(now.root, top, nil)
		}
	}

	whole := encode(now.root)
	switch {
	case whole == encode(was.root):
		return old
	case now.root.Style == yaml.FlowStyle:
		return whole
	}
	replacement := now.encodeSetting(top)
	if replacement == was.encodeSetting(top) && was.root.Style != yaml.FlowStyle {
		oldFirst, oldLast := was.extentOf(top)
		replacement = strings.Join(was.lines[oldFirst:oldLast], "")
	}
	if strings.Contains(text, "\r\n") {
		replacement = strings.ReplaceAll(strings.ReplaceAll(replacement, "\r\n", "\n"), "\n", "\r\n")
	}
	return strings.Join(now.lines[:first], "") + replacement + strings.Join(now.lines[last:], "")
}

// A settingsFile is a configuration as YAML.
type settingsFile struct {
	root  *yaml.Node // a mapping
	lines []string   // each with its end
}

func parseSettings(text string) settingsFile {
	text = strings.TrimPrefix(text, "\ufeff")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	f := settingsFile{root: &yaml.Node{Kind: yaml.MappingNode}, lines: slices.Collect(strings.Lines(text))}
	var doc yaml.Node
	if yaml.Unmarshal([]byte(text), &doc) == nil && len(doc.Content) > 0 && doc.Content[0].Kind == yaml.MappingNode {
		f.root = doc.Content[0]
	}
	return f
}

// extentOf returns the range of the lines of a top-level setting. If there is none, that is empty and at the end.
func (f settingsFile) extentOf(key string) (first, end int) {
	i := indexOfKey(f.root, key)
	if i < 0 {
		return len(f.lines), len(f.lines)
	}
	first, end = f.root.Content[i].Line-1, len(f.lines)
	if i+2 < len(f.root.Content) {
		end = f.root.Content[i+2].Line - 1
	}
	for end > first+1 && (strings.TrimSpace(f.lines[end-1]) == "" || strings.HasPrefix(f.lines[end-1], "#")) {
		end--
	}
	return first, end
}

// encodeSetting returns one top-level setting as YAML, without the comments around it, or "" if there is none.
func (f settingsFile) encodeSetting(key string) string {
	value := valueOf(f.root, key)
	if value == nil {
		return ""
	}
	alone := &yaml.Node{Kind: yaml.MappingNode}
	setValue(alone, key, value)
	return encode(alone)
}

func encode(node *yaml.Node) string {
	var b bytes.Buffer
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	_ = encoder.Encode(node) // What was parsed can be written, and writing to a buffer cannot fail.
	return b.String()
}

// indexOfKey returns the place of a key among a mapping's nodes, or -1. The mapping may be nil.
func indexOfKey(mapping *yaml.Node, key string) int {
	for i := 0; mapping != nil && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// valueOf returns the value of a key in a mapping, or nil if it has none.
func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	if i := indexOfKey(mapping, key); i >= 0 && !isNull(mapping.Content[i+1]) {
		return mapping.Content[i+1]
	}
	return nil
}

// setValue sets a key of a mapping. With a nil value it removes the key.
func setValue(mapping *yaml.Node, key string, value *yaml.Node) {
	switch i := indexOfKey(mapping, key); {
	case i >= 0 && value == nil:
		mapping.Content = slices.Delete(mapping.Content, i, i+2)
	case i >= 0:
		mapping.Content[i+1] = value
	case value != nil:
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
	}
}

// removeItem takes an item out of a list, which may be nil, and reports whether it was there.
func removeItem(list *yaml.Node, item string) bool {
	if list == nil || list.Kind != yaml.SequenceNode {
		return false
	}
	before := len(list.Content)
	list.Content = slices.DeleteFunc(list.Content, func(n *yaml.Node) bool {
		return strings.EqualFold(path.Clean(n.Value), path.Clean(item))
	})
	return len(list.Content) < before
}
