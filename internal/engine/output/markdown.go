package output

import (
	"fmt"
	"strings"

	"github.com/stateward/stateward/render"
)

// Bullets returns a Markdown list of as many items as fit in about limit bytes, and
// the number of items shown. If some are left out, a last line says how many.
func Bullets(items []string, limit int) (markdown string, shown int) {
	var b strings.Builder
	for _, item := range items {
		if b.Len()+len(item) > limit {
			fmt.Fprintf(&b, "- and %d more\n", len(items)-shown)
			break
		}
		b.WriteString("- " + item + "\n")
		shown++
	}
	return b.String(), shown
}

// Excerpt is [render.Text] for text that may be too long to show whole.
func Excerpt(text string) string {
	const mostRunes, mostBytes = 1500, 5000 // escapes can make Markdown seven times as long
	runes := []rune(text)
	shown := min(len(runes), mostRunes)
	markdown := render.Text(string(runes[:shown]))
	for len(markdown) > mostBytes {
		shown = shown * 9 / 10
		markdown = render.Text(string(runes[:shown]))
	}
	if shown == len(runes) {
		return markdown
	}
	return markdown + fmt.Sprintf(" **… and %d more characters; read the diff.**", len(runes)-shown)
}

// Excerpts returns the [Excerpt] of each text.
func Excerpts(texts []string) []string {
	excerpts := make([]string, len(texts))
	for i, text := range texts {
		excerpts[i] = Excerpt(text)
	}
	return excerpts
}

// Fence returns text as a code block that the text cannot close early. It breaks up
// the start of any HTML comment, so that the text cannot pass for a receipt.
func Fence(text string) string {
	longest := 2
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "text\n" + strings.ReplaceAll(text, "<!--", "<! --") + "\n" + fence + "\n"
}

// Fold returns a collapsed section that shows only its title until it is opened. The title is HTML.
func Fold(title, markdown string) string {
	return "<details><summary>" + title + "</summary>\n\n" + markdown + "\n</details>\n"
}

// Cut returns the whole lines of markdown that fit in limit bytes, and whether
// any are left out. A code block is kept whole or not at all.
func Cut(markdown string, limit int) (string, bool) {
	if len(markdown) <= limit {
		return markdown, false
	}
	kept, read := 0, 0
	fence := "" // the backticks that opened the current code block, if any
	for line := range strings.Lines(markdown) {
		read += len(line)
		if read > limit {
			break
		}
		afterTicks := strings.TrimLeft(line, "`")
		ticks := line[:len(line)-len(afterTicks)]
		switch {
		case fence == "" && len(ticks) >= 3 && !strings.Contains(afterTicks, "`"):
			fence = ticks
		case fence != "" && len(ticks) >= len(fence):
			fence = ""
		}
		if fence == "" {
			kept = read
		}
	}
	return markdown[:kept], true
}
