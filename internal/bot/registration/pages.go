package registration

import (
	"embed"
	"html/template"
	"net/http"
)

//go:embed pages
var pageFiles embed.FS

var pages = template.Must(template.ParseFS(pageFiles, "pages/*"))

// contentPolicy allows a page its own style and nothing more. It has no
// form-action, which would also bind GitHub's redirects to a sign-in service.
const contentPolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'none'"

type startPage struct {
	Name, Org, GitHub, Webhook, File string
	Permissions                      []Permission
	Events                           []string
	Action, Manifest                 string // where the form posts to, and what it posts
}

func (p startPage) send(w http.ResponseWriter) { render(w, http.StatusOK, "start.html", p) }

type donePage struct {
	Name, File, Command, Webhook, InstallURL string
}

func (p donePage) send(w http.ResponseWriter) { render(w, http.StatusOK, "done.html", p) }

type problemPage struct {
	Title, Cause, Advice string
}

func (p problemPage) send(w http.ResponseWriter, status int) { render(w, status, "problem.html", p) }

func render[P startPage | donePage | problemPage](w http.ResponseWriter, status int, name string, page P) {
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Content-Security-Policy", contentPolicy)
	h.Set("Cache-Control", "no-store")
	h.Set("Referrer-Policy", "strict-origin") // The query holds the state and the code.
	w.WriteHeader(status)
	_ = pages.ExecuteTemplate(w, name, page) // A browser may hang up.
}
