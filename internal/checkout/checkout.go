// Package checkout reads and writes a repository on this machine.
//
// History comes from the git program, which alone understands linked work
// trees, partial clones and every object format. A directory that is no git
// repository, or a machine without git, still has a work tree.
//
// A checkout may be rooted below the top of its git repository. Every path
// is then relative to that root, and nothing above it is seen.
package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// A Checkout is a directory of files, usually under git.
// It implements [contract.Repository].
type Checkout struct {
	Root string // absolute, with no symbolic link in it

	env           []string           // more environment variables for git
	sizes         catFile            // answers with an object's id and size
	contents      catFile            // answers with its content too
	commits       map[string]*commit // by id
	defaultBranch *string            // nil until it is asked for
}

// Open returns the checkout rooted at dir. If dir is empty, it is the
// repository that encloses the working directory, or else that directory.
func Open(dir string) (*Checkout, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory", dir)
	}
	if dir == "" {
		root, _ = enclosingRepository(root)
	}
	return &Checkout{Root: root}, nil
}

// Abs returns the absolute form of a path of the checkout.
func (c *Checkout) Abs(name string) string { return filepath.Join(c.Root, filepath.FromSlash(name)) }

// Rel returns the checkout's path for a file on this machine, and whether the file is inside it.
func (c *Checkout) Rel(file string) (string, bool) {
	abs, err := filepath.Abs(file)
	if err != nil {
		return "", false
	}
	if resolved, err := filepath.EvalSymlinks(abs); err == nil {
		abs = resolved
	}
	rel, err := filepath.Rel(c.Root, abs)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// Head returns the commit that is checked out. Its error says why there is
// none: git is missing, this is no repository, or nothing is committed yet.
func (c *Checkout) Head(ctx context.Context) (contract.Snapshot, error) {
	head, err := c.Commit(ctx, "HEAD")
	if errors.Is(err, contract.ErrNoCommit) {
		return nil, errors.New("the repository has no commit yet")
	}
	return head, err
}

// Commit implements [contract.Repository], and takes any revision that git does.
func (c *Checkout) Commit(ctx context.Context, rev string) (contract.Snapshot, error) {
	if strings.ContainsAny(rev, "\r\n") {
		return nil, contract.ErrNoCommit
	}
	found, err := c.describe(ctx, rev+"^{commit}")
	if err != nil {
		return nil, err
	}
	if found[0].id == "" {
		return nil, contract.ErrNoCommit
	}
	return c.snapshotOf(found[0].id), nil
}

// snapshotOf returns the snapshot of a commit. There is only one for each commit, so its caches are shared.
func (c *Checkout) snapshotOf(id string) *commit {
	if c.commits == nil {
		c.commits = make(map[string]*commit)
	}
	if c.commits[id] == nil {
		c.commits[id] = &commit{checkout: c, id: id, dirs: map[string][]contract.Entry{}, diffs: diffCache{}}
	}
	return c.commits[id]
}

// Branch implements [contract.Repository]. It prefers origin's branch to the
// local one, because that is what a pull request will be compared with.
func (c *Checkout) Branch(ctx context.Context, name string) (contract.Snapshot, error) {
	tip, err := c.RemoteBranch(ctx, name)
	if errors.Is(err, contract.ErrNoCommit) {
		return c.Commit(ctx, "refs/heads/"+name)
	}
	return tip, err
}

// RemoteBranch returns the tip of origin's branch as it was last fetched, or [contract.ErrNoCommit].
func (c *Checkout) RemoteBranch(ctx context.Context, name string) (contract.Snapshot, error) {
	return c.Commit(ctx, "refs/remotes/origin/"+name)
}

// MergeBase implements [contract.Repository].
func (c *Checkout) MergeBase(ctx context.Context, a, b contract.Snapshot) (contract.Snapshot, error) {
	args := append([]string{"merge-base", a.Commit()}, c.parentsOf(ctx, b)...)
	out, err := c.git(ctx, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, contract.ErrNoCommit
	}
	if err != nil {
		return nil, err
	}
	return c.snapshotOf(strings.TrimSpace(string(out))), nil
}

// Dirty reports whether anything is uncommitted, untracked files included.
func (c *Checkout) Dirty(ctx context.Context) (bool, error) {
	out, err := c.git(ctx, "status", "--porcelain", "--untracked-files=normal")
	return len(out) > 0, err
}

// Uncommitted reports whether a file differs from the last commit. Outside git, none does.
func (c *Checkout) Uncommitted(ctx context.Context, file string) bool {
	out, _ := c.git(ctx, "--literal-pathspecs", "status", "--porcelain", "--untracked-files=all", "--", file)
	return len(out) > 0
}

// Ignored returns those of some files that git would leave out of a commit.
func (c *Checkout) Ignored(ctx context.Context, files []string) []string {
	cmd := c.command(ctx, "check-ignore", "-z", "--stdin")
	cmd.Stdin = strings.NewReader(strings.Join(files, "\x00"))
	out, _ := cmd.Output() // It also fails if there is none.
	return records(out)
}

// IsShallow implements [contract.Clone].
func (c *Checkout) IsShallow(ctx context.Context) bool {
	out, _ := c.git(ctx, "rev-parse", "--is-shallow-repository") // A failure leaves the output empty.
	return strings.TrimSpace(string(out)) == "true"
}

// Origin returns the address of the remote named origin, or "".
func (c *Checkout) Origin(ctx context.Context) string {
	out, _ := c.git(ctx, "config", "--get", "remote.origin.url") // A failure leaves the output empty.
	return strings.TrimSpace(string(out))
}

// CurrentBranch returns the name of the branch that is checked out, or "".
func (c *Checkout) CurrentBranch(ctx context.Context) string {
	return c.symbolicRef(ctx, "HEAD", "refs/heads/")
}

// DefaultBranch returns origin's default branch or, if the clone does not
// know it, main or master. It returns "" if there is none of these.
func (c *Checkout) DefaultBranch(ctx context.Context) string {
	if c.defaultBranch == nil {
		c.defaultBranch = new(c.findDefaultBranch(ctx))
	}
	return *c.defaultBranch
}

func (c *Checkout) findDefaultBranch(ctx context.Context) string {
	if name := c.symbolicRef(ctx, "refs/remotes/origin/HEAD", "refs/remotes/origin/"); name != "" {
		return name
	}
	for _, name := range []string{"main", "master"} {
		if _, err := c.Branch(ctx, name); err == nil {
			return name
		}
	}
	return ""
}

func (c *Checkout) symbolicRef(ctx context.Context, ref, prefix string) string {
	out, _ := c.git(ctx, "symbolic-ref", "--quiet", ref) // A failure leaves the output empty.
	return strings.TrimPrefix(strings.TrimSpace(string(out)), prefix)
}

func (c *Checkout) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = c.Root
	cmd.Env = append(c.inheritedEnvironment(),
		"GIT_OPTIONAL_LOCKS=0",     // Do not block another git that is running in this clone.
		"GIT_NO_REPLACE_OBJECTS=1", // Ignore `git replace`, as GitHub does.
	)
	cmd.Env = append(cmd.Env, c.env...)
	return cmd
}

func (c *Checkout) git(ctx context.Context, args ...string) ([]byte, error) {
	out, err := c.command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		for args[0] == "-c" { // Settings stand before the subcommand.
			args = args[2:]
		}
		return nil, gitError(args[0], exit.Stderr, err)
	}
	return out, err
}

// gitError returns the error for a git command that failed, with the first line of what it printed.
func gitError(subcommand string, stderr []byte, err error) error {
	cause, _, _ := bytes.Cut(bytes.TrimSpace(stderr), []byte("\n"))
	if bytes.Contains(cause, []byte("not a git repository")) {
		return errors.New("this is not a git repository")
	}
	return fmt.Errorf("git %s: %s (%w)", subcommand, cause, err)
}

// records splits the output of a git command that was given -z.
func records(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}
