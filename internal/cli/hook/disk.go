package hook

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/cli/hook/shell"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format/tasks/list"
)

// disk is the real [shell.Machine].
type disk struct{ getenv func(string) string }

func (d disk) Getenv(name string) string { return d.getenv(name) }

// ReadFile reads only a regular file, since a pipe or a device could keep it waiting.
func (disk) ReadFile(path string) (string, bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > list.MaxSize {
		return "", false
	}
	data, err := os.ReadFile(path)
	return string(data), err == nil
}

func (disk) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }

func (disk) IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// realPath resolves the symbolic links in a path, of which only the start need exist.
func realPath(path string) string {
	if path == "" || path == filepath.Dir(path) {
		return path
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

// A repository is a checkout, with what a call would write in it.
type repository struct {
	*checkout.Checkout
	writes []shell.Write // with paths from the root
}

// Root returns the top of the git repository that holds a path. If none does, it returns the agent's directory.
func Root(path, agentsDir string) string {
	for dir := realPath(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return realPath(agentsDir)
}

func repositoryAround(path, agentsDir string) *repository {
	return &repository{Checkout: &checkout.Checkout{Root: Root(path, agentsDir)}}
}

// add notes a write, unless it is outside the repository or removes all of it.
func (r *repository) add(w shell.Write) {
	folder, isInside := r.Rel(filepath.Dir(w.Path)) // Rel would follow a link that is being removed.
	if !isInside {
		return
	}
	file := path.Join(folder, filepath.Base(w.Path))
	target, staysInside := r.Rel(w.MovesTo)
	if w.MovesTo == "" || !staysInside {
		target = ""
	}
	w.Path, w.MovesTo = file, target
	r.writes = append(r.writes, w)
}

// settings returns the work tree's configuration, which may not be valid.
// The check goes by the default branch's, but asking git for that would slow down every edit.
func (r *repository) settings(ctx context.Context) config.Config {
	return config.Glance(ctx, r.WorkTree(nil))
}

func (r *repository) hasValidSettings(ctx context.Context) bool {
	_, faults, err := config.Load(ctx, r.WorkTree(nil))
	return faults == nil && err == nil
}
