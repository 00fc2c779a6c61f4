package audit_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/schema"
	"github.com/stateward/stateward/state"
)

const (
	exampleRoot   = "../../../../examples/tidepool/"
	exampleReport = "docs/agentic-readiness-report/tidepool-first-audit-20261102T100000Z.json"
)

// edits gives new values by JSON Pointer. Nil removes a key.
type edits map[string]any

func read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// edited returns the example's report with some values changed.
func edited(t *testing.T, changes edits) []byte {
	t.Helper()
	var root any
	if err := json.Unmarshal(read(t, exampleRoot+exampleReport), &root); err != nil {
		t.Fatal(err)
	}
	for pointer, value := range changes {
		tokens, parent := strings.Split(pointer, "/")[1:], root
		for _, token := range tokens[:len(tokens)-1] {
			if i, err := strconv.Atoi(token); err == nil {
				parent = parent.([]any)[i]
			} else {
				parent = parent.(map[string]any)[token]
			}
		}
		object, key := parent.(map[string]any), tokens[len(tokens)-1]
		if object[key] = value; value == nil {
			delete(object, key)
		}
	}
	data, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func parse(t *testing.T, data []byte) *audit.Report {
	t.Helper()
	r, err := audit.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// A faultCase is a change to the example and the fault that it must cause.
type faultCase struct {
	changes       edits
	pointer, says string
}

func (c faultCase) check(t *testing.T, err error) {
	t.Helper()
	faults, _ := errors.AsType[schema.Faults](err)
	if !slices.ContainsFunc(faults, func(f schema.Fault) bool {
		return f.Pointer == c.pointer && f.Line > 0 && strings.Contains(f.Message, c.says)
	}) {
		t.Errorf("%v: got %v, want %q at %q", c.changes, err, c.says, c.pointer)
	}
}

func TestInvalidReports(t *testing.T) {
	at := func(pointer string, value any, says string) faultCase {
		return faultCase{edits{pointer: value}, pointer, says}
	}
	for _, c := range []faultCase{
		at("/schema_version", "0.3", "use one of"),
		at("/extra", 1, "unknown key"),
		at("/findings/0/statement", "It is broken.", "An agent cannot"),
		at("/checks/1/id", "CMD-01", "occurs twice"),
		at("/findings/2/id", "F-001", "occurs twice"),
		at("/findings/1/key", "CMD-01", "occurs twice"),
		at("/findings/0/check", "CMD-09", "not among"),
		at("/findings/0/key", "CMD-02:x", "start it with its check"),
		at("/findings/2/severity", "BLOCKER", "more severe"),
		at("/findings/0/evidence/0/path", nil, "has no path"),
		at("/findings/0/evidence/0/path", "/srv/app", "leads out"),
		at("/findings/0/evidence/0/path", `a\..\..\b`, "leads out"),
		at("/findings/0/confirmed_via", nil, "lacks confirmed_via"),
		at("/findings/0/confirmed_via", "policy", "interactive audit"),
		at("/run_context/confirmation_policy", "accept-all", "only for eval mode"),
		{edits{"/provenance/framework": nil}, "/provenance", `lacks "framework"`},
		{edits{"/schema_version": "0.1"}, "/provenance", `lacks "recipe"`},
		{edits{"/findings/0/disposition": "pending"}, "/findings/0/confirmed_via", "is pending"},
		{edits{"/checks/0/verdict": "PASS"}, "/findings/0/disposition", "PASS"},
		{edits{"/checks/0/verdict": "NOT_APPLICABLE"}, "/findings/0/disposition", "NOT_APPLICABLE"},
		{edits{"/checks/0/evidence": []edits{{"kind": "file", "path": ".."}}}, "/checks/0/evidence/0/path", "leads out"},
		{edits{"/findings/0/remediation/depends_on": []string{"F-099"}}, "/findings/0/remediation/depends_on/0", "not in the report"},
		{edits{"/findings/0/remediation/depends_on": []string{"F-001"}}, "/findings/0/remediation/depends_on/0", "cycle"},
		{edits{"/findings/0/remediation/depends_on": []string{"F-002"}}, "/findings/1/remediation/depends_on/0", "cycle"},
	} {
		_, err := audit.Parse(edited(t, c.changes))
		c.check(t, err)
	}
}

func TestValidReports(t *testing.T) {
	for _, changes := range []edits{
		{"/checks/3/verdict": "PASS"}, // its finding is rejected
		{"/findings/2/remediation/depends_on": []string{"F-001", "F-002"}},
		{"/findings/0/evidence/0/path": "a/../b", "/findings/0/severity": "COSMETIC", "/findings/0/key": "CMD-01:a:b"},
		{"/run_context/confirmation_policy": "defer-all", "/findings/2/confirmed_via": "policy"},
		{"/run_context/confirmation_policy": "accept-all", "/run_context/eval_mode": true},
	} {
		if _, err := audit.Parse(edited(t, changes)); err != nil {
			t.Errorf("%v: %v", changes, err)
		}
	}
}

func TestReportsOfVersion01(t *testing.T) {
	for version, release := range map[string]string{"0.2.0-dev": "0.2.0-dev", "first draft": "0.0.0-unknown"} {
		r := parse(t, edited(t, edits{
			"/schema_version": "0.1", "/provenance/framework": nil, "/provenance/framework_revision": strings.Repeat("a", 40),
			"/provenance/recipe": edits{"name": "audit", "version": version},
		}))
		if got, want := r.MadeBy(), (state.Tool{Release: release, Revision: "aaaaaaaaaaaa"}); got != want || r.Relation() != audit.Older {
			t.Errorf("%s: made by %v (%s), want %v", version, got, r.Relation(), want)
		}
	}
}

func TestRelation(t *testing.T) {
	for release, want := range map[string]audit.Relation{
		state.Release: audit.Same, "0.4.2": audit.Older, "0.4.2-rc.1": audit.Older, "0.3.99": audit.Older, "00.04.002": audit.Older,
		"0.4.3-dev": audit.Newer, "0.10.0": audit.Newer, "99999999999999999999.0.0": audit.Newer,
	} {
		r := parse(t, edited(t, edits{"/provenance/framework/release": release}))
		if err := r.CheckRelease(); r.Relation() != want || (err != nil) != (want == audit.Newer) {
			t.Errorf("%s is %s (%v), want %s", release, r.Relation(), err, want)
		}
	}
}

func TestTheFrameworksSmallestReport(t *testing.T) {
	root := os.Getenv("STATEWARD_CORPUS")
	if root == "" {
		t.Skip("STATEWARD_CORPUS is not set")
	}
	_, err := parse(t, read(t, filepath.Join(root, "readiness", "example-service", "minimal.json"))).Import(origin)
	faultCase{pointer: "/status", says: "draft"}.check(t, err)
}

// A file is a report, or has faults.
func FuzzParse(f *testing.F) {
	example, err := os.ReadFile(exampleRoot + exampleReport)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(example)
	f.Add([]byte(`{"schema_version": "0.1", "findings": [{"id": 1e30}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := audit.Parse(data); err != nil && !errors.As(err, new(schema.Faults)) {
			t.Errorf("%v is no fault of the file", err)
		}
	})
}
