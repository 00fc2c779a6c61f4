package api_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stateward/stateward/internal/github/api"
)

// A fake answers requests in memory, which lets the tests run on synctest's clock.
type fake func(http.ResponseWriter, *http.Request)

func (f fake) RoundTrip(req *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	f(recorder, req)
	return recorder.Result(), nil
}

func ask(t *testing.T, transport http.RoundTripper, method, path string) (status int, body string, err error) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, "http://127.0.0.1"+path, strings.NewReader("sent"))
	if err != nil {
		return 0, "", err
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(data), err
}

func TestOnlyWhatIsSafeIsRepeated(t *testing.T) {
	for request, want := range map[string]int{
		"GET /repos/a/b":                       4,
		"PATCH /repos/a/b/git/refs/heads/main": 4,
		"POST /repos/a/b/git/commits":          4,
		"POST /api/graphql":                    4,
		"POST /repos/a/b/issues/1/comments":    1,
		"POST /repos/a/b/check-runs":           1,
		"POST /repos/a/b/actions/runs/1/rerun": 1,
	} {
		synctest.Test(t, func(t *testing.T) {
			var bodies []string
			transport := &api.Transport{Next: fake(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				bodies = append(bodies, string(body))
				w.WriteHeader(http.StatusBadGateway)
			})}
			method, path, _ := strings.Cut(request, " ")
			if status, _, err := ask(t, transport, method, path); status != http.StatusBadGateway || !slices.Equal(bodies, slices.Repeat([]string{"sent"}, want)) {
				t.Errorf("%s: status %d and %v after sending %q", request, status, err, bodies)
			}
		})
	}
}

func TestWaitsForLimits(t *testing.T) {
	for name, tt := range map[string]struct {
		refuse func(http.ResponseWriter)
		want   []time.Duration // when each try is made
	}{
		"retry-after": {func(w http.ResponseWriter) {
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(http.StatusForbidden)
		}, []time.Duration{0, 7 * time.Second, 14 * time.Second}},
		"a reset on a clock that is an hour behind": {func(w http.ResponseWriter) {
			theirs := time.Now().Add(-time.Hour)
			w.Header().Set("Date", theirs.UTC().Format(http.TimeFormat))
			w.Header().Set("X-RateLimit-Remaining", "0")
			w.Header().Set("X-RateLimit-Reset", fmt.Sprint(theirs.Unix()+30))
			w.WriteHeader(http.StatusTooManyRequests)
		}, []time.Duration{0, 30 * time.Second, time.Minute}},
		"no advice": {func(w http.ResponseWriter) {
			http.Error(w, "You have exceeded a secondary rate limit.", http.StatusForbidden)
		}, []time.Duration{0, time.Minute, 3 * time.Minute}},
		"a lack of permission is no limit": {func(w http.ResponseWriter) {
			http.Error(w, "Resource not accessible by integration", http.StatusForbidden)
		}, []time.Duration{0}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var tries []time.Duration
				start := time.Now()
				transport := &api.Transport{Patience: time.Hour, Next: fake(func(w http.ResponseWriter, _ *http.Request) {
					if tries = append(tries, time.Since(start)); len(tries) < 3 {
						tt.refuse(w)
					}
				})}
				if _, _, err := ask(t, transport, http.MethodPost, "/repos/a/b/issues/1/comments"); err != nil || !slices.Equal(tries, tt.want) {
					t.Errorf("tried at %v, want %v; %v", tries, tt.want, err)
				}
			})
		})
	}
}

func TestReadsDoNotEndTheBackingOffOfWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := &api.Transport{Next: fake(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				w.WriteHeader(http.StatusTooManyRequests)
			}
		})}
		var waits []time.Duration
		for _, calm := range []time.Duration{0, 0, time.Hour, 0} {
			_, _, read := ask(t, transport, http.MethodGet, "/repos/a/b")
			_, _, err := ask(t, transport, http.MethodPost, "/repos/a/b/check-runs")
			throttled, ok := errors.AsType[*api.Throttled](err)
			if read != nil || !ok {
				t.Fatalf("got %v and %v", read, err)
			}
			waits = append(waits, time.Until(throttled.Until()))
			time.Sleep(time.Until(throttled.Until()) + calm)
		}
		if want := []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute, time.Minute}; !slices.Equal(waits, want) {
			t.Errorf("waited %v, want %v", waits, want)
		}
	})
}

func TestTheLaterOfTwoLimitsHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		transport := &api.Transport{Next: fake(func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(map[string]time.Duration{"/600": 1, "/5": 2}[r.URL.Path])
			w.Header().Set("Retry-After", r.URL.Path[1:])
			w.WriteHeader(http.StatusTooManyRequests)
		})}
		go ask(t, transport, http.MethodGet, "/600") //nolint:errcheck // the other's error shows both
		_, _, err := ask(t, transport, http.MethodGet, "/5")
		if throttled, ok := errors.AsType[*api.Throttled](err); !ok || throttled.Until().Sub(start) < 10*time.Minute {
			t.Errorf("got %v", err)
		}
	})
}

func TestUsedUpQuotaStopsOnlyItsOwnRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reset, sent := time.Now().Add(time.Hour), 0
		transport := &api.Transport{Next: fake(func(w http.ResponseWriter, _ *http.Request) {
			if sent++; sent == 1 {
				w.Header().Set("X-RateLimit-Remaining", "0")
				w.Header().Set("X-RateLimit-Reset", fmt.Sprint(reset.Unix()))
			}
		})}
		_, _, last := ask(t, transport, http.MethodGet, "/repos/a/b")
		_, _, graphQL := ask(t, transport, http.MethodPost, "/graphql")
		_, _, err := ask(t, transport, http.MethodGet, "/repos/a/b")
		if throttled, ok := errors.AsType[*api.Throttled](err); last != nil || graphQL != nil || !ok || !throttled.Until().Equal(reset) || sent != 2 {
			t.Errorf("got %v, %v and %v after %d requests", last, graphQL, err, sent)
		}
	})
}

func TestCache(t *testing.T) {
	sent := 0
	network := fake(func(w http.ResponseWriter, r *http.Request) {
		if sent++; strings.Contains(r.URL.Path, "gone") {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprintf(w, "%-2000s", r.URL.Path)
	})
	cache := api.NewCache(10_000) // room for four answers
	blob := func(n int) string { return fmt.Sprintf("/repos/a/b/git/commits/%040d", n) }
	for i, step := range []struct {
		tenant int64
		path   string
		cached bool
	}{
		{1, blob(1), false}, {1, blob(1), true}, {2, blob(1), false},
		{1, "/repos/a/b/git/ref/heads/main", false}, {1, "/repos/a/b/git/ref/heads/main", false},
		{1, strings.Replace(blob(1), "/b/", "/gone/", 1), false}, {1, strings.Replace(blob(1), "/b/", "/gone/", 1), false},
		{1, blob(2), false}, {1, blob(3), false}, {1, blob(1), true}, {1, blob(4), false}, {1, blob(1), true}, {2, blob(1), false},
	} {
		before := sent
		if _, body, err := ask(t, cache.Serve(step.tenant, api.Host{Transport: network}).Transport, http.MethodGet, step.path); err != nil || !strings.HasPrefix(body, step.path) || (sent == before) != step.cached {
			t.Errorf("step %d, %+v: %d requests, %v", i, step, sent-before, err)
		}
	}
}

func TestAddresses(t *testing.T) {
	for root, want := range map[string][]string{
		"https://api.github.com":        {"https://api.github.com/repos/a/b/pulls/1", "https://api.github.com/graphql"},
		"https://git.example/api/v3/":   {"https://git.example/api/v3/repos/a/b/pulls/1", "https://git.example/api/graphql"},
		"https://api.acme.ghe.example/": {"https://api.acme.ghe.example/repos/a/b/pulls/1", "https://api.acme.ghe.example/graphql"},
	} {
		var got []string
		repo, err := api.Attach(api.Host{API: root, Transport: fake(func(_ http.ResponseWriter, r *http.Request) { got = append(got, r.URL.String()) })}, "a/b")
		if err != nil {
			t.Fatal(err)
		}
		_, _ = repo.Pull(t.Context(), 1)
		if repo.Self(t.Context()); !slices.Equal(got, want) {
			t.Errorf("with %s it asked %q", root, got)
		}
	}
}

func TestGraphQLNamesItsLimitInTwoWays(t *testing.T) {
	for _, name := range []string{"RATE_LIMIT", "RATE_LIMITED"} {
		transport := &api.Transport{Next: fake(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, `{"errors": [{"type": %q, "message": "API rate limit already exceeded"}]}`, name)
		})}
		if _, _, err := ask(t, transport, http.MethodPost, "/graphql"); !errors.As(err, new(*api.Throttled)) {
			t.Errorf("after %s the error is %v", name, err)
		}
	}
}
