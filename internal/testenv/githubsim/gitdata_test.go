package githubsim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/testenv/githubsim"
)

func blobEntry(path string) *github.TreeEntry {
	return &github.TreeEntry{Path: &path, Mode: new("100644"), Type: new("blob")}
}

func (w *world) updateRef(branch, sha string, force bool) error {
	ref := &github.Reference{Ref: new("refs/heads/" + branch), Object: &github.GitObject{SHA: &sha}}
	return failed(w.gh.Git.UpdateRef(w.t.Context(), "acme", "shop", ref, force))
}

func TestWriteACommit(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t), t.Context()
	git := w.gh.Git
	w.repo.Branch("team/topic", "main")

	parent := got(git.GetCommit(ctx, "acme", "shop", got(git.GetRef(ctx, "acme", "shop", "heads/team/topic")).GetObject().GetSHA()))
	inline, uploaded, deleted := blobEntry("state/now.json"), blobEntry("state.bin"), blobEntry("docs/a.md")
	inline.Content = new("{}\n")
	uploaded.SHA = got(git.CreateBlob(ctx, "acme", "shop", &github.Blob{Content: new("AP8="), Encoding: new("base64")})).SHA
	tree := got(git.CreateTree(ctx, "acme", "shop", parent.GetTree().GetSHA(), []*github.TreeEntry{inline, uploaded, deleted}))
	draft := &github.Commit{Message: new("Decide"), Tree: tree, Parents: []*github.Commit{parent}}
	commit := got(git.CreateCommit(ctx, "acme", "shop", draft, nil))
	check(w.updateRef("team/topic", commit.GetSHA(), false))

	equal(t, "files", w.repo.Git("ls-tree", "-r", "-t", "--name-only", "team/topic"), "README.md\nstate.bin\nstate\nstate/now.json")
	content, _ := w.repo.File("team/topic", "state.bin")
	equal(t, "uploaded content", content, "\x00\xff")
	equal(t, "log", w.repo.Git("log", "-1", "--format=%an, %cn: %s", "team/topic"), "github-actions[bot], GitHub: Decide")
	equal(t, "verified", commit.GetVerification().GetVerified(), true)
	equal(t, "account", got(w.gh.Repositories.GetCommit(ctx, "acme", "shop", "team/topic", nil)).GetAuthor().GetLogin(), "github-actions[bot]")

	draft.Author = &github.CommitAuthor{Name: new("Olga"), Email: new("olga@example.com")}
	authored := got(git.CreateCommit(ctx, "acme", "shop", draft, nil))
	equal(t, "verified with an author", authored.GetVerification().GetVerified(), false)
	equal(t, "committer", authored.GetCommitter().GetName(), "Olga")
	w.expect(w.token, fmt.Sprintf(`POST git/commits {"message":"m","tree":%q,"signature":"a\n\nb"}`, tree.GetSHA()),
		201, `"verified":false,"reason":"unknown_key","signature":"a\n\nb"`)

	alone := got(git.CreateTree(ctx, "acme", "shop", "", []*github.TreeEntry{inline}))
	equal(t, "tree without a base", pluck(alone.Entries, (*github.TreeEntry).GetPath), []string{"state"})
	equal(t, "fsck", w.repo.Git("fsck", "--strict", "--no-dangling"), "")
}

func TestUpdateRef(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ours := w.repo.Commit("ours", "Ours", files{"a": "1"})
	theirs := w.repo.Commit("theirs", "Theirs", files{"a": "2"})

	refused(t, w.updateRef("theirs", ours, false), 422, "Update is not a fast forward")
	refused(t, w.updateRef("missing", ours, false), 422, "Reference does not exist")
	refused(t, w.updateRef("main", strings.Repeat("1", 40), false), 422, "Object does not exist")
	w.repo.Protect("main", githubsim.ClassicProtection)
	refused(t, w.updateRef("main", ours, false), 422, "Protected branch")
	w.repo.Protect("main", githubsim.Ruleset)
	refused(t, w.updateRef("main", ours, true), 422, "Repository rule violations found")
	equal(t, "main after refusals", w.repo.Head("main"), w.root)

	check(w.updateRef("ours", theirs, true))
	equal(t, "forced branch", w.repo.Head("ours"), theirs)
}

func TestGitDataRefusals(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	tree, absent := w.repo.Git("rev-parse", "main^{tree}"), strings.Repeat("1", 40)
	ref := func(name string) string { return fmt.Sprintf(`POST git/refs {"ref":%q,"sha":%q}`, name, w.root) }
	edit := func(entry string) string {
		return fmt.Sprintf(`POST git/trees {"base_tree":%q,"tree":[{"mode":"100644",%s}]}`, tree, entry)
	}
	w.expect(w.token, ref("refs/heads/a/b"), 201, w.root)

	for _, tc := range []struct {
		request string
		status  int
		text    string
	}{
		{ref("refs/heads/a/b"), 422, "already exists"},
		{ref("refs/heads/a"), 422, "update failed"},
		{ref("heads/c"), 422, "must start with"},
		{ref("refs/heads/c..d"), 422, "not a valid ref name"},
		{ref("refs/pull/1/head"), 422, "read-only"},
		{"GET git/ref/heads/a", 404, "Not Found"},
		{"GET git/ref/heads/main~0", 404, "Not Found"},
		{"GET git/commits/" + tree, 404, "Not Found"},
		{"GET git/trees/" + absent, 404, "Not Found"},
		{"GET git/blobs/" + absent, 404, "Not Found"},
		{"GET git/blobs/abc", 422, "exactly 40"},
		{edit(`"path":"nothing","sha":null`), 422, "BadObjectState"},
		{edit(`"path":"a"`), 422, "either tree.sha or tree.content"},
		{edit(`"path":"a","content":"","sha":null`), 422, "either tree.sha or tree.content"},
		{edit(`"path":"a","sha":"` + absent + `"`), 422, "not a valid blob"},
		{edit(`"path":"../a","content":""`), 422, "malformed path"},
		{edit(`"path":".github/workflows/ci.yml","content":""`), 403, "not accessible"},
		{`POST git/blobs {"content":"!","encoding":"base64"}`, 422, "Base64"},
		{fmt.Sprintf(`POST git/commits {"message":"m","tree":%q}`, absent), 422, "Tree SHA"},
		{fmt.Sprintf(`POST git/commits {"message":"m","tree":%q,"parents":[%q]}`, tree, absent), 422, "Parent SHA"},
	} {
		w.expect(w.token, tc.request, tc.status, tc.text)
	}
}

func TestEmptyRepository(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	token := w.AddRepo("acme/new", githubsim.RepoOptions{DefaultBranch: "dev"}).WorkflowToken(everything)
	w.expect(token, "GET /repos/acme/new", 200, `"default_branch":"dev"`)
	w.expect(token, "GET /repos/acme/new/contents/a", 404, "is empty")
	w.expect(token, `POST /repos/acme/new/git/blobs {"content":""}`, 409, "is empty")
	for _, path := range []string{"git/ref/heads/dev", "git/trees/dev", "commits", "commits/dev"} {
		w.expect(token, "GET /repos/acme/new/"+path, 409, "is empty")
	}
}

func TestReadATree(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t), t.Context()
	w.repo.Commit("main", "More", files{
		"README.md": githubsim.Delete,
		"empty":     "",
		"link":      githubsim.Symlink("docs/a.md"),
		"run":       githubsim.Executable("exit\n"),
		"vendor":    githubsim.Submodule(strings.Repeat("1", 40)),
	})
	tree := got(w.gh.Git.GetTree(ctx, "acme", "shop", "main", true))
	equal(t, "entries", pluck(tree.Entries, func(e *github.TreeEntry) string {
		return fmt.Sprint(e.GetPath(), " ", e.GetMode(), " ", e.GetType(), " ", e.GetSize(), e.Size != nil)
	}), []string{
		"docs 040000 tree 0 false",
		"docs/a.md 100644 blob 2 true",
		"empty 100644 blob 0 true",
		"link 120000 blob 9 true",
		"run 100755 blob 5 true",
		"vendor 160000 commit 0 false",
	})
	equal(t, "entries at the top", len(got(w.gh.Git.GetTree(ctx, "acme", "shop", tree.GetSHA(), false)).Entries), 5)
	w.expect(w.token, "GET git/trees/main?recursive=0", 200, "docs/a.md")

	sha := tree.Entries[1].GetSHA()
	equal(t, "blob", got(w.gh.Git.GetBlob(ctx, "acme", "shop", sha)).GetContent(), "QQo=\n")
	equal(t, "raw blob", string(got(w.gh.Git.GetBlobRaw(ctx, "acme", "shop", sha))), "A\n")
}

func TestTreeTruncation(t *testing.T) {
	t.Parallel()
	t.Run("entries", func(t *testing.T) {
		w := newWorldWith(t, githubsim.Options{TreeLimit: 3})
		w.expect(w.token, "GET git/trees/main?recursive=1", 200, `"truncated":false`)
		w.repo.Commit("main", "More", files{"z": ""})
		tree := got(w.gh.Git.GetTree(t.Context(), "acme", "shop", "main", true))
		equal(t, "truncated", tree.GetTruncated(), true)
		equal(t, "entries", len(tree.Entries), 3)
	})
	t.Run("bytes", func(t *testing.T) {
		w := newWorldWith(t, githubsim.Options{})
		w.repo.Commit("main", "More", manyFiles(2000, strings.Repeat("d", 4000)+"/%d"))
		w.expect(w.token, "GET git/trees/main?recursive=1", 200, `"truncated":true`)
	})
}

func TestContents(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t), t.Context()
	large := strings.Repeat("x", 1<<20+1)
	w.repo.Commit("a/b", "More", files{
		"docs/b c.md": strings.Repeat("text\n", 40),
		"docs/link":   githubsim.Symlink("../README.md"),
		"dangling":    githubsim.Symlink("docs"),
		"large":       large,
		"vendor":      githubsim.Submodule(strings.Repeat("1", 40)),
	})
	get := func(path string) (*github.RepositoryContent, []*github.RepositoryContent) {
		file, dir, _, err := w.gh.Repositories.GetContents(ctx, "acme", "shop", path, &github.RepositoryContentGetOptions{Ref: "a/b"})
		check(err)
		return file, dir
	}
	for path, want := range map[string]string{"docs/b c.md": strings.Repeat("text\n", 40), "docs/link": "Hello\n"} {
		file, _ := get(path)
		equal(t, path, must(file.GetContent()), want)
	}
	_, root := get("")
	equal(t, "types in the root", pluck(root, (*github.RepositoryContent).GetType), []string{"file", "symlink", "dir", "file", "file"})

	w.expect(w.token, "GET contents/dangling?ref=a/b", 200, `"target":"docs"`)
	w.expect(w.token, "GET contents/vendor?ref=a/b", 200, `"type":"submodule"`)
	w.expect(w.token, "GET contents/large?ref=a/b", 200, `"encoding":"none","content":""`)
	w.expect(w.token, "GET contents/large", 404, "Not Found")
	w.expect(w.token, "GET contents/large?ref=nowhere", 404, "No commit found")

	req := must(w.gh.NewRequest("GET", "repos/acme/shop/contents/large?ref=a/b", nil))
	req.Header.Set("Accept", "application/vnd.github.raw+json")
	var raw strings.Builder
	must(w.gh.Do(ctx, req, &raw))
	equal(t, "raw content is whole", raw.String() == large, true)

	w.repo.Commit("a/b", "Crowd", manyFiles(1001, "crowd/%d"))
	_, crowd := get("crowd")
	equal(t, "entries of a large directory", len(crowd), 1000)
}
