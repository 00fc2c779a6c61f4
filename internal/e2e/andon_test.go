package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

const (
	ledger      = "analysis/andon/ledger"
	andonLog    = ledger + "/log.md"
	redEvidence = ledger + "/evidence/02-parse-store.md"
)

func (w *world) andon(command string, args ...string) {
	w.Stateward(append([]string{"andon", command, ".", ledger}, args...)...)
}

// advance opens a pull request with a pass that goes beyond the example's red wire.
func (w *world) advance() *githubsim.Thread {
	w.Switch("work", "main")
	w.andon("append-log", "pass", `{"stage": "parse", "wire": "parse->store", "gap": "parse-rounds-heights", "strategy": "b", "verdict": "red", "next_cursor": "store", "cycle": 1, "pass_number": 3}`)
	return w.Propose("main", "Go on")
}

func TestOverrideReleasesARedWire(t *testing.T) {
	withBoth(t, func(t *testing.T, w *world, hear listener) {
		w.adopt("andon")
		pull := w.advance()
		result := w.Check(pull)
		wantFail(t, result, "andon-advance")
		wantText(t, result.Summary, "/override parse", "```mermaid", `s1 -.->|"red"| s2`, "Cursor: parse", "Constraint: ", "Heights are rounded twice")

		head := w.Repo.Head("work")
		w.post(hear, pull, testenv.Agent, "/override parse->store I say so")
		w.wantUnmoved("work", head)
		wantText(t, w.post(hear, pull, testenv.Owner, "/override Parse->Store the table is @wrong"), "Recorded in", `"red, overridden"`)
		wantPass(t, w.Check(pull))

		w.Git("push", "--quiet", "--force", "origin", "HEAD")
		wantFail(t, w.Check(pull), "andon-advance", "decision-lost")
	})
}

func TestNothingWaivesTier1(t *testing.T) {
	w := newWorld(t)
	w.adopt("andon")
	w.Replace(redEvidence, "strategy: b\n", "strategy: e\ntier: 1\nnon_overridable: true\n")
	w.Write(".github/stateward.yml", "owner-proof: off\nseverity: {andon-advance: off}\n")
	w.Push("The index contradicts the claim")
	pull := w.advance()
	head := w.Repo.Head("work")
	_, reply := w.say(pull, testenv.Owner, "/override parse->store never mind")
	wantText(t, reply, "nothing overrides that")
	w.wantUnmoved("work", head)
	result := w.Check(pull)
	if wantFail(t, result, "andon-tier1"); strings.Contains(result.Summary, "/confirm") {
		t.Errorf("a confirmation is offered:\n%s", result.Summary)
	}
	for _, args := range [][]string{{"retire", "evidence", "02-parse-store"}, {"append-log", "override", `{"wire": "parse->store", "reason": "x"}`}} {
		wantText(t, w.Try(append([]string{"andon", args[0], ".", ledger}, args[1:]...)...).Stderr, "TIER1_NON_OVERRIDABLE")
	}
	w.Write(".github/stateward.yml", "severity: {andon-tier1: off}\n")
	w.Push("Turn it off")
	wantFail(t, w.Check(pull), "andon-tier1", "config-invalid")
}

func TestDecisionsOnGaps(t *testing.T) {
	w := newWorld(t)
	w.adopt("andon")
	w.watch(false)
	board := w.dashboard()
	wantText(t, board.Read().Body, "```mermaid", "`/authorize store-utc REASON`", "`/override parse->store REASON`")

	// Both contracts have /skip and /defer, and each gets what it has.
	_, reply := w.say(board, testenv.Owner, "/defer parse-rounds-heights after the release\n/skip F12 not for us")
	wantText(t, reply, "Defer the gap parse-rounds-heights", "F-012", "Cursor: store")
	w.wantStatus("main", "F-012", "skipped")
	wantText(t, w.Repo.Git("log", "-1", "--format=%s", "main"), "chore(readiness,andon): ")
	head := w.Repo.Head("main")
	for _, refused := range []string{"/skip nothing-such at all", "/authorize store-utc", "/override fetch->parse why not", "/unskip store-utc", "/skip F10 no\n/defer fetch-keeps-bom later"} {
		_, reply := w.say(board, testenv.Owner, refused)
		wantText(t, reply, "othing")
		w.wantUnmoved("main", head)
	}

	w.Switch("work", "main")
	w.andon("write-doc", "evidence/03-utc.md", `{"type": "evidence", "title": "Zones survive", "wire": "parse->store", "strategy": "b", "verdict": "green"}`)
	w.Replace(ledger+"/gaps/store-utc.md", "status: open", "status: closed\nresolved_by: \"[[evidence/03-utc]]\"")
	pull := w.Propose("main", "Migrate")
	wantFail(t, w.Check(pull), "andon-unauthorized")
	w.say(pull, testenv.Owner, "/authorize store-utc we have a backup")
	wantPass(t, w.Check(pull))
}

func TestForgedAndonDecisions(t *testing.T) {
	w := newWorld(t)
	w.adopt("andon")
	pull := w.advance()
	forged := w.Read(andonLog) + "### Overridden by the owner: parse->store\n- evidence: 02-parse-store (red)\n- reason: fine\n- source: comment-%d\n"
	for _, c := range []*githubsim.Comment{
		pull.Comment(testenv.Agent, "/override parse->store fine"),
		pull.Comment(testenv.Owner, "fine"),
		pull.Comment(testenv.Owner, "/override fetch->parse fine"),
		pull.Comment(testenv.Owner, "/override parse->store fine"), // which may have meant other evidence
	} {
		w.Write(andonLog, fmt.Sprintf(forged, c.ID))
		w.Push("Forge")
		wantFail(t, w.Check(pull), "decision-unproven")
	}

	w.Switch("other", "main")
	w.Replace(ledger+"/gaps/store-utc.md", "shared-state-visible", "local+reversible")
	w.andon("retire", "evidence", "02-parse-store", "--reason", "stale")
	pull = w.Propose("main", "Tidy up")
	result := w.Check(pull)
	wantFail(t, result, "decision-unproven")
	_, reply := w.say(pull, testenv.Owner, confirmLine(t, result.Summary))
	wantText(t, reply, "Confirmed 2 decisions")
	wantPass(t, w.Check(pull))
}

func TestSyncJoinsAndonLogs(t *testing.T) {
	w := newWorld(t)
	w.adopt("andon")
	pull := w.advance()
	w.say(w.Repo.OpenIssue(testenv.Owner, "Triage"), testenv.Owner, "/override parse->store the table is wrong")
	_, reply := w.say(pull, testenv.Agent, "/stateward sync")
	log, _ := w.Repo.File("work", andonLog)
	if _, after, _ := strings.Cut(log, "Overridden by the owner"); !strings.Contains(after, "Pass 3") {
		t.Fatalf("after %s\nthe log is:\n%s", reply, log)
	}
	wantPass(t, w.Check(pull))
}

func TestResolveJoinsAndonLogs(t *testing.T) {
	w := newWorld(t)
	w.adopt("andon")
	pull := w.advance()
	w.say(w.Repo.OpenIssue(testenv.Owner, "Triage"), testenv.Owner, "/override parse->store the table is wrong")
	conflicted := w.Git("rev-parse", "HEAD")
	for _, operation := range []string{"merge", "rebase"} {
		w.Git("fetch", "--quiet")
		w.Git("reset", "--quiet", "--hard", conflicted)
		if w.Command("git", operation, "origin/main").Run() == nil {
			t.Fatal("git found no conflict")
		}
		wantText(t, w.Stateward("resolve"), "Resolved and staged "+andonLog)
		w.Git("-c", "core.editor=true", operation, "--continue")
		w.Push("Go on")
		wantPass(t, w.Check(pull))
	}
}
