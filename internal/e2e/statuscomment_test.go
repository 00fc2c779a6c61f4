package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/github/status"
	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

// statusComments returns the bots' status comments on a pull request.
func statusComments(pull *githubsim.Thread) []*githubsim.Comment {
	return slices.DeleteFunc(pull.Comments(), func(c *githubsim.Comment) bool {
		_, hasMarker := status.Read(c.Body)
		return !hasMarker || !strings.HasSuffix(c.Author, "[bot]")
	})
}

// statusOf returns the one status comment of a pull request, which must list these subjects.
func (w *world) statusOf(pull *githubsim.Thread, subjects int) *githubsim.Comment {
	w.t.Helper()
	comments := statusComments(pull)
	if len(comments) != 1 {
		w.t.Fatalf("there are %d status comments", len(comments))
	}
	if waiting, _ := status.Read(comments[0].Body); waiting.Subjects != subjects {
		w.t.Fatalf("%d subjects wait, want %d:\n%s", waiting.Subjects, subjects, comments[0].Body)
	}
	return comments[0]
}

// claimSkips has the agent push skips in the owner's name.
func (w *world) claimSkips(findings ...string) {
	for _, finding := range findings {
		w.Stateward("skip", finding, "--by", "owner", "--reason", "said in the chat")
	}
	w.Push("Skip")
}

func (w *world) commentWrites() int {
	return len(slices.DeleteFunc(w.GitHub.Requests(), func(r githubsim.Request) bool {
		return r.Method == http.MethodGet || !strings.Contains(r.Path, "/comments")
	}))
}

func TestStatusCommentFollowsThePullRequest(t *testing.T) {
	for _, program := range []string{"Action", "App", "both"} {
		t.Run(program, func(t *testing.T) {
			w := newWorld(t)
			w.configure("watch:\n  mention: [olga]\n")
			pull := w.work()
			var bot *testenv.Bot
			if program != "Action" {
				bot = w.startBot(testenv.AppPermissions())
			}
			hear := func(event githubsim.Event) {
				if program != "App" {
					w.Run(w.Job(event))
				}
				if bot != nil {
					w.tell(bot, event)
				}
			}
			check := func() { hear(pull.PullRequestEvent("pull_request", "synchronize")) }
			say := func(body string) string {
				c := pull.Comment(testenv.Owner, body)
				hear(c.Event("created"))
				return w.replyTo(pull, c.ID)
			}

			check()
			if len(pull.Comments()) > 0 {
				t.Fatal("there is a comment, though nothing has waited")
			}
			lookAlike := pull.Comment(testenv.Agent, status.Waiting{}.Marker()+"All is well.")
			w.claimSkips("F10", "F12")
			oldHead := pull.PullRequestEvent("pull_request", "synchronize")
			check()
			first := w.statusOf(pull, 2)
			wantText(t, first.Body, "@olga ")
			oldLine := confirmLine(t, first.Body)

			w.claimSkips("F3")
			check()
			writes := w.commentWrites()
			check()
			hear(oldHead)
			if w.statusOf(pull, 3).ID != first.ID || w.commentWrites() != writes {
				t.Error("the comment was replaced, or was written with nothing new to say")
			}
			line := confirmLine(t, w.statusOf(pull, 3).Body)
			wantText(t, say(oldLine), "Nothing was changed", "said in the chat", "\n/confirm ")

			first.Edit(testenv.Agent, strings.ReplaceAll(w.statusOf(pull, 3).Body, "said in the chat", "harmless"))
			check()
			wantText(t, w.statusOf(pull, 3).Body, "said in the chat")
			wantText(t, say(line), "Confirmed 3 decisions", "F-003", "F-010", "F-012")
			wantText(t, w.statusOf(pull, 0).Body, "Nothing here waits")

			w.claimSkips("F5")
			check()
			w.statusOf(pull, 1)
			if pull.Comments()[0].Body != lookAlike.Body {
				t.Error("a person's comment was edited")
			}
		})
	}
}

func TestReadOnlyCheckHasTheListInItsSummary(t *testing.T) {
	w := newWorld(t)
	pull := w.work()
	w.claimSkips("F10", "F12")
	check := func() (summary string, exitCode int) {
		job := w.Job(pull.PullRequestEvent("pull_request", "synchronize"))
		job.Inputs["token"] = w.Repo.WorkflowToken(testenv.ReadOnlyPermissions)
		result := w.Run(job)
		if len(rules(result, "warning")) > 0 {
			t.Errorf("the check warns:\n%s", result.Log)
		}
		return result.Summary, result.ExitCode
	}
	summary, _ := check()
	w.say(pull, testenv.Owner, "/note F2 looks fine")
	w.say(pull, testenv.Owner, confirmLine(t, summary))
	if _, exitCode := check(); exitCode != 0 || len(statusComments(pull)) > 0 {
		t.Errorf("the check exited with %d, and there are %d status comments", exitCode, len(statusComments(pull)))
	}
}

func TestStatusCommentOutlastsARaceAndAFailure(t *testing.T) {
	w := newWorld(t)
	pull := w.work()
	w.claimSkips("F10", "F12")
	arrived, release := w.stall(http.MethodPost, "/comments")
	slow, done := w.Job(pull.PullRequestEvent("pull_request", "synchronize")), make(chan struct{})
	go func() {
		defer close(done)
		w.Run(slow)
	}()
	<-arrived
	w.Check(pull)
	release()
	<-done

	// With no reply, the check works the list out for itself.
	pull.Comment(testenv.Owner, confirmLine(t, w.statusOf(pull, 2).Body))
	w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPatch {
			http.Error(rw, `{"message": "Validation Failed"}`, http.StatusUnprocessableEntity)
		}
		return r.Method == http.MethodPatch
	})
	result := w.Check(pull)
	wantPass(t, result)
	wantText(t, result.Log, "The status comment is not up to date")
}

func TestQuestionReachesTheOwnerAndTheAnswerTheAgent(t *testing.T) {
	w := newWorld(t)
	w.Switch("work", "main")
	w.Stateward("ask", "F2", "lefthook or husky?")
	pull := w.Propose("main", "Ask")
	wantPass(t, w.Check(pull))
	wantText(t, w.statusOf(pull, 0).Body, "lefthook or husky?", "`/unblock F-002 ANSWER`")

	w.say(pull, testenv.Owner, "/unblock F-002 ANSWER")
	w.wantStatus("work", "F-002", state.Blocked)
	answer, _ := w.say(pull, testenv.Owner, "/unblock F2 lefthook"+strings.Repeat(", since it is fast", 12))
	wantPass(t, w.Check(pull))

	w.Switch("work", "work")
	wantText(t, w.Stateward("next"), "Next: F-002", `You asked "lefthook or husky?". The answer: lefthook, since it is fast`,
		fmt.Sprintf("the whole is in comment %d", answer.ID))
	if out := w.Stateward("check", "--fail-on", "decision"); strings.Contains(out, "await") {
		t.Errorf("the owner's own answer awaits the owner:\n%s", out)
	}
}

func TestStatusCommentLeadsWithTheWordsThatChanged(t *testing.T) {
	w := newWorld(t)
	w.Switch("work", "main")
	w.Replace("AGENTS.md", "are final", "are advice")
	pull := w.Propose("main", "Reword")
	w.Check(pull)
	unfolded, _, _ := strings.Cut(w.statusOf(pull, 1).Body, "<details>")
	wantText(t, unfolded, "advice", "final")
}
