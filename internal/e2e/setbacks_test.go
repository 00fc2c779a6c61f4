package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/state"
)

// peek returns a request's body, and leaves it to be read again.
func peek(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

// commitHolds reports whether a mutation writes a file that holds a text.
func commitHolds(t *testing.T, r *http.Request, text string) bool {
	var request struct {
		Variables struct {
			Input struct {
				FileChanges struct{ Additions []struct{ Contents []byte } }
			}
		}
	}
	if err := json.Unmarshal(peek(r), &request); err != nil {
		t.Error(err)
	}
	for _, file := range request.Variables.Input.FileChanges.Additions {
		if bytes.Contains(file.Contents, []byte(text)) {
			return true
		}
	}
	return false
}

func TestOneCommentsTroubleIsNotAnothers(t *testing.T) {
	w := newWorld(t)
	bot, issue := w.startBot(testenv.AppPermissions(), "STATEWARD_GIVE_UP_AFTER=1ms"), w.Repo.OpenIssue(testenv.Owner, "Triage")
	w.GitHub.Advance(time.Minute)
	hearLast := func() {
		deliveries := bot.Take()
		bot.Redeliver(deliveries[len(deliveries)-1])
		bot.Settle()
	}

	w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		leaks := hasEndpoint(r, commitEndpoint) && commitHolds(t, r, "hunter2")
		if leaks {
			_, _ = io.WriteString(rw, `{"errors": [{"type": "FORBIDDEN", "message": "Repository rule violations found\n\nSecret detected in content"}]}`)
		}
		return leaks
	})
	before, leak, after := issue.Comment(testenv.Owner, "/skip F3 no"), issue.Comment(testenv.Owner, "/skip F5 it is hunter2"), issue.Comment(testenv.Owner, "/skip F8 no")
	hearLast()
	wantText(t, w.replyTo(issue, before.ID), "Recorded in")
	wantText(t, w.replyTo(issue, leak.ID), "Nothing was changed", "Secret detected")
	wantText(t, w.replyTo(issue, after.ID), "Recorded in")

	stuck, behind := issue.Comment(testenv.Owner, "/skip F10 no"), issue.Comment(testenv.Owner, "/skip F12 no")
	w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		return bytes.Contains(peek(r), []byte(stuck.NodeID)) && failing("/graphql/Edited")(rw, r)
	})
	hearLast()
	wantText(t, w.replyTo(issue, stuck.ID), "given up")
	wantText(t, w.replyTo(issue, behind.ID), "Recorded in")
}

func TestACommentOutOfReachNeverRunsOutOfTurn(t *testing.T) {
	w := newWorld(t)
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	late := issue.Comment(testenv.Owner, "/skip F12 on first thought")
	w.GitHub.Advance(2 * time.Hour)
	w.say(issue, testenv.Owner, "/defer F12 on second thought")
	wantPass(t, w.Run(w.Job(late.Event("created"))))
	wantText(t, w.replyTo(issue, late.ID), "after a later one had taken effect")
	w.wantStatus("main", "F-012", state.Deferred)
}

func TestAReplyThatLandsLateLosesItsTwin(t *testing.T) {
	w := newWorld(t)
	bot, issue := w.startBot(testenv.AppPermissions()), w.Repo.OpenIssue(testenv.Owner, "Triage")
	var lagging, timedOut atomic.Int32
	late := make(chan *http.Request, 1)
	w.GitHub.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		switch {
		case !strings.HasSuffix(r.URL.Path, "/comments"):
			return false
		case r.Method == http.MethodGet && lagging.Add(1) <= 3: // a new issue may not be there yet
			http.Error(rw, `{"message": "Not Found"}`, http.StatusNotFound)
		case r.Method == http.MethodPost && timedOut.Add(1) == 1:
			again := r.Clone(t.Context())
			again.Body = io.NopCloser(bytes.NewReader(peek(r)))
			late <- again
			http.Error(rw, `{"message": "timed out"}`, http.StatusGatewayTimeout)
		default:
			return false
		}
		return true
	})
	c := issue.Comment(testenv.Owner, "/skip F12 no")
	bot.Settle()
	w.GitHub.Serve(httptest.NewRecorder(), <-late)
	testenv.Await("the twin to go", func() bool { return len(issue.Comments()) == 2 })
	wantText(t, w.replyTo(issue, c.ID), "Recorded in")
}
