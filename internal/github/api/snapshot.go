package api

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// maxCompared is how many commits are read along with one another.
const maxCompared = 5

// A commit is a snapshot that is read through the API, as far as it is needed.
type commit struct {
	client *Client
	sha    string
	tree   string // empty until it is known
	seen   bool   // GitHub has shown it to this client

	expected []string // the files that will be read, and have not been asked for
	guessed  bool     // its likely folders have been asked for
}

func (c *commit) Commit() string { return c.sha }

func (c *commit) Immutable() bool { return true }

func (c *commit) root(ctx context.Context) (string, error) {
	if c.tree == "" {
		known, _ := c.client.shared.get(c.sha)
		c.tree = string(known.data)
	}
	if c.tree == "" {
		object, _, err := c.client.rest.Git.GetCommit(ctx, c.client.Owner, c.client.Name, c.sha)
		if err != nil {
			return "", failure(err, "read commit %s", c.sha)
		}
		c.client.remember(c.sha, object.GetTree().GetSHA())
	}
	return c.tree, nil
}

// noteCompared says that the job compares some commits, so what it reads in one it is likely to read in the others.
func (c *Client) noteCompared(commits ...*commit) {
	for _, commit := range commits {
		if commit.tree != "" && !slices.Contains(c.compared, commit) {
			c.compared = append(c.compared, commit)
		}
	}
	c.compared = c.compared[max(len(c.compared)-maxCompared, 0):]
}

// A folder is a tree at a path.
type folder struct{ path, id string }

func (c *commit) List(ctx context.Context, dir contract.Entry) (_ []contract.Entry, err error) {
	root, err := c.root(ctx)
	if err != nil {
		return nil, err
	}
	if dir.Path == "" {
		dir.ID = root
	}
	client, key := c.client, folder{dir.Path, dir.ID}
	if entries, ok := client.folders[key]; ok {
		return slices.Clone(entries), nil
	}
	client.noteLikelyFolder(dir.Path)
	if err := client.readTrees(ctx, []string{dir.ID}, c); err != nil {
		return nil, err
	}
	nodes, _ := client.knownTree(dir.ID)
	entries := make([]contract.Entry, len(nodes))
	for i, n := range nodes {
		entries[i] = contract.Entry{Path: path.Join(dir.Path, n.Name), Kind: n.Mode.kind(), Size: n.Size, ID: n.OID}
	}
	contract.SortEntries(entries)
	client.folders[key] = entries
	return slices.Clone(entries), nil
}

// knownEntry returns the entry at a path, if the folders on the way have been read. It follows no symbolic link.
func (c *commit) knownEntry(file string) (treeEntry, bool) {
	entry := treeEntry{OID: c.tree, Mode: modeDir}
	for name := range strings.SplitSeq(file, "/") {
		entries, _ := c.client.knownTree(entry.asTree())
		i := slices.IndexFunc(entries, func(e treeEntry) bool { return e.Name == name })
		if i < 0 {
			return treeEntry{}, false
		}
		entry = entries[i]
	}
	return entry, true
}

// Find misses nothing, however large the commit is.
func (c *commit) Find(ctx context.Context, suffix string) ([]string, error) {
	if err := c.client.readAll(ctx, c); err != nil {
		return nil, err
	}
	var (
		found   []string
		visited int
		visit   func(dir, id string)
	)
	visit = func(dir, id string) {
		entries, _ := c.client.knownTree(id)
		for _, e := range entries {
			if visited++; visited > maxEntries {
				return
			}
			if e.isDir() {
				visit(dir+e.Name+"/", e.OID)
			} else if file := dir + e.Name; e.Mode.kind() != contract.Other && strings.HasSuffix(file, suffix) {
				found = append(found, file)
			}
		}
	}
	if visit("", c.tree); visited > maxEntries {
		return nil, failure(errTooManyEntries, "list the files of %s", c.sha)
	}
	slices.Sort(found)
	return found, nil
}

// maxEntries bounds the work on one commit. A few trees that hold one another many times can stand for any number of files.
const maxEntries = 2_000_000

var errTooManyEntries = errors.New("there are over 2,000,000 files and folders, which is more than stateward reads through the API")

// A folderChange is a folder in two commits. A side that lacks it has the empty tree.
type folderChange struct{ prefix, from, to string }

// Diff implements [contract.Repository]. It compares trees, because GitHub's
// own comparison stops at 300 files and does not say so. It reads only those that differ.
func (c *Client) Diff(ctx context.Context, from, to contract.Snapshot) ([]string, error) {
	before, after := c.remember(from.Commit(), ""), c.remember(to.Commit(), "")
	for _, side := range []*commit{before, after} {
		if _, err := side.root(ctx); err != nil {
			return nil, err
		}
	}
	var (
		paths   []string
		level   []folderChange
		folders int
	)
	if before.tree != after.tree {
		level = []folderChange{{"", before.tree, after.tree}}
	}
	for len(level) > 0 {
		var ids []string
		for _, change := range level {
			ids = append(ids, change.from, change.to)
		}
		if err := c.readTrees(ctx, ids, before, after); err != nil {
			return nil, err
		}
		var next []folderChange
		for _, change := range level {
			files, below := c.diffFolder(change)
			paths, next = append(paths, files...), append(next, below...)
			if folders += len(below); folders+len(paths) > maxEntries {
				return nil, failure(errTooManyEntries, "compare %s with %s", before.sha, after.sha)
			}
		}
		level = next
	}
	slices.Sort(paths)
	return paths, nil
}

// diffFolder returns the files and the folders that differ directly in a folder whose trees have been read.
func (c *Client) diffFolder(change folderChange) (files []string, below []folderChange) {
	type sides struct{ from, to treeEntry } // A side that lacks the name is zero.
	byName := make(map[string]sides)
	fromEntries, _ := c.knownTree(change.from)
	for _, e := range fromEntries {
		byName[e.Name] = sides{from: e}
	}
	toEntries, _ := c.knownTree(change.to)
	for _, e := range toEntries {
		byName[e.Name] = sides{from: byName[e.Name].from, to: e}
	}
	for name, entry := range byName {
		if entry.from.asFile() != entry.to.asFile() {
			files = append(files, change.prefix+name)
		}
		if entry.from.asTree() != entry.to.asTree() {
			below = append(below, folderChange{change.prefix + name + "/", entry.from.asTree(), entry.to.asTree()})
		}
	}
	return files, below
}
