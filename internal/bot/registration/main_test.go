package registration_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/bot/registration"
	"github.com/stateward/stateward/internal/exit"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// holdsCredentials checks a file's mode, its form, and what a shell makes of it.
func (s *setup) holdsCredentials(file string) {
	s.t.Helper()
	app := s.github.Apps()[0]
	key := strings.ReplaceAll(string(app.PrivateKeyPEM), "\n", `\n`)
	equal(s.t, "mode", must(os.Stat(file)).Mode(), fs.FileMode(0o600))
	equal(s.t, "file", string(must(os.ReadFile(file))), fmt.Sprintf(
		"STATEWARD_APP_ID='%d'\nSTATEWARD_WEBHOOK_SECRET='%s'\nSTATEWARD_PRIVATE_KEY='%s'\nSTATEWARD_GITHUB_API_URL='%s'\n",
		app.ID, app.WebhookSecret, key, s.github.URL))
	shell := exec.CommandContext(s.t.Context(), "sh", "-c", `set -a; . "$0"; printenv STATEWARD_PRIVATE_KEY`, file)
	equal(s.t, "key in a shell", string(must(shell.Output())), key+"\n")
}

func TestRegistersForAUser(t *testing.T) {
	t.Parallel()
	s := newSetup(t, false)
	s.start("--api-url", s.github.URL)

	first, permissions := s.open(s.url), make(githubsim.Permissions)
	s.expect(first, 200, "Your own account", "https://bot.example/webhook")
	for _, p := range registration.Permissions() {
		s.expect(first, 200, p.Name, p.Reason)
		permissions[p.Name] = string(p.Access)
	}
	const install = githubsim.WebURL + "/apps/stateward/installations/new"
	s.expect(s.open(s.createApp()), 200, `href="`+install+`"`)
	contains(t, s.finish(exit.OK), install, "set -a; . ")
	s.holdsCredentials(s.file)

	app := s.github.Apps()[0]
	equal(t, "permissions", app.Permissions(), permissions)
	equal(t, "events", app.Events(), registration.Events())
	equal(t, "webhook", app.WebhookURL(), "https://bot.example/webhook")
}

func TestRegistersForAnOrganizationOnEnterpriseServer(t *testing.T) {
	t.Parallel()
	s := newSetup(t, true).start("--org", "acme", "--name", `"Ward" <b>`)
	first := s.open(s.url)
	equal(t, "the name is markup", strings.Contains(first.body, "<b>"), false)
	s.expect(s.submit(first), 200, "belong to acme")
	s.expect(s.open(s.createApp()), 200, `Install "Ward" <b>`)
	s.finish(exit.OK)
	s.holdsCredentials(s.file)
}

func TestStrayRequestsChangeNothing(t *testing.T) {
	t.Parallel()
	s := newSetup(t, true).start()
	callback := s.createApp()
	with := func(target, param, value string) string {
		u := must(url.Parse(target))
		query := u.Query()
		query.Set(param, value)
		u.RawQuery = query.Encode()
		return u.String()
	}
	requests := len(s.github.Requests())

	for _, target := range []string{s.url, callback} {
		s.expect(s.open(with(target, "state", "")), 403, "not part of the set-up")
		s.expect(s.open(with(target, "state", "stale")), 403, "not part of the set-up")
		renamed := s.request(http.MethodGet, target, nil)
		renamed.Host = "other.example"
		s.expect(s.load(renamed), 403, "not part of the set-up")
	}
	s.expect(s.open(with(callback, "code", "")), 400, "no code")
	equal(t, "requests to GitHub", len(s.github.Requests()), requests)
	s.expect(s.open(with(callback, "code", "unknown")), 502, "404 Not Found")

	s.expect(s.open(callback), 200, "is registered")
	s.finish(exit.OK)
}

func TestFailedConversionIsTriedAgain(t *testing.T) {
	t.Parallel()
	s := newSetup(t, true).start()
	callback := s.createApp()
	for _, fault := range []func(http.ResponseWriter){
		func(w http.ResponseWriter) { w.WriteHeader(http.StatusServiceUnavailable) },
		func(w http.ResponseWriter) { fmt.Fprint(w, "{}") },
		func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
	} {
		s.github.Intercept(func(w http.ResponseWriter, _ *http.Request) bool { fault(w); return true })
		s.expect(s.open(callback), 502, "could not be fetched", "Reload")
	}
	s.github.Intercept(nil)
	s.expect(s.open(callback), 200, "is registered")

	shown := s.finish(exit.OK) + strings.Join(s.pages, "")
	equal(t, "the code was shown", strings.Contains(shown, must(url.Parse(callback)).Query().Get("code")), false)
	s.holdsCredentials(s.file)
}

// obstruct has a file appear in the way once the App exists.
func (s *setup) obstruct() (callback string) {
	s.t.Helper()
	callback = s.createApp()
	check(os.WriteFile(s.file, []byte("precious"), 0o600))
	s.expect(s.open(callback), 500, "not saved yet", "reload")
	equal(s.t, "the file in the way", string(must(os.ReadFile(s.file))), "precious")
	return callback
}

func TestFailedWriteIsTriedAgain(t *testing.T) {
	t.Parallel()
	s := newSetup(t, true).start()
	callback := s.obstruct()
	check(os.Remove(s.file))
	s.expect(s.open(callback), 200, "is registered")
	contains(t, s.finish(exit.OK), "Leave bot setup running")
	s.holdsCredentials(s.file)
}

func TestUnsavedCredentialsAreRescued(t *testing.T) {
	s, temp := newSetup(t, true), t.TempDir()
	t.Setenv("TMPDIR", temp)
	s.start().obstruct()
	s.cancel()
	printed := s.finish(exit.Internal)
	rescued := must(filepath.Glob(filepath.Join(temp, "*")))
	if len(rescued) != 1 {
		t.Fatalf("got temporary files %q, want one", rescued)
	}
	contains(t, printed, rescued[0])
	s.holdsCredentials(rescued[0])
}

func TestNowhereToSave(t *testing.T) {
	s := newSetup(t, true)
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	s.start().obstruct()
	s.cancel()
	contains(t, s.finish(exit.Internal), "generate a private key", s.github.WebRoot+"/settings/apps")
}

func TestStoppingWaitsForAConversion(t *testing.T) {
	t.Parallel()
	s := newSetup(t, true).start()
	callback := s.createApp()
	s.github.Intercept(func(http.ResponseWriter, *http.Request) bool { s.cancel(); return false })
	// Whether the last page still arrives does not matter.
	if resp, err := http.DefaultClient.Do(s.request(http.MethodGet, callback, nil)); err == nil {
		check(resp.Body.Close())
	}
	s.finish(exit.OK)
	s.holdsCredentials(s.file)
}

func TestStoppingEarlyLeavesNoFile(t *testing.T) {
	t.Parallel()
	s := newSetup(t, true).start()
	s.cancel()
	contains(t, s.finish(exit.Refused), "stopped with no credentials")
	equal(t, "files", len(must(os.ReadDir(filepath.Dir(s.file)))), 0)
}

func TestEndsBeforeServing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	existing, link := filepath.Join(dir, "existing"), filepath.Join(dir, "link")
	check(os.WriteFile(existing, []byte("precious"), 0o600))
	check(os.Symlink("nothing", link))
	busy := must(url.Parse(newSetup(t, false).github.WebRoot)).Host

	for name, test := range map[string]struct {
		args []string
		code int
		text string
	}{
		"help":          {[]string{"--help"}, exit.OK, "-webhook-url URL"},
		"bad usage":     {[]string{"--org", "a/b"}, exit.Refused, "--org"},
		"existing file": {[]string{"--out", existing}, exit.Refused, "exists"},
		"dangling link": {[]string{"--out", link}, exit.Refused, "exists"},
		"no directory":  {[]string{"--out", filepath.Join(dir, "missing", "env")}, exit.Refused, "that you can create"},
		"busy port":     {[]string{"--listen", busy}, exit.Internal, "--listen"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSetup(t, true).start(test.args...)
			if s.url != "" {
				t.Fatalf("it serves %s", s.url)
			}
			contains(t, s.finish(test.code), test.text)
		})
	}
	equal(t, "the existing file", string(must(os.ReadFile(existing))), "precious")
}
