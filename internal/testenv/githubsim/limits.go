package githubsim

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/graphql"
)

// hourlyQuota is the primary rate limit of a small installation.
const hourlyQuota = 5000

// limitsURL is where a refusal points. Some clients tell the two kinds of limit
// apart by its fragment.
const limitsURL = "https://docs.github.com/rest/using-the-rest-api/rate-limits-for-the-rest-api"

// limits holds an installation's rate limits, which follow the real clock. The
// zero value limits nothing.
type limits struct {
	core, graphQL *quota
	primaryStatus int
	secondary     penalty
	refused       int
}

// A quota is what is left of a primary limit.
type quota struct {
	resource         string
	limit, remaining int
	reset            time.Time
}

// A penalty is a secondary limit that has been exceeded.
type penalty struct {
	until      time.Time
	status     int
	retryAfter bool
}

// LimitPrimary leaves the installation's tokens, together, a number of REST
// requests. Further ones are refused with status, 403 or 429, until reset has
// passed, rounded up to the whole second that the header can name. A full hour's
// quota then follows. From now on answers carry the x-ratelimit headers.
//
// As on GitHub, GraphQL draws on a quota of its own, which starts full.
func (in *Installation) LimitPrimary(remaining int, reset time.Duration, status int) {
	defer in.app.server.lock()()
	mustBeLimitStatus(status)
	if remaining < 0 {
		misuse("%d requests cannot remain", remaining)
	}
	in.limits.core = &quota{"core", max(hourlyQuota, remaining), remaining, wholeSecondAfter(reset)}
	in.limits.graphQL = &quota{"graphql", hourlyQuota, hourlyQuota, wholeSecondAfter(time.Hour)}
	in.limits.primaryStatus = status
}

// LimitSecondary refuses every request with one of the installation's tokens for
// d, with status, 403 or 429. If retryAfter is set, a header says for how long.
// A later call replaces this one, so a d of 0 lifts the limit.
func (in *Installation) LimitSecondary(d time.Duration, status int, retryAfter bool) {
	defer in.app.server.lock()()
	mustBeLimitStatus(status)
	in.limits.secondary = penalty{time.Now().Add(d), status, retryAfter}
}

// Throttled returns the number of requests that either limit has refused.
func (in *Installation) Throttled() int {
	defer in.app.server.lock()()
	return in.limits.refused
}

func mustBeLimitStatus(status int) {
	if status != http.StatusForbidden && status != http.StatusTooManyRequests {
		misuse("a rate limit answers 403 or 429, not %d", status)
	}
}

func wholeSecondAfter(d time.Duration) time.Time {
	end := time.Now().Add(d)
	if d <= 0 {
		return end
	}
	return end.Add(time.Second - 1).Truncate(time.Second)
}

// throttle counts a request against the installation's limits, or refuses it.
func (in *Installation) throttle(c *call) *reply {
	l, now := &in.limits, time.Now()
	q := l.core
	if c.request.URL.Path == graphQLPath {
		q = l.graphQL
	}
	if q != nil {
		q.renew(now)
		defer q.describe(c.header)
	}

	switch {
	case now.Before(l.secondary.until):
		l.refused++
		return l.secondary.refuse(c.header, now)
	case q == nil:
		return nil
	case q.remaining > 0:
		q.remaining--
		return nil
	}
	l.refused++
	message := fmt.Sprintf("API rate limit exceeded for installation ID %d.", in.ID)
	if q == l.graphQL {
		return success(graphql.Response{Errors: []graphql.Error{{Type: "RATE_LIMITED", Message: message}}})
	}
	return limited(l.primaryStatus, message, limitsURL)
}

func (q *quota) renew(now time.Time) {
	if !now.Before(q.reset) {
		q.remaining, q.reset = q.limit, wholeSecondAfter(time.Hour)
	}
}

func (q *quota) describe(h http.Header) {
	h.Set("X-RateLimit-Resource", q.resource)
	h.Set("X-RateLimit-Limit", strconv.Itoa(q.limit))
	h.Set("X-RateLimit-Remaining", strconv.Itoa(q.remaining))
	h.Set("X-RateLimit-Used", strconv.Itoa(q.limit-q.remaining))
	h.Set("X-RateLimit-Reset", strconv.FormatInt(q.reset.Unix(), 10))
}

func (p penalty) refuse(h http.Header, now time.Time) *reply {
	if p.retryAfter {
		seconds := (p.until.Sub(now) + time.Second - 1) / time.Second
		h.Set("Retry-After", strconv.Itoa(int(seconds)))
	}
	const message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
	return limited(p.status, message, limitsURL+"#about-secondary-rate-limits")
}

func limited(status int, message, documentation string) *reply {
	return jsonReply(status, errorJSON{Message: message, DocumentationURL: documentation, Status: strconv.Itoa(status)})
}
