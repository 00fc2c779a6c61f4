package state_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/state"
)

func sortKeys(t *testing.T, text string) string {
	t.Helper()
	var v any
	must(t, json.Unmarshal([]byte(text), &v))
	data, err := json.MarshalIndent(v, "", "  ")
	must(t, err)
	return string(data) + "\n"
}

func TestLayoutsOfOneState(t *testing.T) {
	standard := example(t)
	digest, err := parse(t, standard).Digest()
	must(t, err)
	for name, text := range map[string]string{
		"standard":         standard,
		"CRLF":             strings.ReplaceAll(standard, "\n", "\r\n"),
		"tabs":             strings.ReplaceAll(standard, "  ", "\t"),
		"sorted keys":      sortKeys(t, standard),
		"no final newline": strings.TrimSpace(standard),
		"14.0 and escapes": strings.NewReplacer(`"count": 14`, `"count": 14.0`, "ruff", `\u0072uff`).Replace(standard),
	} {
		s := parse(t, text)
		if encode(t, s) != text {
			t.Errorf("%s: the bytes changed", name)
		}
		if got, _ := s.Digest(); got != digest || dump(t, s) != standard {
			t.Errorf("%s: read as another state", name)
		}
	}
}

func TestAChangedStateKeepsItsKeyOrder(t *testing.T) {
	change := func(text string) string {
		s := parse(t, text)
		s.Items[1].Notes, s.Items[1].Commits = "new", []string{"abcdef1"}
		return encode(t, s)
	}
	crlf := strings.ReplaceAll(sortKeys(t, example(t)), "\n", "\r\n")
	if diff := cmp.Diff(sortKeys(t, change(example(t))), change(crlf)); diff != "" {
		t.Error(diff)
	}
}

func TestFurtherRules(t *testing.T) {
	for _, tt := range []struct {
		pointer string
		spoil   func(*state.State)
	}{
		{"/themes/7/id", func(s *state.State) { s.Themes[7].ID = "T1" }},
		{"/items/1/finding", func(s *state.State) { s.Items[1].Finding = "F-001" }},
		{"/not_queued/0/finding", func(s *state.State) { s.NotQueued[0].Finding = "F-002" }},
		{"/items/1/reason", func(s *state.State) { s.Items[1].Status = state.Failed }},
		{"/items/1/reason", func(s *state.State) { s.Items[1].Status = state.Blocked }},
		{"/items/0/reason", func(s *state.State) { s.Items[0].Reason = "" }},
		{"/items/0/reason", func(s *state.State) { s.Items[0].Status, s.Items[0].Reason = state.Deferred, "" }},
		{"/items/0/by", func(s *state.State) { s.Items[0].By = state.Agent }},
		{"/items/0/by", func(s *state.State) { s.Items[0].Status, s.Items[0].By = state.Deferred, state.Agent }},
		{"/items/1/debt", func(s *state.State) { s.Items[1].Status, s.Items[1].Debt = state.Done, someDebt }},
		{"/preferences/1/key", func(s *state.State) { s.Preferences = append(s.Preferences, s.Preferences[0]) }},
		{"/source_reports/1/path", func(s *state.State) { s.SourceReports = append(s.SourceReports, s.SourceReports[0]) }},
		{"/source_reports/0/path", func(s *state.State) { s.SourceReports[0].Path = `\audit.json` }},
	} {
		s := small(state.Skipped)
		must(t, s.SetPreference(owner, "k", "v", "r"))
		tt.spoil(s)
		_, err := s.Encode()
		fault := onlyFault(t, err)
		key := tt.pointer[strings.LastIndex(tt.pointer, "/")+1:]
		if line := strings.Split(dump(t, s), "\n")[fault.Line-1]; fault.Pointer != tt.pointer || !strings.Contains(line, `"`+key+`":`) {
			t.Errorf("got %+v on %q, want a fault at %s", fault, line, tt.pointer)
		}
	}
}

func TestIrregularitiesThatAreValid(t *testing.T) {
	s := small(state.Done) // with no verification
	s.Items[1].Status, s.Items[1].Theme, s.Items[1].Date = state.Partial, "T8", "2026-13-45"
	s.Items[1].Commits = []string{strings.Repeat("a", 40)}
	s.Themes[0].Status, s.SourceReports[0].Path, s.Log = state.Merged, "../audit.json", nil
	if _, err := s.Encode(); err != nil {
		t.Error(err)
	}
}

func TestLimitsCountCodePoints(t *testing.T) {
	for _, tt := range []struct {
		limit int
		set   func(*state.State, string)
	}{
		{255, func(s *state.State, v string) { s.Repo.DefaultBranch = v }},
		{1000, func(s *state.State, v string) { s.SourceReports[0].Path = v }},
		{80, func(s *state.State, v string) { s.Themes[0].Title = v }},
		{600, func(s *state.State, v string) { s.Items[0].Statement = v }},
		{500, func(s *state.State, v string) { s.Items[0].Reason = state.Optional(v) }},
		{2000, func(s *state.State, v string) { s.Items[0].Notes = v }},
		{200, func(s *state.State, v string) { s.Items[0].Debt = []state.Debt{{What: v}} }},
		{40, func(s *state.State, v string) { s.Log[0].Phase = v }},
		{500, func(s *state.State, v string) { s.Log[0].Event = v }},
	} {
		s := small(state.Queued)
		tt.set(s, strings.Repeat("😀", tt.limit))
		encode(t, s)
		tt.set(s, strings.Repeat("a", tt.limit+1))
		_, err := s.Encode()
		if fault := onlyFault(t, err); !strings.HasSuffix(fault.Message, fmt.Sprint("shorten it to ", tt.limit)) {
			t.Errorf("over %d: %v", tt.limit, fault)
		}
	}
}

func TestBadUTF8IsAFault(t *testing.T) {
	s := small(state.Queued)
	must(t, s.Skip(owner, "F-001", "caf\xe9"))
	_, err := s.Encode()
	if fault := onlyFault(t, err); !strings.Contains(fault.Message, "UTF-8") {
		t.Error(fault)
	}
}

func TestOversizedState(t *testing.T) {
	_, err := state.Parse([]byte(example(t) + strings.Repeat(" ", state.MaxSize)))
	if fault := onlyFault(t, err); !strings.Contains(fault.Message, "8 MiB") {
		t.Error(fault)
	}
}

func TestOtherVersions(t *testing.T) {
	for version, upgradable := range map[string]bool{"0.1": true, "0.2": true, "0.4": false} {
		_, err := state.Parse([]byte("{\n\"schema_version\": \"" + version + "\"}"))
		v, ok := errors.AsType[*state.VersionError](err)
		if !ok || v.Upgradable() != upgradable {
			t.Fatalf("%s: %v", version, err)
		}
		f := onlyFault(t, err)
		if f.Line != 2 || !strings.Contains(f.Message, version) || !strings.Contains(f.Message, state.Version) || strings.Contains(f.Message, "stateward upgrade") != upgradable {
			t.Errorf("%s: %v", version, f)
		}
	}
}
