package command

import (
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// rejectParam is all that follows /reject. Only the pull request can tell which of its words are handles.
const rejectParam = "what and why"

// Reject is the built-in command that turns decisions down.
var Reject = contract.Command{
	Name: "reject", Who: contract.Owners, Common: true, Example: "F4 we still want this fixed",
	Params: []contract.Param{{Name: rejectParam, Kind: contract.Rest, Optional: true}},
	Help:   "Say no, and take the change out of this pull request. `/reject F4 REASON` turns down one thing, and `/reject` alone all that waits.",
}

// A Rejection is one call of /reject.
type Rejection struct {
	Handles []string // as they were typed; there are none if it rejects all that waits
	Reason  string

	// Separated is true if punctuation ends the handles, so that the reason cannot be meant as more of them.
	Separated bool
}

// Rejections returns the script's calls of /reject.
func (s Script) Rejections() []Rejection {
	var rejections []Rejection
	for _, call := range s.Calls {
		if call.Name == Reject.Name {
			rejections = append(rejections, readRejection(call.Arg(rejectParam)))
		}
	}
	return rejections
}

var (
	// idLike matches a word that nobody would start a reason with, such as F7 or lint.tool.
	idLike = lazyregexp.New(`^(?:\S*[0-9]|\S+\.\w\w+)[,.]?$`)

	nextHandle   = lazyregexp.New(`^([^ ,]*)( *,[ ,]*(?:(?i:and|&) +)?| *)`)
	quotedTitle  = lazyregexp.New(`^["“]([^"“”]+ [^"“”]+)["”] *`)
	reasonMarker = lazyregexp.New(`^(?::|--?|—|–)(?: +|$)`)
)

// readRejection takes the first word for a handle, whatever it is, and so each word that a comma joins to it.
// Spaces join them only if the line has nothing but ids. Words in quotes are a part of one title.
func readRejection(text string) Rejection {
	if m := quotedTitle.FindStringSubmatch(text); m != nil {
		reason := text[len(m[0]):]
		return Rejection{Handles: []string{m[1]}, Reason: strings.TrimPrefix(reason, reasonMarker.FindString(reason))}
	}
	var r Rejection
	words := slices.DeleteFunc(strings.Fields(text), func(word string) bool { return strings.EqualFold(word, "and") || word == "&" })
	if len(words) > 1 && !slices.ContainsFunc(words[1:], func(word string) bool { return !idLike.MatchString(word) }) {
		if !strings.ContainsAny(words[0][len(words[0])-1:], ":;") {
			text = strings.Join(words, ",")
		}
	}
	for text != "" {
		m := nextHandle.FindStringSubmatch(text)
		word, separator := m[1], m[2]
		text = text[len(m[0]):]
		r.Handles = append(r.Handles, strings.Trim(word, "`*\"'“”‘’:.;"))
		r.Separated = strings.TrimRight(word, ":.;") != word
		if r.Separated || !strings.Contains(separator, ",") {
			break
		}
	}
	marker := reasonMarker.FindString(text)
	r.Reason, r.Separated = text[len(marker):], r.Separated || marker != ""
	return r
}

// RejectLine returns the command that rejects some handles, ready to post.
func RejectLine(handles []string, reason string) string {
	line := strings.TrimSpace(Reject.Invocation() + " " + strings.Join(handles, ","))
	if reason != "" {
		return line + ": " + reason
	}
	return line
}
