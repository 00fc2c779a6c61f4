package config

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/stateward/stateward/internal/lazyregexp"
	"github.com/stateward/stateward/schema"
)

// yamlToJSON writes a YAML document as JSON with every value on the line
// that it has in the YAML. Whatever is then said about a line of the JSON
// holds for the file.
func yamlToJSON(data []byte) ([]byte, error) {
	dec := yaml.NewDecoder(bytes.NewReader(data))
	w := &jsonWriter{line: 1}
	for {
		var doc yaml.Node
		err := dec.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF) && w.out == nil:
			return []byte("{}"), nil
		case errors.Is(err, io.EOF):
			return w.out, nil
		case err != nil:
			return nil, syntaxFault(data, err)
		case isNull(doc.Content[0]): // an empty document says nothing
		case w.out != nil:
			return nil, fault(doc.Line, "a second YAML document starts here; remove the --- and keep one")
		default:
			if err := w.write(doc.Content[0]); err != nil {
				return nil, err
			}
		}
	}
}

// A jsonWriter writes YAML nodes as JSON, each on the line that it has in the YAML.
type jsonWriter struct {
	out  []byte
	line int
}

func (w *jsonWriter) write(n *yaml.Node) (err error) {
	for ; w.line < n.Line; w.line++ {
		w.out = append(w.out, '\n')
	}
	switch {
	case n.Kind == yaml.AliasNode:
		return fault(n.Line, "the configuration takes no YAML aliases; write the value out")
	case n.Kind == yaml.MappingNode:
		return w.writeMapping(n.Content)
	case n.Kind == yaml.SequenceNode:
		return w.writeSequence(n.Content)
	case n.ShortTag() == "!!bool" && jsontext.Value(strings.ToLower(n.Value)).IsValid():
		w.out = append(w.out, strings.ToLower(n.Value)...)
	default: // a number stays text, since a branch may look like one
		w.out, err = jsontext.AppendQuote(w.out, n.Value)
	}
	return err
}

// writeMapping writes keys and values, which alternate among the nodes.
// It leaves out a key with no value, which is what remains when the value is commented out.
func (w *jsonWriter) writeMapping(nodes []*yaml.Node) error {
	w.out = append(w.out, '{')
	separator := ""
	for pair := range slices.Chunk(nodes, 2) {
		key, value := pair[0], pair[1]
		if isNull(value) {
			continue
		}
		if key.Kind != yaml.ScalarNode {
			return fault(key.Line, "this key is not a plain name; write the name of a setting")
		}
		key.Tag = "!!str" // a key is text, even if it is spelt true
		if err := w.writeAfter(separator, key); err != nil {
			return err
		}
		if err := w.writeAfter(":", value); err != nil {
			return err
		}
		separator = ","
	}
	w.out = append(w.out, '}')
	return nil
}

// writeSequence writes the elements of a list, and leaves out those with no value.
func (w *jsonWriter) writeSequence(elements []*yaml.Node) error {
	w.out = append(w.out, '[')
	separator := ""
	for _, element := range elements {
		if isNull(element) {
			continue
		}
		if err := w.writeAfter(separator, element); err != nil {
			return err
		}
		separator = ","
	}
	w.out = append(w.out, ']')
	return nil
}

func (w *jsonWriter) writeAfter(separator string, n *yaml.Node) error {
	w.out = append(w.out, separator...)
	return w.write(n)
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

var (
	syntaxError = lazyregexp.New(`(?s)^yaml: (?:line ([0-9]+): )?(.*)`)

	// commonMistakes are the usual causes of a syntax error, which the parser does not name.
	commonMistakes = []struct {
		pattern *lazyregexp.Regexp
		message string
	}{
		{lazyregexp.New(`(?m)^(<{7}|={7}|>{7})`), "the file has git conflict markers; resolve the conflict and remove them"},
		{lazyregexp.New(`(?m)^[^#"'\n]*[-:,\[] *@`), "a YAML value cannot start with @; write the name without it"},
		{lazyregexp.New("(?m)^```"), "this is a Markdown code fence; remove it and its partner"},
		{lazyregexp.New(`(?m)^[^#"'\n]*\x{a0}`), "this line has a no-break space; replace it with a plain one"},
		{lazyregexp.New(`(?m)^ *\t`), "YAML is indented with spaces; replace the tab"},
	}
)

func syntaxFault(data []byte, err error) error {
	for _, mistake := range commonMistakes {
		if at := mistake.pattern.FindIndex(data); at != nil {
			return fault(1+bytes.Count(data[:at[0]], []byte("\n")), mistake.message)
		}
	}
	if !utf8.Valid(data) {
		return fault(1, "the file is not UTF-8; save it as UTF-8")
	}
	line, cause := 1, err.Error()
	if m := syntaxError.FindStringSubmatch(cause); m != nil {
		line, _ = strconv.Atoi(m[1]) // 0 if the parser names none
		cause = m[2]
	}
	return fault(line, "invalid YAML: "+cause+"; correct the syntax on this line or near it")
}

func fault(line int, message string) error { return schema.Faults{{Line: line, Message: message}} }
