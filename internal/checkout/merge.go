package checkout

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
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
		file := &files[len(files)-1]
		fields := strings.Fields(info) // the mode, the id, and git's number for the side
		id, side := fields[1], fields[2]
		switch side {
		case "1":
			file.Base = id
		case "2":
			file.Ours = id
		case "3":
			file.Theirs = id
		}
	}
	return files, err
}

// Versions are the contents of an unmerged file. A version that does not exist is nil.
type Versions struct {
	Base, Ours, Theirs []byte
}

// Versions reads the three versions of an unmerged file.
func (c *Checkout) Versions(ctx context.Context, f Unmerged) (Versions, error) {
	base, err := c.readVersion(ctx, f.Base)
	if err != nil {
		return Versions{}, err
	}
	ours, err := c.readVersion(ctx, f.Ours)
	if err != nil {
		return Versions{}, err
	}
	theirs, err := c.readVersion(ctx, f.Theirs)
	if err != nil {
		return Versions{}, err
	}
	return Versions{Base: base, Ours: ours, Theirs: theirs}, nil
}

// readVersion returns the content of a blob, or nil if id is empty.
func (c *Checkout) readVersion(ctx context.Context, id string) ([]byte, error) {
	if id == "" {
		return nil, nil
	}
	blob, err := c.read(ctx, id)
	if err != nil {
		return nil, err
	}
	return blob.data, nil
}

// Resolve is like [Checkout.Update], but also adds the edited files to the index, which marks them as resolved.
// For that reason it may write outside a sparse checkout. It returns the paths of the files.
func (c *Checkout) Resolve(
	ctx context.Context, edit func(context.Context, contract.Snapshot) ([]contract.Edit, error),
) (paths []string, _ error) {
	err := c.writeLocked(func() ([]contract.Edit, error) {
		edits, err := edit(ctx, c.WorkTree(nil))
		for _, e := range edits {
			paths = append(paths, e.Path)
		}
		return edits, err
	})
	if err != nil || paths == nil {
		return nil, err
	}
	_, err = c.git(ctx, slices.Concat([]string{"--literal-pathspecs"}, c.addCommand("--force", "--"), paths)...)
	return paths, err
}

// operationFiles lists the files that git keeps in its directory while a command is interrupted.
// The first that exists names the command.
var operationFiles = []struct{ file, command string }{
	{"rebase-merge", "rebase"},
	{"rebase-apply/applying", "am"},
	{"rebase-apply", "rebase"},
	{"MERGE_HEAD", "merge"},
	{"CHERRY_PICK_HEAD", "cherry-pick"},
	{"REVERT_HEAD", "revert"},
}

// Operation returns the git command that waits for --continue, or "".
func (c *Checkout) Operation(ctx context.Context) string {
	gitDir := c.gitDir(ctx)
	if gitDir == "" {
		return ""
	}
	for _, operation := range operationFiles {
		if _, err := os.Stat(filepath.Join(gitDir, operation.file)); err == nil {
			return operation.command
		}
	}
	return ""
}

// gitDir returns the directory that git keeps for this work tree, or "".
func (c *Checkout) gitDir(ctx context.Context) string {
	out, _ := c.git(ctx, "rev-parse", "--absolute-git-dir") // A failure leaves the output empty.
	return strings.TrimSpace(string(out))
}

// Configure sets a git setting in this clone, unless it has a value already. It reports whether it set it.
func (c *Checkout) Configure(ctx context.Context, key, value string) (bool, error) {
	_, err := c.git(ctx, "config", "--get", key)
	exit, failed := errors.AsType[*exec.ExitError](err)
	unset := failed && exit.ExitCode() == 1
	if !unset {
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
