package api

import (
	"context"
	"crypto/sha1" //nolint:gosec // git names its objects so
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// emptyTree is the id of the tree with no entries, which GitHub does not serve.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// A fileMode is the mode of an entry in a git tree.
type fileMode uint32

const (
	modeDir        fileMode = 0o040000
	modeFile       fileMode = 0o100644
	modeExecutable fileMode = 0o100755
)

// String returns the mode as REST spells it.
func (m fileMode) String() string { return fmt.Sprintf("%06o", uint32(m)) }

func (m fileMode) kind() contract.Kind {
	if m == modeFile { // This spares most entries the formatting.
		return contract.File
	}
	return contract.KindOf(m.String())
}

// A treeEntry is one entry of a git tree. Its fields are named as in GraphQL.
type treeEntry struct {
	Name string
	OID  string
	Mode fileMode
	Size int64
}

func (e treeEntry) isDir() bool { return e.Mode == modeDir }

// asFile returns the entry, or the zero entry if it is a directory.
func (e treeEntry) asFile() treeEntry {
	if e.isDir() {
		return treeEntry{}
	}
	return treeEntry{Name: e.Name, OID: e.OID, Mode: e.Mode}
}

// asTree returns the id of a directory, or of the empty tree for any other entry.
func (e treeEntry) asTree() string {
	if e.isDir() {
		return e.OID
	}
	return emptyTree
}

// objectID returns the id that git gives an object, in a repository that has the id other.
func objectID(objectType string, content []byte, other string) string {
	hash := sha1.New() //nolint:gosec // git names its objects so
	if len(other) == 2*sha256.Size {
		hash = sha256.New()
	}
	_, _ = fmt.Fprintf(hash, "%s %d\x00", objectType, len(content)) // Writing to a hash cannot fail.
	hash.Write(content)
	return hex.EncodeToString(hash.Sum(nil))
}

// isWholeTree reports whether some entries are exactly those of the tree with an id.
func isWholeTree(id string, entries []treeEntry) bool {
	// Git sorts a directory as if its name ended in a slash.
	sortName := func(e treeEntry) string {
		if e.isDir() {
			return e.Name + "/"
		}
		return e.Name
	}
	var content []byte
	byName := func(a, b treeEntry) int { return strings.Compare(sortName(a), sortName(b)) }
	for _, e := range slices.SortedFunc(slices.Values(entries), byName) {
		content = strconv.AppendUint(content, uint64(e.Mode), 8)
		content = append(content, " "+e.Name+"\x00"...)
		content, _ = hex.AppendDecode(content, []byte(e.OID)) // A malformed id gives another digest.
	}
	return objectID("tree", content, id) == id
}

// objectFragment selects the fields of an [objectNode].
const objectFragment = `
fragment object on GitObject { oid ... on Blob { text } ... on Tree { entries { name oid mode size } } }`

// folderSelection selects the texts of all the files that lie directly in a tree.
const folderSelection = "... on Tree { files: entries { object { oid ... on Blob { text } } } }"

// An objectNode is a blob or a tree as GraphQL gives it.
type objectNode struct {
	OID     string
	Text    *string
	Entries []treeEntry
	Files   []struct{ Object *objectNode } // set only by folderSelection
}

// keepObject keeps an object only if its content has its id. GraphQL cuts long
// texts, has none for binary files, and changes whatever is not UTF-8.
func (c *Client) keepObject(n *objectNode) {
	switch {
	case n == nil:
	case n.Text != nil:
		if data := []byte(*n.Text); objectID("blob", data, n.OID) == n.OID {
			c.keepBlob(n.OID, data)
		}
	case n.Files != nil:
		for _, file := range n.Files {
			c.keepObject(file.Object)
		}
	case n.Entries != nil && isWholeTree(n.OID, n.Entries):
		c.keepTree(n.OID, n.Entries)
	}
}

// readObjects asks in one request for the objects that some expressions of git name, and keeps those that arrive whole.
// It also asks for the files in some folders, given by their ids. It returns the answer, with nil for what does not exist.
func (c *Client) readObjects(ctx context.Context, operation string, expressions []string, folders ...string) (map[string]*objectNode, error) {
	variables := map[string]string{"owner": c.Owner, "name": c.Name}
	var declarations, selections strings.Builder
	for i, expression := range slices.Concat(expressions, folders) {
		alias := fmt.Sprint("o", i)
		variables[alias] = expression
		fmt.Fprintf(&declarations, ", $%s: String!", alias)
		selection := "...object"
		if i >= len(expressions) {
			selection = folderSelection
		}
		fmt.Fprintf(&selections, " %[1]s: object(expression: $%[1]s) { %s }", alias, selection)
	}
	query := fmt.Sprintf("query %s($owner: String!, $name: String!%s) { repository(owner: $owner, name: $name) {%s } }",
		operation, &declarations, &selections)
	var data struct{ Repository map[string]*objectNode }
	if err := c.query(ctx, query+objectFragment, variables, &data); err != nil {
		return nil, err
	}
	for _, n := range data.Repository {
		c.keepObject(n)
	}
	return data.Repository, nil
}

func (c *Client) keepBlob(id string, data []byte) {
	c.blobs[id] = data
	c.shared.put(id, cached{data: data})
}

// knownBlob returns a blob that this client or the shared cache has.
func (c *Client) knownBlob(id string) ([]byte, bool) {
	if data, ok := c.blobs[id]; ok {
		return data, true
	}
	found, ok := c.shared.get(id)
	if ok {
		c.blobs[id] = found.data
	}
	return found.data, ok
}

func (c *Client) keepTree(id string, entries []treeEntry) {
	if _, known := c.knownTree(id); !known {
		c.trees[id] = entries
		c.shared.put(id, cached{entries: entries})
	}
}

// knownTree returns the entries of a tree that this client or the shared cache has. They must not be changed.
func (c *Client) knownTree(id string) ([]treeEntry, bool) {
	if entries, ok := c.trees[id]; ok || id == emptyTree {
		return entries, true
	}
	found, ok := c.shared.get(id)
	if ok {
		c.trees[id] = found.entries
	}
	return found.entries, ok
}
