package api

import (
	"bytes"
	"io"
	"net/http"
	"sync"
)

// ReadAhead runs the reads concurrently and saves GitHub's responses. It returns a host
// for a job that is about to make the same requests one after another.
//
// It is for a few reads that no single query can replace, since only REST says who has which
// permission and whether an App posted a comment. It saves time, and no requests.
//
// Each saved response is used once, and all are dropped at the job's first write.
// So whatever the job reads a second time, or after a write, comes from GitHub.
// A read that fails is not saved, and the job repeats it.
func ReadAhead(host Host, reads ...func(Host)) Host {
	a := &readAhead{next: host.Transport, answers: map[string]savedResponse{}}
	early := host
	early.Transport = roundTripper(a.record)
	var all sync.WaitGroup
	for _, read := range reads {
		all.Go(func() { read(early) })
	}
	all.Wait()
	host.Transport = roundTripper(a.replay)
	return host
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

type readAhead struct {
	next http.RoundTripper

	mu      sync.Mutex
	answers map[string]savedResponse // by readKey
}

type savedResponse struct {
	status int
	header http.Header
	body   []byte
}

func (s savedResponse) response(req *http.Request) *http.Response {
	return &http.Response{StatusCode: s.status, Header: s.header, Body: io.NopCloser(bytes.NewReader(s.body)), Request: req}
}

// readKey identifies a read. It is empty for a write.
func readKey(req *http.Request) string {
	if req.Method == http.MethodGet {
		return req.URL.String()
	}
	if !graphQLPath.MatchString(req.URL.Path) || isMutation(req) || req.GetBody == nil {
		return ""
	}
	body, _ := req.GetBody() // The body is in memory, so this cannot fail.
	query, _ := io.ReadAll(body)
	return string(query)
}

func (a *readAhead) record(req *http.Request) (*http.Response, error) {
	resp, err := a.next.RoundTrip(req)
	if err != nil || resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusNotFound {
		return resp, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	kept := savedResponse{resp.StatusCode, resp.Header, body}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.answers[readKey(req)] = kept
	return kept.response(req), nil
}

func (a *readAhead) replay(req *http.Request) (*http.Response, error) {
	key := readKey(req)
	a.mu.Lock()
	if key == "" {
		clear(a.answers)
	}
	kept, ok := a.answers[key]
	delete(a.answers, key)
	a.mu.Unlock()
	if ok {
		return kept.response(req), nil
	}
	return a.next.RoundTrip(req)
}
