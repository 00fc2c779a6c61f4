package andon

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// commentEnd closes an HTML comment.
const commentEnd = "-->"

// A lineKind says how Markdown shows a line.
type lineKind int

const (
	shown     lineKind = iota // ordinary text
	hidden                    // in a code block or an HTML comment, where no entry counts
	fenceMark                 // the first or last line of a code block
)

// An openBlock is a code block or an HTML comment that has not ended yet. It has no closer if there is none.
type openBlock struct {
	line   int    // where it starts
	closer string // the line that would end it
}

// classifyLines returns the kind of each line, and the block that is still open after the last.
func classifyLines(lines []string) ([]lineKind, openBlock) {
	kinds := make([]lineKind, len(lines))
	var open openBlock
	var fence textfile.Fence
	for i, line := range lines {
		if open.closer == "" && strings.HasPrefix(strings.TrimSpace(line), "<!--") {
			open = openBlock{line: i + 1, closer: commentEnd}
		}
		switch {
		case open.closer == commentEnd:
			kinds[i] = hidden
			if strings.Contains(line, commentEnd) {
				open = openBlock{}
			}
		case fence.Read(line):
			kinds[i], open = fenceMark, openBlock{line: i + 1, closer: fence.Closer()}
		case open.closer != "":
			kinds[i] = hidden
		}
	}
	return kinds, open
}

var (
	// inlineParser knows only emphasis and code spans. Links and HTML stay text, so adding one is a change.
	inlineParser = parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 1), util.Prioritized(parser.NewEmphasisParser(), 2)),
	)
	escaped  = lazyregexp.New(`\\[[:punct:]]|&(?:lt|gt|amp);`)
	entities = map[string]string{"&lt;": "<", "&gt;": ">", "&amp;": "&"}

	// unescapeName removes the escapes that a formatter may add to the name of a gap or a wire.
	unescapeName = strings.NewReplacer(`\_`, "_", `\*`, "*").Replace
)

// plainText returns the words of a paragraph of Markdown, however its escapes and its emphasis are written.
func plainText(markdown string) string {
	const longest = 8 << 10 // beyond this, nested emphasis is slow to parse
	markdown = textfile.Squeeze(markdown)
	if len(markdown) > longest || !strings.ContainsAny(markdown, "\\&*_`") {
		return markdown
	}
	source := []byte(markdown)
	var words, pending strings.Builder // pending is the text whose escapes are not resolved yet
	_ = ast.Walk(inlineParser.Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		piece, isText := node.(*ast.Text)
		switch {
		case !isText:
			words.WriteString(unescape(pending.String()))
			pending.Reset()
		case entering && node.Parent().Kind() == ast.KindCodeSpan:
			words.Write(piece.Segment.Value(source))
		case entering:
			pending.Write(piece.Segment.Value(source))
		}
		return ast.WalkContinue, nil // so the walk has no error
	})
	return words.String()
}

func unescape(markdown string) string {
	return escaped.ReplaceAllStringFunc(markdown, func(escape string) string {
		if escape[0] == '\\' {
			return escape[1:]
		}
		return entities[escape]
	})
}
