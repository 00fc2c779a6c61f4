package textfile

import (
	"slices"
	"strings"
	"testing"
)

func TestRender(t *testing.T) {
	got, err := Render("Title\n-----\n\n* a _b_\n  `c`\n\n<del>\n\n## Gone\n\n[d][e]\n\n[e]: /f\n")
	want := []Block{
		{Level: 2, Visible: "Title", Text: "Title"},
		{IsItem: true, Visible: "a b c", Text: "a b `c`"},
		{Level: 2, Visible: "Gone", Text: "<del> Gone"},
		{Visible: "d", Text: `<del> <a href="/f">d</a>`},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestRenderRefusesWhatHasNoEnd(t *testing.T) {
	for name, source := range map[string]string{
		"a footnote that refers to itself": "a[^b]\n\n[^b]: c[^b][^b]\n",
		"deep nesting":                     strings.Repeat("<div>", 10_000),
	} {
		if _, err := Render(source); err == nil {
			t.Errorf("%s is rendered", name)
		}
	}
}
