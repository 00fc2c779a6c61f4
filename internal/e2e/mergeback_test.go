package e2e

import (
	"testing"

	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// Whatever dev holds may be promoted, so dev must not get a merge of main that leaves main's decisions out.
func TestMergingBackMustKeepWhatTheOtherTrustedBranchHas(t *testing.T) {
	w := newWorld(t)
	w.configure("branch: dev\nowners: [olga, former]\n")
	w.Switch("dev", "main")
	w.Stateward("set-status", "F2", "in_progress")
	w.Push("Work on dev")

	w.Switch("main", "main")
	w.Stateward("skip", "F12", "--by", "owner", "--reason", "not for us")
	w.Write(".github/stateward.yml", "branch: dev\nowners: [olga]\n")
	w.Push("Decide on main")

	w.Switch("back", "dev")
	w.Git("merge", "--quiet", "--strategy=ours", "--no-edit", "origin/main")
	pull := w.Propose("dev", "Merge main back")
	result := w.Check(pull)
	wantFail(t, result, "decision-unproven", "log-rewritten")
	wantText(t, result.Summary, "F-012", "former", "leaves out what that has")

	_, _ = w.say(pull, "olga", confirmLine(t, result.Summary))
	wantPass(t, w.Check(pull))
	pull.Merge(githubsim.MergeCommit)
	wantPass(t, w.Check(w.Repo.OpenPull("robin", "main", "dev")))
}
