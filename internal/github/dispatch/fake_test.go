package dispatch

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/event"
	"github.com/stateward/stateward/internal/github/receipt"
	"github.com/stateward/stateward/internal/github/repo"
)

var (
	owner  = api.User{ID: 1, Login: "owner"}
	writer = api.User{ID: 2, Login: "writer"}
	self   = api.User{ID: 3, Login: "stateward[bot]", Type: "Bot"}
)

// A commit is a snapshot with one file, "log".
type commit struct {
	contract.Snapshot // nil, because the tests' format only reads that file
	id, log           string
	parents           []*commit
}

func (c *commit) Commit() string                                       { return c.id }
func (c *commit) Read(context.Context, contract.Entry) ([]byte, error) { return []byte(c.log), nil }

func (c *commit) has(ancestor *commit) bool {
	return c == ancestor || slices.ContainsFunc(c.parents, func(p *commit) bool { return p.has(ancestor) })
}

// logFormat is a format whose document has a line such as "skip a 7" for each call: command, item and comment.
type logFormat struct{ contract.Formats }

func readLog(ctx context.Context, snap contract.Snapshot) string {
	data, _ := snap.Read(ctx, contract.Entry{Path: "log"}) // reading from memory cannot fail
	return string(data)
}

func (logFormat) InUse(context.Context, ...contract.Snapshot) ([]contract.Description, error) {
	return []contract.Description{{Name: "log", Note: "An item is one letter."}}, nil
}

func (logFormat) Commands() []contract.Command {
	item := []contract.Param{{Name: "item", Kind: contract.Word}}
	return []contract.Command{{Name: "skip", Params: item, Who: contract.Owners}, {Name: "unskip", Params: item, Who: contract.Owners}}
}

func (logFormat) Citations(ctx context.Context, snap contract.Snapshot) (map[int64]string, error) {
	cited := make(map[int64]string)
	for line := range strings.Lines(readLog(ctx, snap)) {
		var name, item string
		var comment int64
		if _, err := fmt.Sscan(line, &name, &item, &comment); err != nil {
			return nil, err
		}
		cited[comment] = "abc"
	}
	return cited, nil
}

func (logFormat) Apply(ctx context.Context, snap contract.Snapshot, req contract.Request) (contract.Outcome, error) {
	log, call := readLog(ctx, snap), req.Calls[0]
	item := call.Arg("item")
	skipped := strings.Count(log, " "+item+" ")%2 == 1 // skips and unskips alternate
	outcome := contract.Outcome{Documents: []string{"log"}, Fingerprint: "abc", NeedsReply: item == "z"}
	switch {
	case strings.Contains(log, fmt.Sprintf(" %d\n", req.Comment)):
		outcome.Recorded = true
	case skipped == (call.Name == "skip"):
		return contract.Outcome{Documents: outcome.Documents, Refusal: contract.Refuse("cannot %s %s", call.Name, item)}, nil
	default:
		outcome.Edits = []contract.Edit{{Path: "log", Data: fmt.Appendf(nil, "%s%s %s %d\n", log, call.Name, item, req.Comment)}}
	}
	return outcome, nil
}

func (logFormat) Merge(ctx context.Context, m contract.Merge) (contract.Merged, error) {
	base, trunk, work := readLog(ctx, m.Base), readLog(ctx, m.Trunk), readLog(ctx, m.Work)
	if trunk == base {
		return contract.Merged{}, nil
	}
	return contract.Merged{Edits: []contract.Edit{{Path: "log", Data: []byte(trunk + strings.TrimPrefix(work, base))}}}, nil
}

// A fake is a repository and a program in memory. It lists the dispatcher's writes in order.
type fake struct {
	GitHub // nil, so that a call which no test expects panics
	t      *testing.T

	commits  []*commit
	merges   []api.LoggedCommit
	branches map[string]*commit
	pulls    []api.Pull
	comments map[int][]api.Comment
	lastID   int64
	edited   int64 // the comment that someone has edited, if any

	isApp       bool
	reject      map[string]error // for commits to a branch
	beforeWrite func()           // runs once, before the next commit or reply
	beforeRead  func()           // runs once, before a branch is next read
	staleTips   []*commit        // what the next reads of a branch find
	replyErr    error            // fails the next reply, after it is stored

	writes []string
}

func newFake(t *testing.T) *fake {
	f := &fake{t: t, branches: map[string]*commit{}, comments: map[int][]api.Comment{}, reject: map[string]error{}}
	f.branches["main"] = f.newCommit("")
	return f
}

func (f *fake) newCommit(log string, parents ...*commit) *commit {
	c := &commit{id: fmt.Sprint("c", len(f.commits)), log: log, parents: parents}
	f.commits = append(f.commits, c)
	return c
}

func (f *fake) commitOf(snap contract.Snapshot) *commit {
	return f.commits[slices.IndexFunc(f.commits, func(c *commit) bool { return c.id == snap.Commit() })]
}

// appendLog commits a line as someone else would.
func (f *fake) appendLog(branch, line string) {
	f.branches[branch] = f.newCommit(f.branches[branch].log+line+"\n", f.branches[branch])
}

// addPull opens a pull request from the branch "work", which changes the log.
func (f *fake) addPull() int {
	f.branches["work"] = f.branches["main"]
	f.appendLog("work", "skip w 0")
	return f.newPull("main", "work").Number
}

func (f *fake) newPull(base, head string) *api.Pull {
	pull := api.Pull{Number: 100 + len(f.pulls), Open: true, Base: base, Head: head}
	f.pulls = append(f.pulls, pull)
	return &pull
}

// say posts a comment. Comments and replies are numbered together, from 1.
func (f *fake) say(thread int, author api.User, body string) event.Comment {
	f.lastID++
	c := api.Comment{ID: f.lastID, User: author, Body: body, IssueURL: fmt.Sprint("issues/", thread)}
	f.comments[thread] = append(f.comments[thread], c)
	return event.Comment{Thread: thread, IsPull: thread >= 100, Comment: c}
}

func (f *fake) dispatcher() *Dispatcher {
	return &Dispatcher{
		Options: Options{Program: f, Now: time.Now, Self: self.Login, Lookback: time.Hour},
		github:  f, formats: logFormat{}, language: command.NewLanguage(logFormat{}, false), integration: "main",
	}
}

// handle delivers comments to a new dispatcher, which must not fail.
func (f *fake) handle(comments ...event.Comment) {
	f.t.Helper()
	for _, err := range f.dispatcher().Handle(f.t.Context(), comments...) {
		if err != nil {
			f.t.Fatal(err)
		}
	}
}

// want compares the writes since it was last called.
func (f *fake) want(writes ...string) {
	f.t.Helper()
	if diff := cmp.Diff(writes, f.writes); diff != "" {
		f.t.Errorf("writes (-want +got):\n%s", diff)
	}
	f.writes = nil
}

func (f *fake) lastReply(thread int) string {
	return f.comments[thread][len(f.comments[thread])-1].Body
}

func (f *fake) wrote(format string, args ...any) {
	f.writes = append(f.writes, fmt.Sprintf(format, args...))
}

// runOnce runs a hook, if it is set, and clears it.
func runOnce(hook *func()) {
	if run := *hook; run != nil {
		*hook = nil
		run()
	}
}

func (f *fake) Comments(_ context.Context, thread int) ([]api.Comment, error) {
	return slices.Clone(f.comments[thread]), nil
}

func (f *fake) Comment(_ context.Context, id int64) (api.Comment, error) {
	for _, comments := range f.comments {
		if i := slices.IndexFunc(comments, func(c api.Comment) bool { return c.ID == id }); i >= 0 {
			return comments[i], nil
		}
	}
	return api.Comment{}, api.ErrNoComment
}

func (f *fake) Edited(_ context.Context, c api.Comment) (bool, error) { return c.ID == f.edited, nil }

func (f *fake) AddComment(_ context.Context, thread int, body string) (api.Comment, error) {
	runOnce(&f.beforeWrite)
	c := f.say(thread, self, body).Comment
	reply := receipt.Find([]api.Comment{c})[0]
	f.wrote("#%d: %d is %s", thread, reply.Comment, reply.Status)
	err := f.replyErr
	f.replyErr = nil
	return c, err
}

func (f *fake) DeleteComment(_ context.Context, id int64) error {
	for thread, comments := range f.comments {
		f.comments[thread] = slices.DeleteFunc(comments, func(c api.Comment) bool { return c.ID == id })
	}
	f.wrote("delete comment %d", id)
	return nil
}

func (f *fake) Branch(_ context.Context, name string) (contract.Snapshot, error) {
	runOnce(&f.beforeRead)
	if stale := f.staleTips; len(stale) > 0 {
		f.staleTips = stale[1:]
		return stale[0], nil
	}
	if f.branches[name] == nil {
		return nil, contract.ErrNoCommit
	}
	return f.branches[name], nil
}

func (f *fake) Commit(_ context.Context, id string) (contract.Snapshot, error) {
	return f.commitOf(&commit{id: id}), nil
}

func (f *fake) MergeBase(_ context.Context, a, b contract.Snapshot) (contract.Snapshot, error) {
	for _, c := range slices.Backward(f.commits) {
		if f.commitOf(a).has(c) && f.commitOf(b).has(c) {
			return c, nil
		}
	}
	return nil, contract.ErrNoCommit
}

func (f *fake) Diff(ctx context.Context, from, to contract.Snapshot) ([]string, error) {
	if readLog(ctx, from) == readLog(ctx, to) {
		return nil, nil
	}
	return []string{"log"}, nil
}

// swap moves a branch to a new commit, if it still points to old.
func (f *fake) swap(branch string, old *commit, edits []contract.Edit, parents ...*commit) (contract.Snapshot, error) {
	runOnce(&f.beforeWrite)
	if err := f.reject[branch]; err != nil {
		return nil, err
	}
	if f.branches[branch] != old {
		f.wrote("%s: lost a race", branch)
		return nil, api.ErrMoved
	}
	c := f.newCommit(string(edits[0].Data), parents...)
	f.branches[branch] = c
	f.wrote("%s: %s", branch, strings.ReplaceAll(strings.TrimSpace(c.log), "\n", ", "))
	return c, nil
}

func (f *fake) Push(_ context.Context, branch string, parent contract.Snapshot, _ string, e []contract.Edit) (contract.Snapshot, error) {
	return f.swap(branch, f.commitOf(parent), e, f.commitOf(parent))
}

func (f *fake) StartBranch(_ context.Context, name string, from contract.Snapshot, _ string, e []contract.Edit) (contract.Snapshot, error) {
	return f.swap(name, nil, e, f.commitOf(from))
}

func (f *fake) Merge(_ context.Context, m api.Merge) (contract.Snapshot, error) {
	f.merges = append(f.merges, api.LoggedCommit{SHA: fmt.Sprint("c", len(f.commits)), Message: m.Message})
	return f.swap(m.Branch, f.commitOf(m.Work), m.Edits, f.commitOf(m.Work), f.commitOf(m.Trunk))
}

func (f *fake) DeleteBranch(_ context.Context, branch string) error {
	delete(f.branches, branch)
	f.wrote("delete %s", branch)
	return nil
}

func (f *fake) Pull(_ context.Context, number int) (api.Pull, error) {
	pull := f.pulls[number-100]
	pull.HeadSHA = f.branches[pull.Head].id
	return pull, nil
}

func (f *fake) OpenPulls(context.Context) ([]api.Pull, error) {
	return slices.DeleteFunc(slices.Clone(f.pulls), func(p api.Pull) bool { return !p.Open }), nil
}

func (f *fake) LastPull(ctx context.Context, _, head string) (*api.Pull, error) {
	for _, p := range slices.Backward(f.pulls) {
		if p.Head == head {
			pull, err := f.Pull(ctx, p.Number)
			return &pull, err
		}
	}
	return nil, nil
}

func (f *fake) OpenPull(_ context.Context, base, head, _, _ string) (*api.Pull, error) {
	pull := f.newPull(base, head)
	f.wrote("open #%d from %s", pull.Number, head)
	return pull, nil
}

func (f *fake) Authorize(_ context.Context, c api.Comment, role contract.Role) error {
	if role == contract.Owners && c.User != owner {
		return repo.Denial("not an owner")
	}
	return nil
}

func (f *fake) PullsChanging(context.Context, []api.Pull, []string) []api.Pull { return nil }
func (f *fake) Trusts(branch string) bool                                      { return branch == "main" }
func (f *fake) Protected(context.Context, string) (bool, error)                { return false, nil }
func (f *fake) CommitURL(sha string) string                                    { return "/commit/" + sha }

func (f *fake) InstalledAt(context.Context) (time.Time, error) { return time.Time{}, nil }
func (f *fake) CommitsStartChecks() bool                       { return f.isApp }
func (f *fake) RefreshDashboard(context.Context)               { f.wrote("dashboard") }
func (f *fake) HandleAgainLater(c event.Comment)               { f.wrote("handle %d again", c.ID) }

func (f *fake) Check(_ context.Context, pull api.Pull) error {
	f.wrote("check #%d at %s", pull.Number, pull.HeadSHA)
	return nil
}

func (f *fake) Recheck(_ context.Context, pull api.Pull) (bool, error) {
	f.wrote("recheck #%d at %s", pull.Number, pull.HeadSHA)
	return true, nil
}

// Log has only the merges. No commit takes a decision back, since the tests' format has no decisions.
func (f *fake) Log(context.Context, string, string) ([]api.LoggedCommit, error) { return f.merges, nil }
