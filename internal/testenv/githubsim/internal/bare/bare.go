// Package bare reads and writes a bare git repository through the git program,
// version 2.38 or later, isolated from the user's configuration and environment.
//
// Starting a process costs more than anything else that the simulator does, so
// all reads share one long-lived "git cat-file", a write of any size is one
// pack, and what follows from object ids alone is remembered. References are
// never remembered, because tests push to the repository with their own git.
//
// What a client can cause, such as a missing object or a lost race, is an
// ordinary result. A failure of git itself means that the machine is broken, and
// panics.
package bare

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// emptyTree is the id of the tree with no entries, which every repository knows.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// config is added to each new repository. GitHub's merges ignore .gitattributes,
// hence the empty attribute tree, and GitHub serves any commit by its id.
const config = `[core]
	fsync = none
[gc]
	auto = 0
[maintenance]
	auto = false
[attr]
	tree = ` + emptyTree + `
[uploadpack]
	allowAnySHA1InWant = true
	allowFilter = true
[user]
	name = Developer
	email = developer@example.com
`

// A Repo is a bare repository. It is not safe for concurrent use.
type Repo struct {
	dir     string
	reader  *reader // started by the first read
	sizes   map[string]int
	trees   map[string][]Entry
	commits map[string]Commit
	answers map[string]string // see query
}

// Init creates an empty repository in dir, whose HEAD names branch.
func Init(dir, branch string) *Repo {
	r := &Repo{
		dir:     dir,
		sizes:   make(map[string]int),
		trees:   make(map[string][]Entry),
		commits: make(map[string]Commit),
		answers: make(map[string]string),
	}
	check(os.MkdirAll(dir, 0o750))
	check(os.WriteFile(filepath.Join(dir, "config"), []byte(config), 0o600))
	r.Git("init", "--bare", "--template=", "--initial-branch="+branch)
	return r
}

// Close ends the process that serves reads.
func (r *Repo) Close() {
	if r.reader != nil {
		r.reader.close()
		r.reader = nil
	}
}

// Git runs git in the repository and returns its standard output.
func (r *Repo) Git(args ...string) string {
	out, err := r.run(nil, args...)
	check(err)
	return out
}

// query is Git for a command whose answer can never change. Status 1, by which
// git says "none" or "conflict", gives an empty answer.
func (r *Repo) query(args ...string) string {
	key := strings.Join(args, "\x00")
	if out, ok := r.answers[key]; ok {
		return out
	}
	out, err := r.run(nil, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		check(err)
	}
	r.answers[key] = out
	return out
}

func (r *Repo) run(stdin []byte, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := r.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout.String(), nil
}

func (r *Repo) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), "git", args...) //nolint:gosec // Clients supply only object ids, checked names, and paths after "--".
	cmd.Dir = r.dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"LC_ALL=C",
		"TZ=UTC",
		"GIT_DIR=" + r.dir,
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_ATTR_NOSYSTEM=1",
		"GIT_NO_REPLACE_OBJECTS=1",
		"GIT_ALLOW_PROTOCOL=file",
	}
	return cmd
}

func check(err error) {
	if err != nil {
		panic(fmt.Errorf("githubsim: %w", err))
	}
}
