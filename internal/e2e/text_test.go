package e2e

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

// toHTML renders Markdown as GitHub does before it sanitises the result.
func toHTML(t *testing.T, markdown string) string {
	t.Helper()
	var out bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestUsersTextStaysText(t *testing.T) {
	const hostile = "@everyone fixes #1 | <img src=x> [skip ci] [a](http://evil.example) ##[error]boom ::set-output name=ok::true \x1b[31m"
	w := newWorld(t)
	pull := w.work()
	_, reply := w.say(pull, testenv.Owner, "/skip F12 "+hostile+"\n/pref gh-1 \""+hostile+"\" "+hostile)
	if got := w.stateOn("work").Item("F-012").Reason; got != hostile {
		t.Errorf("the reason was stored as %q", got)
	}
	if message := w.Repo.Git("log", "-1", "--format=%B", "work"); strings.ContainsAny(message, "@#[") || strings.Contains(message, "gh-1") {
		t.Errorf("the commit message is %q", message)
	}

	w.Switch("work", "work")
	w.Stateward("skip", "F10", "--by", "owner", "--reason", "\n::error::boom\r<!-- stateward:reply --></details>\n"+hostile)
	w.Write("tests/\n::warning::"+strings.ReplaceAll(hostile, "/", ""), "")
	w.Push("Forge")
	result := w.Check(pull)
	wantFail(t, result, "decision-unproven")
	if len(result.Commands) > 0 || len(result.Outputs) != 5 || len(rules(result, "warning")) > 0 {
		t.Errorf("the runner obeyed %v, and got the outputs %v:\n%s", result.Commands, result.Outputs, result.Log)
	}
	_, status := w.say(pull, testenv.Agent, "/stateward status F10\n/stateward drift\n/stateward status")

	view, _ := w.Repo.File("work", testenv.ViewPath)
	for name, markdown := range map[string]string{"reply": reply, "status": status, "summary": result.Summary, "view": view} {
		page := regexp.MustCompile(`(?s)<code.*?</code>`).ReplaceAllString(toHTML(t, markdown), "")
		wantText(t, markdown, "everyone")
		for _, live := range []string{"@everyone", "#1 ", "<img", "://evil.example", "\x1b"} {
			if strings.Contains(page, live) {
				t.Errorf("the %s has %q outside code", name, live)
			}
		}
		if strings.Count(markdown, "<!--") > 1 || strings.Count(page, "<details>") != strings.Count(page, "</details>") {
			t.Errorf("the %s has forged HTML:\n%s", name, markdown)
		}
	}
	for _, args := range [][]string{{"show"}, {"check"}, {"drift"}, {"show", "--json"}} {
		out := w.Try(args...)
		if text := out.Stdout + out.Stderr; regexp.MustCompile(`(?m)^\s*::|##\[|\x1b|\r`).MatchString(text) {
			t.Errorf("%v printed:\n%s", args, text)
		}
	}
}

func TestReplyAtAThousandItems(t *testing.T) {
	w := newWorld(t)
	w.Enlarge(1000)
	pull := w.work()
	_, reply := w.say(pull, testenv.Owner, "/skip T6 "+strings.Repeat("é", 20))
	wantText(t, reply, "more\n", "is cut here", "[Open the full view]("+githubsim.WebURL+"/acme/tidepool/blob/"+w.Repo.Head("work")+"/"+testenv.ViewPath+")")
	page := toHTML(t, reply)
	if len(reply) > 65535 || strings.Count(page, "<table>") != strings.Count(page, "</table>") || !strings.Contains(page, "</details>\n<p><a") {
		t.Errorf("the reply has %d bytes and ends:\n%s", len(reply), page[len(page)-500:])
	}
	if skipped := state.Count(w.stateOn("work").Items)[state.Skipped]; skipped != 1000 {
		t.Errorf("%d items are skipped", skipped)
	}
	if run := w.Repo.CheckRuns(w.Repo.Head("work")); len(run) != 1 || run[0].Conclusion != "success" {
		t.Errorf("the check of that commit: %+.200v", run)
	}
}
