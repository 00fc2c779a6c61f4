package schema_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stateward/stateward/schema"
)

func parse(t *testing.T, text string) *schema.Document {
	t.Helper()
	doc, err := schema.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

var invalid = []struct {
	name, text string
	line       int
	cause      string
}{
	{"repeated key", "{\n\"a\": 1,\n\"a\": 2}", 3, `"a" is repeated`},
	{"repeated key in another spelling", "[{\"a\": 1,\n\"\\u0061\": 2}]", 2, `"a" is repeated`},
	{"NaN", "{\n\"a\": NaN}", 2, "invalid character 'N'"},
	{"infinity", "[\n-Infinity]", 2, "invalid character 'I'"},
	{"huge number", "[\n1e999]", 2, "too large"},
	{"Latin-1", "{\n\n\"a\": \"caf\xe9\"}", 3, "0xe9 is not valid UTF-8"},
	{"lone surrogate", "[\n\"\\ud800 is alone\"]", 2, "surrogate"},
	{"lone surrogate at the end", "[\n\"\\ud800\"]\n", 2, "surrogate"},
	{"BOM", "\ufeff{}", 1, "byte order mark"},
	{"UTF-16 LE", "\xff\xfe{\x00}\x00", 1, "UTF-16"},
	{"UTF-16 BE without BOM", "\x00{\x00}", 1, "UTF-16"},
	{"LFS pointer", "version https://git-lfs.example/spec\n", 1, "LFS"},
	{"empty", " \n", 1, "empty"},
	{"conflict", "{\r\n<<<<<<< ours\r\n\"a\": 1\r\n=======\r\n>>>>>>> theirs\r\n}", 2, "conflict markers"},
	{"code fence", "```json\n{}\n```", 1, "code fence"},
	{"conflict after the value", "{}\n=======\n{}", 2, "conflict markers"},
	{"trailing text", "{}\n\n{}", 3, "more text after"},
	{"trailing comma in an array", "[\n1,\n]", 2, "trailing comma"},
	{"trailing comma in an object", "{\n\"a\": 1,\n}", 2, "trailing comma"},
	{"comment", "{\n// why\n}", 2, "no comments"},
	{"missing comma", "[1\n2]", 2, "invalid JSON"},
	{"wrong bracket", "[\n}", 2, "invalid JSON"},
	{"line break in a string", "[\n\"a\nb\"]", 2, "invalid JSON"},
	{"cut short", "{\n\"a\": [1\n", 2, "ends in the middle"},
	{"too deep", strings.Repeat("[\n", 101) + strings.Repeat("]", 101), 101, "nested more than 100"},
}

func TestParseRefuses(t *testing.T) {
	for _, tt := range invalid {
		_, err := schema.Parse([]byte(tt.text))
		faults, _ := errors.AsType[schema.Faults](err)
		if len(faults) != 1 || faults[0].Line != tt.line || !strings.Contains(faults[0].Message, tt.cause) {
			t.Errorf("%s: got %v, want %q on line %d", tt.name, err, tt.cause, tt.line)
		}
	}
}

func TestLineAndText(t *testing.T) {
	doc := parse(t, "\r\n{\r\n\"a/b\":\r\n[\"x\",\r\n\"\\ud83d\\ude00\"]}")
	for _, tt := range []struct {
		pointer string
		line    int
		text    string
	}{
		{"", 2, ""}, {"/a~1b", 3, ""}, {"/a~1b/0", 4, "x"}, {"/a~1b/1", 5, "😀"},
		{"/a~1b/2", 3, ""}, {"/a~1b/-1", 3, ""}, {"/a~1b/1/deeper", 5, ""}, {"/absent", 2, ""},
	} {
		text, ok := doc.Text(tt.pointer)
		if line := doc.Line(tt.pointer); line != tt.line || text != tt.text || ok != (text != "") {
			t.Errorf("%q: line %d, text %q, %t; want %d, %q", tt.pointer, line, text, ok, tt.line, tt.text)
		}
	}
}

func TestDecodeIntegers(t *testing.T) {
	for text, want := range map[string]int{"2": 2, "2.0": 2, "2e2": 200, "-0": 0} {
		got := -1
		if err := parse(t, text).Decode(&got); err != nil || got != want {
			t.Errorf("%s gives %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"2.5", "1e300", `"2"`} {
		if parse(t, text).Decode(new(int)) == nil {
			t.Errorf("%s passes as an integer", text)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"items": [{"status": "queued"}, 2.0, null], "é": true}`))
	for _, tt := range invalid {
		f.Add([]byte(tt.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := schema.Parse(data)
		if err == nil {
			if !json.Valid(data) {
				t.Fatal("accepted what encoding/json refuses")
			}
			if err = doc.Validate(schema.State); err == nil {
				return
			}
		}
		faults, _ := errors.AsType[schema.Faults](err)
		if len(faults) == 0 || faults[0].Line < 1 || faults[0].Line > 1+strings.Count(string(data), "\n") {
			t.Fatalf("the error %q names no line of the input", err)
		}
	})
}
