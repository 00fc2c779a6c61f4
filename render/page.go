package render

import (
	"cmp"
	"fmt"
	"strings"
)

// A page is Markdown being written. Its methods take Markdown, not plain text.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// block starts a heading or a paragraph.
func (p *page) block(format string, args ...any) {
	if p.Len() > 0 {
		p.WriteString("\n")
	}
	p.line(format, args...)
}

// table writes a table, or the paragraph ifEmpty if it has no rows.
func (p *page) table(ifEmpty string, header []string, rows [][]string) {
	if len(rows) == 0 {
		p.block("%s", ifEmpty)
		return
	}
	p.block("| %s |", strings.Join(header, " | "))
	p.line("|%s", strings.Repeat(" --- |", len(header)))
	for _, row := range rows {
		for _, cell := range row {
			p.WriteString("| " + cmp.Or(cell, "-") + " ")
		}
		p.line("|")
	}
}
