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

// A demo plays the steps and tells what happens in them.
type demo struct {
	*testenv.Env
	bot    *testenv.Bot
	steps int
}

func (d *demo) run() {
	fmt.Printf("In acme/tidepool, %s is the owner, and %s is a coding agent with write access.\n", testenv.Owner, testenv.Agent)

	d.step("A bad pull request: the agent marks F-003 done by editing the file")
	d.Switch("shortcut", "main")
	d.Replace(testenv.StatePath, `Python version.",
      "status": "queued"`, `Python version.",
      "status": "done"`)
	d.check(d.Propose("main", "Finish F-003"), false)

	d.step("A good pull request: the agent does the work and records it")
	d.Switch("python-version", "main")
	d.Write(".python-version", "3.13\n")
	d.runCLI("set-status", "F3", "in_progress")
	d.runCLI("set-status", "F3", "done", "--verification-command", "python --version", "--verification-result", "3.13")
	good := d.Propose("main", "Name the Python version")
	d.check(good, true)
	good.Merge(githubsim.Squash)

	d.step("The owner skips a finding from an issue")
	issue := d.Repo.OpenIssue(testenv.Agent, "What shall we do about F-012?")
	d.comment(issue, testenv.Agent, "/skip F12 too much work")
	before := d.Repo.Head("main")
	d.comment(issue, testenv.Owner, "/skip F12 we all use one editor")
	expect(d.Repo.Head("main^") == before, "the command did not make exactly one commit")
	fmt.Println("\n  $ git show main")
	printQuoted(d.Repo.Git("show", "--format=%h %an%n%n%B", "--stat=110", "main") + "\n\n" + d.Repo.Git("diff", "--unified=0", "main^", "main", "--", testenv.StatePath))

	d.step("A forged skip: the agent writes \"by owner\" itself")
	d.Switch("fewer-tests", "main")
	d.runCLI("skip", "F8", "--by", "owner", "--reason", "one test is enough")
	forged := d.Propose("main", "Skip F-008")
	run := d.Repo.AddWorkflowRun(testenv.CheckWorkflow, "pull_request", d.Repo.Head("fewer-tests"), "completed", "failure")
	line := regexp.MustCompile(`(?m)^/confirm .*`).FindString(d.check(forged, false).Summary)

	d.step("The owner agrees after all, and pastes the line from the check's summary")
	d.comment(forged, testenv.Owner, line)
	expect(run.Attempts() == 2, "the check was not run again")
	d.check(forged, true)
}

func (d *demo) step(title string) {
	d.steps++
	fmt.Printf("\n== %d. %s\n", d.steps, title)
}

func (d *demo) runCLI(args ...string) {
	fmt.Print("\n  $ stateward")
	for _, arg := range args {
		if strings.Contains(arg, " ") {
			arg = `"` + arg + `"`
		}
		fmt.Print(" ", arg)
	}
	fmt.Println()
	printQuoted(d.Stateward(args...))
}

func (d *demo) check(pull *githubsim.Thread, pass bool) *runner.Result {
	result := d.Check(pull)
	fmt.Printf("\n  The Action on pull request #%d exits with %d:\n", pull.Number, result.ExitCode)
	for _, a := range result.Annotations {
		printQuoted(fmt.Sprintf("%s:%d: %s: %s [%s]", path.Base(a.File), a.Line, a.Level, a.Message, a.Title))
	}
	log := strings.TrimSpace(result.Log)
	printQuoted(log[strings.LastIndex(log, "\n")+1:])
	expect((result.ExitCode == 0) == pass, "the check came out the other way")
	return result
}

var markup = regexp.MustCompile(`<!--.*-->\n|</?details>|<summary>.*</summary>\n\n|\(https://[^)]*\)`)

// comment posts a comment, delivers it to the bot, and prints both sides.
func (d *demo) comment(thread *githubsim.Thread, login, body string) {
	posted := thread.Comment(login, body)
	d.bot.Settle()
	comments := thread.Comments()
	reply := comments[len(comments)-1]
	expect(reply.ID != posted.ID, "the bot did not reply")
	text, _, cut := strings.Cut(markup.ReplaceAllString(reply.Body, ""), "## Debt")
	if cut {
		text += "(the view goes on)"
	}
	for _, part := range [][2]string{{login, body}, {reply.Author, text}} {
		fmt.Printf("\n  %s on #%d:\n", part[0], thread.Number)
		printQuoted(part[1])
	}
}

func printQuoted(text string) {
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		fmt.Println(strings.TrimRight("  | "+line, " "))
	}
}

func expect(ok bool, otherwise string) {
	if !ok {
		panic(otherwise)
	}
}
