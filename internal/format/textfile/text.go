// Package textfile reads and edits the Markdown files that agents write by hand.
//
// A [Text] is such a file as lines, whatever editor saved it. Editing it
// changes the named lines and no other byte, so a byte order mark and mixed
// line ends survive. The package also finds their front matter, and looks
// past their code fences. [Render] gives a file as a person sees it on a page.
package textfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/schema"
)

const bom = "\ufeff"

// A Text is a file's lines. Line n of the file is Lines[n-1].
type Text struct {
	Lines []string // without their ends

	ends []string
	bom  string
}

// The limits of a text.
const (
	MaxLines       = 200_000
	maxFrontMatter = 64 << 10 // bytes
)

func isConflictMarker(line string) bool {
	return strings.HasPrefix(line, "<<<<<<< ") || strings.HasPrefix(line, ">>>>>>> ")
}

// Parse splits a file into lines. Its error is a [schema.Faults].
func Parse(data []byte) (*Text, error) {
	t := &Text{}
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) || bytes.IndexByte(data, 0) >= 0 {
		return nil, Fault(1, "the file is UTF-16 or not text at all; save it as UTF-8")
	}
	text, marked := strings.CutPrefix(string(data), bom)
	if marked {
		t.bom = bom
	}
	for text != "" {
		line, end := text, ""
		if i := strings.IndexAny(text, "\r\n"); i >= 0 {
			if line, end = text[:i], text[i:i+1]; strings.HasPrefix(text[i:], "\r\n") {
				end = "\r\n"
			}
		}
		if len(t.Lines) == MaxLines {
			return nil, Fault(MaxLines+1, fmt.Sprintf("the file has over %d lines; shorten it", MaxLines))
		}
		if !utf8.ValidString(line) {
			return nil, Fault(len(t.Lines)+1, "this line is not UTF-8; save the file as UTF-8")
		}
		t.Lines, t.ends, text = append(t.Lines, line), append(t.ends, end), text[len(line)+len(end):]
	}
	if i := slices.IndexFunc(t.Prose(), isConflictMarker); i >= 0 {
		return nil, Fault(i+1, "the file has git conflict markers; resolve the conflict and remove them")
	}
	if front, _, _ := t.FrontMatter(); len(strings.Join(front, "\n")) > maxFrontMatter {
		return nil, Fault(1, fmt.Sprintf("the front matter has over %d KiB; move its long texts to the body", maxFrontMatter>>10))
	}
	return t, nil
}

// Read is [Parse] for a file of a snapshot, of at most limit bytes. It also
// returns where the file is. One that is there but not usable is a fault too.
func Read(ctx context.Context, snap contract.Snapshot, name string, limit int64) (string, *Text, error) {
	e, data, err := contract.ReadFile(ctx, snap, name, limit)
	t, err := parseRead(data, err)
	return e.Path, t, err
}

// ReadEntry is [Read] for an entry that is at hand.
func ReadEntry(ctx context.Context, snap contract.Snapshot, e contract.Entry, limit int64) (*Text, error) {
	return parseRead(contract.ReadEntry(ctx, snap, e, limit))
}

func parseRead(data []byte, err error) (*Text, error) {
	switch {
	case contract.IsUnusable(err) && !errors.Is(err, contract.ErrMissing):
		return nil, Fault(1, "the file "+err.Error()+"; put a regular file within the limit in its place")
	case err != nil:
		return nil, err
	}
	return Parse(data)
}

// Fault returns the error for one thing that is wrong on a line.
func Fault(line int, message string) error { return schema.Faults{{Line: line, Message: message}} }

// Bytes returns the file.
func (t *Text) Bytes() []byte {
	data := []byte(t.bom)
	for i, line := range t.Lines {
		data = append(append(data, line...), t.ends[i]...)
	}
	return data
}

// Size returns the length of [Text.Bytes].
func (t *Text) Size() int {
	size := len(t.bom)
	for i, line := range t.Lines {
		size += len(line) + len(t.ends[i])
	}
	return size
}

// Clone returns a copy that can be edited on its own.
func (t *Text) Clone() *Text {
	return &Text{Lines: slices.Clone(t.Lines), ends: slices.Clone(t.ends), bom: t.bom}
}

// Insert puts lines after line n, which may be 0. They end as the file's first line does.
func (t *Text) Insert(n int, lines ...string) {
	end := "\n"
	if len(t.ends) > 0 && t.ends[0] != "" {
		end = t.ends[0]
	}
	if n > 0 && t.ends[n-1] == "" {
		t.ends[n-1] = end
	}
	t.Lines, t.ends = slices.Insert(t.Lines, n, lines...), slices.Insert(t.ends, n, slices.Repeat([]string{end}, len(lines))...)
}

// Delete removes the lines from first to last. It does nothing if last is the line before first.
func (t *Text) Delete(first, last int) {
	t.Lines, t.ends = slices.Delete(t.Lines, first-1, last), slices.Delete(t.ends, first-1, last)
}

// FrontMatter returns the lines between the file's opening --- and the next, and the lines after those.
// The first of them is line 2. It returns false if the file does not start so.
func (t *Text) FrontMatter() (front, body []string, ok bool) {
	isRule := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	if len(t.Lines) == 0 || !isRule(t.Lines[0]) {
		return nil, t.Lines, false
	}
	n := slices.IndexFunc(t.Lines[1:], isRule)
	if n < 0 {
		return nil, t.Lines, false
	}
	return t.Lines[1 : n+1], t.Lines[n+2:], true
}

// Squeeze returns text on one line, with single spaces between its words.
func Squeeze(texts ...string) string {
	return strings.Join(strings.Fields(strings.Join(texts, " ")), " ")
}
