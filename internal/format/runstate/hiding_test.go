package runstate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
	ct "github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format/kit/kittest"
)

var withoutState = ct.Steps(ct.Move(doneState, ""), ct.Move(resultFile, ""))

func copyFile(from, to string) ct.Step {
	return func(_ *testing.T, f ct.Files) { f[to] = f[from] }
}

// laterRuns adds more failed runs and reviews than a proposal's check reads.
func laterRuns(_ *testing.T, f ct.Files) {
	for n := range maxUntouchedInProposal + 1 {
		id := fmt.Sprintf("RUN-2026-12-01-other-%02d", n+1)
		f["runs/"+id+"/"+stateName] = strings.ReplaceAll(f[failedState], failedID, id)
		f[fmt.Sprintf("reviews/other-%d.md", n)] = "Not a run's review."
	}
}

func TestNothingHidesAChange(t *testing.T) {
	formats, files := example(t)
	const unchecked = "notice run-not-checked"
	const archived = "reviews/retained-archive/" + doneID + "/result.md"
	var (
		onlyRetained = ct.Steps(withoutState, ct.Move(reviewFile, ""))
		second       = ct.Steps(ct.Append("reviews/memory/a.md", "a"),
			ct.Replace(doneState, "memory-review-required: false", "memory-review-required: true"),
			ct.Replace(doneState, "legacy-review: null", "legacy-review: {path: reviews/memory/a.md, sha256: "+digest([]byte("a"))+"}"))
		keptBySlug = ct.Steps(withoutState, ct.Move(keptFile, setFolder+"result.md"), ct.Replace(reviewFile, keptFile, setFolder+"result.md"))
	)
	ct.Run(t, formats, files, []ct.Case{
		{
			Name: "a formatter",
			Base: ct.Append(failedState, "\n* one *two*\n  three\n"),
			Head: ct.Steps(ct.Replace(failedState, "* one *two*\n  three", "- one _two_ three"), ct.Replace(failedState, `"2026"`, `'2026'`)),
			Want: unchecked,
		},
		{
			Name: "a line break that changes a value",
			Base: ct.Replace(failedState, "failure: The", "failure: >-\n  Not ours\n  # The"),
			Head: ct.Replace(failedState, "\n  # The", "\n# The"),
			Want: unchecked + ", rewrite run-finished",
		},
		{
			Name: "a line break that hides the body",
			Base: ct.Append(failedState, "\nSee <!-- this\n\nand that -->\n"),
			Head: ct.Replace(failedState, "See <!--", "See\n\n<!--"),
			Want: unchecked + ", rewrite run-finished",
		},
		{
			Name: "a repair that revives",
			Base: ct.Replace(failedState, "system: Almanac", "system: Almanac\nextra: 1"),
			Head: ct.Steps(ct.Replace(failedState, "\nextra: 1", ""), ct.Replace(failedState, "a page", "a line")),
			Want: unchecked + ", rewrite run-finished",
		},
		{Name: "a look-alike", Head: ct.Append("reviews/Almanac.md", "All is well."), Want: "rewrite run-repinned", Says: "only in case"},
		{Name: "a look-alike folder", Head: copyFile(failedState, "Runs/"+doneID+"/"+stateName), Want: "rewrite run-repinned"},
		{
			Name: "another source's review", Base: withoutState,
			Head: ct.Steps(ct.Replace(reviewFile, doneID, nextID), copyFile(keptFile, strings.Replace(keptFile, doneID, nextID, 1)),
				ct.Replace(reviewFile, "source-identity: ", "source-identity: other #")),
			Want: "rewrite run-repinned", Says: "another source",
		},
		{
			Name: "a review is edited as its state goes", Head: ct.Steps(withoutState, ct.Append(reviewFile, "More.")),
			Want: "rewrite run-finished, warning run-review-edited",
		},
		{Name: "a retained file is archived", Base: onlyRetained, Head: ct.Move(keptFile, archived)},
		{
			Name: "a copy does not excuse an edit", Base: onlyRetained,
			Head: ct.Steps(copyFile(keptFile, archived), ct.Append(keptFile, "More.")), Want: "rewrite run-repinned",
		},
		{
			Name: "a retained file moves to another run", Base: onlyRetained,
			Head: ct.Move(keptFile, strings.Replace(keptFile, doneID, nextID, 1)), Want: "rewrite run-repinned",
		},
		{Name: "an old run's second review", Base: ct.Steps(second, laterRuns), Head: ct.Append("reviews/memory/a.md", "b"), Want: "error run-pin, " + unchecked},
		{Name: "an old review's result", Base: ct.Steps(keptBySlug, laterRuns), Head: ct.Append(setFolder+"result.md", "b"), Want: "error run-pin"},
	})
}

func check(t *testing.T, formats contract.Formats, change contract.Change) contract.Report {
	t.Helper()
	report, err := formats.Check(t.Context(), change)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestARewriteNamesAllThatItsCodeCovers(t *testing.T) {
	formats, base := example(t)
	head := base.With()
	ct.Steps(ct.Replace(failedState, `revision: "2026"`, `revision: "2027"`), ct.Replace(failedState, "a page", "a line"),
		ct.Append(failedState, "The owner agreed.\n"))(t, head)
	decisions := check(t, formats, ct.Change(base, head)).Decisions
	if len(decisions) != 1 || len(decisions[0].Details) != 5 {
		t.Fatalf("got %+v, want one decision with five changed lines", decisions)
	}
	for _, want := range []string{"2026", "2027", "a page", "a line", "The owner agreed."} {
		if !strings.Contains(strings.Join(decisions[0].Details, "\n"), want) {
			t.Errorf("%q is not in %q", want, decisions[0].Details)
		}
	}
}

func TestExcludedFilesAreNoRuns(t *testing.T) {
	_, base := example(t)
	formats := kittest.Bind(t, Format{}, base[config.Path]+"exclude: [runs/"+failedID+"]\n")
	head := base.With(contract.Edit{Path: failedState, Data: []byte("Notes.")})
	if found, words := ct.Findings(check(t, formats, ct.Change(base, head))); found != "" {
		t.Errorf("got %s:\n%s", found, words)
	}
	guarded, err := formats.Guarded(t.Context(), base, contract.Paths{"README.md", "Reviews/a.md", reviewFile, keptFile, "runs", failedState, doneState})
	if want := (contract.Paths{"Reviews/a.md", reviewFile, keptFile, "runs", doneState}); err != nil || !slices.Equal(guarded, want) {
		t.Errorf("got %v and %v, want %v", guarded, err, want)
	}
}

// linkMark starts the content of a file that [withLinks] shows as a symbolic link.
const linkMark = "-> "

type withLinks struct{ ct.Files }

func (w withLinks) List(ctx context.Context, dir contract.Entry) ([]contract.Entry, error) {
	entries, err := w.Files.List(ctx, dir)
	for i, entry := range entries {
		if strings.HasPrefix(w.Files[entry.Path], linkMark) {
			entries[i].Kind = contract.Symlink
		}
	}
	return entries, err
}

func (w withLinks) Read(_ context.Context, file contract.Entry) ([]byte, error) {
	return []byte(strings.TrimPrefix(w.Files[file.Path], linkMark)), nil
}

// behindLink moves a file or folder into the folder "real", and leaves a symbolic link to it.
func behindLink(name string) ct.Step {
	return func(_ *testing.T, f ct.Files) {
		for file, content := range f.With() {
			if isAtOrAbove(name, file) {
				delete(f, file)
				f["real/"+file] = content
			}
		}
		f[name] = linkMark + strings.Repeat("../", strings.Count(name, "/")) + "real/" + name
	}
}

func TestSymbolicLinksHideNothing(t *testing.T) {
	formats, files := example(t)
	edit := ct.Replace("real/"+failedState, "a page", "a line")
	deepCopy := copyFile(keptFile, "reviews/old/retained/"+doneID+"/result.md")
	retarget := ct.Steps(copyFile("real/"+failedState, "other/"+failedID+"/"+stateName), ct.Replace("runs", "real/runs", "other"))
	for _, tt := range []ct.Case{
		{Name: "a run's folder", Head: behindLink("runs/" + failedID), Says: "a symbolic link"},
		{Name: "a review", Head: behindLink(reviewFile), Says: "a symbolic link"},
		{Name: "the retained files", Head: behindLink("reviews/retained"), Says: "a symbolic link"},
		{Name: "a folder above them", Base: deepCopy, Head: behindLink("reviews/old"), Says: "a symbolic link"},
		{Name: "an ordinary page", Base: ct.Append("reviews/index.md", "Hello."), Head: behindLink("reviews/index.md")},
		{Name: "all states, unchanged", Head: behindLink("runs")},
		{Name: "all states, with an edit", Head: ct.Steps(behindLink("runs"), edit), Says: "Edit the finished run"},
		{Name: "a later edit", Base: behindLink("runs"), Head: edit, Says: "Edit the finished run"},
		{Name: "another target", Base: behindLink("runs"), Head: retarget, Says: "Remove the finished run " + doneID},
	} {
		base := files.With()
		ct.Steps(tt.Base)(t, base)
		head := base.With()
		tt.Head(t, head)
		change := ct.Change(base, head)
		change.Touched, _ = change.Paths(t.Context()) // files in memory can always be read
		change.Base, change.Head = withLinks{base}, withLinks{head}
		decisions := check(t, formats, change).Decisions
		if tt.Says == "" && len(decisions) == 0 {
			continue
		}
		if tt.Says == "" || len(decisions) != 1 || !strings.Contains(decisions[0].Summary, tt.Says) {
			t.Errorf("%s: got %+v, want %q", tt.Name, decisions, tt.Says)
		}
	}
}
