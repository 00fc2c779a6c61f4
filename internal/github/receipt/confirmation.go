package receipt

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// A Confirmation records what a /confirm covered when it was answered.
// It is a second hidden line, right below the marker.
type Confirmation struct {
	Decisions []Confirmed // in the order of the check

	// Kept holds the codes of other decisions about the same subjects that the confirmation left standing.
	Kept []string
}

// Confirmed is one decision of a [Confirmation].
type Confirmed struct {
	Code    string
	Subject contract.Subject // a [Digest]; zero for a note
	InList  bool             // it is a member of the list whose code the comment has
}

// List returns the codes of the list that was confirmed, or nil. Their digest shows whether that is true.
func (c Confirmation) List() []string {
	var codes []string
	for _, d := range c.Decisions {
		if d.InList {
			codes = append(codes, d.Code)
		}
	}
	return codes
}

// inList ends the entry of a list's member.
const inList = "+"

// Digest returns a subject with short digests in place of its names. Subjects that overlap still do.
func Digest(s contract.Subject) contract.Subject {
	short := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return hex.EncodeToString(sum[:4])
	}
	digest := contract.Subject{Document: short(s.Document)}
	if s.Name != "" {
		digest.Name = short(s.Name)
	}
	return digest
}

// String returns the hidden line, or "" if nothing was confirmed.
func (c Confirmation) String() string {
	if len(c.Decisions) == 0 {
		return ""
	}
	var entries []string
	for _, d := range c.Decisions {
		entry := d.Code + ":" + d.Subject.Document + ":" + d.Subject.Name
		if d.InList {
			entry += inList
		}
		entries = append(entries, entry)
	}
	return fmt.Sprintf("<!-- stateward:confirmed codes=%s kept=%s -->\n", strings.Join(entries, ","), strings.Join(c.Kept, ","))
}

var confirmationLine = regexp.MustCompile(`^\r?\n<!-- stateward:confirmed codes=([0-9a-f:,+]+) kept=([0-9a-f,]*) -->`)

// readConfirmation reads the text that follows a marker.
func readConfirmation(text string) Confirmation {
	var c Confirmation
	m := confirmationLine.FindStringSubmatch(text)
	if m == nil {
		return c
	}
	for entry := range strings.SplitSeq(m[1], ",") {
		entry, listed := strings.CutSuffix(entry, inList)
		code, subject, _ := strings.Cut(entry, ":")
		document, name, _ := strings.Cut(subject, ":")
		c.Decisions = append(c.Decisions, Confirmed{Code: code, Subject: contract.Subject{Document: document, Name: name}, InList: listed})
	}
	if m[2] != "" {
		c.Kept = strings.Split(m[2], ",")
	}
	return c
}
