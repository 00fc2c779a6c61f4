package api_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/internal/testenv/githubsim/conformance"
)

type files = githubsim.Files

// A fixture is a simulator with the private repository acme/shop, and a client that may write there.
type fixture struct {
	*githubsim.Server
	t      *testing.T
	repo   *githubsim.Repo
	root   string // the first commit
	token  string
	client *api.Client
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	return newFixtureWith(t, githubsim.Options{})
}

func newFixtureWith(t *testing.T, options githubsim.Options) *fixture {
	t.Helper()
	t.Parallel()
	if corpus := os.Getenv("STATEWARD_CORPUS"); corpus != "" {
		description := filepath.Join(corpus, "openapi", "github-rest.json")
		options.Wrap = succeed(conformance.Middleware(description, func(err error) { t.Error(err) }))
	}
	f := &fixture{Server: githubsim.New(t.TempDir(), options), t: t}
	t.Cleanup(f.Close)
	f.repo = f.AddRepo("acme/shop", githubsim.RepoOptions{Private: true})
	f.root = f.repo.Commit("main", "Start", files{"README.md": "Hello\n"})
	f.token = f.repo.WorkflowToken(githubsim.Permissions{"contents": "write", "pull_requests": "write"})
	f.client = f.clientWith(f.token)
	return f
}

func (f *fixture) clientWith(token string) *api.Client {
	host := api.Host{API: f.URL, Token: token, Transport: &api.Transport{Next: http.DefaultTransport}}
	return succeed(api.Attach(host, "acme/shop"))
}

func (f *fixture) user(login string) api.User {
	u := f.AddUser(login)
	return api.User{ID: u.ID, Login: u.Login, Type: u.Type}
}

func (f *fixture) tip(branch string) contract.Snapshot { return f.client.At(f.repo.Head(branch)) }

// openPull adds a commit to head, and opens a pull request from there.
func (f *fixture) openPull(base, head string) *githubsim.Thread {
	f.repo.Commit(head, "Work", files{head + ".txt": fmt.Sprintln(len(f.repo.Threads()))})
	return f.repo.OpenPull("ada", base, head)
}

// requests returns how many requests do makes.
func (f *fixture) requests(do func()) int {
	before := len(f.Requests())
	do()
	return len(f.Requests()) - before
}

// writes returns how many writes there have been.
func (f *fixture) writes() int {
	return len(slices.DeleteFunc(f.Requests(), func(r githubsim.Request) bool { return !r.Writes }))
}

// send makes a request below the repository's path with the fixture's token, and returns the answer's body.
func (f *fixture) send(method, path, body string) string {
	req := succeed(http.NewRequestWithContext(f.t.Context(), method, f.URL+"/repos/acme/shop/"+path, strings.NewReader(body)))
	req.Header.Set("Authorization", "Bearer "+f.token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		f.t.Fatal(err)
	}
	defer resp.Body.Close()
	return string(succeed(io.ReadAll(resp.Body)))
}

func succeed[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func same[T any](t *testing.T, what string, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
