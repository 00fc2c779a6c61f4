package githubsim

import (
	"strings"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/bare"
)

// A Read is a kind of read that can lag behind GitHub's writes.
type Read int

// The reads that can lag.
const (
	RefRead     Read = iota // where a reference points, in REST and in GraphQL
	PullRead                // the head of one pull request, in REST and in GraphQL
	CommentList             // the comments of a thread, in REST
)

// A replica is a repository as it was at an earlier moment.
type replica struct {
	serves   func(Read) bool
	refs     map[string]string     // commits, by full reference
	heads    map[*Thread]string    // of the pull requests
	comments map[*Thread][]comment // copies, which later edits leave alone
}

// Lag remembers the repository as it is now. From then on, each read for which
// isStale returns true shows that moment, as if a replica had answered that is behind.
// Writes always meet the present state.
//
// A later call replaces the earlier one, and nil ends the lag. The simulator
// is locked while isStale runs, so that must not call its methods.
func (r *Repo) Lag(isStale func(Read) bool) {
	defer r.server.lock()()
	r.replica = nil
	if isStale == nil {
		return
	}
	past := &replica{serves: isStale, refs: map[string]string{}, heads: map[*Thread]string{}, comments: map[*Thread][]comment{}}
	for line := range strings.Lines(r.git.Git("for-each-ref", "--format=%(refname) %(objectname)")) {
		ref, sha, _ := strings.Cut(strings.TrimSpace(line), " ")
		past.refs[ref] = sha
	}
	for _, t := range r.threads {
		past.comments[t] = each(t.comments, func(c *comment) comment { return *c })
		if t.pull != nil {
			past.heads[t] = t.pull.headSHA
		}
	}
	r.replica = past
}

func (r *Repo) lags(read Read) bool { return r.replica != nil && r.replica.serves(read) }

// shownRef returns what a read of a reference finds.
func (r *Repo) shownRef(ref string) (bare.Object, bool) {
	if !r.lags(RefRead) {
		return r.git.Ref(ref)
	}
	if sha, existed := r.replica.refs[ref]; existed {
		return r.git.Lookup(sha)
	}
	return bare.Object{}, false
}

// shownHead returns what a read of a pull request's head finds.
func (t *Thread) shownHead() string {
	if t.repo.lags(PullRead) && t.repo.replica.heads[t] != "" {
		return t.repo.replica.heads[t]
	}
	return t.pull.headSHA
}

// shownComments returns what a read of the thread's comments finds.
func (t *Thread) shownComments() []*comment {
	if t.repo.lags(CommentList) {
		return each(t.repo.replica.comments[t], func(c comment) *comment { return &c })
	}
	return t.comments
}
