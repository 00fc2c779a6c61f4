package list

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/stateward/stateward/internal/lazyregexp"
)

// A node is a value of a JSON or YAML file, with its place.
type node struct {
	kind     nodeKind
	key      string // if it is a member of an object
	text     string // of a scalar; empty for null
	comment  string // at the end of its line, in YAML
	children []*node

	line  int
	value span
	whole span // from its key, if it has one; in YAML, to the end of its last line
}

type nodeKind int

const (
	scalarNode nodeKind = iota
	objectNode
	arrayNode
)

// member returns the member of an object, or nil. The node may be nil.
func (n *node) member(key string) *node {
	if n == nil || n.kind != objectNode {
		return nil
	}
	for _, child := range n.children {
		if child.key == key {
			return child
		}
	}
	return nil
}

// scalar returns the text of a scalar, and "" for anything else. The node may be nil.
func (n *node) scalar() string {
	if n == nil {
		return ""
	}
	return n.text
}

// texts returns every scalar in or below the node that is not empty. The node may be nil.
func (n *node) texts() []string {
	if n == nil {
		return nil
	}
	var all []string
	if n.text != "" {
		all = append(all, n.text)
	}
	for _, child := range n.children {
		all = append(all, child.texts()...)
	}
	return all
}

type jsonParser struct {
	data    []byte
	offset  int // of the text that the decoder is given
	lines   lineStarts
	decoder *jsontext.Decoder
}

var errTooDeep = errors.New("the values are nested over " + strconv.Itoa(maxDepth) + " levels deep")

func parseJSON(data []byte) (*node, *Fault) {
	p := &jsonParser{data: data, offset: textStart(data), lines: findLines(data)}
	p.decoder = jsontext.NewDecoder(bytes.NewReader(data[p.offset:]))
	root, err := p.value(0)
	if err == nil {
		if rest := bytes.TrimLeft(data[p.position():], " \t\r\n"); len(rest) > 0 {
			return nil, faultAt(p.lines.lineOf(len(data)-len(rest)), "there is more text after the end of the JSON; remove it")
		}
		return root, nil
	}
	at := p.position()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		at, err = p.offset+int(syntax.ByteOffset), syntax.Err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, faultAt(p.lines.lineOf(at), "the JSON ends too early; restore the rest of the file")
	}
	return nil, faultAt(p.lines.lineOf(at), "invalid JSON: %v; correct it on this line or near it", err)
}

func (p *jsonParser) position() int { return p.offset + int(p.decoder.InputOffset()) }

// nextStart returns the offset of the next token.
func (p *jsonParser) nextStart() int {
	return len(p.data) - len(bytes.TrimLeft(p.data[p.position():], " \t\r\n,:"))
}

func (p *jsonParser) value(depth int) (*node, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	start := p.nextStart()
	token, err := p.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &node{line: p.lines.lineOf(start)}
	switch token.Kind() {
	case '{':
		n.kind = objectNode
		err = p.children(n, depth)
	case '[':
		n.kind = arrayNode
		err = p.children(n, depth)
	case 'n':
	default:
		n.text = token.String()
	}
	n.value = span{start, p.position()}
	n.whole = n.value
	return n, err
}

// children reads the rest of an object or an array.
func (p *jsonParser) children(parent *node, depth int) error {
	for p.decoder.PeekKind() != '}' && p.decoder.PeekKind() != ']' {
		start, key := p.nextStart(), ""
		if parent.kind == objectNode {
			token, err := p.decoder.ReadToken()
			if err != nil {
				return err
			}
			key = token.String()
		}
		child, err := p.value(depth + 1)
		if err != nil {
			return err
		}
		child.key, child.whole.start = key, start
		parent.children = append(parent.children, child)
	}
	_, err := p.decoder.ReadToken()
	return err
}

type yamlParser struct {
	data  []byte
	lines lineStarts
}

var yamlError = lazyregexp.New(`(?s)^yaml: (?:line ([0-9]+): )?(.*)`)

func parseYAML(data []byte) (*node, *Fault) {
	p := &yamlParser{data: data, lines: findLines(data)}
	decoder := yaml.NewDecoder(bytes.NewReader(data[textStart(data):]))
	var root *node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return &node{line: 1}, nil
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			line, cause := 1, err.Error()
			if match := yamlError.FindStringSubmatch(cause); match != nil {
				line, _ = strconv.Atoi(match[1]) // 0 if the parser names none
				cause = match[2]
			}
			return nil, faultAt(line, "invalid YAML: %s; correct it on this line or near it", cause)
		case document.Content[0].ShortTag() == "!!null":
			continue
		case root != nil:
			return nil, faultAt(document.Line, "a second YAML document starts here; remove the --- and keep one")
		}
		var fault *Fault
		if root, fault = p.convert(document.Content[0], len(p.lines), 0); fault != nil {
			return nil, fault
		}
	}
}

// convert returns the node for a YAML value that ends on the given line at the latest.
func (p *yamlParser) convert(y *yaml.Node, lastLine, depth int) (*node, *Fault) {
	n := &node{line: y.Line, comment: strings.TrimLeft(y.LineComment, "# ")}
	n.whole = span{p.offsetOf(y), p.endOfText(y.Line, lastLine)}
	n.value = n.whole
	step := 1 // from one child to the next in the content
	switch {
	case depth > maxDepth:
		return nil, faultAt(y.Line, "%v; flatten them", errTooDeep)
	case y.Kind == yaml.AliasNode:
		return nil, faultAt(y.Line, "a task list takes no YAML aliases; write the value out")
	case y.Kind == yaml.MappingNode:
		n.kind, step = objectNode, 2
	case y.Kind == yaml.SequenceNode:
		n.kind = arrayNode
	case y.ShortTag() != "!!null":
		n.text = y.Value
		length := len(y.Value)
		if y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
			length += len(`""`)
		}
		n.value.end = min(n.value.start+length, len(p.data)) // exact for a word, which is all that is ever replaced
	}
	seen := map[string]bool{}
	for i := 0; i < len(y.Content); i += step {
		childsLastLine := lastLine
		if i+step < len(y.Content) {
			childsLastLine = y.Content[i+step].Line - 1
		}
		child, fault := p.convert(y.Content[i+step-1], childsLastLine, depth+1)
		if fault != nil {
			return nil, fault
		}
		if key := y.Content[i]; n.kind == objectNode {
			if seen[key.Value] {
				return nil, faultAt(key.Line, "the key %.60q is repeated, so tools disagree on its value; remove one", key.Value)
			}
			seen[key.Value] = true
			child.key, child.line, child.whole.start = key.Value, key.Line, p.offsetOf(key)
		}
		n.children = append(n.children, child)
	}
	return n, nil
}

// offsetOf returns where a value starts. YAML counts columns in characters.
// No edit is made far into a line, so the count stops there, and a file of one long line is read quickly.
func (p *yamlParser) offsetOf(y *yaml.Node) int {
	const farthest = 500
	offset := p.lines[min(y.Line, len(p.lines))-1]
	for range min(y.Column-1, farthest) {
		_, size := utf8.DecodeRune(p.data[offset:])
		offset += size
	}
	return offset
}

// endOfText returns the end of the last of some lines that is neither blank nor a comment.
func (p *yamlParser) endOfText(first, last int) int {
	for n := min(max(first, last), len(p.lines)); ; n-- {
		start, end := p.lines[n-1], len(p.data)
		if n < len(p.lines) {
			end = endOfLineBefore(p.data, p.lines[n])
		}
		line := bytes.TrimLeft(p.data[start:max(start, end)], " \t")
		if n <= first || len(line) > 0 && line[0] != '#' {
			return end
		}
	}
}

// A container is an array or an object that holds tasks.
type container struct {
	*node
	group string // the keys that a * stood for on the way to it
}

// containersAt returns the arrays and objects at a path such as "*.tasks" or "**.stories".
func containersAt(root *node, path string) []container {
	found := []container{{node: root}}
	for key := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		var next []container
		if key == "**" {
			found = withAllBelow(found)
			continue
		}
		for _, c := range found {
			for _, child := range c.children {
				switch {
				case c.kind != objectNode || child.kind == scalarNode:
				case key == "*":
					next = append(next, container{child, shortened(strings.TrimPrefix(c.group+"/"+child.key, "/"))})
				case key == child.key:
					next = append(next, container{child, c.group})
				}
			}
		}
		found = next
	}
	return found
}

// withAllBelow returns some containers and all the arrays and objects inside them, each once.
func withAllBelow(containers []container) []container {
	var all []container
	seen := map[*node]bool{}
	var add func(c container)
	add = func(c container) {
		if c.kind == scalarNode || seen[c.node] {
			return
		}
		all, seen[c.node] = append(all, c), true
		for _, child := range c.children {
			add(container{child, c.group})
		}
	}
	for _, c := range containers {
		add(c)
	}
	return all
}
