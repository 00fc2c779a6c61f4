package state_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/state"
)

var (
	auditor  = state.Tool{Release: "0.3.1", Revision: "bbbbbbbbbbbb"}
	computed = strings.Repeat("c", 64)
)

func lookUp(string) (state.Tool, string, error) { return auditor, computed, nil }

// legacy returns the example as an older version would have it.
// The revision and the end of the report are JSON.
func legacy(t *testing.T, version, revision, report string) []byte {
	t.Helper()
	var file map[string]json.RawMessage
	must(t, json.Unmarshal([]byte(example(t)), &file))
	delete(file, "framework")
	delete(file, "last_framework")
	file["schema_version"] = fmt.Appendf(nil, "%q", version)
	file["recipe"] = fmt.Appendf(nil, `{"name": "brownfield-implement", "version": "0.2.0-dev", "framework_rev": %s}`, revision)
	file["source_reports"] = fmt.Appendf(nil, `[{"path": "a.json", "catalogue_version": "0.5.0", %s}]`, report)
	data, err := json.MarshalIndent(file, "", "  ")
	must(t, err)
	return data
}

func TestUpgrade(t *testing.T) {
	long, recorded := `"`+strings.Repeat("a", 40)+`"`, strings.Repeat("d", 64)
	for _, tt := range []struct {
		version, revision, report string
		cut                       state.Optional
		install, sha256           string
	}{
		{"0.1", long, `"git_sha": ` + long, "aaaaaaaaaaaa", "checkout", computed},
		{"0.1", `"abcdef1"`, `"git_sha": "abcdef1"`, "", "checkout", computed},
		{"0.2", "null", `"git_sha": null`, "", "copy", computed},
		{"0.2", "null", `"git_sha": null, "sha256": "` + recorded + `"`, "", "copy", recorded},
	} {
		got, err := state.Upgrade(legacy(t, tt.version, tt.revision, tt.report), lookUp)
		must(t, err)
		want := parse(t, example(t))
		want.LastFramework = state.Tool{Release: "0.2.0-dev", Revision: tt.cut}
		want.Framework = state.Framework{Tool: want.LastFramework, Install: tt.install}
		want.SourceReports = []state.SourceReport{{Path: "a.json", GitSHA: tt.cut, CatalogueVersion: "0.5.0", Tool: auditor, SHA256: tt.sha256}}
		if diff := cmp.Diff(encode(t, want), encode(t, got)); diff != "" {
			t.Errorf("%s with %s:\n%s", tt.version, tt.report, diff)
		}
	}
}

func TestUpgradeLeavesACurrentStateAlone(t *testing.T) {
	text := sortKeys(t, example(t))
	s, err := state.Upgrade([]byte(text), nil)
	must(t, err)
	if encode(t, s) != text {
		t.Error("the bytes changed")
	}
}

func TestUpgradeFailures(t *testing.T) {
	old := string(legacy(t, "0.1", "null", `"git_sha": null`))
	for _, edit := range [][2]string{{`"id": "T2"`, `"id": "T3"`}, {`"count": 14`, `"count": -1`}} {
		_, err := state.Upgrade([]byte(strings.Replace(old, edit[0], edit[1], 1)), lookUp)
		before, _, _ := strings.Cut(old, edit[0])
		if got, want := onlyFault(t, err), 1+strings.Count(before, "\n"); got.Line != want {
			t.Errorf("got %v, want line %d", got, want)
		}
	}
	_, err := state.Upgrade([]byte(old), func(string) (state.Tool, string, error) { return state.Tool{}, "", fs.ErrNotExist })
	if !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("without the report: %v", err)
	}
}
