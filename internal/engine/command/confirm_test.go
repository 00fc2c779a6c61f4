package command_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format"
)

const confirm = "/confirm " + code

func TestAMistypedNoConfirmsNothing(t *testing.T) {
	for after, meant := range map[string]string{
		"\n/rejet F5":                "/reject F5",
		"\nand /reject F5 too risky": "/reject F5 too risky",
		"\nReject F5":                "/reject F5",
		"\n/ reject F5":              "/reject F5",
		"\n`/reject F5`":             "/reject F5",
		"\n```\n/reject F5\n```":     "/reject F5",
		"\nAlso:\n- /defer F5 later": "/defer F5 later",
		"\n/drop F5":                 "/reject F5",
		"\nI reject store-utc":       "/reject store-utc",
		"\nexcept owners":            "/reject owners",
		"\nAll good, but not F5.":    "/reject F5",
		"\nF5 isn't fine":            "/reject F5",
		"\nF3 is fine and F5 is not": "/reject WHAT",
		"\nKeep T007":                "/reject T007",
		"\nWe still want F5":         "/reject F5",
		" except F5":                 "/reject F5",
		", not lint.tool":            "/reject lint.tool",
		" /reject F5":                "/reject F5",
		" only F3":                   "/reject WHAT",
		" thanks\n/reject F5":        "/reject F5",
	} {
		s := plain.Parse(confirm + after)
		if s.Mistake == nil || s.Codes() != nil || !slices.Equal(s.Mistake.Try, []string{confirm + "\n" + meant}) {
			t.Errorf("%q gives %+v with the mistake %+v", after, s, s.Mistake)
		}
		if literal := plain.Literal().Parse(confirm + after); after[0] == '\n' && len(literal.Codes()) != 1 {
			t.Errorf("read literally, %q gives %s", after, describe(literal))
		}
	}
}

func TestTheWholeCommentIsOfferedWithAConfirmation(t *testing.T) {
	for body, want := range map[string][]string{
		confirm + "\n/reject F3 to F10": {confirm + "\n/reject F3-F10", confirm + "\n/reject F3: F10"},
		"`" + confirm + "`\nexcept F5":  {confirm + "\n/reject F5"},
		"Not F5. " + confirm:            {confirm + "\n/reject F5"},
	} {
		if s := plain.Parse(body); s.Mistake == nil || !slices.Equal(s.Mistake.Try, want) {
			t.Errorf("%q has the mistake %+v", body, s.Mistake)
		}
	}
	s := prefixed.Parse(prefixed.Localize(confirm) + "\n/reject F5")
	if want := prefixed.Localize(confirm + "\n/reject F5"); s.Mistake == nil || !slices.Equal(s.Mistake.Try, []string{want}) {
		t.Errorf("with require-prefix, the mistake is %+v", s.Mistake)
	}
}

func TestProseBesideAConfirmationDoesNoHarm(t *testing.T) {
	for _, after := range []string{
		"No worries, thanks!", "Good call on F5.", "/lgtm", "/reject F5", "\n> To say no, post `/reject F3 REASON`.",
		"\nOn 2 Nov 2026, Kim <kim@example.com> wrote:\n\nTo say no, post /reject F3 REASON.",
	} {
		if s := plain.Parse(confirm + "\n" + after); len(s.Codes()) != 1 {
			t.Errorf("%q gives %s", after, describe(s))
		}
	}
}

func TestAMistypedAnswerGetsAHint(t *testing.T) {
	for body, want := range map[string]string{
		"/rejet F3": "/reject F3", "/rejct store-utc no": "/reject store-utc no", "/Rejected F3": "/reject F3", "Reject F3": "/reject F3",
		"/reject.": "/reject", "/reject!": "/reject", "/reject:F3": "/reject F3", "/skipped F3 no": "/skip F3 no",
		"/confirmCODE": confirm, "confirm CODE": confirm, "Confirmed: CODE": confirm,
		"Looks good. /confirm CODE": confirm, "Looks good /confirm CODE": confirm, "Too risky. /skip F3 no": "/skip F3 no",
	} {
		body = strings.ReplaceAll(body, "CODE", code)
		if s := plain.Parse(body); s.Mistake == nil || !slices.Equal(s.Mistake.Try, []string{want}) {
			t.Errorf("%q gives %s with the mistake %+v", body, describe(s), s.Mistake)
		}
		if s := plain.Parse("> " + body); s.Needs != "" {
			t.Errorf("quoted, %q gives %s", body, describe(s))
		}
	}
}

func TestASpacedRangeOfTasksIsWrittenOut(t *testing.T) {
	all := command.NewLanguage(format.For(config.Config{}), false)
	readings := all.Parse("/skip T008 - T010 no").Calls[0].Readings()
	want := []string{"/skip T008 no\n/skip T009 no\n/skip T010 no", "/skip T008: T010 no"}
	if tasks := readings[len(readings)-1]; tasks.Mistake == nil || !slices.Equal(tasks.Mistake.Try, want) {
		t.Errorf("for %s, the mistake is %+v", tasks.Format, tasks.Mistake)
	}
}
