package api

import (
	"bytes"
	"context"
	"hash/maphash"
	"io"
	"math"
	"net/http"
	"regexp"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// immutable matches the paths whose answer never changes, since they name commits by their ids.
var immutable = regexp.MustCompile(`/repos/[^/]+/[^/]+/(git/commits/[0-9a-f]{40,64}|compare/[0-9a-f]{40,64}\.\.\.[0-9a-f]{40,64})$`)

// A Cache keeps the most recently used git objects and comparisons, up to a number of bytes.
// It holds nothing that can change, so nothing in it is ever stale. It is safe for concurrent use.
type Cache struct {
	limit int

	// A job holds one of these while it lists a repository for the first time. Repositories share them by their hash.
	locks [16]chan struct{}
	seed  maphash.Seed

	mu     sync.Mutex
	size   int
	values *simplelru.LRU[cacheKey, cached]
}

// A cacheKey includes who asked, so that nobody gets what GitHub would not give them.
type cacheKey struct {
	tenant int64
	repo   string
	name   string // the id of an object, or a URL
}

// cached is one value of a [Cache]. Only one of its fields is set.
type cached struct {
	data        []byte // a blob, the id of a commit's tree, or the body of an answer
	entries     []treeEntry
	listingSize int // how many entries a commit of the repository had; it only chooses how trees are read
}

// entrySize returns about how much memory an entry takes.
func entrySize(key cacheKey, value cached) int {
	size := 200 + len(key.name) + len(value.data)
	for _, e := range value.entries {
		size += 64 + len(e.Name) + len(e.OID)
	}
	return size
}

// NewCache returns a cache of at most limit bytes.
func NewCache(limit int) *Cache {
	c := &Cache{limit: limit, seed: maphash.MakeSeed()}
	for i := range c.locks {
		c.locks[i] = make(chan struct{}, 1)
	}
	evicted := func(key cacheKey, value cached) { c.size -= entrySize(key, value) }
	c.values, _ = simplelru.NewLRU(math.MaxInt, evicted) // It fails only for a size below 1.
	return c
}

// Serve returns a host whose clients use the cache on behalf of one tenant.
func (c *Cache) Serve(tenant int64, host Host) Host {
	host.shared = sharedCache{cache: c, tenant: tenant}
	host.Transport = cachingTransport{host.shared, host.Transport}
	return host
}

type cachingTransport struct {
	shared sharedCache
	next   http.RoundTripper
}

func (t cachingTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet || !immutable.MatchString(req.URL.Path) {
		return t.next.RoundTrip(req)
	}
	value, ok := t.shared.get(req.URL.String())
	if !ok {
		resp, err := t.next.RoundTrip(req)
		if err != nil || resp.StatusCode != http.StatusOK {
			return resp, err
		}
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		if err != nil {
			return nil, err
		}
		value.data = bytes.Clone(body) // The copy has no spare capacity.
		t.shared.put(req.URL.String(), value)
	}
	return savedResponse{status: http.StatusOK, header: http.Header{}, body: value.data}.response(req), nil
}

// A sharedCache is the part of a [Cache] for one tenant and repository. The zero value keeps nothing.
type sharedCache struct {
	cache  *Cache
	tenant int64
	repo   string
}

func (s sharedCache) get(name string) (cached, bool) {
	if s.cache == nil {
		return cached{}, false
	}
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	return s.cache.values.Get(cacheKey{s.tenant, s.repo, name})
}

func (s sharedCache) put(name string, value cached) {
	c, key := s.cache, cacheKey{s.tenant, s.repo, name}
	size := entrySize(key, value)
	if c == nil || size > c.limit/4 { // One large value must not evict all the others.
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.values.Remove(key)
	c.values.Add(key, value)
	c.size += size
	for c.size > c.limit {
		c.values.RemoveOldest()
	}
}

// listingSizeName is no object's id and no URL.
const listingSizeName = "listing size"

func (s sharedCache) listingSize() int {
	value, _ := s.get(listingSizeName)
	return value.listingSize
}

func (s sharedCache) setListingSize(size int) { s.put(listingSizeName, cached{listingSize: size}) }

// lock waits until no other job holds the repository's lock.
func (s sharedCache) lock(ctx context.Context) (unlock func(), _ error) {
	if s.cache == nil {
		return func() {}, nil
	}
	lock := s.cache.locks[maphash.String(s.cache.seed, s.repo)%uint64(len(s.cache.locks))]
	select {
	case lock <- struct{}{}:
		return func() { <-lock }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
