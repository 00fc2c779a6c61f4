package api_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

func TestBranchRulesClaimOnlyWhatIsVisible(t *testing.T) {
	f := newFixture(t)
	ci := []string{"ci"}
	type required = githubsim.Requirements
	for _, tt := range []struct {
		name     string
		kind     githubsim.Protection
		required required
		refusal  string // of the request for rulesets
		want     api.BranchRules
	}{
		{name: "no protection", want: api.BranchRules{AllChecks: true, AllowsOutdated: true}},
		{"a check", githubsim.Ruleset, required{Checks: ci}, "", api.BranchRules{Checks: ci, AllChecks: true, AllowsOutdated: true}},
		{"up to date", githubsim.Ruleset, required{Checks: ci, UpToDate: true}, "", api.BranchRules{Checks: ci, AllChecks: true}},
		{"a queue", githubsim.Ruleset, required{MergeQueue: true}, "", api.BranchRules{AllChecks: true}},
		{"classic", githubsim.ClassicProtection, required{Checks: ci}, "", api.BranchRules{Checks: ci, AllChecks: true}},
		{name: "hidden rulesets", refusal: "Resource not accessible by integration"},
		{name: "a plan with no rulesets", refusal: "Upgrade to GitHub Pro", want: api.BranchRules{AllChecks: true, AllowsOutdated: true}},
	} {
		f.repo.Protect("main", tt.kind)
		f.repo.Require("main", tt.required)
		f.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			refused := tt.refusal != "" && strings.Contains(r.URL.Path, "/rules/")
			if refused {
				http.Error(w, `{"message": "`+tt.refusal+`"}`, http.StatusForbidden)
			}
			return refused
		})
		same(t, tt.name, succeed(f.client.BranchRules(t.Context(), "main")), tt.want)
	}
}

func TestOpenThreadsTakeOneRequest(t *testing.T) {
	f := newFixture(t)
	for branch, comments := range map[string]int{"short": 29, "long": 31} {
		pull := f.openPull("main", branch)
		for range comments {
			pull.Comment("ada", "More")
		}
	}
	partial, read := map[string]bool{}, map[string]int{}
	same(t, "requests", f.requests(func() {
		threads, _, err := f.client.OpenThreads(t.Context())
		for _, thread := range succeed(threads, err) {
			partial[thread.Pull.Head], read[thread.Pull.Head] = thread.Partial, len(thread.Comments)
		}
	}), 1)
	same(t, "partial", partial, map[string]bool{"short": false, "long": true})
	same(t, "comments", read, map[string]int{"short": 29, "long": 30})

	blind := f.clientWith(f.repo.WorkflowToken(githubsim.Permissions{"contents": "read"}))
	if _, _, err := blind.OpenThreads(t.Context()); !errors.Is(err, api.ErrForbidden) {
		t.Errorf("a token that cannot read pull requests got %v", err)
	}
}
