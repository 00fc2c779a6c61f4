package output

import (
	"strings"

	"github.com/stateward/stateward/render"
)

// How many characters of a text are shown before the rest is folded. A phone shows about 45 on a line.
const (
	headingRunes   = 90
	paragraphRunes = 180
)

// splitText divides a text after about n characters, between two words if it can.
// A text that is only a little longer stays whole, since a fold takes a line too.
func splitText(text string, n int) (start, rest string) {
	text = strings.Join(strings.Fields(text), " ")
	runes := []rune(text)
	if len(runes) <= n*3/2 {
		return text, ""
	}
	start = string(runes[:n])
	if space := strings.LastIndexByte(start, ' '); space > len(start)/2 {
		start = start[:space]
	}
	return start, strings.TrimSpace(text[len(start):])
}

// foldedRest returns what ends a line after the start of a text: a fold with the rest, if there is any.
func foldedRest(rest string) string {
	if rest == "" {
		return "\n"
	}
	return " …\n\n" + Fold("Read on", "… "+render.Text(rest)+"\n")
}

// paragraph returns the whole of a plain text as Markdown. Most of a long one is folded.
func paragraph(text string) string {
	start, rest := splitText(text, paragraphRunes)
	return render.Text(start) + foldedRest(rest)
}

// heading returns the first line of an entry: a name, which may be empty, and a plain text in bold.
func heading(name, text string) string {
	start, rest := splitText(text, headingRunes)
	line := "**" + render.Text(start) + "**" + foldedRest(rest)
	if name == "" {
		return line
	}
	return render.Code(name) + " " + line
}

// quote returns Markdown as a block quote.
func quote(markdown string) string {
	var b strings.Builder
	for line := range strings.Lines(markdown) {
		b.WriteString(strings.TrimSpace("> "+line) + "\n")
	}
	return b.String()
}
