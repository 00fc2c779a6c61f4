package command

import (
	"bytes"
	"regexp"
)

// mailTrailer matches a line at which the writer's own part of an e-mail may end.
var mailTrailer = regexp.MustCompile(`(?mi)^(?:` +
	`-- ?|` + // a signature's delimiter
	`-+ ?(?:original|forwarded) message ?-+ *|_{20,} *|` +
	`\**(?:from|von|de) ?:.*\n\**(?:sent|date|to|gesendet|envoyé|enviado)\b.*|` +
	`(on .*[0-9@].*(?:\n.*)?wrote: *)` + // an attribution, which may be wrapped
	`)$`)

// endOfOwnWords returns the offset at which a comment sent by e-mail goes on
// to a signature, or to an earlier message that has no quotation marks.
// Fenced holds the offsets of the lines of code, which end nothing.
func endOfOwnWords(source []byte, fenced map[int]bool) int {
	for _, m := range mailTrailer.FindAllSubmatchIndex(source, -1) {
		// A message with quotation marks is a block quote, and the answer may be below it.
		marked := m[2] >= 0 && bytes.HasPrefix(bytes.TrimLeft(source[m[1]:], " \n"), []byte(">"))
		if !marked && !fenced[m[0]] {
			return m[0]
		}
	}
	return len(source)
}
