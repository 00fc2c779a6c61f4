package textfile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
)

// A Block is a heading, an item of an outermost list, or any other part of a page that stands on its own.
type Block struct {
	Level  int // of a heading, from 1 to 6; otherwise 0
	IsItem bool

	// Visible is the block's text on one line, with no markup.
	Visible string

	// Text is that text with all that could change how a reader takes it: code, the targets
	// of links, footnotes, comments, strike-through, and any HTML in or around the block.
	// Emphasis, escapes, line breaks and the markers of lists are left out, since formatters change them.
	Text string
}

var markdown = goldmark.New(
	goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.Footnote),
	goldmark.WithRendererOptions(markdownhtml.WithUnsafe()),
)

// Render returns the blocks that a browser shows for some Markdown.
//
// It goes by way of HTML, because a tag or a comment that is left open in one block can hide
// or strike out later ones. It fails if the HTML is nested too deeply, or has too many footnotes.
func Render(source string) ([]Block, error) {
	var rendered bytes.Buffer
	if err := markdown.Convert([]byte(source), &rendered); err != nil {
		return nil, err
	}
	root, err := html.Parse(&rendered)
	if err != nil {
		return nil, err
	}
	p := &page{footnotes: map[string]*html.Node{}, holdsHeading: map[*html.Node]bool{}}
	for n := range root.Descendants() {
		if id := attribute(n, "id"); strings.HasPrefix(id, "fn:") {
			p.footnotes["#"+id] = n
		}
		if headingLevel(n) > 0 {
			for ancestor := range n.Ancestors() {
				p.holdsHeading[ancestor] = true
			}
		}
	}
	p.addBlocks(root, "")
	if p.spelt > maxFootnotes {
		return nil, fmt.Errorf("it refers to footnotes over %d times", maxFootnotes)
	}
	return p.blocks, nil
}

// A page collects the blocks of an HTML document.
type page struct {
	blocks       []Block
	footnotes    map[string]*html.Node // by the target of a link to one
	holdsHeading map[*html.Node]bool
	spelt        int // how many footnotes have been spelt out
}

// maxFootnotes bounds the work on footnotes that refer to one another. Past it, a page cannot be rendered.
const maxFootnotes = 200

// addBlocks adds the blocks in a node. Enclosing is the tags that are open around them.
func (p *page) addBlocks(parent *html.Node, enclosing string) {
	for n := range parent.ChildNodes() {
		switch {
		case isBare(n, "html", "head", "body", "ul", "ol"):
			p.addBlocks(n, enclosing)
		case p.holdsHeading[n] && headingLevel(n) == 0:
			p.addBlocks(n, shorten(enclosing+openingTag(n)))
		default:
			var text strings.Builder
			p.spell(&text, n)
			if strings.TrimSpace(text.String()) != "" {
				p.blocks = append(p.blocks, Block{
					Level: headingLevel(n), IsItem: isBare(n, "li"), Visible: visibleText(n), Text: Squeeze(enclosing, text.String()),
				})
			}
		}
	}
}

// shorten bounds the enclosing tags, which are repeated in every block.
func shorten(tags string) string {
	const most = 200 // bytes
	return strings.ToValidUTF8(tags[:min(most, len(tags))], "")
}

// spell writes a node as [Block.Text] has it.
func (p *page) spell(out *strings.Builder, n *html.Node) {
	var before, after string
	switch {
	case n.Type == html.TextNode:
		before = n.Data
	case n.Type == html.CommentNode:
		before = "<!--" + n.Data + "-->"
	case n.Type != html.ElementNode, isBare(n, "em", "strong", "thead", "tbody"):
	case isBare(n, "p", "br", "hr", "ul", "ol", "li", "table", "tr", "h1", "h2", "h3", "h4", "h5", "h6"):
		before, after = " ", " "
	case isBare(n, "td", "th"):
		after = " | "
	case isBare(n, "blockquote"):
		before = " > "
	case isBare(n, "code"):
		before, after = "`", "`"
	default:
		before, after = openingTag(n), "</"+n.Data+">"
	}
	out.WriteString(before)
	for child := range n.ChildNodes() {
		p.spell(out, child)
	}
	if footnote := p.footnotes[attribute(n, "href")]; footnote != nil {
		p.spelt++
		if p.spelt <= maxFootnotes {
			p.spell(out, footnote)
		}
	}
	out.WriteString(after)
}

func visibleText(n *html.Node) string {
	var text strings.Builder
	if n.Type == html.TextNode {
		text.WriteString(n.Data)
	}
	for descendant := range n.Descendants() {
		if descendant.Type == html.TextNode {
			text.WriteString(descendant.Data)
		}
	}
	return Squeeze(text.String())
}

// isBare reports whether a node is one of some elements, with no attributes but those that only lay it out.
func isBare(n *html.Node, names ...string) bool {
	matters := func(a html.Attribute) bool {
		return a.Key != "start" && a.Key != "align" && (a.Key != "style" || !slices.Contains(alignments, a.Val))
	}
	return n.Type == html.ElementNode && slices.Contains(names, n.Data) && !slices.ContainsFunc(n.Attr, matters)
}

var alignments = []string{"text-align:left", "text-align:center", "text-align:right"}

func headingLevel(n *html.Node) int {
	if n.Type != html.ElementNode {
		return 0
	}
	return slices.Index([]string{"h1", "h2", "h3", "h4", "h5", "h6"}, n.Data) + 1
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func openingTag(n *html.Node) string {
	parts := []string{n.Data}
	for _, a := range n.Attr {
		parts = append(parts, a.Key+`="`+a.Val+`"`)
	}
	return "<" + strings.Join(parts, " ") + ">"
}
