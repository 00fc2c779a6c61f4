package e2e

// The released*_test.go files hold today's programs to what commit 2b4705b released and stored.
//
// Everything in testdata/released was written by that commit's own programs. The flag -update never
// touches it. If one of these tests fails, mend the programs, not the fixture. To record a new scene,
// build the release in a folder of its own, and name the recording:
//
//	mkdir /tmp/release && git archive 2b4705b | tar -x -C /tmp/release
//	go build -C /tmp/release -o bin/ ./cmd/...
//	go test ./internal/e2e -run 'TestRecordRelease/NAME' -release /tmp/release
//
// With -release, the TestReleased and TestConversation tests also run the release in place of today's
// programs, which shows that what they expect was true of it.

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

var release = flag.String("release", "", "a `folder` with the release's source, and its programs in bin")

func TestRecordRelease(t *testing.T) {
	if *release == "" {
		t.Skip("it needs -release")
	}
	for name, record := range map[string]func(*world){
		"names": recordNames, "confirmations": recordConfirmations, "commands": recordCommands, "replies": recordReplies,
		"standing": recordStanding, "dashboard": recordDashboard, "checkout": recordCheckout, "workflows": recordWorkflows,
		"app": recordApp, "queue": recordQueue,
	} {
		t.Run(name, func(t *testing.T) { record(newReleaseWorld(t)) })
	}
}

// newReleaseWorld is newWorld, but with the release's programs if -release names them.
func newReleaseWorld(t *testing.T) *world {
	w := newWorld(t)
	if *release != "" {
		w.Programs = testenv.Programs{Dir: filepath.Join(*release, "bin"), Module: *release}
	}
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// fixture returns the absolute path of a file in testdata/released.
func fixture(name string) string {
	return filepath.Join(programs.Module, "internal", "e2e", "testdata", "released", name)
}

func (w *world) readFile(path ...string) string {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	w.must(err)
	return string(data)
}

// A scene is what GitHub held when a recording ended, apart from the commits, which are in a git bundle beside it.
type scene struct {
	AgentID int64 // The receipt of a denial holds it.
	Threads []sceneThread
}

type sceneThread struct {
	Author, Title string
	Body          string `json:",omitempty"`
	Base, Head    string `json:",omitempty"` // These are the branches of a pull request.
	Comments      []sceneComment
}

type sceneComment struct {
	ID           int64
	Author, Body string
	CreatedAt    time.Time
}

// threads returns the repository's issues and pull requests as they are now.
func (w *world) threads() (threads []sceneThread) {
	pulls := strings.Fields(w.Repo.Git("for-each-ref", "--format=%(refname)", "refs/pull"))
	for _, thread := range w.Repo.Threads() {
		issue := thread.Read()
		saved := sceneThread{Author: issue.Author, Title: issue.Title, Body: issue.Body}
		if slices.Contains(pulls, fmt.Sprintf("refs/pull/%d/head", thread.Number)) {
			saved.Base, saved.Head = thread.Branches()
		}
		for _, c := range thread.Comments() {
			saved.Comments = append(saved.Comments, sceneComment{c.ID, c.Author, c.Body, c.CreatedAt})
		}
		threads = append(threads, saved)
	}
	return threads
}

func (w *world) saveJSON(name string, value any) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	w.must(encoder.Encode(value))
	writeFile(w.t, fixture(name), text.String())
}

// saveScene records the repository's branches and threads.
func (w *world) saveScene(name string) {
	w.saveJSON(name+"/scene.json", scene{AgentID: w.GitHub.AddUser(testenv.Agent).ID, Threads: w.threads()})
	w.Repo.Git("bundle", "create", "--quiet", fixture(name+"/repository.bundle"), "--branches")
}

// restoreScene puts a recording on GitHub, with the same commits, and with each comment's id, author and time.
// It returns the pull requests by their branches and the issues by their titles, and leaves the clone on main.
func (w *world) restoreScene(name string) map[string]*githubsim.Thread {
	var s scene
	readJSON(w.t, fixture(name+"/scene.json"), &s)
	if id := w.GitHub.AddUser(testenv.Agent).ID; id != s.AgentID {
		w.t.Fatalf("the simulator gives the agent the id %d, and the recording has %d", id, s.AgentID)
	}
	w.Repo.Git("fetch", "--quiet", "--update-head-ok", fixture(name+"/repository.bundle"), "+refs/heads/*:refs/heads/*")
	w.Switch("main", "main")

	setClock := func(to time.Time) { w.GitHub.Advance(to.Sub(w.GitHub.Now())) }
	threads, nextID := map[string]*githubsim.Thread{}, int64(0)
	for _, saved := range s.Threads {
		if len(saved.Comments) > 0 {
			setClock(saved.Comments[0].CreatedAt)
		}
		var thread *githubsim.Thread
		if saved.Head != "" {
			thread = w.Repo.OpenPull(saved.Author, saved.Base, saved.Head)
			threads[saved.Head] = thread
		} else {
			thread = w.Repo.OpenIssue(saved.Author, saved.Title)
			threads[saved.Title] = thread
		}
		if saved.Body != "" {
			thread.Edit(saved.Body)
		}
		for _, c := range saved.Comments {
			setClock(c.CreatedAt)
			w.GitHub.SetNextCommentID(c.ID)
			thread.Comment(c.Author, c.Body)
			nextID = max(nextID, c.ID+1)
		}
	}
	if nextID != 0 {
		w.GitHub.SetNextCommentID(nextID + 100) // This leaves room for the ids of recorded reviews.
	}
	setClock(time.Now().Truncate(time.Second))
	return threads
}

// wantNoEffect wants a step to move no branch, and to add, change or remove no comment.
func (w *world) wantNoEffect(step func()) {
	w.t.Helper()
	branches, threads := w.Repo.Git("show-ref", "--heads"), w.threads()
	step()
	if diff := cmp.Diff(branches, w.Repo.Git("show-ref", "--heads")) + cmp.Diff(threads, w.threads()); diff != "" {
		w.t.Errorf("something was done again (-before +after):\n%s", diff)
	}
}

// rerunJobs runs the Action again for each comment that a person posted in a thread.
func (w *world) rerunJobs(thread *githubsim.Thread) {
	w.t.Helper()
	for _, c := range thread.Comments() {
		if strings.HasSuffix(c.Author, "[bot]") {
			continue
		}
		if result := w.Run(w.Job(c.Event("created"))); result.ExitCode != 0 {
			w.t.Errorf("the Action exited with %d for %q:\n%s", result.ExitCode, c.Body, result.Log)
		}
	}
}

// sayWith posts the owner's comment, runs the Action for it, and wants a reply with that status.
func (w *world) sayWith(status string, thread *githubsim.Thread, body string) *githubsim.Comment {
	w.t.Helper()
	c, reply := w.say(thread, testenv.Owner, body)
	wantText(w.t, reply, "outcome="+status)
	return c
}
