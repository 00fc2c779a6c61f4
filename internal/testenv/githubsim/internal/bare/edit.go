package bare

import (
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The reasons why [Batch.Tree] refuses an edit.
var (
	ErrBadPath = errors.New("malformed path")
	ErrNoEntry = errors.New("nothing to delete")
)

// Tree adds the tree that results from applying edits, in order, to the tree
// base, and returns its id. An empty base is the empty tree, and an edit with no
// SHA deletes its path. A directory that is left empty disappears.
func (b *Batch) Tree(base string, edits []Entry) (string, error) {
	root := &node{mode: ModeTree, sha: base}
	for _, e := range edits {
		if err := root.apply(b.repo, e); err != nil {
			return "", fmt.Errorf("%q: %w", e.Path, err)
		}
	}
	if !root.store(b) {
		return b.add("tree", nil), nil
	}
	return root.sha, nil
}

// A node is an entry of a tree that is being edited.
type node struct {
	mode, sha string
	children  map[string]*node // nil until an edit reaches into the directory
}

func (n *node) apply(r *Repo, e Entry) error {
	names := strings.Split(e.Path, "/")
	if slices.ContainsFunc(names, malformed) {
		return ErrBadPath
	}
	dirs, name := names[:len(names)-1], names[len(names)-1]
	for _, dir := range dirs {
		children := n.open(r)
		if child := children[dir]; child == nil || child.mode != ModeTree {
			children[dir] = &node{mode: ModeTree}
		}
		n = children[dir]
	}

	switch children := n.open(r); {
	case e.SHA != "":
		children[name] = &node{mode: e.Mode, sha: e.SHA}
	case children[name] == nil:
		return ErrNoEntry
	default:
		delete(children, name)
	}
	return nil
}

func malformed(name string) bool {
	return name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git") || strings.Contains(name, "\x00")
}

// open returns the children of a directory, reading them the first time.
func (n *node) open(r *Repo) map[string]*node {
	if n.children == nil {
		n.children = make(map[string]*node)
		if n.sha != "" {
			for _, e := range r.Tree(n.sha) {
				n.children[e.Path] = &node{mode: e.Mode, sha: e.SHA}
			}
		}
	}
	return n.children
}

// store adds the edited trees under n to b, and reports whether n holds anything.
func (n *node) store(b *Batch) bool {
	if n.children == nil {
		return n.sha != ""
	}

	// Git sorts a directory as if its name ended in a slash.
	records := make(map[string]string, len(n.children))
	for name, child := range n.children {
		if !child.store(b) {
			continue
		}
		id, err := hex.DecodeString(child.sha)
		check(err)
		key := name
		if child.mode == ModeTree {
			key += "/"
		}
		records[key] = strings.TrimPrefix(child.mode, "0") + " " + name + "\x00" + string(id)
	}
	if len(records) == 0 {
		return false
	}

	var data []byte
	for _, key := range slices.Sorted(maps.Keys(records)) {
		data = append(data, records[key]...)
	}
	n.sha = b.add("tree", data)
	return true
}
