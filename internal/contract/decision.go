package contract

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// A Decision is a part of a change that only an owner may make.
type Decision struct {
	// These four identify the decision. They hold all that an owner agrees to
	// by confirming it, and nothing that a rebase would alter.
	Document string
	Key      string
	Old, New string

	Summary string // in plain words, for the owner who is asked to confirm it
	File    string
	Line    int

	// Breaches are the rules that the decision breaks. If there are any, it
	// is a rewrite, and they stand unless it is proven.
	Breaches []Problem

	// OnlyBreaches says that nothing else makes it a decision. It needs no
	// proof in a repository that does not count those breaches as errors.
	OnlyBreaches bool

	// Comment is the comment that the decision cites as its source, or 0.
	Comment int64

	// NeedsReply says that the decision is bound to what the files held when
	// the command ran, which its words do not show. So only our reply to the
	// comment can vouch for it.
	NeedsReply bool

	// MadeBy reports whether the commands of that comment make exactly this
	// change. It is given the calls of every cited comment that an owner
	// stands behind, as one may build on another. It is not called if Comment is 0.
	MadeBy func(said map[int64][]Call) bool
}

// Code returns the 96-bit digest by which an owner confirms the decision.
func (d Decision) Code() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", d.Document, d.Key, d.Old, d.New))
	return hex.EncodeToString(sum[:12])
}
