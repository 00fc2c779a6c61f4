package command

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/stateward/stateward/internal/lazyregexp"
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

// A comment is the lines of a comment's own words that may be meant as commands.
type comment struct {
	// commands are the lines of ordinary text that start with a slash, without that slash and without HTML comments.
	commands []string

	// visible are all the lines that are not plainly quoted or hidden. Only a hint can come of them.
	visible []visibleLine

	// samples are the lines of code in a comment that also has other text. They are more likely shown than meant.
	samples []visibleLine
}

// readComment finds the lines of a comment's body that may be meant as commands.
func readComment(body string) comment {
	if !strings.ContainsAny(body, slashes+"@") && !withoutSlash.MatchString(body) {
		return comment{}
	}
	source := lineEnds.Replace(body)
	r := &reader{source: []byte(source), fenced: map[int]bool{}}
	if tooComplex(r.source) {
		return comment{}
	}
	document := markdown.Parse(text.NewReader(r.source))
	r.block(document)

	var c comment
	own := findOwnWords(source, r.fenced)
	runs := make(map[int]bool)
	for _, line := range r.lines {
		if line.start < own.surelyUntil {
			c.commands = append(c.commands, line.text)
			runs[r.startOfLine(line.start)] = true
		}
	}
	for _, line := range r.visible {
		line.isCommand = runs[line.start]
		line.mayBeQuoted = line.start >= own.surelyUntil
		switch {
		case line.start >= own.possiblyUntil:
		case line.isCode && document.ChildCount() > 1:
			c.samples = append(c.samples, line)
		default:
			c.visible = append(c.visible, line)
		}
	}
	return c
}

// deepNesting matches the markers of hundreds of quotations or lists, one inside the other.
var deepNesting = lazyregexp.New(`^(?:[ \t]*(?:>|(?:[-+*]|[0-9]+[.)])[ \t])){250}`)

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

// A visibleLine is a whole line of a comment, with its Markdown.
type visibleLine struct {
	start        int // its offset in the comment
	text         string
	openElements int // how many elements that quote or hide text are open around it

	isCommand   bool // it is also one of the comment's commands
	isCode      bool // it is in a block of code
	mayBeQuoted bool // it comes after what may be the start of a quoted e-mail
}

// A reader walks a comment's Markdown in order.
type reader struct {
	source  []byte
	lines   []slashLine
	visible []visibleLine
	fenced  map[int]bool // the offsets at which lines of fenced code start

	// An HTML element or comment can quote or hide Markdown in later blocks, so these carry over between blocks.
	openElements int  // how many elements that quote or hide text are open
	inComment    bool // whether an HTML comment is open
}

// block collects the slash lines of a block and of the blocks inside it.
func (r *reader) block(n ast.Node) {
	switch n := n.(type) {
	case *ast.Blockquote: // Nothing in a quotation is a command.
		r.unmarkedLines(n)
	case *ast.CodeBlock:
		r.code(n)
	case *ast.FencedCodeBlock:
		for i := range n.Lines().Len() {
			r.fenced[n.Lines().At(i).Start] = true
		}
		r.code(n)
	case *ast.HTMLBlock:
		for _, line := range n.Lines().Sliced(0, n.Lines().Len()) {
			r.addVisible(line.Start, false)
			r.html(line.Value(r.source))
		}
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

// addVisible records the line that holds an offset, unless it is in an HTML comment.
func (r *reader) addVisible(offset int, isCode bool) {
	if r.inComment {
		return
	}
	start := r.startOfLine(offset)
	line := visibleLine{start: start, text: r.lineFrom(start, nil), openElements: r.openElements, isCode: isCode}
	if line.text != "" {
		r.visible = append(r.visible, line)
	}
}

func (r *reader) startOfLine(offset int) int { return bytes.LastIndexByte(r.source[:offset], '\n') + 1 }

// code records the lines of a block of code.
func (r *reader) code(block ast.Node) {
	for i := range block.Lines().Len() {
		r.addVisible(block.Lines().At(i).Start, true)
	}
}

// unmarkedLines records the lines of a quotation that have no ">". Markdown counts
// a line directly under a quotation as a part of it, which its writer seldom means.
func (r *reader) unmarkedLines(n ast.Node) {
	if n.Kind() != ast.KindParagraph && n.Kind() != ast.KindTextBlock {
		for child := n.FirstChild(); child != nil; child = child.NextSibling() {
			r.unmarkedLines(child)
		}
		return
	}
	for i := range n.Lines().Len() {
		if start := n.Lines().At(i).Start; r.startsLine(start) {
			r.addVisible(start, false)
		}
	}
}

// inlines collects the slash lines of a paragraph. The slash must be in plain
// text, and so not inside a code span, a link or a tag.
func (r *reader) inlines(block ast.Node) {
	var starts []int
	var comments []text.Segment
	if block.Lines().Len() > 0 {
		r.addVisible(block.Lines().At(0).Start, false)
	}
	for n := block.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.Text:
			hidden := r.openElements > 0 || r.inComment
			if !hidden && r.startsLine(n.Segment.Start) && n.Segment.Len() > 0 {
				starts = append(starts, n.Segment.Start)
			}
			if n.SoftLineBreak() || n.HardLineBreak() {
				r.addLineAfter(n.Segment.Stop)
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

// addLineAfter records the line after the one that holds an offset, if there is one.
func (r *reader) addLineAfter(offset int) {
	if i := bytes.IndexByte(r.source[offset:], '\n'); i >= 0 {
		r.addVisible(offset+i+1, false)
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
var htmlToken = lazyregexp.New(`(?i)<!---?>|<!--|-->|` +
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
			r.closeElement()
		default:
			r.openElements++
		}
	}
}

// closeElement ends the innermost element, and forgets the lines in it, which are now known to be quoted or hidden.
// The lines in an element that is never closed stay, since prose may only have named it.
func (r *reader) closeElement() {
	r.openElements = max(0, r.openElements-1)
	for len(r.visible) > 0 && r.visible[len(r.visible)-1].openElements > r.openElements {
		r.visible = r.visible[:len(r.visible)-1]
	}
}
