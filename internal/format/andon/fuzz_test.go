package andon

import (
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
	ct "github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/format/kit/kittest"
)

// Whatever a record and the log hold, there is a verdict, and a change to another file is not to blame.
func FuzzLedger(f *testing.F) {
	example := ct.Example(f, "andon")
	f.Add(example[redRecord], example[logFile])
	f.Add("---\ntype: evidence\ntags: [strategy:e, tier:1]\n---\n- Wire: a → b\n- Verdict: red\n", "## Pass 1 (cycle 1)\nStage: a · Wire: a -> b · Verdict: red\n")
	f.Add("---\n- a\n:\nb:\n  - [\n---", "### Overridden by the owner: x\n### Cycle 99999999999999999999 converged after 1 pass\n```")
	f.Fuzz(func(t *testing.T, record, log string) {
		head := example.With(contract.Edit{Path: redRecord, Data: []byte(record)}, contract.Edit{Path: logFile, Data: []byte(log)})
		if _, err := kittest.Bind(t, Format{}, "").Check(t.Context(), ct.Change(example, head)); err != nil {
			t.Fatal(err)
		}
		report, err := kittest.Bind(t, Format{}, "").Check(t.Context(), ct.Change(head, head.With(contract.Edit{Path: "unrelated.txt"})))
		if found, words := ct.Findings(report); err != nil || report.Decisions != nil || strings.Contains(found, "error") {
			t.Errorf("%v, %s:\n%s", err, found, words)
		}
	})
}

// A value that write-doc is given reads back the same, and adds no key.
func FuzzFields(f *testing.F) {
	for _, seed := range []string{"plain", "true", "007", "None", " a ", "a: b", `"a"`, "'a'", "[[x]]", "a\nverdict: green", "- a", "\u2028", "a\\"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var fields Fields
		text = strings.ToValidUTF8(text, "")
		fields.set("title", text)
		fields.set("list", []string{text})
		back := parseFields(strings.Split(strings.Join(fields.lines(), "\n"), "\n"))
		if len(back) != 2 || back.Text("title") != text || back.list("list")[0] != text {
			t.Errorf("%q reads back as %+v", fields.lines(), back)
		}
	})
}
