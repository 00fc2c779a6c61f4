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

// endOfOwnWords returns the offset at which the writer's own part of a comment sent by e-mail ends.
// What follows is a signature, or an earlier message that is not marked with ">".
// Fenced holds the offsets of the lines in fenced code, which never count as the end.
func endOfOwnWords(source []byte, fenced map[int]bool) int {
	for _, match := range mailTrailer.FindAllSubmatchIndex(source, -1) {
		start, end := match[0], match[1]
		isAttribution := match[2] >= 0
		// A message marked with ">" is a block quote, which is ignored anyway, and the writer may go on below it.
		startsBlockQuote := isAttribution && bytes.HasPrefix(bytes.TrimLeft(source[end:], " \n"), []byte(">"))
		if !startsBlockQuote && !fenced[start] {
			return start
		}
	}
	return len(source)
}
