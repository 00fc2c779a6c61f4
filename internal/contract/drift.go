package contract

import "fmt"

// Drift is how far the code has moved since an audit.
type Drift struct {
	Status     DriftStatus
	Audited    string   // the audited commit
	Changed    int      // how many paths differ from it
	Actionable []string // the ids of the things that wait for work and rest on such a path

	// Noun is the format's word for such a thing, and Waiting its words for one that waits for work.
	Noun, Waiting string
}

// A DriftStatus relates the audited commit to the head.
type DriftStatus string

// The drift statuses.
const (
	NoSHA      DriftStatus = "no_sha"      // the audit names no commit
	SHAMissing DriftStatus = "sha_missing" // the repository lacks that commit
	Current    DriftStatus = "current"     // it is the head
	Drifted    DriftStatus = "drifted"     // it is another commit
)

// String describes the drift in a sentence or two, which hold no text of a user.
func (d Drift) String() string {
	switch d.Status {
	case NoSHA:
		return "The audit names no commit, so drift cannot be measured."
	case SHAMissing:
		return fmt.Sprintf("The audited commit %.12s is not here, so drift cannot be measured.", d.Audited)
	case Current:
		return "This is the audited commit."
	}
	changed := fmt.Sprintf("%s changed since the audit of %.12s", Count(d.Changed, "path"), d.Audited)
	if len(d.Actionable) == 0 {
		return fmt.Sprintf("%s; no %s %s is affected.", changed, d.Waiting, d.Noun)
	}
	return fmt.Sprintf("%s, affecting %s.", changed, Enumerate(d.Actionable))
}
