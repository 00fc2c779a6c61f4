package main

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/internal/testenv/githubsim/runner"
)

// A show plays the scenes and tells what happens in them.
type show struct {
	*testenv.Env
	bot    *testenv.Bot
	scenes int
}

func (s *show) play() {
	fmt.Printf("In acme/tidepool, %s is the owner, and %s is a coding agent with write access.\n", testenv.Owner, testenv.Agent)

	s.scene("A bad pull request: the agent marks F-003 done by editing the file")
	s.Switch("shortcut", "main")
	s.Replace(testenv.StatePath, `Python version.",
      "status": "queued"`, `Python version.",
      "status": "done"`)
	s.check(s.Propose("main", "Finish F-003"), false)

	s.scene("A good pull request: the agent does the work and records it")
	s.Switch("python-version", "main")
	s.Write(".python-version", "3.13\n")
	s.agent("set-status", "F3", "in_progress")
	s.agent("set-status", "F3", "done", "--verification-command", "python --version", "--verification-result", "3.13")
	good := s.Propose("main", "Name the Python version")
	s.check(good, true)
	good.Merge(githubsim.Squash)

	s.scene("The owner skips a finding from an issue")
	issue := s.Repo.OpenIssue(testenv.Agent, "What shall we do about F-012?")
	s.say(issue, testenv.Agent, "/skip F12 too much work")
	before := s.Repo.Head("main")
	s.say(issue, testenv.Owner, "/skip F12 we all use one editor")
	expect(s.Repo.Head("main^") == before, "the command did not make exactly one commit")
	fmt.Println("\n  $ git show main")
	quote(s.Repo.Git("show", "--format=%h %an%n%n%B", "--stat=110", "main") + "\n\n" + s.Repo.Git("diff", "--unified=0", "main^", "main", "--", testenv.StatePath))

	s.scene("A forged skip: the agent writes \"by owner\" itself")
	s.Switch("fewer-tests", "main")
	s.agent("skip", "F8", "--by", "owner", "--reason", "one test is enough")
	forged := s.Propose("main", "Skip F-008")
	run := s.Repo.AddWorkflowRun(testenv.CheckWorkflow, "pull_request", s.Repo.Head("fewer-tests"), "completed", "failure")
	line := regexp.MustCompile(`(?m)^/confirm .*`).FindString(s.check(forged, false).Summary)

	s.scene("The owner agrees after all, and pastes the line from the check's summary")
	s.say(forged, testenv.Owner, line)
	expect(run.Attempts() == 2, "the check was not run again")
	s.check(forged, true)
}

func (s *show) scene(title string) {
	s.scenes++
	fmt.Printf("\n== %d. %s\n", s.scenes, title)
}

func (s *show) agent(args ...string) {
	fmt.Print("\n  $ stateward")
	for _, arg := range args {
		if strings.Contains(arg, " ") {
			arg = `"` + arg + `"`
		}
		fmt.Print(" ", arg)
	}
	fmt.Println()
	quote(s.Stateward(args...))
}

func (s *show) check(pull *githubsim.Thread, pass bool) *runner.Result {
	result := s.Check(pull)
	fmt.Printf("\n  The Action on pull request #%d exits with %d:\n", pull.Number, result.ExitCode)
	for _, a := range result.Annotations {
		quote(fmt.Sprintf("%s:%d: %s: %s [%s]", path.Base(a.File), a.Line, a.Level, a.Message, a.Title))
	}
	log := strings.TrimSpace(result.Log)
	quote(log[strings.LastIndex(log, "\n")+1:])
	expect((result.ExitCode == 0) == pass, "the check came out the other way")
	return result
}

var markup = regexp.MustCompile(`<!--.*-->\n|</?details>|<summary>.*</summary>\n\n|\(https://[^)]*\)`)

// say posts a comment, delivers it to the bot, and prints both sides.
func (s *show) say(thread *githubsim.Thread, login, body string) {
	comment := thread.Comment(login, body)
	s.bot.Settle()
	comments := thread.Comments()
	reply := comments[len(comments)-1]
	expect(reply.ID != comment.ID, "the bot did not reply")
	text, _, cut := strings.Cut(markup.ReplaceAllString(reply.Body, ""), "## Debt")
	if cut {
		text += "(the view goes on)"
	}
	for _, part := range [][2]string{{login, body}, {reply.Author, text}} {
		fmt.Printf("\n  %s on #%d:\n", part[0], thread.Number)
		quote(part[1])
	}
}

func quote(text string) {
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		fmt.Println(strings.TrimRight("  | "+line, " "))
	}
}

func expect(ok bool, otherwise string) {
	if !ok {
		panic(otherwise)
	}
}
