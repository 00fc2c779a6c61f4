package textfile

import "strings"

// A Fence follows the fenced code blocks of a Markdown file as its lines are read in order.
// The zero Fence is outside any block.
type Fence struct{ mark string }

// Closer returns the line that would end the block that is open, or "" if none is.
func (f *Fence) Closer() string { return f.mark }

// Read takes the next line, and reports whether it opens or closes a block.
func (f *Fence) Read(line string) (isMark bool) {
	text := strings.TrimLeft(line, " \t")
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return false
	}
	rest := strings.TrimLeft(text, text[:1])
	mark := text[:len(text)-len(rest)]
	switch {
	case f.mark == "" && (mark[0] == '~' || !strings.Contains(rest, "`")):
		f.mark = mark
	case f.mark != "" && strings.HasPrefix(mark, f.mark) && strings.TrimSpace(rest) == "":
		f.mark = ""
	default:
		return false
	}
	return true
}

// Prose returns the lines, with those of fenced code blocks made empty.
func (t *Text) Prose() []string {
	prose := make([]string, len(t.Lines))
	var fence Fence
	for i, line := range t.Lines {
		if isMark := fence.Read(line); !isMark && fence.Closer() == "" {
			prose[i] = line
		}
	}
	return prose
}
