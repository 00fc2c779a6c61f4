package readiness

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extensionast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"

	"github.com/stateward/stateward/internal/lazyregexp"
)

// A passage is a paragraph, heading, table row, block of HTML or line of code in a Markdown file.
type passage struct {
	line, lastLine int

	source  string // as it is written, on one line; agents read this
	visible string // what a person sees of it once it is rendered, with the targets of its links
	place   string // such as "in a quotation", if that is not ordinary text
}

var (
	htmlComment = lazyregexp.New(`(?s)<!--.*?(?:-->|$)`)
	htmlTag     = lazyregexp.New(`<(/?)([a-zA-Z][a-zA-Z0-9]*)([^<>]*)>`)

	hidingTags = []string{"del", "details", "noscript", "s", "script", "strike", "style", "template", "textarea"}
	hidingAttr = lazyregexp.New(`(?i)\bhidden\b|display\s*:\s*none`)

	// styling is what a formatter may change in a passage.
	styling = strings.NewReplacer("*", "", "_", "", `\`, "")
)

// String returns the passage as it is shown to the owner.
func (p passage) String() string {
	if p.place == "" {
		return p.source
	}
	return "(" + p.place + ") " + p.source
}

// wording is the same for two passages that are only wrapped or formatted differently.
func (p passage) wording() string { return styling.Replace(p.String()) }

// A passageReader collects the passages of one file.
type passageReader struct {
	source   []byte
	passages []passage
	hiddenBy []string // the HTML elements that are open, and hide or strike out their content

	line, counted int // the line at the offset up to which line ends are counted
}

func readPassages(markdown string) []passage {
	r := &passageReader{source: []byte(markdown), line: 1}
	parser := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough)).Parser()
	r.readBlocks(parser.Parse(text.NewReader(r.source)), "")
	return r.passages
}

func (r *passageReader) readBlocks(parent ast.Node, place string) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Blockquote:
			r.readBlocks(node, "in a quotation")
		case *ast.List, *ast.ListItem, *extensionast.Table:
			r.readBlocks(node, place)
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			for _, line := range linesOf(node) {
				r.add([]text.Segment{line}, r.unlessHidden(string(line.Value(r.source))), "in a block of code")
			}
		case *ast.HTMLBlock:
			lines := linesOf(node)
			if node.HasClosure() {
				lines = append(lines, node.ClosureLine)
			}
			r.add(lines, r.readHTML(r.join(lines)), "in HTML")
		case *extensionast.TableHeader, *extensionast.TableRow:
			var cells []text.Segment
			for cell := node.FirstChild(); cell != nil; cell = cell.NextSibling() {
				cells = append(cells, linesOf(cell)...)
			}
			r.add(cells, r.readInline(node), place)
		default:
			r.add(linesOf(node), r.readInline(node), place)
		}
	}
}

func linesOf(node ast.Node) []text.Segment {
	return slices.Clone(node.Lines().Sliced(0, node.Lines().Len()))
}

func (r *passageReader) join(lines []text.Segment) string {
	var b strings.Builder
	for _, line := range lines {
		b.Write(line.Value(r.source))
		b.WriteByte(' ')
	}
	return collapseSpace(b.String())
}

func (r *passageReader) add(lines []text.Segment, visible, place string) {
	if len(lines) == 0 {
		return
	}
	if start := lines[0].Start; start > r.counted {
		r.line += bytes.Count(r.source[r.counted:start], []byte("\n"))
		r.counted = start
	}
	if strings.TrimSpace(visible) == "" {
		place = "hidden"
	}
	lastLine := r.line + bytes.Count(r.source[lines[0].Start:lines[len(lines)-1].Start], []byte("\n"))
	r.passages = append(r.passages, passage{line: r.line, lastLine: lastLine, source: r.join(lines), visible: visible, place: place})
}

// readInline returns the visible text in a node.
func (r *passageReader) readInline(parent ast.Node) string {
	var b strings.Builder
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Image, *extensionast.Strikethrough:
		case *ast.RawHTML:
			r.readHTML(string(node.Segments.Value(r.source)))
		case *ast.Text:
			b.WriteString(r.unlessHidden(string(node.Value(r.source))))
			if node.SoftLineBreak() || node.HardLineBreak() {
				b.WriteByte(' ')
			}
		case *ast.Link:
			if label := r.readInline(node); strings.TrimSpace(label) != "" {
				b.WriteString(" " + label + " " + string(node.Destination) + " ")
			}
		default:
			b.WriteString(" " + r.readInline(node) + " ")
		}
	}
	return b.String()
}

// readHTML returns the visible text in some HTML, and notes the hiding elements that it leaves open.
func (r *passageReader) readHTML(html string) string {
	html = htmlComment.ReplaceAllString(html, " ")
	if strings.HasPrefix(html, "<?") || strings.HasPrefix(html, "<!") {
		return ""
	}
	var b strings.Builder
	done := 0
	for _, at := range htmlTag.FindAllStringSubmatchIndex(html, -1) {
		b.WriteString(r.unlessHidden(html[done:at[0]]) + " ")
		done = at[1]
		closes, name, attributes := at[3] > at[2], strings.ToLower(html[at[4]:at[5]]), html[at[6]:at[7]]
		open := slices.Index(r.hiddenBy, name)
		switch {
		case closes && open >= 0:
			r.hiddenBy = slices.Delete(r.hiddenBy, open, open+1)
		case closes, name == "img":
		case open >= 0, slices.Contains(hidingTags, name), hidingAttr.MatchString(attributes):
			r.hiddenBy = append(r.hiddenBy, name)
		}
	}
	return b.String() + r.unlessHidden(html[done:])
}

func (r *passageReader) unlessHidden(visible string) string {
	if len(r.hiddenBy) > 0 {
		return ""
	}
	return visible
}
