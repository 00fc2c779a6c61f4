// Package contract is the interface between stateward's engine and its formats.
//
// A format is one kind of state file, and implements [Format]. It reads
// [Snapshot]s, which are read-only trees of files, and answers with [Problem]s,
// [Decision]s and [Edit]s. It writes nothing, reads no clock and knows nothing
// of GitHub, so the same rules serve a terminal, the Action and the App.
//
// The engine never sees a single format. It is given [Formats], which is all of
// them together with one repository's settings, and so it names none.
//
// A fault in a file is never an error of the methods here: it is a [Problem] or
// a [Refusal]. Unless a method says otherwise, an error means that a snapshot
// could not be read.
package contract

import "context"

// Formats is what the engine works with: every format, as if they were one.
type Formats interface {
	// Check finds the documents of a change and applies every rule to them.
	Check(ctx context.Context, change Change) (Report, error)

	// Decisions returns the decisions that Check would, with less work.
	Decisions(ctx context.Context, change Change) ([]Decision, error)

	// Present reports whether a snapshot has a document that takes commands. It reads less than Check.
	Present(ctx context.Context, snap Snapshot) (bool, error)

	// Guarded returns those of some paths that are guarded in a snapshot. See [Format.Guarded].
	Guarded(ctx context.Context, snap Snapshot, paths Paths) (Paths, error)

	// Loosenings returns the ways in which an edit of the configuration makes the formats guard less.
	// The function is asked for the edit by each format's name.
	Loosenings(ctx context.Context, changeFor func(format string) SettingsChange) ([]Loosening, error)

	// Rules returns the rules that Check applies.
	Rules() []Rule

	// Commands declares what can be said in a comment.
	Commands() []Command

	// InUse returns the formats of which one of some snapshots has a document, valid or not.
	InUse(ctx context.Context, snaps ...Snapshot) ([]Description, error)

	// Apply works out what the calls of one comment would do. All of them apply, or none.
	Apply(ctx context.Context, snap Snapshot, req Request) (Outcome, error)

	// TakeBack returns the edits that remove some decisions from the head of a change. See [Format.TakeBack].
	TakeBack(ctx context.Context, req TakeBack) ([]Edit, error)

	// Citations returns the comments that a snapshot's documents cite, each
	// with the [Fingerprint] of what the documents record as its effect. A later
	// legal change may shorten a fingerprint, but only tampering alters it.
	Citations(ctx context.Context, snap Snapshot) (map[int64]string, error)

	// Merge joins the files that both branches of a merge have changed, where a
	// format can. If one of them is not valid, the error is a [Problems].
	Merge(ctx context.Context, m Merge) (Merged, error)

	// Resolve returns the edits that finish a merge at which git has stopped.
	// Its error may be a [Conflicts], a [Problems] or a [*Refusal].
	Resolve(ctx context.Context, workTree Snapshot, stopped StoppedMerge) ([]Edit, error)

	// MergeFile merges three versions of a file for git's merge driver, which
	// is not told the file's path. Its error may be a [Conflicts] or a [Problems].
	MergeFile(m FileMerge) (MergedFile, error)

	// Record works out how to record that a pull request was merged. The outcome
	// has no edits if no document keeps track of it, or if it is recorded already.
	Record(ctx context.Context, snap Snapshot, pull MergedPull) (Outcome, error)

	// Watch returns what the scheduled check should tell of, beyond the problems.
	Watch(ctx context.Context, repo Repository, snap Snapshot) (WatchReport, error)

	// Setup returns what `stateward setup` must do for a snapshot's documents.
	// Its error may be a [Problems].
	Setup(ctx context.Context, snap Snapshot) (Setup, error)
}
