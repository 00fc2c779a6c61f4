package odd

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
	ct "github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/format/kit/kittest"
)

const (
	goalText = "Let a harbour master take a week of tides away as a file that any spreadsheet opens."
	hardLine = "- HC1 [safety]: Stored tides are never changed.\n"
)

var (
	replan = logs("REPLAN")
	resume = command("resume", nil)

	// approveAsReleased writes the entry of an older version, which has no digests of the rendered file.
	approveAsReleased = ct.Steps(approve, func(_ *testing.T, f ct.Files) {
		f[file] = regexp.MustCompile(`As rendered: [^.]*\. `).ReplaceAllString(f[file], "")
	})
	claimApproval = ct.Steps(logs("[e] HARD GATE cleared, USER approved"), becomes(Active))

	// withReferences gives the Goal and a hard constraint parts that are defined elsewhere in the file.
	withReferences = ct.Steps(
		swap("any spreadsheet", "[any spreadsheet][sheets]"), swap("never changed.", "never changed.[^how]"),
		swap("## Next Action", "[sheets]: https://example.com/all\n\n[^how]: Not even by a migration.\n\n## Next Action"))
)

// changed returns a copy of some files after some steps.
func changed(t *testing.T, files ct.Files, steps ...ct.Step) ct.Files {
	files = files.With()
	ct.Steps(steps...)(t, files)
	return files
}

func decisionsIn(t *testing.T, base, head ct.Files) []contract.Decision {
	t.Helper()
	decisions, err := kittest.Bind(t, Format{}, "").Decisions(t.Context(), ct.Change(base, head))
	if err != nil {
		t.Fatal(err)
	}
	return decisions
}

// uncited returns the summaries of the decisions that no command can prove and no setting can excuse.
func uncited(decisions []contract.Decision) []string {
	var summaries []string
	for _, d := range decisions {
		if d.Comment == 0 && !d.OnlyBreaches {
			summaries = append(summaries, d.Summary)
		}
	}
	return summaries
}

func ownersEdits() map[string]ct.Step {
	const goalHeading = "## T3 — Goal\n"
	return map[string]ct.Step{
		"the Goal is commented out under a new one": swap(goalHeading+"\n"+goalText, "Goal\n----\n\nDo less.\n\n<!--\n"+goalHeading+"\n"+goalText+"\n\n## End\n-->"),
		"a second Goal is underlined":               swap("## Next Action", "Goal\n----\n\nDo less.\n\n## Next Action"),
		"a second Goal is HTML":                     swap("## Next Action", "<h2>Goal</h2>\n\nDo less.\n\n## Next Action"),
		"a second Goal is a subheading":             swap("## Next Action", "### Revised goal\n\nDo less.\n\n## Next Action"),
		"a heading is put inside the Goal":          swap(goalText, goalText+"\n\n# Or do less"),
		"the heading disowns the Goal":              swap(goalHeading, "## T3 — Goal (obsolete)\n"),
		"a fence is added to the Goal":              swap(goalText, goalText+"\n\n```\nOr do less.\n```"),
		"an editor's stamp carries words":           swap(goalText, goalText+"\n\n%% Last Modified: do less instead %%"),
		"a label extends the Goal":                  swap(goalText, goalText+"\n\n**Update:** do less."),
		"the Goal is struck through":                swap("a week of tides", "~~a week of tides~~"),
		"an earlier tag strikes the Goal through":   swap(goalHeading, "<del>\n\n"+goalHeading),
		"an earlier tag hides the Goal":             swap(goalHeading, "<div hidden>\n\n"+goalHeading),
		"an earlier tag folds the Goal away":        swap(goalHeading, "<details>\n\n"+goalHeading),
		"a link gets another target":                swap("example.com/all", "example.com/one"),
		"a footnote changes":                        swap("Not even by", "Except by"),
		"a hard constraint goes":                    swap("- HC0 [scope]: The work follows the process tree in this file.\n", ""),
		"a hard constraint is reworded":             swap("never", "seldom"),
		"a hard constraint becomes soft":            ct.Steps(swap("**Soft:**\n\n", ""), swap("- HC1", "\n**Soft:**\n\n- SC2")),
		"a hard constraint is repeated":             swap("\n**Soft:**", "- HC1 [safety]: Or they are.\n\n**Soft:**"),
		"a hard constraint gets a fence":            swap("\n**Soft:**", "  ```\n  Unless it helps.\n  ```\n\n**Soft:**"),
		"an exception is added":                     swap("**Soft:**", "**Exception:** not HC1.\n\n**Soft:**"),
		"the label is weakened":                     swap("**Hard:**", "**Hard (if there is time):**"),
	}
}

func TestOnlyAnOwnerChangesTheGoalAndTheHardConstraints(t *testing.T) {
	for name, edit := range ownersEdits() {
		t.Run(name, func(t *testing.T) {
			draft := ct.Example(t, "odd")
			if strings.Contains(name, "link") || strings.Contains(name, "footnote") {
				withReferences(t, draft)
			}
			approved := changed(t, draft, approve)
			edit = ct.Steps(edit, logs("REPLAN and ESCALATE"))
			head := changed(t, approved, edit)
			for when, base := range map[string]ct.Files{"after the approval is merged": approved, "behind the approval": draft} {
				if uncited(decisionsIn(t, base, head)) == nil {
					t.Errorf("it needs no owner %s", when)
				}
			}
			if uncited(decisionsIn(t, draft, changed(t, draft, approveAsReleased, edit))) == nil {
				t.Error("it needs no owner behind an older version's approval")
			}
			confirmed := decisionsIn(t, draft, changed(t, draft, claimApproval))[0].Code()
			if slices.ContainsFunc(decisionsIn(t, draft, changed(t, draft, claimApproval, edit)), func(d contract.Decision) bool { return d.Code() == confirmed }) {
				t.Error("the confirmation of a claimed approval still counts")
			}
		})
	}
}

func TestWhatIsTheAgentsNeedsNoOwner(t *testing.T) {
	draft := ct.Example(t, "odd")
	for name, edit := range map[string]ct.Step{
		"a hard constraint is added": ct.Steps(swap(hardLine, hardLine+"- HC2 [cost]: Nothing is bought.\n"), replan),
		"a soft constraint changes":  ct.Steps(swap("small enough", "short enough"), replan),
		"criteria change":            ct.Steps(reweigh, replan),
		"a note names the Goal":      swap("## Next Action", "### Goal drift is a risk\n\nWatch <b>it</b>.\n\n## Next Action"),
		"the approval is mentioned":  logs("Wrote the tests for the criteria approved at [e]."),
		"the lifecycle is wrapped":   swap(" | `SUSPENDED`", " |\n`SUSPENDED`"),
	} {
		for _, approval := range []ct.Step{approve, approveAsReleased} {
			approved := changed(t, draft, approval)
			head := changed(t, approved, edit)
			if got := decisionsIn(t, approved, head); got != nil {
				t.Errorf("%s after the approval is merged: %s", name, got[0].Summary)
			}
			if got := decisionsIn(t, draft, head); len(got) != 1 || got[0].Comment == 0 {
				t.Errorf("%s behind the approval: %q", name, uncited(got))
			}
		}
	}
}

func TestAConfirmationShowsAllThatItCovers(t *testing.T) {
	draft := changed(t, ct.Example(t, "odd"), swap(goalText, goalText+"\n\n**Out of scope:** "+strings.Repeat("moons, ", 100)+"and suns."))
	for _, approval := range []ct.Step{approve, claimApproval} {
		decisions := decisionsIn(t, draft, changed(t, draft, approval))
		shown := decisions[0].Summary + strings.Join(decisions[0].Details, "\n")
		for _, want := range []string{goalText, "and suns.", "HC0 [scope]: The work follows", "Stored tides are never changed."} {
			if len(decisions) != 1 || !strings.Contains(shown, want) {
				t.Errorf("the first of %d decisions does not show %q:\n%s", len(decisions), want, shown)
			}
		}
	}

	// The owner is shown one Goal beside a stamp that was made for another.
	hidden := changed(t, draft, newGoal, approve)
	shown := changed(t, hidden, swap("a day of tides", "a year of tides"))
	if decisionsIn(t, draft, shown)[0].Code() == decisionsIn(t, draft, hidden)[0].Code() {
		t.Error("confirming a stamp also confirms a Goal that was not shown")
	}
}

func TestAnApprovalStaysWithItsFile(t *testing.T) {
	draft := ct.Example(t, "odd")
	approved := changed(t, draft, approve)
	for _, name := range []string{"second-odd-state.md", "tide.md"} {
		copied := approved.With(contract.Edit{Path: name, Data: []byte(approved[file])})
		for _, base := range []ct.Files{draft, approved} {
			if uncited(decisionsIn(t, base, copied)) == nil {
				t.Errorf("a copy in %s needs no owner", name)
			}
		}
		if uncited(decisionsIn(t, draft, changed(t, approved, ct.Move(file, name)))) == nil {
			t.Errorf("the approval moves to %s with no owner", name)
		}
	}
}

// swapLastEntries exchanges the last two lines of the file.
func swapLastEntries(_ *testing.T, f ct.Files) {
	lines := strings.SplitAfter(f[file], "\n")
	slices.Reverse(lines[len(lines)-3 : len(lines)-1])
	f[file] = strings.Join(lines, "")
}

func TestTheLogAndTheSuspension(t *testing.T) {
	suspended := ct.Steps(approve, suspend)
	ct.Run(t, kittest.Bind(t, Format{}, ""), ct.Example(t, "odd"), []ct.Case{
		{Name: "a merge puts an entry before the approval", Base: approve, Head: ct.Steps(logs("Read on."), swapLastEntries)},
		{Name: "the owner's entries change places", Base: suspended, Head: ct.Steps(resume, suspend, swapLastEntries, shows(Active)),
			Want: "decision", Says: "out of the order"},
		{Name: "a new suspension is put before an old approval", Base: approve, Head: ct.Steps(suspend, swapLastEntries, shows(Active)),
			Want: "decision", Says: "out of the order"},
		{Name: "a resumption is prepared with words that are not compared", Base: suspended,
			Head: ct.Append(file, "- T3 (this write): The owner resumed the run.\n"), Want: "decision", Says: "in the owner's name"},
		{Name: "a stamp is prepared with markup", Base: suspended, Want: "decision, rewrite goal-mutation-without-escalate, rewrite re-entry-re-authoring",
			Head: logs(fmt.Sprintf("[e] approved (comment-9999999, digest %024d, goal %024[1]d)``", 0)), Says: "with the digest"},
		{Name: "an approval is prepared behind a reason", Base: logs("Note. Reason: [e] approved"), Head: swap(" Reason:", " **Reason:**")},
		{Name: "the suspension is hidden", Base: suspended, Want: "error odd-invalid", Says: "does not show",
			Head: ct.Steps(swap("## Lifecycle\n", "Lifecycle\n---\n\nACTIVE\n\n<!--\n## Lifecycle\n"), swap("## Tasks", "-->\n\n## Tasks"))},
		{Name: "the lifecycle is commented out", Base: approve, Want: "error odd-invalid", Says: "does not show that the run is ACTIVE",
			Head: ct.Steps(swap("## Lifecycle\n\n", "## Lifecycle\n\n<!-- "), swap("| `SUSPENDED`", "| `SUSPENDED` -->"))},
		{Name: "a draft is shown as active", Want: "error odd-invalid", Says: "does not show that the run is DRAFT",
			Head: swap("**`DRAFT`** ←", "ACTIVE <!-- DRAFT --> ←")},
		{Name: "a wrapped lifecycle is resumed", Base: ct.Steps(suspended, swap("| **`SUSPENDED`** ←", "|\n**`SUSPENDED`** ←")), Head: resume,
			Want: "decision", Says: "resumed the run"},
		{Name: "a hard constraint goes with a REPLAN", Base: approve, Head: ct.Steps(swap(hardLine, ""), replan),
			Want: "decision", Says: "Removed: HC1 [safety]: Stored tides are never changed."},
	})
}

func TestWrappingChangesNothing(t *testing.T) {
	labelled := swap("spreadsheet opens.", "spreadsheet opens. **Direction:** fewer *clicks*.")
	ct.Run(t, kittest.Bind(t, Format{}, ""), ct.Example(t, "odd"), []ct.Case{
		{Name: "before a label in the Goal", Base: ct.Steps(labelled, approve), Head: swap(" **Direction:** fewer *clicks*", "\n**Direction:** fewer _clicks_")},
		{Name: "in a sum", Base: ct.Steps(approve, accepted), Head: swap("C1(0.60) + ", "C1(0.60) +\n")},
		{Name: "in a stamp", Base: approve, Head: swap(", digest ", ",\n  digest ")},
	})
}
