package conformance_test

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/testenv/githubsim/conformance"
)

func TestMiddleware(t *testing.T) {
	corpus := os.Getenv("STATEWARD_CORPUS")
	if corpus == "" {
		t.Skip("STATEWARD_CORPUS is unset, so there is no OpenAPI description")
	}
	const (
		repo = "/repos/o/r"
		blob = `{"sha":"s","url":"u"}`
		ref  = `{"ref":"r","node_id":"n","url":"u","object":{"type":"commit","sha":"1111111111111111111111111111111111111111","url":"u"}}`
		raw  = "application/vnd.github.raw"
	)
	for _, tc := range []struct {
		name                       string
		method, path, accept, body string
		status                     int
		mediaType, answer          string
		violation                  string // empty for none
	}{
		{name: "good exchange", method: "POST", path: repo + "/git/blobs", body: `{"content":""}`, status: 201, answer: blob},
		{name: "slashes in a reference", path: repo + "/git/ref/heads/a/b", answer: ref},
		{name: "operation under a commit", path: repo + "/commits/abc/pulls", answer: "[]"},
		{name: "root directory", path: repo + "/contents/", answer: "[]"},
		{name: "general error", path: "/app", status: 401, answer: "{}"},
		{name: "raw body", path: repo + "/contents/a/b", accept: raw + "+json", mediaType: raw, answer: "text"},
		{name: "GraphQL", method: "POST", path: "/graphql", body: `{"query":"{ viewer { login } }"}`, answer: "{}"},
		{name: "GraphQL field", method: "POST", path: "/graphql", body: `{"query":"{ viewer { shoeSize } }"}`, answer: "{}", violation: "shoeSize"},

		{name: "unknown operation", path: repo + "/wishes", answer: "{}", violation: "no such operation"},
		{name: "unknown method", method: "PUT", path: "/app", answer: "{}", violation: "no such operation"},
		{name: "bad request body", method: "POST", path: repo + "/git/blobs", body: "{}", status: 201, answer: blob, violation: `"content" is missing`},
		{name: "null for a required body", method: "POST", path: repo + "/git/blobs", body: "null", status: 201, answer: blob, violation: "request: "},
		{name: "bad query", path: repo + "/commits?per_page=many", answer: "[]", violation: "per_page"},
		{name: "bad path parameter", path: repo + "/issues/one/comments", answer: "[]", violation: "issue_number"},
		{name: "bad response body", path: repo + "/git/ref/heads/a", answer: strings.Replace(ref, "node_id", "id", 1), violation: `"node_id" is missing`},
		{name: "bad error body", path: repo + "/commits/abc", status: 422, answer: "{}", violation: "response 422"},
		{name: "undeclared status", path: "/app", status: 202, answer: "{}", violation: "status is not supported"},
		{name: "raw body that was not asked for", path: repo + "/contents/a", mediaType: raw, answer: "text", violation: "Content-Type"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var reported error
			wrap, err := conformance.Middleware(filepath.Join(corpus, "openapi", "github-rest.json"), func(err error) { reported = errors.Join(reported, err) })
			if err != nil {
				t.Fatal(err)
			}
			status := cmp.Or(tc.status, http.StatusOK)
			server := wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); string(body) != tc.body {
					t.Errorf("the server got body %q, want %q", body, tc.body)
				}
				w.Header().Set("Content-Type", cmp.Or(tc.mediaType, "application/json"))
				w.WriteHeader(status)
				_, _ = io.WriteString(w, tc.answer)
			}))
			req := httptest.NewRequestWithContext(t.Context(), tc.method, tc.path, strings.NewReader(tc.body))
			req.Header.Set("Content-Type", "application/json")
			req.Header.Set("Accept", tc.accept)
			got := httptest.NewRecorder()
			server.ServeHTTP(got, req)

			if got.Code != status || got.Body.String() != tc.answer {
				t.Errorf("the client got %d %q, want %d %q", got.Code, got.Body, status, tc.answer)
			}
			if (reported == nil) != (tc.violation == "") || reported != nil && !strings.Contains(reported.Error(), tc.violation) {
				t.Errorf("reported %v, want %q", reported, tc.violation)
			}
		})
	}
}

func TestMissingDescription(t *testing.T) {
	if _, err := conformance.Middleware(filepath.Join(t.TempDir(), "none.json"), nil); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got error %v, want one for a missing file", err)
	}
}
