package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"strings"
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

// A Transport sends requests to GitHub. It obeys the primary and
// secondary rate limits, and repeats a failed request if that is safe.
//
// Limits belong to a token's owner, so use one Transport for each.
// It is safe for concurrent use.
type Transport struct {
	Next http.RoundTripper

	// Patience is the longest wait for a limit. If it would be longer, requests
	// fail with a [*Throttled] until then, and none reaches GitHub.
	Patience time.Duration

	mu sync.Mutex

	// These say when each quota that has been used up is renewed.
	restReset, graphQLReset time.Time

	pausedUntil     time.Time // A secondary limit stops all requests until then.
	secondaryLimits int       // how many there have been in a row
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
		until := t.blockedUntil(graphQL)
		if time.Until(until) > t.Patience || try > maxTries {
			return nil, &Throttled{until}
		}
		if err := Sleep(ctx, time.Until(until)); err != nil {
			return nil, err
		}
		resp, body, err := t.send(req, try)
		if err == nil && t.observe(resp, body, graphQL) {
			continue // a request that was turned away has had no effect
		}
		failed := err != nil || resp.StatusCode >= http.StatusInternalServerError
		if !failed || try == maxTries || !repeatable(req) {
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
	if isCutShort(req, resp, body) {
		return nil, nil, errIncomplete
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, body, nil
}

// isCutShort reports whether a successful answer should be JSON, and is not.
// go-github would take an empty one for a list with nothing in it.
func isCutShort(req *http.Request, resp *http.Response, body []byte) bool {
	wantsFile := strings.HasSuffix(req.Header.Get("Accept"), "raw")
	saysJSON := strings.HasPrefix(resp.Header.Get("Content-Type"), "application/json")
	hasContent := resp.StatusCode == http.StatusOK || resp.StatusCode == http.StatusCreated && !strings.HasSuffix(req.URL.Path, "/rerun")
	return hasContent && saysJSON && !wantsFile && !json.Valid(body)
}

var (
	graphQLPath = regexp.MustCompile(`^(/api)?/graphql$`)

	// idempotentPost matches the POST requests that do no harm when they are sent twice.
	idempotentPost = regexp.MustCompile(`/(git/(blobs|trees|commits)|access_tokens|graphql)$`)
)

// repeatable reports whether a request may be sent again although it may have
// had its effect. Our PATCH requests set fixed values, so they can be repeated.
func repeatable(req *http.Request) bool {
	return req.Method != http.MethodPost || idempotentPost.MatchString(req.URL.Path) && !isMutation(req)
}

// blockedUntil returns the time before which no request of this kind may be sent.
func (t *Transport) blockedUntil(graphQL bool) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	reset := t.restReset
	if graphQL {
		reset = t.graphQLReset
	}
	if reset.After(t.pausedUntil) {
		return reset
	}
	return t.pausedUntil
}

// observe notes what an answer says about rate limits, and reports whether the request was refused because of one.
func (t *Transport) observe(resp *http.Response, body []byte, graphQL bool) (limited bool) {
	limited = rateLimited(resp, body, graphQL)
	t.mu.Lock()
	defer t.mu.Unlock()
	exhausted := t.observeQuota(resp, graphQL)
	if !limited {
		return false
	}
	now := time.Now()
	if seconds, ok := numericHeader(resp, "Retry-After"); ok {
		until := now.Add(time.Duration(seconds) * time.Second)
		if until.After(t.pausedUntil) {
			t.pausedUntil = until
		}
		return true
	}
	// GitHub named no time, so back off. Requests that were under way together count as one.
	if !exhausted && !now.Before(t.pausedUntil) {
		if now.Sub(t.pausedUntil) > backoffResetAfter {
			t.secondaryLimits = 0
		}
		t.pausedUntil = now.Add(time.Minute << min(t.secondaryLimits, 5))
		t.secondaryLimits++
	}
	return true
}

// observeQuota reports whether an answer says that its quota is used up, and if so notes when it is renewed.
func (t *Transport) observeQuota(resp *http.Response, graphQL bool) (exhausted bool) {
	resetSeconds, ok := numericHeader(resp, "X-RateLimit-Reset")
	if !ok || resp.Header.Get("X-RateLimit-Remaining") != "0" {
		return false
	}
	// The header's time is on GitHub's clock, which may differ from ours.
	githubNow, err := http.ParseTime(resp.Header.Get("Date"))
	if err != nil {
		githubNow = time.Now()
	}
	reset := time.Now().Add(max(time.Second, time.Unix(resetSeconds, 0).Sub(githubNow)))
	if graphQL {
		t.graphQLReset = reset
	} else {
		t.restReset = reset
	}
	// If go-github saw these headers, it would refuse the next requests itself instead of letting them wait.
	resp.Header.Del("X-RateLimit-Remaining")
	resp.Header.Del("X-RateLimit-Reset")
	return true
}

// rateLimited reports whether an answer is a refusal because of a rate limit.
func rateLimited(resp *http.Response, body []byte, graphQL bool) bool {
	if resp.StatusCode == http.StatusTooManyRequests || graphQL && graphQLRateLimited(body) {
		return true
	}
	// A 403 is also the answer to a lack of permission.
	_, hasRetryAfter := numericHeader(resp, "Retry-After")
	return resp.StatusCode == http.StatusForbidden && (hasRetryAfter || bytes.Contains(bytes.ToLower(body), []byte("rate limit")))
}

func numericHeader(resp *http.Response, name string) (int64, bool) {
	n, err := strconv.ParseInt(resp.Header.Get(name), 10, 64)
	return n, err == nil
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
