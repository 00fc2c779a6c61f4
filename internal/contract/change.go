package contract

import (
	"context"
	"time"
)

// A Change is what there is to check: the way from one snapshot to another.
type Change struct {
	Repo Repository // nil if there is no history to ask
	Base Snapshot   // nil if only the head can be checked
	Head Snapshot

	// BaseTip is the last commit of the branch that the change is meant for, or
	// nil if that is not known. Base is then the merge base of BaseTip and Head.
	BaseTip Snapshot

	// Proposed is true if the change is a pull request, or is on its way to being one.
	// It is then not to blame for faults in files that it leaves alone.
	Proposed bool

	// Touched, if it is not nil, is the files that the change touches.
	// It is for a head that Repo does not know, such as an [Overlay].
	Touched Paths

	// Now is the time by which to judge what expires.
	Now time.Time
}

// Paths returns the files that the change touches. With no base there are none.
func (c Change) Paths(ctx context.Context) (Paths, error) {
	if c.Base == nil || c.Touched != nil {
		return c.Touched, nil
	}
	return c.Repo.Diff(ctx, c.Base, c.Head)
}

// A Report is what a check found in a change.
type Report struct {
	Documents []Document
	Problems  []Problem
	Decisions []Decision

	// Completions are the pieces of work that the change marks as finished. That is an agent's
	// own move, so each only counts as a decision once an owner has rejected it.
	Completions []Decision

	// Unreadable is [Holdings.Unreadable] of the head. A format leaves it empty.
	Unreadable []string
}

// A Document describes one state of the head, for a summary or the dashboard.
type Document struct {
	Name     string // short enough for a heading
	Path     string
	ViewPath string // the file that a person should read

	Progress  string     // one line of Markdown; empty if the document is not valid
	Details   string     // more Markdown, with no heading above level 4
	Changes   []string   // what the change does to the document, in plain text
	Drift     []Drift    // one for each audit that the document rests on
	Questions []Question // what waits for the owner
	Finished  []Work     // what the change marks as finished
}

// A Question is something that only an owner can settle.
type Question struct {
	Text     string   // plain text
	Commands []string // each of them would settle it; placeholders are in capitals
	Decline  string   // the command that says no, if there is one

	Title string // what the question is about, in its own words, unless Text says so
	IsNew bool   // whether the change raises the question

	// IsPutOff is true if the owner has put the matter off, so that it waits only until they choose to take it up.
	IsPutOff bool
}

// A Work is something that is finished, such as a finding that is done. Its fields are plain text.
type Work struct {
	Name         string // such as the finding's id
	Title        string // what it is, in its own words
	Verification string // what its author offers to show that it is finished
}
