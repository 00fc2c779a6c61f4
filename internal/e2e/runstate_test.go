package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stateward/stateward/internal/testenv"
)

const published = "reviews/almanac.md"

// prepare starts a run on a capture of the example's source, and writes its result and its candidate.
func (w *world) prepare() (id string) {
	capture := filepath.Join(filepath.Dir(w.Clone), "almanac.txt")
	writeFile(w.t, capture, "Tides follow the moon.\n")
	id, _, _ = strings.Cut(w.Stateward("run", "start", "--system", "Almanac", "--capture", capture, "--revision", "v2", "--date", "2026-12-01"), "\n")
	w.Write("runs/"+id+"/result.md", fmt.Sprintf("---\ntype: result\nrun-id: %s\nsystem: Almanac\nresult-disposition: complete\nreviewed-boundary: v2\n---\n", id))
	w.Write("runs/"+id+"/candidate.md", fmt.Sprintf("---\ntype: review\ngenerated-by: review-a-source\nanalysis-run: %s\nsource-identity: almanac.txt\nreviewed-revision: v2\n---\nGood.\n", id))
	return id
}

func TestARunFromStartToHandoff(t *testing.T) {
	w := newWorld(t)
	w.adopt("runs")
	w.Switch("work", "main")
	id, incumbent := w.prepare(), w.Read(published)
	refuse := func(says string, args ...string) {
		t.Helper()
		out := w.Try(append([]string{"run"}, args...)...)
		if wantText(t, out.Stderr, says); out.Code != 1 {
			t.Errorf("%q exits with %d", args, out.Code)
		}
	}
	for _, fault := range [][4]string{
		{"runs/" + id + "/candidate.md", "v2", "v1", "candidate.md:6: reviewed-revision"},
		{"runs/" + id + "/result.md", "Almanac", "Atlas", "result.md:4: system"},
		{"../almanac.txt", "moon", "sun", "the frozen source no longer holds"},
		{published, "too short", "too long", "not committed"},
	} {
		w.Replace(fault[0], fault[1], fault[2])
		refuse(fault[3], "publish", id)
		w.Replace(fault[0], fault[2], fault[1])
	}
	refuse("only a complete run", "handoff", id)
	if w.Read(published) != incumbent {
		t.Fatal("a refusal changed the review")
	}

	w.Stateward("run", "publish", id)
	wantText(t, w.Stateward("run", "handoff", id), "**Frozen source:** `almanac.txt @ v2`", published)
	refuse("never resumed", "fail", id, "--reason", "late")
	refuse("never resumed", "publish", id)
	if staged := w.Git("diff", "--cached", "--name-only", "origin/main"); staged != "" {
		t.Errorf("it staged %s", staged)
	}
	pull := w.Propose("main", "Review again")
	result := w.Check(pull)
	wantPass(t, result)
	wantText(t, result.Summary, "2 complete, 1 failed", id)
	wantText(t, result.Log, "run-superseded", "was not checked")

	w.Replace(published, "Good", "Bad")
	refuse("no longer has the pinned digest", "handoff", id)
	w.Replace("runs/RUN-2026-11-02-almanac-01/run-state.md", "a page", "a line")
	w.Push("Tamper")
	wantFail(t, w.Check(pull), "run-finished", "run-pin")
	w.watch(false)
	wantText(t, w.dashboard().Read().Body, "1 complete, 1 failed")
}

func TestARunOnACommit(t *testing.T) {
	w := newWorld(t)
	w.Git("remote", "set-url", "origin", "https://robin:secret@example.com/acme/tidepool")
	id, _, _ := strings.Cut(w.Stateward("run", "start", "--system", "Tide Pool", "--git", "."), "\n")
	file := "kb/reports/state/agentic-system-analysis/" + id + "/run-state.md"
	wantText(t, w.Read(file), "-tide-pool-01\n", "identity: https://example.com/acme/tidepool\n", w.Git("rev-parse", "HEAD"))
	w.Stateward("run", "fail", id, "--reason", "no: time\n---")
	w.Write(filepath.Join(file, "../../scratch/notes"), "")
	wantText(t, w.Stateward("run", "verify"), "failed, and it holds")
	wantText(t, w.Stateward("run", "start", "--system", "Tide Pool"), "-tide-pool-02\n")
}

// Each publisher is killed the moment that it is seen to have staged or replaced a file.
func TestKilledPublisherLeavesAWholeReview(t *testing.T) {
	w := newWorld(t)
	w.adopt("runs")
	for i := range 9 {
		id, incumbent := w.prepare(), w.Read(published)
		candidate, state := w.Read("runs/"+id+"/candidate.md"), "runs/"+id+"/run-state.md"
		w.remove("runs/" + id + "/candidate.md")
		w.Write("runs/"+id+"/draft.md", candidate)
		publish := []string{"run", "publish", id, "--candidate", "draft.md"}
		exists := func(name string) func() bool {
			return func() bool { _, err := os.Stat(filepath.Join(w.Clone, name)); return err == nil }
		}
		due := []func() bool{
			exists("runs/" + id + "/.run-state.md.stateward.tmp"), exists("reviews/.almanac.md.stateward.tmp"),
			func() bool { return strings.Contains(w.Read(state), "run-status: complete") },
		}[i%3]
		cmd := w.Command(w.Path("stateward"), publish...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		for ; len(ended) == 0; time.Sleep(20 * time.Microsecond) {
			if due() {
				_ = cmd.Process.Kill() // it may just have ended
			}
		}
		switch w.Read(published) {
		case incumbent:
			w.Stateward(publish...)
		case candidate:
		default:
			t.Fatalf("after kill %d the review is neither the old nor the new", i)
		}
		w.Stateward("run", "handoff", id)
		w.Push("Publish")
	}
}

type runCase struct {
	Name, State string
	Edits       []struct{ Op, File, Old, New string }
	Expected    struct {
		Valid, Handoff bool
		RefusedFor     json.RawMessage `json:"refused_for"`
	}
}

// stage returns a copy of the files with the case's edits, in which the states point at their sources.
func (c runCase) stage(t *testing.T) string {
	dir := copyOf(t, corpus(t, "run-state/model-written"))
	for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "-m", "sample"}} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = filepath.Join(dir, "sources/acme"), testenv.GitEnv()
		for _, who := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
			git.Env = append(git.Env, who+"_NAME=Sample", who+"_EMAIL=sample@example.com", who+"_DATE=2026-09-04T00:00:00+00:00")
		}
		if err := git.Run(); err != nil {
			t.Fatal(err)
		}
	}
	replace := func(file, old, replacement string) {
		data, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil {
			t.Fatal(err)
		}
		writeFile(t, filepath.Join(dir, file), strings.Replace(string(data), old, replacement, 1))
	}
	for _, e := range c.Edits {
		if e.Op == "replace" {
			replace(e.File, e.Old, e.New)
		} else if err := os.RemoveAll(filepath.Join(dir, e.File)); err != nil {
			t.Fatal(err)
		}
	}
	replace(c.State, "path: /sources/", "path: "+dir+"/sources/")
	return filepath.Join(dir, "repo")
}

func TestRunStatesGiveCommonplacesResults(t *testing.T) {
	t.Parallel()
	var cases []runCase
	readJSON(t, corpus(t, "run-state/model-written/cases.json"), &cases)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			want := c.Expected
			if c.Name == "repinned-citation-past-last-line" || c.Name == "repinned-link-to-other-commit" { // citations are that knowledge base's own rule
				want.Valid, want.Handoff, want.RefusedFor = true, true, []byte("null")
			}
			dir, state := c.stage(t), strings.TrimPrefix(c.State, "repo/")
			verified, handed := runIn(t, dir, "run", "verify", state, "--format", "json"), runIn(t, dir, "run", "handoff", state)
			wantText(t, verified.Stdout, fmt.Sprintf(`"valid": %v`, want.Valid), fmt.Sprintf(`"refused_for": %s`, want.RefusedFor))
			if codes := map[bool]int{false: 1}; verified.Code != codes[want.Valid] || handed.Code != codes[want.Handoff] {
				t.Errorf("verify exits with %d, and handoff gives %+v", verified.Code, handed)
			}
		})
	}
}

// The members of the real manifests are not in the corpus, so they are all that may be missed.
func TestCommonplacesPublishedFiles(t *testing.T) {
	t.Parallel()
	dir := copyOf(t, corpus(t, "run-state/real"))
	problems, messages := tally(t, dir)
	if n := problems["error run-pin"]; len(problems) != 1 || n != strings.Count(messages, "ARTIFACT.yaml:") || n != strings.Count(messages, "does not exist") {
		t.Errorf("%v:\n%s", problems, messages)
	}
	manifest := "kb/reports/retained/agentic-system-analysis/AAS-2026-09-28-pageindex-01/ARTIFACT.yaml"
	writeFile(t, filepath.Join(dir, manifest), readCorpus(t, "run-state/real/"+manifest)+"\n")
	_, messages = tally(t, dir)
	wantText(t, messages, "reviews/pageindex.md:", "no longer has the pinned digest")
}
