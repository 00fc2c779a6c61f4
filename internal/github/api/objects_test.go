package api_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

func TestExpectedFilesComeTogetherAndUnaltered(t *testing.T) {
	f := newFixture(t)
	want := files{
		"long.md": strings.Repeat("x", 512_001), "binary": "a\x00b", "latin.md": "caf\xe9\n",
		"windows.md": "\ufeffa\r\n", "empty.md": "",
	}
	for i := range 300 { // These are more than a batch names, so they must come as a folder.
		want[fmt.Sprintf("docs/%d.md", i)] = fmt.Sprintln(i)
	}
	tip := f.client.At(f.repo.Commit("main", "Add", want))
	paths := succeed(tip.Find(t.Context(), ""))
	contract.Expect(tip, paths...)
	requests := f.requests(func() {
		for _, path := range paths[1:] { // The first is README.md.
			_, data, err := contract.ReadFile(t.Context(), tip, path, 1<<20)
			if err != nil || string(data) != want[path] {
				t.Errorf("%s has %d bytes: %v", path, len(data), err)
			}
		}
	})
	same(t, "requests for one batch and the three files that GraphQL cannot give", requests, 4)
}

func TestABatchThatFailsIsMadeSmaller(t *testing.T) {
	f := newFixture(t)
	want := files{}
	for i := range 200 {
		want[fmt.Sprintf("docs/%d.md", i)] = fmt.Sprintln(i)
	}
	tip := f.client.At(f.repo.Commit("main", "Add", want))
	contract.Expect(tip, slices.Sorted(maps.Keys(want))...)
	f.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		tooLarge := r.Body != nil && strings.Contains(string(succeed(io.ReadAll(r.Body))), "files: entries")
		if tooLarge {
			_, _ = io.WriteString(w, `{"errors": [{"message": "Something went wrong while executing your query."}]}`)
		}
		return tooLarge
	})
	requests := f.requests(func() {
		for _, path := range slices.Sorted(maps.Keys(want)) {
			if _, data, err := contract.ReadFile(t.Context(), tip, path, 1<<20); err != nil || string(data) != want[path] {
				t.Errorf("%s is %q: %v", path, data, err)
			}
		}
	})
	same(t, "requests for the commit, its tree, the folder, one file and two batches", requests, 6)
}

func TestNothingIsMissedPastTheCapOnEntries(t *testing.T) {
	f := newFixtureWith(t, githubsim.Options{TreeLimit: 70})
	before, after := files{}, files{}
	for i := range 60 {
		before[fmt.Sprintf("src/%02d/deep/a-state.md", i)] = fmt.Sprintln(i)
		after[fmt.Sprintf("src/%02d/deep/a-state.md", i)] = fmt.Sprintln(-i - 1)
	}
	from, to := f.client.At(f.repo.Commit("main", "Add", before)), f.client.At(f.repo.Commit("main", "Change", after))
	requests := f.requests(func() {
		same(t, "files found", len(succeed(to.Find(t.Context(), "state.md"))), 60)
		same(t, "files that differ", len(succeed(f.client.Diff(t.Context(), from, to))), 60)
	})
	if requests > 15 {
		t.Errorf("%d requests for 244 trees", requests)
	}
}

func TestPushIsOneWriteAndKeepsModes(t *testing.T) {
	f := newFixture(t)
	f.repo.Commit("main", "Add", files{"old.md": "old\n"})
	edits := []contract.Edit{{Path: "old.md", Remove: true}, {Path: "a/new.md", Data: []byte("caf\xe9\r\n")}}
	tip := succeed(f.client.Push(t.Context(), "main", f.tip("main"), "Subject\n\nBody\n", edits))
	same(t, "writes", f.writes(), 1)
	same(t, "tip", tip.Commit(), f.repo.Head("main"))
	same(t, "commit", f.repo.Git("show", "--name-status", "--format=%B", "main"), "Subject\n\nBody\n\n\nA\ta/new.md\nD\told.md")

	tree := `{"tree": [{"path": "run", "mode": "100755", "type": "blob", "content": "1"}]}`
	var created struct{ SHA string }
	if err := json.Unmarshal([]byte(f.send(http.MethodPost, "git/trees", tree)), &created); err != nil {
		t.Fatal(err)
	}
	commit := f.repo.Git("-c", "user.name=a", "-c", "user.email=a@example.com", "commit-tree", "-m", "Script", "-p", "main", created.SHA)
	f.repo.Git("update-ref", "refs/heads/main", commit)
	succeed(f.client.Push(t.Context(), "main", f.tip("main"), "Edit", []contract.Edit{{Path: "run", Data: []byte("caf\xe9")}}))
	same(t, "mode and size", f.repo.Git("ls-tree", "--format=%(objectmode) %(objectsize)", "main"), "100755 4")
}

func TestNoWriteUndoesAForcePush(t *testing.T) {
	f := newFixture(t)
	f.repo.Commit("other", "Other", files{"other.md": "x"})
	removed := f.client.At(f.repo.Commit("main", "Mistake", files{"key": "x"}))
	f.repo.Git("update-ref", "refs/heads/main", f.root)

	small := []contract.Edit{{Path: "a.md", Data: []byte("a")}}
	large := []contract.Edit{{Path: "a.md", Data: make([]byte, 4<<20+1)}}
	_, smallErr := f.client.Push(t.Context(), "main", removed, "Edit", small)
	_, largeErr := f.client.Push(t.Context(), "main", removed, "Edit", large)
	_, mergeErr := f.client.Merge(t.Context(), api.Merge{Branch: "main", Work: removed, Trunk: f.tip("other"), Message: "Merge", Key: "1"})
	_, goneErr := f.client.Push(t.Context(), "gone", removed, "Edit", small)
	for i, err := range []error{smallErr, largeErr, mergeErr, goneErr} {
		if !errors.Is(err, api.ErrMoved) {
			t.Errorf("write %d: %v", i, err)
		}
	}
	same(t, "tip", f.repo.Head("main"), f.root)
}

func TestPushSaysWhyItIsRefused(t *testing.T) {
	f := newFixture(t)
	edits := []contract.Edit{{Path: "a.md", Data: []byte("a")}}
	reader := f.clientWith(f.repo.WorkflowToken(githubsim.Permissions{"contents": "read"}))
	if _, err := reader.Push(t.Context(), "main", reader.At(f.root), "Edit", edits); !errors.Is(err, api.ErrForbidden) {
		t.Errorf("with no permission: %v", err)
	}
	for _, protection := range []githubsim.Protection{githubsim.ClassicProtection, githubsim.Ruleset} {
		f.repo.Protect("main", protection)
		if _, err := f.client.Push(t.Context(), "main", f.tip("main"), "Edit", edits); !errors.Is(err, api.ErrRefused) {
			t.Errorf("with protection %d: %v", protection, err)
		}
	}
}

func TestAMutationIsSentAgainOnlyIfItHadNoEffect(t *testing.T) {
	f := newFixture(t)
	for i, lands := range []bool{true, false} {
		var sent atomic.Int32
		f.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if !githubsim.Describe(r).Writes || sent.Add(1) > 1 {
				return false
			}
			if lands {
				f.Serve(httptest.NewRecorder(), r)
			}
			w.WriteHeader(http.StatusBadGateway)
			return true
		})
		edits := []contract.Edit{{Path: "a.md", Data: fmt.Append(nil, i)}}
		tip := succeed(f.client.Push(t.Context(), "main", f.tip("main"), "Edit", edits))
		same(t, "tip", tip.Commit(), f.repo.Head("main"))
		same(t, "mutations", int(sent.Load()), i+1)
	}
	same(t, "commits", f.repo.Git("rev-list", "--count", "main"), "3")
}

func TestAMultiSelectPropertyBreaksNothing(t *testing.T) {
	f := newFixture(t)
	f.repo.SetProperty("teams", "red", "blue")
	f.repo.Commit("work", "Work", files{"a.md": "a"})
	f.repo.AllowWorkflowPulls()
	opened := succeed(f.client.OpenPull(t.Context(), "main", "work", "Work", ""))
	same(t, "head", succeed(f.client.Pull(t.Context(), opened.Number)).Head, "work")
	same(t, "open", len(succeed(f.client.OpenPulls(t.Context()))), 1)
	same(t, "with the commit", len(succeed(f.client.PullsWith(t.Context(), opened.HeadSHA))), 1)
	same(t, "last", succeed(f.client.LastPull(t.Context(), "main", "work")).Number, opened.Number)
	succeed(f.client.Merge(t.Context(), api.Merge{Branch: "main", Work: f.tip("main"), Trunk: f.tip("work"), Message: "Merge", Key: "1"}))
}
