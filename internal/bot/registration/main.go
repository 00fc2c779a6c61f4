package registration

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/exit"
)

const (
	// flowTimeout is as long as GitHub allows for the manifest flow.
	flowTimeout = time.Hour
	// shutdownTimeout is how long the last page has to reach the browser. Waiting for every
	// connection would take longer, because browsers open spare ones.
	shutdownTimeout = time.Second
)

// Main runs "bot setup" with the arguments that follow those words, and returns
// the exit code. It returns when the credentials are saved, when ctx ends, or after
// an hour. Stopping without an App is [exit.Refused], as bad usage is.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	fail := func(code int, err error) int {
		fmt.Fprintln(stderr, "bot setup:", err)
		return code
	}
	o, err := parseOptions(args, stdout)
	if errors.Is(err, flag.ErrHelp) {
		return exit.OK
	}
	if err != nil {
		return fail(exit.Refused, err)
	}
	if err := checkCreatable(o.out); err != nil {
		return fail(exit.Refused, err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.listen.String())
	if err != nil {
		return fail(exit.Internal, fmt.Errorf("%w; choose another address with --listen", err))
	}

	f := newFlow(o, stderr)
	fmt.Fprintf(stdout, openURLMessage, listener.Addr(), f.state)
	serveErr := serve(ctx, listener, f)
	created, saved := f.stop()
	switch {
	case saved:
		fmt.Fprintf(stdout, nextSteps, created.name, o.out, o.webhook, runCommand(o.out), created.installURL)
		return exit.OK
	case created != nil:
		return fail(exit.Internal, saveElsewhere(created, o))
	}
	return fail(exit.Refused, fmt.Errorf("stopped with no credentials: %w; "+
		"if GitHub has created the App, delete it at %s before you start again", serveErr, o.appsURL()))
}

const openURLMessage = `Open this URL in a browser in which you are signed in to GitHub:

  http://%s/?state=%s

Waiting for up to an hour.
`

const nextSteps = `
Registered %s. Its credentials are in %s; keep that file out of version control.

1. Start the bot, so that GitHub reaches it at %s:
     %s
2. Install the App in your repositories:
     %s
`

// serve runs f until it is done, or else returns why it could not.
func serve(ctx context.Context, listener net.Listener, f *flow) error {
	ctx, cancel := context.WithTimeoutCause(ctx, flowTimeout, errors.New("an hour has passed"))
	defer cancel()
	server := &http.Server{Handler: f.handler(), ReadHeaderTimeout: 10 * time.Second, WriteTimeout: 2 * conversionTimeout}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close() // The outcome is settled, whatever the connections do.
		}
	}()

	broken := make(chan error, 1)
	go func() { broken <- server.Serve(listener) }()
	select {
	case <-f.done:
		return nil
	case err := <-broken:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// saveElsewhere makes a last attempt to keep credentials that are not in their file,
// and returns what the user has to do.
func saveElsewhere(created *app, o options) error {
	path, err := created.credentials.saveToTemp()
	if err != nil {
		return fmt.Errorf("the credentials could be saved neither to %s nor to a temporary file (%w); "+
			"open App %d at %s, generate a private key and set a new webhook secret",
			o.out, err, created.credentials.appID, o.appsURL())
	}
	return fmt.Errorf("the credentials could not be saved to %s, so they are in %s; "+
		"move that file to a safe place, then install the App at %s", o.out, path, created.installURL)
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// runCommand returns the shell command that starts the bot with a file's settings.
func runCommand(file string) string {
	file = filepath.ToSlash(file)
	if !strings.Contains(file, "/") || strings.HasPrefix(file, "-") {
		file = "./" + file // The shell would look for it on PATH, or take it for an option.
	}
	if !plainWord.MatchString(file) {
		file = singleQuoted(file)
	}
	return "set -a; . " + file + "; set +a; bot"
}
