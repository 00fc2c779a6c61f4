package bench

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// The pull request is behind its base, has 300 other files, and holds a decision that a comment proves.
func BenchmarkPullRequest(b *testing.B) {
	s := working(b, 999) // With 1,000 items the log would be full.
	for i := range 300 {
		s.Write(fmt.Sprintf("src/%d.go", i), "")
	}
	pull := s.Propose("main", "Work")
	before := s.Repo.Head("work")
	if result := s.Run(s.Job(pull.Comment(testenv.Owner, "/skip F12 not for us").Event("created"))); s.Repo.Head("work") == before {
		b.Fatal(result.Log)
	}
	s.Repo.Commit("main", "Move on", githubsim.Files{".github/stateward.yml": "branch: main\n"})
	countCheck(b, s, pull)
}

func startBot(b *testing.B, s *testenv.Env) *testenv.Bot {
	bot := s.StartBot(s.Install(testenv.AppPermissions()))
	b.Cleanup(func() { bot.Kill() })
	return bot
}

// A trip is a request that the simulator held up.
type trip struct {
	arrived time.Time
	githubsim.Request
}

const latency = 100 * time.Millisecond

// delay holds up each request, and returns a way to take those so far.
func delay(s *testenv.Env) (take func() []trip) {
	var mu sync.Mutex
	var trips []trip
	s.GitHub.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		mu.Lock()
		trips = append(trips, trip{time.Now(), githubsim.Describe(r)})
		mu.Unlock()
		time.Sleep(latency)
		return false
	})
	return func() (taken []trip) {
		mu.Lock()
		defer mu.Unlock()
		taken, trips = trips, nil
		return taken
	}
}

// Each command follows another, whose commit the App has checked.
func BenchmarkCommand(b *testing.B) {
	for _, place := range []string{"issue", "pull"} {
		b.Run(place, func(b *testing.B) {
			s := working(b, 40)
			bot, take := startBot(b, s), delay(s)
			thread, branch := s.Repo.OpenIssue(testenv.Owner, "Triage"), "main"
			if place == "pull" {
				thread, branch = s.Repo.OpenPull(testenv.Agent, "main", "work"), "work"
			}
			var trips []trip
			var started time.Time
			for i := range 3 {
				before := s.Repo.Head(branch)
				take()
				thread.Comment(testenv.Owner, fmt.Sprintf("/skip F%d not for us", 10+i))
				started = time.Now()
				bot.Settle()
				trips = take()
				bot.Queue(s.Repo, s.Repo.PushEvent(branch, before, s.Repo.Head(branch)))
				bot.Settle()
			}

			reply := slices.IndexFunc(trips, func(t trip) bool { return t.Writes && strings.HasSuffix(t.Path, "/comments") })
			series, writes, free := 0, 0, started
			for _, t := range trips[:reply+1] {
				if !t.arrived.Before(free) { // it could have waited for the last one that was counted
					series, free = series+1, t.arrived.Add(latency)
				}
				if t.Writes {
					writes++
				}
				if testing.Verbose() {
					b.Log(series, t.Method, t.Endpoint())
				}
			}
			b.ReportMetric(float64(series), "trips-in-series")
			b.ReportMetric(float64(writes), "writes")
			b.ReportMetric(float64(free.Sub(started).Milliseconds()), "ms")
		})
	}
}

func BenchmarkHundredCommands(b *testing.B) {
	s := working(b, 100)
	bot, before := startBot(b, s), s.Repo.Head("main")
	for i := range 10 {
		issue := s.Repo.OpenIssue(testenv.Owner, "Triage")
		for j := range 10 {
			issue.Comment(testenv.Owner, fmt.Sprintf("/skip F%d not for us", 10*i+j+1))
		}
	}
	var senders sync.WaitGroup
	for _, d := range bot.Take() {
		senders.Go(func() { bot.Redeliver(d) })
	}
	senders.Wait()
	testenv.Await("the queue to empty", bot.Idle)

	state, _ := s.Repo.File("main", testenv.StatePath)
	commits, err := strconv.Atoi(s.Repo.Git("rev-list", "--count", before+"..main"))
	if skipped := strings.Count(state, `"status": "skipped"`); err != nil || skipped != 100 {
		b.Fatalf("%d items are skipped: %v", skipped, err)
	}
	b.ReportMetric(float64(commits), "commits")
}
