package contract

import (
	"fmt"
	"time"
)

// A Request asks for the calls of one comment to be carried out.
type Request struct {
	Calls   []Call
	Comment int64 // the id that log entries must cite
	Now     time.Time
	Repo    Repository

	// Changed is the files that the comment's pull request changes.
	// It is only set if the snapshot is that pull request's head.
	Changed Paths

	// MergeBase is where that pull request started, or nil. A call may name something that only it still has.
	MergeBase Snapshot

	// TakenBack are the subjects about which decisions have just been taken back for this comment.
	// If that has left one as a call wants it, the call does nothing to it, and is not refused.
	TakenBack []Subject
}

// An Outcome is what a [Request] comes to.
type Outcome struct {
	// Documents are the paths of the documents that the request concerns, even
	// if it is refused. There are none if the snapshot has no document.
	Documents []string

	// Subjects are what the calls decide, even if they are refused. A note or a question decides nothing.
	Subjects []Subject

	// Refusal says why nothing can be done. If it is set, the fields below are empty.
	Refusal *Refusal

	// Recorded is true if the snapshot already holds the comment's effect. There are no edits then.
	Recorded bool

	// NeedsReply is true if the check can prove these edits only once our reply
	// exists. The caller must then run the check again. See [Decision.NeedsReply].
	NeedsReply bool

	Edits []Edit

	// Fingerprint is what [Formats.Citations] will give for the comment once the edits are made.
	Fingerprint string

	// CommitScope and CommitSubject make the first line of the commit's message,
	// such as "chore(SCOPE): SUBJECT". They hold nothing that a person typed.
	CommitScope, CommitSubject string

	Changes []string // what the edits do, in plain text
	Answers []string // to the calls that only ask, in Markdown
	Views   []View   // of the documents concerned
}

// A Refusal is a "no" with a way forward.
type Refusal struct {
	Cause string   // plain text
	Try   []string // commands that would work, ready to paste

	// InWording is true if the mistake is in how the command is written.
	// It would then be refused on any branch, whatever the files hold.
	InWording bool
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
	Markdown string // stays valid when it is cut after any line outside a code block
	Progress string // one line of Markdown, which a reply shows above the folded view; it may be empty
}
