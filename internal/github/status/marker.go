package status

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"

	"github.com/stateward/stateward/internal/contract"
)

// MaxMarker is the size in bytes of the longest marker.
const MaxMarker = 8000

// What a marker holds at most, so that one long text leaves room for the rest.
const (
	maxHandles      = 50
	maxHandleSize   = 200 // bytes
	maxQuestionText = 300 // characters
)

// Waiting is what a status comment's marker says waits for the owner.
// Its texts come from the pull request, so whoever shows them must escape them.
type Waiting struct {
	Subjects int      // how many subjects have a decision that waits
	Handles  []string // of the first of those subjects

	Questions     []contract.Question // the first questions; a long text ends in an ellipsis
	MoreQuestions int                 // how many did not fit
}

// Any reports whether anything waits.
func (w Waiting) Any() bool { return w.Subjects+len(w.Questions)+w.MoreQuestions > 0 }

// stored is the JSON in a marker. Comments keep it, so it may only gain fields.
type stored struct {
	Subjects      int              `json:"subjects,omitempty"`
	Handles       []string         `json:"handles,omitempty"`
	Questions     []storedQuestion `json:"questions,omitempty"`
	MoreQuestions int              `json:"more_questions,omitempty"`
}

type storedQuestion struct {
	Text     string   `json:"text"`
	Commands []string `json:"commands,omitempty"`
}

// Marker returns the hidden line that starts a status comment. It leaves out what does not fit in [MaxMarker].
func (w Waiting) Marker() string {
	s := stored{Subjects: w.Subjects, MoreQuestions: w.MoreQuestions + len(w.Questions)}
	for _, handle := range w.Handles {
		next := s
		next.Handles = append(slices.Clone(s.Handles), handle)
		if len(next.Handles) > maxHandles || len(handle) > maxHandleSize || len(next.line()) > MaxMarker/2 {
			break
		}
		s = next
	}
	for _, q := range w.Questions {
		next := s
		next.Questions = append(slices.Clone(s.Questions), storedQuestion{Text: shorten(q.Text), Commands: q.Commands})
		next.MoreQuestions--
		if len(next.line()) > MaxMarker {
			break
		}
		s = next
	}
	return s.line()
}

func shorten(text string) string {
	characters := []rune(text)
	if len(characters) <= maxQuestionText {
		return text
	}
	return string(characters[:maxQuestionText-1]) + "…"
}

// line uses base64, so that no text can end the HTML comment, mention anyone or look like a command.
func (s stored) line() string {
	data, _ := json.Marshal(s) // Numbers and strings cannot fail.
	return "<!-- stateward:status " + base64.RawStdEncoding.EncodeToString(data) + " -->\n"
}

var marker = regexp.MustCompile(`^<!-- stateward:status ([A-Za-z0-9+/]+) -->`)

// Read returns what the marker at the very start of a comment says, and whether there is one.
// Anyone can write a marker, so the caller must also look at the comment's author.
func Read(body string) (Waiting, bool) {
	m := marker.FindStringSubmatch(body[:min(len(body), MaxMarker)])
	if m == nil {
		return Waiting{}, false
	}
	var s stored
	data, err := base64.RawStdEncoding.DecodeString(m[1])
	if err != nil || json.Unmarshal(data, &s) != nil || s.Subjects < 0 || s.MoreQuestions < 0 {
		return Waiting{}, false
	}
	w := Waiting{Subjects: s.Subjects, Handles: s.Handles, MoreQuestions: s.MoreQuestions}
	for _, q := range s.Questions {
		w.Questions = append(w.Questions, contract.Question{Text: q.Text, Commands: q.Commands})
	}
	return w, true
}
