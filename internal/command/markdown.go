package command

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// mailTrailer matches the line at which the writer's own part of an e-mail
// ends: a signature's delimiter, or the header of a message that is quoted
// without quotation marks.
var mailTrailer = regexp.MustCompile(`(?mi)^(?:-- ?|-+ ?(?:original|forwarded) message ?-+ *|_{20,} *|on .*(?:\n.*)?[0-9@].*wrote: *|\**(?:from|von|de) ?:.*\n\**(?:sent|date|to|gesendet|envoyé|enviado)\b.*)$`)

// slashLines returns the lines of ordinary text that start with a slash,
// without that slash and without HTML comments.
func slashLines(body string) []string {
	if !strings.Contains(body, "/") {
		return nil
	}
	r := &reader{source: []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(body))}
	r.block(goldmark.DefaultParser().Parse(text.NewReader(r.source)))
	return r.lines
}

// A reader walks a comment's Markdown in order.
type reader struct {
	source []byte
	lines  []string

	// HTML can also quote or hide Markdown that comes blocks later.
	open    int  // how many such elements are open
	comment bool // an HTML comment is open
}

func (r *reader) block(n ast.Node) {
	switch n := n.(type) {
	case *ast.Blockquote:
	case *ast.HTMLBlock:
		r.html(n.Lines().Value(r.source))
		if n.HasClosure() {
			r.html(n.ClosureLine.Value(r.source))
		}
	case *ast.Paragraph, *ast.TextBlock, *ast.Heading: // a line above "---" is a heading
		r.inlines(n)
	default:
		for child := n.FirstChild(); child != nil; child = child.NextSibling() {
			r.block(child)
		}
	}
}

// inlines takes each line that starts with text of the block itself, and so
// not inside a code span, a link, emphasis or a tag.
func (r *reader) inlines(block ast.Node) {
	var starts []int
	var comments []text.Segment
	for n := block.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.Text:
			if r.open == 0 && !r.comment && r.startsLine(n.Segment.Start) && n.Segment.Len() > 0 {
				starts = append(starts, n.Segment.Start)
			}
		case *ast.RawHTML:
			tag := n.Segments.Value(r.source)
			if r.html(tag); bytes.HasPrefix(tag, []byte("<!--")) {
				comments = append(comments, n.Segments.Sliced(0, n.Segments.Len())...)
			}
		}
	}
	for _, start := range starts {
		if line, ok := strings.CutPrefix(r.lineFrom(start, comments), "/"); ok && !mailTrailer.Match(r.source[:start]) {
			r.lines = append(r.lines, line)
		}
	}
}

func (r *reader) startsLine(offset int) bool {
	before := bytes.TrimRight(r.source[:offset], " \t")
	return len(before) == 0 || before[len(before)-1] == '\n'
}

// lineFrom returns the line that starts at an offset, without the comments
// and with every kind of space made a plain one.
func (r *reader) lineFrom(start int, comments []text.Segment) string {
	line, _, _ := bytes.Cut(r.source[start:], []byte("\n"))
	line = slices.Clone(line)
	for _, c := range slices.Backward(comments) {
		if from := c.Start - start; 0 <= from && from < len(line) {
			line = slices.Delete(line, from, min(c.Stop-start, len(line)))
		}
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == '\u200b' || r == '\ufeff':
			return -1
		case unicode.IsSpace(r):
			return ' '
		}
		return r
	}, string(line)))
}

var htmlToken = regexp.MustCompile(`(?i)<!--|-->|</?(?:blockquote|q|pre|code|tt|kbd|samp|details|template|script|style|textarea|del|s|strike)(?:[\s>]|$)`)

// html follows what a piece of HTML opens and closes.
func (r *reader) html(fragment []byte) {
	for _, token := range htmlToken.FindAll(fragment, -1) {
		switch {
		case string(token) == "-->":
			r.comment = false
		case r.comment:
		case string(token) == "<!--":
			r.comment = true
		case token[1] == '/':
			r.open = max(0, r.open-1)
		default:
			r.open++
		}
	}
}
