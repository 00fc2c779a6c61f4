package contract

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// A Decision is a part of a change that only an owner may make.
type Decision struct {
	// The decision's code is a digest of these four. They must hold all that an
	// owner agrees to by confirming it, and nothing that a rebase would alter.
	// Owners have posted codes, so what a format puts here must not change.
	Document string
	Key      string // tells the decision from others in its document
	Old, New string

	// Subject is what the decision is about.
	Subject Subject

	// Handle is the one word by which an owner names the subject in a comment, such as F4 or lint.tool.
	// The format gives it through [Format.Handle].
	Handle string

	// Format is the name of the format that found the decision, or "" if none did. A format leaves it empty.
	Format string

	// Title says what the subject is, in its own words and in plain text, such as a finding's statement.
	Title string

	// IsNote is true if the decision only adds a remark. It then overrules no earlier decision about its subject.
	IsNote bool

	// Declines is true if the decision is to do without another, which a file that must not change
	// would bring, such as an audit report. It is what taking that other decision back leaves.
	Declines bool

	// Covers lists the values that the decision gives to holdings. Each must follow from what
	// its code is a digest of, be named in its Summary or Details, and be what its proof vouches for.
	// If the head holds any other value, the check makes that a further decision.
	Covers []Coverage

	// CoversDocument is true if the code is a digest of all that the subject's document
	// holds. The check then names each holding that changes in the Details.
	CoversDocument bool

	// Summary says what is decided, in plain words, to the owner who is asked to confirm it.
	Summary string
	Details []string // more of it, one change to a line
	File    string
	Line    int

	// Action and Reason may say the same as Summary in two parts, for a list that shows the Handle and the
	// Title beside them. Action is short, such as "Skip this major finding". Reason is the text that comes
	// with it. Only give them to a step that replaces the earlier steps about its subject, or to a note.
	Action, Reason string

	// Breaches are the rules that the decision breaks. A decision that has any is
	// called a rewrite. They are reported unless the decision is proven.
	Breaches []Problem

	// OnlyBreaches is true if the breaches are all that makes this a decision.
	// It then needs no proof in a repository that does not count them as errors.
	OnlyBreaches bool

	// Comment is the comment that the decision cites as its source, or 0.
	Comment int64

	// MadeBy reports whether the calls of the cited comment make exactly this
	// change. It is given the calls of every cited comment that an owner wrote,
	// since one may build on another. It is not called if Comment is 0.
	MadeBy func(said map[int64][]Call) bool

	// NeedsReply is true if the comment alone cannot prove the decision, because
	// it holds for what the files said when the command ran, such as a goal that
	// was approved. Our reply, which has a fingerprint of that, must exist too.
	NeedsReply bool
}

// Code returns the 96-bit digest by which an owner confirms the decision.
func (d Decision) Code() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", d.Document, d.Key, d.Old, d.New))
	return hex.EncodeToString(sum[:12])
}
