// Package contract is the vocabulary that stateward's engines share with the
// kinds of state file that they look after.
//
// A contract is one such kind. It reads [Snapshot]s, and answers with
// [Problem]s, [Decision]s and [Edit]s. It writes nothing, reads no clock and
// knows nothing of GitHub, so the same rules serve a terminal, the Action and
// the App. The engines, in turn, know no file format.
package contract

import (
	"context"
	"fmt"
	"time"
)

// A Formats is what the engines ask: all kinds of state file as one.
// Each kind is a [Checker], and whatever else it has a use for.
//
// A fault in a file is never an error of these methods: it is a [Problem] or
// a [Refusal]. An error means that a snapshot could not be read.
type Formats interface {
	Checker
	Decider
	Commander
	Merger
	Recorder
	Watcher
}

// A Checker judges changes.
type Checker interface {
	// Check finds the documents of a change and applies every rule to them.
	Check(ctx context.Context, change Change) (Report, error)
}

// A Decider finds a change's decisions with less work than a check.
type Decider interface {
	// Decisions returns the decisions that Check would.
	Decisions(ctx context.Context, change Change) ([]Decision, error)
}

// A Commander takes commands from comments.
type Commander interface {
	// Citations returns the comments that a snapshot's documents cite, each
	// with the [Fingerprint] of what they record as its effect. Later,
	// legal changes may shorten a fingerprint, but only tampering alters it.
	Citations(ctx context.Context, snap Snapshot) (map[int64]string, error)

	// Commands declares what can be said to the contract in a comment.
	Commands() []Command

	// Apply works out the effect of one comment. All its calls apply, or none.
	Apply(ctx context.Context, snap Snapshot, req Request) (Outcome, error)
}

// A Change is what there is to check.
type Change struct {
	Repo Repository // nil if there is no history to ask
	Base Snapshot   // nil if only the head can be checked
	Head Snapshot

	// BaseTip is the tip of the branch that the change is for, if it is known. Base is then their merge base.
	BaseTip Snapshot

	// Proposed says that the change is a pull request or on its way to being
	// one. It then does not answer for faults that it only inherits.
	Proposed bool

	Now time.Time // for what expires
}

// Paths returns the files that the change touches. With no base there are none.
func (c Change) Paths(ctx context.Context) (Paths, error) {
	if c.Base == nil {
		return nil, nil
	}
	return c.Repo.Diff(ctx, c.Base, c.Head)
}

// A Report is what a contract found in a change.
type Report struct {
	Documents []Document
	Problems  []Problem
	Decisions []Decision
}

// A Document is one state file of the head.
type Document struct {
	Name      string // short, for a heading
	Path      string
	ViewPath  string
	Progress  string     // one line of Markdown; empty if the file is not valid
	Changes   []string   // what the change does to it, in plain text
	Drift     []Drift    // one for each audit that it rests on
	Details   string     // more for a summary or the dashboard, in Markdown with no heading above level 4
	Questions []Question // what waits for the owner
}

// An Question is something that only an owner can settle.
type Question struct {
	Text     string   // plain text
	Commands []string // each would settle it; with placeholders in capitals
}

// A Request is one comment's worth of commands.
type Request struct {
	Calls   []Call
	Comment int64 // the id to cite
	Now     time.Time
	Repo    Repository
	Changed Paths // by the pull request that the comment is on, if the snapshot is its head
}

// An Outcome is the effect of a [Request].
type Outcome struct {
	// Documents are the paths of the documents that the request concerns,
	// also if it is refused. There are none if the snapshot has no document.
	Documents []string

	// Refusal says why nothing can be done. If set, the fields below are empty.
	Refusal *Refusal

	// Recorded says that the snapshot already holds the comment's effect, so there are no edits.
	Recorded bool

	NeedsReply bool // its decisions are, so a check that comes before the reply must be made again

	Edits         []Edit
	Fingerprint   string   // what [Contract.Citations] will give for the comment
	CommitScope   string   // of the commit message, such as "readiness"
	CommitSubject string   // of the commit message; it holds no text of a user
	Changes       []string // in plain text
	Answers       []string // to the calls that only ask, in Markdown
	Views         []View   // of the documents concerned
}

// A Refusal is a "no" with a way forward.
type Refusal struct {
	Cause string   // plain text
	Try   []string // commands that would work, ready to paste

	InWording bool // the fault is in the command's words, whatever the files hold
}

// Refuse returns a refusal that offers no command.
func Refuse(format string, args ...any) *Refusal {
	return &Refusal{Cause: fmt.Sprintf(format, args...)}
}

// Error returns the cause.
func (r *Refusal) Error() string { return r.Cause }

// A View is a document rendered for people.
type View struct {
	Path     string // of the file that holds it
	Markdown string // stays valid when cut after any line outside a code block
}
