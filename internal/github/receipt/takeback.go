package receipt

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// A TakeBack records what became of a pull request's decisions when a comment took some back.
// It is a hidden line below the marker, and below a [Confirmation] if there is one.
type TakeBack struct {
	// Kept holds the codes of the decisions that were proven when a /reject turned down all that waited.
	Kept []string

	// Declined holds the codes of the decisions that taking back others has left. See [contract.Decision.Declines].
	Declined []string

	// Reduced are the earlier comments whose effects were taken back, in whole or in part.
	Reduced []Reduction

	// Finished holds a [DigestOfName] for each subject that was marked as finished when a /reject turned it down.
	// It says nothing unless ListsFinished is true.
	Finished      []string
	ListsFinished bool
}

// DigestOfName returns one short word that stands for a subject.
func DigestOfName(s contract.Subject) string {
	digest := Digest(s)
	return digest.Document + digest.Name
}

// A Reduction is the fingerprint of a comment's effect before and after some of that was taken back.
type Reduction struct {
	Comment  int64
	From, To string // To is empty if nothing is left
}

// String returns the hidden line.
func (t TakeBack) String() string {
	var reduced []string
	for _, r := range t.Reduced {
		reduced = append(reduced, fmt.Sprintf("%d:%s:%s", r.Comment, r.From, r.To))
	}
	finished := ""
	if t.ListsFinished {
		finished = " finished=" + strings.Join(t.Finished, ",")
	}
	return fmt.Sprintf("<!-- stateward:taken-back kept=%s declined=%s reduced=%s%s -->\n",
		strings.Join(t.Kept, ","), strings.Join(t.Declined, ","), strings.Join(reduced, ","), finished)
}

var takeBackLine = regexp.MustCompile(`^\r?\n(?:<!-- stateward:confirmed [^>]*>\r?\n)?` +
	`<!-- stateward:taken-back kept=([0-9a-f,]*) declined=([0-9a-f,]*) reduced=([0-9a-f:,]*)( finished=([0-9a-f,]*))? -->`)

// readTakeBack reads the text that follows a marker. It returns nil if that has no such record.
func readTakeBack(text string) *TakeBack {
	m := takeBackLine.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	isComma := func(r rune) bool { return r == ',' }
	t := &TakeBack{Kept: strings.FieldsFunc(m[1], isComma), Declined: strings.FieldsFunc(m[2], isComma)}
	t.ListsFinished, t.Finished = m[4] != "", strings.FieldsFunc(m[5], isComma)
	for _, entry := range strings.FieldsFunc(m[3], isComma) {
		id, fingerprints, _ := strings.Cut(entry, ":")
		from, to, _ := strings.Cut(fingerprints, ":")
		if comment, err := strconv.ParseInt(id, 10, 64); err == nil && from != "" {
			t.Reduced = append(t.Reduced, Reduction{Comment: comment, From: from, To: to})
		}
	}
	return t
}
