package output_test

import (
	"fmt"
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
	const limit = 60000
	gfm := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	for name, r := range map[string]*check.Result{
		"short":   crowded(2000, "a"),
		"markup":  crowded(1000, "</details><img>\n```\n<!--"),
		"swollen": crowded(3, strings.Repeat("\x01", 2000)),
		"endless": crowded(3, strings.Repeat("\x01", 20000)),
	} {
		summary := output.Summary(r, output.Page{Limit: limit, Pull: true})
		var b strings.Builder
		if err := gfm.Convert([]byte(summary), &b); err != nil || len(summary) > limit {
			t.Errorf("%s: %d bytes, %v", name, len(summary), err)
		}
		for tag, want := range map[string]int{"</details>": strings.Count(b.String(), "<details>"), "<pre>": 1, "<img>": 0, "<!--": 0} {
			if got := strings.Count(b.String(), tag); got != want {
				t.Errorf("%s: %s occurs %d times, want %d", name, tag, got, want)
			}
		}
		// The first code is the list's, and any others are those of the decisions that are shown.
		codes := codePattern.FindAllString(summary, -1)
		listed := output.Listed(r.Awaiting())
		if len(listed) == 1 {
			codes = append(codes, listed[0].Code())
		}
		if len(codes) != len(listed)+1 || codes[0] != check.ListCode(codes[1:]) {
			t.Errorf("%s: the line to post does not cover exactly the %d decisions that are listed", name, len(listed))
		}
		if !strings.Contains(summary, "more follows once that is confirmed") {
			t.Errorf("%s: the summary does not say that decisions are left out", name)
		}
		if isCut := strings.Contains(summary, "too long to show whole"); isCut != (name == "endless") {
			t.Errorf("%s: whether a decision is cut: %t", name, isCut)
		}
	}
}

func TestSummaryWithoutAPullRequest(t *testing.T) {
	summary := output.Summary(crowded(1, "a"), output.Page{Limit: 60000, FileURL: func(path string) string { return "/blob/" + path }})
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
