package githubsim

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// manifestLife is how long the manifest flow may take, from the first form to the
// conversion of the code.
const manifestLife = time.Hour

// A manifest describes an App that somebody is asked to register.
type manifest struct {
	Name        string `json:"name"`
	URL         string `json:"url"`
	Description string `json:"description"`
	Hook        *struct {
		URL    string `json:"url"`
		Active *bool  `json:"active"`
	} `json:"hook_attributes"`
	RedirectURL string      `json:"redirect_url"`
	Public      bool        `json:"public"`
	Events      []string    `json:"default_events"`
	Permissions Permissions `json:"default_permissions"`
}

// permissionNames lists the permissions that a manifest may ask the simulator for.
var permissionNames = []string{
	"actions", "administration", "checks", "contents", "deployments", "discussions", "environments", "issues",
	"members", "merge_queues", "metadata", "packages", "pages", "pull_requests", "statuses", "workflows",
}

// eventNeeds maps each event that a manifest may subscribe to, to the permissions
// of which it takes one.
var eventNeeds = map[string][]string{
	"check_run":                   {"checks"},
	"check_suite":                 {"checks"},
	"create":                      {"contents"},
	"delete":                      {"contents"},
	"issue_comment":               {"issues", "pull_requests"},
	"issues":                      {"issues"},
	"merge_group":                 {"merge_queues"},
	"pull_request":                {"pull_requests"},
	"pull_request_review":         {"pull_requests"},
	"pull_request_review_comment": {"pull_requests"},
	"push":                        {"contents"},
	"status":                      {"statuses"},
	"workflow_run":                {"actions"},
}

// parseManifest reads a manifest, or says all that is wrong with it.
func parseManifest(text string) (manifest, error) {
	var m manifest
	if err := json.Unmarshal([]byte(text), &m); err != nil {
		return m, fmt.Errorf("the manifest is not valid JSON: %w", err)
	}
	problems := []error{checkURL("url", m.URL), checkURL("redirect_url", m.RedirectURL)}
	if m.Hook != nil {
		problems = append(problems, checkURL("hook_attributes.url", m.Hook.URL))
	} else if len(m.Events) > 0 {
		problems = append(problems, errors.New("default_events needs hook_attributes"))
	}
	for _, name := range slices.Sorted(maps.Keys(m.Permissions)) {
		if level := m.Permissions[name]; !slices.Contains(permissionNames, name) || level != read && level != write {
			problems = append(problems, fmt.Errorf("%s: %s is not a permission", name, level))
		}
	}
	for _, event := range m.Events {
		if !slices.ContainsFunc(eventNeeds[event], func(name string) bool { return m.Permissions.allow(name, read) }) {
			problems = append(problems, fmt.Errorf("the event %s is not supported by the permissions", event))
		}
	}
	return m, errors.Join(problems...)
}

func checkURL(field, value string) error {
	if u, err := url.Parse(value); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return fmt.Errorf("%s must be a URL", field)
	}
	return nil
}

// A proposal is a manifest on its way through the flow.
type proposal struct {
	manifest
	owner   *User
	state   string // to hand back with the code
	expires time.Time
	app     *App // once the button has been pressed
}

// configure makes app the App that p describes.
func (p *proposal) configure(app *App, name string) {
	app.name, app.owner, app.homepage, app.description = name, p.owner, p.URL, p.Description
	app.events = append([]string{}, p.Events...)
	switch {
	case p.Hook == nil:
		app.WebhookSecret = ""
	case p.Hook.Active == nil || *p.Hook.Active:
		app.webhookURL = p.Hook.URL
	}
	p.app = app
}

func convertManifest(c *call) *reply {
	p := c.codes[c.params["code"]]
	if p == nil || c.Now().After(p.expires) {
		return notFound()
	}
	delete(c.codes, c.params["code"])
	return jsonReply(http.StatusCreated, struct {
		*appJSON
		ClientID      string  `json:"client_id"`
		ClientSecret  string  `json:"client_secret"`
		WebhookSecret *string `json:"webhook_secret"`
		PEM           string  `json:"pem"`
	}{p.app.json(), fmt.Sprintf("Iv1.%016x", p.app.ID), rand.Text(), orNull(p.app.WebhookSecret), string(p.app.PrivateKeyPEM)})
}
