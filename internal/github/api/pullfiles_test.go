package api_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stateward/stateward/internal/testenv/githubsim"
)

func TestTheFilesOfManyPullsComeTogetherAndNoneIsMissed(t *testing.T) {
	f := newFixture(t)
	commit := func(branch string, args ...string) {
		args = append([]string{"-c", "user.name=a", "-c", "user.email=a@example.com", "commit-tree", "-m", "Work", "-p", branch}, args...)
		f.repo.Git("update-ref", "refs/heads/"+branch, f.repo.Git(args...))
	}
	want := map[string]string{}
	for i := range 4 {
		head := fmt.Sprint("plain", i)
		f.openPull("main", head)
		want[head] = fmt.Sprintf("1 %s.txt true", head)
	}

	many := files{}
	for i := range 101 {
		many[fmt.Sprintf("f%03d", i)] = ""
	}
	f.repo.Commit("many", "Work", many)
	f.repo.OpenPull("ada", "main", "many")
	want["many"] = "101 f000 true"

	f.repo.Branch("renames", "main")
	commit("renames", f.repo.Orphan("tree", "Rename", files{"moved.md": "Hello\n"})+"^{tree}")
	f.repo.OpenPull("ada", "main", "renames")
	want["renames"] = "2 README.md true"

	f.openPull("main", "merges")
	commit("merges", "-p", "plain0", "merges^{tree}")
	want["merges"] = "1 merges.txt false"

	// Once main has taken the first commit, the second changes a file that the pull request does not list.
	taken := f.repo.Commit("reverts", "Edit", files{"README.md": "Changed\n"})
	f.repo.Commit("reverts", "Revert", files{"README.md": "Hello\n", "other": ""})
	f.repo.OpenPull("ada", "main", "reverts")
	f.repo.ForcePush("main", taken)
	want["reverts"] = "2 README.md true"

	pulls := succeed(f.client.OpenPulls(t.Context()))
	for i := range pulls {
		pulls[i].BaseSHA = taken
	}
	ask := func() {
		got := map[string]string{}
		for _, changes := range f.client.FilesOf(t.Context(), pulls) {
			got[changes.Pull.Head] = fmt.Sprint(len(changes.Files), " ", changes.Files[0], " ", changes.Complete)
		}
		same(t, "the number of files, the first, and whether that is all", got, want)
	}
	same(t, "requests", f.requests(ask), 4) // one for all, and one each for many, renames and reverts

	f.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		fails := githubsim.Describe(r).Operation == "PullFiles"
		if fails {
			w.WriteHeader(http.StatusBadGateway)
		}
		return fails
	})
	ask()
}
