package command_test

import (
	"fmt"
	"strings"
	"testing"
)

// In each body, the lines about F1 are commands and those about F9 are not.
func TestWhichLinesAreCommands(t *testing.T) {
	for name, body := range map[string]string{
		"prose around":            "I looked.\n/unskip F1\nThanks!",
		"a little indented":       "  /unskip F1",
		"after a list":            "- /unskip F9\n- two\n/unskip F1",
		"above a rule":            "/unskip F1\n---\nmore",
		"indented code":           "    /unskip F9\n\n/unskip F1",
		"fence":                   "```\n/unskip F9\n```\n/unskip F1",
		"fence in a fence":        "````\n```\n/unskip F9\n```\n````\n/unskip F1",
		"unclosed fence":          "/unskip F1\n~~~\n/unskip F9",
		"code span over lines":    "Type `this\n/unskip F9\nline` there.\n/unskip F1",
		"quote":                   "> /unskip F9\n\n/unskip F1",
		"comment":                 "<!--\n/unskip F9\n\n/unskip F9\n-->\n/unskip F1",
		"comment in a paragraph":  "Hm <!--\n/unskip F9\n-->\n/unskip F1",
		"comments on the line":    "/unskip <!-- a --> F1 <!-- b\nc -->\n/unskip F1<!-- d -->",
		"comment appended":        "/unskip F1\n<!-- sent by a tool -->",
		"empty comment":           "Hm <!-->\n/unskip F1",
		"comment opened in HTML":  "<div><!--\n\n/unskip F9\n\n<div>--></div>\n\n/unskip F1",
		"HTML quote":              "<blockquote>\n\n/unskip F9\n\n</blockquote>\n\n/unskip F1",
		"HTML code":               "See <code>\n/unskip F9\n</code> there\n/unskip F1",
		"fold":                    "<details>\n\n/unskip F9\n\n</details>\n\n/unskip F1",
		"tag that GitHub shows":   "No <script> here.\n/unskip F1",
		"attribute":               "An <a title=\"\n/unskip F9\n\">anchor</a>",
		"link's title":            "[a](b '\n/unskip F9\n')",
		"link definition":         "[//]: # (\n/unskip F9\n)",
		"between globs":           "Only *.js here,\n/unskip F1\nand src/* there.",
		"signature":               "/unskip F1\n\n-- \nKim\n/unskip F9",
		"phone signature":         "/unskip F1\n\nSent from my phone",
		"dashes in code":          "```sql\n--\n```\n/unskip F1",
		"reply above a quote":     "/unskip F1\n\nOn 2 Nov 2026, Kim wrote:\n> /unskip F9",
		"reply below a quote":     "On 2 Nov 2026, Kim wrote:\n\n> /unskip F9\n\n/unskip F1",
		"unmarked quote":          "/unskip F1\n\nOn 2 Nov 2026, Kim wrote:\n\n/unskip F9",
		"wrapped attribution":     "/unskip F1\n\nOn 2 Nov 2026, Kim <kim@example.com>\nwrote:\n\n/unskip F9",
		"wrapped in the address":  "/unskip F1\n\nOn 2 Nov 2026, Kim <\nkim@example.com> wrote:\n\n/unskip F9",
		"original message":        "/unskip F1\n\n-----Original Message-----\n/unskip F9",
		"quoted headers":          "/unskip F1\n\nFrom: Kim\nSent: Monday\n\n/unskip F9",
		"underscores and headers": "/unskip F1\n\n________________________________\n/unskip F9",
	} {
		want := strings.TrimSpace(strings.Repeat("unskip findings=F1\n", strings.Count(body, "F1")))
		for _, eol := range []string{"\n", "\r\n", "\r"} {
			if got := describe(plain.Parse(strings.ReplaceAll(body, "\n", eol))); got != want {
				t.Errorf("%s, with %q: got %q, want %q", name, eol, got, want)
			}
		}
	}
}

// longest returns comments of the greatest size, each of which repeats
// something that a careless parser would look at again and again.
func longest() map[string]string {
	bodies := map[string]string{}
	for _, b := range [][2]string{
		{"", "/a <!---->\n"}, {"/set-status F1 done", " --note a"}, {"/unskip F1", ",F1"},
		{"", strings.Repeat(">", 200) + "\n\n"}, {"", strings.Repeat("[a](", 200) + "\n"}, {"a", "<!--"},
	} {
		bodies[fmt.Sprintf("%.30s", b[0]+b[1])] = "/unskip F2\n\n" + b[0] + strings.Repeat(b[1], (64<<10-40)/len(b[1]))
	}
	return bodies
}

func TestLongestComments(t *testing.T) {
	for name, body := range longest() {
		if s := plain.Parse(body); len(s.Calls) == 0 || s.Calls[0].Arg("findings") != "F2" {
			t.Errorf("%q repeated: got %.80s", name, describe(s))
		}
	}
}

func TestConvolutedCommentsAreNotParsed(t *testing.T) {
	for _, unit := range []string{">", "> ", "- ", "1. ", "[a](", "[a](<"} {
		if s := plain.Parse("/unskip F2\n\n" + strings.Repeat(unit, 60<<10/len(unit)) + "a"); s.Needs != "" {
			t.Errorf("%q repeated: got %s", unit, describe(s))
		}
	}
}

func BenchmarkLongestComments(b *testing.B) {
	for name, body := range longest() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				plain.Parse(body)
			}
		})
	}
}
