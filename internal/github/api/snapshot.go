package api

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/contract"
)

// A commit is a snapshot that is read through the API, as far as it is needed.
type commit struct {
	client *Client
	sha    string
	tree   string // empty until it is known
}

// A treeEntry is one entry of a git tree.
type treeEntry struct {
	name, mode, sha string
	size            int
}

func (e treeEntry) isDir() bool { return e.mode != "" && contract.KindOf(e.mode) == contract.Dir }

// asFile returns the entry, or the zero entry if it is a directory.
func (e treeEntry) asFile() treeEntry {
	if e.isDir() {
		return treeEntry{}
	}
	return e
}

// asTree returns the id of a directory, or of the empty tree for any other entry.
func (e treeEntry) asTree() string {
	if e.isDir() {
		return e.sha
	}
	return emptyTree
}

func (c *commit) Commit() string { return c.sha }

func (c *commit) Immutable() bool { return true }

func (c *commit) root(ctx context.Context) (string, error) {
	if c.tree == "" {
		object, _, err := c.client.rest.Git.GetCommit(ctx, c.client.Owner, c.client.Name, c.sha)
		if err != nil {
			return "", failure(err, "read commit %s", c.sha)
		}
		c.tree = object.GetTree().GetSHA()
	}
	return c.tree, nil
}

func (c *commit) List(ctx context.Context, dir contract.Entry) (_ []contract.Entry, err error) {
	if dir.Path == "" {
		if dir.ID, err = c.root(ctx); err != nil {
			return nil, err
		}
	}
	nodes, err := c.client.tree(ctx, dir.ID)
	entries := make([]contract.Entry, len(nodes))
	for i, n := range nodes {
		entries[i] = contract.Entry{Path: path.Join(dir.Path, n.name), Kind: contract.KindOf(n.mode), Size: int64(n.size), ID: n.sha}
	}
	contract.SortEntries(entries)
	return entries, err
}

func (c *commit) Read(ctx context.Context, file contract.Entry) ([]byte, error) {
	client := c.client
	if data, ok := client.blobs[file.ID]; ok {
		return data, nil
	}
	data, _, err := client.rest.Git.GetBlobRaw(ctx, client.Owner, client.Name, file.ID)
	if err != nil {
		return nil, failure(err, "read %s", file.Path)
	}
	client.blobs[file.ID] = data
	return data, nil
}

func (c *commit) Find(ctx context.Context, suffix string) ([]string, error) {
	root, err := c.root(ctx)
	if err == nil {
		_, err = c.client.tree(ctx, root)
	}
	return c.client.listings[root].Ending(suffix), err
}

// emptyTree is the id of the tree with no entries, which GitHub does not serve.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// tree returns the entries of a tree. One request usually brings every tree
// below it too. If GitHub cuts that answer short, there is no telling which
// parts are whole, so only this level is read, and each subtree is requested later.
func (c *Client) tree(ctx context.Context, sha string) ([]treeEntry, error) {
	if nodes, ok := c.trees[sha]; ok || sha == emptyTree {
		return nodes, nil
	}
	for _, recursive := range []bool{true, false} {
		tree, _, err := c.rest.Git.GetTree(ctx, c.Owner, c.Name, sha, recursive)
		if err != nil {
			return nil, failure(err, "read tree %s", sha)
		}
		for _, e := range tree.Entries {
			if recursive && e.GetType() == "blob" {
				c.listings[sha] = append(c.listings[sha], e.GetPath())
			}
		}
		slices.Sort(c.listings[sha])
		if !tree.GetTruncated() {
			c.rememberTrees(sha, tree.Entries, recursive)
			return c.trees[sha], nil
		}
	}
	return nil, fmt.Errorf("read tree %s: the directory has more entries than GitHub will list", sha)
}

func (c *Client) rememberTrees(root string, entries []*github.TreeEntry, recursive bool) {
	children := make(map[string][]treeEntry)
	for _, e := range entries {
		dir, name := path.Split(e.GetPath())
		children[dir] = append(children[dir], treeEntry{name: name, mode: e.GetMode(), sha: e.GetSHA(), size: e.GetSize()})
	}
	c.trees[root] = children[""]
	for _, e := range entries {
		if recursive && e.GetType() == "tree" {
			c.trees[e.GetSHA()] = children[e.GetPath()+"/"]
		}
	}
}

// Diff implements [contract.Repository]. It compares trees, because GitHub's
// own comparison stops at 300 files and does not say so.
func (c *Client) Diff(ctx context.Context, from, to contract.Snapshot) ([]string, error) {
	fromTree, err := c.remember(from.Commit(), "").root(ctx)
	if err != nil {
		return nil, err
	}
	toTree, err := c.remember(to.Commit(), "").root(ctx)
	if err != nil {
		return nil, err
	}
	paths, err := c.diffTrees(ctx, nil, "", fromTree, toTree)
	slices.Sort(paths)
	return paths, err
}

// diffTrees appends the paths that differ between two trees at dir.
func (c *Client) diffTrees(ctx context.Context, paths []string, dir, fromTree, toTree string) ([]string, error) {
	if fromTree == toTree {
		return paths, nil
	}
	fromEntries, err := c.tree(ctx, fromTree)
	if err != nil {
		return nil, err
	}
	toEntries, err := c.tree(ctx, toTree)
	if err != nil {
		return nil, err
	}
	type change struct{ from, to treeEntry } // A side that lacks the name is zero.
	byName := make(map[string]change)
	for _, e := range fromEntries {
		byName[e.name] = change{from: e}
	}
	for _, e := range toEntries {
		byName[e.name] = change{from: byName[e.name].from, to: e}
	}
	for name, entries := range byName {
		if entries.from.asFile() != entries.to.asFile() {
			paths = append(paths, dir+name)
		}
		paths, err = c.diffTrees(ctx, paths, dir+name+"/", entries.from.asTree(), entries.to.asTree())
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}
