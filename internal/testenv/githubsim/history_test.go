package githubsim_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/testenv/githubsim"
)

var commitSHA = (*github.RepositoryCommit).GetSHA

func TestCommits(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t), t.Context()
	repos := w.gh.Repositories
	second := w.repo.Commit("main", "Docs", files{"docs/b.md": "B\n"})
	third := w.repo.Commit("main", "Code", files{"main.go": "package main\n"})

	equal(t, "by a short SHA", got(repos.GetCommit(ctx, "acme", "shop", second[:7], nil)).GetSHA(), second)
	equal(t, "as a SHA", got(repos.GetCommitSHA1(ctx, "acme", "shop", "heads/main", "")), third)
	equal(t, "additions of the root", got(repos.GetCommit(ctx, "acme", "shop", w.root, nil)).GetStats().GetAdditions(), 2)
	refused(t, failed(repos.GetCommit(ctx, "acme", "shop", "0000000", nil)), 422, "No commit found for SHA")

	for _, tc := range []struct {
		opts github.CommitsListOptions
		want []string
	}{
		{github.CommitsListOptions{}, []string{third, second, w.root}},
		{github.CommitsListOptions{Path: "docs"}, []string{second, w.root}},
		{github.CommitsListOptions{Path: "main.go", SHA: second}, nil},
		{github.CommitsListOptions{Path: "../x"}, nil},
	} {
		equal(t, fmt.Sprint(tc.opts), pluck(got(repos.ListCommits(ctx, "acme", "shop", &tc.opts)), commitSHA), tc.want)
	}
	w.expect(w.token, "GET commits?sha=nowhere", 404, "Not Found")
}

func TestCompare(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	base := w.repo.Commit("main", "Base", files{"old": "moved\n", "kind": "file\n"})
	head := w.repo.Commit("team/topic", "Work", files{
		"README.md": "Hi\nthere\n",
		"docs":      githubsim.Delete,
		"kind":      githubsim.Symlink("README.md"),
		"new":       "moved\n",
		"old":       githubsim.Delete,
		"z":         "last\n",
	})
	w.repo.Commit("main", "Meanwhile", files{"other": "x"})
	w.repo.Orphan("pages", "Apart", files{"index.html": ""})

	c := got(w.gh.Repositories.CompareCommits(t.Context(), "acme", "shop", "main", "team/topic", nil))
	equal(t, "status", c.GetStatus(), "diverged")
	equal(t, "merge base", c.GetMergeBaseCommit().GetSHA(), base)
	equal(t, "commits", pluck(c.Commits, commitSHA), []string{head})
	equal(t, "files", pluck(c.Files, func(f *github.CommitFile) string {
		return fmt.Sprintf("%s %s>%s +%d -%d", f.GetStatus(), f.GetPreviousFilename(), f.GetFilename(), f.GetAdditions(), f.GetDeletions())
	}), []string{"modified >README.md +2 -1", "removed >docs/a.md +0 -1", "changed >kind +1 -0", "renamed old>new +0 -0", "added >z +1 -0"})
	equal(t, "patch", c.Files[0].GetPatch(), "@@ -1 +1,2 @@\n-Hello\n+Hi\n+there")

	w.expect(w.token, "GET compare/"+base+"...team/topic", 200, `"status":"ahead"`)
	w.expect(w.token, "GET compare/main..."+base, 200, `"status":"behind"`)
	w.expect(w.token, "GET compare/main...main", 200, `"status":"identical"`)
	w.expect(w.token, "GET compare/main...pages", 404, "No common ancestor")
	w.expect(w.token, "GET compare/main...nowhere", 404, "Not Found")
}

func TestCompareCaps(t *testing.T) {
	t.Parallel()
	w, ctx := newWorldWith(t, githubsim.Options{}), t.Context()
	many := make(files)
	for i := range 301 {
		many["f"+strconv.Itoa(i)] = strconv.Itoa(i)
	}
	first := w.repo.Commit("topic", "Many files", many)
	for range 250 {
		w.repo.Commit("topic", "Nothing", nil)
	}
	compare := func(opts *github.ListOptions) *github.CommitsComparison {
		return got(w.gh.Repositories.CompareCommits(ctx, "acme", "shop", "main", "topic", opts))
	}
	sizes := func(c *github.CommitsComparison) []int {
		return []int{c.GetTotalCommits(), len(c.Commits), len(c.Files)}
	}

	whole, firstPage := compare(nil), compare(&github.ListOptions{PerPage: 100})
	equal(t, "unpaged", sizes(whole), []int{251, 250, 300})
	equal(t, "last commit", whole.Commits[249].GetSHA(), w.repo.Head("topic"))
	equal(t, "first page", sizes(firstPage), []int{251, 100, 300})
	equal(t, "first commit", firstPage.Commits[0].GetSHA(), first)
	equal(t, "last page", sizes(compare(&github.ListOptions{PerPage: 100, Page: 3})), []int{251, 51, 0})

	commit := w.expect(w.token, "GET commits/"+first, 200, `"additions":301`)
	equal(t, "files of one commit", strings.Count(commit.body, `"filename"`), 300)
	equal(t, "more files follow", strings.Contains(commit.header.Get("Link"), `rel="next"`), true)
}
