package registration

import (
	"io"
	"strings"
	"testing"
)

// These tests only parse, so they may name hosts and addresses that are not theirs.
func parse(line string) (options, error) {
	return parseOptions(strings.Fields("--webhook-url https://bot.example "+line), io.Discard)
}

func TestOptionsAreCompleted(t *testing.T) {
	api := func(o options) string { return o.api }
	webhook := func(o options) string { return o.webhook.String() }
	listen := func(o options) string { return o.listen.String() }
	for _, test := range []struct {
		line  string
		field func(options) string
		want  string
	}{
		{"", api, "https://api.github.com"},
		{"--github-url https://GitHub.com/", api, "https://api.github.com"},
		{"--github-url https://acme.ghe.com", api, "https://api.acme.ghe.com"},
		{"--github-url https://git.example:8443", api, "https://git.example:8443/api/v3"},
		{"--github-url https://git.example --api-url https://api.git.example/", api, "https://api.git.example"},
		{"", webhook, "https://bot.example/webhook"},
		{"--webhook-url https://bot.example/", webhook, "https://bot.example/webhook"},
		{"--webhook-url https://bot.example/hooks/ward", webhook, "https://bot.example/hooks/ward"},
		{"", listen, "127.0.0.1:0"},
		{"--listen localhost:8080", listen, "127.0.0.1:8080"},
		{"--listen [::1]:8080", listen, "[::1]:8080"},
		{"", options.appsURL, "https://github.com/settings/apps"},
		{"--org acme", options.appsURL, "https://github.com/organizations/acme/settings/apps"},
	} {
		o, err := parse(test.line)
		if err != nil {
			t.Errorf("%q: %v", test.line, err)
		} else if got := test.field(o); got != test.want {
			t.Errorf("%q: got %s, want %s", test.line, got, test.want)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for line, want := range map[string]string{
		"--webhook-url=":                               "is required",
		"--webhook-url http://bot.example":             "must be an https URL",
		"--webhook-url bot.example":                    "must be an https URL",
		"--webhook-url https://me:hunter2@bot.example": "no user",
		"--webhook-url https://localhost:8080":         "cannot reach",
		"--github-url git.example":                     "--github-url must be a URL",
		"--github-url http://git.example":              "must start with https://",
		"--github-url https://git.example/acme":        "takes no path",
		"--api-url http://git.example/api/v3":          "must start with https://",
		"--api-url https://me:hunter2@git.example":     "--api-url must be a URL",
		"--api-url https://git.example/it's":           "--api-url must be a URL",
		"--listen :8080":                               "not a loopback address",
		"--listen 0.0.0.0:8080":                        "not a loopback address",
		"--listen bot.example:8080":                    "not a loopback address",
		"--listen 127.0.0.1":                           "with a port",
		"--org acme/shop":                              "not an organization's login",
		"--name=":                                      "1 to 34 characters",
		"--name " + strings.Repeat("x", 35):            "1 to 34 characters",
		"--out=":                                       "must name a file",
		"--force":                                      "not defined",
		"now":                                          `unexpected argument "now"`,
	} {
		if _, err := parse(line); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want an error with %q and no password", line, err, want)
		}
	}
}

func TestRunCommand(t *testing.T) {
	for file, want := range map[string]string{
		"stateward.env":  "./stateward.env",
		"/etc/ward.env":  "/etc/ward.env",
		"ada's keys.env": `'./ada'\''s keys.env'`,
	} {
		if got := runCommand(file); !strings.Contains(got, "; . "+want+"; ") {
			t.Errorf("runCommand(%q) = %s, want it to read %s", file, got, want)
		}
	}
}
