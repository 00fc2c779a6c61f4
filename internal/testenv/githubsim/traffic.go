package githubsim

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/graphql"
)

// A Request is the record of one request.
type Request struct {
	Method string
	Path   string
	Query  string // without the question mark
	Status int    // 0 if no answer has been sent

	// Operation is the name that a GraphQL request gives its query or mutation, if any.
	Operation string

	// Writes is true for a GraphQL mutation, and for any other request but a GET.
	Writes bool
}

// Describe returns the record of a request that an [Server.Intercept] function was given.
func Describe(r *http.Request) Request {
	record := Request{Method: r.Method, Path: r.URL.Path, Query: r.URL.RawQuery, Writes: r.Method != http.MethodGet}
	if !strings.HasSuffix(r.URL.Path, graphQLPath) {
		return record
	}
	var body graphql.Request
	_ = json.NewDecoder(must(r.GetBody())).Decode(&body) // A malformed request has no operation.
	if document, err := parser.ParseQuery(&ast.Source{Input: body.Query}); err == nil && len(document.Operations) > 0 {
		record.Operation = document.Operations[0].Name
		record.Writes = document.Operations[0].Operation == ast.Mutation
	}
	return record
}

// Endpoint returns the path, followed for a named GraphQL operation by a slash and that name.
func (r Request) Endpoint() string {
	if r.Operation == "" {
		return r.Path
	}
	return r.Path + "/" + r.Operation
}

// traffic has its own lock, so that an interceptor can use the whole Server.
type traffic struct {
	mu        sync.Mutex
	requests  []Request
	intercept func(http.ResponseWriter, *http.Request) bool
}

// Requests returns every request so far, in order of arrival.
func (s *Server) Requests() []Request {
	s.traffic.mu.Lock()
	defer s.traffic.mu.Unlock()
	return slices.Clone(s.traffic.requests)
}

// Intercept has f see each request first, in place of any earlier f; nil removes
// it. If f returns false, the request is then served as usual, even if f has read
// its body. Requests may call f concurrently.
func (s *Server) Intercept(f func(w http.ResponseWriter, r *http.Request) (handled bool)) {
	s.traffic.mu.Lock()
	defer s.traffic.mu.Unlock()
	s.traffic.intercept = f
}

// Serve answers r without recording or intercepting it. An interceptor can serve
// a write into a recorder and then fail, to stage a write whose answer was lost.
func (s *Server) Serve(w http.ResponseWriter, r *http.Request) {
	if r.GetBody != nil {
		r.Body = must(r.GetBody())
	}
	s.handler.ServeHTTP(w, r)
}

// receive is the outermost handler.
func (s *Server) receive(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body = must(r.GetBody())

	t, record := &s.traffic, Describe(r)
	t.mu.Lock()
	w = &recorder{ResponseWriter: w, traffic: t, index: len(t.requests)}
	t.requests = append(t.requests, record)
	intercept := t.intercept
	t.mu.Unlock()

	if intercept == nil || !intercept(w, r) {
		s.Serve(w, r)
	}
}

// A recorder notes the status of an answer before the client can see it.
type recorder struct {
	http.ResponseWriter
	traffic *traffic
	index   int
}

func (w *recorder) WriteHeader(status int) {
	w.note(status)
	w.ResponseWriter.WriteHeader(status)
}

func (w *recorder) Write(p []byte) (int, error) {
	w.note(http.StatusOK)
	return w.ResponseWriter.Write(p)
}

// Unwrap lets an interceptor use [http.ResponseController].
func (w *recorder) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *recorder) note(status int) {
	w.traffic.mu.Lock()
	defer w.traffic.mu.Unlock()
	if r := &w.traffic.requests[w.index]; r.Status == 0 {
		r.Status = status
	}
}
