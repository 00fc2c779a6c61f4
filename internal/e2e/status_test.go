package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

// proposeRealStart opens a pull request with the first 23 log entries of a real run: the new state,
// and the owner's first answers. It returns the pull request and its state. It needs the corpus.
func proposeRealStart(t *testing.T) (*world, *githubsim.Thread, *state.State) {
	t.Helper()
	const name, entries = "digital-assistant-server-agentic-readiness-state.json", 23
	var run state.State
	if err := json.Unmarshal([]byte(readCorpus(t, "readiness/assistant-server/"+name)), &run); err != nil {
		t.Fatal(err)
	}
	w := newWorld(t)
	w.remove("docs")
	report := run.SourceReports[0].Path
	w.Write(report, standIn(t, &run, w.Repo.Head("main")))
	w.Push("Audit the server")
	w.Git("switch", "--quiet", "--create", "work")
	w.Stateward("init", "--report", report, "--date", run.Log[0].Date)
	s, err := state.Parse([]byte(w.Read("docs/agentic-readiness/" + name)))
	if err != nil {
		t.Fatal(err)
	}

	// The log cuts a long reason. The final state has the whole of it, unless it was changed later.
	whole := func(logged, final string) string {
		if strings.HasPrefix(final, strings.TrimSuffix(logged, "...")) {
			return final
		}
		return logged
	}
	for _, entry := range run.Log[1:entries] {
		e, stamp := state.ParseEvent(entry.Event), state.Stamp{By: state.Owner, Date: entry.Date, Phase: entry.Phase}
		id := e.Subject.ID
		switch {
		case e.Subject.Kind == state.AboutPreference:
			value, reason, _ := strings.Cut(strings.TrimPrefix(e.Text, "set to "), ": ")
			err = s.SetPreference(stamp, id, value, whole(reason, run.Preference(id).Reason))
		case state.Status(e.To) == state.Skipped:
			err = s.Skip(stamp, id, whole(e.Text, string(run.Item(id).Reason)))
		default:
			err = s.Defer(stamp, id, whole(e.Text, string(run.Item(id).Reason)))
		}
		if got := s.Log[len(s.Log)-1]; err != nil || got != entry {
			t.Fatalf("replaying %q logged %q: %v", entry.Event, got.Event, err)
		}
	}
	data, err := s.Encode()
	if err != nil {
		t.Fatal(err)
	}
	w.Write("docs/agentic-readiness/"+name, string(data))
	w.Stateward("render")
	return w, w.Propose("main", "Record the owner's answers"), s
}

func TestRealStartTakesOneLine(t *testing.T) {
	w, pull, s := proposeRealStart(t)
	result := w.Check(pull)
	wantFail(t, result, "decision-unproven")

	line := confirmLine(t, result.Summary)
	before, after, _ := strings.Cut(result.Summary, line)
	if len(line) >= 60 || len(before) > 150 {
		t.Errorf("the line to post has %d characters, and comes after:\n%s", len(line), before)
	}
	list := strings.Split(after, "\n---\n")[1]
	var handles []string
	for _, entry := range s.Log[1:] {
		handles = append(handles, state.ParseEvent(entry.Event).Subject.ID)
	}
	for _, rejected := range s.NotQueued {
		handles = append(handles, rejected.Finding)
	}
	for _, handle := range handles {
		if it := s.Item(handle); it != nil {
			wantText(t, list, it.Statement[:40])
		}
		if number, isFinding := strings.CutPrefix(handle, "F-"); isFinding {
			handle = "F" + strings.TrimLeft(number, "0")
		}
		if n := strings.Count(list, "\n`"+handle+"` **"); n != 1 {
			t.Errorf("%s has %d entries", handle, n)
		}
	}
	if n := strings.Count(list, "` **"); n != 24 || strings.Contains(list, "earlier step") || strings.Contains(list, "Also:") {
		t.Errorf("want 24 entries that say one thing each, and got %d", n)
	}
	if errors := strings.Count(result.Log, "::error"); errors != 1 || result.Outputs["errors"] != "34" {
		t.Errorf("the log has %d errors, and the outputs are %v", errors, result.Outputs)
	}

	pull.Comment(testenv.Owner, line)
	wantPass(t, w.Check(pull))
}

func TestQuestionsAndFinishedWork(t *testing.T) {
	w := newWorld(t)
	w.configure("require-prefix: true\n")
	w.Switch("work", "main")
	w.Stateward("set-status", "F2", "in_progress")
	w.Stateward("set-status", "F2", "done", "--verification-command", "make lint", "--verification-result", "no findings")
	w.Stateward("set-status", "F5", "in_progress")
	w.Stateward("set-status", "F5", "blocked", "--reason", "which vault do we use?")
	pull := w.Propose("main", "Some work")

	result := w.Check(pull)
	wantPass(t, result)
	s := w.stateOn("work")
	wantText(t, result.Summary, "1 question waits", "which vault do we use?", s.Item("F-005").Statement, "`/stateward unblock F-005 ANSWER`",
		"Newly finished", s.Item("F-002").Statement, "make lint", "no findings", "done-without-work")

	w.Write("Makefile", "lint:\n\truff check\n")
	w.Push("Do the work")
	w.say(pull, testenv.Owner, "/stateward unblock F-005 the one in the cloud")
	result = w.Check(pull)
	wantPass(t, result)
	wantText(t, result.Summary, "Newly finished", "make lint")
	if strings.Contains(result.Summary, "for an owner") || result.Outputs["warnings"] != "0" {
		t.Errorf("something still waits, or is warned of:\n%s", result.Summary)
	}
}

// ownCodes returns the code of each decision in a list of several.
func ownCodes(markdown string) []string {
	_, fold, _ := strings.Cut(markdown, "Confirm only some")
	return regexp.MustCompile(`[0-9a-f]{24}`).FindAllString(fold, -1)
}
