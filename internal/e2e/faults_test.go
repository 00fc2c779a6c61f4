package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

var (
	full = flag.Bool("full", false, "run TestFaults at full size")
	seed = flag.Uint64("seed", 1, "the seed of TestFaults")
)

// TestFaults gives real processes many commands while a tenth of all API calls
// fail, a tenth of the deliveries come twice and a tenth not at all, the
// processes are killed, people push, and reads lag behind writes. The Action
// hears some of the commands too, at the same time as the App. The seed fixes the commands
// and the series of faults; where in the work each one lands is up to the scheduler.
func TestFaults(t *testing.T) {
	withEachStore(t, func(t *testing.T, w *world, database string) {
		s := &storm{world: w, app: w.GitHub.AddApp("stateward", testenv.AppPermissions()), random: rand.New(rand.NewPCG(*seed, 0)), env: []string{database, "STATEWARD_RECOVER_EVERY=1s", "STATEWARD_GITHUB_LAG=" + stormLag}}
		commands, repos, kills := 45, 3, 3
		if *full {
			commands, repos, kills = 1000, 20, 20
		}
		s.prepare(repos)
		s.replicas = append(s.replicas, w.serve(s.app, s.env...))
		if strings.Contains(database, "postgres") {
			s.replicas = append(s.replicas, w.serve(s.app, s.env...))
		}
		fail, lag := s.failOneInTen(rand.New(rand.NewPCG(*seed, 1))), s.lagBehindWrites(rand.New(rand.NewPCG(*seed, 2)))
		w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
			lag(r)
			return fail(rw, r)
		})

		started := time.Now()
		for i := range commands {
			s.command(i)
			if i%5 == 4 {
				s.deliver(true)
			}
			if i%(commands/kills) == commands/kills/2 {
				s.kill()
			}
		}
		s.deliver(false)
		s.jobs.Wait()
		testenv.Await("every reply", func() bool {
			s.deliver(false)
			return s.replicas[0].Idle() && !slices.ContainsFunc(s.lanes, (*lane).unanswered)
		})
		took := time.Since(started)

		commits := s.verify()
		t.Logf("%d commands in %d commits over %d repositories, in %v; %d of %d API calls failed, %d deliveries were doubled and %d dropped, %d kills (%d with work pending), %d pushes by people, %d stale reads, %d runs of the Action",
			commands, commits, repos, took.Round(time.Second), s.failed, len(w.GitHub.Requests()), s.doubled, s.dropped, kills, s.interrupted, s.pushes, s.stale.Load(), s.runs)
		if s.failed == 0 || s.doubled == 0 || s.dropped == 0 || s.stale.Load() == 0 {
			t.Error("some kind of fault never happened")
		}
	})
}

// stormLag only sets the pauses between reads. The simulator's lag is counted in reads, so no result depends on it.
const stormLag = "30ms"

type storm struct {
	*world
	app      *githubsim.App
	env      []string
	replicas []*testenv.Bot
	random   *rand.Rand
	lanes    []*lane
	repos    []*githubsim.Repo
	jobs     sync.WaitGroup // the runs of the Action

	failed, doubled, dropped, interrupted, pushes, runs int

	stale atomic.Int64
}

// A lane is one thread, whose commands all concern one finding and only make sense in order.
type lane struct {
	repo    *githubsim.Repo
	thread  *githubsim.Thread
	branch  string // that its commits go to
	start   string
	finding string

	comments []*githubsim.Comment
	want     []state.LogEntry // without dates
	skipped  bool
	pushed   []string
}

func (l *lane) unanswered() bool {
	return slices.ContainsFunc(l.comments, func(c *githubsim.Comment) bool { return len(l.repliesTo(c)) == 0 })
}

func (l *lane) repliesTo(c *githubsim.Comment) []*githubsim.Comment {
	marker := fmt.Sprintf("<!-- stateward:reply comment=%d ", c.ID)
	return slices.DeleteFunc(l.thread.Comments(), func(other *githubsim.Comment) bool { return !strings.HasPrefix(other.Body, marker) })
}

// prepare gives each repository two issues and a pull request that changes the state.
func (s *storm) prepare(repos int) {
	s.Git("switch", "--quiet", "--create", "work")
	s.Stateward("set-status", "F2", "in_progress")
	s.Push("Start on F-002")
	for i := range repos {
		repo := s.another(fmt.Sprintf("org%d/repo%d", i%4, i))
		s.Git("push", "--quiet", repo.Dir, "work")
		s.app.Install(repo)
		s.repos = append(s.repos, repo)
		for _, l := range []*lane{
			{thread: repo.OpenIssue(testenv.Owner, "One"), branch: "main", finding: "F-010"},
			{thread: repo.OpenIssue(testenv.Owner, "Two"), branch: "main", finding: "F-012"},
			{thread: repo.OpenPull(testenv.Agent, "main", "work"), branch: "work", finding: "F-003"},
		} {
			l.repo, l.start = repo, repo.Head(l.branch)
			s.lanes = append(s.lanes, l)
		}
	}
}

// failOneInTen fails requests in three ways: before they have any effect, after, and by hanging up after.
func (s *storm) failOneInTen(random *rand.Rand) func(http.ResponseWriter, *http.Request) bool {
	var mu sync.Mutex
	return func(rw http.ResponseWriter, r *http.Request) bool {
		mu.Lock()
		way := random.IntN(30)
		if way < 3 {
			s.failed++
		}
		mu.Unlock()
		if way == 1 || way == 2 {
			s.GitHub.Serve(httptest.NewRecorder(), r)
		}
		switch way {
		case 0, 1:
			http.Error(rw, `{"message": "Server Error"}`, http.StatusBadGateway)
		case 2:
			panic(http.ErrAbortHandler)
		}
		return way < 3
	}
}

// lagBehindWrites returns a function that sees each request before it is served. After a third of the writes to
// a repository, about half of its reads do not show that write, until a few have been stale.
func (s *storm) lagBehindWrites(random *rand.Rand) func(*http.Request) {
	var mu sync.Mutex
	return func(r *http.Request) {
		if !githubsim.Describe(r).Writes {
			return
		}
		mu.Lock()
		lags, dice := random.IntN(3) == 0, random.Uint64()
		mu.Unlock()
		for _, repo := range s.repos {
			if lags && strings.Contains(r.URL.Path+string(peek(r)), repo.FullName) {
				s.lag(repo, dice)
			}
		}
	}
}

// lag has up to six of a repository's next reads show it as it is now.
func (s *storm) lag(repo *githubsim.Repo, seed uint64) {
	random, left := rand.New(rand.NewPCG(seed, 0)), 6
	repo.Lag(func(githubsim.Read) bool {
		if left == 0 || random.IntN(2) == 0 {
			return false
		}
		left--
		s.stale.Add(1)
		return true
	})
}

// runAction starts the Action for a comment, and does not wait for it.
func (s *storm) runAction(l *lane, c *githubsim.Comment) {
	job := s.Job(c.Event("created"))
	job.Repo, job.Inputs["token"] = l.repo, l.repo.WorkflowToken(testenv.CommandsPermissions)
	job.Env = map[string]string{"STATEWARD_GITHUB_LAG": stormLag, "STATEWARD_RETRY_FOR": "3m"}
	s.runs++
	s.jobs.Go(func() {
		if result := s.Run(job); result.ExitCode != 0 {
			s.t.Errorf("the Action exited with %d for %q:\n%s", result.ExitCode, c.Body, result.Log)
		}
	})
}

// command posts the next command of some lane. Now and then its list of comments lags, the Action runs, or someone pushes to its branch.
func (s *storm) command(n int) {
	l := s.lanes[s.random.IntN(len(s.lanes))]
	verb, event := "skip", "queued to skipped by owner"
	switch {
	case s.random.IntN(3) == 0:
		verb, event = "note", "note added by owner"
	case l.skipped:
		verb, event, l.skipped = "unskip", "skipped to queued by owner", false
	default:
		l.skipped = true
	}
	if s.random.IntN(5) == 0 {
		s.lag(l.repo, s.random.Uint64())
	}
	c := l.thread.Comment(testenv.Owner, fmt.Sprintf("/%s %s n%d", verb, l.finding, n))
	l.comments = append(l.comments, c)
	l.want = append(l.want, state.LogEntry{Phase: citing(c).Phase, Event: fmt.Sprintf("%s %s: n%d", l.finding, event, n)})
	if n%10 == 4 { // the App is about to hear it too
		s.runAction(l, c)
	}
	if s.random.IntN(10) == 0 {
		s.pushes++
		l.pushed = append(l.pushed, l.repo.Commit(l.branch, "A person's work", githubsim.Files{fmt.Sprint("file", n): "x"}))
	}
}

// deliver sends what waits, shuffled and to any replica.
func (s *storm) deliver(faulty bool) {
	deliveries := s.app.Take()
	random := rand.New(rand.NewPCG(s.random.Uint64(), 0)) // how many wait must not disturb the series of commands
	random.Shuffle(len(deliveries), func(i, j int) { deliveries[i], deliveries[j] = deliveries[j], deliveries[i] })
	for _, d := range deliveries {
		s.app.SetWebhookURL(s.replicas[random.IntN(len(s.replicas))].URL + "/webhook")
		switch fate := random.IntN(10); {
		case faulty && fate == 0:
			s.dropped++
			s.app.Drop(d)
		case faulty && fate == 1:
			s.doubled++
			s.app.Redeliver(d)
			fallthrough
		default:
			s.app.Redeliver(d)
		}
	}
}

// kill kills a replica as soon as GitHub has had some more requests, so that it is most likely at work.
func (s *storm) kill() {
	i, requests := s.random.IntN(len(s.replicas)), len(s.GitHub.Requests())+1+s.random.IntN(30)
	testenv.Await("some work", func() bool { return len(s.GitHub.Requests()) >= requests || s.replicas[i].Idle() })
	if !s.replicas[i].Idle() {
		s.interrupted++
	}
	s.replicas[i].Kill()
	for _, repo := range s.repos {
		repo.Lag(nil) // a restart takes longer than reads lag
	}
	s.replicas[i] = s.serve(s.app, s.env...)
}

// verify checks every lane, and returns the number of the bot's commits.
func (s *storm) verify() (commits int) {
	t, seen := s.t, map[string]bool{}
	for _, l := range s.lanes {
		for _, c := range l.comments {
			s.verifyReplies(l, c)
		}
		history := strings.Fields(l.repo.Git("rev-list", "--reverse", l.start+".."+l.branch))
		for _, pushed := range l.pushed {
			if !slices.Contains(history, pushed) {
				t.Errorf("%s: a person's commit %s is lost", l.repo.FullName, pushed)
			}
		}

		first := s.validState(l.repo, l.start)
		last := first
		for _, commit := range history {
			next := s.validState(l.repo, commit)
			for _, h := range state.Compare(last, next) {
				if len(h.Breaches) > 0 {
					t.Errorf("%s: commit %s: %v", l.repo.FullName, commit, h.Breaches)
				}
			}
			if len(next.Log) > len(last.Log) && !seen[commit] {
				commits, seen[commit] = commits+1, true
			}
			last = next
		}
		var got []state.LogEntry
		for _, entry := range last.Log[len(first.Log):] {
			if strings.HasPrefix(entry.Event, l.finding) {
				got = append(got, state.LogEntry{Phase: entry.Phase, Event: entry.Event})
			}
		}
		if diff := cmp.Diff(l.want, got); diff != "" {
			t.Errorf("%s: the log of %s (-want +got):\n%s", l.repo.FullName, l.finding, diff)
		}
	}
	return commits
}

// verifyReplies wants one reply to a comment. On a pull request the check reads
// the replies, so there the App and the Action each keep theirs if both answered at once.
func (s *storm) verifyReplies(l *lane, c *githubsim.Comment) {
	replies := l.repliesTo(c)
	oneOfEach := l.branch == "work" && len(replies) == 2 && replies[0].Author != replies[1].Author
	for _, reply := range replies {
		carriedOut := strings.Contains(reply.Body, "outcome=done") || strings.Contains(reply.Body, "outcome=recalled")
		if !carriedOut || len(replies) > 1 && !oneOfEach {
			s.t.Errorf("%s: %q got %d replies, and this one from %s:\n%.400s", l.repo.FullName, c.Body, len(replies), reply.Author, reply.Body)
		}
	}
}
