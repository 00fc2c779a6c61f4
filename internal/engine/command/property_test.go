package command_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/command"
)

// checkScript checks what holds for any script: it has calls or a mistake
// just if it is meant for us, and all that a mistake offers parses, or lacks only what a placeholder stands for.
func checkScript(t rapid.TB, l command.Language, s command.Script) {
	t.Helper()
	if (s.Needs != "") != (len(s.Calls) > 0 || s.Mistake != nil) {
		t.Errorf("inconsistent script %+v", s)
	}
	if s.Mistake == nil {
		return
	}
	onlyWriterKnows := s.LacksCode || strings.Contains(s.Mistake.Cause, "only a placeholder")
	if len(s.Calls) > 0 || len(s.Mistake.Try) == 0 && !onlyWriterKnows {
		t.Errorf("mistake %q has calls %v and offers %q", s.Mistake.Cause, s.Calls, s.Mistake.Try)
	}
	for _, offer := range s.Mistake.Try {
		again := l.Parse(offer)
		needsFillingIn := again.Mistake != nil && strings.Contains(again.Mistake.Cause, "only a placeholder")
		if len(again.Calls) != strings.Count(offer, "\n")+1 && !needsFillingIn {
			t.Errorf("the offer %q gives %q", offer, describe(again))
		}
	}
}

// typedLine draws a line of the words and marks that commands are made of.
func typedLine(t *rapid.T) string {
	starts := []string{
		"/skip F1", "/unskip F1", "/skpi F1", "/note", "/pref k", "/pref unset", "/set-status F1 done", "/theme T1 merged",
		"/skip 4", "/stateward", "/statewrd skip", "/stateward status", "/confirm " + code,
	}
	words := []string{
		" F2", " web:T3", ",", ":", ".", " and", " why", " 5", " -", " —", ` "a b"`, ` 'say "a" b'`, " “", "”", " `c`", ` "d:"`,
		" --note", " --clear-debt", " --pr 4", " skip", " " + code, " F3-F7", " cosmetic", " #4", " to", " except", " /reject",
	}
	return rapid.SampledFrom(starts).Draw(t, "start") + strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 5).Draw(t, "words"), "")
}

func TestOffersParse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := typedLine(t)
		checkScript(t, plain, plain.Parse(line))
		checkScript(t, prefixed, prefixed.Parse(prefixed.Localize(line)))
	})
}

func TestSpeltCallsParseBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, call := range plain.Parse(typedLine(t)).Calls {
			c := declared[slices.IndexFunc(declared, func(c contract.Command) bool { return c.Name == call.Name })]
			if diff := cmp.Diff([]contract.Call{call}, plain.Parse(c.Spell(call)).Calls); diff != "" {
				t.Errorf("%q:\n%s", c.Spell(call), diff)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, c := range declared {
		f.Add(c.Sample())
	}
	f.Add("> quoted\r\n\r\n/Skpi F3 F5 “why” <!-- x -->\r\n-- \r\nKim")
	f.Add("/pref k '\xff")
	f.Fuzz(func(t *testing.T, body string) { checkScript(t, plain, plain.Parse(body)) })
}
