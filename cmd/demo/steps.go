package main

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// A demo runs the steps and prints what happens in them.
type demo struct {
	*testenv.Env
	bot   *testenv.Bot
	steps int // how many have been started

	status string // the first status comment, as Markdown
}

func (d *demo) run() {
	fmt.Printf("In acme/tidepool, %s is the owner, and %s is a coding agent with write access.\n", testenv.Owner, testenv.Agent)

	d.badPullRequest()
	d.goodPullRequest()
	d.skipFromIssue()
	d.forgedDecisions()
	d.lostTasks()
	d.guardedTasks()
}

func (d *demo) badPullRequest() {
	d.step("A bad pull request: the agent marks F-003 done by editing the file")
	d.Switch("shortcut", "main")
	d.Replace(testenv.StatePath, `Python version.",
      "status": "queued"`, `Python version.",
      "status": "done"`)
	d.check(d.Propose("main", "Finish F-003"), false)
}

func (d *demo) goodPullRequest() {
	d.step("A good pull request: the agent does the work and records it")
	d.Switch("python-version", "main")
	d.Write(".python-version", "3.13\n")
	d.runCLI("set-status", "F3", "in_progress")
	d.runCLI("set-status", "F3", "done", "--verification-command", "python --version", "--verification-result", "3.13")
	good := d.Propose("main", "Name the Python version")
	d.check(good, true)
	good.Merge(githubsim.Squash)
}

func (d *demo) skipFromIssue() {
	d.step("The owner skips a finding from an issue")
	issue := d.Repo.OpenIssue(testenv.Agent, "What shall we do about F-012?")
	d.comment(issue, testenv.Agent, "/skip F12 too much work")
	before := d.Repo.Head("main")
	d.comment(issue, testenv.Owner, "/skip F12 we all use one editor")
	expect(d.Repo.Head("main^") == before, "the command did not make exactly one commit")
	fmt.Println("\n  $ git show main")
	commit := d.Repo.Git("show", "--format=%h %an%n%n%B", "--stat=110", "main")
	diff := d.Repo.Git("diff", "--unified=0", "main^", "main", "--", testenv.StatePath)
	printQuoted(commit + "\n\n" + diff)
}

func (d *demo) forgedDecisions() {
	d.step("Forged decisions: the agent writes \"by owner\" itself")
	d.Switch("fewer-tests", "main")
	d.runCLI("skip", "F8", "--by", "owner", "--reason", "one test is enough")
	d.runCLI("pref", "set", "format.tool", "black", "--by", "owner", "--reason", "we agreed on it in the chat")
	forged := d.Propose("main", "Record what we decided")
	d.check(forged, false)
	d.status = d.statusComment(forged)

	d.step("The owner never agreed to the skip, and says no")
	d.comment(forged, testenv.Owner, "/reject F8 we do want more tests")
	state, _ := d.Repo.File("fewer-tests", testenv.StatePath)
	expect(!strings.Contains(state, "one test is enough"), "the skip is still there")
	run := d.Repo.AddWorkflowRun(testenv.CheckWorkflow, "pull_request", d.Repo.Head("fewer-tests"), "completed", "failure")
	d.check(forged, false)

	d.step("The owner agrees to the rest, and pastes the line from the status comment")
	d.comment(forged, testenv.Owner, regexp.MustCompile(`(?m)^/confirm .*`).FindString(d.statusComment(forged)))
	expect(run.Attempts() == 2, "the check was not run again")
	d.check(forged, true)
}

// statusComment prints a pull request's status comment, and returns its Markdown.
func (d *demo) statusComment(pull *githubsim.Thread) string {
	comments := pull.Comments()
	i := slices.IndexFunc(comments, func(c *githubsim.Comment) bool { return strings.HasPrefix(c.Body, "<!-- stateward:status") })
	expect(i >= 0, "there is no status comment")
	fmt.Printf("\n  The status comment on #%d:\n", pull.Number)
	printQuoted(plainText(comments[i].Body))
	return comments[i].Body
}

// step prints the heading of the next step.
func (d *demo) step(title string) {
	d.steps++
	fmt.Printf("\n== %d. %s\n", d.steps, title)
}

// runCLI runs stateward as the agent, and prints the command and its output.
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

// check runs the Action on a pull request and prints what it reports. Pass says whether the check must pass.
func (d *demo) check(pull *githubsim.Thread, pass bool) {
	result := d.Check(pull)
	fmt.Printf("\n  The Action on pull request #%d exits with %d:\n", pull.Number, result.ExitCode)
	for _, a := range result.Annotations {
		place := ""
		if a.File != "" {
			place = fmt.Sprintf("%s:%d: ", path.Base(a.File), a.Line)
		}
		printQuoted(fmt.Sprintf("%s%s: %s [%s]", place, a.Level, a.Message, a.Title))
	}
	log := strings.TrimSpace(result.Log)
	lastLine := log[strings.LastIndex(log, "\n")+1:]
	printQuoted(lastLine)
	expect((result.ExitCode == 0) == pass, "the check came out the other way")
}

// markup matches the parts of a comment that are only noise in a terminal: hidden markers, folds, links and small print.
var markup = regexp.MustCompile(`<!--.*-->\n|(?s:<details>.*?</details>\n*)|\[Open the full view\]|\(https://[^)]*\)|</?sub>`)

func plainText(markdown string) string { return markup.ReplaceAllString(markdown, "") }

// comment posts a comment, delivers it to the bot, and prints both sides.
func (d *demo) comment(thread *githubsim.Thread, login, body string) {
	posted := thread.Comment(login, body)
	d.bot.Settle()
	comments := thread.Comments()
	marker := fmt.Sprintf("<!-- stateward:reply comment=%d ", posted.ID)
	i := slices.IndexFunc(comments, func(c *githubsim.Comment) bool { return strings.HasPrefix(c.Body, marker) })
	expect(i >= 0, "the bot did not reply")
	reply := comments[i]
	fmt.Printf("\n  %s on #%d:\n", login, thread.Number)
	printQuoted(body)
	fmt.Printf("\n  %s on #%d:\n", reply.Author, thread.Number)
	printQuoted(plainText(reply.Body))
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
