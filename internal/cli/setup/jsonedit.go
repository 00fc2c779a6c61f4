package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/stateward/stateward/internal/lazyregexp"
)

const (
	byteOrderMark = "\ufeff"
	jsonSpace     = " \t\r\n"
)

// A jsonDocument is a JSON file to which values can be added without touching the rest.
type jsonDocument struct {
	text string
	root *jsonValue
}

// A jsonValue is where a value is in its document.
type jsonValue struct {
	kind       jsontext.Kind
	start, end int
	members    map[string]*jsonValue // of an object
}

// member returns the value under a key of an object, or nil. The receiver may be nil too.
func (v *jsonValue) member(key string) *jsonValue {
	if v == nil {
		return nil
	}
	return v.members[key]
}

// A jsonFault is what is wrong at a line of a document.
type jsonFault struct {
	line  int
	cause string
}

func (f *jsonFault) Error() string { return fmt.Sprintf("line %d: %s", f.line, f.cause) }

func (d jsonDocument) faultAt(offset int, cause string) error {
	return &jsonFault{line: strings.Count(d.text[:min(offset, len(d.text))], "\n") + 1, cause: cause}
}

// parseJSON reads a document. Its error is a [*jsonFault].
func parseJSON(text string) (jsonDocument, error) {
	d := jsonDocument{text: text}
	source := text
	if rest, ok := strings.CutPrefix(text, byteOrderMark); ok {
		source = strings.Repeat(" ", len(byteOrderMark)) + rest // so that the offsets stay those of the text
	}
	decoder := jsontext.NewDecoder(strings.NewReader(source))
	var err error
	d.root, err = readValue(decoder)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return d, d.faultAt(int(syntax.ByteOffset), "this is not valid JSON: "+syntax.Err.Error())
	}
	if err != nil {
		return d, d.faultAt(len(text), "this is not valid JSON: "+io.ErrUnexpectedEOF.Error())
	}
	if rest := strings.TrimLeft(text[d.root.end:], jsonSpace); rest != "" {
		return d, d.faultAt(len(text)-len(rest), "this is not valid JSON: there is more text after its end")
	}
	return d, nil
}

// readValue reads the next value. It looks only into objects.
func readValue(decoder *jsontext.Decoder) (*jsonValue, error) {
	v := &jsonValue{kind: decoder.PeekKind(), members: map[string]*jsonValue{}}
	if v.kind != '{' {
		text, err := decoder.ReadValue()
		v.end = int(decoder.InputOffset())
		v.start = v.end - len(text)
		return v, err
	}
	if _, err := decoder.ReadToken(); err != nil {
		return nil, err
	}
	v.start = int(decoder.InputOffset()) - 1
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			v.end = int(decoder.InputOffset())
			return v, err
		}
		key := token.String()
		if v.members[key], err = readValue(decoder); err != nil {
			return nil, err
		}
	}
}

var (
	firstIndent = lazyregexp.New(`\n([ \t]+)\S`)
	ownIndent   = lazyregexp.New(`^[ \t]*`)
)

// add returns the text with a value at the end of an array, or under a key at the end of an object.
// The value is laid out as the document is: with its indentation and line ends, or on the line of a container that has only one.
func (d jsonDocument) add(container *jsonValue, key string, value any) string {
	closing := container.end - 1
	before := strings.TrimRight(d.text[:closing], jsonSpace)
	gap, after := d.text[len(before):closing], d.text[closing:]
	isEmpty := len(before) == container.start+1
	comma, label := ",", ""
	if isEmpty {
		comma = ""
	}
	if container.kind == '{' {
		label = strconv.Quote(key) + ": "
	}

	around := d.text[container.start:container.end]
	if isEmpty && container != d.root {
		around = d.text[d.root.start:d.root.end]
	}
	if isOneLine := !strings.Contains(around, "\n"); isOneLine && (!isEmpty || container != d.root) {
		text, _ := json.Marshal(value, jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true)) // Our own types cannot fail.
		return before + strings.Replace(comma, ",", ", ", 1) + label + string(text) + gap + after
	}

	step := "  "
	if m := firstIndent.FindStringSubmatch(d.text); m != nil {
		step = m[1]
	}
	newline := "\n"
	if strings.Contains(d.text, "\r\n") {
		newline = "\r\n"
	}
	outer := ownIndent.FindString(d.text[strings.LastIndex(d.text[:container.start], "\n")+1:])
	text, _ := json.Marshal(value, jsontext.WithIndent(step))
	entry := strings.ReplaceAll("\n"+label+string(text), "\n", newline+outer+step)
	if !strings.Contains(gap, "\n") {
		gap = ""
	}
	return before + comma + entry + cmp.Or(gap, newline+outer) + after
}
