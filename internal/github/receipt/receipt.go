// Package receipt writes and reads the hidden marker that starts each of
// stateward's replies.
//
// GitHub holds the truth about a command: a log entry that cites the comment
// records its effect, and a reply with a receipt records that it is done.
// Nothing else is stored, so any process can take over from any other.
package receipt

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/stateward/stateward/internal/github/api"
)

// StandingBranch starts the name of the branch on which proposed effects collect.
const StandingBranch = "stateward/decisions"

// A Status is what became of a comment.
type Status string

// The statuses, as markers store them.
const (
	Done      Status = "done"      // its commands were carried out
	Recalled  Status = "recalled"  // they were found to have been carried out already
	Proposed  Status = "proposed"  // their effect waits in the standing pull request
	Noted     Status = "noted"     // the comment is in another thread, and bears on this pull request
	Refused   Status = "refused"   // they were not, and never will be
	Denied    Status = "denied"    // its author may not give them
	Failed    Status = "failed"    // something broke, and they may be tried again
	Abandoned Status = "abandoned" // something broke, and they will not be tried again
	InReview  Status = "astray"    // it is a review or a comment on the diff, where no command runs
)

// CarriedOut reports whether the comment's commands have had their effect.
func (s Status) CarriedOut() bool { return s == Done || s == Recalled || s == Proposed }

// Final reports whether the comment is never to run after a reply with this status.
func (s Status) Final() bool { return s.CarriedOut() || s == Refused || s == Denied || s == Abandoned }

// A Receipt says what became of one comment.
type Receipt struct {
	Comment int64
	Author  int64 // of the comment
	Status  Status

	// Fingerprint is the fingerprint of what was committed, if that
	// went to the branch of the pull request that the reply is on.
	Fingerprint string

	// Pull is the standing pull request that a proposed effect waits in, if one could be opened.
	Pull int
}

// String returns the marker, a line of Markdown that shows nothing.
func (r Receipt) String() string {
	effect := ""
	if r.Fingerprint != "" {
		effect = " effect=" + r.Fingerprint
	}
	if r.Pull != 0 {
		effect += " pull=" + strconv.Itoa(r.Pull)
	}
	return fmt.Sprintf("<!-- stateward:reply comment=%d author=%d outcome=%s%s -->\n", r.Comment, r.Author, r.Status, effect)
}

var (
	marker = regexp.MustCompile(`^<!-- stateward:reply comment=([0-9]{1,18}) author=([0-9]{1,18}) outcome=([a-z]+)` +
		`(?: effect=([0-9a-f]+))?(?: pull=([0-9]{1,9}))? -->`)
	commitLink = regexp.MustCompile(`/commit/([0-9a-f]{40,64})\)`)
)

// A Reply is a comment with a receipt.
type Reply struct {
	Receipt
	ID int64
	By api.User
	At time.Time

	Commit       string       // the first commit that its text links, or ""
	Confirmation Confirmation // empty unless it answers a /confirm
	TakeBack     *TakeBack    // nil unless it answers a comment that took decisions back
}

// IsEvidence reports whether the reply records something that the check reads.
func (r Reply) IsEvidence() bool {
	return r.Fingerprint != "" || len(r.Confirmation.Decisions) > 0 || r.TakeBack != nil
}

// Find returns the replies among comments, in order. A marker counts only at
// the very start of a bot's comment, where no quoted text can put it.
func Find(comments []api.Comment) []Reply {
	var replies []Reply
	for _, c := range comments {
		m := marker.FindStringSubmatch(c.Body)
		if m == nil || !c.User.IsBot() {
			continue
		}
		r := Reply{ID: c.ID, By: c.User, At: c.CreatedAt, Confirmation: readConfirmation(c.Body[len(m[0]):])}
		r.TakeBack = readTakeBack(c.Body[len(m[0]):])
		r.Status, r.Fingerprint = Status(m[3]), m[4]
		r.Comment, _ = strconv.ParseInt(m[1], 10, 64) // The pattern admits only numbers that fit.
		r.Author, _ = strconv.ParseInt(m[2], 10, 64)
		r.Pull, _ = strconv.Atoi(m[5]) // It is 0 if there is none.
		if link := commitLink.FindStringSubmatch(c.Body); link != nil {
			r.Commit = link[1]
		}
		replies = append(replies, r)
	}
	return replies
}
