package e2e

import (
	"regexp"
	"testing"

	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

func TestALooserConfigurationNeedsAnOwnerInForce(t *testing.T) {
	w := newWorld(t)
	w.remove("docs/agentic-readiness") // the configuration is guarded even where there is no state
	w.Write(config.Path, "branch: dev\n")
	w.Push("Configure")
	w.Git("push", "--quiet", "origin", "main:dev")

	w.Switch("work", "dev")
	w.Write(config.Path, "branch: dev\nowners: ["+testenv.Agent+"]\nowner-proof: off\n")
	wantText(t, w.Stateward("check"), "Set owners to "+testenv.Agent, "Lower owner-proof from required to off")
	pull := w.Propose("dev", "Take over")
	result := w.Check(pull)
	wantFail(t, result, "decision-unproven")
	line := confirmLine(t, result.Summary)
	pull.Comment(testenv.Agent, line)
	wantFail(t, w.Check(pull), "decision-unproven")
	_, reply := w.say(pull, testenv.Owner, line)
	wantText(t, reply, "Confirmed 2 decisions")
	wantPass(t, w.Check(pull))

	pull.Merge(githubsim.MergeCommit)
	promotion := w.Check(w.Repo.OpenPull(testenv.Agent, "main", "dev"))
	wantPass(t, promotion)
	wantText(t, promotion.Summary, "already on dev")
}

func TestWhatSetupWritesNeedsNoOwner(t *testing.T) {
	w := newWorld(t)
	w.Switch("work", "main")
	w.Stateward("setup", "--action", "acme/stateward@v1")
	wantText(t, w.Read(config.Path), "\nbranch: ")
	wantPass(t, w.Check(w.Propose("main", "Set stateward up")))
}

func TestAnAdminConfirmsTheRepairOfTheConfigurationAndNothingElse(t *testing.T) {
	w := newWorld(t)
	w.configure("owner: [olga]\n")
	wantFail(t, w.Check(w.work()), "config-invalid")

	w.Switch("mend", "main")
	w.Stateward("skip", "F12", "--by", "owner", "--reason", "not for us")
	w.Write(config.Path, "owners: [olga]\n")
	pull := w.Propose("main", "Mend, and skip")
	result := w.Check(pull)
	wantText(t, result.Summary, "Repair the configuration", "Set owners to olga", "a pull request of its own")
	// The list has only the repair, but the CLI prints every code.
	codes := regexp.MustCompile(`"code": "(\w+)"`).FindAllStringSubmatch(w.Try("check", "--format", "json").Stdout, -1)
	both := confirmLine(t, result.Summary) + " " + codes[0][1]
	pull.Comment(testenv.Agent, both)
	wantErrors := func(want string) {
		t.Helper()
		if result = w.Check(pull); result.Outputs["errors"] != want {
			t.Fatalf("%s errors, want %s:\n%s", result.Outputs["errors"], want, result.Summary)
		}
	}
	wantErrors("2")
	unanswered := pull.Comment(testenv.Owner, both)
	wantErrors("1")
	wantText(t, result.Summary, "the owners are unknown")
	unanswered.Delete()
	_, reply := w.say(pull, testenv.Owner, both)
	wantText(t, reply, "only the repair")

	w.Repo.Commit("repair", "Mend", githubsim.Files{config.Path: "owners: [olga]\n"})
	pull = w.Repo.OpenPull(testenv.Agent, "main", "repair")
	wantErrors("1")
	_, reply = w.say(pull, testenv.Owner, confirmLine(t, result.Summary))
	wantText(t, reply, "Confirmed 1 decision")
	wantPass(t, w.Check(pull))
}

func TestTheAppComparesAFirstConfigurationWithTheInheritedOne(t *testing.T) {
	w := newWorld(t)
	w.remove("docs/agentic-readiness")
	w.Push("Start without a state")
	bot := w.startBot(testenv.AppPermissions())
	shared := w.GitHub.AddRepo("acme/.github", githubsim.RepoOptions{Private: true})
	bot.Install(shared)
	shared.Commit("main", "Configure", githubsim.Files{config.Path: "owners: [mia]\n"})

	w.Repo.Commit("work", "Configure", githubsim.Files{config.Path: "# Nothing yet.\n"})
	pull := w.Repo.OpenPull(testenv.Agent, "main", "work")
	w.tell(bot, pull.PullRequestEvent("pull_request", "opened"))
	w.wantVerdicts("work", "stateward: failure")
	summary := w.Repo.CheckRuns(w.Repo.Head("work"))[0].Summary
	wantText(t, summary, "Remove the list of owners (mia)")
	pull.Comment("mia", confirmLine(t, summary))
	bot.Settle()
	w.wantVerdicts("work", "stateward: failure", "stateward: success")
}
