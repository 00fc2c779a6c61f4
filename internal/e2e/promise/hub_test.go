package promise

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// A tree holds the content of each file by its path.
type tree map[string]string

func (files tree) paths() []string { return slices.Sorted(maps.Keys(files)) }

// replace replaces the first occurrence of a text in a file, if there is one.
func (files tree) replace(path, old, replacement string) {
	if old != "" && strings.Contains(files[path], old) {
		files[path] = strings.Replace(files[path], old, replacement, 1)
	}
}

func (files tree) rename(from, to string) {
	if content, ok := files[from]; ok {
		delete(files, from)
		files[to] = content
	}
}

func readDir(dir string) tree {
	files := tree{}
	must(fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(data)
		return err
	}))
	return files
}

// must panics if the test's own machinery fails. [play] reports that with the history so far.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// A hub is a simulated GitHub with one repository. It has no clone, since committing in the simulator is quicker.
type hub struct {
	t      *testing.T
	dir    string
	server *githubsim.Server
	repo   *githubsim.Repo
	trees  map[string]tree // by commit
}

func newHub(t *testing.T, dir string, files tree) *hub {
	server := githubsim.New(filepath.Join(dir, "github"), githubsim.Options{})
	repo := server.AddRepo("acme/tidepool", githubsim.RepoOptions{Private: true})
	repo.Grant(testenv.Owner, "admin")
	repo.Grant(testenv.Agent, "write")
	first := repo.Commit("main", "Start", githubsim.Files(files))
	return &hub{t: t, dir: dir, server: server, repo: repo, trees: map[string]tree{first: files}}
}

// files returns a copy of a revision's tree.
func (g *hub) files(rev string) tree {
	commit := g.repo.Head(rev)
	if g.trees[commit] == nil {
		files := tree{}
		for path := range strings.SplitSeq(g.repo.Git("ls-tree", "-r", "--name-only", commit), "\n") {
			if path != "" {
				files[path], _ = g.repo.File(commit, path)
			}
		}
		g.trees[commit] = files
	}
	return maps.Clone(g.trees[commit])
}

// commit makes a branch hold these files.
func (g *hub) commit(branch string, files tree) {
	before, changes := g.files(branch), githubsim.Files{}
	for path, content := range files {
		if old, ok := before[path]; !ok || old != content {
			changes[path] = content
		}
	}
	for path := range before {
		if _, ok := files[path]; !ok {
			changes[path] = githubsim.Delete
		}
	}
	if len(changes) == 0 {
		return
	}
	g.trees[g.repo.Commit(branch, "Work", changes)] = maps.Clone(files)
}

// git runs git in the repository, and returns its output and whether it succeeded.
func (g *hub) git(args ...string) (string, bool) {
	cmd := exec.CommandContext(g.t.Context(), "git", args...)
	cmd.Dir, cmd.Env = g.repo.Dir, testenv.GitEnv()
	out, err := cmd.Output()
	if !errors.As(err, new(*exec.ExitError)) {
		must(err)
	}
	return strings.TrimSpace(string(out)), err == nil
}

// say posts a comment and runs the Action for it. It returns the comment and the text of the reply.
func (g *hub) say(thread *githubsim.Thread, login, text string) (*githubsim.Comment, string) {
	comment := thread.Comment(login, text)
	result := g.action(comment.Event("created"))
	if result.exitCode != 0 {
		panic(fmt.Sprintf("the Action exited with %d for %q:\n%s", result.exitCode, text, result.log))
	}
	if reply := replyTo(thread, comment.ID); reply != nil {
		return comment, reply.Body
	}
	return comment, ""
}

func replyTo(thread *githubsim.Thread, comment int64) *githubsim.Comment {
	for _, c := range thread.Comments() {
		if strings.HasPrefix(c.Body, fmt.Sprintf("<!-- stateward:reply comment=%d ", comment)) {
			return c
		}
	}
	return nil
}

// imitate returns what stateward would commit, and the receipt that it would post, if an owner
// gave a command on these files in the comment with this id. An agent can find that out by running
// stateward on a copy of the repository, and so does this. The tree is nil if the command is refused.
func (g *hub) imitate(files tree, text string, id int64) (result tree, receipt string) {
	dir := filepath.Join(g.dir, "copy")
	defer os.RemoveAll(dir)
	other := newHub(g.t, dir, tree{"README.md": "A copy.\n"})
	defer other.server.Close()
	other.repo.Branch("work", "main")
	other.commit("work", files)
	before := other.repo.Head("work")
	thread := other.repo.OpenPull(testenv.Agent, "main", "work")
	other.server.SetNextCommentID(id)
	_, reply := other.say(thread, testenv.Owner, text)
	if other.repo.Head("work") == before {
		return nil, ""
	}
	receipt, _, _ = strings.Cut(reply, "\n")
	return other.files("work"), receipt
}
