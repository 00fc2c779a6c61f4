package api

import (
	"bytes"
	"io"
	"math"
	"net/http"
	"regexp"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// immutable matches the paths whose answer never changes, since they name git objects by their ids.
var immutable = regexp.MustCompile(
	`/repos/[^/]+/[^/]+/(git/(blobs|trees|commits)/[0-9a-f]{40,64}|compare/[0-9a-f]{40,64}\.\.\.[0-9a-f]{40,64})$`)

// A Cache keeps the most recently used answers about git objects, up to a number of bytes.
// It is safe for concurrent use.
type Cache struct {
	limit int

	mu      sync.Mutex
	size    int
	answers *simplelru.LRU[cacheKey, []byte]
}

// A cacheKey includes who asked, so that nobody gets what GitHub would not give them.
type cacheKey struct {
	tenant      int64
	url, accept string
}

// entrySize returns about how much memory an entry takes.
func entrySize(key cacheKey, body []byte) int {
	return 200 + len(key.url) + len(key.accept) + len(body)
}

// NewCache returns a cache of at most limit bytes.
func NewCache(limit int) *Cache {
	c := &Cache{limit: limit}
	evicted := func(key cacheKey, body []byte) { c.size -= entrySize(key, body) }
	c.answers, _ = simplelru.NewLRU(math.MaxInt, evicted) // It fails only for a size below 1.
	return c
}

// Wrap returns a transport that uses the cache on behalf of one tenant.
func (c *Cache) Wrap(tenant int64, next http.RoundTripper) http.RoundTripper {
	return cachingTransport{c, tenant, next}
}

type cachingTransport struct {
	*Cache
	tenant int64
	next   http.RoundTripper
}

func (t cachingTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet || !immutable.MatchString(req.URL.Path) {
		return t.next.RoundTrip(req)
	}
	key := cacheKey{t.tenant, req.URL.String(), req.Header.Get("Accept")}
	body, ok := t.get(key)
	if !ok {
		resp, err := t.next.RoundTrip(req)
		if err != nil || resp.StatusCode != http.StatusOK {
			return resp, err
		}
		defer resp.Body.Close()
		if body, err = io.ReadAll(resp.Body); err != nil {
			return nil, err
		}
		t.put(key, body)
	}
	return savedResponse{status: http.StatusOK, header: http.Header{}, body: body}.response(req), nil
}

func (c *Cache) get(key cacheKey) ([]byte, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.answers.Get(key)
}

func (c *Cache) put(key cacheKey, body []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	size := entrySize(key, body)
	tooLarge := size > c.limit/4 // One large answer must not evict all the others.
	if tooLarge || c.answers.Contains(key) {
		return
	}
	c.answers.Add(key, bytes.Clone(body)) // The copy has no spare capacity.
	c.size += size
	for c.size > c.limit {
		c.answers.RemoveOldest()
	}
}
