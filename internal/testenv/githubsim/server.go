package githubsim

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
)

// WebURL stands for https://github.com in links meant for a browser. Nothing
// answers there, and it is the same in every run, so golden files may hold it.
const WebURL = "https://github.example"

// Options adjusts a [Server]. The zero value is GitHub as it is.
type Options struct {
	// TreeLimit lowers the number of entries at which a tree is truncated.
	TreeLimit int
	// Enterprise serves the REST API only below /api/v3 and GraphQL only at
	// /api/graphql, as GitHub Enterprise Server does.
	Enterprise bool
	// Wrap, if set, puts middleware around the API, which sees the paths of
	// github.com even with Enterprise. Requests for web pages, and those that an
	// [Server.Intercept] function handles, do not reach it.
	Wrap func(http.Handler) http.Handler
}

// A Server is a running simulator.
type Server struct {
	URL        string // the root of the REST API, with no final slash
	GraphQLURL string
	WebRoot    string // stands for https://github.com in the manifest flow

	dir       string
	treeLimit int
	http      *http.Server
	handler   http.Handler
	traffic   traffic
	offset    atomic.Int64 // from the real clock, as a time.Duration

	// mu guards the fields below and all that can be reached through them.
	// Exported methods and requests take it; nothing else does.
	mu         sync.Mutex
	closed     bool
	lastID     int64
	lastWideID int64
	accounts   map[string]*User // by lower-case login
	deleted    map[*User]bool
	teams      map[string]*Team // by lower-case org/slug
	repos      map[string]*Repo // by lower-case owner/name
	apps       []*App
	actions    *App // the App behind workflow tokens
	tokens     map[string]*token
	comments   map[int64]*comment
	pulls      []*Thread
	signed     map[string]bool      // the commits that GitHub signed
	proposals  map[string]*proposal // not yet accepted, by the ticket in their form
	codes      map[string]*proposal // accepted but not yet converted, by their code
}

// New starts a simulator that keeps its repositories under dir. The caller must
// [Server.Close] it.
func New(dir string, opts Options) *Server {
	listener := must(new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0"))
	root := "http://" + listener.Addr().String()
	s := &Server{
		URL:        root,
		GraphQLURL: root + graphQLPath,
		WebRoot:    root,
		dir:        must(filepath.Abs(dir)),
		treeLimit:  cmp.Or(opts.TreeLimit, maxTreeEntries),
		lastID:     1000,
		lastWideID: 3_000_000_000,
		accounts:   make(map[string]*User),
		deleted:    make(map[*User]bool),
		teams:      make(map[string]*Team),
		repos:      make(map[string]*Repo),
		tokens:     make(map[string]*token),
		comments:   make(map[int64]*comment),
		signed:     make(map[string]bool),
		proposals:  make(map[string]*proposal),
		codes:      make(map[string]*proposal),
	}
	if opts.Enterprise {
		s.URL, s.GraphQLURL = root+enterpriseRESTRoot, root+enterpriseGraphQLRoot+graphQLPath
	}
	s.actions = s.newApp("github-actions", Permissions{})
	s.handler = s.site(opts)
	s.http = &http.Server{Handler: http.HandlerFunc(s.receive), ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }() // It returns only because of Close.
	return s
}

// Close stops the server and its git processes. The repositories stay on disk.
func (s *Server) Close() {
	_ = s.http.Close() // Nobody can act on a listener that will not close.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, r := range s.repos {
		r.git.Close()
	}
}

// Now returns the simulator's time, in whole seconds as GitHub reports it.
func (s *Server) Now() time.Time {
	return time.Now().Add(time.Duration(s.offset.Load())).UTC().Truncate(time.Second)
}

// Advance moves the simulator's clock by d, which may be negative.
func (s *Server) Advance(d time.Duration) {
	s.offset.Add(int64(d))
}

// SetNextCommentID has the next comment or review get this id, and those after it
// the ids that follow. It is for staging comments that a file already cites.
func (s *Server) SetNextCommentID(id int64) {
	defer s.lock()()
	s.lastWideID = id - 1
}

// lock takes the lock, catches up with pushes that were made behind the server's
// back, and returns the function that unlocks.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	defer func() {
		if unlock == nil { // Git failed. Let the panic be seen, not a deadlock in Close.
			s.mu.Unlock()
		}
	}()
	if !s.closed {
		s.followPushes()
	}
	return s.mu.Unlock
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

// nextWideID returns an id for the kinds of thing that have outgrown 32 bits.
func (s *Server) nextWideID() int64 {
	s.lastWideID++
	return s.lastWideID
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(fmt.Errorf("githubsim: %w", err))
	}
	return v
}

// misuse reports a mistake in the caller's set-up.
func misuse(format string, args ...any) {
	panic("githubsim: " + fmt.Sprintf(format, args...))
}
