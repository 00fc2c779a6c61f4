package command

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// markdown is a parser that does not recognise emphasis. Emphasis never hides a command, and
// the stars of two globs on different lines must not turn a command between them into emphasis.
var markdown = parser.NewParser(
	parser.WithBlockParsers(parser.DefaultBlockParsers()...),
	parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 100),
		util.Prioritized(parser.NewLinkParser(), 200),
		util.Prioritized(parser.NewRawHTMLParser(), 300),
	),
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// slashLines returns the lines of ordinary text that start with a slash,
// without that slash and without HTML comments.
func slashLines(body string) []string {
	if !strings.Contains(body, "/") {
		return nil
	}
	r := &reader{source: []byte(lineEnds.Replace(body)), fenced: map[int]bool{}}
	if tooComplex(r.source) {
		return nil
	}
	r.block(markdown.Parse(text.NewReader(r.source)))
	if len(r.lines) == 0 {
		return nil
	}
	var lines []string
	end := endOfOwnWords(r.source, r.fenced)
	for _, l := range r.lines {
		if l.start < end {
			lines = append(lines, l.text)
		}
	}
	return lines
}

// deepNesting matches the markers of hundreds of quotations or lists, one inside the other.
var deepNesting = regexp.MustCompile(`^(?:[ \t]*(?:>|(?:[-+*]|[0-9]+[.)])[ \t])){250}`)

// tooComplex reports whether a line nests hundreds of blocks or starts
// hundreds of links. Nobody writes that, and anybody could post it to keep the
// parser busy for seconds, so such a comment holds no commands.
func tooComplex(source []byte) bool {
	const most = 250
	for line := range bytes.Lines(source) {
		if len(line) >= most && (bytes.Count(line, []byte("](")) >= most || deepNesting.Match(line)) {
			return true
		}
	}
	return false
}

// A slashLine is a line that may be a command.
type slashLine struct {
	start int // its offset in the comment
	text  string
}

// A reader walks a comment's Markdown in order.
type reader struct {
	source []byte
	lines  []slashLine
	fenced map[int]bool // the offsets at which lines of fenced code start

	// An HTML element or comment can quote or hide Markdown in later blocks, so these carry over between blocks.
	openElements int  // how many elements that quote or hide text are open
	inComment    bool // whether an HTML comment is open
}

// block collects the slash lines of a block and of the blocks inside it.
func (r *reader) block(n ast.Node) {
	switch n := n.(type) {
	case *ast.Blockquote: // Nothing in a quotation is a command.
	case *ast.FencedCodeBlock:
		for i := range n.Lines().Len() {
			r.fenced[n.Lines().At(i).Start] = true
		}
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

// inlines collects the slash lines of a paragraph. The slash must be in plain
// text, and so not inside a code span, a link or a tag.
func (r *reader) inlines(block ast.Node) {
	var starts []int
	var comments []text.Segment
	for n := block.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.Text:
			hidden := r.openElements > 0 || r.inComment
			if !hidden && r.startsLine(n.Segment.Start) && n.Segment.Len() > 0 {
				starts = append(starts, n.Segment.Start)
			}
		case *ast.RawHTML:
			tag := n.Segments.Value(r.source)
			r.html(tag)
			if bytes.HasPrefix(tag, []byte("<!--")) {
				comments = append(comments, n.Segments.Sliced(0, n.Segments.Len())...)
			}
		}
	}
	for _, start := range starts {
		for len(comments) > 0 && comments[0].Start < start {
			comments = comments[1:]
		}
		if line, ok := strings.CutPrefix(r.lineFrom(start, comments), "/"); ok {
			r.lines = append(r.lines, slashLine{start, line})
		}
	}
}

// startsLine reports whether only spaces and tabs come before an offset on its line.
func (r *reader) startsLine(offset int) bool {
	before := bytes.TrimRight(r.source[:offset], " \t")
	return len(before) == 0 || before[len(before)-1] == '\n'
}

// lineFrom returns the line that starts at an offset. It removes the given HTML comments, none of which
// may start before the offset, and zero-width spaces. Every other kind of space becomes a plain one.
func (r *reader) lineFrom(start int, comments []text.Segment) string {
	whole, _, _ := bytes.Cut(r.source[start:], []byte("\n"))
	end := start + len(whole)
	var line []byte
	for ; len(comments) > 0 && comments[0].Start < end; comments = comments[1:] {
		line = append(line, r.source[start:comments[0].Start]...)
		start = min(comments[0].Stop, end)
	}
	line = append(line, r.source[start:end]...)
	return strings.TrimSpace(strings.Map(plainSpace, string(line)))
}

// plainSpace is a mapping for [strings.Map] that drops zero-width spaces and makes other spaces plain.
func plainSpace(r rune) rune {
	switch {
	case r == '\u200b' || r == '\ufeff':
		return -1
	case unicode.IsSpace(r):
		return ' '
	}
	return r
}

// htmlToken matches the start or end of an HTML comment, or of an element that quotes or hides text.
var htmlToken = regexp.MustCompile(`(?i)<!---?>|<!--|-->|` +
	`</?(?:blockquote|q|pre|code|tt|kbd|samp|details|template|del|s|strike)(?:[\s>]|$)`)

// html records the comments and elements that a piece of HTML opens and closes.
func (r *reader) html(fragment []byte) {
	for _, token := range htmlToken.FindAll(fragment, -1) {
		switch {
		case bytes.HasSuffix(token, []byte("-->")):
			r.inComment = false
		case r.inComment: // Tags inside a comment mean nothing.
		case string(token) == "<!--":
			r.inComment = true
		case token[1] == '/':
			r.openElements = max(0, r.openElements-1)
		default:
			r.openElements++
		}
	}
}
