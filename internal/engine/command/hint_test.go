package command_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
)

func TestNearMissesGetAHint(t *testing.T) {
	for _, form := range []string{
		"`%`", "- %", "1. %", "# %", "**%**", "“%”", "@stateward %", "\u200e%", "please %", "OK, %", "```\n%\n```", "    %",
		"The <template> is fine.\n%", "<img src=\"a.png\">\n%", "> they said\n%", "Looks good.\n\n`%`",
		"On PR 12 the agent wrote:\n```\nx\n```\n%", "Op 2 nov 2026 om 10:00 schreef Kim:\n%",
		"/ skip F4 fine", "\\skip F4 fine", "/skipF4 fine", "@stateward skip F4 fine", "- /skpi F4 fine",
	} {
		body := strings.ReplaceAll(form, "%", "/skip F4 fine")
		s := plain.Parse(body)
		if s.Mistake == nil || !slices.Equal(s.Mistake.Try, []string{"/skip F4 fine"}) || s.Calls != nil || s.Needs != contract.Owners {
			t.Errorf("%q gives %+v", body, s)
		}
	}
	if s := plain.Parse("/unskip F1\n- /skip F4 fine"); len(s.Calls) != 1 || s.PassedOver != "/skip F4 fine" {
		t.Errorf("a near miss beside a command gives %+v", s)
	}
}

func TestQuotedMailInAnyLanguage(t *testing.T) {
	for _, opening := range []string{
		"Fra: Dev <dev@example.com>\nSendt: mandag",
		"De\u00a0: Dev <dev@example.com>\nEnvoyé\u00a0: lundi",
		"**Van:** Dev\n**Verzonden:** maandag\n**Onderwerp:** Re: [acme/shop] Tests (PR #4)",
		"发件人：Dev <dev@example.com>\n发送时间：星期一",
		"Le 2 nov. 2026 à 10:00, Dev <dev@example.com> a\nécrit :",
		"Op 2 nov 2026 schreef Dev ***@***.***>:",
	} {
		if s := plain.Parse("No, keep it.\n\n" + opening + "\n\n/skip F4 too much work"); s.Needs != "" {
			t.Errorf("%q gives %s", opening, describe(s))
		}
	}
	for _, prose := range []string{"Risk: low\nCost: high", "Decisions from 2 Nov 2026:"} {
		if s := plain.Parse(prose + "\n/skip F4 no"); len(s.Calls) != 1 {
			t.Errorf("%q gives %s", prose, describe(s))
		}
	}
}

func TestHelpText(t *testing.T) {
	first, folded, _ := strings.Cut(plain.HelpText([]contract.Description{{Name: "readiness"}}), "<details")
	if !strings.Contains(first, "/skip") || strings.Contains(first, "/theme") || !strings.Contains(folded, "/theme") {
		t.Errorf("the help starts with:\n%s\nand folds:\n%s", first, folded)
	}
	if help := plain.HelpText(nil); strings.Contains(help, "/skip") || !strings.Contains(help, "no state file") {
		t.Errorf("without a format, the help is:\n%s", help)
	}
}
