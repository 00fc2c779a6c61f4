package contract

import (
	"context"
	"time"
)

// A Merger is a contract whose documents can be merged by meaning.
type Merger interface {
	// Merge joins the documents that both sides of a merge have changed. If one
	// cannot be read, the error is a [Problems].
	Merge(ctx context.Context, m Merge) (Merged, error)
}

// A Recorder is a contract whose documents keep track of pull requests.
type Recorder interface {
	// Record works out how to record that a pull request was merged.
	// The outcome has no edits if that concerns no document, or is known already.
	Record(ctx context.Context, snap Snapshot, l MergedPull) (Outcome, error)
}

// A Merge is two commits to join.
type Merge struct {
	Base        Snapshot // their merge base
	Trunk, Work Snapshot // the tips of a pull request's base branch, and of its own
	TrunkName   string

	// Settle has each conflict go to the side with the owner's decision, and otherwise to the trunk.
	Settle bool
}

// Merged is the result of a [Merge].
type Merged struct {
	Edits     []Edit   // none if there is a conflict
	Conflicts []string // in plain text
	Settled   []string // in plain text, each with the side that stands
}

// A MergedPull is the merge of a pull request into the integration branch.
type MergedPull struct {
	Pull   int
	Branch string // empty for a fork's
	Commit string
	At     time.Time
}
