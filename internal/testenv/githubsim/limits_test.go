package githubsim_test

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/testenv/githubsim"
)

const readMain = "GET git/ref/heads/main"

func quotaOf(a answer) []string {
	return pluck([]string{"Resource", "Limit", "Remaining", "Used"}, func(name string) string { return a.header.Get("X-RateLimit-" + name) })
}

func TestPrimaryLimit(t *testing.T) {
	t.Parallel()
	for _, status := range []int{403, 429} {
		w := newWorld(t)
		in := w.AddApp("ward", everything).Install(w.repo)
		equal(t, "by default", quotaOf(w.expect(in.Token(), readMain, 200, w.root)), []string{"", "", "", ""})

		earliest := time.Now().Add(time.Hour)
		in.LimitPrimary(2, time.Hour, status)
		equal(t, "first", quotaOf(w.expect(in.Token(), readMain, 200, w.root)), []string{"core", "5000", "1", "4999"})
		equal(t, "an error counts", quotaOf(w.expect(in.Token(), "GET pulls/9", 404, "")), []string{"core", "5000", "0", "5000"})
		w.Advance(2 * time.Hour) // Limits must not follow this clock.
		refusal := w.expect(in.Token(), readMain, status, "API rate limit exceeded for installation")
		equal(t, "refused", quotaOf(refusal), []string{"core", "5000", "0", "5000"})
		reset := time.Unix(must(strconv.ParseInt(refusal.header.Get("X-RateLimit-Reset"), 10, 64)), 0)
		equal(t, "reset is early", reset.Before(earliest), false)
		equal(t, "GraphQL", quotaOf(w.expect(in.Token(), viewerQuery, 200, "")), []string{"graphql", "5000", "4999", "1"})

		in.LimitPrimary(0, 0, status)
		equal(t, "after the reset", quotaOf(w.expect(in.Token(), readMain, 200, w.root)), []string{"core", "5000", "4999", "1"})
		equal(t, "throttled", in.Throttled(), 1)
	}
}

func TestSecondaryLimit(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	issue := w.repo.OpenIssue("ada", "Plans")
	in := w.AddApp("ward", everything).Install(w.repo)

	in.LimitSecondary(time.Hour, 429, false)
	refusal := w.expect(in.Token(), `POST issues/1/comments {"body":"Hi"}`, 429, "secondary rate limit")
	equal(t, "retry-after", refusal.header.Get("Retry-After"), "")
	equal(t, "comments", len(issue.Comments()), 0)
	w.expect(in.Token(), viewerQuery, 429, "secondary rate limit")

	in.LimitSecondary(time.Hour, 403, true)
	err := failed(w.client(nil).WithAuthToken(in.Token()).Repositories.Get(t.Context(), "acme", "shop"))
	if abuse, ok := errors.AsType[*github.AbuseRateLimitError](err); !ok || abuse.GetRetryAfter() <= 0 || abuse.GetRetryAfter() > time.Hour {
		t.Errorf("got %v, want a secondary limit that ends within the hour", err)
	}

	in.LimitSecondary(0, 403, true)
	w.expect(in.Token(), readMain, 200, w.root)
	equal(t, "throttled", in.Throttled(), 3)
	panics(t, "403 or 429", func() { in.LimitSecondary(time.Hour, 500, false) })
}

func TestLimitsSpareOthers(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	app := w.AddApp("ward", everything)
	in, other := app.Install(w.repo), app.Install(w.AddRepo("apex/site", githubsim.RepoOptions{Private: true}))
	in.LimitPrimary(0, time.Hour, 403)
	in.LimitSecondary(time.Hour, 403, true)

	w.expect(other.Token(), "GET /repos/apex/site", 200, "apex/site")
	w.expect(w.token, readMain, 200, w.root)
	fresh := got(w.asApp(app).Apps.CreateInstallationToken(t.Context(), in.ID, nil)).GetToken()
	w.expect(fresh, readMain, 403, "rate limit")
	equal(t, "throttled", []int{in.Throttled(), other.Throttled()}, []int{1, 0})
}
