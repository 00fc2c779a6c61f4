package githubsim_test

import (
	"testing"
	"time"

	"github.com/stateward/stateward/internal/testenv/githubsim"
)

func TestInstallationIsUpdatedByANewRepository(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	app := w.AddApp("ward", nil)
	in := app.Install(w.repo)
	age := func() time.Duration {
		info := got(w.asApp(app).Apps.GetInstallation(t.Context(), in.ID))
		return info.GetUpdatedAt().Sub(info.GetCreatedAt().Time)
	}
	w.Advance(time.Hour)
	app.Install(w.repo)
	equal(t, "after the same repository", age(), 0)
	app.Install(w.AddRepo("acme/depot", githubsim.RepoOptions{}))
	equal(t, "moved by a new one", age() >= time.Hour, true)
}

func TestDotGitHubIsLikeAnyRepository(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	app := w.AddApp("ward", everything)
	in := app.Install(w.repo)
	private := w.AddRepo("acme/.github", githubsim.RepoOptions{Private: true})
	private.Commit("main", "Start", files{"ward.yml": "a: 1\n"})
	w.AddRepo("apex/.github", githubsim.RepoOptions{}).Commit("main", "Start", files{"ward.yml": "a: 2\n"})

	w.expect(in.Token(), "GET /repos/apex/.github/contents/ward.yml", 200, `"name":"ward.yml"`)
	w.expect(in.Token(), "GET /repos/acme/.github/contents/ward.yml", 404, "Not Found")
	app.Install(private)
	w.expect(in.Token(), "GET /repos/acme/.github/contents/ward.yml", 200, `"name":"ward.yml"`)
}
