package githubsim_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/internal/testenv/githubsim/conformance"
)

type (
	files       = githubsim.Files
	permissions = githubsim.Permissions
)

var everything = permissions{"actions": "write", "checks": "write", "contents": "write", "issues": "write", "members": "read", "pull_requests": "write"}

// A world is a simulator that holds the private repository acme/shop, with one
// commit, and a client that may do everything in it.
type world struct {
	*githubsim.Server
	t     *testing.T
	repo  *githubsim.Repo
	root  string // the commit
	token string
	gh    *github.Client
}

// newWorld makes a world whose traffic must conform to the OpenAPI description,
// if STATEWARD_CORPUS says where that is.
func newWorld(t *testing.T) *world {
	t.Helper()
	return newWorldWith(t, githubsim.Options{Wrap: conforming(t)})
}

// conforming returns the middleware that fails t on a violation, or nil.
func conforming(t *testing.T) func(http.Handler) http.Handler {
	t.Helper()
	corpus := os.Getenv("STATEWARD_CORPUS")
	if corpus == "" {
		t.Log("STATEWARD_CORPUS is unset, so traffic is not checked against the OpenAPI description")
		return nil
	}
	return must(conformance.Middleware(filepath.Join(corpus, "openapi", "github-rest.json"), func(err error) { t.Error(err) }))
}

func newWorldWith(t *testing.T, opts githubsim.Options) *world {
	t.Helper()
	w := &world{Server: githubsim.New(t.TempDir(), opts), t: t}
	t.Cleanup(w.Close)
	w.repo = w.AddRepo("acme/shop", githubsim.RepoOptions{Private: true})
	w.root = w.repo.Commit("main", "Start", files{"README.md": "Hello\n", "docs/a.md": "A\n"})
	w.token = w.repo.WorkflowToken(everything)
	w.gh = w.client(nil).WithAuthToken(w.token)
	return w
}

func (w *world) client(transport http.RoundTripper) *github.Client {
	gh := github.NewClient(&http.Client{Transport: transport})
	gh.BaseURL = must(url.Parse(w.URL + "/"))
	return gh
}

// asApp returns a client that signs its requests with the App's key.
func (w *world) asApp(app *githubsim.App) *github.Client {
	return w.client(must(ghinstallation.NewAppsTransport(http.DefaultTransport, app.ID, app.PrivateKeyPEM)))
}

// openPull opens a pull request that adds one file.
func (w *world) openPull(branch string) *githubsim.Thread {
	w.repo.Commit(branch, "Work on "+branch, files{branch + ".txt": "work\n"})
	return w.repo.OpenPull("ada", "main", branch)
}

type answer struct {
	status int
	header http.Header
	body   string
}

// call sends a request written as "METHOD PATH [BODY]". A path with no leading
// slash is under acme/shop.
func (w *world) call(token, request string) answer {
	method, rest, _ := strings.Cut(request, " ")
	path, body, _ := strings.Cut(rest, " ")
	if !strings.HasPrefix(path, "/") {
		path = "/repos/acme/shop/" + path
	}
	req := must(http.NewRequestWithContext(w.t.Context(), method, w.URL+path, strings.NewReader(body)))
	req.Header.Set("Content-Type", "application/json")
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := http.DefaultClient.Do(req)
	check(err)
	defer func() { check(resp.Body.Close()) }()
	return answer{resp.StatusCode, resp.Header, string(must(io.ReadAll(resp.Body)))}
}

// expect checks the status of a call's answer, and that its body holds text.
func (w *world) expect(token, request string, status int, text string) answer {
	w.t.Helper()
	got := w.call(token, request)
	if got.status != status || !strings.Contains(got.body, text) {
		w.t.Errorf("%.200s: got %d %.400s, want %d with %q", request, got.status, got.body, status, text)
	}
	return got
}

// git runs the real git, apart from the user's configuration.
func (w *world) git(dir string, args ...string) string {
	w.t.Helper()
	cmd := exec.CommandContext(w.t.Context(), "git", append([]string{"-c", "user.name=Ada", "-c", "user.email=ada@example.com"}, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("git %v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func manyFiles(n int, format string) files {
	many := make(files, n)
	for i := range n {
		many[fmt.Sprintf(format, i)] = "same\n"
	}
	return many
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// refused checks that err is GitHub's refusal, with a status and some text.
func refused(t *testing.T, err error, status int, text string) {
	t.Helper()
	refusal, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok || refusal.Response.StatusCode != status || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %d with %q", err, status, text)
	}
}

func panics(t *testing.T, text string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if got := fmt.Sprint(recover()); !strings.Contains(got, text) {
			t.Errorf("got panic %q, want one with %q", got, text)
		}
	}()
	f()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// got unwraps the result of a go-github call that must succeed.
func got[T any](v T, _ *github.Response, err error) T { return must(v, err) }

// failed unwraps the error of a go-github call.
func failed[T any](_ T, _ *github.Response, err error) error { return err }

func decode[T any](data []byte) *T {
	v := new(T)
	check(json.Unmarshal(data, v))
	return v
}

func pluck[T, U any](items []T, field func(T) U) []U {
	var values []U
	for _, item := range items {
		values = append(values, field(item))
	}
	return values
}
