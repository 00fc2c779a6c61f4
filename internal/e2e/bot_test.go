package e2e

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

func sign(name string, h func() hash.Hash, secret string, payload []byte) string {
	mac := hmac.New(h, []byte(secret))
	mac.Write(payload)
	return fmt.Sprintf("%s=%x", name, mac.Sum(nil))
}

func send(t *testing.T, method, url, event, signature string, payload []byte) int {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(string(payload)))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("X-GitHub-Event", event)
	req.Header.Set("X-Hub-Signature-256", signature)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	return resp.StatusCode
}

func TestBotVerifiesSignatures(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(testenv.AppPermissions())
	w.Repo.OpenIssue(testenv.Owner, "Triage").Comment(testenv.Owner, "/skip F12 not for us")
	payload, hook := bot.Take()[0].Payload, bot.URL+"/webhook"
	for name, signature := range map[string]string{
		"none":            "",
		"another secret":  sign("sha256", sha256.New, "guess", payload),
		"an empty secret": sign("sha256", sha256.New, "", payload),
		"another body":    sign("sha256", sha256.New, bot.WebhookSecret, []byte("{}")),
		"SHA-1":           sign("sha1", sha1.New, bot.WebhookSecret, payload),
	} {
		if status := send(t, http.MethodPost, hook, "issue_comment", signature, payload); status != http.StatusUnauthorized {
			t.Errorf("with %s as its signature: status %d", name, status)
		}
	}
	if requests := w.repoRequests(); len(requests) > 0 {
		t.Errorf("it asked GitHub: %v", requests)
	}

	signed := func(payload []byte) int {
		return send(t, http.MethodPost, hook, "issue_comment", sign("sha256", sha256.New, bot.WebhookSecret, payload), payload)
	}
	got := []int{signed([]byte("not JSON")), signed(payload), send(t, http.MethodGet, hook, "", "", nil), send(t, http.MethodGet, bot.URL+"/healthz", "", "", nil)}
	if want := []int{400, 202, 405, 200}; !slices.Equal(got, want) {
		t.Errorf("got the statuses %v, want %v", got, want)
	}
	bot.Settle()
	w.wantStatus("main", "F-012", state.Skipped)
}

func TestWebhookSecretsCanBeRotated(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(testenv.AppPermissions(), "STATEWARD_WEBHOOK_SECRET_2=the next one")
	for secret, want := range map[string]int{bot.WebhookSecret: 200, "the next one": 200, "the": 401} {
		if got := send(t, http.MethodPost, bot.URL+"/webhook", "ping", sign("sha256", sha256.New, secret, []byte("{}")), []byte("{}")); got != want {
			t.Errorf("signed with %q: status %d, want %d", secret, got, want)
		}
	}
	if got := send(t, http.MethodPost, bot.URL+"/webhook", "ping", "", make([]byte, 25<<20+1)); got != http.StatusRequestEntityTooLarge {
		t.Errorf("a giant payload: status %d", got)
	}
}

func TestBotCanBeWatched(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(testenv.AppPermissions())
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	issue.Comment(testenv.Owner, "Hello.")
	issue.Comment(testenv.Owner, "/skip F12 not for us")
	guid := bot.Settle()[1].GUID
	for _, metric := range []string{
		`stateward_deliveries_total{outcome="ignored"}`, `stateward_deliveries_total{outcome="stored"}`,
		`stateward_tasks_total{outcome="done",task="command"}`,
	} {
		if got := bot.Metric(metric); got != "1" {
			t.Errorf("%s is %q", metric, got)
		}
	}
	if got := bot.Metric(`stateward_github_requests_total{code="201",method="post"}`); got != "2" {
		t.Errorf("the requests for the token and the reply count as %q", got)
	}
	var story []string
	for line := range strings.Lines(bot.Stop().Stderr) {
		var entry struct{ Msg, Delivery string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			t.Errorf("%v: %s", err, line)
		}
		if entry.Delivery == guid {
			story = append(story, entry.Msg)
		}
	}
	if want := []string{"stored a delivery", "finished a task"}; !slices.Equal(story, want) {
		t.Errorf("the log of the delivery is %q", story)
	}
}

func TestBotSetupIsACommand(t *testing.T) {
	w := newWorld(t)
	out, _ := w.Command(w.Path("bot"), "setup", "--github-url", w.GitHub.WebRoot).CombinedOutput()
	wantText(t, string(out), "--webhook-url")
}

func TestBotRefusesToStart(t *testing.T) {
	w := newWorld(t)
	app := w.GitHub.AddApp("stateward", nil)
	w.Write("key.pem", string(app.PrivateKeyPEM))
	good := map[string]string{"APP_ID": "1", "PRIVATE_KEY_FILE": "key.pem", "WEBHOOK_SECRET": "s", "GITHUB_API_URL": w.GitHub.URL, "LISTEN": "127.0.0.1:0"}
	for _, bad := range [][2]string{
		{"WEBHOOK_SECRET", ""}, {"WEBHOOK_SECRET", " "}, {"APP_ID", "one"}, {"PRIVATE_KEY_FILE", ""}, {"PRIVATE_KEY_FILE", "Makefile"}, {"GITHUB_API_URL", "nowhere"}, {"GIVE_UP_AFTER", "soon"},
		{"GIVE_UP_AFTER", "48h"}, {"PRIVATE_KEY_FILE", string(app.PrivateKeyPEM)},
	} {
		env := maps.Clone(good)
		env[bad[0]] = bad[1]
		cmd := w.Command(w.Path("bot"))
		for name, value := range env {
			cmd.Env = append(cmd.Env, "STATEWARD_"+name+"="+value)
		}
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), "STATEWARD_"+bad[0]) || secrets.Match(out) {
			t.Errorf("with %s=%q: exit %d, %s", bad[0], bad[1], cmd.ProcessState.ExitCode(), out)
		}
	}
}

func TestBotDoesNotAnswerItself(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(testenv.AppPermissions())
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	issue.Comment(testenv.Owner, "/skip F9 again")
	first, own := bot.Settle(), bot.Settle()
	bot.Redeliver(first[0])
	bot.Settle()
	if len(own) != 1 || own[0].Status != http.StatusOK || len(issue.Comments()) != 2 {
		t.Errorf("after hearing its own reply %d times there are %d comments", len(own), len(issue.Comments()))
	}
}

func TestBotRecoversFromARevokedToken(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(testenv.AppPermissions())
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	issue.Comment(testenv.Owner, "/skip F10 first")
	bot.Settle()
	bot.Take()
	w.GitHub.ExpireTokens()
	issue.Comment(testenv.Owner, "/skip F12 second")
	bot.Settle()
	w.wantStatus("main", "F-012", state.Skipped)
}

func TestBotWithoutWriteAccessSaysSo(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(githubsim.Permissions{"contents": "read", "issues": "write"})
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	c := issue.Comment(testenv.Owner, "/skip F12 not for us")
	bot.Settle()
	wantText(t, w.replyTo(issue, c.ID), "Nothing was changed", "contents: write")
}

func TestTeamsAsOwners(t *testing.T) {
	t.Parallel()
	blind := maps.Clone(testenv.AppPermissions())
	delete(blind, "members")
	for name, tt := range map[string]struct {
		permissions githubsim.Permissions
		says        map[string]string
	}{
		"an App that reads members": {testenv.AppPermissions(), map[string]string{"mia": "Recorded in", "ivy": "not among the owners", testenv.Owner: "not among the owners"}},
		"one that does not":         {blind, map[string]string{"mia": "cannot tell who is in it", testenv.Owner: "configuration error"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.GitHub.AddTeam("acme", "stewards", "mia").Invite("ivy")
			w.configure("owners: [acme/stewards]")
			bot := w.startBot(tt.permissions)
			issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
			for login, says := range tt.says {
				c := issue.Comment(login, "/skip F12 not for us")
				bot.Settle()
				wantText(t, w.replyTo(issue, c.ID), says)
			}
		})
	}
}

func TestCommandsInReviewsAreRedirected(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(testenv.AppPermissions())
	pull, head := w.work(), w.Repo.Head("work")
	review, onDiff := pull.Review(testenv.Owner, "/skip F12 not for us"), pull.DiffComment(testenv.Owner, "/skip F10 nor this")
	pull.Review(testenv.Owner, "Fine.")
	pull.Review("sam", "/skip F12 says a stranger")
	for _, delivery := range bot.Settle() {
		bot.Redeliver(delivery)
	}
	bot.Settle()
	wantText(t, w.replyTo(pull, review.ID), "does not run", "conversation")
	wantText(t, w.replyTo(pull, onDiff.ID), "does not run")
	if n := len(pull.Comments()); n != 2 {
		t.Errorf("there are %d replies", n)
	}
	w.wantUnmoved("work", head)
}

// GitHub's own example payloads go through the real handler. None holds a
// command, so the only work in them is checks.
func TestRealPayloads(t *testing.T) {
	files, err := filepath.Glob(corpus(t, "webhooks/*/*.json"))
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d payloads: %v", len(files), err)
	}
	w := newWorld(t)
	bot := w.startBot(testenv.AppPermissions())
	var stored []string
	for _, file := range files {
		payload, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		event := filepath.Base(filepath.Dir(file))
		if status := send(t, http.MethodPost, bot.URL+"/webhook", event, sign("sha256", sha256.New, bot.WebhookSecret, payload), payload); status == http.StatusAccepted {
			stored = append(stored, event+"/"+strings.TrimSuffix(filepath.Base(file), ".payload.json"))
		} else if status != http.StatusOK {
			t.Errorf("the bot answered %s with %d", file, status)
		}
	}
	want := []string{
		"check_run/rerequested", "check_run/rerequested.with-organization", "check_suite/rerequested", "merge_group/checks_requested",
		"pull_request/closed", "pull_request/opened", "pull_request/opened.with-null-body.json", "pull_request/synchronize", "push/with-new-branch", "push/with-no-username-committer",
	}
	if diff := cmp.Diff(want, stored); diff != "" {
		t.Errorf("stored (-want +got):\n%s", diff)
	}
	bot.Settle() // their installations are unknown, so it must give up on them
}
