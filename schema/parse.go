package schema

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// The limits of a document, which bound the work on one that is hostile.
const (
	maxDepth    = 100     // how deep objects and arrays may be nested
	maxChildren = 20_000  // the values in one object or array
	maxValues   = 250_000 // the values in the whole document
)

// Parse reads one JSON value, which may have 250,000 values in all and 20,000
// in one array or object, nested 100 deep. Its error is a [Faults].
// The Document keeps data, which the caller must not change afterwards.
func Parse(data []byte) (*Document, error) {
	p := &parser{data: data, dec: jsontext.NewDecoder(bytes.NewBuffer(data)), line: 1}
	if err := p.checkEncoding(); err != nil {
		return nil, err
	}
	root, err := p.value()
	if err != nil {
		return nil, p.explain(err)
	}
	end := int(p.dec.InputOffset())
	if rest := bytes.TrimLeft(data[end:], " \t\r\n"); len(rest) > 0 {
		return nil, p.explain(p.fault(len(data)-len(rest), "there is more text after the JSON value; remove it"))
	}
	return &Document{data: data, root: root}, nil
}

type parser struct {
	data []byte
	dec  *jsontext.Decoder

	counted int // the lines before this offset are counted
	line    int // the line at that offset
	values  int // how many values have been read
}

// token reads the next token, and advances the line count past it.
func (p *parser) token() (jsontext.Token, error) {
	token, err := p.dec.ReadToken()
	end := int(p.dec.InputOffset())
	p.line += bytes.Count(p.data[p.counted:end], []byte("\n"))
	p.counted = end
	return token, err
}

func (p *parser) value() (*node, error) {
	token, err := p.token()
	if err != nil {
		return nil, err
	}
	n := &node{kind: token.Kind(), line: p.line}
	switch n.kind {
	case '{', '[':
		return n, p.children(n)
	case '"':
		n.scalar = token.String()
	case 't', 'f':
		n.scalar = token.Bool()
	case '0':
		if n.scalar, err = strconv.ParseFloat(token.String(), 64); err != nil {
			return nil, p.fault(p.counted, "this number is too large; write a smaller one")
		}
	}
	return n, nil
}

// children reads the rest of an object or array, its closing bracket included.
func (p *parser) children(parent *node) error {
	if p.dec.StackDepth() > maxDepth {
		return p.fault(p.counted, "values are nested more than %d deep; flatten them", maxDepth)
	}
	for p.dec.PeekKind() != '}' && p.dec.PeekKind() != ']' {
		p.values++
		if p.values > maxValues || len(parent.children) == maxChildren {
			return p.fault(p.counted, "there are too many values; keep to %d in one array or object, and to %d in all",
				maxChildren, maxValues)
		}
		key, line := "", 0
		if parent.kind == '{' {
			token, err := p.token()
			if err != nil {
				return err
			}
			key, line = token.String(), p.line
		}
		child, err := p.value()
		if err != nil {
			return err
		}
		if parent.kind == '{' {
			child.key, child.line = key, line
		}
		parent.children = append(parent.children, child)
	}
	_, err := p.token()
	return err
}

// checkEncoding refuses a file that is not UTF-8, and recognises some files that are not JSON at all.
func (p *parser) checkEncoding() error {
	has := func(prefix string) bool { return bytes.HasPrefix(p.data, []byte(prefix)) }
	switch {
	case has("\xef\xbb\xbf"):
		return p.fault(0, "the file starts with a byte order mark (BOM); save it as UTF-8 without BOM")
	case has("\xff\xfe"), has("\xfe\xff"), has("{\x00"), has("\x00{"):
		return p.fault(0, "the file is UTF-16 or UTF-32; save it as UTF-8 without BOM")
	case has("```"):
		return p.fault(0, "the file starts with a Markdown code fence; remove it and its partner")
	case has("version https://git-lfs"):
		return p.fault(0, "the file is a Git LFS pointer; store it in git itself")
	case len(bytes.TrimSpace(p.data)) == 0:
		return p.fault(0, "the file is empty; restore it from git")
	case utf8.Valid(p.data):
		return nil
	}
	for offset := 0; ; {
		r, size := utf8.DecodeRune(p.data[offset:])
		if r == utf8.RuneError && size <= 1 {
			return p.fault(offset, "byte %#x is not valid UTF-8; save the file as UTF-8", p.data[offset])
		}
		offset += size
	}
}

var conflictMarker = regexp.MustCompile(`(?m)^(<{7}|={7}|>{7})`)

// explain turns an error of the decoder into a fault that names the cause.
func (p *parser) explain(err error) error {
	if at := conflictMarker.FindIndex(p.data); at != nil {
		return p.fault(at[0], "the file has git conflict markers; resolve the conflict and remove them")
	}
	var syntax *jsontext.SyntacticError
	if !errors.As(err, &syntax) {
		return err
	}
	offset := int(syntax.ByteOffset)
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return p.fault(offset, "the key %q is repeated in one object; keep one of them", syntax.JSONPointer.LastToken())
	case errors.Is(err, io.ErrUnexpectedEOF):
		return p.fault(len(p.data)-1, "invalid JSON: the file ends in the middle of a value; restore the missing part")
	}
	return p.fault(offset, "invalid JSON: %v; %s", syntax.Err, syntaxRemedy(p.data[min(offset, len(p.data)):]))
}

var trailingComma = regexp.MustCompile(`^,\s*[}\]]`)

// syntaxRemedy recognises the usual mistakes by the text at which parsing stopped.
func syntaxRemedy(rest []byte) string {
	switch {
	case trailingComma.Match(rest):
		return "remove the trailing comma"
	case bytes.HasPrefix(rest, []byte("/")), bytes.HasPrefix(rest, []byte("#")):
		return "JSON has no comments, so remove this one"
	}
	return "correct the syntax on this line or just before it"
}

func (p *parser) fault(offset int, format string, args ...any) error {
	line := 1 + bytes.Count(p.data[:min(offset, len(p.data))], []byte("\n"))
	return Faults{{Line: line, Message: fmt.Sprintf(format, args...)}}
}
