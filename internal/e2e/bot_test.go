package e2e

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"hash"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/githubsim"
	"github.com/stateward/stateward/internal/stage"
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
	bot := w.startBot(stage.AppPermissions)
	w.Repo.OpenIssue(stage.Owner, "Triage").Comment(stage.Owner, "/skip F12 not for us")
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
	if requests := w.Hub.Requests(); len(requests) > 0 {
		t.Errorf("it asked GitHub: %v", requests)
	}

	signed := func(payload []byte) int {
		return send(t, http.MethodPost, hook, "issue_comment", sign("sha256", sha256.New, bot.WebhookSecret, payload), payload)
	}
	got := []int{signed([]byte("not JSON")), signed(payload), send(t, http.MethodGet, hook, "", "", nil), send(t, http.MethodGet, bot.URL+"/healthz", "", "", nil)}
	if want := []int{400, 200, 405, 200}; !slices.Equal(got, want) {
		t.Errorf("got the statuses %v, want %v", got, want)
	}
	w.wantStatus("main", "F-012", state.Skipped)
}

func TestBotRefusesToStart(t *testing.T) {
	w := newWorld(t)
	app := w.Hub.AddApp("stateward", nil)
	w.Write("key.pem", string(app.PrivateKeyPEM))
	good := map[string]string{"APP_ID": "1", "PRIVATE_KEY_FILE": "key.pem", "WEBHOOK_SECRET": "s", "GITHUB_API_URL": w.Hub.URL, "LISTEN": "127.0.0.1:0"}
	for _, bad := range [][2]string{{"WEBHOOK_SECRET", ""}, {"WEBHOOK_SECRET", " "}, {"APP_ID", "one"}, {"PRIVATE_KEY_FILE", ""}, {"PRIVATE_KEY_FILE", "Makefile"}, {"GITHUB_API_URL", "nowhere"}} {
		env := maps.Clone(good)
		env[bad[0]] = bad[1]
		cmd := w.Command(w.Path("bot"))
		for name, value := range env {
			cmd.Env = append(cmd.Env, "STATEWARD_"+name+"="+value)
		}
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), "STATEWARD_"+bad[0]) {
			t.Errorf("with %s=%q: exit %d, %s", bad[0], bad[1], cmd.ProcessState.ExitCode(), out)
		}
	}
}

func TestBotDoesNotAnswerItself(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(stage.AppPermissions)
	issue := w.Repo.OpenIssue(stage.Owner, "Triage")
	issue.Comment(stage.Owner, "/skip F9 again")
	first, own := bot.Deliver(), bot.Deliver()
	bot.Redeliver(first[0])
	if len(own) != 1 || own[0].Status != http.StatusOK || len(issue.Comments()) != 2 {
		t.Errorf("after hearing its own reply %d times there are %d comments", len(own), len(issue.Comments()))
	}
}

func TestBotRecoversFromARevokedToken(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(stage.AppPermissions)
	issue := w.Repo.OpenIssue(stage.Owner, "Triage")
	issue.Comment(stage.Owner, "/skip F10 first")
	bot.Deliver()
	bot.Take()
	w.Hub.ExpireTokens()
	issue.Comment(stage.Owner, "/skip F12 second")
	failed := bot.Deliver()[0]
	if again := bot.Redeliver(failed); failed.Status != http.StatusBadGateway || again.Status != http.StatusOK {
		t.Errorf("the statuses were %d and %d", failed.Status, again.Status)
	}
	w.wantStatus("main", "F-012", state.Skipped)
}

func TestBotWithoutWriteAccessSaysSo(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(githubsim.Permissions{"contents": "read", "issues": "write"})
	issue := w.Repo.OpenIssue(stage.Owner, "Triage")
	c := issue.Comment(stage.Owner, "/skip F12 not for us")
	bot.Deliver()
	wantText(t, w.replyTo(issue, c.ID), "Nothing was changed", "contents: write")
}

func TestTeamsAsOwners(t *testing.T) {
	t.Parallel()
	blind := maps.Clone(stage.AppPermissions)
	delete(blind, "members")
	for name, tt := range map[string]struct {
		permissions githubsim.Permissions
		says        map[string]string
	}{
		"an App that reads members": {stage.AppPermissions, map[string]string{"mia": "Recorded in", "ivy": "not among the owners", stage.Owner: "not among the owners"}},
		"one that does not":         {blind, map[string]string{"mia": "cannot tell who is in it", stage.Owner: "configuration error"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Hub.AddTeam("acme", "stewards", "mia").Invite("ivy")
			w.configure("owners: [acme/stewards]")
			bot := w.startBot(tt.permissions)
			issue := w.Repo.OpenIssue(stage.Owner, "Triage")
			for login, says := range tt.says {
				c := issue.Comment(login, "/skip F12 not for us")
				bot.Deliver()
				wantText(t, w.replyTo(issue, c.ID), says)
			}
		})
	}
}

func TestCommandsInReviewsAreRedirected(t *testing.T) {
	w := newWorld(t)
	bot := w.startBot(stage.AppPermissions)
	pull, head := w.work(), w.Repo.Head("work")
	review, onDiff := pull.Review(stage.Owner, "/skip F12 not for us"), pull.DiffComment(stage.Owner, "/skip F10 nor this")
	pull.Review(stage.Owner, "Fine.")
	pull.Review("sam", "/skip F12 says a stranger")
	for _, delivery := range bot.Deliver() {
		bot.Redeliver(delivery)
	}
	wantText(t, w.replyTo(pull, review.ID), "does not run", "conversation")
	wantText(t, w.replyTo(pull, onDiff.ID), "does not run")
	if n := len(pull.Comments()); n != 2 {
		t.Errorf("there are %d replies", n)
	}
	w.wantUnmoved("work", head)
}

// GitHub's own example payloads go through the real handler. None holds a
// command, so the bot must accept each and do nothing.
func TestRealPayloads(t *testing.T) {
	files, err := filepath.Glob(corpus(t, "webhooks/*/*.json"))
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d payloads: %v", len(files), err)
	}
	w := newWorld(t)
	bot := w.startBot(stage.AppPermissions)
	for _, file := range files {
		payload, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		event := filepath.Base(filepath.Dir(file))
		if status := send(t, http.MethodPost, bot.URL+"/webhook", event, sign("sha256", sha256.New, bot.WebhookSecret, payload), payload); status != http.StatusOK {
			t.Errorf("the bot answered %s with %d", file, status)
		}
	}
	if requests := w.Hub.Requests(); len(requests) > 0 {
		t.Errorf("the bot asked GitHub: %v", requests)
	}
}
