package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

// A listener tells stateward of a comment, and returns whether that went well.
type listener func(*githubsim.Comment) bool

// withBoth runs a test with the Action and with the bot, which must behave alike.
func withBoth(t *testing.T, test func(*testing.T, *world, listener)) {
	t.Parallel()
	t.Run("Action", func(t *testing.T) {
		w := newWorld(t)
		test(t, w, func(c *githubsim.Comment) bool { return w.Run(w.Job(c.Event("created"))).ExitCode == 0 })
	})
	t.Run("bot", func(t *testing.T) {
		w := newWorld(t)
		bot := w.startBot(testenv.AppPermissions())
		var queue sync.Mutex
		test(t, w, func(c *githubsim.Comment) bool {
			queue.Lock()
			bot.Take()
			bot.Queue(w.Repo, c.Event("created"))
			delivery := bot.Take()[0]
			queue.Unlock()
			status := bot.Redeliver(delivery).Status
			testenv.Await("the queue to empty", bot.Idle)
			return status/100 == 2
		})
	})
}

// post posts a comment, has it heard, and returns the reply.
func (w *world) post(hear listener, thread *githubsim.Thread, login, body string, options ...githubsim.CommentOption) string {
	w.t.Helper()
	c := thread.Comment(login, body, options...)
	if !hear(c) {
		w.t.Fatalf("%q failed, with the reply:\n%s", body, w.replyTo(thread, c.ID))
	}
	return w.replyTo(thread, c.ID)
}

func (w *world) commitsSince(sha string) string {
	return w.Repo.Git("rev-list", "--count", sha+"..main")
}

func (w *world) wantUnmoved(branch, sha string) {
	w.t.Helper()
	if w.Repo.Head(branch) != sha {
		w.t.Errorf("%s has moved: %s", branch, w.Repo.Git("log", "--oneline", sha+".."+branch))
	}
}

func TestOwnersCommands(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		issue := w.Repo.OpenIssue(testenv.Agent, "Triage")
		for _, tt := range []struct{ body, subject, change string }{
			{"/skip F12 one editor is enough", "skip F-012", "F-012: queued → skipped (one editor is enough)"},
			{"/unskip f-12", "unskip F-012", "F-012: skipped → queued"},
			{"Sure.\r\n\r\n/Defer\u00a0F3, F5: “after the release”\r\n\r\n-- \r\nOlga", "defer F-003, F-005", "F-005: queued → deferred (after the release)"},
			{"/stateward undefer F-003", "undefer F-003", "F-003: deferred → queued"},
			{"/pref format.tool black everyone has it", "set a preference", "preference format.tool: black (everyone has it)"},
			{"/pref unset format.tool no longer", "unset a preference", "preference format.tool: removed"},
			{"/skip F7 the rest is noise", "skip F-007", "F-007: partial → skipped"},
			{"/unblock F6\n/note F6 use the hosted one", "unblock F-006; note F-006", "F-006: blocked → queued"},
			{"/block T7 waits for the handbook", "block F-010, F-012", "F-012: queued → blocked"},
			{"/set-status F2 in-progress", "move F-002", "F-002: queued → in_progress"},
			{"/theme t1 merged --pr #4 --merged-sha abcdef0", "move T1", "theme T1: branch_open → merged"},
		} {
			before := w.Repo.Head("main")
			reply := w.post(hear, issue, testenv.Owner, tt.body)
			wantText(t, reply, tt.change, "/commit/"+w.Repo.Head("main"), "on `main`", "# Readiness of tidepool", "## Log")
			got := w.Repo.Git("log", "--format=%s", "--name-only", before+"..main")
			if want := "chore(readiness): " + tt.subject + "\n\n" + testenv.ViewPath + "\n" + testenv.StatePath; got != want {
				t.Errorf("%q committed:\n%s\nwant:\n%s", tt.body, got, want)
			}
			wantText(t, w.Repo.Git("log", "-1", "--format=%an", "main"), "[bot]")
		}
		var walked []string
		for _, entry := range w.stateOn("main").Log {
			if strings.HasPrefix(entry.Event, "F-007") && strings.HasPrefix(entry.Phase, "comment-") {
				walked = append(walked, state.ParseEvent(entry.Event).To)
			}
		}
		if got := strings.Join(walked, " "); got != "in_progress blocked queued skipped" {
			t.Errorf("the skip of a partial item logged %q", got)
		}
	})
}

var offer = regexp.MustCompile("(?s)```text\n(.*?)\n```")

func TestRefusalsChangeNothing(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		body, cause string
		offers      bool // something that works once its placeholders are filled in
	}{
		{"/skip F12", "needs its reason", true},
		{"/skip F99 no", "has no finding F-099", true},
		{"/skip F4 no", "rejected during the audit", true},
		{"/skip F1 no", "done is final", true},
		{"/skip F9 another reason", "already skipped", true},
		{"/unskip F11", "F-011 is deferred", true},
		{"/unskip F3", "nothing to unskip", true},
		{"/block F9 no", "legal route", true},
		{"/set-status F3 done", "queued -&gt; in_progress -&gt; done", true},
		{"/set-status F3 skipped no", "legal route", true},
		{"/pref lint.tool ruff again", "is already", true},
		{"/theme T1 branch_open", "only moves forward", false},
		{"/skip T6 no", "has no item", false},
		{"/skpi F12 no", `did you mean "skip"`, true},
		{"/skip F12 fine\n/skip F1 not fine", "done is final", true},
		{"/skip F12 " + strings.Repeat("x", 501), "shorten it to 500", false},
		{"/confirm 0123456789abcdef01234567", "only counts on the pull request", false},
	} {
		t.Run(fmt.Sprintf("%.30s", tt.body), func(t *testing.T) {
			w := newWorld(t)
			issue, before := w.Repo.OpenIssue(testenv.Owner, "Triage"), w.Repo.Head("main")
			_, reply := w.say(issue, testenv.Owner, tt.body)
			wantText(t, reply, "Nothing was changed", tt.cause)
			w.wantUnmoved("main", before)
			if !tt.offers {
				return
			}
			m := offer.FindStringSubmatch(reply)
			if m == nil {
				t.Fatalf("nothing is offered in:\n%s", reply)
			}
			fill := strings.NewReplacer("REASON", "we agreed", "TEXT", "ask first", "COMMAND", "make check", "RESULT", "passes")
			_, reply = w.say(issue, testenv.Owner, fill.Replace(m[1]))
			wantText(t, reply, "outcome=done")
		})
	}
}

func TestOthersAreToldNoOnce(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		issue, before := w.Repo.OpenIssue(testenv.Agent, "Triage"), w.Repo.Head("main")
		w.Repo.Grant("mia", "maintain")
		wantText(t, w.post(hear, issue, testenv.Agent, "/skip F12 no"), "robin is not an owner")
		wantText(t, w.post(hear, issue, "mia", "/pref a.b c d"), "mia is not an owner")
		wantText(t, w.post(hear, issue, "sam", "/stateward status"), "sam has no write access")
		wantText(t, w.post(hear, issue, testenv.Owner, "/skip F12 no", githubsim.ViaApp(w.GitHub.AddApp("assistant", nil))), "an App is never an owner")
		if reply := w.post(hear, issue, testenv.Agent, "/defer F12 please"); reply != "" {
			t.Errorf("a second refusal:\n%s", reply)
		}
		wantText(t, w.post(hear, w.Repo.OpenIssue(testenv.Agent, "Again"), testenv.Agent, "/skip F12 no"), "not an owner")
		w.wantUnmoved("main", before)
	})
}

func TestSilence(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		issue := w.Repo.OpenIssue(testenv.Agent, "Chat")
		for _, tt := range [][2]string{
			{testenv.Owner, "/lgtm\n/usr/bin/env is missing\n/help"},
			{testenv.Owner, "```\n/skip F12 an example\n```\n> /skip F12 a quotation"},
			{"helper[bot]", "/skip F12 says a bot"},
		} {
			if reply := w.post(hear, issue, tt[0], tt[1]); reply != "" {
				t.Errorf("%q got the reply:\n%s", tt[1], reply)
			}
		}
		if requests := w.repoRequests(); len(requests) > 0 {
			t.Errorf("it asked GitHub: %v", requests)
		}
	})
}

func TestQuestions(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		issue, before := w.Repo.OpenIssue(testenv.Agent, "Questions"), w.Repo.Commit("main", "Work", githubsim.Files{"Makefile": "check:\n"})
		wantText(t, w.post(hear, issue, testenv.Agent, "/stateward status"), "2 of 11 settled", "Open the full view")
		wantText(t, w.post(hear, issue, testenv.Agent, "/stateward status F6,F4"), "F-006 is blocked", "in_progress to blocked by agent", "F-004 was rejected")
		wantText(t, w.post(hear, issue, testenv.Agent, "/stateward drift"), "affecting F-002", "Makefile")
		wantText(t, w.post(hear, issue, testenv.Agent, "/stateward help"), "`/skip FINDINGS REASON`", "`/confirm CODES`")
		w.wantUnmoved("main", before)
	})
}

func TestWhereTheCommitGoes(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		open   func(*world) *githubsim.Thread
		branch string
		says   string
	}{
		"a pull request that changes the state": {(*world).work, "work", "this pull request's branch `work`"},
		"an unrelated pull request": {func(w *world) *githubsim.Thread {
			w.Repo.Commit("work", "Work", githubsim.Files{"x": "x"})
			return w.Repo.OpenPull(testenv.Agent, "main", "work")
		}, "main", "on `main`"},
		"a pull request that changes another state": {func(w *world) *githubsim.Thread {
			w.Switch("work", "main")
			w.Audit("rockpool", 2)
			return w.Propose("main", "Audit")
		}, "main", "on `main`"},
		"a closed pull request": {func(w *world) *githubsim.Thread { p := w.work(); p.Close(); return p }, "main", "on `main`"},
		"a merged pull request": {func(w *world) *githubsim.Thread { p := w.work(); p.Merge(githubsim.MergeCommit); return p }, "main", "on `main`"},
		"a protected branch":    {func(w *world) *githubsim.Thread { p := w.work(); w.Repo.Protect("work", githubsim.Ruleset); return p }, "main", "did not take it"},
		"a fork's pull request": {func(w *world) *githubsim.Thread {
			w.work()
			return w.Repo.OpenForkPull("sam", "main", w.Repo.Fork("sam"), "work")
		}, "main", "on `main`"},
		"another integration branch": {func(w *world) *githubsim.Thread {
			w.configure("branch: release/next\ncommit-prefix: 'docs:'\n")
			w.Repo.Branch("release/next", "main")
			return w.Repo.OpenIssue(testenv.Owner, "Triage")
		}, "release/next", "on `release/next`"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			_, reply := w.say(tt.open(w), testenv.Owner, "/skip F12 not for us")
			wantText(t, reply, tt.says)
			w.wantStatus(tt.branch, "F-012", state.Skipped)
			if got := w.Repo.Git("log", "--branches", "--format=%D", "--grep=^chore(readiness): skip F-012$", "--grep=^docs: skip F-012$", "--decorate-refs=refs/heads"); got != tt.branch {
				t.Errorf("the commit is on %q, want only %s", got, tt.branch)
			}
		})
	}
}

func TestNowhereToCommit(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		prepare func(*world)
		says    string
	}{
		"rules for every branch": {func(w *world) {
			w.Repo.Protect("main", githubsim.Ruleset)
			w.Repo.Protect(decisions, githubsim.Ruleset)
		}, "rules refuse the commit"},
		"no state":         {func(w *world) { w.remove("docs"); w.Push("Forget") }, "on main, there is no state: I looked for docs/agentic-readiness/"},
		"no such branch":   {func(w *world) { w.configure("branch: dev") }, "the branch dev, which does not exist"},
		"an invalid state": {func(w *world) { w.Replace(testenv.StatePath, `"count": 14,`, `"count": 14,,`); w.Push("Break") }, "state.json:"},
		"an old state":     {func(w *world) { w.downgrade(); w.Push("Old") }, "stateward upgrade"},
		"a linked view":    {func(w *world) { w.symlink("../../Makefile", testenv.ViewPath); w.Push("Link") }, "symbolic link"},
		"bad settings":     {func(w *world) { w.configure("ownres: [olga]") }, "configuration error"},
		"a team":           {func(w *world) { w.configure("owners: [acme/stewards]") }, "GITHUB_TOKEN never can"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			tt.prepare(w)
			before := w.Repo.Head("main")
			_, reply := w.say(w.Repo.OpenIssue(testenv.Owner, "Triage"), testenv.Owner, "/skip F12 not for us")
			wantText(t, reply, "Nothing was changed", tt.says)
			w.wantUnmoved("main", before)
		})
	}
}

func TestSeveralStates(t *testing.T) {
	w := newWorld(t)
	w.Audit("rockpool", 3)
	w.Push("A second audit")
	w.Switch("work", "main")
	for _, label := range []string{"tidepool", "rockpool"} {
		w.Stateward("set-status", "F2", "in_progress", "--label", label)
	}
	pull := w.Propose("main", "Start")

	ambiguous, reply := w.say(pull, testenv.Owner, "/skip F3 not for us")
	wantText(t, reply, "say which one", "/skip rockpool:F3 not for us", "/skip tidepool:F3 not for us")
	_, reply = w.say(pull, testenv.Owner, "/skip Rockpool:F1,F3 not for us\n/skip F12 only here")
	wantText(t, reply, "rockpool, F-003: queued → skipped", "tidepool, F-012", "# Readiness of rockpool", "# Readiness of tidepool")
	w.wantStatus("work", "F-003", state.Queued)
	wantPass(t, w.Check(pull))

	w.Switch("work", "work")
	w.forge(ambiguous, "skip", "F3", "--label", "tidepool", "--reason", "not for us")
	w.Push("Guess")
	wantFail(t, w.Check(pull), "decision-unproven")
}

func TestRequirePrefix(t *testing.T) {
	w := newWorld(t)
	w.configure("require-prefix: true")
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	if _, reply := w.say(issue, testenv.Owner, "/skip F12 for the other bot"); reply != "" {
		t.Errorf("got the reply:\n%s", reply)
	}
	_, reply := w.say(issue, testenv.Owner, "/stateward skip F9 again")
	wantText(t, reply, "/stateward unskip F-009\n/stateward skip F-009 again")
	w.say(issue, testenv.Owner, "/stateward skip F10 for us")
	w.wantStatus("main", "F-010", state.Skipped)
	w.wantStatus("main", "F-012", state.Queued)
}
