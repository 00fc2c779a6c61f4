package state_test

import (
	"strings"
	"testing"

	"github.com/stateward/stateward/state"
)

func TestTheLogQuotesBriefly(t *testing.T) {
	for reason, want := range map[string]string{
		"\u00a0a\r\n\x1c\u2028b\x1f": "a b",
		strings.Repeat("é", 200):     strings.Repeat("é", 200),
		strings.Repeat("é", 201):     strings.Repeat("é", 197) + "...",
	} {
		s := small(state.Queued)
		must(t, s.Skip(owner, "F-001", reason))
		if got := lastEvent(s); got != "F-001 queued to skipped by owner: "+want {
			t.Errorf("%q is logged as %q", reason, got)
		}
	}
}

func TestAChangeOfToolIsLoggedOnceAfterTheMove(t *testing.T) {
	s := small(state.Queued)
	s.LastFramework = state.Tool{Release: "9.0.0", Revision: "0123456789ab"}
	must(t, s.Skip(owner, "F-001", "why"), s.Unskip(owner, "F-001", ""))
	if want := "Framework moved from v9.0.0 at 0123456789ab to v" + state.Release + "."; len(s.Log) != 4 || s.Log[2].Event != want {
		t.Errorf("log = %v", s.Log)
	}
}

func TestParseEvent(t *testing.T) {
	finding := state.Subject{Kind: state.AboutFinding, ID: "F-1000"}
	preference := state.Subject{Kind: state.AboutPreference, ID: "a.b"}
	for text, want := range map[string]state.Event{
		"F-1000 queued to in_progress by agent":                           {Subject: finding, From: "queued", To: "in_progress", By: state.Agent},
		"F-1000 queued to skipped by owner: a: b":                         {Subject: finding, From: "queued", To: "skipped", By: state.Owner, Text: "a: b"},
		"F-1000 note added by owner: hm":                                  {Subject: finding, By: state.Owner, Text: "hm"},
		"theme T8 pr_open to merged: branch b":                            {Subject: state.Subject{Kind: state.AboutTheme, ID: "T8"}, From: "pr_open", To: "merged"},
		"preference a.b set to x: y":                                      {Subject: preference, By: state.Owner, Text: "set to x: y"},
		"preference a.b changed from x to y: z":                           {Subject: preference, By: state.Owner, Text: "changed from x to y: z"},
		"preference a.b unset: z":                                         {Subject: preference, By: state.Owner, Text: "unset: z"},
		"ref refs/heads/b gone accepted by owner (":                       {By: state.Owner},
		"theme T1 lost verdict 0123456789ab accepted by owner (CI-01): z": {By: state.Owner},

		"F-1000 queued to finished by agent":     {},
		"F-1000 queued to skipped by ownership":  {},
		"see F-1000 queued to skipped by owner":  {},
		"theme T9 pr_open to merged: branch b":   {},
		"Framework moved from v0.3.3 to v0.3.4.": {},
	} {
		if got := state.ParseEvent(text); got != want {
			t.Errorf("%q gives %+v, want %+v", text, got, want)
		}
	}
}
