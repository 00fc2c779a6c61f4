package runstate

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// A mapping is YAML keys with their values, each on the line that it has in its file.
type mapping struct {
	keys   []string
	values map[string]*yaml.Node
	lines  map[string]int
}

var yamlError = lazyregexp.New(`(?s)^yaml: (?:line ([0-9]+): )?(.*)`)

// frontMatter reads the front matter of a file. Its error is a [schema.Faults].
func frontMatter(text *textfile.Text) (mapping, error) {
	front, _, ok := text.FrontMatter()
	if !ok {
		return mapping{}, textfile.Fault(1, "the file has no front matter; start it with its keys between two lines of ---")
	}
	// An empty line stands for the opening ---, so that the lines keep their numbers.
	return parseMapping(append([]string{""}, front...))
}

func parseMapping(lines []string) (mapping, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(strings.Join(lines, "\n")), &doc); err != nil {
		return mapping{}, syntaxFault(err)
	}
	if len(doc.Content) == 0 {
		return mappingOf(&yaml.Node{Line: 1})
	}
	return mappingOf(doc.Content[0])
}

func syntaxFault(err error) error {
	line, cause := 0, err.Error()
	if match := yamlError.FindStringSubmatch(cause); match != nil {
		line, _ = strconv.Atoi(match[1]) // 0 if the parser names none
		cause = match[2]
	}
	return textfile.Fault(line, "invalid YAML: "+cause+"; correct the syntax on this line or near it")
}

func mappingOf(n *yaml.Node) (mapping, error) {
	m := mapping{values: map[string]*yaml.Node{}, lines: map[string]int{}}
	if n.Kind != yaml.MappingNode {
		return m, textfile.Fault(n.Line, "keys with values belong here; write each as key: value")
	}
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if m.values[key.Value] != nil {
			return m, textfile.Fault(key.Line, fmt.Sprintf("%.40q is also on line %d; keep one", key.Value, m.lines[key.Value]))
		}
		m.keys = append(m.keys, key.Value)
		m.values[key.Value] = n.Content[i+1]
		m.lines[key.Value] = key.Line
	}
	return m, nil
}

// null reports whether a key is absent or null.
func (m mapping) null(key string) bool {
	return m.values[key] == nil || m.values[key].ShortTag() == "!!null"
}

// text returns a plain value as it is written, and "" for any other.
func (m mapping) text(key string) string {
	if m.null(key) || m.values[key].Kind != yaml.ScalarNode {
		return ""
	}
	return strings.TrimSpace(m.values[key].Value)
}

func (m mapping) line(key string) int { return cmp.Or(m.lines[key], 1) }
