package registration

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// conversionTimeout bounds the one call to GitHub's API, which nothing else
// interrupts: a code may be spent even though its answer is never read.
const conversionTimeout = 30 * time.Second

// callbackPath is where GitHub sends the browser back to.
const callbackPath = "/created"

// A flow is one registration, as the browser sees it.
type flow struct {
	options
	state  string
	stderr io.Writer
	done   chan struct{} // closed when the file has been written

	mu      sync.Mutex // held throughout a callback
	app     *app       // nil until a code has been converted
	saved   bool
	stopped bool
}

func newFlow(o options, stderr io.Writer) *flow {
	return &flow{options: o, state: rand.Text(), stderr: stderr, done: make(chan struct{})}
}

func (f *flow) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", f.guard(f.start))
	mux.Handle("GET "+callbackPath, f.guard(f.callback))
	return mux
}

// guard admits only the user's own browser.
func (f *flow) guard(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		local := isLoopback((&url.URL{Host: r.Host}).Hostname())
		if !local || subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("state")), []byte(f.state)) != 1 {
			problemPage{
				Title:  "This link is not part of the set-up",
				Advice: "Open the whole URL that bot setup printed in your terminal.",
			}.send(w, http.StatusForbidden)
			return
		}
		next(w, r)
	}
}

// start shows what the App will be, and the form that takes it to GitHub.
func (f *flow) start(w http.ResponseWriter, r *http.Request) {
	// The browser's own name for this server is right even through a tunnel.
	m := newManifest(f.options, "http://"+r.Host+callbackPath)
	encoded, _ := json.Marshal(m) // Encoding strings cannot fail.
	startPage{
		Name:        f.name,
		Org:         f.org,
		GitHub:      f.github.Host,
		Webhook:     f.webhook.String(),
		File:        f.out,
		Permissions: Permissions(),
		Events:      Events(),
		Action:      f.appsURL() + "/new?state=" + f.state,
		Manifest:    string(encoded),
	}.send(w)
}

// callback fetches and saves the credentials. A reload resumes at the step that
// failed.
func (f *flow) callback(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	code := r.URL.Query().Get("code")
	switch {
	case f.stopped:
		problemPage{
			Title:  "The set-up has stopped",
			Advice: "Your terminal says why.",
		}.send(w, http.StatusServiceUnavailable)
		return
	case code == "":
		problemPage{
			Title:  "GitHub sent no code",
			Advice: "Start again at the URL that bot setup printed in your terminal.",
		}.send(w, http.StatusBadRequest)
		return
	}

	if err := f.fetch(r.Context(), code); err != nil {
		f.fail(w, http.StatusBadGateway, problemPage{
			Title: "The App's credentials could not be fetched",
			Cause: err.Error(),
			Advice: "Reload the page in your browser to try again. If that does not help, delete the new App at " + f.appsURL() +
				", check --github-url and --api-url, and run bot setup again.",
		})
		return
	}
	if err := f.save(); err != nil {
		f.fail(w, http.StatusInternalServerError, problemPage{
			Title: "The App exists, but its credentials are not saved yet",
			Cause: err.Error(),
			Advice: "Leave bot setup running, for it still holds them. Make it possible to create " + f.out +
				", then reload the page in your browser.",
		})
		return
	}
	donePage{
		Name:       f.app.name,
		File:       f.out,
		Command:    runCommand(f.out),
		Webhook:    f.webhook.String(),
		InstallURL: f.app.installURL,
	}.send(w)
}

// fetch exchanges the code for the App, unless an earlier request has.
func (f *flow) fetch(ctx context.Context, code string) (err error) {
	if f.app != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), conversionTimeout)
	defer cancel()
	f.app, err = convert(ctx, f.api, code)
	return err
}

// save writes the credentials to their file, unless an earlier request has.
func (f *flow) save() error {
	if f.saved {
		return nil
	}
	if err := f.app.credentials.save(f.out); err != nil {
		return err
	}
	f.saved = true
	close(f.done)
	return nil
}

// fail reports a problem in both places where the user may be looking.
func (f *flow) fail(w http.ResponseWriter, status int, p problemPage) {
	fmt.Fprintf(f.stderr, "%s: %s\n%s\n", p.Title, p.Cause, p.Advice)
	p.send(w, status)
}

// stop waits for a callback that is under way and refuses later ones. It returns
// the App, if there is one, and whether its credentials are in the file.
func (f *flow) stop() (created *app, saved bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stopped = true
	return f.app, f.saved
}
