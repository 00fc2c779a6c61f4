package setup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/engine/command"
)

// These characters can stand directly before the slash of a command, or of a line that gets a hint.
// The first group has every kind of space, so no command that would run is missed.
const (
	spaces = " \n\r\t\v\f\u0085\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a" +
		"\u2028\u2029\u202f\u205f\u3000\u200b\ufeff"
	markup     = "`*_>\"'“”„‘«"
	invisibles = "\u00ad\u061c\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069"
)

// commandTests returns the lines of an expression that is true if a comment may hold a command.
//
// GitHub's expressions have no patterns, so it lists each way in which a slash can start a word. That leaves out
// links and paths such as src/main.go. It names no command after a slash, because a misspelt name gets a hint too,
// and because setup never rewrites a workflow, which must therefore work with the commands of later versions.
func commandTests() []string {
	const body, testsPerLine = "github.event.comment.body", 2

	// A mention and the characters that get typed in place of a slash count anywhere.
	wanted := []string{"@" + command.Prefix, `\`, "／", "⁄", "∕"}
	for _, before := range markup + spaces + invisibles {
		wanted = append(wanted, string(before)+"/")
	}
	tests := []string{"startsWith(" + body + ", '/')"}
	for _, answer := range []string{command.Confirm.Name, command.Reject.Name} { // These get a hint even without a slash.
		tests = append(tests, fmt.Sprintf("|| startsWith(%s, %s)", body, literal(answer)))
	}
	for _, text := range wanted {
		tests = append(tests, fmt.Sprintf("|| contains(%s, %s)", body, literal(text)))
	}
	var lines []string
	for some := range slices.Chunk(tests, testsPerLine) {
		lines = append(lines, strings.Join(some, " "))
	}
	return lines
}

// literal returns a text as an expression. Its strings have no escapes, so a character that cannot be seen is written as JSON.
func literal(text string) string {
	first := []rune(text)[0]
	if first != ' ' && strings.ContainsRune(spaces+invisibles, first) {
		return fmt.Sprintf(`fromJSON('"\u%04x%s"')`, first, strings.TrimPrefix(text, string(first)))
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
