package githubsim_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/golang-jwt/jwt/v4"
	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/testenv/githubsim"
)

func TestAppAuthentication(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t), t.Context()
	app := w.AddApp("ward", permissions{"contents": "write", "issues": "read"})
	w.Advance(-48 * time.Hour) // Credentials must not follow this clock.
	installation := app.Install(w.repo, w.AddRepo("acme/depot", githubsim.RepoOptions{Private: true}))
	asApp := must(ghinstallation.NewAppsTransport(http.DefaultTransport, app.ID, app.PrivateKeyPEM))
	asApp.BaseURL = w.URL
	apps := w.client(asApp).Apps

	equal(t, "slug", got(apps.Get(ctx, "")).GetSlug(), "ward")
	created := got(apps.GetInstallation(ctx, installation.ID)).GetCreatedAt().Time
	equal(t, "created_at", created, installation.CreatedAt)
	equal(t, "backdated", time.Since(created) >= 48*time.Hour, true)
	refused(t, failed(apps.GetInstallation(ctx, w.AddApp("rival", nil).Install(w.repo).ID)), 404, "Not Found")

	gh := w.client(ghinstallation.NewFromAppsTransport(asApp, installation.ID))
	equal(t, "default branch", got(gh.Repositories.Get(ctx, "ACME", "Shop")).GetDefaultBranch(), "main")

	narrow := got(apps.CreateInstallationToken(ctx, installation.ID, &github.InstallationTokenOptions{
		Repositories: []string{"shop"},
		Permissions:  &github.InstallationPermissions{Contents: new("read")},
	})).GetToken()
	w.expect(narrow, "GET git/ref/heads/main", 200, w.root)
	w.expect(narrow, `POST git/blobs {"content":""}`, 403, "Resource not accessible by integration")
	w.expect(narrow, "GET /repos/acme/depot", 404, "Not Found")
	w.expect(narrow, "GET /app", 401, "JSON web token")

	for text, opts := range map[string]*github.InstallationTokenOptions{
		"not granted":    {Permissions: &github.InstallationPermissions{Issues: new("write")}},
		"not accessible": {RepositoryIDs: []int64{1}},
	} {
		refused(t, failed(apps.CreateInstallationToken(ctx, installation.ID, opts)), 422, text)
	}

	w.ExpireTokens()
	w.expect(narrow, "GET git/ref/heads/main", 401, "Bad credentials")
}

func TestJWTClaims(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	app, rival := w.AddApp("ward", nil), w.AddApp("rival", nil)
	key := must(jwt.ParseRSAPrivateKeyFromPEM(app.PrivateKeyPEM))
	sign := func(method jwt.SigningMethod, issuer int64, issued, expires time.Duration) string {
		claims := jwt.MapClaims{"iss": issuer, "iat": time.Now().Add(issued).Unix(), "exp": time.Now().Add(expires).Unix()}
		return must(jwt.NewWithClaims(method, claims).SignedString(key))
	}
	valid := sign(jwt.SigningMethodRS256, app.ID, -time.Minute, 9*time.Minute)
	w.expect(valid, "GET /app", 200, `"slug":"ward"`)
	w.expect(valid, "GET git/ref/heads/main", 401, "Bad credentials")

	for token, text := range map[string]string{
		"": "could not be decoded",
		sign(jwt.SigningMethodRS512, app.ID, -time.Minute, time.Minute):    "could not be decoded",
		sign(jwt.SigningMethodRS256, rival.ID, -time.Minute, time.Minute):  "could not be decoded",
		sign(jwt.SigningMethodRS256, 1, -time.Minute, time.Minute):         "could not be decoded",
		sign(jwt.SigningMethodRS256, app.ID, 5*time.Minute, 9*time.Minute): "'Issued at'",
		sign(jwt.SigningMethodRS256, app.ID, -time.Hour, -time.Minute):     "future time",
		sign(jwt.SigningMethodRS256, app.ID, 0, 20*time.Minute):            "too far in the future",
	} {
		w.expect(token, "GET /app", 401, text)
	}
}

func TestPermissions(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	issue, pull := w.repo.OpenIssue("ada", "Plans"), w.openPull("topic")
	comment := func(t *githubsim.Thread) string {
		return fmt.Sprintf(`POST issues/%d/comments {"body":"Hi"}`, t.Number)
	}

	issuesOnly := w.repo.WorkflowToken(permissions{"issues": "write"})
	w.expect(issuesOnly, comment(issue), 201, "github-actions[bot]")
	for request, accepted := range map[string]string{
		comment(pull):            "issues=write; pull_requests=write",
		"GET pulls/2":            "pull_requests=read",
		"GET contents/README.md": "contents=read",
		"GET actions/runs":       "actions=read",
		`POST check-runs {"name":"n","head_sha":"0"}`: "checks=write",
	} {
		refusal := w.expect(issuesOnly, request, 403, "Resource not accessible by integration")
		equal(t, request, refusal.header.Get("X-Accepted-GitHub-Permissions"), accepted)
	}
	w.expect(w.repo.WorkflowToken(permissions{"pull_requests": "write"}), comment(issue), 403, "not accessible")
	w.expect("", "GET /repos/acme/shop", 404, "Not Found")
	w.expect("forged", "GET /repos/acme/shop", 401, "Bad credentials")

	w.AddRepo("acme/site", githubsim.RepoOptions{}).Commit("main", "Start", files{"a": "a"})
	w.expect("", "GET /repos/acme/site/contents/a", 200, `"name":"a"`)
	w.expect("", `POST /repos/acme/site/git/blobs {"content":""}`, 401, "Requires authentication")
	w.expect(w.token, "GET /repos/acme/site/contents/a", 200, `"name":"a"`)
	w.expect(w.token, `POST /repos/acme/site/git/blobs {"content":""}`, 403, "not accessible")
}

func TestCollaboratorPermission(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.AddUser("stranger")
	w.repo.Grant("olga", "admin")
	w.repo.Grant("max", "maintain")
	w.repo.Grant("tim", "triage")
	w.repo.Grant("gone", "write")
	w.repo.Grant("gone", "none")
	for login, want := range map[string]string{
		"OLGA":                `"permission":"admin","role_name":"admin"`,
		"max":                 `"permission":"write","role_name":"maintain"`,
		"tim":                 `"permission":"read","role_name":"triage"`,
		"gone":                `"permission":"none"`,
		"stranger":            `"permission":"none"`,
		"github-actions[bot]": `"permission":"none"`,
	} {
		w.expect(w.token, "GET collaborators/"+login+"/permission", 200, want)
	}
	w.expect(w.token, "GET collaborators/Copilot/permission", 404, "is not a user")

	token := w.AddRepo("olga/blog", githubsim.RepoOptions{}).WorkflowToken(nil)
	w.expect(token, "GET /repos/olga/blog/collaborators/olga/permission", 200, `"permission":"admin"`)
	w.expect(token, "GET /repos/olga/blog/collaborators/stranger/permission", 200, `"permission":"read"`)
	w.expect("", "GET /repos/olga/blog/collaborators/stranger/permission", 401, "Requires authentication")
}

func TestTeamMembership(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	team := w.AddTeam("acme", "owners", "olga", "gone")
	team.Invite("newcomer")
	team.Remove("gone")
	token := w.AddApp("ward", permissions{"members": "read"}).Install(w.repo).Token()
	const request = "GET /orgs/acme/teams/owners/memberships/"

	w.expect(token, request+"olga", 200, `"state":"active"`)
	w.expect(token, request+"newcomer", 200, `"state":"pending"`)
	w.expect(token, request+"gone", 404, "Not Found")
	w.expect(w.token, request+"olga", 404, "Not Found")
	w.expect(w.AddApp("rival", nil).Install(w.repo).Token(), request+"olga", 403, "not accessible")
}
