package githubsim

import (
	"net/http"
	"strings"
)

// Where the two APIs are. Routes and [Options.Wrap] know only github.com's paths.
const (
	graphQLPath           = "/graphql"
	enterpriseRESTRoot    = "/api/v3"
	enterpriseGraphQLRoot = "/api"
)

// site returns the handler of all that the server's address offers: the pages
// for a browser, and the API where the kind of GitHub has it.
func (s *Server) site(opts Options) http.Handler {
	var api http.Handler = http.HandlerFunc(s.serveAPI)
	if opts.Wrap != nil {
		api = opts.Wrap(api)
	}
	if opts.Enterprise {
		api = atEnterprisePaths(api)
	}
	pages := s.pages()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/settings/") || strings.HasPrefix(r.URL.Path, "/organizations/") {
			pages.ServeHTTP(w, r)
			return
		}
		api.ServeHTTP(w, r)
	})
}

// atEnterprisePaths serves api where GitHub Enterprise Server does, and only there.
func atEnterprisePaths(api http.Handler) http.Handler {
	rest, graphQL := http.StripPrefix(enterpriseRESTRoot, api), http.StripPrefix(enterpriseGraphQLRoot, api)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case path == enterpriseGraphQLRoot+graphQLPath:
			graphQL.ServeHTTP(w, r)
		case strings.HasPrefix(path, enterpriseRESTRoot+"/") && path != enterpriseRESTRoot+graphQLPath:
			rest.ServeHTTP(w, r)
		default:
			notFound().send(w)
		}
	})
}
