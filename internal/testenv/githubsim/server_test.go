package githubsim_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/stateward/stateward/internal/testenv/githubsim"
)

func TestInterceptRacesAPush(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ours := w.repo.Commit("ours", "Ours", files{"a": "1"})
	w.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		must(io.ReadAll(r.Body))
		w.repo.Commit("main", "Theirs", files{"b": "2"})
		w.Intercept(nil)
		return false
	})
	refused(t, w.updateRef("main", ours, false), 422, "not a fast forward")
}

func TestInterceptLosesAnAnswer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	issue := w.repo.OpenIssue("ada", "Plans")
	w.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPost {
			return false
		}
		w.Serve(httptest.NewRecorder(), r)
		http.Error(rw, "Unicorn", http.StatusBadGateway)
		return true
	})
	w.expect(w.token, `POST issues/1/comments {"body":"Hi"}`, 502, "Unicorn")
	w.expect(w.token, "GET issues/1/comments?page=1", 200, `"body":"Hi"`)
	equal(t, "comments", len(issue.Comments()), 1)
	equal(t, "requests", w.Requests(), []githubsim.Request{
		{Method: "POST", Path: "/repos/acme/shop/issues/1/comments", Status: 502, Writes: true},
		{Method: "GET", Path: "/repos/acme/shop/issues/1/comments", Query: "page=1", Status: 200},
	})
}

func TestMalformedRequests(t *testing.T) {
	t.Parallel()
	w := newWorldWith(t, githubsim.Options{})
	w.repo.OpenIssue("ada", "Plans")
	w.expect(w.token, "POST issues/1/comments {", 400, "Problems parsing JSON")
	w.expect(w.token, `POST issues/1/comments {"body":1}`, 422, "properties/body")
	w.expect(w.token, "POST issues/1/comments {}", 422, "wasn't supplied")
	w.expect(w.token, "GET issues/1/comments?since=yesterday", 422, "ISO 8601")
	w.expect(w.token, "GET issues/one/comments", 404, "Not Found")
	w.expect(w.token, "GET commits/main%0Ainfo%20main", 422, "No commit found")
	w.expect(w.token, "PUT git/blobs", 404, "Not Found")
}

func TestOneOfManyWritersWins(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	winners := make(chan string, 8)
	var group sync.WaitGroup
	for i := range cap(winners) {
		name := strconv.Itoa(i)
		w.repo.Branch(name, w.root)
		group.Go(func() {
			sha := w.repo.Commit(name, "Try", files{name: ""})
			if w.updateRef("main", sha, false) == nil {
				winners <- sha
			}
		})
	}
	group.Wait()
	if len(winners) != 1 {
		t.Fatalf("%d writers won, want 1", len(winners))
	}
	equal(t, "main", w.repo.Head("main"), <-winners)
}

func TestIgnoresTheUsersGit(t *testing.T) {
	home := t.TempDir()
	check(os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[broken"), 0o600))
	t.Setenv("HOME", home)
	t.Setenv("GIT_DIR", home)
	t.Setenv("GIT_OBJECT_DIRECTORY", filepath.Join(home, "missing"))
	w := newWorldWith(t, githubsim.Options{})
	equal(t, "log", w.repo.Git("log", "--format=%s"), "Start")
}

func TestMisuse(t *testing.T) {
	t.Parallel()
	w := newWorldWith(t, githubsim.Options{})
	for text, f := range map[string]func(){
		"exists already":     func() { w.AddRepo("Acme/Shop", githubsim.RepoOptions{}) },
		"is an organization": func() { w.AddUser("acme") },
		"no commit":          func() { w.repo.Head("nowhere") },
		"nothing to delete":  func() { w.repo.Commit("main", "Oops", files{"x": githubsim.Delete}) },
		"bad permission":     func() { w.repo.WorkflowToken(permissions{"pull-requests": "write"}) },
		"not a pull request": func() { w.repo.OpenIssue("ada", "Plans").Enqueue() },
	} {
		panics(t, text, f)
	}
	equal(t, "main afterwards", w.repo.Head("main"), w.root)
}

func BenchmarkCommitOfManyFiles(b *testing.B) {
	s := githubsim.New(b.TempDir(), githubsim.Options{})
	defer s.Close()
	repo := s.AddRepo("acme/shop", githubsim.RepoOptions{})
	many := make(files)
	for i := range 100_001 {
		many[strconv.Itoa(i%100)+"/"+strconv.Itoa(i)] = strconv.Itoa(i)
	}
	for b.Loop() {
		repo.Orphan("main", "Many", many)
	}
}
