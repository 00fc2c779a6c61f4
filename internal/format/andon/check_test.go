package andon

import (
	"fmt"
	"strings"
	"testing"

	ct "github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/format/kit/kittest"
)

// In the example fetch->parse is green, and the cursor is before parse->store, which is red.
const (
	logFile     = defaultLedger + "/log.md"
	smallGap    = defaultLedger + "/gaps/parse-rounds-heights.md"
	largeGap    = defaultLedger + "/gaps/store-utc.md"
	greenRecord = defaultLedger + "/evidence/01-fetch-parse.md"
	redRecord   = defaultLedger + "/evidence/02-parse-store.md"
)

func logs(heading string, bullets ...string) ct.Step {
	return ct.Append(logFile, "### "+heading+"\n- "+strings.Join(bullets, "\n- ")+"\n\n")
}

func passes(verdict, next string) ct.Step {
	return visits("parse", "parse->store", verdict, next)
}

func visits(stage, wire, verdict, next string) ct.Step {
	return logs("Pass 3 (cycle 1)", "stage: "+stage, "wire: "+wire, "gap: parse-rounds-heights", "strategy: b", "verdict: "+verdict, "next-cursor: "+next)
}

func evidenceAt(slug string) string { return defaultLedger + "/evidence/" + slug + ".md" }

func copied(slug, to string) ct.Step {
	return func(_ *testing.T, f ct.Files) { f[evidenceAt(to)] = f[evidenceAt(slug)] }
}

func succeededBy(slug string) ct.Step {
	return ct.Replace(redRecord, "verdict: red", "verdict: red\nsuperseded_by: \""+slug+"\"")
}

func elsewhere(t *testing.T, f ct.Files) {
	for file := range f.With() {
		ct.Move(file, strings.Replace(file, defaultLedger, "elsewhere", 1))(t, f)
	}
}

// files adds the evidence 03.
func files(verdict string, more ...string) ct.Step {
	return ct.Append(evidenceAt("03"),
		fmt.Sprintf("---\ntype: evidence\ntitle: A run\nwire: parse->store\nstrategy: b\nverdict: %s\n%s\n---\n", verdict, strings.Join(more, "\n")))
}

func closes(gap, evidence string) ct.Step {
	return ct.Replace(gap, "status: open", "status: closed\nresolved_by: \"[[evidence/"+evidence+"]]\"")
}

func retires(file string) ct.Step {
	name := strings.TrimPrefix(file, defaultLedger+"/")
	return ct.Steps(ct.Move(file, defaultLedger+"/retired/"+name), logs("Retired "+strings.TrimSuffix(name, ".md"), "reason: stale"))
}

var (
	indexed    = []string{"strategy: e", "tier: 1", "tier_ceiling: 1", "non_overridable: true"}
	held       = ct.Replace(redRecord, "strategy: b", strings.Join(indexed, "\n"))
	mended     = ct.Steps(files(green), closes(smallGap, "03"), passes(green, "store"))
	olderGreen = ct.Steps(files(green), ct.Move(evidenceAt("03"), evidenceAt("00")))
	converges  = logs("Cycle 1 converged after 3 passes", "stream-state: all wires green")
	overrides  = logs("Overridden by the owner: parse->store", "evidence: 02-parse-store (red)", "reason: the table is wrong")
	authorizes = logs("Authorized by the owner: store-utc", "blast-radius: shared-state-visible", "reason: go")
	skips      = logs("Skipped by the owner: store-utc", "reason: no")
	thrashes   = logs("Sub-cycle: parse -> store reopened (count 3)", "depth: 1", "escalated: true")
)

func TestCheck(t *testing.T) {
	const onHold = "warning andon-stopped"
	ct.Run(t, kittest.Bind(t, Format{}, ""), ct.Example(t, "andon"), []ct.Case{
		{Name: "nothing"},
		{Name: "a wire is mended", Head: mended},
		{Name: "another attempt fails", Head: ct.Steps(files(red), passes(red, "parse::parse-rounds-heights"))},
		{Name: "a failure and then a success", Head: ct.Steps(passes(red, "parse"), mended)},

		{Name: "an unknown verdict", Head: files("amber"), Want: "error andon-invalid", Says: `03.md:6: verdict is "amber"`},
		{Name: "an upper-case verdict proves nothing", Head: ct.Steps(files("GREEN"), passes(green, "store")), Want: "error andon-invalid, rewrite andon-advance"},
		{Name: "an old fault", Base: files("amber"), Head: passes(red, "parse"), Want: "warning andon-invalid"},
		{Name: "no front matter", Head: ct.Append(defaultLedger+"/gaps/new.md", "# A gap\n"), Want: "error andon-invalid", Says: "no front matter"},
		{Name: "a pass without a cursor", Head: logs("Pass 3 (cycle 1)", "stage: parse", "verdict: RED"), Want: "error andon-invalid", Says: "has no next-cursor"},
		{Name: "a log in UTF-16", Head: ct.Replace(logFile, "# Andon", "\xff\xfe#\x00"), Want: "error andon-unreadable", Says: "save it as UTF-8"},
		{Name: "an unreadable log is replaced", Base: ct.Append(logFile, "<<<<<<< ours\n"), Head: ct.Replace(logFile, "<<<<<<< ours\n", ""),
			Want: "decision", Says: "cannot tell what was removed"},
		{Name: "two problems in one gap", Head: ct.Replace(smallGap, "Heights are rounded twice", "3 errors"), Want: "warning andon-multi-gap"},

		{Name: "the log is edited", Head: ct.Replace(logFile, "strategy: b", "strategy: a"), Want: "rewrite andon-log-rewritten", Says: `log.md:13: "Pass 2 (cycle 1)" was removed`},
		{Name: "the log gets other bullets", Head: ct.Replace(logFile, "\n- ", "\n* ")},
		{Name: "the log is fenced off", Head: ct.Replace(logFile, "### Pass 2", "```\n### Pass 2"), Want: "error andon-invalid, rewrite andon-log-rewritten"},
		{Name: "the log is removed", Head: ct.Move(logFile, ""), Want: "rewrite andon-log-rewritten"},
		{Name: "a verdict is edited", Head: ct.Replace(redRecord, "verdict: red", "verdict: green"), Want: "rewrite andon-verdict-edited"},
		{Name: "evidence goes to another wire", Head: ct.Replace(redRecord, "parse->store", "a->b"), Want: "rewrite andon-verdict-edited"},
		{Name: "old green evidence succeeds red", Base: olderGreen, Head: succeededBy("00"), Want: "rewrite andon-verdict-edited", Says: "no new evidence"},
		{Name: "new green evidence succeeds red", Head: ct.Steps(olderGreen, succeededBy("00"))},
		{Name: "red evidence sorts before green", Base: mended, Head: copied("02-parse-store", "00"), Want: "error andon-shadowed"},
		{Name: "settings that git ignores", Base: elsewhere, Head: ct.Steps(ct.Append(settingsPath, "---\nledger_dir: elsewhere\n---\n"), ct.Move("elsewhere/gaps/store-utc.md", "")), Want: "rewrite andon-record-removed"},
		{Name: "a gap is deleted", Head: ct.Move(largeGap, ""), Want: "rewrite andon-record-removed"},
		{Name: "the ledger is pointed elsewhere", Head: ct.Append(settingsPath, "---\nledger_dir: elsewhere\n---\n"), Want: "rewrite andon-record-removed", Says: "the ledger is gone"},

		{Name: "closed by nothing", Head: closes(smallGap, "none"), Want: "rewrite andon-closed-unproven", Says: "does not exist"},
		{Name: "closed by red evidence", Head: closes(smallGap, "02-parse-store"), Want: "rewrite andon-closed-unproven", Says: "is red"},
		{Name: "closed by expired evidence", Head: ct.Steps(files(green, "valid_until: 2020-01-01"), closes(smallGap, "03")), Want: "rewrite andon-closed-unproven", Says: "has expired"},
		{Name: "closed by old evidence on another wire", Head: closes(smallGap, "01-fetch-parse"), Want: "rewrite andon-closed-unproven"},
		{Name: "a closed gap loses its evidence", Head: retires(greenRecord), Want: "warning andon-closed-unproven"},

		{Name: "past a red wire", Head: passes(red, "store"), Want: "rewrite andon-advance", Says: "`/override parse->store REASON`"},
		{Name: "past a wire that only the log calls green", Head: passes(green, "store"), Want: "rewrite andon-advance", Says: "which is red"},
		{Name: "past an unproven wire", Head: ct.Steps(files(unknown), passes(unknown, "store")), Want: "rewrite andon-advance"},
		{Name: "past expired evidence", Head: ct.Steps(files(green, "valid_until: 2026-11-30"), passes(green, "store")), Want: "rewrite andon-advance"},
		{Name: "past evidence on its last day", Head: ct.Steps(files(green, "valid_until: 2026-12-01"), passes(green, "store"))},
		{Name: "past a dangling successor", Head: ct.Steps(files(green, "superseded_by: 04"), passes(green, "store")), Want: "rewrite andon-advance"},
		{Name: "a pass that starts beyond a red wire", Head: logs("Pass 3 (cycle 1)", "stage: store", "wire: store", "gap: x", "verdict: green", "next-cursor: store"), Want: "rewrite andon-advance"},
		{Name: "a pass that names the next stage", Head: visits("store", "parse->store", red, "fetch"), Want: "rewrite andon-advance"},
		{Name: "the wire behind the cursor turns red", Base: mended, Head: visits("store", "parse->store", red, "store")},
		{Name: "over a wire that nobody tried", Base: ct.Steps(ct.Move(redRecord, ""), ct.Replace(logFile, "### Pass 2", "### Note")), Head: visits("fetch", "fetch->parse", green, "store"),
			Want: "rewrite andon-advance", Says: "which is without evidence"},
		{Name: "a cursor that is a slug", Head: passes(red, "02-parse")},
		{Name: "a cursor that is no stage", Head: passes(red, "onward"), Want: "rewrite andon-advance", Says: `"onward" is no stage`},
		{Name: "a green wire is reopened", Head: ct.Steps(mended, copied("03", "04"), ct.Replace(evidenceAt("04"), green, red), logs("Sub-cycle: parse->store reopened (count 1)", "depth: 1"))},
		{Name: "past an overridden wire", Base: overrides, Head: passes(red, "store")},
		{Name: "an override covers no later evidence", Base: overrides, Head: ct.Steps(files(red), passes(red, "store")), Want: "rewrite andon-advance"},

		{Name: "the third reopening", Head: thrashes, Want: onHold},
		{Name: "work after it", Base: thrashes, Head: passes(red, "parse"), Want: "rewrite andon-thrash, " + onHold},

		{Name: "evidence after it, with no pass", Base: thrashes, Head: files(green), Want: "rewrite andon-thrash"},
		{Name: "the owner lets the loop move on", Base: ct.Steps(thrashes, overrides), Head: passes(red, "store"), Want: onHold},

		{Name: "converged", Base: skips, Head: ct.Steps(mended, converges)},
		{Name: "converged with an open gap", Head: ct.Steps(mended, converges), Want: "rewrite andon-convergence", Says: "1 gap still open"},
		{Name: "converged on a red wire", Head: converges, Want: "rewrite andon-convergence", Says: "parse->store is red"},

		{Name: "above the level", Base: mended, Head: closes(largeGap, "03"), Want: "rewrite andon-unauthorized", Says: "`/authorize store-utc REASON`"},
		{Name: "the agent raises its own level", Base: mended, Head: ct.Steps(closes(largeGap, "03"), ct.Append(settingsPath, "---\nauthorization_level: shared-state-visible\n---\n")), Want: "rewrite andon-unauthorized"},
		{Name: "authorized", Base: ct.Steps(mended, authorizes), Head: closes(largeGap, "03")},
		{Name: "work on a skipped gap", Base: ct.Steps(mended, authorizes, skips), Head: closes(largeGap, "03"), Want: "rewrite andon-unauthorized", Says: "/unskip store-utc"},

		{Name: "an entry in the owner's name", Head: authorizes, Want: "decision", Says: "Authorize the gap store-utc"},
		{Name: "a radius is lowered", Head: ct.Replace(largeGap, "shared-state-visible", "hard-to-reverse"), Want: "decision", Says: "Lower the blast radius"},
		{Name: "a radius is raised", Head: ct.Replace(smallGap, "local+reversible", "hard-to-reverse")},
		{Name: "an open gap is retired", Head: retires(largeGap), Want: "decision", Says: "Retire gaps/store-utc"},
		{Name: "red evidence is retired", Head: retires(redRecord), Want: "decision"},
		{Name: "a closed gap is retired", Head: retires(defaultLedger + "/gaps/fetch-keeps-bom.md")},
		{Name: "stages change places", Head: ct.Replace(defaultLedger+"/stages/03-store.md", "order: 3", "order: 0"), Want: "decision", Says: "Change the stream"},

		{Name: "tier 1: an override", Base: held, Head: overrides, Want: "error andon-tier1, " + onHold},
		{Name: "tier 1: an older override", Base: ct.Steps(overrides, held), Head: passes(red, "store"), Want: "error andon-tier1, " + onHold},
		{Name: "tier 1: weaker evidence", Base: held, Head: mended, Want: "error andon-tier1, " + onHold},
		{Name: "tier 1: retired", Base: held, Head: retires(redRecord), Want: "decision, error andon-tier1"},
		{Name: "tier 1: demoted", Base: held, Head: ct.Replace(redRecord, "tier: 1\n", "tier: 2\n"), Want: "error andon-tier1, rewrite andon-verdict-edited"},
		{Name: "tier 1: converged", Base: held, Head: converges, Want: "error andon-tier1, rewrite andon-convergence, " + onHold},
		{Name: "tier 1: succeeded by old proof", Base: ct.Steps(held, files(green, indexed...), ct.Move(evidenceAt("03"), evidenceAt("00"))), Head: succeededBy("00"), Want: "error andon-tier1, rewrite andon-verdict-edited"},
		{Name: "tier 1: succeeded on another wire", Base: held, Head: ct.Steps(files(green, append(indexed, "wire: a->b")...), succeededBy("03")), Want: onHold},
		{Name: "tier 1: it sorts before old proof", Base: ct.Steps(held, files(green, indexed...)), Head: copied("02-parse-store", "00"), Want: "error andon-tier1"},
		{Name: "tier 1: proven at tier 1", Base: held, Head: ct.Steps(files(green, indexed...), passes(green, "store"))},
	})
}

func TestSuite(t *testing.T) {
	kittest.RunSuite(t, Format{}, ct.Suite{
		Example: ct.Example(t, "andon"),
		Break:   ct.Replace(smallGap, "status: open", "status: ajar"),
		Remove:  ct.Move(logFile, ""),
		Comments: []string{
			"/authorize store-utc because the callers are ready", "/override parse->store because the test is wrong",
			"/skip store-utc because we keep it", "/unskip store-utc", "/defer parse-rounds-heights because of the release",
		},
		Refused: "/skip no-such-gap because",
	})
}

func TestTheLevelComesFromTheConfiguration(t *testing.T) {
	ct.Run(t, kittest.Bind(t, Format{}, "andon: {authorization-level: shared-state-visible}"), ct.Example(t, "andon"), []ct.Case{{Base: mended, Head: closes(largeGap, "03")}})
}

func TestSavingALedgerChangesNothing(t *testing.T) {
	folds := ct.Replace(smallGap, `proposal: {"fix_description":"Keep millimetres until they are shown."}`, "proposal:\n  {\n    \"a\": [\n      1,\n    ],\n  }")
	cases := []ct.Case{{Name: "with a folded proposal", Base: ct.Replace(smallGap, "blast_radius:", "radius:"), Head: folds, Want: "error andon-invalid", Says: "has a proposal and no blast radius"}}
	for name, save := range ct.Saved {
		resave := func(_ *testing.T, f ct.Files) {
			for file, text := range f {
				f[file] = save(text)
			}
		}
		cases = append(cases, ct.Case{Name: name, Head: ct.Steps(mended, resave)},
			ct.Case{Name: name + ", past a red wire", Head: ct.Steps(passes(red, "store"), resave), Want: "rewrite andon-advance"})
	}
	ct.Run(t, kittest.Bind(t, Format{}, ""), ct.Example(t, "andon"), cases)
}
