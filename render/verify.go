package render

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/schema"
	"github.com/stateward/stateward/state"
)

// marker matches the first line of a view. It captures the format's number and the state's digest.
var marker = regexp.MustCompile(`^<!-- stateward:view format=([0-9]+) state=sha256:([0-9a-f]{64}) -->`)

// Verify returns nil if view shows the state s. If not, the error is a
// [schema.Faults] with the first line of view that is wrong.
//
// A view in this release's format must be what [View] returns, apart from a
// byte order mark and line ends. One in another format must carry the state's
// digest. One that the readiness framework's own tool rendered must agree on
// each finding's status and on the counts, so that both tools can work on one
// repository.
func Verify(s *state.State, view []byte) error {
	const maxLines = 200_000 // far more than any state gives
	if bytes.Count(view, []byte("\n")) > maxLines {
		return stale(maxLines, "the file is too long to be a view")
	}
	text := strings.ReplaceAll(strings.TrimPrefix(string(view), "\ufeff"), "\r\n", "\n")
	lines := splitLines(text)
	if strings.HasPrefix(text, frameworkTitle) {
		return verifyFrameworkView(s, lines)
	}
	got := marker.FindStringSubmatch(text)
	if got == nil {
		return stale(1, "the file does not start as a generated view in UTF-8 does")
	}
	fresh, err := View(s)
	if err != nil {
		return err
	}
	wantLines := splitLines(string(fresh))
	gotFormat, gotDigest := got[1], got[2]
	wantDigest := marker.FindStringSubmatch(wantLines[0])[2]
	switch {
	case gotDigest != wantDigest:
		return stale(1, "the view was rendered from another version of the state")
	case gotFormat != strconv.Itoa(format) || slices.Equal(lines, wantLines):
		return nil
	}
	same := 0
	for same < min(len(lines), len(wantLines)) && lines[same] == wantLines[same] {
		same++
	}
	return stale(min(same+1, len(lines)), "the view was edited from this line on, by hand or by a formatter")
}

// InOtherFormat reports whether another release wrote a view,
// in which case [Verify] can vouch for nothing but its digest.
func InOtherFormat(view []byte) bool {
	m := marker.FindSubmatch(bytes.TrimPrefix(view, []byte("\ufeff")))
	return m != nil && string(m[1]) != strconv.Itoa(format)
}

func splitLines(text string) []string { return strings.Split(strings.TrimRight(text, "\n"), "\n") }

// stale returns the error for a view that is wrong at a line, with the remedy added.
func stale(line int, cause string, args ...any) error {
	return schema.Faults{{Line: line, Message: fmt.Sprintf(cause, args...) + "; run `stateward render`"}}
}
