package api

import (
	"bytes"
	"io"
	"net/http"
	"sync"
)

// ReadAhead makes some reads all at once, for a job that will ask for the same
// one after another. It returns the host for that job.
//
// Each answer serves once, and none after the job has written anything. So
// whatever the job reads again, or reads because of an answer, is fresh.
// A read that fails is left for the job to repeat.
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
	answers map[string]savedResponse // by question
}

type savedResponse struct {
	status int
	header http.Header
	body   []byte
}

func (a savedResponse) response(req *http.Request) *http.Response {
	return &http.Response{StatusCode: a.status, Header: a.header, Body: io.NopCloser(bytes.NewReader(a.body)), Request: req}
}

// readKey identifies a read. It is empty for a write. Our GraphQL only ever reads.
func readKey(req *http.Request) string {
	if req.Method == http.MethodGet {
		return req.URL.String()
	}
	if !graphQLPath.MatchString(req.URL.Path) || req.GetBody == nil {
		return ""
	}
	body, _ := req.GetBody() // which is in memory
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
	q := readKey(req)
	a.mu.Lock()
	if q == "" {
		clear(a.answers)
	}
	kept, ok := a.answers[q]
	delete(a.answers, q)
	a.mu.Unlock()
	if ok {
		return kept.response(req), nil
	}
	return a.next.RoundTrip(req)
}
