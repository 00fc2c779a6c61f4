package textfile

import (
	"strings"
	"testing"
)

func TestInsertKeepsEveryOtherByte(t *testing.T) {
	for text, want := range map[string]string{
		"a":                 "a\nnew\n",
		"\ufeffa\r\nb\nc\r": "\ufeffa\r\nnew\r\nb\nc\r",
	} {
		parsed, err := Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if parsed.Insert(1, "new"); string(parsed.Bytes()) != want {
			t.Errorf("%q became %q, want %q", text, parsed.Bytes(), want)
		}
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{"\xff\xfea\x00": "UTF-16", "a\ncaf\xe9": "line 2", "a\n\n<<<<<<< HEAD\n": "conflict markers"} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestProseLooksPastFences(t *testing.T) {
	text, err := Parse([]byte("a\n````\n```\n<<<<<<< b\n````\n```c```\n~~~\nd"))
	if err != nil {
		t.Fatal(err)
	}
	if got := Squeeze(text.Prose()...); got != "a ```c```" {
		t.Errorf("the prose is %q", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("\ufeff---\r\na: b\r---\n```\n")
	f.Fuzz(func(t *testing.T, data string) {
		if text, err := Parse([]byte(data)); err == nil && string(text.Bytes()) != data {
			t.Errorf("%q became %q", data, text.Bytes())
		}
	})
}
