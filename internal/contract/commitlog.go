package contract

import (
	"context"
	"iter"
)

// A CommitLog is a repository whose whole history can be read in one pass.
type CommitLog interface {
	// Commits returns the commit of a snapshot and all its ancestors, each after its parents.
	Commits(ctx context.Context, head Snapshot) ([]Commit, error)

	// Diffs compares each commit with each of its parents, in order, and a commit that has none with an empty tree.
	// It looks only at the regular files whose paths end in one of the suffixes.
	Diffs(ctx context.Context, commits []Commit, suffixes []string) iter.Seq2[CommitDiff, error]

	// Blob returns one version of a file. Its error is an [Unusable] if that has more bytes than the limit.
	Blob(ctx context.Context, id string, limit int64) ([]byte, error)
}

// A Commit is one entry of a [CommitLog].
type Commit struct {
	ID      string   `json:"id"`
	Parents []string `json:"parents"`
	Date    string   `json:"date"` // the author's, as in 2026-12-01
	Author  string   `json:"author"`
	Subject string   `json:"subject"`
}

// IsMerge reports whether the commit has several parents.
func (c Commit) IsMerge() bool { return len(c.Parents) > 1 }

// A CommitDiff is the files in which a commit differs from one parent.
type CommitDiff struct {
	Commit Commit
	Files  []FileChange // a rename is a removal and an addition
}

// A FileChange gives the ids of a file's two versions. An id is "" on a side that has no regular file at the path.
type FileChange struct{ Path, Old, New string }
