package proof

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
	"github.com/stateward/stateward/internal/github/repo"
)

var (
	owner    = api.User{ID: 1, Login: "olga"}
	agent    = api.User{ID: 2, Login: "robin"}
	ourBot   = api.User{ID: 3, Login: "stateward[bot]"}
	otherBot = api.User{ID: 4, Login: "other[bot]"}
)

const (
	pull  = 1 // the pull request that is checked
	issue = 99
)

// A commit is a snapshot with a place in the history.
type commit struct {
	contracttest.Files
	id     string
	parent *commit
	at     time.Time
	by     api.User
	pull   int // that brought it to main
}

func (c *commit) Commit() string { return c.id }

// A fake is a repository in memory, with a branch main and the head of one pull request.
// Each thing that happens in it takes a minute.
type fake struct {
	settings
	t          *testing.T
	now        time.Time
	main, head *commit
	commits    map[string]*commit
	comments   []api.Comment
	lastID     int64
	histories  map[int]*api.PullHistory
	branch     string // the name of the head

	confirmsLists bool // the owner posts one code for all that waits
	hasNoBot      bool // confirmations get no reply

	calls  []string // the methods that would have asked GitHub
	broken string   // the one that fails
}

func newFake(t *testing.T, example string) *fake {
	formats := format.For(config.Config{})
	f := &fake{
		settings: settings{formats: formats, language: command.NewLanguage(formats, false), trusted: []string{"main"}},
		t:        t, now: contracttest.Now, branch: "work", lastID: 100,
		commits: map[string]*commit{}, histories: map[int]*api.PullHistory{},
	}
	f.main = f.commit(nil, contracttest.Example(t, example), agent)
	f.head = f.main
	return f
}

func (f *fake) tick() time.Time {
	f.now = f.now.Add(time.Minute)
	return f.now
}

func (f *fake) commit(parent *commit, files contracttest.Files, by api.User) *commit {
	c := &commit{Files: files, id: fmt.Sprintf("%040x", len(f.commits)+1), parent: parent, at: f.tick(), by: by}
	f.commits[c.id] = c
	return c
}

func (f *fake) history(number int) *api.PullHistory {
	if f.histories[number] == nil {
		f.histories[number] = &api.PullHistory{Author: agent}
	}
	return f.histories[number]
}

// post adds a comment that gets no reply.
func (f *fake) post(thread int, by api.User, body string) api.Comment {
	f.lastID++
	c := api.Comment{ID: f.lastID, User: by, Body: body, CreatedAt: f.tick(), IssueURL: fmt.Sprint("/issues/", thread)}
	if thread != issue {
		c.URL = fmt.Sprintf("/pull/%d#issuecomment-%d", thread, c.ID)
	}
	f.comments = append(f.comments, c)
	f.history(thread).Timeline = append(f.history(thread).Timeline, api.TimelineItem{At: c.CreatedAt, Author: by, CommentID: c.ID})
	return c
}

func (f *fake) last() api.Comment { return f.comments[len(f.comments)-1] }

func (f *fake) edit(c api.Comment, by api.User) {
	timeline := f.history(c.Thread()).Timeline
	item := &timeline[slices.IndexFunc(timeline, func(item api.TimelineItem) bool { return item.CommentID == c.ID })]
	item.Edited, item.EditedAt, item.Editors = true, f.tick(), []api.User{by}
}

func (f *fake) remove(c api.Comment, by api.User) {
	f.comments = slices.DeleteFunc(f.comments, func(other api.Comment) bool { return other.ID == c.ID })
	h := f.history(c.Thread())
	h.Timeline = slices.DeleteFunc(h.Timeline, func(item api.TimelineItem) bool { return item.CommentID == c.ID })
	h.Timeline = append(h.Timeline, api.TimelineItem{At: f.tick(), Author: c.User, Deleted: true, DeletedBy: by})
}

// apply returns a commit with the effect of some commands, whose entries cite a comment.
func (f *fake) apply(on *commit, body string, cited int64, by api.User) (*commit, contract.Outcome) {
	f.t.Helper()
	request := contract.Request{Calls: f.language.Parse(body).FormatCalls(), Comment: cited, Now: contracttest.Now, Repo: f}
	outcome, err := f.formats.Apply(f.t.Context(), on, request)
	if err != nil || len(outcome.Edits) == 0 {
		f.t.Fatalf("%q changes nothing: %v, %v", body, err, outcome.Refusal)
	}
	return f.commit(on, on.With(outcome.Edits...), by), outcome
}

// forge has the agent record a comment's effect on the head.
func (f *fake) forge(c api.Comment) { f.head, _ = f.apply(f.head, c.Body, c.ID, agent) }

// claim has the agent record decisions on the head, citing a comment that does not exist.
func (f *fake) claim(body string) {
	f.head, _ = f.apply(f.head, body, int64(len(f.commits)), agent)
}

// say has the owner post commands, and a bot commit them to the head and reply.
func (f *fake) say(thread int, bot api.User, body string) api.Comment {
	c := f.post(thread, owner, body)
	f.carryOut(c, bot, bot)
	return c
}

func (f *fake) carryOut(c api.Comment, committer, replier api.User) {
	var outcome contract.Outcome
	f.head, outcome = f.apply(f.head, c.Body, c.ID, committer)
	marker := receipt.Receipt{Comment: c.ID, Author: owner.ID, Status: receipt.Done, Fingerprint: outcome.Fingerprint}
	f.post(c.Thread(), replier, fmt.Sprintf("%sRecorded in [it](/commit/%s)", marker, f.head.id))
}

// sayOnMain has the owner post commands on an issue, which are committed to main. There is no reply.
func (f *fake) sayOnMain(body string) {
	f.main, _ = f.apply(f.main, body, f.post(issue, owner, body).ID, ourBot)
}

// confirm has the owner confirm all that awaits, and our bot reply.
func (f *fake) confirm(thread int) {
	f.t.Helper()
	decisions := f.mustProve()
	var codes []string
	for _, d := range decisions {
		if d.Proof == "" {
			codes = append(codes, d.Code())
		}
	}
	var list []string
	if f.confirmsLists {
		codes, list = []string{check.ListCode(codes)}, codes
	}
	c := f.post(thread, owner, "/confirm "+strings.Join(codes, " "))
	if !f.hasNoBot {
		f.post(thread, ourBot, receipt.Receipt{Comment: c.ID, Status: receipt.Done}.String()+Record(decisions, codes, list).String())
	}
}

// prove checks the head against the commit at which it left main.
func (f *fake) prove() ([]check.Decision, error) {
	ctx := f.t.Context()
	base, _ := f.MergeBase(ctx, f.main, f.head)
	change := contract.Change{Repo: f, Base: base, Head: f.head, Proposed: true, Now: contracttest.Now}
	decisions, err := check.Decisions(ctx, f.formats, change)
	if err != nil {
		f.t.Fatal(err)
	}
	return newSearch(f, f.settings, change, decisions).provePull(ctx, pull, f.branch)
}

func (f *fake) mustProve() []check.Decision {
	f.t.Helper()
	decisions, err := f.prove()
	if err != nil {
		f.t.Fatal(err)
	}
	return decisions
}

func (f *fake) ask(method string) error {
	f.calls = append(f.calls, method)
	if method == f.broken {
		return errBroken
	}
	return nil
}

func (f *fake) Comment(_ context.Context, id int64) (api.Comment, error) {
	i := slices.IndexFunc(f.comments, func(c api.Comment) bool { return c.ID == id })
	if i < 0 {
		return api.Comment{}, api.ErrNoComment
	}
	return f.comments[i], f.ask("Comment")
}

func (f *fake) Comments(_ context.Context, thread int) ([]api.Comment, error) {
	return slices.DeleteFunc(slices.Clone(f.comments), func(c api.Comment) bool { return c.Thread() != thread }), f.ask("Comments")
}

func (f *fake) Edited(_ context.Context, c api.Comment) (bool, error) {
	isEdited := func(item api.TimelineItem) bool { return item.CommentID == c.ID && item.Edited }
	return slices.ContainsFunc(f.history(c.Thread()).Timeline, isEdited), f.ask("Edited")
}

func (f *fake) Pull(_ context.Context, number int) (api.Pull, error) {
	return api.Pull{Number: number, Head: f.branch}, f.ask("Pull")
}

func (f *fake) PullHistory(_ context.Context, number int, head string) (api.PullHistory, error) {
	h := *f.history(number)
	if head == "" {
		h.Closed, h.MergedIn = nil, nil
	}
	return h, f.ask("PullHistory")
}

func (f *fake) PullsWith(_ context.Context, sha string) ([]api.Pull, error) {
	var pulls []api.Pull
	if c := f.commits[sha]; c.pull != 0 {
		pulls = append(pulls, api.Pull{Number: c.pull, Head: f.branch, MergedAt: c.at})
	}
	return pulls, f.ask("PullsWith")
}

func (f *fake) Commit(_ context.Context, id string) (contract.Snapshot, error) {
	if f.commits[id] == nil {
		return nil, contract.ErrNoCommit
	}
	return f.commits[id], f.ask("Commit")
}

func (f *fake) Branch(context.Context, string) (contract.Snapshot, error) {
	return f.main, f.ask("Branch")
}

func (f *fake) MergeBase(_ context.Context, a, b contract.Snapshot) (contract.Snapshot, error) {
	for x := f.commits[a.Commit()]; x != nil; x = x.parent {
		for y := f.commits[b.Commit()]; y != nil; y = y.parent {
			if x == y {
				return x, nil
			}
		}
	}
	return nil, contract.ErrNoCommit
}

func (f *fake) Diff(ctx context.Context, from, to contract.Snapshot) ([]string, error) {
	return contracttest.Change(f.commits[from.Commit()].Files, f.commits[to.Commit()].Files).Paths(ctx)
}

func (f *fake) CommitsBetween(_ context.Context, _, head contract.Snapshot) ([]string, error) {
	return []string{head.Commit()}, f.ask("CommitsBetween")
}

func (f *fake) Versions(_ context.Context, tip contract.Snapshot, paths []string, since time.Time) ([]api.Version, error) {
	var versions []api.Version
	for c := f.commits[tip.Commit()]; c.parent != nil && !c.at.Before(since); c = c.parent {
		if slices.ContainsFunc(paths, func(path string) bool { return c.Files[path] != c.parent.Files[path] }) {
			versions = append(versions, api.Version{Before: c.parent, After: c, At: c.at})
		}
	}
	slices.Reverse(versions)
	return versions, f.ask("Versions")
}

func (f *fake) MadeBy(_ context.Context, sha string) (api.User, error) {
	return f.commits[sha].by, f.ask("MadeBy")
}

func (f *fake) Authorize(_ context.Context, c api.Comment, _ contract.Role) error {
	if c.User != owner {
		return repo.Denial("that is no owner")
	}
	return f.ask("Authorize")
}

func (f *fake) Self(context.Context) string { return ourBot.Login }
