package bare

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// The modes of tree entries, spelled as GitHub spells them.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeSymlink    = "120000"
	ModeTree       = "040000"
	ModeSubmodule  = "160000"
)

// An Entry is an entry of a tree.
type Entry struct {
	Path string // relative to the tree that was asked about
	Mode string
	SHA  string
}

// Type returns the type of object that the entry's mode calls for, or "" if git
// has no such mode.
func (e Entry) Type() string {
	switch e.Mode {
	case ModeFile, ModeExecutable, ModeSymlink:
		return "blob"
	case ModeTree:
		return "tree"
	case ModeSubmodule:
		return "commit"
	}
	return ""
}

// Tree returns the entries of a tree, which must exist. The caller must not
// change them.
func (r *Repo) Tree(sha string) []Entry {
	if entries, ok := r.trees[sha]; ok {
		return entries
	}
	const idSize = 20
	var entries []Entry
	for data := r.Read(sha); len(data) > 0; {
		header, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(header), " ")
		entries = append(entries, Entry{Path: name, Mode: fmt.Sprintf("%06s", mode), SHA: hex.EncodeToString(rest[:idSize])})
		data = rest[idSize:]
	}
	r.trees[sha] = entries
	return entries
}

// Walk yields everything under a tree, each directory before its contents.
func (r *Repo) Walk(sha string) iter.Seq[Entry] {
	return func(yield func(Entry) bool) { r.walk(sha, "", yield) }
}

func (r *Repo) walk(sha, prefix string, yield func(Entry) bool) bool {
	for _, e := range r.Tree(sha) {
		e.Path = prefix + e.Path
		if !yield(e) || e.Mode == ModeTree && !r.walk(e.SHA, e.Path+"/", yield) {
			return false
		}
	}
	return true
}

// Find returns the entry at path under a tree, following no symbolic link. The
// empty path is the tree itself.
func (r *Repo) Find(tree, path string) (Entry, bool) {
	found := Entry{Mode: ModeTree, SHA: tree}
	if path == "" {
		return found, true
	}
	for name := range strings.SplitSeq(path, "/") {
		if found.Mode != ModeTree {
			return Entry{}, false
		}
		entries := r.Tree(found.SHA)
		i := slices.IndexFunc(entries, func(e Entry) bool { return e.Path == name })
		if i < 0 {
			return Entry{}, false
		}
		found = entries[i]
	}
	found.Path = path
	return found, true
}
