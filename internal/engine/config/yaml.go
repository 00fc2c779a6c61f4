package config

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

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
		switch err := dec.Decode(&doc); {
		case errors.Is(err, io.EOF) && w.out == nil:
			return []byte("{}"), nil
		case errors.Is(err, io.EOF):
			return w.out, nil
		case err != nil:
			return nil, syntaxFault(data, err)
		case isNull(doc.Content[0]):
		case w.out != nil:
			return nil, fault(doc.Line, "a second YAML document starts here; remove the --- and keep one")
		default:
			if err := w.write(doc.Content[0]); err != nil {
				return nil, err
			}
		}
	}
}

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
		return w.writeAll('{', '}', 2, n.Content)
	case n.Kind == yaml.SequenceNode:
		return w.writeAll('[', ']', 1, n.Content)
	case n.ShortTag() == "!!bool" && jsontext.Value(strings.ToLower(n.Value)).IsValid():
		w.out = append(w.out, strings.ToLower(n.Value)...)
	default: // a number stays text, since a branch may look like one
		w.out, err = jsontext.AppendQuote(w.out, n.Value)
	}
	return err
}

// writeAll writes groups of nodes: elements, or keys with their values.
// A group with no value, as is left when it is commented out, is left out.
func (w *jsonWriter) writeAll(begin, end byte, groupSize int, nodes []*yaml.Node) error {
	w.out = append(w.out, begin)
	for separator := ""; len(nodes) > 0; nodes = nodes[groupSize:] {
		if isNull(nodes[groupSize-1]) {
			continue
		}
		if groupSize == 2 {
			if nodes[0].Kind != yaml.ScalarNode {
				return fault(nodes[0].Line, "this key is not a plain name; write the name of a setting")
			}
			nodes[0].Tag = "!!str" // even if it is spelt true
		}
		for _, n := range nodes[:groupSize] {
			w.out = append(w.out, separator...)
			if err := w.write(n); err != nil {
				return err
			}
			separator = ":"
		}
		separator = ","
	}
	w.out = append(w.out, end)
	return nil
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

var (
	syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line ([0-9]+): )?(.*)`)

	// slips are the usual causes of a syntax error, which the parser does not name.
	slips = []struct {
		pattern *regexp.Regexp
		message string
	}{
		{regexp.MustCompile(`(?m)^(<{7}|={7}|>{7})`), "the file has git conflict markers; resolve the conflict and remove them"},
		{regexp.MustCompile(`(?m)^[^#"'\n]*[-:,\[] *@`), "a YAML value cannot start with @; write the name without it"},
		{regexp.MustCompile("(?m)^```"), "this is a Markdown code fence; remove it and its partner"},
		{regexp.MustCompile(`(?m)^[^#"'\n]*\x{a0}`), "this line has a no-break space; replace it with a plain one"},
		{regexp.MustCompile(`(?m)^ *\t`), "YAML is indented with spaces; replace the tab"},
	}
)

func syntaxFault(data []byte, err error) error {
	for _, slip := range slips {
		if at := slip.pattern.FindIndex(data); at != nil {
			return fault(1+bytes.Count(data[:at[0]], []byte("\n")), slip.message)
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
