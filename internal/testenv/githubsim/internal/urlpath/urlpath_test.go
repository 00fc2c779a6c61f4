package urlpath_test

import (
	"net/url"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/urlpath"
)

func TestMatch(t *testing.T) {
	for _, tc := range []struct {
		template, path string
		want           map[string]string // nil for no match
	}{
		{"/app", "/app", map[string]string{}},
		{"/app", "/app/", nil},
		{"/app/{id}", "/app", nil},
		{"/app/{id}", "/app/", nil},
		{"/app/{id}", "/apps/1", nil},
		{"/commits/{ref}/pulls", "/commits/a%2Fb/pulls", map[string]string{"ref": "a/b"}},
		{"/commits/{ref}/pulls", "/commits/a/b/pulls", nil},
		{"/contents/{path...}", "/contents/a%20b/c", map[string]string{"path": "a b/c"}},
		{"/contents/{path...}", "/contents/", map[string]string{"path": ""}},
		{"/commits/{ref...}", "/commits", nil},
		{"/commits/{ref...}/check-runs", "/commits/heads/a/check-runs", map[string]string{"ref": "heads/a"}},
		{"/commits/{ref...}/check-runs", "/commits/check-runs", nil},
		{"/commits/{ref...}/check-runs", "/commits/heads/a", nil},
	} {
		u, err := url.Parse(tc.path)
		if err != nil {
			t.Fatal(err)
		}
		got, ok := urlpath.Match(tc.template, u)
		if ok != (tc.want != nil) || !cmp.Equal(got, tc.want) {
			t.Errorf("Match(%q, %q) = %v, %t; want %v", tc.template, tc.path, got, ok, tc.want)
		}
	}
}
