package render_test

import (
	"bytes"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"

	"github.com/stateward/stateward/render"
)

func TestTextAndCode(t *testing.T) {
	for _, tt := range [][3]string{ // the input, Text and Code
		{"", "", ""},
		{" in_progress,\r\n R & D ", "in_progress, R & D", "`in_progress, R & D`"},
		{"ask @kim (see #12)", "ask `@kim` (see `#12`)", "`ask @kim (see #12)`"},
		{"a|b", `a\|b`, `a\|b`},
		{"<!-- x -->", "&lt;!-- x --&gt;", "&lt;!-- x --&gt;"},
		{"1. first", `1\. first`, "`1. first`"},
		{"C #", `C \#`, "`C #`"},
		{"\x1b\u202e\u200b\U000e0041", "U+001BU+202EU+200BU+E0041", "`U+001BU+202EU+200BU+E0041`"},
		{"👩\u200d💻", "👩\u200d💻", "`👩\u200d💻`"},
	} {
		if text, code := render.Text(tt[0]), render.Code(tt[0]); text != tt[1] || code != tt[2] {
			t.Errorf("%q gives %q and %q, want %q and %q", tt[0], text, code, tt[1], tt[2])
		}
	}
}

var (
	markup = rapid.SampledFrom([]string{
		" ", "\n", "\r\n\n", "    ", "a", "é", "1", "1.", "2)", "-", "---", "+", "=", "#", "##", "#12", "GH-3", "@", "@kim", "@a/b", "k@example.com",
		"`", "```", "*", "**", "_", "__", "~~", "|", `\`, "[", "]", "[x]", "[^1]", "(", ")", "!", ":", ".", `"`, "$",
		"<", ">", "<b>", "<!--", "-->", "&", "&amp;", "&#64;", ";", "http://example.com", "www.example.com", "\x00", "\xff",
	})
	anyText = rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.OneOf(markup, markup, markup, rapid.StringN(0, 3, -1)), 1, 8).Draw(t, "pieces"), "")
	})

	// places pairs Markdown around a text, which X stands for, with the HTML that it must give.
	places = [][2]string{
		{"X", "<p>X</p>\n"},
		{"### a X", "<h3>a X</h3>\n"},
		{"- X\n- b", "<ul>\n<li>X</li>\n<li>b</li>\n</ul>\n"},
		{"| X | b |\n| - | - |", "<table>\n<thead>\n<tr>\n<th>X</th>\n<th>b</th>\n</tr>\n</thead>\n</table>\n"},
	}

	codeSpan  = regexp.MustCompile(`<code>([^<]*)</code>`)
	reference = regexp.MustCompile(`(?i)@[a-z0-9]|#[0-9]|gh-[0-9]`)
	unseen    = regexp.MustCompile(`U\+[0-9A-F]{4,5}|[\p{Cc}\p{Cf}]`)
)

func TestAnyTextStaysText(t *testing.T) {
	gfm := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote))
	rapid.Check(t, func(t *rapid.T) {
		s := anyText.Filter(func(s string) bool { return strings.TrimSpace(s) != "" }).Draw(t, "s")
		want := string([]rune(strings.Join(strings.Fields(s), " ")))
		for _, markdown := range []string{render.Text(s), render.Code(s)} {
			if strings.Contains(markdown, "<!--") {
				t.Fatalf("%q could forge a marker", markdown)
			}
			for _, place := range places {
				var page bytes.Buffer
				if err := gfm.Convert([]byte(strings.Replace(place[0], "X", markdown, 1)), &page); err != nil {
					t.Fatal(err)
				}
				before, after, _ := strings.Cut(place[1], "X")
				inner, opens := strings.CutPrefix(page.String(), before)
				inner, closes := strings.CutSuffix(inner, after)
				outsideCode := codeSpan.ReplaceAllString(inner, " ")
				if !opens || !closes || strings.Contains(outsideCode, "<") || reference.MatchString(html.UnescapeString(outsideCode)) {
					t.Fatalf("%q is not inert: %s", markdown, &page)
				}
				if shown := html.UnescapeString(codeSpan.ReplaceAllString(inner, "$1")); !shows(shown, want) {
					t.Fatalf("%q shows %q, want %q", markdown, shown, want)
				}
			}
		}
	})
}

// shows reports whether shown is text, where an invisible character may be spelt out.
func shows(shown, text string) bool {
	pattern := unseen.ReplaceAllLiteralString(regexp.QuoteMeta(text), "(?:"+unseen.String()+")")
	return shown == text || regexp.MustCompile("^"+pattern+"$").MatchString(shown)
}
