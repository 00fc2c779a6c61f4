package githubsim_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/testenv/githubsim"
)

func TestEnterprisePaths(t *testing.T) {
	t.Parallel()
	w := newWorldWith(t, githubsim.Options{Enterprise: true, Wrap: conforming(t)})
	equal(t, "URLs", []string{w.URL, w.GraphQLURL}, []string{w.WebRoot + "/api/v3", w.WebRoot + "/api/graphql"})

	w.repo.Commit("main", "More", files{"a b": "1"})
	w.expect(w.token, "GET contents/a%20b", 200, `"name":"a b"`)
	page := w.expect(w.token, "GET commits?per_page=1", 200, `"url":"`+w.URL+"/repos/acme/shop/commits/")
	if link := page.header.Get("Link"); !strings.HasPrefix(link, "<"+w.URL+"/repos/acme/shop/commits?page=2") {
		t.Errorf("got Link %s, want page 2 below %s", link, w.URL)
	}

	for request, want := range map[string]int{
		"POST /api/graphql":        200,
		"POST /api/v3/graphql":     404,
		"POST /graphql":            404,
		"GET /repos/acme/shop":     404,
		"GET /api/repos/acme/shop": 404,
	} {
		method, path, _ := strings.Cut(request, " ")
		req := must(http.NewRequestWithContext(t.Context(), method, w.WebRoot+path, strings.NewReader(viewerBody)))
		req.Header.Set("Authorization", "Bearer "+w.token)
		resp, err := http.DefaultClient.Do(req)
		check(err)
		check(resp.Body.Close())
		equal(t, request, resp.StatusCode, want)
	}
}
