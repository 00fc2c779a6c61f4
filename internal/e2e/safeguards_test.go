package e2e

// Each test here stages a case that only one safeguard stops, so that it fails if that safeguard is lost.

import (
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// actionLogin is the account that the Action posts as, and so does any other workflow.
const actionLogin = "github-actions[bot]"

// wantOnlyTheCommandProves has a command carried out on a pull request, and then puts other words of the owner in its place.
// The entry and the reply stay as they were, as if a forger with a workflow had worked both out.
func (w *world) wantOnlyTheCommandProves(pull *githubsim.Thread, command string, otherWords ...string) {
	w.t.Helper()
	original, reply := w.say(pull, testenv.Owner, command)
	restage := func(body string) {
		for _, c := range pull.Comments() {
			c.Delete()
		}
		w.GitHub.SetNextCommentID(original.ID)
		pull.Comment(testenv.Owner, body)
		pull.Comment(actionLogin, reply)
	}
	for _, body := range otherWords {
		w.t.Logf("the owner wrote %q", body)
		restage(body)
		wantFail(w.t, w.Check(pull), "decision-unproven")
	}
	restage(command)
	wantPass(w.t, w.Check(pull))
}

func TestAnAndonEntryNeedsTheCommandThatMakesIt(t *testing.T) {
	w := newWorld(t)
	w.adopt("andon")
	w.Switch("work", "main")
	w.Replace(ledger+"/gaps/store-utc.md", "without a zone", "with no zone")
	w.wantOnlyTheCommandProves(w.Propose("main", "Reword a gap"), "/skip store-utc not for us",
		"/defer store-utc not for us", "/skip parse-rounds-heights not for us", "/skip store-utc for another reason")
}

func TestAnODDEntryNeedsTheCommandThatMakesIt(t *testing.T) {
	w := newWorld(t)
	w.wantOnlyTheCommandProves(w.draft(), "/stateward approve", "I will read it tomorrow.", "/stateward suspend not yet")
}

func TestACommandThatFitsTwoFormats(t *testing.T) {
	w := newWorld(t)
	w.adopt("andon")
	w.Write(ledger+"/gaps/f12.md", w.Read(ledger+"/gaps/store-utc.md"))
	head := w.Push("Name a gap like a finding")
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")

	t.Run("proves nothing", func(t *testing.T) {
		w.Switch("work", "main")
		w.forge(issue.Comment(testenv.Owner, "/skip F10 not for us"), "skip", "F10", "--reason", "not for us")
		pull := w.Propose("main", "Cite a command that fits one format")
		wantPass(t, w.Check(pull))
		w.forge(issue.Comment(testenv.Owner, "/skip f12 not for us"), "skip", "F12", "--reason", "not for us")
		w.Push("Cite a command that may have meant the gap")
		wantFail(t, w.Check(pull), "decision-unproven")
	})
	t.Run("is refused", func(t *testing.T) {
		_, reply := w.say(w.Repo.OpenIssue(testenv.Owner, "More triage"), testenv.Owner, "/skip f12 not for us")
		wantText(t, reply, "outcome=refused", "readiness", "andon")
		if w.Repo.Head("main") != head {
			t.Error("main has moved")
		}
	})
}

func TestNeitherFormatsPartOfACommentCanBeDropped(t *testing.T) {
	w := newWorld(t)
	w.adopt("andon")
	w.Switch("work", "main")
	w.Stateward("set-status", "F2", "in_progress")
	w.Replace(ledger+"/gaps/store-utc.md", "without a zone", "with no zone")
	pull := w.Propose("main", "Work in two formats")
	before := w.Repo.Head("work")
	w.say(pull, testenv.Owner, "/skip F12 not for us\n/defer store-utc after the release")
	wantPass(t, w.Check(pull))

	w.Switch("work", "work")
	whole := w.Repo.Head("work")
	for _, part := range [][]string{{andonLog}, {testenv.StatePath, testenv.ViewPath}} {
		w.Git("reset", "--quiet", "--hard", whole)
		w.Git(append([]string{"checkout", before, "--"}, part...)...)
		w.Push("Drop a part")
		result := w.Check(pull)
		if wantText(t, result.Summary, "decision-lost"); result.Outputs["ok"] != "false" {
			t.Errorf("the check passes without the comment's entry in %s", part[0])
		}
	}
}
