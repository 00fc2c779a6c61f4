package githubsim

import (
	"cmp"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/bare"
)

// RepoOptions describes a new repository. The zero value is a public one whose
// default branch is main. Anybody can read a public repository, so only a private
// one tests a token's read permissions.
type RepoOptions struct {
	DefaultBranch string
	Private       bool
}

// A Repo is a repository. Its exported fields never change.
type Repo struct {
	ID            int64
	Owner         string
	Name          string
	FullName      string // OWNER/NAME
	DefaultBranch string
	Private       bool
	Dir           string // the bare repository, a remote for any git

	server     *Server
	git        *bare.Repo
	owner      *User
	parent     *Repo // of a fork
	created    time.Time
	roles      map[*User]string
	protection map[string]Protection // by full reference
	properties map[string][]string
	threads    []*Thread // by number, from 1
	checkRuns  []*CheckRun
	suites     []*checkSuite
	runs       []*WorkflowRun
	replica    *replica // nil unless reads lag

	requirements   map[string]Requirements // by branch
	issuesDisabled bool
	workflowPulls  bool // GITHUB_TOKEN may open pull requests
}

// AddRepo creates the empty repository OWNER/NAME. The owner is an organization
// unless a user already has that login.
func (s *Server) AddRepo(fullName string, opts RepoOptions) *Repo {
	defer s.lock()()
	owner, name, _ := strings.Cut(fullName, "/")
	if !filepath.IsLocal(owner) || name == "" || strings.Contains(name, "/") {
		misuse("%q is not OWNER/NAME", fullName)
	}
	return s.addRepo(s.account(owner, organization), name, opts)
}

func (s *Server) addRepo(owner *User, name string, opts RepoOptions) *Repo {
	r := &Repo{
		ID:            s.nextID(),
		Owner:         owner.Login,
		Name:          name,
		FullName:      owner.Login + "/" + name,
		DefaultBranch: cmp.Or(opts.DefaultBranch, "main"),
		Private:       opts.Private,
		Dir:           filepath.Join(s.dir, owner.Login, name+".git"),
		server:        s,
		owner:         owner,
		created:       s.Now(),
		roles:         make(map[*User]string),
		protection:    make(map[string]Protection),
	}
	key := strings.ToLower(r.FullName)
	if s.repos[key] != nil {
		misuse("%s exists already", r.FullName)
	}
	r.git = bare.Init(r.Dir, r.DefaultBranch)
	s.repos[key] = r
	return r
}

// Fork copies the repository's branches and tags to login's account.
func (r *Repo) Fork(login string) *Repo {
	defer r.server.lock()()
	fork := r.server.addRepo(r.server.user(login), r.Name, RepoOptions{r.DefaultBranch, r.Private})
	fork.parent = r
	fork.git.Fetch(r.git, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")
	return fork
}

// Files maps paths to their new contents. In place of a content it may hold
// [Delete] or the result of [Symlink], [Executable] or [Submodule].
type Files map[string]string

// special starts a value of [Files] that is not a plain file. A mode, a colon
// and the content follow.
const special = "\x00githubsim:"

// Delete is the value for [Files] that removes a file or a whole directory.
const Delete = special + ":"

// Symlink returns a value for [Files] that is a symbolic link to target.
func Symlink(target string) string { return special + bare.ModeSymlink + ":" + target }

// Executable returns a value for [Files] that is an executable file.
func Executable(content string) string { return special + bare.ModeExecutable + ":" + content }

// Submodule returns a value for [Files] that is a submodule at the commit sha.
func Submodule(sha string) string { return special + bare.ModeSubmodule + ":" + sha }

// edits adds the files' contents to b and returns the edits to a tree.
func (files Files) edits(b *bare.Batch) []bare.Entry {
	return each(slices.Sorted(maps.Keys(files)), func(path string) bare.Entry {
		mode, content := bare.ModeFile, files[path]
		if rest, ok := strings.CutPrefix(content, special); ok {
			mode, content, _ = strings.Cut(rest, ":")
		}
		switch mode {
		case "":
			return bare.Entry{Path: path}
		case bare.ModeSubmodule:
			if !bare.IsSHA(content) {
				misuse("submodule %s needs a full SHA, not %q", path, content)
			}
			return bare.Entry{Path: path, Mode: mode, SHA: content}
		}
		return bare.Entry{Path: path, Mode: mode, SHA: b.Blob([]byte(content))}
	})
}

// developer is the account that makes the commits and pushes of the set-up.
const developer = "developer"

// Commit pushes one commit that changes files to a branch, protected or not, and
// returns its SHA. A new branch starts from the default branch, if that exists.
func (r *Repo) Commit(branch, message string, files Files) string {
	defer r.server.lock()()
	for _, start := range []string{branch, r.DefaultBranch} {
		if tip, ok := r.tip(start); ok {
			return r.commit(branch, message, files, tip)
		}
	}
	return r.commit(branch, message, files)
}

// Orphan points a branch at a new commit that has no parent, and returns its SHA.
func (r *Repo) Orphan(branch, message string, files Files) string {
	defer r.server.lock()()
	return r.commit(branch, message, files)
}

func (r *Repo) commit(branch, message string, files Files, parents ...string) string {
	var base string
	if len(parents) > 0 {
		base = r.git.Commit(parents[0]).Tree
	}
	b := r.git.NewBatch()
	tree := must(b.Tree(base, files.edits(b)))
	who := r.server.ident(r.server.user(developer))
	sha := b.Commit(bare.Commit{Tree: tree, Parents: parents, Author: who, Committer: who, Message: message})
	b.Flush()
	r.push(branch, sha)
	return sha
}

// Branch creates a branch at the revision from.
func (r *Repo) Branch(name, from string) {
	defer r.server.lock()()
	if _, exists := r.tip(name); exists {
		misuse("%s already has a branch %s", r.FullName, name)
	}
	r.push(name, r.head(from))
}

// ForcePush points a branch at the revision rev.
func (r *Repo) ForcePush(branch, rev string) {
	defer r.server.lock()()
	r.push(branch, r.head(rev))
}

// DeleteBranch deletes a branch, which closes the pull requests that need it.
func (r *Repo) DeleteBranch(name string) {
	defer r.server.lock()()
	r.git.Git("update-ref", "-d", branchRef(name), r.head(branchRef(name)))
}

func (r *Repo) push(branch, sha string) {
	r.git.SetRef(branchRef(branch), sha)
	r.server.followPushes()
}

// Head returns the SHA of the commit that rev names, in git's revision syntax.
func (r *Repo) Head(rev string) string {
	defer r.server.lock()()
	return r.head(rev)
}

func (r *Repo) head(rev string) string {
	obj, ok := r.git.Lookup(rev + "^{commit}")
	if !ok {
		misuse("%s has no commit %q", r.FullName, rev)
	}
	return obj.SHA
}

// tip returns the newest commit of a branch, if the branch exists.
func (r *Repo) tip(branch string) (string, bool) {
	obj, ok := r.git.Ref(branchRef(branch))
	return obj.SHA, ok
}

func branchRef(branch string) string { return "refs/heads/" + branch }

// File returns the content of the file at path in the revision rev, or the target
// if it is a symbolic link, and whether there is such a file.
func (r *Repo) File(rev, path string) (string, bool) {
	defer r.server.lock()()
	e, ok := r.git.Find(r.git.Commit(r.head(rev)).Tree, path)
	if !ok || e.Type() != "blob" {
		return "", false
	}
	return string(r.git.Read(e.SHA)), true
}

// Git runs git in the bare repository and returns its output without the final
// newline.
func (r *Repo) Git(args ...string) string {
	defer r.server.lock()()
	return strings.TrimSuffix(r.git.Git(args...), "\n")
}

func findRepo(c *call) *reply {
	c.repo = c.repos[strings.ToLower(c.params["owner"]+"/"+c.params["repo"])]
	if c.repo == nil || !c.token.sees(c.repo) {
		return notFound()
	}
	return nil
}

func hasCommits(c *call) *reply {
	if c.repo.git.Empty() {
		return failure(http.StatusConflict, "Git Repository is empty.")
	}
	return nil
}

func getRepo(c *call) *reply {
	var parent *repoJSON
	if p := c.repo.parent; p != nil && c.token.sees(p) {
		parent = new(p.json())
	}
	return success(struct {
		repoJSON
		Parent           *repoJSON `json:"parent,omitempty"`
		SubscribersCount int       `json:"subscribers_count"`
		NetworkCount     int       `json:"network_count"`
	}{repoJSON: c.repo.json(), Parent: parent})
}
