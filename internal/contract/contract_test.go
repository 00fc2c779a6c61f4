package contract_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/schema"
)

func TestAppend(t *testing.T) {
	for old, want := range map[string]string{"": "x\ny\n", "a": "a\n\nx\ny\n", "a\n\n": "a\n\nx\ny\n", "a\r\n": "a\r\n\r\nx\r\ny\r\n"} {
		if got := contract.Append("f", []byte(old), "x", "y").Data; string(got) != want {
			t.Errorf("%q becomes %q, want %q", old, got, want)
		}
	}
}

func TestACodeCoversTheDecisionAndNothingElse(t *testing.T) {
	codes := map[string]bool{}
	for _, d := range []contract.Decision{{}, {Document: "a"}, {Key: "a"}, {Old: "a"}, {New: "a"}, {Old: "a b"}, {Old: "a", New: "b"}} {
		moved := d
		moved.File, moved.Line, moved.Summary = "elsewhere", 7, "in other words"
		if code := d.Code(); len(code) != 24 || codes[code] || moved.Code() != code {
			t.Errorf("%+v has the code %s", d, code)
		}
		codes[d.Code()] = true
	}
}

func TestSift(t *testing.T) {
	rule := contract.Rule{ID: "r", Severity: contract.Error}
	got, err := rule.ProblemsIn("f", fmt.Errorf("reading: %w", schema.Faults{{Message: "100% wrong"}}))
	want := contract.Problems{{Rule: "r", Severity: contract.Error, File: "f", Line: 1, Message: "100% wrong"}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
	if got, err := rule.ProblemsIn("f", io.EOF); got != nil || !errors.Is(err, io.EOF) {
		t.Errorf("another error gives %v, %v", got, err)
	}
}

func TestChangedWordsLeadALongRewording(t *testing.T) {
	const text = "Read the view of the state before you start any work, since its skips are final and bind every agent."
	for after, want := range map[string]string{
		strings.Replace(text, "final", "advice", 1): `Write "are advice and" in place of "are final and". `,
		text + " Mostly.": `Write "every agent. Mostly." in place of "every agent.". `,
		"Do whatever seems best to you at the time, and never mind what any file may have to say.": "",
		text: "",
	} {
		if got := contract.ChangedWords(text, after); got != want {
			t.Errorf("for %q, got %q, want %q", after, got, want)
		}
	}
}
