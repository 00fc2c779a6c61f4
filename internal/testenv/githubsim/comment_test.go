package githubsim_test

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/testenv/githubsim"
)

func TestComments(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t), t.Context()
	issue := w.repo.OpenIssue("ada", "Plans")
	post := func(body string) (*github.IssueComment, *github.Response, error) {
		return w.gh.Issues.CreateComment(ctx, "acme", "shop", issue.Number, &github.IssueComment{Body: &body})
	}
	get := func(id int64) string { return fmt.Sprintf("GET issues/comments/%d", id) }

	posted := got(post(strings.Repeat("é", 65_536)))
	equal(t, "the id is wide", posted.GetID() > math.MaxInt32, true)
	equal(t, "issue_url", posted.GetIssueURL(), w.URL+"/repos/acme/shop/issues/1")
	equal(t, "author", issue.Comments()[0].Author, "github-actions[bot]")
	refused(t, failed(post(strings.Repeat("x", 65_537))), 422, "maximum is 65536 characters")
	refused(t, failed(post(" ")), 422, "cannot be blank")

	must(w.gh.Issues.DeleteComment(ctx, "acme", "shop", posted.GetID()))
	w.expect(w.token, get(posted.GetID()), 404, "Not Found")
	equal(t, "comments left", len(issue.Comments()), 0)

	w.expect(w.token, get(issue.Comment("olga", "x").ID), 200, `"performed_via_github_app":null`)
	w.expect(w.token, get(issue.Comment("olga", "x", githubsim.ViaApp(w.AddApp("ward", nil))).ID), 200, `"slug":"ward"`)
	w.expect(w.token, get(issue.Comment("olga", "x", githubsim.NullUser()).ID), 200, `"user":null`)
	w.expect(w.token, get(issue.Comment("helper[bot]", "x").ID), 200, `"type":"Bot"`)

	elsewhere := w.AddRepo("acme/site", githubsim.RepoOptions{}).OpenIssue("ada", "Other").Comment("olga", "x")
	w.expect(w.token, get(elsewhere.ID), 404, "Not Found")
	w.expect(w.token, "GET issues/9/comments", 404, "Not Found")
}

func TestListComments(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	issue := w.repo.OpenIssue("ada", "Plans")
	for i := range 101 {
		issue.Comment("ada", strconv.Itoa(i))
	}
	list := func(opts github.IssueListCommentsOptions) (bodies []string, next int) {
		comments, resp, err := w.gh.Issues.ListComments(t.Context(), "acme", "shop", issue.Number, &opts)
		return pluck(must(comments, err), (*github.IssueComment).GetBody), resp.NextPage
	}
	for opts, want := range map[github.ListOptions][]int{
		{}:                       {30, 2},
		{PerPage: 1000}:          {100, 2},
		{PerPage: 100, Page: 2}:  {1, 0},
		{PerPage: 100, Page: 99}: {0, 0},
	} {
		bodies, next := list(github.IssueListCommentsOptions{ListOptions: opts})
		equal(t, fmt.Sprint("size and next page of ", opts), []int{len(bodies), next}, want)
	}

	w.Advance(time.Hour)
	since := w.Now()
	issue.Comment("ada", "new")
	issue.Comments()[7].Edit("ada", "edited")
	bodies, _ := list(github.IssueListCommentsOptions{Since: &since})
	equal(t, "since", bodies, []string{"edited", "new"})
}

func TestEditsAndGraphQL(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Grant("olga", "admin")
	issue := w.repo.OpenIssue("ada", "Plans")
	query := func(c *githubsim.Comment) string {
		return fmt.Sprintf(`POST /graphql {"query":"query($id:ID!){\n node(id: $id) { ... on IssueComment { lastEditedAt } } }","variables":{"id":%q}}`, c.NodeID)
	}
	late, edited, hasty := issue.Comment("olga", "a", githubsim.UpdatedLate()), issue.Comment("olga", "b"), issue.Comment("olga", "c")
	edited.Edit("ada", "B")
	hasty.EditAtOnce("ada", "C")

	for c, want := range map[*githubsim.Comment]struct {
		differ bool
		answer string
	}{
		late:   {true, `{"data":{"node":{"lastEditedAt":null}}}`},
		edited: {true, `"lastEditedAt":"2`},
		hasty:  {false, `"lastEditedAt":"2`},
	} {
		rest := got(w.gh.Issues.GetComment(t.Context(), "acme", "shop", c.ID))
		equal(t, "timestamps differ for "+c.Body, rest.GetUpdatedAt().After(rest.GetCreatedAt().Time), want.differ)
		equal(t, "node_id", rest.GetNodeID(), c.NodeID)
		w.expect(w.token, query(c), 200, want.answer)
	}

	e := decode[github.IssueCommentEvent](edited.Event("edited").Payload)
	equal(t, "edit", []string{e.GetSender().GetLogin(), e.GetComment().GetUser().GetLogin(), e.GetChanges().GetBody().GetFrom()}, []string{"ada", "olga", "b"})
	equal(t, "association", e.GetComment().GetAuthorAssociation(), "COLLABORATOR")
	equal(t, "body at creation", decode[github.IssueCommentEvent](edited.Event("created").Payload).GetComment().GetBody(), "b")
	panics(t, "never deleted", func() { edited.Event("deleted") })

	w.expect("", query(late), 401, "authenticated")
	w.expect(w.repo.WorkflowToken(nil), query(late), 200, "FORBIDDEN")
	late.Delete()
	w.expect(w.token, query(late), 200, `{"data":{"node":null},"errors":[{"type":"NOT_FOUND"`)
}

func TestWebhooks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	app := w.AddApp("ward", everything)
	installation := app.Install(w.repo)
	guids := make(chan string, 20)
	receiver := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		if err := github.ValidateSignature(r.Header.Get("X-Hub-Signature-256"), body, []byte(app.WebhookSecret)); err != nil {
			t.Error(err)
		}
		event := must(github.ParseWebHook(github.WebHookType(r), body)).(interface{ GetInstallation() *github.Installation })
		equal(t, "installation", event.GetInstallation().GetID(), installation.ID)
		w.expect(w.token, "GET git/ref/heads/main", 200, w.root) // The simulator is not blocked.
		guids <- github.DeliveryID(r)
		rw.WriteHeader(http.StatusAccepted)
	}))
	defer receiver.Close()
	app.SetWebhookURL(receiver.URL)
	blind := w.AddApp("rival", nil)
	blind.Install(w.repo)
	blind.SetWebhookURL(receiver.URL)

	pull := w.openPull("topic")
	comment := pull.Comment("olga", "/help")
	comment.Edit("olga", "/show")
	comment.Delete()
	w.expect(installation.Token(), `POST issues/1/comments {"body":"Hi"}`, 201, "ward[bot]")
	pull.DiffComment("olga", "Why?")
	app.Queue(w.repo, pull.PullRequestEvent("pull_request", "opened"))
	w.AddRepo("acme/site", githubsim.RepoOptions{}).OpenIssue("ada", "Other").Comment("olga", "unheard")

	deliveries := app.Deliver()
	equal(t, "deliveries", pluck(deliveries, func(d githubsim.Delivery) string { return fmt.Sprint(d.Event, ".", d.Action, " ", d.Status) }), []string{
		"issue_comment.created 202",
		"issue_comment.edited 202",
		"issue_comment.deleted 202",
		"issue_comment.created 202",
		"pull_request_review.submitted 202",
		"pull_request_review_comment.created 202",
		"pull_request.opened 202",
	})
	equal(t, "marked as a pull request", decode[github.IssueCommentEvent](deliveries[0].Payload).GetIssue().IsPullRequest(), true)
	equal(t, "left over", len(app.Take()), 0)
	equal(t, "for an App without permission", len(blind.Take()), 0)

	for _, d := range append(deliveries, app.Redeliver(deliveries[0])) {
		equal(t, "GUID", <-guids, d.GUID)
	}
	receiver.Close()
	if d := app.Redeliver(deliveries[0]); d.Err == nil || d.Status != 0 {
		t.Errorf("delivery to a closed server: got status %d and error %v", d.Status, d.Err)
	}
}
