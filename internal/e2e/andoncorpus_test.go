package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
)

// An andonCase is one recorded run of the andon plugin's script. Each subcommand uses some of the fields.
type andonCase struct {
	Args, Wire, Path    string
	Dir                 string `json:"allowed_dir"`
	Gaps, Fields, Wires json.RawMessage
	Log, Selected       *string
	Depth, Closed       int

	Exit int
	Out  map[string]json.RawMessage
	Code string `json:"error_code"`
}

// wantMembers wants a JSON object to have some members, among others.
func wantMembers(t *testing.T, printed string, want map[string]json.RawMessage) {
	t.Helper()
	var got map[string]json.RawMessage
	if err := json.Unmarshal([]byte(printed), &got); err != nil {
		t.Fatalf("%v in %q", err, printed)
	}
	for key, value := range want {
		if diff := gocmp.Diff(decoded(t, []byte(value)), decoded(t, cmp.Or(string(got[key]), `"absent"`))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", key, diff)
		}
	}
}

func TestAndonGivesThePluginsResults(t *testing.T) {
	t.Parallel()
	var sections map[string]json.RawMessage
	readJSON(t, corpus(t, "andon/cases.json"), &sections)
	ran := 0
	for command, args := range map[string]func(andonCase) []string{
		"select-next-gap":       func(c andonCase) []string { return []string{string(c.Gaps)} },
		"check-stop-conditions": func(c andonCase) []string { return strings.Fields(c.Args) },
		"track-subcycle":        func(c andonCase) []string { return []string{".", ledger, c.Wire, fmt.Sprint(c.Depth)} },
		"check-convergence":     func(c andonCase) []string { return []string{fmt.Sprint(c.Closed), string(c.Wires)} },
		"validate-doc":          func(c andonCase) []string { return []string{string(c.Fields)} },
		"validate-write-path":   func(c andonCase) []string { return []string{c.Path, ".", c.Dir} },
	} {
		var cases []andonCase
		if err := json.Unmarshal(sections[command], &cases); err != nil {
			t.Fatal(err)
		}
		for _, c := range cases {
			ran++
			t.Run(command, func(t *testing.T) {
				if strings.Contains(c.Args, "amber") || strings.Contains(c.Args, "RED") { // the plugin lets these pass
					c.Exit, c.Out, c.Code = 1, nil, "VERDICT_UNDEFINED"
				}
				dir := t.TempDir()
				if c.Log != nil {
					writeFile(t, filepath.Join(dir, andonLog), *c.Log)
				}
				out := runIn(t, dir, append([]string{"andon", command}, args(c)...)...)
				switch {
				case out.Code != c.Exit:
					t.Errorf("%q gives %+v, want the exit code %d", args(c), out, c.Exit)
				case c.Code != "":
					wantMembers(t, out.Stderr, map[string]json.RawMessage{"allowed": []byte("false"), "error_code": fmt.Appendf(nil, "%q", c.Code)})
				case c.Selected != nil:
					wantMembers(t, out.Stdout, map[string]json.RawMessage{"slug": fmt.Appendf(nil, "%q", *c.Selected)})
				case c.Gaps != nil:
					wantText(t, out.Stdout, "null")
				case c.Out != nil:
					wantMembers(t, out.Stdout, c.Out)
				}
			})
		}
	}
	if ran != 114 {
		t.Errorf("there were %d cases", ran)
	}
}

func TestOtherPeoplesLedgers(t *testing.T) {
	t.Parallel()
	type sample struct {
		Sample string
		Cursor json.RawMessage
		Board  map[string]json.RawMessage `json:"render-board"`
	}
	var recorded struct{ Samples []sample }
	readJSON(t, corpus(t, "andon/cases.json"), &recorded)
	expected := map[string]struct {
		problems map[string]int
		says     []string
	}{
		"sample-ledger": {
			map[string]int{"error andon-advance": 4, "error andon-unauthorized": 4, "error andon-convergence": 1, "warning andon-stopped": 2},
			[]string{"Cycle 1 converged after 4 passes is not supported", "score->publish: no evidence", "enrich->score: red, tier 1 hold, escalated"},
		},
		"ledger-missing-blast-radius": {map[string]int{"error andon-invalid": 1}, []string{"api-c3d4.md:13: the gap has a proposal and no blast radius"}},
		"ledger-multi-gap-record":     {map[string]int{"warning andon-multi-gap": 1}, []string{"docs-e5f6 counts 2 contradictions"}},
		"thrash-escalation":           {map[string]int{"warning andon-stopped": 1}, []string{"producer->consumer was reopened 3 times, so it is escalated"}},
		"spectrafit-part": {
			map[string]int{"error andon-invalid": 6 + 2 + 2, "error andon-convergence": 1}, // tiers, tags, and phase-2-12
			[]string{"Cycle 1, after 1 pass in all: 0 open gaps of 21", "legacy dialect", "phase-2-12.md:5: the gap is closed without evidence", "phase-2-09.md:5", "phase-2-11.md:5"},
		},
	}
	for _, s := range recorded.Samples {
		t.Run(s.Sample, func(t *testing.T) {
			dir := copyOf(t, corpus(t, "andon/"+s.Sample))
			problems, messages := tally(t, dir)
			if diff := gocmp.Diff(expected[s.Sample].problems, problems); diff != "" {
				t.Error(diff, messages)
			}
			wantText(t, messages+runIn(t, dir, "andon", "status").Stdout, expected[s.Sample].says...)

			resumed, board := runIn(t, dir, "andon", "init-or-resume", ".", ledger).Stdout, runIn(t, dir, "andon", "render-board", ".", ledger).Stdout
			if s.Sample == "sample-ledger" {
				wantMembers(t, resumed, map[string]json.RawMessage{"cursor": s.Cursor})
				wantMembers(t, board, s.Board)
			} else if strings.Contains(resumed, `"state": "converged`) || strings.Contains(board, `"cursor": "converged`) {
				t.Errorf("a legacy ledger is called converged:\n%s", board)
			}
		})
	}

	dir := t.TempDir()
	defaults := runIn(t, dir, "andon", "load-settings", ".").Stdout
	writeFile(t, filepath.Join(dir, ".claude/andon.local.md"), readCorpus(t, "andon/settings-example/andon.local.md"))
	if diff := gocmp.Diff(strings.Replace(defaults, `present": false`, `present": true`, 1), runIn(t, dir, "andon", "load-settings", ".").Stdout); diff != "" {
		t.Errorf("the example's settings are not the defaults:\n%s", diff)
	}
}
