package render

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// autoLinked matches a run of characters that GitHub would turn into a
// notification or a link: a mention, an e-mail address, a reference to an
// issue, or a URL. No escape prevents that, but a code span does. The run
// holds none of the characters that a code span cannot protect.
var autoLinked = regexp.MustCompile(`(?i)` + codeSpanSafe + `*(?:@[\pL\pN_.-]|#[0-9]|gh-[0-9]|://|www\.)` + codeSpanSafe + `*`)

// codeSpanSafe matches a character that can be part of such a run.
const codeSpanSafe = "[^ `|<>\\\\()\\[\\]\"]"

// listMarker matches the start of a line that would begin a list, a heading or a rule.
var listMarker = regexp.MustCompile(`^(?:[-+=#]|[0-9]+[.)](?: |$))`)

// headingEnd matches the end of a line that a heading would drop.
var headingEnd = regexp.MustCompile(` (#+)$`)

// Text returns Markdown that shows s as plain text on one line, in a heading,
// a paragraph, a list item or a table cell. Whatever s holds, the result
// mentions nobody, links to nothing, and has no HTML and no formatting.
func Text(s string) string {
	s = oneLine(s)
	var b strings.Builder
	done := 0
	for _, run := range findAutoLinked(s) {
		start, end := run[0], run[1]
		b.WriteString(escape(s[done:start]))
		b.WriteString("`" + s[start:end] + "`")
		done = end
	}
	b.WriteString(escape(s[done:]))

	text := b.String()
	if strings.HasSuffix(text, "#") {
		text = headingEnd.ReplaceAllString(text, ` \$1`)
	}
	if marker := strings.TrimSpace(listMarker.FindString(text)); marker != "" {
		last := len(marker) - 1
		return text[:last] + `\` + text[last:]
	}
	return text
}

// findAutoLinked returns the start and end of each match of autoLinked.
// That search is slow, so a quick test first rules out most texts.
func findAutoLinked(s string) [][]int {
	lower := strings.ToLower(s)
	mayMatch := strings.ContainsAny(s, "@#") || strings.Contains(s, "://") ||
		strings.Contains(lower, "gh-") || strings.Contains(lower, "www.")
	if !mayMatch {
		return nil
	}
	return autoLinked.FindAllStringIndex(s, -1)
}

// Code is like [Text], but shows s as code where that is safe.
func Code(s string) string {
	s = oneLine(s)
	if s == "" || strings.ContainsAny(s, "`|<") || strings.HasSuffix(s, `\`) {
		return Text(s)
	}
	return "`" + s + "`"
}

// escape keeps the characters of s from being read as HTML or as inline Markdown.
func escape(s string) string {
	runes := []rune(s)
	wordAt := func(i int) bool {
		return 0 <= i && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var b strings.Builder
	for i, r := range runes {
		switch {
		case r == '<':
			b.WriteString("&lt;")
		case r == '>':
			b.WriteString("&gt;")
		case r == '&' && i+1 < len(runes) && runes[i+1] != ' ':
			b.WriteString("&amp;")
		case r == '_' && wordAt(i-1) && wordAt(i+1):
			b.WriteRune(r) // Inside a word, an underscore is never emphasis.
		case strings.ContainsRune("\\`*_[]|~$", r):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// oneLine collapses white space, and spells out the characters that would
// hide text or change its direction.
func oneLine(s string) string {
	var b strings.Builder
	for _, r := range strings.Join(strings.Fields(s), " ") {
		if invisible(r) {
			fmt.Fprintf(&b, "U+%04X", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// invisible reports whether r is a control or format character, other than
// the joiners that emoji and some scripts are written with.
func invisible(r rune) bool {
	return (r < ' ' || r > '~') && unicode.In(r, unicode.Cc, unicode.Cf) && !unicode.Is(unicode.Join_Control, r)
}
