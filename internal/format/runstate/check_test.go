package runstate

import (
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
	ct "github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format/kit/kittest"
)

const (
	failedID, doneID, nextID = "RUN-2026-11-02-almanac-01", "RUN-2026-11-02-almanac-02", "RUN-2026-11-02-almanac-03"

	failedState = "runs/" + failedID + "/run-state.md"
	doneState   = "runs/" + doneID + "/run-state.md"
	resultFile  = "runs/" + doneID + "/result.md"
	reviewFile  = "reviews/almanac.md"
	keptFile    = "reviews/retained/" + doneID + "/result.md"
	setFolder   = "reviews/retained/almanac/"
)

func example(t testing.TB) (contract.Formats, ct.Files) {
	files := ct.Example(t, "runs")
	return kittest.Bind(t, Format{}, files[config.Path]), files
}

func storeOf(t *testing.T, files ct.Files) Store {
	settings, err := config.Parse([]byte(files[config.Path]))
	if err != nil {
		t.Fatal(err)
	}
	store, err := Format{}.Load(t.Context(), files, settings.SettingsOf(Name))
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func TestSuite(t *testing.T) {
	kittest.RunSuite(t, Format{}, ct.Suite{
		Example: ct.Example(t, "runs"),
		Break:   ct.Replace(failedState, "run-status: failed", "run-status: tired"),
		Remove:  ct.Move(failedState, ""),
		Exact:   []string{resultFile, reviewFile, keptFile},
	})
}

// repin takes a step, and then makes every digest fit again.
func repin(step ct.Step) ct.Step {
	return func(t *testing.T, f ct.Files) {
		before := f.With()
		step(t, f)
		for _, pinned := range []string{resultFile, setFolder + "a.md", reviewFile} {
			for name, text := range f {
				f[name] = strings.ReplaceAll(text, digest([]byte(before[pinned])), digest([]byte(f[pinned])))
			}
		}
	}
}

func TestCheck(t *testing.T) {
	c, files := example(t)
	rerun := func(t *testing.T, f ct.Files) {
		st := storeOf(t, f)
		old, _, _ := st.Open(t.Context(), doneState)
		s, edit, err := st.Start(t.Context(), "Almanac", "", "2026-11-02", old.Source)
		if err != nil || s.ID != nextID {
			t.Fatal(s, err)
		}
		result := strings.ReplaceAll(f[resultFile], doneID, nextID)
		f["runs/"+nextID+"/result.md"], f[edit.Path] = result, string(edit.Data)
		f["runs/"+nextID+"/candidate.md"] = strings.NewReplacer(doneID, nextID, old.Result.SHA256, digest([]byte(result))).Replace(f[reviewFile])
		edits, err := st.Publish(t.Context(), s, Publication{Uncommitted: func(string) bool { return false }})
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range edits {
			if f[e.Path] = string(e.Data); e.Remove {
				delete(f, e.Path)
			}
		}
	}
	const unchecked, replaced = "notice run-not-checked, ", "notice run-superseded"
	var (
		ignored  = ct.Steps(ct.Move(doneState, ""), ct.Move(resultFile, ""))
		revived  = ct.Steps(ct.Replace(failedState, "run-status: failed", "run-status: running"), ct.Replace(failedState, "failure: The", "failure: null # "))
		manifest = ct.Steps(ct.Append(setFolder+"a.md", "a"), ct.Append(setFolder+manifestName, "members:\n  a.md:\n    sha256: "+digest([]byte("a"))+"\n"))
	)
	ct.Run(t, c, files, []ct.Case{
		{Name: "nothing"},
		{Name: "a new run supersedes the old", Head: rerun, Want: unchecked + replaced},
		{Name: "and stays so", Base: rerun, Want: replaced},

		{Name: "a wrong shape", Head: ct.Replace(failedState, "run-status: failed", "run-status: paused"), Want: "error run-invalid, rewrite run-finished", Says: `run-state.md:6: the status is "paused"`},
		{Name: "bad YAML", Head: ct.Replace(failedState, "system: Almanac", "system: a: b"), Want: "error run-invalid, rewrite run-finished", Says: "run-state.md:5: invalid YAML"},
		{Name: "an edited result", Head: ct.Append(resultFile, "More."), Want: "error run-pin, notice run-not-checked"},
		{Name: "an edited review", Head: ct.Append(reviewFile, "More."), Want: "error run-pin"},
		{Name: "a review with other line ends", Head: ct.Replace(reviewFile, "\n", "\r\n"), Want: "error run-pin", Says: "only in its line ends"},
		{Name: "a state with other line ends", Head: ct.Replace(doneState, "\n", "\r\n"), Want: "notice run-not-checked"},
		{Name: "an old fault", Head: ct.Unrelated, Base: ct.Append(reviewFile, "More."), Want: "warning run-pin"},

		{Name: "a review and its digest", Head: repin(ct.Append(reviewFile, "More.")), Want: unchecked + "rewrite run-repinned"},
		{Name: "a result and every digest", Head: repin(ct.Steps(ct.Append(resultFile, "More."), ct.Append(keptFile, "More."))), Want: unchecked + "rewrite run-repinned"},
		{Name: "revived", Head: revived, Want: unchecked + "rewrite run-finished", Says: "never resumed"},
		{Name: "another reason", Head: ct.Replace(failedState, "a page", "a line"), Want: unchecked + "rewrite run-finished"},
		{Name: "removed", Head: ct.Move(failedState, ""), Want: "rewrite run-finished"},
		{Name: "another source under the id", Base: revived, Head: ct.Replace(failedState, `revision: "2026"`, `revision: "2027"`), Want: unchecked + "rewrite run-id-reused"},

		{Name: "no state: the retained result is edited", Base: ignored, Head: ct.Append(keptFile, "More."), Want: "error run-pin, rewrite run-repinned"},
		{Name: "no state: the review is edited", Base: ignored, Head: ct.Append(reviewFile, "More."), Want: "warning run-review-edited"},
		{Name: "no state: another revision", Base: ignored, Head: ct.Replace(reviewFile, `"2026"`, `"2027"`), Want: "rewrite run-id-reused"},
		{Name: "no state: the review is removed", Base: ignored, Head: ct.Move(reviewFile, ""), Want: "rewrite run-repinned"},
		{Name: "no state: the review is moved", Base: ignored, Head: ct.Move(reviewFile, "reviews/reviews/almanac.md")},
		{Name: "no state: the review is cut loose", Base: ignored, Head: ct.Replace(reviewFile, "generated-by", "by"), Want: "rewrite run-repinned"},

		{Name: "a manifest", Head: manifest},
		{Name: "a member is edited", Base: manifest, Head: ct.Append(setFolder+"a.md", "b"), Want: "error run-pin"},
		{Name: "a member and its digest", Base: manifest, Head: repin(ct.Append(setFolder+"a.md", "b")), Want: "rewrite run-repinned"},
		{Name: "a member outside", Head: ct.Steps(manifest, ct.Replace(setFolder+manifestName, "a.md", "../a.md")), Want: "error run-invalid"},
		{Name: "a set is archived", Base: manifest, Head: ct.Steps(ct.Move(setFolder+"a.md", "reviews/retained-archive/x/a.md"), ct.Move(setFolder+manifestName, "reviews/retained-archive/x/"+manifestName))},
	})
}

func TestLater(t *testing.T) {
	for id, want := range map[string]bool{failedID: false, doneID: false, nextID: true, "RUN-2026-11-02-a-01": true, "RUN-2026-11-01-z-09": false} {
		if later(id, doneID) != want {
			t.Errorf("later(%s) is not %v", id, want)
		}
	}
}

// Whatever a state, a review and a manifest hold, there is a verdict, and a change to another file is not to blame.
func FuzzFiles(f *testing.F) {
	_, files := example(f)
	f.Add(files[doneState], files[reviewFile], "members: {a: {sha256: 0}}")
	f.Add("---\na: &a [*a]\n---", "---\n---", "members: *x")
	f.Fuzz(func(t *testing.T, state, review, manifest string) {
		c, _ := example(t)
		head := files.With(contract.Edit{Path: doneState, Data: []byte(state)}, contract.Edit{Path: reviewFile, Data: []byte(review)}, contract.Edit{Path: setFolder + manifestName, Data: []byte(manifest)})
		if _, err := c.Check(t.Context(), ct.Change(files, head)); err != nil {
			t.Fatal(err)
		}
		report, err := c.Check(t.Context(), ct.Change(head, head.With(contract.Edit{Path: "unrelated.txt"})))
		if found, words := ct.Findings(report); err != nil || report.Decisions != nil || strings.Contains(found, "error") {
			t.Errorf("%v, %s:\n%s", err, found, words)
		}
	})
}
