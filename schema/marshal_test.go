package schema_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/schema"
)

type row struct {
	ID   string `json:"id"`
	Size *int   `json:"size"`
}

type sheet struct {
	Text string   `json:"text"`
	Tags []string `json:"tags"`
	Rows []row    `json:"rows"`
}

func TestMarshalLayoutAndEscapes(t *testing.T) {
	const literal = "<>&/\u007f\u2028\u2029é😀"
	v := sheet{Text: literal + "\"\\\b\f\n\r\t\x00\x1f", Rows: []row{{"a", new(1<<53 - 1)}, {"b", nil}}}
	want := `{
  "text": "` + literal + `\"\\\b\f\n\r\t\u0000\u001f",
  "tags": [],
  "rows": [
    {
      "id": "a",
      "size": 9007199254740991
    },
    {
      "id": "b",
      "size": null
    }
  ]
}
`
	for _, like := range []*schema.Document{nil, parse(t, "{}"), parse(t, "[]"), parse(t, want)} {
		got, err := schema.Marshal(v, like)
		if diff := cmp.Diff(want, string(got)); diff != "" || err != nil {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func TestMarshalKeepsKeyOrder(t *testing.T) {
	like := parse(t, `{"rows": [{"id": "gone", "size": 1}, {"size": 2, "id": "kept"}], "dropped": 0, "text": ""}`)
	got, err := schema.Marshal(sheet{Rows: []row{{ID: "kept"}, {ID: "new"}}}, like)
	const want = `{"rows":[{"size":null,"id":"kept"},{"id":"new","size":null}],"text":"","tags":[]}`
	if compact := strings.Join(strings.Fields(string(got)), ""); compact != want || err != nil {
		t.Errorf("got %s, %v\nwant %s", compact, err, want)
	}
}

func TestMarshalRefusesBadUTF8(t *testing.T) {
	if data, err := schema.Marshal("\xff", nil); err == nil || data != nil {
		t.Errorf("got %q, %v", data, err)
	}
}
