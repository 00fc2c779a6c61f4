package command_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/internal/format/readiness"
)

var (
	formats  = kit.Bind(readiness.Format{}, config.Config{}.SettingsOf)
	plain    = command.NewLanguage(formats, false)
	prefixed = command.NewLanguage(formats, true)
	declared = append(formats.Commands(), command.Confirm, command.Reject, command.Help)
)

const code = "0123456789abcdef01234567"

// describe writes a script's calls on a line each, with the arguments by name.
func describe(s command.Script) string {
	if s.Mistake != nil {
		return "mistake: " + s.Mistake.Cause
	}
	var lines []string
	for _, call := range s.Calls {
		words := []string{call.Name}
		for _, name := range slices.Sorted(maps.Keys(call.Args)) {
			words = append(words, name+"="+strings.Join(call.Args[name], "|"))
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, "\n")
}

func TestArguments(t *testing.T) {
	const skip = "skip findings=F12 reason=not needed"
	for body, want := range map[string]string{
		"/skip F12 not needed":                   skip,
		"/Skip F12 not needed":                   skip,
		"/SKIP: F12 not needed  ":                skip,
		"/skip F12: not needed":                  skip,
		"/skip F12, not needed":                  skip,
		"/skip F12,not needed":                   skip,
		"/skip F12 - not needed":                 skip,
		"/skip F12 - 2 weeks":                    "skip findings=F12 reason=2 weeks",
		"/defer F12 to next year":                "defer findings=F12 reason=to next year",
		"/skip F12 — not needed":                 skip,
		"/skip F12 “not needed”":                 skip,
		"/skip `F12` not needed":                 skip,
		"/skip **F12**: not needed":              skip,
		"/skip\u00a0F12\u00a0not\u00a0needed":    skip,
		"\u200b/skip\tF12   not needed":          skip,
		"/stateward skip F12 not needed":         skip,
		"/Stateward /skip F12 not needed":        skip,
		"/skip f-012 it’s “fine” here":           "skip findings=f-012 reason=it’s “fine” here",
		"/skip F12 `make` is enough":             "skip findings=F12 reason=`make` is enough",
		"/skip F12, S3 is out of scope":          "skip findings=F12 reason=S3 is out of scope",
		"/skip F12, and good riddance":           "skip findings=F12 reason=and good riddance",
		"/skip F3,F5 later":                      "skip findings=F3|F5 reason=later",
		"/skip F3, F5 later":                     "skip findings=F3|F5 reason=later",
		"/skip F3, F5, not needed":               "skip findings=F3|F5 reason=not needed",
		"/skip F3, F5, and F7 later":             "skip findings=F3|F5|F7 reason=later",
		"/skip F3: F5 covers it":                 "skip findings=F3 reason=F5 covers it",
		"/defer web:F12,api:T7 later":            "defer findings=web:F12|api:T7 reason=later",
		"/unskip F12.":                           "unskip findings=F12",
		"/unskip F3 F5":                          "unskip findings=F3|F5",
		"/undefer F3 and F5":                     "undefer findings=F3|F5",
		"/block F7 no runners":                   "block findings=F7 reason=no runners",
		"/note F7 ask first":                     "note findings=F7 text=ask first",
		"/pref lint.tool ruff we know it":        "pref key=lint.tool reason=we know it value=ruff",
		"/pref set lint.tool: ruff, fast":        "pref key=lint.tool reason=fast value=ruff",
		"/pref k “two words”: why":               "pref key=k reason=why value=two words",
		"/pref k ‘it’s ours’ why":                "pref key=k reason=why value=it’s ours",
		"/pref Unset web:k no matter":            "pref unset key=web:k reason=no matter",
		"/pref unset, k no matter":               "pref unset key=k reason=no matter",
		"/set-status F3 F5 in_progress":          "set-status findings=F3|F5 status=in_progress",
		"/set-status F7, blocked no CI":          "set-status findings=F7 reason=no CI status=blocked",
		"/theme T2 pr_open —pr #4 --branch=b":    "theme branch=b pr=#4 status=pr_open theme=T2",
		`/theme T2 pr_open --branch "b", --pr 4`: "theme branch=b pr=4 status=pr_open theme=T2",
		"/stateward":                             "help",
		"/stateward status":                      "status",
		"/stateward status F1 F2":                "status findings=F1|F2",
		"/stateward drift please":                "drift",
		`/set-status F7 done --clear-debt --commit abcdef1 --commit abcdef2 --note "a b"`: "set-status clear-debt=true commit=abcdef1|abcdef2 findings=F7 note=a b status=done",
	} {
		if got := describe(plain.Parse(body)); got != want {
			t.Errorf("%q\n got %s\nwant %s", body, got, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for _, tt := range []struct {
		body, cause string
		try         []string // nil if any suggestion that parses will do
	}{
		{"/skip", "needs FINDINGS", []string{"/skip FINDINGS REASON"}},
		{"/skip twelve no", `which "twelve" is not`, []string{"/skip FINDINGS twelve no"}},
		{"/skip #4 no", `which "#4" is not`, []string{"/skip F4 no"}},
		{"/skip F3,#4 no", `"#4" in the list`, []string{"/skip F3,F4 no"}},
		{"/skip 4 2 weeks", "unclear whether 2", []string{"/skip 4,2 weeks", "/skip 4: 2 weeks"}},
		{"/skip F7-F3 no", "backwards", []string{"/skip F3-F7 no"}},
		{"/skip 1-99999999999999999999 no", "spans more", []string{"/skip FINDINGS no"}},
		{"/skip F4 REASON", "your own words in its place", []string{}},
		{"/reject F4 REASON", "your own words in its place", []string{}},
		{"/skip F2 – F5 no", "F5 ends a range", []string{"/skip F2-F5 no", "/skip F2: F5 no"}},
		{"/defer F1, F3 to F5 later", "F5 ends a range", []string{"/defer F1, F3-F5 later", "/defer F1, F3: F5 later"}},
		{"/defer 3 - 5 later", "5 ends a range", []string{"/defer 3-5 later", "/defer 3: 5 later"}},
		{"/skip T1 through T3 no", "T3 ends a range", []string{"/skip T1,T2,T3 no", "/skip T1: T3 no"}},
		{"/set-status F3.. F5 queued", "F5 ends a range", []string{"/set-status F3-F5 queued"}},
		{"/reject F3 - F10", "F10 ends a range", []string{"/reject F3-F10", "/reject F3: F10"}},
		{"/confirm", "status comment", []string{}},
		{"/confirm all", "status comment", []string{}},
		{"/skip F4 <reason>", "placeholder", nil},
		{"/unskip F4 [reason]", "placeholder", nil},
		{"/pref KEY VALUE why", "placeholder", nil},
		{"/theme T2 pr_open --branch BRANCH --pr 4", "placeholder", nil},
		{`/set-status F7 partial --debt "what=WHAT,count=1"`, "placeholder", nil},
		{"/pref Use ruff for linting", "Which key", []string{"/pref KEY VALUE Use ruff for linting"}},
		{"/stateward drift /skip F4 no", "cannot use", []string{"/stateward drift"}},
		{"/skip F12", "needs its reason", []string{"/skip F12 REASON"}},
		{"/skip F12\nnot needed", "on the same line", []string{"/skip F12 REASON"}},
		{"/skip F3,G5 no", `"G5" in the list`, []string{"/skip F3 no"}},
		{"/skip F3, 5 no", "unclear whether 5", []string{"/skip F3,5 no", "/skip F3: 5 no"}},
		{"/skip F3 F5 F7 no", "unclear whether F5", []string{"/skip F3,F5,F7 no", "/skip F3: F5 F7 no"}},
		{"/skip F3 and F5 no", "unclear whether F5", []string{"/skip F3,F5 no", "/skip F3: and F5 no"}},
		{"/skpi F12 no", `did you mean "skip"?`, []string{"/skip F12 no"}},
		{"/skpi F12", `did you mean "skip"?`, []string{"/skip F12 REASON"}},
		{"/statewrad skpi F12", "did you mean /stateward?", []string{"/skip F12 REASON"}},
		{"/stateward stauts", `did you mean "status"?`, []string{"/stateward status"}},
		{"/stateward dance", `no command "dance"`, []string{"/stateward help"}},
		{`/pref k 'say "a" twice'`, "needs its reason", []string{`/pref k 'say "a" twice' REASON`}},
		{`/pref k "open why`, "never closed", nil},
		{"/theme T2 merged --force", "no option --force", nil},
		{"/theme T2 pr_open --pr many", `which "many" is not`, nil},
		{"/set-status F7 done --clear-debt=false", "takes no value", nil},
		{"/set-status F7 done --note --clear-debt", "--note needs a value", nil},
		{"/confirm " + code[1:], "needs the code", nil},
		{"/confirm " + code + " " + code[1:], "cannot use", nil},
		{"/unskip F1\n/skip F2", "needs its reason", []string{"/skip F2 REASON"}},
	} {
		s := plain.Parse(tt.body)
		if s.Mistake == nil || !strings.Contains(s.Mistake.Cause, tt.cause) || s.Calls != nil {
			t.Errorf("%q gives %s, want only a mistake with %q", tt.body, describe(s), tt.cause)
			continue
		}
		if tt.try != nil && !slices.Equal(s.Mistake.Try, tt.try) {
			t.Errorf("%q offers %q, want %q", tt.body, s.Mistake.Try, tt.try)
		}
		checkScript(t, plain, s)
	}
}

func TestLinesForOthersGetSilence(t *testing.T) {
	for _, body := range []string{
		"", "/", "//", "/usr/bin/env is missing", "/skip/this/path F12", "/stateward/config.yml",
		"/lgtm", "/retest", "/approve", "/eject", "/rejected", "I reject that idea", "Confirm that it works", "It is gone. /usr/bin has none", "/ship it", "/lock", "/assign @someone", "/help", "/status", "/perf run", "You can /skip F12 later",
		"/ship 4", "/ship v1.2", "- /override ci/unit", "`/lgtm`", "@otherbot /skip tests", "@stateward note that this is slow",
		"You could post:\n\n`/skip F4 fine`", "Options:\n- /skip F4 fine\n- /defer F4 later", "`/skip F4` is what I would use",
		"It said this.\n```\n/skip F4 fine\n```", "> /skip F4 fine", "<details>\n/skip F4 fine\n</details>",
	} {
		if s := plain.Parse(body); !cmp.Equal(s, command.Script{}) {
			t.Errorf("%q gives %+v", body, s)
		}
	}
}

func TestNeeds(t *testing.T) {
	for body, want := range map[string]contract.Role{
		"/stateward help":                contract.Writers,
		"/stateward dance":               contract.Writers,
		"/skpi F12 no":                   contract.Owners,
		"/stateward drift\n/skip F12 no": contract.Owners,
		"/skip F12 no\n/stateward drift": contract.Owners,
	} {
		if got := plain.Parse(body).Needs; got != want {
			t.Errorf("%q needs %q, want %q", body, got, want)
		}
	}
}

func TestRequirePrefix(t *testing.T) {
	for _, body := range []string{"/skip F12 no", "/skpi F12 no", "/confirm " + code} {
		if s := prefixed.Parse(body); s.Needs != "" {
			t.Errorf("%q gives %s, want silence", body, describe(s))
		}
	}
	s := prefixed.Parse("/stateward skpi F12")
	if want := []string{"/stateward skip F12 REASON"}; s.Mistake == nil || !slices.Equal(s.Mistake.Try, want) {
		t.Errorf("mistake = %+v, want an offer of %q", s.Mistake, want)
	}
	const lines = "/unskip F1\n/pref unset k why\n/stateward drift"
	if got, want := prefixed.Localize(lines), "/stateward unskip F1\n/stateward pref unset k why\n/stateward drift"; got != want {
		t.Errorf("Localize = %q, want %q", got, want)
	}
	if got := plain.Localize(lines); got != lines {
		t.Errorf("without the setting, Localize = %q", got)
	}
}

func TestBuiltInCalls(t *testing.T) {
	var codes []string
	for i := range 2000 {
		codes = append(codes, fmt.Sprintf("%024x", i))
	}
	s := plain.Parse("/confirm " + strings.Join(codes[1:], " ") + "\n/unskip F1\n/stateward help\n/Confirm `" + strings.ToUpper(code) + "`, " + codes[0] + ".")
	if diff := cmp.Diff(append(codes[1:], code, codes[0]), s.Codes()); diff != "" {
		t.Error(diff)
	}
	if calls := s.FormatCalls(); !s.WantsHelp() || len(calls) != 1 || calls[0].Name != "unskip" {
		t.Errorf("WantsHelp = %t, ContractCalls = %v", s.WantsHelp(), calls)
	}
}

func TestEveryExampleParses(t *testing.T) {
	for _, c := range declared {
		for _, l := range []command.Language{plain, prefixed} {
			sample := l.Localize(c.Sample())
			if s := l.Parse(sample); len(s.Calls) != 1 || s.Calls[0].Name != c.Name || s.Needs != c.Who {
				t.Errorf("%q gives %s", sample, describe(s))
			}
			if !strings.Contains(l.Table(), "`"+sample+"`") {
				t.Errorf("the table lacks %q", sample)
			}
		}
	}
}
