package output_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/output"
)

// crowded returns a result with n problems and n decisions of each kind, which all quote a text.
func crowded(n int, text string) *check.Result {
	r := &check.Result{Documents: []contract.Document{{Name: text, Progress: "Half way.", Changes: slices.Repeat([]string{text}, n)}}}
	for i := range n {
		d := contract.Decision{Key: fmt.Sprint(i), Summary: text}
		r.Decisions = append(r.Decisions, check.Decision{Decision: d, Doubt: text}, check.Decision{Decision: d, Proof: "confirmed"})
		for _, severity := range []contract.Severity{contract.Error, contract.Notice} {
			r.Problems = append(r.Problems, contract.Problem{Rule: "r", Severity: severity, File: "a.json", Line: 1, Message: text})
		}
	}
	return r
}

func TestSummaryOfACrowdedResult(t *testing.T) {
	const limit = 32 << 10
	var (
		gfm  = goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
		code = regexp.MustCompile(`[0-9a-f]{24}`)
	)
	for name, r := range map[string]*check.Result{
		"short":   crowded(200, "a"),
		"markup":  crowded(1000, "</details><img>\n```\n<!--"),
		"swollen": crowded(3, strings.Repeat("\x01", 2000)),
	} {
		summary := output.Summary(r, output.Page{Limit: limit, Pull: true})
		var b strings.Builder
		if err := gfm.Convert([]byte(summary), &b); err != nil || len(summary) > limit {
			t.Errorf("%s: %d bytes, %v", name, len(summary), err)
		}
		for tag, want := range map[string]int{"<details>": 2, "</details>": 2, "<pre>": 1, "<img>": 0, "<!--": 0} {
			if got := strings.Count(b.String(), tag); got != want {
				t.Errorf("%s: %s occurs %d times, want %d", name, tag, got, want)
			}
		}
		list, line, _ := strings.Cut(summary, "\n/confirm")
		listed := code.FindAllString(list, -1)
		if confirmed := code.FindAllString(line, -1); len(listed) == 0 || !slices.Equal(listed, confirmed) {
			t.Errorf("%s: %d decisions are listed and %d confirmed", name, len(listed), len(confirmed))
		}
		if want := fmt.Sprintf("- and %d more\n\nAn owner", len(r.Awaiting())-len(listed)); !strings.Contains(list, want) {
			t.Errorf("%s: the summary lacks %q", name, want)
		}
	}
}

func TestSummaryWithoutAPullRequest(t *testing.T) {
	summary := output.Summary(crowded(1, "a"), output.Page{Limit: 32 << 10, FileURL: func(path string) string { return "/blob/" + path }})
	if strings.Contains(summary, "/confirm") || !strings.Contains(summary, "[a.json:1](/blob/a.json#L1)") {
		t.Errorf("want a link and nothing to paste:\n%s", summary)
	}
}

func TestFence(t *testing.T) {
	for text, want := range map[string]string{"a `b`": "```text\na `b`\n```\n", "````\n<!--": "`````text\n````\n<! --\n`````\n"} {
		if got := output.Fence(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestCut(t *testing.T) {
	for limit, want := range map[int]string{-1: "", 2: "", 3: "é\n", 4: "é\n", 5: "é\nb\n"} {
		if got, cut := output.Cut("é\nb\n", limit); got != want || cut != (limit < 5) {
			t.Errorf("at %d: got %q, %t", limit, got, cut)
		}
	}
}
