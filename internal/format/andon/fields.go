package andon

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// Fields are the keys of a document's front matter, in order. In JSON they are an object.
type Fields []Field

// A Field is one key. Its value is JSON, since the format allows extra keys of any shape.
type Field struct {
	Key   string
	Value jsontext.Value
	Line  int // 0 if it is from no file
}

var (
	integer   = lazyregexp.New(`^-?(0|[1-9][0-9]{0,14})$`)
	nestedKey = lazyregexp.New(`^\s*[^\s"'{\[][^:]*:(\s|$)`)
	listItem  = lazyregexp.New(`^\s*- +(.*)$`)
)

// parseFields reads front matter, which only looks like YAML. Its first line is line 2 of the file.
func parseFields(lines []string) (fields Fields) {
	for i := 0; i < len(lines); i++ {
		key, rest, ok := strings.Cut(lines[i], ":")
		if key = strings.TrimSpace(key); !ok || key == "" || strings.HasPrefix(key, "#") || listItem.MatchString(lines[i]) {
			continue
		}
		line, rest := i+2, strings.TrimSpace(rest)
		if below := indented(lines[i+1:]); isWrapped(below) {
			rest = strings.TrimSpace(rest + " " + textfile.Squeeze(below...))
			i += len(below)
		}
		value, items := parseValue(rest), []jsontext.Value{}
		for ; rest == "" && i+1 < len(lines) && listItem.MatchString(lines[i+1]); i++ {
			items = append(items, parseValue(strings.TrimSpace(listItem.FindStringSubmatch(lines[i+1])[1])))
		}
		if len(items) > 0 {
			value = encode(items)
		}
		fields.put(Field{strings.Clone(key), value, line}) // A part of the text would keep all of it in memory.
	}
	return fields
}

// indented returns the first lines, as far as they are indented.
func indented(lines []string) []string {
	for i, line := range lines {
		if !strings.HasPrefix(line, " ") {
			return lines[:i]
		}
	}
	return lines
}

// isWrapped reports whether the indented lines below a key are its value, which a formatter has wrapped.
func isWrapped(below []string) bool {
	if len(below) == 0 {
		return false
	}
	first := strings.TrimSpace(below[0])
	return first != "" && first[0] != '#' && !listItem.MatchString(first) && !nestedKey.MatchString(first)
}

// parseFlow reads an object or a list that a formatter has turned from JSON into YAML. It returns nil for anything else.
func parseFlow(text string) jsontext.Value {
	var value any // a proposal may have any shape
	if yaml.Unmarshal([]byte(text), &value) != nil {
		return nil
	}
	data, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		return nil
	}
	return data
}

func parseValue(text string) jsontext.Value {
	switch lower, n := strings.ToLower(text), len(text); {
	case lower == "true", lower == "false":
		return jsontext.Value(lower)
	case text == "", text == "~", lower == "null", lower == "none":
		return jsontext.Value("null")
	case strings.HasPrefix(text, "[["): // a link
	case integer.MatchString(text), strings.ContainsAny(text[:1], `"[{`) && jsontext.Value(text).IsValid():
		return jsontext.Value(text)
	case n > 1 && text[0] == '"' && text[n-1] == '"':
		return encode(text[1 : n-1])
	case n > 1 && text[0] == '\'' && text[n-1] == '\'':
		return encode(strings.ReplaceAll(text[1:n-1], "''", "'"))
	case text[0] == '{' && text[n-1] == '}', strings.HasPrefix(text, "[ ") && text[n-1] == ']':
		if value := parseFlow(text); value != nil {
			return value
		}
	case text[0] == '[' && text[n-1] == ']':
		items := []jsontext.Value{}
		for item := range strings.SplitSeq(text[1:n-1], ",") {
			if item = strings.TrimSpace(item); strings.HasPrefix(item, "[") { // only JSON nests
				items = append(items, encode(item))
			} else if item != "" {
				items = append(items, parseValue(item))
			}
		}
		return encode(items)
	}
	return encode(text)
}

func encode(v any) jsontext.Value {
	data, _ := json.Marshal(v, jsontext.AllowInvalidUTF8(true)) // strings, numbers and lists of JSON always can be
	return data
}

// UnmarshalJSONFrom reads an object, keeping the order of its keys.
func (fs *Fields) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if token, err := dec.ReadToken(); err != nil || token.Kind() != '{' {
		return errors.Join(errors.New("this is no JSON object"), err)
	}
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		key := token.String()
		value, err := dec.ReadValue()
		if err != nil {
			return err
		}
		fs.put(Field{Key: key, Value: bytes.Clone(value)})
	}
	_, err := dec.ReadToken()
	return err
}

// MarshalJSON writes an object.
func (fs Fields) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(fs))
	for i, f := range fs {
		members[i] = slices.Concat(encode(f.Key), []byte(":"), f.Value)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

func (fs *Fields) put(f Field) {
	if i := slices.IndexFunc(*fs, func(old Field) bool { return old.Key == f.Key }); i >= 0 {
		(*fs)[i] = f
	} else {
		*fs = append(*fs, f)
	}
}

func (fs *Fields) set(key string, value any) { fs.put(Field{Key: key, Value: encode(value)}) }

func (fs Fields) get(key string) Field {
	if i := slices.IndexFunc(fs, func(f Field) bool { return f.Key == key }); i >= 0 {
		return fs[i]
	}
	return Field{Key: key, Value: jsontext.Value("null")}
}

// has reports whether a key has a value, which neither null nor the empty string is.
func (fs Fields) has(key string) bool { return fs.Text(key) != "" }

// Text returns a string, or the JSON of any other value. That of null is empty.
func (fs Fields) Text(key string) (text string) {
	if value := fs.get(key).Value; json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

func (fs Fields) number(key string) int {
	n, _ := strconv.Atoi(fs.Text(key)) // 0 for anything else
	return n
}

func (fs Fields) isTrue(key string) bool { return strings.EqualFold(fs.Text(key), "true") }

// list returns the texts in a list. A single value counts as a list of one.
func (fs Fields) list(key string) (texts []string) {
	var values []jsontext.Value
	if json.Unmarshal(fs.get(key).Value, &values) != nil {
		return []string{fs.Text(key)}
	}
	for _, v := range values {
		texts = append(texts, Fields{{Value: v}}.Text(""))
	}
	return texts
}

// lines returns the front matter that reads back as the fields.
func (fs Fields) lines() (lines []string) {
	for _, f := range fs {
		var items []jsontext.Value
		if json.Unmarshal(f.Value, &items) != nil || len(items) == 0 {
			lines = append(lines, f.Key+": "+spell(f.Value, `:#[]{}"`))
			continue
		}
		lines = append(lines, f.Key+":")
		for _, item := range items {
			lines = append(lines, "  - "+spell(item, `#[]{}"`))
		}
	}
	return lines
}

// spell writes a value bare if it is plain text without any of some characters, and else as JSON.
func spell(value jsontext.Value, special string) string {
	value = value.Clone()
	_ = value.Compact() // it is valid
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	isPlain := !strings.ContainsAny(text, special) && !strings.ContainsFunc(text, unicode.IsControl) && text == strings.TrimSpace(text)
	if isPlain && bytes.Equal(parseValue(text), encode(text)) {
		return text
	}
	return string(value)
}
