package githubsim_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/internal/testenv/githubsim/conformance"
)

const (
	viewerBody  = `{"query":"{ viewer { login } }"}`
	viewerQuery = "POST /graphql " + viewerBody
)

// inRepo returns the request for a selection on acme/shop.
func inRepo(selection string) string {
	return fmt.Sprintf(`POST /graphql {"query":%q}`, `{ repository(owner: "acme", name: "shop") { `+selection+` } }`)
}

func TestGraphQLIsExecuted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pull := w.openPull("one")
	w.openPull("two")
	w.openPull("three")
	pull.Comment("helper[bot]", "Hello")

	const comments = `pullRequest(number: 1) { timelineItems(first: 1) { nodes { ... on IssueComment { %s } } } }`
	for selection, want := range map[string]string{
		`a: pullRequest(number: 2) { number } a: pullRequest(number: 2) { b: merged }`:      `{"a":{"number":2,"b":false}}`,
		`pullRequest(number: 1) { number @skip(if: true) state @include(if: true) }`:        `{"pullRequest":{"state":"OPEN"}}`,
		`pullRequests(last: 1) { nodes { number } pageInfo { hasPreviousPage } }`:           `[{"number":3}],"pageInfo":{"hasPreviousPage":true}`,
		`pullRequests(first: 1, after: "cursor:0") { nodes { number } }`:                    `[{"number":2}]`,
		`pullRequests(first: 1, after: "what") { nodes { number } }`:                        `INVALID_CURSOR_ARGUMENTS`,
		`pullRequests(first: 101) { totalCount }`:                                           `{"repository":null},"errors":[{"type":"EXCESSIVE_PAGINATION"`,
		`pullRequests { nodes { number } }`:                                                 `MISSING_PAGINATION_BOUNDARIES`,
		`pullRequest(number: 9) { number }`:                                                 `"type":"NOT_FOUND","path":["repository","pullRequest"]`,
		`object(expression: "nowhere") { oid }`:                                             `{"data":{"repository":{"object":null}}}`,
		`object(expression: "main:docs") { __typename ... on Commit { oid } }`:              `{"object":{"__typename":"Tree"}}`,
		`object(expression: "main") { ... on Commit { file(path: "docs/a.md") { mode } } }`: `{"mode":33188}`,
		`object(expression: "main") { ... on Commit { file(path: "none") { oid } } }`:       `{"file":null}}},"errors":[{"type":"NOT_FOUND"`,
		fmt.Sprintf(comments, `author { __typename login }`):                                `{"__typename":"Bot","login":"helper"}`,
		fmt.Sprintf(comments, `fullDatabaseId`):                                             `{"fullDatabaseId":"3000000`,
	} {
		w.expect(w.token, inRepo(selection), 200, want)
	}

	pullsOnly := w.repo.WorkflowToken(permissions{"pull_requests": "read"})
	both := inRepo(`pullRequest(number: 1) { number } object(expression: "main") { oid }`)
	w.expect(pullsOnly, both, 200, `{"number":1},"object":null}},"errors":[{"type":"FORBIDDEN"`)
	stranger := w.AddRepo("acme/other", githubsim.RepoOptions{}).WorkflowToken(everything)
	w.expect(stranger, both, 200, `{"repository":null},"errors":[{"type":"NOT_FOUND"`)
}

func TestOurSchemaIsAPartOfGitHubs(t *testing.T) {
	t.Parallel()
	corpus := os.Getenv("STATEWARD_CORPUS")
	if corpus == "" {
		t.Skip("STATEWARD_CORPUS is unset")
	}
	published := must(conformance.Schema(filepath.Join(corpus, "graphql", "schema.graphql")))
	for name, ours := range must(conformance.Schema("schema.graphql")).Types {
		theirs := published.Types[name]
		if theirs == nil || theirs.Kind != ours.Kind {
			t.Errorf("GitHub has no %s %s", ours.Kind, name)
			continue
		}
		for _, value := range ours.EnumValues {
			if theirs.EnumValues.ForName(value.Name) == nil {
				t.Errorf("GitHub has no %s.%s", name, value.Name)
			}
		}
		for _, field := range ours.Fields {
			their := theirs.Fields.ForName(field.Name)
			if their == nil || their.Type.String() != field.Type.String() {
				t.Errorf("GitHub has no %s.%s of type %s", name, field.Name, field.Type)
				continue
			}
			for _, argument := range field.Arguments {
				if a := their.Arguments.ForName(argument.Name); a == nil || a.Type.String() != argument.Type.String() {
					t.Errorf("GitHub's %s.%s has no argument %s of type %s", name, field.Name, argument.Name, argument.Type)
				}
			}
		}
	}
}

func TestRebaseMerge(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Commit("work", "First", files{"a": "1\n"})
	w.repo.Commit("work", "Empty", nil)
	w.repo.Commit("main", "Meanwhile", files{"b": "1\n"})
	w.repo.OpenPull("ada", "work", "main").Merge(githubsim.MergeCommit)
	w.repo.Commit("work", "Second", files{"a": "2\n"})
	w.repo.Commit("main", "Later", files{"b": "2\n"})
	tip := w.repo.OpenPull("ada", "main", "work").Merge(githubsim.Rebase)

	log := strings.Split(w.repo.Git("log", "--topo-order", "-4", "--format=%s %an %cn", "main"), "\n")
	equal(t, "log", log, []string{"Second developer ada", "First developer ada", "Later developer developer", "Meanwhile developer developer"})
	equal(t, "files", w.repo.Git("show", "main:a", "main:b"), "2\n2")
	w.expect(w.token, "GET commits/"+tip, 200, `"verified":false`)
	w.expect(w.token, "GET commits/"+w.repo.Head("main~")+"/pulls", 200, `"number":2`)
}

func TestARebaseThatDiffersFromTheMergeIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	first := w.repo.Commit("work", "Add a", files{"a": "1\n"})
	main := w.repo.Commit("main", "Meanwhile", files{"b": "1\n"})
	identity := []string{"-c", "user.name=ada", "-c", "user.email=ada@example.com"}
	hiding := w.repo.Git(append(identity, "commit-tree", "-p", first, "-p", main, "-m", "Merge, without a", main+"^{tree}")...)
	w.repo.Git("update-ref", "refs/heads/work", hiding)
	pull := w.repo.OpenPull("ada", "main", "work")

	defer func() {
		if problem := fmt.Sprint(recover()); !strings.Contains(problem, "another result") {
			t.Errorf("the rebase ended with: %s", problem)
		}
	}()
	pull.Merge(githubsim.Rebase)
}

func TestAMergeWithSeveralBasesUsesThemAll(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Commit("main", "Both", files{"a": "0\n", "b": "0\n"})
	w.repo.Commit("work", "Set a", files{"a": "1\n"})
	w.repo.Commit("main", "Set b", files{"b": "1\n"})
	w.repo.Branch("earlier", "work")
	w.repo.OpenPull("ada", "work", "main").Merge(githubsim.MergeCommit)
	w.repo.OpenPull("ada", "main", "earlier").Merge(githubsim.MergeCommit)
	w.repo.Commit("work", "Undo both", files{"a": "0\n", "b": "0\n"})
	equal(t, "merge bases", len(strings.Fields(w.repo.Git("merge-base", "--all", "main", "work"))), 2)

	// Against either base alone, one of the two files would seem untouched, and would stay 1.
	w.repo.OpenPull("ada", "main", "work").Merge(githubsim.MergeCommit)
	equal(t, "files", w.repo.Git("show", "main:a", "main:b"), "0\n0")
}

func TestAnInvalidQueryGetsErrorsAndNoData(t *testing.T) {
	t.Parallel()
	w := newWorldWith(t, githubsim.Options{})
	for _, body := range []string{
		`{}`,
		`{"query":"{ viewer {"}`,
		`{"query":"{ viewer { shoeSize } }"}`,
		`{"query":"query($id: ID!) { node(id: $id) { id } }"}`,
		`{"query":"query($id: ID!) { viewer { login } }","variables":{"id":"unused"}}`,
	} {
		w.expect(w.token, "POST /graphql "+body, 200, `{"errors":[{"message":`)
	}
}
