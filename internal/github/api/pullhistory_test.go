package api_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

func TestPullHistoryNamesWhoEditedAndWhoDeleted(t *testing.T) {
	f := newFixture(t)
	pull := f.openPull("main", "work")
	post := func() *githubsim.Comment { return pull.Comment("olga", "text") }
	byPerson, byBot, plain, own, others, orphaned := post(), post(), post(), post(), post(), post()
	reply := pull.Comment("ward[bot]", "done")
	own.EditAtOnce("olga", "mended")
	others.Edit("ada", "changed")
	others.Edit("ada", "changed again")
	f.send(http.MethodPatch, fmt.Sprint("issues/comments/", others.ID), `{"body":"by a workflow"}`)
	orphaned.Edit("gone", "changed")
	f.DeleteUser("gone")
	byPerson.DeleteAs("ada")
	if err := f.client.DeleteComment(t.Context(), byBot.ID); err != nil {
		t.Fatal(err)
	}

	var got api.PullHistory
	same(t, "requests", f.requests(func() { got = succeed(f.client.PullHistory(t.Context(), pull.Number, "work")) }), 1)
	olga, ada, actions := f.user("olga"), f.user("ada"), f.user("github-actions[bot]")
	same(t, "history", got, api.PullHistory{Author: ada, Base: "main", Timeline: []api.TimelineItem{
		{Author: olga, CommentID: plain.ID},
		{Author: olga, CommentID: own.ID, Edited: true, Editors: []api.User{olga}},
		{Author: olga, CommentID: others.ID, Edited: true, Editors: []api.User{actions, ada}},
		{Author: olga, CommentID: orphaned.ID, Edited: true, Editors: []api.User{{}}},
		{Author: f.user("ward[bot]"), CommentID: reply.ID},
		{Author: olga, Deleted: true, DeletedBy: ada},
		{Author: olga, Deleted: true, DeletedBy: actions},
	}}, cmpopts.IgnoreTypes(time.Time{}))
	same(t, "posted", got.Timeline[2].At, others.CreatedAt)
	same(t, "edited later", got.Timeline[2].EditedAt.After(others.CreatedAt), true)
	same(t, "deleted later", got.Timeline[5].At.After(byPerson.CreatedAt), true)
}

func TestPullHistoryReadsEveryPage(t *testing.T) {
	f := newFixture(t)
	pull := f.openPull("main", "work")
	for range 100 {
		pull.Comment("ada", "chatter")
	}
	last := pull.Comment("olga", "text")
	last.Edit("ada", "the edit that the others bury")
	for range 100 {
		last.Edit("olga", "text")
	}
	var got api.PullHistory
	same(t, "requests", f.requests(func() { got = succeed(f.client.PullHistory(t.Context(), pull.Number, "work")) }), 3)
	same(t, "comments", len(got.Timeline), 101)
	same(t, "editors", got.Timeline[100].Editors, []api.User{f.user("olga"), f.user("ada")})
}

func TestPullHistoryFindsRelatedPulls(t *testing.T) {
	f := newFixture(t)
	const head = "RATE_LIMITED" // In the data of an answer, this is only a name.
	f.repo.Commit(head, "Work", files{"a": "1\n"})
	var closed []int
	for range 21 {
		earlier := f.repo.OpenPull("ada", "main", head)
		earlier.Close()
		closed = append([]int{earlier.Number}, closed...)
	}
	fork := f.repo.Fork("fred")
	fromFork := f.repo.OpenForkPull("fred", "main", fork, head)
	fromFork.Close()
	f.openPull(head, "abandoned").Close()
	part := f.openPull(head, "part")
	mergedIn := []api.MergedPull{{Number: part.Number, Head: "part", MergeCommit: part.Merge(githubsim.Squash)}}
	pull := f.openPull("main", head)
	pull.Merge(githubsim.MergeCommit)

	got := succeed(f.client.PullHistory(t.Context(), pull.Number, head))
	same(t, "history", got, api.PullHistory{Author: f.user("ada"), Merged: true, Base: "main", Closed: closed[:20], MergedIn: mergedIn})
	same(t, "without itself", succeed(f.client.PullHistory(t.Context(), closed[0], head)).Closed, closed[1:])
	got = succeed(f.client.PullHistory(t.Context(), fromFork.Number, head))
	same(t, "from a fork", got, api.PullHistory{Author: f.user("fred"), Base: "main"})
	if _, err := f.client.PullHistory(t.Context(), pull.Number, "part"); err == nil {
		t.Error("the name of another branch was accepted")
	}
}

func TestAFailedQueryIsNeverTakenForAnAnswer(t *testing.T) {
	f := newFixture(t)
	pull := f.openPull("main", "work")
	failures := func(c *api.Client) []error {
		_, history := c.PullHistory(t.Context(), pull.Number, "work")
		_, merge := c.TestMerge(t.Context(), pull.Number)
		_, versions := c.Versions(t.Context(), f.tip("main"), []string{"a"}, time.Time{})
		return []error{history, merge, versions}
	}
	for i, err := range failures(f.clientWith(f.repo.WorkflowToken(nil))) {
		if !errors.Is(err, api.ErrForbidden) {
			t.Errorf("query %d without permissions: %v", i, err)
		}
	}
	for _, body := range []string{
		`{}`,
		`{"data":{"repository":null}}`,
		`{"data":{"repository":{"pullRequest":{"headRefName":"work"},"object":{"oid":"` + f.root + `"}}}}`,
		`{"data":{"repository":{"pullRequest":{"mergeable":"UNKNOWN"}}},"errors":[{"message":"timeout"}]}`,
	} {
		f.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			_, _ = io.WriteString(w, body)
			return true
		})
		for i, err := range failures(f.client) {
			if err == nil {
				t.Errorf("query %d accepted %s", i, body)
			}
		}
	}
}
