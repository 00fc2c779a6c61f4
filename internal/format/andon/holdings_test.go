package andon

import (
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
	ct "github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/internal/format/kit/kittest"
	"github.com/stateward/stateward/render"
)

// owner plays the owner's comments, and remembers them as proof.
type owner struct{ said map[int64][]contract.Call }

func (o *owner) says(comment string) ct.Step {
	return func(t *testing.T, f ct.Files) {
		format, id := kittest.Bind(t, Format{}, ""), int64(len(o.said)+1)
		o.said[id] = command.NewLanguage(format, false).Parse(comment).FormatCalls()
		outcome, err := format.Apply(t.Context(), f, contract.Request{Calls: o.said[id], Comment: id, Now: ct.Now})
		if err != nil || outcome.Edits == nil {
			t.Fatalf("%q came to %+v and %v", comment, outcome.Refusal, err)
		}
		f[logFile] = string(outcome.Edits[0].Data)
	}
}

func swapLastEntries(_ *testing.T, f ct.Files) {
	entries := strings.Split(f[logFile], "### ")
	slices.Reverse(entries[len(entries)-2:])
	f[logFile] = strings.Join(entries, "### ")
}

const copiedGap = defaultLedger + "/gaps/zones.md"

var (
	reproposes = ct.Replace(largeGap, "Migrate the table to UTC.", "Drop the table.")
	retitles   = ct.Replace(largeGap, "Times are stored without a zone", "The table is too large")
	resumes    = logs("Resumed by the owner: store-utc", "reason: yes")
	fixesCopy  = ct.Steps(files(green), closes(copiedGap, "03"))
)

func copiesGap(_ *testing.T, f ct.Files) {
	f[copiedGap] = strings.ReplaceAll(f[largeGap], "shared-state-visible", "local+reversible")
}

func pointsAt(dir string) ct.Step { return ct.Append(settingsPath, "---\nledger_dir: "+dir+"\n---\n") }

// Each case lists, in order, the start of every decision that the owner's comments leave unproven.
func TestWhatIsLeftForTheOwner(t *testing.T) {
	o := &owner{said: map[int64][]contract.Call{}}
	skipped, authorized := o.says("/skip store-utc we keep it"), o.says("/authorize store-utc go on")
	fixes := ct.Steps(files(green), closes(largeGap, "03"))
	dropsDigest := func(_ *testing.T, f ct.Files) {
		lines := strings.Split(f[logFile], "\n")
		f[logFile] = strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "- digest") }), "\n")
	}
	const rewrite, copied = "Rewrite the andon log", "Accept the work on zones although it repeats the gap store-utc"
	for _, tt := range []struct {
		name       string
		base, head ct.Step
		want       []string
	}{
		{"two lines are joined into a heading", ct.Append(logFile, "### Skipped by the\nowner: store-utc\n"), ct.Replace(logFile, "the\nowner", "the owner"), []string{rewrite, "Skip the gap"}},
		{"a heading is split", skipped, ct.Replace(logFile, "the owner", "the\nowner"), []string{rewrite}},
		{"a reason is split into bullets", logs("Authorized by the owner: store-utc", "blast-radius: hard-to-reverse", "reason: x - blast-radius: shared-state-visible"),
			ct.Replace(logFile, "x - ", "x\n- "), []string{rewrite, "Authorize the gap"}},
		{"old entries are swapped", ct.Steps(skips, resumes), swapLastEntries, []string{rewrite, "Add the skip of the gap store-utc"}},
		{"a comment hides an entry", skipped, ct.Steps(ct.Replace(logFile, "### Skipped", "<!--\n### Skipped"), ct.Append(logFile, "-->\n")), []string{rewrite}},
		{"a fence is taken off an entry", ct.Steps(ct.Append(logFile, "```\n"), skips, ct.Append(logFile, "```\n")), ct.Replace(logFile, "```\n", ""), []string{rewrite, "Skip the gap"}},

		{"a series of commands", nil, ct.Steps(skipped, o.says("/unskip store-utc"), o.says("/defer store-utc later"), authorized), nil},
		{"a series in one comment", nil, o.says("/defer store-utc later\n/skip store-utc never"), nil},
		{"a command takes back a logged entry", nil, ct.Steps(skips, o.says("/unskip store-utc")), []string{"Skip the gap"}},
		{"new entries are swapped", nil, ct.Steps(skipped, o.says("/unskip store-utc"), swapLastEntries), []string{"Of 2 entries"}},
		{"the entries of one comment are swapped", nil, ct.Steps(o.says("/defer store-utc later\n/skip store-utc never"), swapLastEntries), []string{"Defer the gap"}},
		{"a new entry is put before the one that it undoes", skipped, ct.Steps(o.says("/unskip store-utc"), swapLastEntries), []string{"Of 2 entries"}},
		{"a merge puts a new entry first", skipped, ct.Steps(mended, swapLastEntries), nil},
		{"a pass is put before the third reopening", thrashes, ct.Steps(passes(red, "parse"), swapLastEntries), []string{"Accept that Pass 3"}},

		{"authorized and fixed", nil, ct.Steps(reproposes, authorized, fixes), nil},
		{"another proposal on the base", authorized, ct.Steps(reproposes, fixes), []string{"Change the authorization of the gap store-utc"}},
		{"another title after the command", nil, ct.Steps(authorized, retitles), []string{"Add the authorization"}},
		{"authorized again", authorized, ct.Steps(reproposes, authorized, fixes), nil},
		{"a change that was merged stays authorized", ct.Steps(authorized, reproposes), fixes, nil},
		{"a proposal as a mapping", ct.Steps(ct.Replace(largeGap, `proposal: {"fix_description":"Migrate the table to UTC."}`, "proposal:\n  fix: Migrate the table to UTC."), authorized),
			reproposes, []string{"Change the authorization"}},
		{"no digest, and the base's gap", nil, ct.Steps(authorized, dropsDigest, fixes), nil},
		{"no digest, and another proposal", nil, ct.Steps(authorized, dropsDigest, reproposes), []string{"Add the authorization"}},
		{"no digest, and fixed under another title", nil, ct.Steps(authorized, dropsDigest, retitles, fixes), []string{"Add the authorization"}},
		{"no digest, and a new gap", nil, ct.Steps(copiesGap, o.says("/skip zones no"), dropsDigest), []string{"Add the skip of the gap zones"}},
		{"an authorized gap is closed, then retired", ct.Steps(authorized, fixes), retires(largeGap), nil},
		{"a new gap takes a retired one's name", ct.Steps(authorized, copiesGap, retires(largeGap)), ct.Move(copiedGap, largeGap), []string{"Remove gaps/zones", "Add the authorization"}},
		{"other evidence under an override", nil, ct.Steps(files(red), o.says("/override parse->store flaky"), ct.Replace(evidenceAt("03"), "A run", "Data is lost"), passes(red, "store")),
			[]string{"Accept that Pass 3"}},

		{"a skipped gap is retitled", skipped, retitles, []string{"Change the skip"}},
		{"a skipped gap is retired", skipped, retires(largeGap), []string{"Retire gaps/store-utc"}},
		{"a gap is closed after its skip", authorized, ct.Steps(skipped, fixes), []string{"Accept the work on store-utc"}},
		{"a gap is skipped after a pass", nil, ct.Steps(passes(red, "parse"), o.says("/skip parse-rounds-heights too hard")), nil},
		{"a copy is closed", skipped, ct.Steps(copiesGap, fixesCopy), []string{copied}},
		{"a copy with another title", skipped, ct.Steps(copiesGap, ct.Replace(copiedGap, "Times", "Dates"), fixesCopy), []string{copied}},
		{"a copy of a retired gap", ct.Steps(skipped, copiesGap, retires(largeGap)), fixesCopy, []string{copied}},
		{"a copy is authorized", ct.Steps(skipped, copiesGap, retires(largeGap)), ct.Steps(o.says("/authorize zones after all"), fixesCopy), nil},
		{"the original is taken up", ct.Steps(skipped, copiesGap), ct.Steps(o.says("/unskip store-utc"), fixesCopy), nil},

		{"the ledger moves", skipped, ct.Steps(elsewhere, pointsAt("elsewhere")), []string{"Change the folder of the andon ledger to: elsewhere"}},
		{"the ledger is removed", skipped, pointsAt("nowhere"), []string{"Remove the andon ledger"}},
		{"a look-alike", nil, ct.Append("analysis/andon/Ledger/log.md", "# Log\n"), []string{"Add the file analysis/andon/Ledger/log.md"}},
		{"a stage is removed", nil, ct.Move(defaultLedger+"/stages/03-store.md", ""), []string{"Change the stream"}},
		{"settings that name the same place", skipped, pointsAt("./" + defaultLedger + "/"), nil},

		{"a command after an open fence", ct.Append(logFile, "```\ncode\n"), skipped, nil},
		{"a command after an open comment", ct.Append(logFile, "<!-- a note\n"), skipped, nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			base := ct.Example(t, "andon")
			ct.Steps(tt.base)(t, base)
			head := base.With()
			tt.head(t, head)
			report, err := kittest.Bind(t, Format{}, "").Check(t.Context(), ct.Change(base, head))
			var left []string
			for _, d := range report.Decisions {
				if d.Comment == 0 || !d.MadeBy(o.said) {
					left = append(left, d.Summary)
				}
			}
			if found, words := ct.Findings(report); err != nil || strings.Contains(found, "error") || !slices.EqualFunc(left, tt.want, strings.HasPrefix) {
				t.Errorf("want %q, got %q and %v:\n%s", tt.want, left, err, words)
			}
		})
	}
}

func TestRemediesAndEvidence(t *testing.T) {
	noRadius := ct.Steps(ct.Replace(smallGap, "blast_radius:", "radius:"), ct.Replace(smallGap, "proposal:", "idea:"))
	turnsRed := ct.Steps(mended, copied("03", "04"), ct.Replace(evidenceAt("04"), "strategy: b\nverdict: green", "verdict: red\n"+strings.Join(indexed, "\n")))
	ct.Run(t, kittest.Bind(t, Format{}, ""), ct.Example(t, "andon"), []ct.Case{
		{Name: "the log ends in a fence", Head: ct.Append(logFile, "~~~\n"), Want: "error andon-invalid", Says: "end it with a line of ~~~"},
		{Name: "the log ends in a comment", Head: ct.Steps(mended, ct.Append(logFile, "<!--\n")), Want: "error andon-invalid", Says: "a line of -->"},
		{Name: "the base's log does", Base: ct.Append(logFile, "```\n"), Head: files(red), Want: "warning andon-invalid"},
		{Name: "no blast radius", Base: noRadius, Head: mended, Want: "rewrite andon-unauthorized", Says: "no blast radius; set its blast_radius"},
		{Name: "old evidence, and no pass", Base: authorizes, Head: closes(largeGap, "01-fetch-parse"), Want: "rewrite andon-closed-unproven", Says: "does not touch the stage store"},
		{Name: "old evidence, and a pass to suit it", Head: ct.Steps(visits("parse", "fetch->parse", green, "parse"), closes(smallGap, "01-fetch-parse")), Want: "rewrite andon-closed-unproven"},
		{Name: "red at tier 1 after the pass", Head: turnsRed, Want: "error andon-tier1, warning andon-stopped", Says: "log its reopening"},
		{Name: "and reopened", Head: ct.Steps(turnsRed, logs("Sub-cycle: parse->store reopened (count 1)", "depth: 1")), Want: "warning andon-stopped"},
		{Name: "settings lead to an unreadable ledger", Base: ct.Append("other/log.md", "\x00"), Head: pointsAt("other"),
			Want: "decision, error andon-unreadable"},
	})
}

func TestWhereTheLedgerIsLookedFor(t *testing.T) {
	example := ct.Example(t, "andon")
	ct.Run(t, kittest.Bind(t, Format{}, "andon: {ledger: "+defaultLedger+"}"), example, []ct.Case{
		{Name: "the plugin is sent elsewhere", Head: pointsAt("other"), Want: "decision", Says: "the andon plugin uses"},
	})
	excluding := kit.Bind(Format{}, func(string) contract.Settings { return contract.Settings{Exclude: []string{"analysis"}} })
	ct.Run(t, excluding, example, []ct.Case{{Name: "excluded", Head: skips}})

	want := contract.Paths{".claude", settingsPath, "analysis/andon", "analysis/andon/LEDGER/log.md", logFile}
	got, err := kittest.Bind(t, Format{}, "").Guarded(t.Context(), example, slices.Concat(want, contract.Paths{"analysis/andon/report.md", "main.go"}))
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("the guarded paths are %q, with the error %v", got, err)
	}
}

// The replacements are of the kinds that Prettier makes with --prose-wrap always.
func TestAFormatterChangesNoDecision(t *testing.T) {
	o := &owner{said: map[int64][]contract.Call{}}
	plain := ct.Example(t, "andon")
	ct.Steps(ct.Replace(largeGap, "the table", `the \"old\" table`), logs("Note", "reason: it is *very* __slow__"))(t, plain)
	decided := plain.With()
	o.says("/authorize store-utc it costs $5 - so says @olga of a__b <today>")(t, decided)
	formatted := decided.With()
	ct.Steps(
		ct.Replace(logFile, "Z\n- ", "Z\n\n- "), ct.Replace(logFile, `\$5 - so says`, "$5 -\n  so says"), ct.Replace(logFile, `a\_\_b`, "a__b"),
		ct.Replace(logFile, "- reason: it is *very* __slow__", "- reason:\n  it is _very_ **slow**"),
		ct.Replace(largeGap, "title: Times are stored", "title:\n  Times are\n  stored"),
		ct.Replace(largeGap, `{"fix_description":"Migrate the \"old\" table to UTC."}`, "\n  {\n    \"fix_description\":\n      'Migrate the \"old\"\n      table to UTC.',\n  }"),
	)(t, formatted)

	format := kittest.Bind(t, Format{}, "")
	if report, err := format.Check(t.Context(), ct.Change(decided, formatted)); err != nil || report.Problems != nil || report.Decisions != nil {
		t.Errorf("formatting gives %v, %+v and %v", report.Problems, report.Decisions, err)
	}
	var codes, fingerprints []string
	for _, head := range []ct.Files{decided, formatted} {
		decisions, err := format.Decisions(t.Context(), ct.Change(plain, head))
		if err != nil || len(decisions) != 1 || !decisions[0].MadeBy(o.said) {
			t.Fatalf("the comment does not prove %+v: %v", decisions, err)
		}
		cited, _ := format.Citations(t.Context(), head)
		codes, fingerprints = append(codes, decisions[0].Code()), append(fingerprints, cited[1])
	}
	if codes[0] != codes[1] || fingerprints[0] != fingerprints[1] {
		t.Errorf("the codes are %q, and the fingerprints %q", codes, fingerprints)
	}
}

// Stored fingerprints are digests of a reason as it was written, so reading one and writing it again must give the same.
func TestAReasonReadsBack(t *testing.T) {
	for _, reason := range []string{
		"a *b* _c_ `d` [e](f) ~g~ $h | i", `a\b \* &amp; & <b>`, "@olga, #12 and https://a.example/b_c?d&e", "- first", "1. first", "ends with #",
		"a\u202eb", "@a#1", "@a@b", "`@a`", `https://a.example/\`, "a@b.example", "日本_語",
	} {
		if written := render.Text(reason); render.Text(plainText(written)) != written {
			t.Errorf("%q reads back as %q", written, plainText(written))
		}
	}
}
