package api

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"time"
)

const (
	maxTries   = 4
	firstPause = 50 * time.Millisecond // each later one is four times as long
	tryTimeout = 30 * time.Second      // GitHub itself gives up after ten

	// backoffResetAfter is how long all must go well before a secondary limit counts
	// as a first one. A success proves nothing, as reads go on while writes are limited.
	backoffResetAfter = 10 * time.Minute
)

// A Transport is a well-behaved client of GitHub. It obeys the primary and
// secondary rate limits, and repeats a failed request if that is safe.
//
// Limits belong to a token's owner, so use one Transport for each.
// It is safe for concurrent use.
type Transport struct {
	Next http.RoundTripper

	// Patience is the longest wait for a limit. If it would be longer, requests
	// fail with a [*Throttled] until then, and none reaches GitHub.
	Patience time.Duration

	mu              sync.Mutex
	quotas          map[bool]time.Time // when each is renewed, if it is used up: GraphQL's, and REST's
	pausedUntil     time.Time          // until when a secondary limit stops everything
	secondaryLimits int                // secondary limits in a row
}

// Throttled is the error for a request that must wait for a rate limit.
type Throttled struct{ until time.Time }

// Until returns when requests may go on.
func (t *Throttled) Until() time.Time { return t.until }

// Error says until when.
func (t *Throttled) Error() string {
	return fmt.Sprintf("GitHub's rate limit is reached until %s", t.until.UTC().Format(time.TimeOnly+" MST"))
}

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, graphQL := req.Context(), graphQLPath.MatchString(req.URL.Path)
	for try := 1; ; try++ {
		if until := t.blockedUntil(graphQL); time.Until(until) > t.Patience || try > maxTries {
			return nil, &Throttled{until}
		} else if err := Sleep(ctx, time.Until(until)); err != nil {
			return nil, err
		}
		resp, body, err := t.send(req, try)
		if err == nil && t.observe(resp, body, graphQL) {
			continue // a request that was turned away has had no effect
		}
		if err == nil && resp.StatusCode < http.StatusInternalServerError || try == maxTries || !repeatable(req) {
			return resp, err
		}
		pause := firstPause << (2 * (try - 1))
		if err := Sleep(ctx, pause/2+rand.N(pause/2)); err != nil {
			return nil, err
		}
	}
}

// send makes one try, and reads the whole answer so that a broken one counts as a failure.
func (t *Transport) send(req *http.Request, try int) (_ *http.Response, body []byte, err error) {
	ctx, cancel := context.WithTimeout(req.Context(), tryTimeout)
	defer cancel()
	req = req.Clone(ctx)
	if try > 1 && req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, nil, err
		}
	}
	resp, err := t.Next.RoundTrip(req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(resp.Body); err != nil {
		return nil, nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, body, nil
}

var (
	graphQLPath = regexp.MustCompile(`^(/api)?/graphql$`)

	// idempotentPost matches what can be created twice with no one the wiser.
	idempotentPost = regexp.MustCompile(`/(git/(trees|commits)|access_tokens|graphql)$`)
)

// repeatable reports whether a request may be sent again although it may have
// had its effect. Our only PATCH moves a branch forward to a fixed commit.
func repeatable(req *http.Request) bool {
	return req.Method != http.MethodPost || idempotentPost.MatchString(req.URL.Path)
}

func (t *Transport) blockedUntil(graphQL bool) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.quotas[graphQL].After(t.pausedUntil) {
		return t.quotas[graphQL]
	}
	return t.pausedUntil
}

// observe learns what an answer says about limits, and reports whether it is a refusal because of one.
func (t *Transport) observe(resp *http.Response, body []byte, graphQL bool) (limited bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	seconds := func(header string) (int64, bool) {
		n, err := strconv.ParseInt(resp.Header.Get(header), 10, 64)
		return n, err == nil
	}
	retryAfter, told := seconds("Retry-After")
	reset, resets := seconds("X-RateLimit-Reset")
	exhausted := resets && resp.Header.Get("X-RateLimit-Remaining") == "0"
	if exhausted {
		// The reset is on GitHub's clock. And go-github would now refuse requests by itself.
		now, err := http.ParseTime(resp.Header.Get("Date"))
		if err != nil {
			now = time.Now()
		}
		if t.quotas == nil {
			t.quotas = make(map[bool]time.Time)
		}
		t.quotas[graphQL] = time.Now().Add(max(time.Second, time.Unix(reset, 0).Sub(now)))
		resp.Header.Del("X-RateLimit-Remaining")
		resp.Header.Del("X-RateLimit-Reset")
	}

	// A 403 is also the answer to a lack of permission.
	limited = resp.StatusCode == http.StatusTooManyRequests || graphQL && graphQLRateLimited(body) ||
		resp.StatusCode == http.StatusForbidden && (told || bytes.Contains(bytes.ToLower(body), []byte("rate limit")))
	switch until := time.Now().Add(time.Duration(retryAfter) * time.Second); {
	case !limited:
	case told && until.After(t.pausedUntil):
		t.pausedUntil = until
	case !told && !exhausted && !time.Now().Before(t.pausedUntil): // requests that were under way together count once
		if time.Since(t.pausedUntil) > backoffResetAfter {
			t.secondaryLimits = 0
		}
		t.pausedUntil = time.Now().Add(time.Minute << min(t.secondaryLimits, 5))
		t.secondaryLimits++
	}
	return limited
}

// Sleep waits for a time, or until ctx is done.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
