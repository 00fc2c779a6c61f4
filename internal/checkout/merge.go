package checkout

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// An Unmerged is a file that git could not merge.
type Unmerged struct {
	Path               string
	Base, Ours, Theirs string // the ids of its versions; empty where there is none
}

// Unmerged returns the files with conflicts, sorted by path.
func (c *Checkout) Unmerged(ctx context.Context) ([]Unmerged, error) {
	out, err := c.git(ctx, "ls-files", "-z", "--unmerged")
	var files []Unmerged
	for _, record := range records(out) {
		info, name, _ := strings.Cut(record, "\t")
		if len(files) == 0 || files[len(files)-1].Path != name {
			files = append(files, Unmerged{Path: name})
		}
		f, fields := &files[len(files)-1], strings.Fields(info) // mode, id, stage
		*map[string]*string{"1": &f.Base, "2": &f.Ours, "3": &f.Theirs}[fields[2]] = fields[1]
	}
	return files, err
}

// Versions returns a file's content in the base, ours and theirs. It is nil where there is none.
func (c *Checkout) Versions(ctx context.Context, f Unmerged) (versions [3][]byte, err error) {
	for i, id := range []string{f.Base, f.Ours, f.Theirs} {
		if id != "" && err == nil {
			var blob object
			blob, err = c.read(ctx, id)
			versions[i] = blob.data
		}
	}
	return versions, err
}

// Stage adds files to the index, which marks them as resolved.
func (c *Checkout) Stage(ctx context.Context, paths ...string) error {
	_, err := c.git(ctx, append([]string{"--literal-pathspecs", "add", "--force", "--"}, paths...)...)
	return err
}

// Operation returns the git command that waits for --continue, or "".
func (c *Checkout) Operation(ctx context.Context) string {
	dir, err := c.git(ctx, "rev-parse", "--absolute-git-dir")
	for _, sign := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if _, missing := os.Stat(filepath.Join(strings.TrimSpace(string(dir)), sign[0])); err == nil && missing == nil {
			return sign[1]
		}
	}
	return ""
}

// Configure gives a setting of git a value in this clone, unless it has one, and reports whether it did.
func (c *Checkout) Configure(ctx context.Context, key, value string) (bool, error) {
	_, err := c.git(ctx, "config", "--get", key)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		return false, err
	}
	_, err = c.git(ctx, "config", "--local", key, value)
	return err == nil, err
}

// CommonDir returns the directory that git keeps for the clone and all its work trees.
func (c *Checkout) CommonDir(ctx context.Context) (string, error) {
	dir, err := c.git(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	return strings.TrimSpace(string(dir)), err
}
