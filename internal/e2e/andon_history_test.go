package e2e

import (
	"fmt"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
)

// passThenContradict pushes a pass over a green wire, and then tier 1 evidence that the wire is red.
func (w *world) passThenContradict() {
	const evidence = `{"type": "evidence", "title": "A run", "wire": "parse->store", %s}`
	w.andon("write-doc", "evidence/03.md", fmt.Sprintf(evidence, `"strategy": "b", "verdict": "green"`))
	w.andon("append-log", "pass", `{"stage": "parse", "wire": "parse->store", "gap": "parse-rounds-heights",
		"strategy": "b", "verdict": "green", "next_cursor": "store", "cycle": 1, "pass_number": 3}`)
	w.Push("Mend the wire")
	w.andon("write-doc", "evidence/04.md",
		fmt.Sprintf(evidence, `"strategy": "e", "tier": 1, "tier_ceiling": 1, "non_overridable": true, "verdict": "red"`))
	w.Push("The index contradicts the claim")
}

func TestAPassThatLaterEvidenceContradicts(t *testing.T) {
	for name, branches := range map[string]struct{ from, into string }{"promoting": {"dev", "main"}, "merging back": {"main", "dev"}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.adopt("andon")
			w.configure("branch: dev\n")
			w.Repo.Branch("dev", "main")
			w.Switch(branches.from, branches.from)
			w.passThenContradict()
			wantPass(t, w.Check(w.Repo.OpenPull(testenv.Agent, branches.into, branches.from)))
		})
	}
	t.Run("an ordinary pull request", func(t *testing.T) {
		w := newWorld(t)
		w.adopt("andon")
		w.Switch("work", "main")
		w.passThenContradict()
		pull := w.Repo.OpenPull(testenv.Agent, "main", "work")
		result := w.Check(pull)
		wantFail(t, result, "andon-tier1")
		wantText(t, result.Summary, "log its reopening")
		w.andon("append-log", "sub-cycle", `{"wire": "parse->store", "depth": 1, "reopen_count": 1, "escalated": false}`)
		w.Push("Reopen the wire")
		wantPass(t, w.Check(pull))
	})
}

func TestAnAuthorizationIsBoundToTheGap(t *testing.T) {
	w := newWorld(t)
	w.adopt("andon")
	w.appendTo(andonLog, "```\n") // which must not keep the owner from deciding
	w.Push("Leave a code block open")
	w.Switch("work", "main")
	w.Replace(openGap, "to UTC.", "to UTC, in batches.")
	pull := w.Propose("main", "Plan the migration")
	w.say(pull, testenv.Owner, "/authorize store-utc we have a backup")
	wantPass(t, w.Check(pull))

	w.Switch("work", "work")
	w.Replace(openGap, "Migrate the table", "Drop the table")
	w.Push("Change the plan")
	result := w.Check(pull)
	wantFail(t, result, "decision-unproven")
	wantText(t, result.Summary, "Drop the table")
	w.say(pull, testenv.Owner, confirmLine(t, result.Summary))
	wantPass(t, w.Check(pull))
}
