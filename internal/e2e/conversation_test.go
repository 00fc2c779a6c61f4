package e2e

// These tests compare all that stateward says in a conversation with a golden file in testdata/conversations.
// After a change of wording that is meant, run them with -update and read the difference.

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// A transcript collects what is said in one world.
type transcript struct {
	*world
	text strings.Builder
}

func newTranscript(t *testing.T) *transcript { return &transcript{world: newReleaseWorld(t)} }

func (s *transcript) add(heading, body string) {
	fmt.Fprintf(&s.text, "======== %s\n%s\n\n", heading, strings.TrimSpace(body))
}

// comment adds a comment, its reply, and the subjects of the commits that it caused.
func (s *transcript) comment(thread *githubsim.Thread, login, body string) {
	s.t.Helper()
	heads := strings.Fields(s.Repo.Git("rev-parse", "--branches"))
	_, reply := s.say(thread, login, body)
	s.add(fmt.Sprintf("%s comments on #%d", login, thread.Number), body)
	s.add("the reply", reply)
	if commits := s.Repo.Git(append([]string{"log", "--format=%S: %s", "--branches", "--not"}, heads...)...); commits != "" {
		s.add("the commits", commits)
	}
}

// check adds the job summary of a pull request's check, and returns it.
func (s *transcript) check(pull *githubsim.Thread) string {
	result := s.Check(pull)
	s.add(fmt.Sprintf("the check of #%d exits with %d", pull.Number, result.ExitCode), result.Summary)
	return result.Summary
}

// watchOnce runs the watch, and adds the dashboard with its notices.
func (s *transcript) watchOnce(route bool) *githubsim.Thread {
	s.t.Helper()
	s.add("the watch's summary", s.watch(route).Summary)
	board := s.dashboard()
	s.add("the dashboard", board.Read().Body)
	for _, notice := range board.Comments() {
		s.add("a notice", notice.Body)
	}
	return board
}

// variableText lists what differs from run to run, or with the simulator's numbering, and what stands for it.
var variableText = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`127\.0\.0\.1:\d+`), "HOST"},
	{regexp.MustCompile(`\b20\d\d-\d\d-\d\d([T ]\d\d:\d\d(:\d\dZ)?)?`), "DATE"},
	{regexp.MustCompile(`\b3000000\d{3}\b`), "ID"},
	{regexp.MustCompile(`author=\d+`), "author=ID"},
	{regexp.MustCompile(`\b[0-9a-f]{24}([0-9a-f]{24})?\b`), "DIGEST"}, // These cover dates and comments' ids.
}

// compare holds the transcript to its golden file.
func (s *transcript) compare(name string) {
	s.t.Helper()
	commits := s.Repo.Git("rev-list", "--all")
	got := regexp.MustCompile(`\b[0-9a-f]{7,40}\b`).ReplaceAllStringFunc(s.text.String(), func(word string) string {
		if strings.Contains("\n"+commits, "\n"+word) {
			return "COMMIT"
		}
		return word
	})
	for _, v := range variableText {
		got = v.pattern.ReplaceAllString(got, v.replacement)
	}
	file := filepath.Join("testdata", "conversations", name+".txt")
	if *update {
		writeFile(s.t, file, got)
	}
	if diff := cmp.Diff(strings.Split(s.readFile(file), "\n"), strings.Split(got, "\n")); diff != "" {
		s.t.Errorf("%s differs; if that is meant, run this test with -update (-want +got):\n%s", file, diff)
	}
}

func TestConversationAboutReadiness(t *testing.T) {
	s := newTranscript(t)
	pull := s.work()
	s.Repo.Commit("main", "Drift", githubsim.Files{"Makefile": "check:\n"})
	board := s.watchOnce(true)
	for _, body := range []string{
		"/stateward help", "/stateward status F6", "/stateward next", "/stateward drift",
		"/skpi F12 not for us", "/skip F12", "/skip F99 not for us", "/defer F3 later\n/unskip F12",
		"/skip F12 not for us, says @olga <b>\n/pref format.tool black we know it",
	} {
		s.comment(board, testenv.Owner, body)
	}
	s.comment(board, testenv.Agent, "/skip F3 I say so")
	s.comment(pull, testenv.Agent, "/stateward sync")

	s.Switch("work", "work")
	s.Stateward("defer", "F3", "--by", "owner", "--reason", "after the release")
	s.Push("Claim a decision")
	line := confirmLine(t, s.check(pull))
	s.comment(pull, testenv.Owner, "/confirm 0123456789abcdef01234567")
	s.comment(pull, testenv.Owner, line)
	s.comment(pull, testenv.Owner, "/block F5 no runners")
	s.check(pull)
	s.compare("readiness")
}

func TestConversationAboutAndon(t *testing.T) {
	s := newTranscript(t)
	s.Git("rm", "-r", "--quiet", "docs", "AGENTS.md")
	s.adopt("andon")
	board, pull := s.watchOnce(false), s.advance()
	s.check(pull)
	for _, body := range []string{
		"/stateward help", "/stateward status", "/skip nothing-such at all", "/authorize store-utc", "/override fetch->parse why not",
		"/unskip store-utc", "/authorize store-utc we have a backup\n/defer parse-rounds-heights after the release",
	} {
		s.comment(board, testenv.Owner, body)
	}
	s.comment(pull, testenv.Agent, "/stateward sync")
	s.comment(pull, testenv.Owner, "/override parse->store the table is wrong")

	s.Switch("work", "work")
	s.Replace(openGap, "shared-state-visible", "local+reversible")
	s.Push("Shrink the radius")
	s.comment(pull, testenv.Owner, confirmLine(t, s.check(pull)))
	s.check(pull)
	s.compare("andon")
}

func TestConversationAboutODD(t *testing.T) {
	s := newTranscript(t)
	s.Git("rm", "-r", "--quiet", "docs", "AGENTS.md")
	s.adopt("odd")
	board := s.watchOnce(false)
	for _, body := range []string{
		"/stateward status", "/stateward resume", "/stateward approve other.md", "/stateward approve",
		"/stateward suspend", "/stateward suspend no budget", "/stateward resume",
	} {
		s.comment(board, testenv.Owner, body)
	}
	s.Switch("work", "main")
	s.Replace(oddFile, "a week", "a year")
	pull := s.Propose("main", "Reach further")
	s.comment(pull, testenv.Owner, confirmLine(t, s.check(pull)))
	s.check(pull)
	s.compare("odd")
}

func TestConversationAboutRuns(t *testing.T) {
	s := newTranscript(t)
	s.Git("rm", "-r", "--quiet", "docs", "AGENTS.md")
	s.adopt("runs")
	s.watchOnce(false)
	s.Switch("work", "main")
	s.Replace(failedRun, "a page", "a line")
	pull := s.Propose("main", "Reword a finished run")
	s.comment(pull, testenv.Owner, confirmLine(t, s.check(pull)))
	s.check(pull)
	s.compare("runs")
}
