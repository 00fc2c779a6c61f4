package andon

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/stateward/stateward/internal/format/textfile"
)

// An identity is what a gap is, whatever its file is called. The owner's decisions about the gap are bound to it.
type identity struct{ title, proposal string }

func (r *Record) identity() identity {
	proposal := r.Fields.get("proposal").Value.Clone()
	text := cmp.Or(r.Fields.Text("proposal"), r.nestedProposal)
	switch {
	case r.legacy:
		text = plainText(text)
	case proposal.Kind() == '{' || proposal.Kind() == '[':
		if proposal.Canonicalize() == nil {
			text = string(proposal)
		}
	}
	return identity{title: textfile.Squeeze(r.Fields.Text("title")), proposal: textfile.Squeeze(text)}
}

// String spells the identity out for the owner.
func (id identity) String() string {
	if id.proposal == "" {
		return fmt.Sprintf("%q, with no proposal", id.title)
	}
	return fmt.Sprintf("%q, with the proposal %s", id.title, id.proposal)
}

// digest returns what an entry records of the gap. It has one half for the title and one for
// the proposal, so that a copy of either can be recognised once the gap itself is retired.
func (id identity) digest() string { return shortDigest(id.title) + "-" + shortDigest(id.proposal) }

// resembles reports whether two gaps have the same title or the same proposal.
func (id identity) resembles(other identity) bool {
	sameTitle := id.title != "" && strings.EqualFold(id.title, other.title)
	return sameTitle || id.hasProposal() && strings.EqualFold(id.proposal, other.proposal)
}

// resemblesDigest is [identity.resembles] for a gap of which only the digest is known.
func (id identity) resemblesDigest(digest string) bool {
	title, proposal, _ := strings.Cut(digest, "-")
	return title == shortDigest(id.title) || id.hasProposal() && proposal == shortDigest(id.proposal)
}

func (id identity) hasProposal() bool { return id.proposal != "" && id.proposal != "{}" }

// evidenceDigest returns what an override records of the evidence that it overrides, or "" if there is none.
func evidenceDigest(evidence *Record) string {
	if evidence == nil {
		return ""
	}
	return shortDigest(claim(evidence) + textfile.Squeeze(evidence.Fields.Text("title")))
}

func shortDigest(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }
