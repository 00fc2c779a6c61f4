package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// count reports how many requests some work makes.
func count(b *testing.B, s *testenv.Env, unit string, work func()) {
	before := len(s.GitHub.Requests())
	work()
	requests := s.GitHub.Requests()[before:]
	b.ReportMetric(float64(len(requests)), unit)
	if testing.Verbose() {
		for _, r := range requests {
			b.Log(unit, r.Method, r.Endpoint(), r.Query, r.Status)
		}
	}
}

func countCheck(b *testing.B, s *testenv.Env, pull *githubsim.Thread) {
	count(b, s, "requests", func() {
		if result := s.Check(pull); result.ExitCode != 0 {
			b.Fatal(result.Log)
		}
	})
}

// The pull request moves one item. It is up to date, or behind its base.
func BenchmarkOneState(b *testing.B) {
	for _, place := range []string{"current", "behind"} {
		b.Run(place, func(b *testing.B) {
			s := working(b, 40)
			pull := s.Repo.OpenPull(testenv.Agent, "main", "work")
			if place == "behind" {
				s.Repo.Commit("main", "Move on", githubsim.Files{".github/stateward.yml": "branch: main\n"})
			}
			countCheck(b, s, pull)
		})
	}
}

const (
	ledger  = "analysis/andon/ledger"
	openGap = ledger + "/gaps/store-utc.md"
)

// withLedger returns a stage with a readiness state, and an andon ledger with a number of further gaps.
func withLedger(b *testing.B, gaps int) *testenv.Env {
	s := newStage(b)
	if err := os.CopyFS(s.Clone, os.DirFS(filepath.Join(s.Module, "examples", "andon"))); err != nil {
		b.Fatal(err)
	}
	for i := range gaps {
		s.Write(fmt.Sprintf("%s/gaps/gap-%d.md", ledger, i), gap(s, i))
	}
	s.Push("Adopt andon")
	return s
}

func gap(s *testenv.Env, number int) string {
	return strings.Replace(s.Read(openGap), "Times are stored without a zone", fmt.Sprint("Problem ", number), 1)
}

func BenchmarkLedger(b *testing.B) {
	const gaps = 1990 // With the example's own records there are about 2,000.
	for _, change := range []string{"untouched", "touched"} {
		b.Run(change, func(b *testing.B) {
			s := withLedger(b, gaps)
			files := githubsim.Files{"src/new.go": "package src\n"}
			if change == "touched" {
				files = githubsim.Files{ledger + "/gaps/new.md": gap(s, gaps)}
			}
			s.Repo.Commit("work", "Work", files)
			countCheck(b, s, s.Repo.OpenPull(testenv.Agent, "main", "work"))
		})
	}
}

// The Action carries out the command, and brings an open dashboard up to date.
func BenchmarkPreference(b *testing.B) {
	s := withLedger(b, 300)
	s.Run(s.Job(s.Repo.ScheduleEvent("17 6 * * *")))
	dashboard := s.Repo.Threads()[0]
	comment := dashboard.Comment(testenv.Owner, "/pref test.runner pytest it is installed")
	before := s.Repo.Head("main")
	count(b, s, "requests", func() {
		if result := s.Run(s.Job(comment.Event("created"))); result.ExitCode != 0 || s.Repo.Head("main") == before {
			b.Fatal(result.Log)
		}
	})
}

// crowd returns folders of 200 files, no two of which are the same tree.
func crowd(folders int) githubsim.Files {
	files := githubsim.Files{}
	for i := range folders * 200 {
		files[fmt.Sprintf("packages/part-%d/file-%d.go", i%folders, i)] = ""
	}
	return files
}

// There are 110,000 files, and one in each of 550 folders has changed since the audit.
func BenchmarkLargeRepository(b *testing.B) {
	const folders = 550
	s := newStage(b)
	audited := s.Repo.Commit("main", "Add many files", crowd(folders))
	report := "docs/agentic-readiness-report/tidepool-audit.json"
	s.Git("rm", "--quiet", testenv.StatePath)
	s.Write(report, testenv.AuditOf("tidepool", audited, 40))
	s.Stateward("init", "--report", report)
	later := githubsim.Files{}
	for _, file := range []string{report, testenv.StatePath, testenv.ViewPath} {
		later[file] = s.Read(file)
	}
	for i := range folders {
		later[fmt.Sprintf("packages/part-%d/file-%[1]d.go", i)] = "changed\n"
	}
	s.Repo.Commit("main", "Audit, and work on", later)
	s.Repo.Commit("work", "Work", githubsim.Files{"packages/part-7/new.go": "new\n"})
	countCheck(b, s, s.Repo.OpenPull(testenv.Agent, "main", "work"))
}

// withoutState starts the App on a second repository, which has some files and no state.
func withoutState(b *testing.B, s *testenv.Env, files githubsim.Files, env ...string) (*githubsim.Repo, *testenv.Bot) {
	repo := s.GitHub.AddRepo("acme/plain", githubsim.RepoOptions{Private: true})
	repo.Commit("main", "Start", files)
	app := s.GitHub.AddApp("stateward", testenv.AppPermissions())
	app.Install(repo)
	bot := s.StartBot(app, env...)
	b.Cleanup(func() { bot.Kill() })
	return repo, bot
}

func push(repo *githubsim.Repo, bot *testenv.Bot, branch, file string) {
	before := repo.Head("main")
	bot.Queue(repo, repo.PushEvent(branch, before, repo.Commit(branch, "Work", githubsim.Files{file: branch})))
}

// The App has seen the repository before.
func BenchmarkNoState(b *testing.B) {
	s := newStage(b)
	repo, bot := withoutState(b, s, githubsim.Files{"README.md": "Hello\n", "src/a.go": ""}, "STATEWARD_WATCH_EVERY=24h")
	push(repo, bot, "main", "src/first.go")
	bot.Settle()
	measure := func(event string) { count(b, s, event+"-requests", func() { bot.Settle() }) }
	push(repo, bot, "main", "src/second.go")
	measure("push")
	push(repo, bot, "work", "src/third.go")
	measure("branch")
	pull := repo.OpenPull(testenv.Agent, "main", "work")
	bot.Take()
	bot.Queue(repo, pull.PullRequestEvent("pull_request", "opened"))
	measure("pull")
	pull.Comment(testenv.Owner, "/skip")
	measure("comment")
}

// Eight branches of a repository with 80,000 files are pushed at once. The App has not seen it before.
func BenchmarkEightPushes(b *testing.B) {
	s := newStage(b)
	repo, bot := withoutState(b, s, crowd(400))
	for i := range 8 {
		push(repo, bot, fmt.Sprint("work-", i), fmt.Sprintf("packages/part-%d/new.go", i))
	}
	count(b, s, "requests", func() { bot.Settle() })
	b.ReportMetric(peakOf(b, bot.PID()), "MB")
}
