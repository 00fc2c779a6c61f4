package contract_test

import (
	"context"
	"errors"
	"path"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
)

// A tree is a snapshot. A content of "dir" makes a directory, and "-> x" a link to x.
type tree map[string]string

func (tree) Commit() string { return "" }

func (tree) Immutable() bool { return false }

func (tree) Find(context.Context, string) ([]string, error) { return nil, nil }

func (t tree) List(_ context.Context, dir contract.Entry) ([]contract.Entry, error) {
	var entries []contract.Entry
	for name, content := range t {
		e := contract.Entry{Path: name, Kind: contract.File, Size: int64(len(content))}
		if content == "dir" {
			e.Kind = contract.Dir
		} else if strings.HasPrefix(content, "-> ") {
			e.Kind = contract.Symlink
		}
		if path.Dir(name) == path.Clean(dir.Path) {
			entries = append(entries, e)
		}
	}
	contract.SortEntries(entries)
	return entries, nil
}

func (t tree) Read(_ context.Context, e contract.Entry) ([]byte, error) {
	return []byte(strings.TrimPrefix(t[e.Path], "-> ")), nil
}

var files = tree{
	"a": "dir", "a/b": "dir", "a/b/file": "text", "a/near": "-> b/file", "top": "text", ".git": "dir", ".git/config": "text",
	"deep": "-> a/b", "up": "-> ..", "root": "-> /srv", "git": "-> .git", "loop": "-> loop", "dangling": "-> a/new", "detour": "-> absent/../top",
	"full": strings.Repeat("x", 1<<20), "over": strings.Repeat("x", 1<<20+1), "wide": "a\x00",
}

func TestFollow(t *testing.T) {
	for _, tt := range []struct {
		name, want string
		err        error
	}{
		{"./a//b/../b/file", "a/b/file", nil},
		{"deep/file", "a/b/file", nil},
		{"deep/../near", "a/b/file", nil},
		{"deep/new/./file", "a/b/new/file", contract.ErrMissing},
		{"dangling", "a/new", contract.ErrMissing},
		{"top/file", "", contract.ErrNotDir},
		{"top/..", "", contract.ErrNotDir},
		{"detour", "", contract.ErrNotDir},
		{"absent/../up/file", "", contract.ErrNotDir},
		{"loop", "", contract.ErrLoop},
	} {
		if e, err := contract.Follow(t.Context(), files, tt.name); e.Path != tt.want || !errors.Is(err, tt.err) {
			t.Errorf("%s: got %q, %v; want %q, %v", tt.name, e.Path, err, tt.want, tt.err)
		}
	}
}

func TestNoPathLeadsOutside(t *testing.T) {
	for _, name := range []string{
		"..", "a/../../top", "absent/../../top", "/top", `\top`, `C:\top`, "C:/top", `..\top`, "up/top", "root/top",
		".git/config", ".GIT/config", "git/config", "absent/.git/config", `.git\config`,
	} {
		if e, err := contract.Stat(t.Context(), files, name); !errors.Is(err, contract.ErrOutside) {
			t.Errorf("%s: got %q, %v", name, e.Path, err)
		}
	}
}

func TestReading(t *testing.T) {
	const tooLarge = contract.Unusable("has 1048577 bytes, which is over the limit of 1 MiB")
	for name, want := range map[string]struct{ file, text error }{
		"full":   {nil, nil},
		"over":   {tooLarge, tooLarge},
		"a":      {contract.ErrNotFile, contract.ErrNotFile},
		"absent": {contract.ErrMissing, contract.ErrMissing},
		"a/near": {contract.ErrSymlink, nil},
		"wide":   {nil, contract.ErrNotText},
	} {
		if e, data, err := contract.ReadFile(t.Context(), files, name, 1<<20); !errors.Is(err, want.file) || err == nil && string(data) != files[e.Path] {
			t.Errorf("ReadFile(%s): %.10q, %v", name, data, err)
		}
		if e, data, err := contract.ReadText(t.Context(), files, name, 1<<20); !errors.Is(err, want.text) || err == nil && string(data) != files[e.Path] {
			t.Errorf("ReadText(%s): %.10q, %v", name, data, err)
		}
	}
}
