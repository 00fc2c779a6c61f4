package readiness

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

// The format has no field for a question. An agent asks by blocking the finding with the
// question as the reason, and the owner answers by unblocking it or by adding a note.

// maxQuestion is the format's limit on a reason, in characters.
const maxQuestion = 500

// Ask blocks a finding with a question for the owner, by whatever legal route leads there.
// If an earlier question about it is open, the new one takes its place.
func Ask(s *state.State, stamp state.Stamp, finding, question string) error {
	question = strings.TrimSpace(question)
	switch n := utf8.RuneCountInString(question); {
	case n == 0:
		return contract.Refuse("the question is empty; say what the owner has to decide")
	case n > maxQuestion:
		return contract.Refuse("the question has %d characters; shorten it to %d, and give the background in the pull request", n, maxQuestion)
	}
	it := s.Item(finding)
	switch {
	case it == nil: // The move's own refusal says why there is none.
	case it.Status == state.Done:
		return contract.Refuse("%s is done, which is final; ask in the pull request's description", finding)
	case it.Status.Held():
		return contract.Refuse("the owner has already decided: %s is %s (%s); go on with `stateward next`", finding, it.Status, it.Reason)
	case isBlockedByOwner(it, eventsAbout(s, state.Subject{Kind: state.AboutFinding, ID: finding})):
		return contract.Refuse("the owner blocked %s (%s), so it waits for them already; go on with `stateward next`", finding, it.Reason)
	case it.Status == state.Blocked && string(it.Reason) == question:
		return contract.Refuse("this question about %s has been asked; it reaches the owner with your pull request", finding)
	case it.Status == state.Blocked:
		if err := s.SetStatus(stamp, finding, state.Queued, state.Update{}); err != nil {
			return err
		}
	}
	return walk(s, stamp, finding, state.Blocked, question)
}

// An Answer is what the owner said about a finding after an agent's last question about it.
type Answer struct {
	Finding  string `json:"finding"`
	Question string `json:"question"`
	Text     string `json:"text"` // empty if the owner only unblocked the finding

	// Comment is the comment that holds the answer, or 0 if it cites none.
	Comment int64 `json:"comment,omitzero"`
}

// String returns the question and the answer in one line.
func (a Answer) String() string {
	if a.Text == "" {
		return fmt.Sprintf("%s. You asked %q. The owner unblocked it without a word; see the preferences.", a.Finding, a.Question)
	}
	line := fmt.Sprintf("%s. You asked %q. The answer: %s", a.Finding, a.Question, a.Text)
	if isCut := utf8.RuneCountInString(a.Text) >= longestQuote && strings.HasSuffix(a.Text, cutMark); isCut && a.Comment != 0 {
		line += fmt.Sprintf(" (the log cuts it here; the whole is in comment %d)", a.Comment)
	}
	return line
}

// answersIn returns the owner's answers about the findings that an agent may still work on.
func answersIn(s *state.State) []Answer {
	entries := entriesBySubject(s)
	var answers []Answer
	for _, it := range s.Items {
		if it.Status == state.Done || it.Status.Held() {
			continue
		}
		if answer, found := lastAnswer(entries[state.Subject{Kind: state.AboutFinding, ID: it.Finding}]); found {
			answers = append(answers, answer)
		}
	}
	return answers
}

// lastAnswer reads one finding's log entries, and returns what the owner said after the last question in them.
func lastAnswer(entries []state.LogEntry) (answer Answer, found bool) {
	var said []string // newest first
	for _, entry := range slices.Backward(entries) {
		e := state.ParseEvent(entry.Event)
		if e.By == state.Agent && state.Status(e.To) == state.Blocked {
			slices.Reverse(said)
			answer.Finding, answer.Question, answer.Text = e.Subject.ID, e.Text, strings.Join(said, " ")
			return answer, found
		}
		if e.By != state.Owner {
			continue
		}
		found = true
		if e.Text != "" {
			said = append(said, e.Text)
			answer.Comment = max(answer.Comment, contract.Cited(entry.Phase))
		}
	}
	return Answer{}, false
}
