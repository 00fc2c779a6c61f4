package api_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// steps returns the versions of some paths on main, each as "BEFORE..AFTER".
func (f *fixture) steps(since time.Time, paths ...string) []string {
	var steps []string
	for _, v := range succeed(f.client.Versions(f.t.Context(), f.tip("main"), paths, since)) {
		before := ""
		if v.Before != nil {
			before = v.Before.Commit()
		}
		same(f.t, "time", fmt.Sprint(v.At.Unix()), f.repo.Git("log", "-1", "--format=%ct", v.After.Commit()))
		steps = append(steps, before+".."+v.After.Commit())
	}
	return steps
}

// addCommits adds n empty commits to a branch, all dated at.
func (f *fixture) addCommits(branch string, n int, at time.Time) {
	commit := fmt.Sprintf("commit refs/heads/%s\ncommitter Ada <ada@example.com> %d +0000\ndata 0\n", branch, at.Unix())
	cmd := exec.CommandContext(f.t.Context(), "git", "--git-dir", f.repo.Dir, "fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(commit + "from " + f.repo.Head(branch) + "\n" + strings.Repeat(commit, n-1))
	succeed(cmd.Output())
}

func TestVersionsFollowsFirstParentsAndOnlyTheirDates(t *testing.T) {
	f := newFixture(t)
	old := f.repo.Commit("main", "Old", files{"state/a": "1", "config": "target"})
	f.repo.Commit("backdated", "Change", files{"state/a": "2"})
	f.repo.Branch("postdated", "main")
	f.Advance(time.Hour)
	since := f.Now()
	f.addCommits("postdated", 150, since.Add(24*time.Hour))

	merged := f.repo.OpenPull("ada", "main", "backdated").Merge(githubsim.MergeCommit)
	other := f.repo.Commit("main", "Other", files{"README.md": "Hi\n"})
	linked := f.repo.Commit("main", "Link", files{"config": githubsim.Symlink("target")})
	crowded := f.repo.OpenPull("ada", "main", "postdated").Merge(githubsim.MergeCommit)
	removed := f.repo.Commit("main", "Remove", files{"state": githubsim.Delete})

	want := []string{old + ".." + merged, other + ".." + linked, crowded + ".." + removed}
	same(t, "requests", f.requests(func() { same(t, "steps", f.steps(since, "state/", "config", "never"), want) }), 2)
	same(t, "from the root", f.steps(time.Time{}, "README.md"), []string{".." + f.root, merged + ".." + other})
	same(t, "the whole tree", len(f.steps(since, ".")), 4)
	same(t, "requests for an old tip", f.requests(func() { same(t, "steps", f.steps(since.Add(time.Hour), "state"), nil) }), 1)

	_, err := f.client.Versions(t.Context(), f.client.At(strings.Repeat("1", 40)), []string{"state"}, since)
	same(t, "an unknown tip", errors.Is(err, contract.ErrNoCommit), true)
}

func TestVersionsStopsAfter2000Commits(t *testing.T) {
	f := newFixture(t)
	since := f.Now().Add(time.Hour)
	f.addCommits("main", 2000, since)
	same(t, "requests", f.requests(func() { same(t, "steps", f.steps(since, "README.md"), nil) }), 20)
	f.addCommits("main", 1, since)
	_, err := f.client.Versions(t.Context(), f.tip("main"), []string{"README.md"}, since)
	same(t, "too many", errors.Is(err, api.ErrTooManyCommits), true)
}

func TestTestMerge(t *testing.T) {
	f := newFixture(t)
	pull := f.openPull("main", "work")
	read := func() api.TestMerge { return succeed(f.client.TestMerge(t.Context(), pull.Number)) }
	base := f.repo.Commit("main", "Meanwhile", files{"b": "1\n"})
	same(t, "first read", read(), api.TestMerge{})
	merge := read()
	same(t, "parents", []string{merge.Base, merge.Head}, []string{base, f.repo.Head("work")})
	list := func() { same(t, "files", len(succeed(merge.Commit.List(t.Context(), contract.Entry{}))), 3) }
	same(t, "requests to list it", f.requests(list), 1)

	pull.SetTestMerge(githubsim.TestMergeStale)
	f.repo.Commit("main", "Conflict", files{"work.txt": "other\n"})
	same(t, "stale", []string{read().Base, read().Base}, []string{base, base})
	pull.SetTestMerge(githubsim.TestMergeWithheld)
	same(t, "withheld", []api.TestMerge{read(), read()}, []api.TestMerge{{}, {}})
	pull.SetTestMerge(githubsim.TestMergeFresh)
	same(t, "conflict", read(), api.TestMerge{Conflicts: true})
}

func TestHasMerge(t *testing.T) {
	f := newFixture(t)
	hasMerge := func(head string) bool { return succeed(f.client.HasMerge(t.Context(), f.tip("main"), f.tip(head))) }
	f.repo.Commit("work", "Work", files{"a": "1\n"})
	f.openPull("main", "other").Merge(githubsim.MergeCommit)
	same(t, "requests", f.requests(func() {
		same(t, "merge base", succeed(f.client.MergeBase(t.Context(), f.tip("main"), f.tip("work"))).Commit(), f.root)
		same(t, "only the base has one", hasMerge("work"), false)
	}), 1)
	f.repo.OpenPull("ada", "work", "main").Merge(githubsim.MergeCommit)
	f.repo.Commit("work", "More", files{"a": "2\n"})
	same(t, "below the tip", hasMerge("work"), true)

	f.repo.Branch("long", "main")
	f.addCommits("long", 100, f.Now())
	same(t, "all listed", hasMerge("long"), false)
	f.addCommits("long", 1, f.Now())
	same(t, "too many to list", hasMerge("long"), true)
}

func TestMadeByBelievesOnlyGitHubsSignature(t *testing.T) {
	f := newFixture(t)
	app := f.AddApp("ward", githubsim.Permissions{"contents": "write"})
	asApp := f.clientWith(app.Install(f.repo).Token())
	pushed := succeed(asApp.Push(t.Context(), "main", asApp.At(f.root), "Decide", []contract.Edit{{Path: "a", Data: []byte("1")}}))
	same(t, "signed", succeed(f.client.MadeBy(t.Context(), pushed.Commit())), f.user("ward[bot]"))
	same(t, "pushed with git", succeed(f.client.MadeBy(t.Context(), f.root)), api.User{})

	// This commit has the same addresses as the App's, but GitHub did not sign it.
	body := fmt.Sprintf(`{"message":"Decide","tree":%q,"author":{"name":"ward[bot]","email":%q},
		"committer":{"name":"GitHub","email":"noreply@github.com"}}`,
		f.repo.Git("rev-parse", "main^{tree}"), f.repo.Git("log", "-1", "--format=%ae", "main"))
	var imitation struct{ SHA string }
	if err := json.Unmarshal([]byte(f.send(http.MethodPost, "git/commits", body)), &imitation); err != nil {
		t.Fatal(err)
	}
	same(t, "imitated", succeed(f.client.MadeBy(t.Context(), imitation.SHA)), api.User{})
}
