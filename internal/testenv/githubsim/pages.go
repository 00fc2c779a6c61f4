package githubsim

import (
	"crypto/rand"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxAppName is the most characters in the name of an App.
const maxAppName = 34

// pages returns the handler of the two steps of the manifest flow that happen in
// a browser. Whoever visits is signed in, and owns every organization.
func (s *Server) pages() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /settings/apps/new", s.propose)
	mux.HandleFunc("POST /organizations/{org}/settings/apps/new", s.propose)
	mux.HandleFunc("POST /settings/apps", s.accept)
	return mux
}

// propose takes a manifest and asks whether to create its App.
func (s *Server) propose(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	owner := s.user(developer)
	if org := r.PathValue("org"); org != "" {
		if owner = s.accounts[strings.ToLower(org)]; owner == nil || owner.Type != organization {
			appPage{Problem: "There is no such organization."}.send(w, http.StatusNotFound)
			return
		}
	}
	m, err := parseManifest(r.PostFormValue("manifest"))
	if err != nil {
		appPage{Problem: "Invalid GitHub App configuration:\n" + err.Error()}.send(w, http.StatusUnprocessableEntity)
		return
	}
	ticket := rand.Text()
	s.proposals[ticket] = &proposal{manifest: m, owner: owner, state: r.FormValue("state"), expires: s.Now().Add(manifestLife)}
	appPage{Ticket: ticket, Name: m.Name, Owner: owner.Login}.send(w, http.StatusOK)
}

// accept creates the App, and sends the browser back with the code that fetches
// its credentials.
func (s *Server) accept(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	ticket, name := r.PostFormValue("ticket"), strings.TrimSpace(r.PostFormValue("name"))
	p := s.proposals[ticket]
	if p == nil || s.Now().After(p.expires) {
		appPage{Problem: "This form has expired."}.send(w, http.StatusUnprocessableEntity)
		return
	}
	if problem := s.checkAppName(name); problem != "" {
		appPage{Problem: problem, Ticket: ticket, Name: name, Owner: p.owner.Login}.send(w, http.StatusUnprocessableEntity)
		return
	}
	p.configure(s.addApp(slugOf(name), p.Permissions), name)
	code := rand.Text()
	s.codes[code] = p
	delete(s.proposals, ticket)

	back := must(url.Parse(p.RedirectURL))
	query := back.Query()
	query.Set("code", code)
	if p.state != "" {
		query.Set("state", p.state)
	}
	back.RawQuery = query.Encode()
	http.Redirect(w, r, back.String(), http.StatusFound)
}

// checkAppName says why no new App can have this name, if none can.
func (s *Server) checkAppName(name string) (problem string) {
	switch slug := slugOf(name); {
	case slug == "":
		return "Name can't be blank."
	case utf8.RuneCountInString(name) > maxAppName:
		return fmt.Sprintf("Name cannot be longer than %d characters.", maxAppName)
	case slug == s.actions.Slug || slices.ContainsFunc(s.apps, func(a *App) bool { return a.Slug == slug }):
		return "Name is already taken."
	}
	return ""
}

var notInSlug = regexp.MustCompile(`[^a-z0-9_]+`)

func slugOf(name string) string {
	return strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(name), "-"), "-")
}

// An appPage shows a problem, the form that creates an App, or both.
type appPage struct {
	Problem             string
	Ticket, Name, Owner string
}

func (p appPage) send(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = appTemplate.Execute(w, p) // A browser may hang up.
}

// The empty icon keeps a browser from asking the API for one.
var appTemplate = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en">
<title>Create GitHub App</title>
<link rel="icon" href="data:,">
<h1>Simulated GitHub</h1>
{{with .Problem}}<pre role="alert">{{.}}</pre>{{end}}
{{if .Ticket}}<form method="post" action="/settings/apps">
<p>The App will belong to {{.Owner}}.</p>
<input type="hidden" name="ticket" value="{{.Ticket}}">
<label>GitHub App name <input name="name" value="{{.Name}}"></label>
<button>Create GitHub App</button>
</form>{{end}}
</html>
`))
