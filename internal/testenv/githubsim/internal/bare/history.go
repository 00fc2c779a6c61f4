package bare

import (
	"slices"
	"strings"
)

// The methods in this file take the full ids of commits that exist.

// Log returns head and its ancestors, newest first. Unless path is empty, it
// keeps only the commits that changed something at or under path.
func (r *Repo) Log(head, path string) []string {
	args := []string{"--literal-pathspecs", "rev-list", "--date-order", head, "--"}
	if path != "" {
		if slices.ContainsFunc(strings.Split(path, "/"), malformed) {
			return nil
		}
		args = append(args, path)
	}
	return strings.Fields(r.query(args...))
}

// Between returns the commits that head has and base lacks, oldest first.
func (r *Repo) Between(base, head string) []string {
	return strings.Fields(r.query("rev-list", "--date-order", "--reverse", base+".."+head, "--"))
}

// MergeBase returns the best common ancestor of two commits, if they have one.
func (r *Repo) MergeBase(a, b string) (string, bool) {
	if a == b || slices.Contains(r.Commit(b).Parents, a) {
		return a, true
	}
	sha := strings.TrimSpace(r.query("merge-base", a, b))
	return sha, sha != ""
}

// IsAncestor reports whether a is b or an ancestor of b.
func (r *Repo) IsAncestor(a, b string) bool {
	base, _ := r.MergeBase(a, b)
	return base == a
}

// MergeTree merges two commits and returns the resulting tree, or false if they
// conflict or are unrelated. Several merge bases are first merged into one, by git.
func (r *Repo) MergeTree(ours, theirs string) (string, bool) {
	switch base, related := r.MergeBase(ours, theirs); {
	case !related:
		return "", false
	case base == ours:
		return r.Commit(theirs).Tree, true
	}
	tree := strings.TrimSpace(r.query("merge-tree", "--write-tree", ours, theirs))
	return tree, tree != ""
}

// PickTree returns the tree that results from cherry-picking a commit with one
// parent onto another commit, or false if they conflict.
func (r *Repo) PickTree(onto, picked string) (string, bool) {
	// Git 2.38 cannot be told the merge base. A sibling of picked with the tree of onto has the right one.
	sibling := r.Commit(picked)
	sibling.Tree = r.Commit(onto).Tree
	return r.MergeTree(r.WriteCommit(sibling), picked)
}

// A Change is what happened to one file between two commits.
type Change struct {
	Status    byte // git's letter: A, D, M, R, or T for a change of type
	Path      string
	OldPath   string // of a renamed file
	SHA       string // of the new content, or of the old if the file was deleted
	Patch     string // the hunks alone; empty for a binary file
	Additions int
	Deletions int
}

// Diff returns the changes from one commit to another. An empty from is the
// empty tree.
func (r *Repo) Diff(from, to string) []Change {
	if from == "" {
		from = emptyTree
	}
	out := r.query("diff-tree", "-r", "-z", "--find-renames", "--raw", "--patch", from, to, "--")
	if out == "" {
		return nil
	}
	raw, patch, _ := strings.Cut(out, "\x00\x00")
	fields, patches := strings.Split(raw, "\x00"), strings.Split(patch, "\ndiff --git ")

	var changes []Change
	for len(fields) > 0 {
		meta := strings.Fields(fields[0]) // both modes, both ids, the status
		c := Change{Status: meta[4][0], Path: fields[1], SHA: meta[3]}
		fields = fields[2:]
		switch c.Status {
		case 'D':
			c.SHA = meta[2]
		case 'R':
			c.OldPath, c.Path, fields = c.Path, fields[0], fields[1:]
		case 'T': // Git prints a deletion and then an addition.
			patches = patches[1:]
		}
		if _, hunks, ok := strings.Cut(patches[0], "\n@@"); ok {
			c.Patch = "@@" + strings.TrimSuffix(hunks, "\n")
			c.Additions, c.Deletions = strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")
		}
		patches = patches[1:]
		changes = append(changes, c)
	}
	return changes
}
