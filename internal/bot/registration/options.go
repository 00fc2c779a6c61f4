package registration

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/stateward/stateward/internal/github/api"
)

const usage = `Register stateward's GitHub App in a browser, and save its credentials.

For your own account:
  bot setup --webhook-url https://bot.example.com

For an organization on GitHub Enterprise Server:
  bot setup --webhook-url https://bot.example.com --org acme --github-url https://github.example.com

Flags:
`

// maxName is the most characters that GitHub allows in the name of an App.
const maxName = 34

var orgLogin = regexp.MustCompile(`^\w[\w-]*$`)

// options is a command line that has been checked and completed.
type options struct {
	name    string
	org     string // empty for the account of whoever is signed in
	webhook *url.URL
	github  *url.URL // with no path
	api     string   // with no final slash
	listen  netip.AddrPort
	out     string
}

// parseOptions reads the command line. If that asks for help, it writes the help
// and returns [flag.ErrHelp].
func parseOptions(args []string, help io.Writer) (options, error) {
	var o options
	flags := flag.NewFlagSet("bot setup", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	webhook := flags.String("webhook-url", "", "the bot's public https `URL`; /webhook is added if it has no path (required)")
	github := flags.String("github-url", "https://github.com", "the `URL` of GitHub's web pages")
	api := flags.String("api-url", "", "the `URL` of GitHub's API (default: derived from --github-url)")
	listen := flags.String("listen", "127.0.0.1:0", "the loopback `address` of the set-up page; port 0 is any free port")
	flags.StringVar(&o.org, "org", "", "the `organization` that will own the App (default: your own account)")
	flags.StringVar(&o.name, "name", "stateward", "the App's `name`, which you can still change on GitHub")
	flags.StringVar(&o.out, "out", "stateward.env", "the new `file` for the credentials")

	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprint(help, usage)
		flags.SetOutput(help)
		flags.PrintDefaults()
		return o, err
	case err != nil:
		return o, fmt.Errorf("%w; see bot setup --help", err)
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q; see bot setup --help", flags.Arg(0))
	case strings.TrimSpace(o.name) == "" || utf8.RuneCountInString(o.name) > maxName:
		return o, fmt.Errorf("--name must have 1 to %d characters", maxName)
	case o.org != "" && !orgLogin.MatchString(o.org):
		return o, fmt.Errorf("--org %q is not an organization's login; give one like acme", o.org)
	case o.out == "":
		return o, errors.New("--out must name a file")
	}

	var err error
	if o.webhook, err = parseWebhook(*webhook); err != nil {
		return o, err
	}
	if o.github, err = parseRoot("--github-url", *github); err != nil {
		return o, err
	}
	if o.github.Path != "" {
		return o, fmt.Errorf("--github-url takes no path; give %s", origin(o.github))
	}
	apiRoot, err := parseRoot("--api-url", cmp.Or(*api, apiOf(o.github)))
	if err != nil {
		return o, err
	}
	o.api = apiRoot.String()
	o.listen, err = parseListen(*listen)
	return o, err
}

// parseWebhook reads --webhook-url. Its errors do not quote the URL, which might hold a password.
func parseWebhook(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case text == "":
		return nil, errors.New("--webhook-url is required; " +
			"give the URL at which GitHub will reach the bot, like https://bot.example.com")
	case err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.Fragment != "":
		return nil, errors.New("--webhook-url must be an https URL with no user or fragment, like https://bot.example.com")
	case isLoopback(u.Hostname()):
		return nil, fmt.Errorf("--webhook-url is at %s, which GitHub cannot reach; give the bot's public URL", u.Hostname())
	case u.Path == "" || u.Path == "/":
		u.Path = "/webhook"
	}
	return u, nil
}

// parseRoot reads a URL of GitHub's. The credentials will come from there, so
// plain HTTP must not leave the machine.
func parseRoot(flagName, text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(text, "/"))
	if err != nil || u.Hostname() == "" || u.User != nil || strings.ContainsAny(text, "?#'") {
		return nil, fmt.Errorf("%s must be a URL with no user, query or fragment, like https://github.example.com", flagName)
	}
	if u.Scheme != "https" && (u.Scheme != "http" || !isLoopback(u.Hostname())) {
		return nil, fmt.Errorf("%s %q must start with https://", flagName, text)
	}
	u.Host = strings.ToLower(u.Host)
	return u, nil
}

// apiOf returns the root of the API of the GitHub whose pages are at web.
func apiOf(web *url.URL) string {
	switch host := web.Hostname(); {
	case host == "github.com" || host == "www.github.com":
		return api.DefaultAPI
	case strings.HasSuffix(host, ".ghe.com"):
		return "https://api." + host
	}
	return origin(web) + "/api/v3"
}

// parseListen reads --listen. It takes localhost for 127.0.0.1 and asks no
// resolver, which could answer with any address.
func parseListen(text string) (netip.AddrPort, error) {
	literal := text
	if port, ok := strings.CutPrefix(text, "localhost:"); ok {
		literal = net.JoinHostPort("127.0.0.1", port)
	}
	addr, err := netip.ParseAddrPort(literal)
	if err != nil || !addr.Addr().IsLoopback() {
		return addr, fmt.Errorf("--listen %q is not a loopback address with a port; "+
			"give one like 127.0.0.1:8080, and from another machine reach it with ssh -L", text)
	}
	return addr, nil
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback() || strings.EqualFold(host, "localhost")
}

func origin(u *url.URL) string {
	return u.Scheme + "://" + u.Host
}

// appsURL returns the page that lists the Apps of the future owner.
func (o options) appsURL() string {
	if o.org != "" {
		return origin(o.github) + "/organizations/" + o.org + "/settings/apps"
	}
	return origin(o.github) + "/settings/apps"
}
