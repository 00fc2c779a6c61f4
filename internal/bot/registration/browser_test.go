package registration_test

import (
	"bytes"
	"context"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/bot/registration"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/internal/testenv/githubsim/conformance"
)

// A setup is a run of the command against a simulator, with the test as browser.
type setup struct {
	t      *testing.T
	github *githubsim.Server
	file   string
	url    string // that it printed
	cancel context.CancelFunc
	wait   func() int // returns the exit code

	stdout terminal
	stderr bytes.Buffer
	pages  []string // all that the browser was shown
}

// A terminal hands over the first URL that is printed.
type terminal struct {
	bytes.Buffer
	urls chan string
}

var loopbackURL = regexp.MustCompile(`http://127\.0\.0\.1:\S+`)

func (t *terminal) Write(p []byte) (int, error) {
	if u := loopbackURL.Find(p); u != nil && t.Len() == 0 {
		t.urls <- string(u)
	}
	return t.Buffer.Write(p)
}

func newSetup(t *testing.T, enterprise bool) *setup {
	opts := githubsim.Options{Enterprise: enterprise}
	if corpus := os.Getenv("STATEWARD_CORPUS"); corpus != "" {
		opts.Wrap = must(conformance.Middleware(filepath.Join(corpus, "openapi", "github-rest.json"), func(err error) { t.Error(err) }))
	}
	s := &setup{t: t, github: githubsim.New(t.TempDir(), opts), file: filepath.Join(t.TempDir(), "stateward.env")}
	t.Cleanup(s.github.Close)
	s.github.AddRepo("acme/shop", githubsim.RepoOptions{})
	return s
}

// start runs the command until it prints its URL or ends.
func (s *setup) start(args ...string) *setup {
	args = append([]string{"--webhook-url", "https://bot.example", "--github-url", s.github.WebRoot, "--out", s.file}, args...)
	ctx, cancel := context.WithCancel(s.t.Context())
	s.stdout.urls = make(chan string, 1)
	s.cancel, s.wait = cancel, sync.OnceValue(func() int {
		defer close(s.stdout.urls)
		return registration.Main(ctx, args, &s.stdout, &s.stderr)
	})
	go s.wait()
	s.t.Cleanup(func() { s.wait() })
	s.url = <-s.stdout.urls
	return s
}

// finish waits for the command, checks its exit code and that it let no secret out,
// and returns all that it printed.
func (s *setup) finish(code int) string {
	s.t.Helper()
	equal(s.t, "exit code", s.wait(), code)
	printed := s.stdout.String() + s.stderr.String()
	shown := printed + strings.Join(s.pages, "")
	for _, app := range s.github.Apps() {
		for _, secret := range []string{app.WebhookSecret, strings.Split(string(app.PrivateKeyPEM), "\n")[2]} {
			if strings.Contains(shown, secret) {
				s.t.Errorf("a secret was shown:\n%s", shown)
			}
		}
	}
	return printed
}

type page struct {
	url    *url.URL
	status int
	header http.Header
	body   string
}

// load sends a request, and follows no redirect.
func (s *setup) load(req *http.Request) page {
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	check(err)
	defer resp.Body.Close()
	body := string(must(io.ReadAll(resp.Body)))
	s.pages = append(s.pages, html.UnescapeString(body))
	return page{req.URL, resp.StatusCode, resp.Header, body}
}

func (s *setup) request(method, target string, body io.Reader) *http.Request {
	return must(http.NewRequestWithContext(s.t.Context(), method, target, body))
}

func (s *setup) open(target string) page {
	return s.load(s.request(http.MethodGet, target, nil))
}

var (
	formAction = regexp.MustCompile(`<form method="post" action="([^"]*)"`)
	formField  = regexp.MustCompile(`<input [^>]*?name="(\w+)" value="([^"]*)"`)
)

// submit presses the button of a page's form.
func (s *setup) submit(p page) page {
	s.t.Helper()
	action := formAction.FindStringSubmatch(p.body)
	if action == nil {
		s.t.Fatalf("no form in %d %s", p.status, p.body)
	}
	form := make(url.Values)
	for _, field := range formField.FindAllStringSubmatch(p.body, -1) {
		form.Set(field[1], html.UnescapeString(field[2]))
	}
	req := s.request(http.MethodPost, must(p.url.Parse(html.UnescapeString(action[1]))).String(), strings.NewReader(form.Encode()))
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return s.load(req)
}

// createApp goes through GitHub's pages, and returns where they send the browser.
func (s *setup) createApp() (callback string) {
	s.t.Helper()
	return s.submit(s.submit(s.open(s.url))).header.Get("Location")
}

func (s *setup) expect(p page, status int, texts ...string) {
	s.t.Helper()
	equal(s.t, "status", p.status, status)
	contains(s.t, html.UnescapeString(p.body), texts...)
}

func contains(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("no %q in:\n%s", text, got)
		}
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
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
