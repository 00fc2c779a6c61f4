package runner

import (
	"bytes"
	"strconv"
	"strings"
	"sync"
)

// The runner's caps on the annotations of one step.
const (
	maxAnnotationsPerLevel = 10
	maxMessageLength       = 4096
)

// An Annotation is the effect of an error, warning or notice command.
type Annotation struct {
	Level   string // error, warning or notice
	File    string
	Line    int // 0 if none was given
	Title   string
	Message string
}

// A log takes the lines of both streams and obeys the commands among them.
type log struct {
	mu     sync.Mutex
	text   strings.Builder
	result Result
	counts map[string]int // of annotations, by level
	resume string         // while commands are stopped, the one that resumes them
}

func newLog() *log {
	return &log{result: Result{Outputs: make(map[string]string)}, counts: make(map[string]int)}
}

// add takes whole lines. A carriage return ends a line, even on its own.
func (l *log) add(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text.WriteString(text)
	for line := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '\r' || c == '\n' }) {
		for _, syntax := range syntaxes {
			if c, ok := syntax.parse(line); ok && l.obey(c) {
				break
			}
		}
	}
}

// obey carries out c and reports whether the runner takes it for a command.
func (l *log) obey(c Command) bool {
	switch {
	case l.resume != "" && strings.EqualFold(c.Name, l.resume):
		l.resume = ""
		return true
	case !knownCommands[c.Name]:
		return false
	case l.resume != "":
		return true
	}

	switch c.Name {
	case "error", "warning", "notice":
		l.annotate(c)
		return true
	case "stop-commands":
		l.resume = c.Value
	case "set-output":
		l.result.Outputs[c.Properties["name"]] = c.Value
	}
	l.result.Commands = append(l.result.Commands, c)
	return true
}

func (l *log) annotate(c Command) {
	l.counts[c.Name]++
	if l.counts[c.Name] > maxAnnotationsPerLevel {
		l.result.Dropped++
		return
	}
	a := Annotation{Level: c.Name, File: c.Properties["file"], Title: c.Properties["title"], Message: c.Value}
	if line, err := strconv.Atoi(c.Properties["line"]); err == nil {
		a.Line = line
	}
	if message := []rune(a.Message); len(message) > maxMessageLength {
		a.Message = string(message[:maxMessageLength])
	}
	l.result.Annotations = append(l.result.Annotations, a)
}

// finish returns what the log has gathered, once both streams have ended.
func (l *log) finish() *Result {
	l.result.Log = l.text.String()
	return &l.result
}

// A stream is standard output or standard error. It holds back an unfinished
// line, so that the lines of the two never mix.
type stream struct {
	log     *log
	partial []byte
}

func (s *stream) Write(p []byte) (int, error) {
	end := bytes.LastIndexAny(p, "\r\n") + 1
	if end > 0 {
		s.partial = append(s.partial, p[:end]...)
		s.flush()
	}
	s.partial = append(s.partial, p[end:]...)
	return len(p), nil
}

func (s *stream) flush() {
	s.log.add(string(s.partial))
	s.partial = s.partial[:0]
}
