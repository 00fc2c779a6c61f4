package e2e

// These tests cover the names that people type and configure. See released_test.go for how they are recorded.

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/stateward/stateward/internal/testenv"
)

func recordNames(w *world) {
	writeFile(w.t, fixture("names.txt"), strings.Join(w.names(), "\n")+"\n")
}

func TestReleasedNamesRemain(t *testing.T) {
	w := newReleaseWorld(t)
	today := w.names()
	for name := range strings.SplitSeq(strings.TrimSpace(w.readFile(fixture("names.txt"))), "\n") {
		if !slices.Contains(today, name) {
			t.Errorf("this was released, and is gone: %s", name)
		}
	}
}

// names returns a sorted line for each command, flag, input, output, key and rule.
func (w *world) names() []string {
	var cli cliCommand
	w.must(json.Unmarshal([]byte(w.Stateward("--describe")), &cli))
	var config configSchema
	readJSON(w.t, filepath.Join(w.Module, "schema", "config.schema.json"), &config)
	names := slices.Concat(cli.names(), config.names("config", config.Defs), w.actionNames(), w.documentedNames(), w.botSetupNames())
	slices.Sort(names)
	return slices.Compact(names)
}

type cliCommand struct {
	Usage    string
	Flags    []struct{ Name, Value string }
	Commands []cliCommand
}

func (c cliCommand) names() []string {
	command := "cli " + regexp.MustCompile(`^stateward( [a-z][a-z-]*)*`).FindString(c.Usage)
	names := []string{command}
	for _, f := range c.Flags {
		if f.Value == "" {
			names = append(names, command+" "+f.Name)
		} else {
			names = append(names, command+" "+f.Name+" VALUE")
		}
	}
	for _, sub := range c.Commands {
		names = append(names, sub.names()...)
	}
	return names
}

type configSchema struct {
	Properties map[string]configSchema
	Enum       []string
	Ref        string                  `json:"$ref"`
	Defs       map[string]configSchema `json:"$defs"`
}

func (s configSchema) names(key string, defs map[string]configSchema) []string {
	if name, ok := strings.CutPrefix(s.Ref, "#/$defs/"); ok {
		s = defs[name]
	}
	names := []string{key}
	for _, value := range s.Enum {
		names = append(names, key+" = "+value)
	}
	for name, property := range s.Properties {
		names = append(names, property.names(key+" "+name, defs)...)
	}
	return names
}

func (w *world) actionNames() (names []string) {
	var action struct {
		Inputs, Outputs map[string]struct {
			Default  string
			Required bool
		}
	}
	w.must(yaml.Unmarshal([]byte(w.readFile(w.Module, "action.yml")), &action))
	for name, input := range action.Inputs {
		names = append(names, fmt.Sprintf("action input %s default=%q required=%v", name, input.Default, input.Required))
	}
	for name := range action.Outputs {
		names = append(names, "action output "+name)
	}
	return names
}

// documentedNames reads the rules and the comment commands from the manual's generated tables,
// which TestGeneratedDocumentationIsFresh holds to the programs.
func (w *world) documentedNames() (names []string) {
	firstCells := func(page string) [][]string {
		_, table, _ := strings.Cut(w.readFile(w.Module, "docs", page), "<!-- generated:")
		table, _, _ = strings.Cut(table, "<!-- end -->")
		return regexp.MustCompile("(?m)^\\| `([^`]+)`").FindAllStringSubmatch(table, -1)
	}
	for _, cell := range firstCells("rules.md") {
		names = append(names, "rule "+cell[1])
	}
	for _, cell := range firstCells("commands.md") {
		command := "comment " + regexp.MustCompile(`^/[a-z-]+( [a-z-]+)*`).FindString(cell[1])
		names = append(names, command)
		for _, option := range regexp.MustCompile(`--[a-z-]+`).FindAllString(cell[1], -1) {
			names = append(names, command+" "+option)
		}
	}
	return names
}

func (w *world) botSetupNames() (names []string) {
	help, err := w.Command(w.Path("bot"), "setup", "--help").CombinedOutput()
	w.must(err)
	for _, match := range regexp.MustCompile(`(?m)^ +--?([a-z-]+)`).FindAllStringSubmatch(string(help), -1) {
		names = append(names, "bot setup --"+match[1])
	}
	return names
}

// The bot has no list of its settings and routes, so each is tried.
func TestReleasedBotSettingsAndRoutesRemain(t *testing.T) {
	w := newReleaseWorld(t)
	app := w.Install(testenv.AppPermissions())
	keyFile, database := filepath.Join(t.TempDir(), "key.pem"), filepath.Join(t.TempDir(), "queue.db")
	writeFile(t, keyFile, string(app.PrivateKeyPEM))

	// The test environment also sets STATEWARD_APP_ID, STATEWARD_WEBHOOK_SECRET, STATEWARD_GITHUB_API_URL and STATEWARD_LISTEN.
	bot := w.serve(app, "STATEWARD_PRIVATE_KEY=", "STATEWARD_PRIVATE_KEY_FILE="+keyFile, "STATEWARD_DATABASE="+database,
		"STATEWARD_WEBHOOK_SECRET_2=second", "STATEWARD_WEBHOOK_SECRET_3=third",
		"STATEWARD_RECOVER_EVERY=10m", "STATEWARD_GIVE_UP_AFTER=2h", "STATEWARD_WATCH_EVERY=never")
	if !strings.HasPrefix(w.readFile(database), "SQLite") || !strings.HasPrefix(bot.URL, "http://127.0.0.1:") {
		t.Fatalf("the bot serves at %s, or does not use %s", bot.URL, database)
	}
	for _, route := range []string{"/healthz", "/readyz", "/metrics"} {
		if status := send(t, http.MethodGet, bot.URL+route, "", "", nil); status != http.StatusOK {
			t.Errorf("GET %s gives %d", route, status)
		}
	}
	payload := []byte("{}")
	for secret, wantAccepted := range map[string]bool{app.WebhookSecret: true, "second": true, "third": true, "fourth": false} {
		status := send(t, http.MethodPost, bot.URL+"/webhook", "ping", sign("sha256", sha256.New, secret, payload), payload)
		if accepted := status/100 == 2; accepted != wantAccepted {
			t.Errorf("POST /webhook with the secret %q gives %d", secret, status)
		}
	}

	// A setting that the bot reads is one whose bad value it names. The bad id keeps it from starting in any case.
	for _, name := range []string{"APP_ID", "PRIVATE_KEY", "RECOVER_EVERY", "GIVE_UP_AFTER", "WATCH_EVERY"} {
		out, err := w.BotCommand(app, "STATEWARD_APP_ID=nonsense", "STATEWARD_"+name+"=nonsense").CombinedOutput()
		if err == nil || !strings.Contains(string(out), "STATEWARD_"+name) {
			t.Errorf("with a bad STATEWARD_%s the bot says: %s", name, out)
		}
	}
}
