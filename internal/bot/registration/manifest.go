package registration

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/github/api"
)

// A manifest describes the App to GitHub.
type manifest struct {
	Name        string            `json:"name"`
	Description string            `json:"description"`
	Homepage    string            `json:"url"`
	Hook        hook              `json:"hook_attributes"`
	RedirectURL string            `json:"redirect_url"`
	Public      bool              `json:"public"` // whether strangers may install it
	Permissions map[string]Access `json:"default_permissions"`
	Events      []string          `json:"default_events"`
}

type hook struct {
	URL string `json:"url"`
}

func newManifest(o options, redirectURL string) manifest {
	permissions := make(map[string]Access)
	for _, p := range Permissions() {
		permissions[p.Name] = p.Access
	}
	return manifest{
		Name:        o.name,
		Description: "Carries out stateward's commands from comments, and checks changes to the state.",
		Homepage:    origin(o.webhook),
		Hook:        hook{o.webhook.String()},
		RedirectURL: redirectURL,
		Permissions: permissions,
		Events:      Events(),
	}
}

// An app is an App that GitHub has created.
type app struct {
	name        string
	installURL  string
	credentials credentials
}

// convert exchanges a code for its App. A code that is still unused is as good as
// the credentials, so no error holds it.
func convert(ctx context.Context, apiURL, code string) (*app, error) {
	client, err := api.Host{API: apiURL}.REST()
	if err != nil {
		return nil, err
	}
	created, _, err := client.Apps.CompleteAppManifest(ctx, url.PathEscape(code))
	if answer, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return nil, fmt.Errorf("%s answered %s", apiURL, answer.Response.Status)
	}
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), url.PathEscape(code), "CODE"))
	}
	if created.GetID() == 0 || created.GetPEM() == "" || created.GetWebhookSecret() == "" {
		return nil, fmt.Errorf("the answer from %s lacks the id, the private key or the webhook secret", apiURL)
	}
	return &app{
		name:        created.GetName(),
		installURL:  created.GetHTMLURL() + "/installations/new",
		credentials: credentials{created.GetID(), created.GetWebhookSecret(), created.GetPEM(), apiURL},
	}, nil
}
