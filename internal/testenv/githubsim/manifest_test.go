package githubsim_test

import (
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stateward/stateward/internal/testenv/githubsim"
)

const wardManifest = `{
	"name": "Ward", "url": "https://ward.example", "redirect_url": "http://127.0.0.1/back?step=2",
	"hook_attributes": {"url": "https://ward.example/webhook"},
	"default_permissions": {"contents": "write", "issues": "read"}, "default_events": ["push"]
}`

// submit posts a form to a page, and follows no redirect.
func (w *world) submit(path string, form url.Values) answer {
	req := must(http.NewRequestWithContext(w.t.Context(), http.MethodPost, w.WebRoot+path, strings.NewReader(form.Encode())))
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := http.DefaultTransport.RoundTrip(req)
	check(err)
	defer func() { check(resp.Body.Close()) }()
	return answer{resp.StatusCode, resp.Header, string(must(io.ReadAll(resp.Body)))}
}

var ticketField = regexp.MustCompile(`name="ticket" value="(\w+)"`)

// create presses the button on a page, with the App's name filled in.
func (w *world) create(page answer, name string) answer {
	w.t.Helper()
	ticket := ticketField.FindStringSubmatch(page.body)
	if ticket == nil || !strings.Contains(page.body, "<button>Create GitHub App") {
		w.t.Fatalf("no form in %d %s", page.status, page.body)
	}
	return w.submit("/settings/apps", url.Values{"ticket": {ticket[1]}, "name": {name}})
}

func redirection(a answer) url.Values {
	return must(url.Parse(a.header.Get("Location"))).Query()
}

func TestManifestFlow(t *testing.T) {
	t.Parallel()
	for path, owner := range map[string]string{"/settings/apps/new": "developer", "/organizations/acme/settings/apps/new": "acme"} {
		w, ctx := newWorldWith(t, githubsim.Options{Enterprise: owner == "acme", Wrap: conforming(t)}), t.Context()
		page := w.submit(path+"?state=a%26b", url.Values{"manifest": {wardManifest}})
		equal(t, "Apps before the button", len(w.Apps()), 0)
		back := redirection(w.create(page, "Ward"))
		equal(t, "query", []string{back.Get("state"), back.Get("step")}, []string{"a&b", "2"})
		equal(t, "the button again", w.create(page, "Other").status, 422)

		anybody := w.client(nil).Apps
		config, app := got(anybody.CompleteAppManifest(ctx, back.Get("code"))), w.Apps()[0]
		equal(t, "App", []string{config.GetName(), config.GetSlug(), config.GetOwner().GetLogin()}, []string{"Ward", "ward", owner})
		equal(t, "credentials", []string{config.GetPEM(), config.GetWebhookSecret()}, []string{string(app.PrivateKeyPEM), app.WebhookSecret})
		equal(t, "id", got(w.asApp(app).Apps.Get(ctx, "")).GetID(), config.GetID())
		equal(t, "permissions", app.Permissions(), permissions{"contents": "write", "issues": "read", "metadata": "read"})
		equal(t, "events", app.Events(), []string{"push"})
		equal(t, "webhook", app.WebhookURL(), "https://ward.example/webhook")
		refused(t, failed(anybody.CompleteAppManifest(ctx, back.Get("code"))), 404, "Not Found")

		app.Install(w.repo)
		w.repo.OpenIssue("ada", "Plans").Comment("olga", "/help")
		equal(t, "deliveries of events not subscribed to", len(app.Take()), 0)
	}
}

func TestManifestFlowEndsAfterAnHour(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	form := url.Values{"manifest": {wardManifest}}
	idle := w.submit("/settings/apps/new", form)
	code := redirection(w.create(w.submit("/settings/apps/new", form), "ward")).Get("code")
	w.Advance(61 * time.Minute)
	equal(t, "the button", w.create(idle, "rival").status, 422)
	refused(t, failed(w.client(nil).Apps.CompleteAppManifest(t.Context(), code)), 404, "Not Found")
}

func TestManifestNameIsTaken(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.AddApp("ward", nil)
	again := w.create(w.submit("/settings/apps/new", url.Values{"manifest": {wardManifest}, "state": {"s"}}), "Ward")
	equal(t, "says so", strings.Contains(again.body, "already taken"), true)
	equal(t, "state after another name", redirection(w.create(again, "rival")).Get("state"), "s")
}

func TestInvalidManifests(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, test := range []struct{ old, new, want string }{
		{`{`, `[`, "not valid JSON"},
		{`"url": "https://ward.example",`, ``, "\nurl must be a URL"},
		{`http://127.0.0.1/back`, `back`, "redirect_url must be a URL"},
		{`https://ward.example/webhook`, ``, "hook_attributes.url must be a URL"},
		{`"hook_attributes"`, `"hook"`, "needs hook_attributes"},
		{`"issues"`, `"pull-requests"`, "pull-requests: read is not a permission"},
		{`"read"`, `"all"`, "issues: all is not a permission"},
		{`"push"`, `"merge_group"`, "merge_group is not supported"},
	} {
		page := w.submit("/settings/apps/new", url.Values{"manifest": {strings.Replace(wardManifest, test.old, test.new, 1)}})
		if page.status != 422 || !strings.Contains(page.body, test.want) || ticketField.MatchString(page.body) {
			t.Errorf("got %d %s, want 422 with %q and no form", page.status, page.body, test.want)
		}
	}
	equal(t, "unknown organization", w.submit("/organizations/nobody/settings/apps/new", url.Values{"manifest": {wardManifest}}).status, 404)
}
